"""Random use of the window: it must not fail, grow, or show what it has not stored."""

import ctypes
import gc
import os
import random
import sys
from contextlib import suppress
from unittest import mock

import psutil
from PySide6.QtGui import QPixmapCache
from PySide6.QtWidgets import QApplication

from tests.benchmarks.timing import Result
from tests.gui.random_use import settle, use
from workbench.engine.worker import Workers
from workbench.gui import app
from workbench.gui.faults import log_path
from workbench.gui.playback.feeder import Feeder

ACTIONS = 5000
SEED = int(os.environ.get("SEED", 0))


def memory_mb():
    """The window's memory, without Qt's bounded cache of pictures and what is already free."""
    QPixmapCache.clear()
    with suppress(AttributeError, TypeError):  # only glibc keeps it
        ctypes.CDLL(None).malloc_trim(0)
    return psutil.Process().memory_info().rss / 1e6


def endure(window):
    rng, sizes = random.Random(SEED), []
    settle(window.session)
    for _ in range(2):  # the first round builds every page and gives it a result to hold
        use(window, ACTIONS, rng)
        sizes.append((memory_mb(), len(QApplication.allWidgets())))
    log = log_path().read_text() if log_path().exists() else ""
    print(log, end="", file=sys.stderr)
    (first_mb, first_widgets), (last_mb, last_widgets) = sizes
    yield Result(f"Unexpected errors in {2 * ACTIONS:,} actions", log.count("Traceback"), "", "0")
    yield Result(f"Memory after {ACTIONS:,} actions", first_mb, "MB")
    yield Result(f"Memory gained in {ACTIONS:,} more", last_mb - first_mb, "MB", "0")
    yield Result("Widgets gained in them", last_widgets - first_widgets, "")


def run():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app.prepare_application()
    workers = Workers()
    try:
        window = app.start(workers, demo="faults")
        with mock.patch.object(Feeder, "send", lambda *_: None):  # not for the speakers
            yield from endure(window)
        window.close()
    finally:
        workers.close()
        gc.enable()
