"""Seeded random use of the window: it must not fail, grow, or show what it has not stored."""

import gc
import os
import random
import sys
import time
from dataclasses import replace
from unittest import mock

import psutil
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtTest import QTest

from tests.benchmarks.timing import Result
from workbench.api.project import open_project
from workbench.engine.worker import Workers
from workbench.gui import app
from workbench.gui.faults import log_path
from workbench.gui.library.arrangement import SORT_ORDERS
from workbench.gui.pages import PAGES
from workbench.gui.playback.feeder import Feeder

ACTIONS = 5000
TEXTS = ("", "rattle", "squeak", "<b>", "=1", "flagged", "2")
KEYS = ("Down", "Up", "Left", "Right", "End", "Home", "Return", "Delete", "PageDown")
MODIFIERS = ("NoModifier", "NoModifier", "ShiftModifier", "ControlModifier")


def weighted_actions(window, rng):
    session, library, listing = window.session, window.library, window.library.listing
    original = session.clips

    def click():
        place = QPoint(rng.choice([8, 120]), rng.randrange(listing.height()))
        modifier = Qt.KeyboardModifier[rng.choice(MODIFIERS)]
        QTest.mouseClick(listing.viewport(), Qt.MouseButton.LeftButton, modifier, place)

    def describe():
        field = rng.choice(list(library.editor.fields.values()))
        field.selectAll()
        QTest.keyClicks(field, rng.choice(TEXTS))
        QTest.keyClick(field, Qt.Key.Key_Return)

    def add_region():
        start_s = rng.randrange(20) / 10
        session.add_clips([replace(rng.choice(original), start_s=start_s, end_s=start_s + 0.5)])

    def rearrange():
        group_by = rng.choice(["label", "condition", "recording", ""])
        listing.set_view(group_by=group_by, sort_by=rng.choice(SORT_ORDERS))

    def run_page():
        if window.workspaces.name != "Report":  # its button asks where to save
            window.workspaces.run_page()

    return {
        click: 25,
        describe: 8,
        add_region: 3,
        rearrange: 4,
        run_page: 1,
        lambda: QTest.keyClick(listing, Qt.Key[f"Key_{rng.choice(KEYS)}"]): 15,
        lambda: library.filter.setText(rng.choice(TEXTS) * (rng.random() < 0.3)): 4,
        lambda: session.show_page(rng.choice(list(PAGES))): 6,
        session.undo_stack.undo: 14,
        session.undo_stack.redo: 3,
        session.jobs.cancel_all: 0.5,
        lambda: window.projects.open(session.store.path): 0.2,
    }


def settle(application, session):
    end = time.monotonic() + 0.5
    while session.jobs.running or time.monotonic() < end:
        application.processEvents()
        time.sleep(0.005)


def use(application, window):
    session, rng, sizes_mb = window.session, random.Random(0), []
    settle(application, session)
    actions = weighted_actions(window, rng)
    for count, act in enumerate(rng.choices(list(actions), list(actions.values()), k=ACTIONS), 1):
        act()
        application.processEvents()
        application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if count % (ACTIONS // 2) == 0:
            sizes_mb.append(psutil.Process().memory_info().rss / 1e6)
    assert open_project(session.store.path).clips == session.clips
    log = log_path().read_text() if log_path().exists() else ""
    print(log, end="", file=sys.stderr)
    yield Result(f"Unexpected errors in {ACTIONS:,} actions", log.count(" version "), "", "0")
    yield Result("Memory gained over their second half", sizes_mb[1] - sizes_mb[0], "MB")


def run():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application, workers = app.prepare_application(), Workers()
    try:
        window = app.start(workers, demo="faults")
        with mock.patch.object(Feeder, "send", lambda *_: None):  # not for the speakers
            yield from use(application, window)
        window.close()
    finally:
        workers.close()
        gc.enable()
