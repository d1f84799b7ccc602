"""Starting the program, and what holds for its whole life."""

import gc
import signal
import sys
import threading
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from workbench.core.errors import InputError
from workbench.core.faults import report_fault
from workbench.core.folders import resource
from workbench.engine.worker import Workers
from workbench.gui import theme
from workbench.gui.settings import settings
from workbench.gui.shell.projects import blank_store, last_project
from workbench.gui.shell.window import MainWindow
from workbench.gui.state.session import Session
from workbench.project.store import SUFFIX

COLLECT_EVERY_MS = 500
TIDY_EVERY_MS = 30_000


class Application(QApplication):
    """macOS sends the files to open as events, where other systems give arguments."""

    file_opened = Signal(str)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self.file_opened.emit(event.file())
            return True
        return super().event(event)


def collect_garbage() -> None:
    """Python's own collection, on the GUI thread, since destroying a widget on another crashes."""
    due = [count > most for count, most in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if due[0]:
        gc.collect(2 if due[2] else 1 if due[1] else 0)


def catch_errors(session: Session) -> None:
    """Show errors that nothing has caught in the message bar, and log the unexpected ones."""

    def hook(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        if issubclass(kind, InputError):
            session.notify(str(error), "error")
        else:
            session.notify(report_fault("".join(traceback.format_exception(error))), "error")

    sys.excepthook = hook
    threading.excepthook = lambda e: hook(e.exc_type, e.exc_value or e.exc_type(), e.exc_traceback)


def prepare_application() -> QApplication:
    """The application, with its name, icon and theme."""
    app = QApplication.instance() or Application(sys.argv[:1])
    assert isinstance(app, QApplication)
    app.setApplicationName("Noise Workbench")
    app.setDesktopFileName("noise-workbench")
    app.setWindowIcon(QIcon(str(resource("icons/workbench.svg"))))
    gc.disable()
    for chore, every_ms in (collect_garbage, COLLECT_EVERY_MS), (theme.forget_rules, TIDY_EVERY_MS):
        timer = QTimer(app, interval=every_ms)
        timer.timeout.connect(chore)
        timer.start()

    def follow_theme() -> None:
        theme.apply(str(settings().value("theme", "system")))

    follow_theme()
    app.styleHints().colorSchemeChanged.connect(follow_theme)
    return app


def start(workers: Workers, paths: Sequence[Path] = (), demo: str = "") -> MainWindow:
    """Show the window, then open the paths, the demo, or else the last project."""
    session = Session(blank_store(), workers)
    window = MainWindow(session)
    catch_errors(session)
    window.workspaces.show_page("Inspect")
    window.show()

    def open_first() -> None:
        names_project = any(path.suffix.lower() == SUFFIX for path in paths)
        # Loose recordings never go into a project that the user has named.
        last = None if demo or names_project else last_project(untitled=bool(paths))
        if last:
            window.projects.open(last)
        if demo:
            window.projects.open_demo(demo)
        window.open_paths(paths)
        workers.warm_up()
        window.workspaces.import_pages()

    QTimer.singleShot(0, window, open_first)
    if isinstance(app := QApplication.instance(), Application):
        # Queued, so that the last project cannot take the place of the one that was asked for.
        app.file_opened.connect(
            lambda name: window.open_paths([Path(name)]), Qt.ConnectionType.QueuedConnection
        )
    return window


def run(paths: Sequence[Path] = (), demo: str = "") -> int:
    """Run the window until it is closed, and return the exit status."""
    app, workers = prepare_application(), Workers()
    try:
        window = start(workers, paths, demo)
        for each in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each, lambda *_: window.close())
        return app.exec()
    finally:
        workers.close()
