"""The main window: menus and workspace tabs, the library, the pages and the status bar."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QDockWidget,
    QHBoxLayout,
    QMainWindow,
    QMenuBar,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from workbench.core.errors import InputError
from workbench.drawing.spec import Role
from workbench.gui.pages.page import DETAILS_WIDTH
from workbench.gui.settings import settings
from workbench.gui.shell.job_status import JobStatus
from workbench.gui.shell.library.panel import LibraryPanel
from workbench.gui.shell.menus import Menus
from workbench.gui.shell.microphone_light import MicrophoneLight
from workbench.gui.shell.projects import Projects
from workbench.gui.shell.workspaces import Workspaces
from workbench.gui.state.session import Request, Session
from workbench.gui.state.unfinished import recover_take
from workbench.gui.theme import icon
from workbench.gui.widgets import forms
from workbench.gui.widgets.drops import accept_files
from workbench.gui.widgets.message_bar import MessageBar
from workbench.gui.widgets.playback.bar import TransportBar
from workbench.project.store import SUFFIX

FIRST_SIZE = QSize(1500, 900)
LIBRARY_WIDTH = 290
NARROW_WIDTH = 1100  # under it, results need the library's room
OTHER_WINDOW_POLL_MS = 1000


class MainWindow(QMainWindow):
    """The window on one session. It shows no page until asked to."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.projects = Projects(session, self)
        self.library = LibraryPanel(session)
        self.workspaces = Workspaces(session)
        self.messages = MessageBar()
        self.job_status = JobStatus(session.jobs)
        self.details_toggle = QAction("Details", self, checkable=True, checked=True)
        self.details_toggle.setShortcut("F10")
        self.details_toggle.toggled.connect(self.workspaces.show_details)
        self._library_gave_way = False
        self._lay_out()
        self.workspaces.workspace_shown.connect(self._make_room)
        self._menus = Menus(self, session, self.projects, self.library, self.workspaces)
        panels = [self.dock.toggleViewAction(), self.details_toggle]
        self._menus.fill(self._menu_bar, panels, self.focus_filter, self.reset_layout)
        self.setAcceptDrops(True)
        session.project_changed.connect(self.messages.clear)
        session.project_loaded.connect(partial(recover_take, session))
        session.message_posted.connect(self._show_message)
        session.action_requested.connect(self._act)
        session.demo_requested.connect(self.projects.open_demo)
        self.projects.renamed.connect(self._show_title)
        self._poll = QTimer(self, interval=OTHER_WINDOW_POLL_MS)
        self._poll.timeout.connect(self._follow_other_windows)
        self._poll.start()
        self._show_title()
        self._restore_layout()

    def menuBar(self) -> QMenuBar:
        """The menus. Qt's own method would replace the row that they share with the tabs."""
        return self._menu_bar

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Open a project among the paths, then add the models, the data and its set-up."""
        if paths:
            settings().setValue("folder", str(paths[0].absolute().parent))  # for file dialogs
        projects = [path for path in paths if path.suffix.lower() == SUFFIX]
        models = [path for path in paths if path.suffix.lower() == ".nwm"]
        if projects and not self.projects.open(projects[0]):
            return
        for path in models:
            self.projects.import_model(path)
        setups = [path for path in paths if path.suffix.lower() == ".toml"]
        data = [path for path in paths if path not in {*projects, *models, *setups}]
        self.library.intake.add([*data, *setups])
        # Recordings that are in the library may have a set-up that the user would lose.
        known = self.session.library.by_path
        if setups and (not data or any(path.resolve() in known for path in data)):
            self._set_up(setups[0])

    def focus_filter(self) -> None:
        """Put the keyboard in the library's filter."""
        self.dock.show()
        self.library.filter.setFocus()
        self.library.filter.selectAll()

    def reset_layout(self) -> None:
        """Put the library and the details column back as they first were."""
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self.dock)
        self.dock.show()
        self._reset_library_width()
        self.details_toggle.setChecked(True)
        for page in self.workspaces.pages.values():
            page.splitter.setSizes([page.width() - DETAILS_WIDTH, DETAILS_WIDTH])

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        accept_files(event)

    def dropEvent(self, event: QDropEvent) -> None:
        paths = accept_files(event)
        QTimer.singleShot(0, self, lambda: self.open_paths(paths))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.library.intake.recheck()  # the user may have been moving files
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.session.jobs.holds:  # a large edit is being stored
            event.ignore()
            QTimer.singleShot(50, self, self.close)
            return
        if field := self.focusWidget():
            field.clearFocus()  # which applies what has been typed
        self._poll.stop()
        self.session.microphone.close_all()
        self.session.jobs.cancel_all()
        self._save_layout()
        super().closeEvent(event)

    def _lay_out(self) -> None:
        self._menu_bar = QMenuBar()
        self._menu_bar.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        header = QWidget()
        header.setObjectName("header")
        header.setStyleSheet("#header { border-bottom: 1px solid palette(mid); }")
        row = QHBoxLayout(header)
        row.setContentsMargins(2, 2, 2, 1)
        row.addWidget(self._menu_bar)
        row.addStretch(1)
        row.addWidget(self.workspaces.tabs)
        row.addStretch(2)
        self.microphone_light = MicrophoneLight(self.session)
        row.addWidget(self.microphone_light)
        self.setMenuWidget(header)
        centre = QWidget()
        column = QVBoxLayout(centre)
        column.setContentsMargins(0, 4, 0, 2)
        column.setSpacing(2)
        column.addWidget(self.workspaces, 1)
        column.addWidget(self.messages)
        self.setCentralWidget(centre)
        self.dock = QDockWidget("Library")
        self.dock.setObjectName("library")
        self.dock.toggleViewAction().setShortcut("F9")
        self.dock.setFeatures(
            QDockWidget.DockWidgetFeature.DockWidgetMovable
            | QDockWidget.DockWidgetFeature.DockWidgetClosable
        )
        title = forms.label("Library", "heading")
        title.setWordWrap(False)
        title.setContentsMargins(9, 10, 0, 7)
        self.dock.setTitleBarWidget(title)
        self.dock.setWidget(self.library)
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self.dock)
        toggles = {"dock-left": self.dock.toggleViewAction(), "dock-right": self.details_toggle}
        for name, toggle in toggles.items():
            toggle.setIcon(icon(name, Role.MUTED))
            toggle.setIconVisibleInMenu(False)
            toggle.setToolTip(f"Show or hide the {toggle.text().lower()}")
            button = QToolButton()
            button.setObjectName("panel")
            button.setDefaultAction(toggle)
            row.addWidget(button)
        self.transport = TransportBar(self.session)
        self.statusBar().addPermanentWidget(self.transport)
        self.statusBar().addPermanentWidget(self.job_status, 1)
        self.statusBar().setSizeGripEnabled(False)

    def _make_room(self, workspace: str) -> None:
        """In a narrow window, the library stays only where choosing recordings is the work."""
        if self.width() < NARROW_WIDTH and workspace not in ("Inspect", "Spectra"):
            self._library_gave_way |= not self.dock.isHidden()
            self.dock.hide()
        elif self._library_gave_way:
            self._library_gave_way = False
            self.dock.show()

    def _act(self, request: Request) -> None:
        intake = self.library.intake
        actions: dict[Request, Callable[[], None]] = {
            "add_files": intake.ask_files,
            "add_folder": intake.ask_folder,
            "relink": intake.relink,
            "give_rate": intake.ask_rate,
            "calibrate": self._calibrate,
            "set_up": self._set_up,
        }
        actions[request]()

    def _show_message(self, text: str, level: str) -> None:
        if level == "info":  # in the status bar, so that the plots do not jump
            self.job_status.tell(text)
        else:
            self.messages.post(text, level)

    def _calibrate(self) -> None:
        from workbench.gui.pages.measure.calibrate import CalibrateDialog

        CalibrateDialog(self.session, self).open()

    def _set_up(self, file: Path | None = None) -> None:
        from workbench.gui.shell.setup.dialog import SetupDialog

        if self.library.intake.is_adding:  # the set-up came with its recordings
            QTimer.singleShot(100, self, partial(self._set_up, file))
        elif self.session.recordings:
            SetupDialog(self.session, self, file).open()
        else:
            self.session.notify("Add the recordings first, then their set-up.", "warning")

    def _show_title(self) -> None:
        name = self.session.store.path.stem.replace("[*]", "[*][*]")  # Qt's mark for changes
        self.setWindowTitle(f"{name} – Noise Workbench")

    def _follow_other_windows(self) -> None:
        # A project that is busy or unplugged is reported when an edit needs it.
        with suppress(InputError):
            if not self.session.jobs.holds and self.session.store.changed_elsewhere(wait=False):
                self.session.reload()

    def _restore_layout(self) -> None:
        saved = settings()
        geometry, state = saved.value("geometry"), saved.value("docks")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            self.resize(FIRST_SIZE.boundedTo(self.screen().availableSize()))
            if self.size() != FIRST_SIZE:  # leaves room for the title bar on a small screen
                self.setWindowState(Qt.WindowState.WindowMaximized)
        if not (isinstance(state, QByteArray) and self.restoreState(state)):
            self._reset_library_width()
        self.details_toggle.setChecked(bool(saved.value("details", True, bool)))

    def _reset_library_width(self) -> None:
        width = min(LIBRARY_WIDTH, self.width() // 4)
        self.resizeDocks([self.dock], [width], Qt.Orientation.Horizontal)

    def _save_layout(self) -> None:
        self._make_room("Inspect")  # where the next start begins
        saved = settings()
        saved.setValue("geometry", self.saveGeometry())
        saved.setValue("docks", self.saveState())
        saved.setValue("details", self.details_toggle.isChecked())
        self.workspaces.save_layout()
