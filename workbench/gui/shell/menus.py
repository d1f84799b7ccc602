"""The window's menus and shortcuts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QMessageBox, QWidget

from workbench.core.folders import user_folder
from workbench.core.version import VERSION
from workbench.engine.demo import DEMOS
from workbench.gui import theme
from workbench.gui.settings import settings
from workbench.gui.shell.library.panel import LibraryPanel
from workbench.gui.shell.projects import Projects, own_folder, recent_projects
from workbench.gui.shell.tabs import WORKSPACE_ICONS
from workbench.gui.shell.workspaces import Workspaces
from workbench.gui.state.session import Session
from workbench.gui.widgets.actions import action
from workbench.gui.widgets.logs import ask_log
from workbench.gui.widgets.message_bar import show_text
from workbench.project.kept import INPUT

Keys = QKeySequence.StandardKey
Slot = Callable[[], Any]

_TITLES = ("&File", "&Edit", "&View", "&Help")
_ABOUT = (
    f"<h3>Noise Workbench {VERSION}</h3>"
    "<p>Diagnose squeak and rattle, inspect noise spectra and run verification studies.</p>"
    "<p>MIT licence. It uses Qt under the LGPL.</p>"
)


@dataclass(eq=False)
class Menus:
    """The parts of the window that the menus act on."""

    window: QWidget
    session: Session
    projects: Projects
    library: LibraryPanel
    workspaces: Workspaces

    def fill(
        self, bar: QMenuBar, panels: list[QAction], focus_filter: Slot, reset_layout: Slot
    ) -> None:
        """Add the menus. `panels` show and hide the window's side columns."""
        file, edit, view, help_menu = menus = [QMenu(title, bar) for title in _TITLES]
        for menu in menus:
            bar.addMenu(menu)
        self._file(file)
        self._edit(edit, focus_filter)
        self._view(view, panels, reset_layout)
        self._help(help_menu)

    def _file(self, menu: QMenu) -> None:
        projects, library, add = self.projects, self.library, partial(_add, menu)
        add("&New Project", projects.new, Keys.New, "file-outline")
        add("&Open Project…", projects.ask_open, Keys.Open, "folder-open-outline")
        recent = QMenu("Open &Recent", menu)
        recent.aboutToShow.connect(partial(self._fill_recent, recent))
        menu.addMenu(recent)
        add("Save &As…", projects.save_as, "Ctrl+Shift+S", "content-save-outline")
        self.window.addAction(action(self.window, "Name the Project", projects.save, Keys.Save))
        menu.addSeparator()
        menu.addActions([library.add_files, library.add_folder])
        log = add("Add &Log…", partial(ask_log, self.session, self.window), icon="speedometer")
        menu.aboutToShow.connect(lambda: log.setEnabled(self.session.current_clip is not None))
        menu.addAction(library.relink)
        menu.addSeparator()
        add("Export Fi&gure…", self.workspaces.export_shown, "Ctrl+E", "export-variant")
        add("&Import Model…", projects.import_model, icon="import")
        export = add("&Export Model…", projects.export_model, icon="export")
        menu.aboutToShow.connect(lambda: export.setEnabled(self.session.model is not None))
        menu.addSeparator()
        add("&Quit", self.window.close, "Ctrl+Q")

    def _fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        own = (own_folder("untitled"), own_folder("demo projects"))
        for path in recent_projects():
            if path != self.session.store.path:
                text = path.stem if path.parent in own else f"{path.stem}  ({path.parent})"
                _add(menu, text.replace("&", "&&"), partial(self.projects.open, path))
        if menu.isEmpty():
            menu.addAction("No other projects").setEnabled(False)

    def _edit(self, menu: QMenu, focus_filter: Slot) -> None:
        stack, library = self.session.undo_stack, self.library
        undo, redo = stack.createUndoAction(menu, "&Undo"), stack.createRedoAction(menu, "&Redo")
        undo.setShortcut(Keys.Undo)
        redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        undo.setIcon(theme.icon("undo"))
        redo.setIcon(theme.icon("redo"))
        menu.addActions([undo, redo])
        menu.addSeparator()
        _add(menu, "&Filter Library", focus_filter, Keys.Find, "magnify")
        _add(menu, "Select &All in Library", library.listing.selectAll)
        menu.addActions(library.edits)
        menu.addSeparator()
        _add(menu, "Edit Fi&gure…", self.workspaces.edit_figure, "Ctrl+Shift+E", "pencil-outline")
        _add(menu, "R&un This Page", self.workspaces.run_page, "Ctrl+R", "play-circle-outline")
        forget = _add(menu, "Forget Copied C&ommands", self._forget_commands)
        menu.aboutToShow.connect(lambda: forget.setEnabled(bool(self.session.store.names(INPUT))))

    def _forget_commands(self) -> None:
        self.session.results.remove_inputs()
        self.session.notify("Commands that name this project's stored data no longer run.")

    def _view(self, menu: QMenu, panels: list[QAction], reset_layout: Slot) -> None:
        for number, (workspace, icon) in enumerate(WORKSPACE_ICONS.items(), 1):
            show = partial(self.workspaces.show_workspace, workspace)
            _add(menu, workspace, show, f"Ctrl+{number}", icon)
        menu.addSeparator()
        menu.addActions(panels)
        _add(menu, "Reset Layout", reset_layout)
        menu.addSeparator()
        themes = QActionGroup(menu)
        for text, mode in {"System Theme": "system", "Light": "light", "Dark": "dark"}.items():
            choice = themes.addAction(_add(menu, text, partial(_set_theme, mode)))
            choice.setCheckable(True)
            choice.setChecked(settings().value("theme", "system") == mode)

    def _help(self, menu: QMenu) -> None:
        demos = QMenu("&Demos", menu)
        menu.addMenu(demos).setIcon(theme.icon("flask-outline"))
        demos.setToolTipsVisible(True)
        for name, demo in DEMOS.items():
            _add(demos, demo.title, partial(self.projects.open_demo, name)).setToolTip(demo.about)
        _add(
            menu,
            "&Keyboard Shortcuts",
            partial(_show_shortcuts, self.window),
            "F1",
            "keyboard-outline",
        )
        _add(menu, "Open the &Log Folder", _open_log_folder)
        menu.addSeparator()
        _add(
            menu, "&About Noise Workbench", lambda: QMessageBox.about(self.window, "About", _ABOUT)
        )


def _set_theme(mode: str) -> None:
    settings().setValue("theme", mode)
    theme.apply(mode)


def _open_log_folder() -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(user_folder("log")))


def _show_shortcuts(window: QWidget) -> None:
    """List the shortcuts of the menus and of the pages that have been opened."""
    native = QKeySequence.SequenceFormat.NativeText
    lines = [
        f"{each.shortcut().toString(native)}\t{each.text().replace('&', '').rstrip('…')}"
        for each in window.findChildren(QAction)
        if each.text() and not each.shortcut().isEmpty()
    ]
    show_text(window, "Keyboard Shortcuts", "\n".join(dict.fromkeys(lines)))


def _add(menu: QMenu, text: str, slot: Slot, keys: str | Keys = "", icon: str = "") -> QAction:
    made = action(menu, text, slot, keys, icon)
    menu.addAction(made)
    return made
