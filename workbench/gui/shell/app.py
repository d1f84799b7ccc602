"""Starting the program, and what holds for its whole life."""

import ctypes
import gc
import signal
import sys
import threading
import time
import traceback
from collections.abc import Sequence
from itertools import starmap
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from workbench.core.errors import InputError
from workbench.core.folders import resource
from workbench.engine.worker import Workers
from workbench.gui import theme
from workbench.gui.faults import report_fault
from workbench.gui.settings import settings
from workbench.gui.shell.projects import blank_store, last_project
from workbench.gui.shell.window import MainWindow
from workbench.gui.state.session import Session
from workbench.project.store import SUFFIX

# Every call from Qt into Python waits this long for a busy thread, and a frame has hundreds.
THREAD_SWITCH_S = 0.0002
BULK_OBJECTS = 30_000
BULK_ITEMS = 150_000  # held by new objects, which a pass walks too
SLOW_PASS_S = 0.015
TIDY_EVERY_MS = 30_000
M_ARENA_MAX = -8  # of glibc's malloc.h


def trim_heap(state: Qt.ApplicationState) -> None:
    """Give glibc's free heap to the program that the user has turned to.

    After a large result this blocks every allocation for 80 ms, so it waits until then.
    """
    if state != Qt.ApplicationState.ApplicationActive and hasattr(ctypes.pythonapi, "malloc_trim"):
        ctypes.CDLL(None).malloc_trim(0)  # unlike `pythonapi`, it lets other threads run


class GarbageCollector(QObject):
    """Collects on the GUI thread only, since destroying a widget on another one crashes."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        self._timer = QTimer(self, interval=500)
        self._timer.timeout.connect(self.collect)
        self._timer.start()
        self._tidying = QTimer(self, interval=TIDY_EVERY_MS)
        self._tidying.timeout.connect(theme.forget_rules)
        self._tidying.start()

    def collect(self) -> None:
        """Do what Python's own collector would have done by now."""
        _, young_passes, old_passes = gc.get_count()
        new, items = _new_objects()
        is_bulk, began = new > BULK_OBJECTS or items > BULK_ITEMS, time.thread_time()
        if gc.get_threshold()[0] < new and not is_bulk:
            gc.collect(2 if old_passes >= 1 else 1 if young_passes >= 4 else 0)
        # Walking a large library at every full pass would stall the window, so it is set aside.
        if is_bulk or time.thread_time() - began > SLOW_PASS_S:
            gc.freeze()


def _new_objects() -> tuple[int, int]:
    """How many objects no pass has seen, and how many references they hold."""
    if (counted := gc.get_count()[0]) > BULK_OBJECTS:  # too many even to list
        return counted, 0
    # Each list comes and goes within one call into C, so no other thread runs while it exists.
    # One that was filling a tuple would raise SystemError on finding it shared.
    objects = sum(map(len, map(gc.get_objects, [0])))
    return objects, sum(map(len, starmap(gc.get_referents, map(gc.get_objects, [0]))))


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
    app = QApplication.instance() or QApplication(sys.argv[:1])
    assert isinstance(app, QApplication)
    app.setApplicationName("Noise Workbench")
    app.setDesktopFileName("noise-workbench")
    app.setWindowIcon(QIcon(str(resource("icons/workbench.svg"))))
    sys.setswitchinterval(THREAD_SWITCH_S)
    if sys.platform == "linux" and (mallopt := getattr(ctypes.pythonapi, "mallopt", None)):
        mallopt(M_ARENA_MAX, 1)  # the end of a thread's own arena is never trimmed
    GarbageCollector(app)
    app.applicationStateChanged.connect(trim_heap)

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
