"""Finishing a large edit before going on, without freezing the window."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from PySide6.QtCore import QCoreApplication, QEventLoop, Qt, QTimer
from PySide6.QtGui import QGuiApplication

from workbench.gui.state.jobs import Jobs

T = TypeVar("T")

BUSY_CURSOR_AFTER_S = 0.3

_leaving: list[object] = []


def run_aside(work: Callable[[], T], jobs: Jobs) -> T:
    """`work()` on a thread. The window paints and plays; clicks, keys and jobs' results wait."""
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
    if len(objects) > 2000:
        QTimer.singleShot(3000, lambda: _free_some(objects, 2000))


def free_later(held: object) -> None:
    """Let go of something in a turn of the event loop that frees nothing else."""
    _leaving.append(held)
    if len(_leaving) == 1:
        QTimer.singleShot(5, lambda: _free_some(_leaving, 1))


def _free_some(objects: list[Any], count: int) -> None:
    del objects[-count:]
    if objects:
        QTimer.singleShot(5, lambda: _free_some(objects, count))
