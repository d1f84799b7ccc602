"""Waiting for the project file, without freezing the window.

Other slow work goes to a worker. This is for what a worker may not do: keep the project.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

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
