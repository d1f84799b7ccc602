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


class Heap(ctypes.Structure):
    """glibc's mallinfo2."""

    _fields_ = tuple((f"field{n}", ctypes.c_size_t) for n in range(10))


def sizes():
    """The window's memory, without Qt's bounded cache of pictures.

    Resident memory includes the holes that freed arrays leave in the heap, which are used again.
    """
    gc.collect()  # which leaves what the window has frozen, as its own passes do
    QPixmapCache.clear()
    found = {}
    with suppress(AttributeError, TypeError):  # not glibc
        libc = ctypes.CDLL(None)
        libc.mallinfo2.restype = Heap
        libc.malloc_trim(0)
        heap = libc.mallinfo2()
        found["Heap in use", "MB"] = (heap.field4 + heap.field7) / 1e6  # mapped, and in arenas
    return found | {
        ("Resident memory", "MB"): psutil.Process().memory_info().rss / 1e6,
        ("Python's small blocks", "thousand"): sys.getallocatedblocks() / 1e3,
        ("Widgets", "thousand"): len(QApplication.allWidgets()) / 1e3,
    }


def use_and_measure(window, rng):
    """The sizes with whatever results chance has left on the pages, and then without them."""
    use(window, ACTIONS, rng, 0.7)
    found, path = sizes(), window.session.store.path
    window.projects.new()
    settle(window.session)
    found |= {(f"{name}, project closed,", unit): size for (name, unit), size in sizes().items()}
    assert window.projects.open(path)
    settle(window.session)
    return found


def endure(window):
    rng = random.Random(SEED)
    settle(window.session)
    first = use_and_measure(window, rng)  # which builds every page
    last = use_and_measure(window, rng)
    log = log_path().read_text() if log_path().exists() else ""
    print(log, end="", file=sys.stderr)
    yield Result(f"Unexpected errors in {2 * ACTIONS:,} actions", log.count("Traceback"), "", "0")
    for (name, unit), size in first.items():
        yield Result(f"{name} after {ACTIONS:,} actions", size, unit)
        yield Result(f"  gained in {ACTIONS:,} more", last[name, unit] - size, unit)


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
