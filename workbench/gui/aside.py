"""Finishing a large edit before going on, without freezing the window."""

import gc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, QEventLoop, Qt
from PySide6.QtGui import QGuiApplication

from workbench.gui.jobs import Jobs

T = TypeVar("T")


def run_aside(work: Callable[[], T], jobs: Jobs) -> T:
    """`work()` on a thread. The window paints and plays; clicks, keys and jobs' results wait."""
    collecting = gc.isenabled()
    gc.disable()  # a collection on that thread could destroy widgets
    QGuiApplication.setOverrideCursor(Qt.CursorShape.BusyCursor)
    try:
        with jobs.held(), ThreadPoolExecutor(1) as pool:
            future = pool.submit(work)
            while wait([future], timeout=0.02).not_done:
                QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
            return future.result()
    finally:
        QGuiApplication.restoreOverrideCursor()
        if collecting:
            gc.enable()
