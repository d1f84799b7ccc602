"""Waiting for the project file, without freezing the window.

Pages never use this. They send slow work to a worker, which may not write the project.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from PySide6.QtCore import QCoreApplication, QEventLoop, Qt
from PySide6.QtGui import QGuiApplication

from workbench.gui.state.jobs import Jobs

T = TypeVar("T")

BUSY_CURSOR_AFTER_S = 0.3
MANY_CLIPS = 500


def run_aside(work: Callable[[], T], jobs: Jobs, clips: int = MANY_CLIPS) -> T:
    """`work()`, on a thread if it has many clips. The window paints; input and results wait."""
    if clips < MANY_CLIPS:
        return work()
    busy_at, is_busy = time.monotonic() + BUSY_CURSOR_AFTER_S, False
    try:
        with jobs.held(), ThreadPoolExecutor(1) as pool:
            future = pool.submit(work)
            while wait([future], timeout=0.01).not_done:
                if not is_busy and (is_busy := time.monotonic() > busy_at):
                    QGuiApplication.setOverrideCursor(Qt.CursorShape.BusyCursor)
                QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
            return future.result()
    finally:
        if is_busy:
            QGuiApplication.restoreOverrideCursor()


def free_gradually(objects: list[Any]) -> None:
    """Let go of many objects a few at a time, starting when other holders have done so."""
