"""Seeded random use of the window."""

import time
from dataclasses import replace

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QGraphicsView,
    QTabBar,
    QWidget,
)

from workbench.api.project import open_project
from workbench.gui.shell.tabs import PAGES
from workbench.gui.state.arrangement import SORT_ORDERS

TEXTS = ("", "rattle", "squeak", "<b>", "=1", "flagged", "2")
KEYS = ("Down", "Up", "Left", "Right", "End", "Home", "Return", "Delete", "PageDown")
MODIFIERS = ("NoModifier", "NoModifier", "ShiftModifier", "ControlModifier")

CONTROLS = (QAbstractButton, QComboBox, QAbstractSpinBox, QTabBar, QAbstractItemView, QGraphicsView)


def usable(widget):
    """The widgets in one. `findChildren` would keep a wrapper for each of Qt's own for ever."""
    for child in widget.children():
        if isinstance(child, QWidget) and child.isVisible() and child.isEnabled():
            yield child
            yield from usable(child)


def use_a_control(page, rng):
    """Press a button, step a choice or a number, or click or drag in a table or a plot."""
    control = rng.choice([w for w in usable(page) if isinstance(w, CONTROLS)] or [page])
    if isinstance(control, QComboBox | QAbstractSpinBox):
        QTest.keyClick(control, rng.choice([Qt.Key.Key_Up, Qt.Key.Key_Down]))
        return
    # A viewport's wrapper lasts only as long as that of its view.
    area = control.viewport() if hasattr(control, "viewport") else control
    start, end = (QPoint(*(rng.randint(0, n) for n in area.size().toTuple())) for _ in "ab")
    end = rng.choice([start, end])
    QTest.mousePress(area, Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(area, end)
    QTest.mouseRelease(area, Qt.MouseButton.LeftButton, pos=end)


def close_dialog():
    if shown := QApplication.activePopupWidget() or QApplication.activeModalWidget():
        shown.close()


def wait_for_jobs(session, most_s):
    """Without this, few results would ever be shown."""
    end_s = time.monotonic() + most_s
    while session.jobs.running and time.monotonic() < end_s:
        QApplication.processEvents()
        time.sleep(0.005)


def weighted_actions(window, rng, patience_s):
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
        window.workspaces.run_page()
        wait_for_jobs(session, rng.choice([0, patience_s]))

    return {
        click: 15,
        describe: 8,
        add_region: 3,
        rearrange: 4,
        run_page: 1.5,
        lambda: use_a_control(window.workspaces.pages[window.workspaces.name], rng): 30,
        lambda: use_a_control(library, rng): 2,
        lambda: QTest.keyClick(listing, Qt.Key[f"Key_{rng.choice(KEYS)}"]): 10,
        lambda: library.filter.setText(rng.choice(TEXTS) * (rng.random() < 0.3)): 4,
        lambda: session.show_page(rng.choice(list(PAGES))): 6,
        session.undo_stack.undo: 14,
        session.undo_stack.redo: 3,
        session.jobs.cancel_all: 0.5,
        lambda: window.projects.open(session.store.path): 0.2,
    }


def turn():
    """One turn of the event loop. Outside `exec`, Qt deletes nothing unless it is asked to."""
    QApplication.processEvents()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def settle(session):
    end = time.monotonic() + 0.5
    while session.jobs.running or time.monotonic() < end:
        turn()
        time.sleep(0.005)


def use(window, count, rng, patience_s, actions_of=weighted_actions, answer=close_dialog):
    """Do `count` random things. The project must then hold what the window shows."""
    session, actions = window.session, actions_of(window, rng, patience_s)
    closer = QTimer(window, interval=100)
    closer.timeout.connect(answer)
    closer.start()
    for act in rng.choices(list(actions), list(actions.values()), k=count):
        act()
        turn()
    for _ in range(3):  # one may lie over another
        close_dialog()
    session.microphone.close_all()
    session.jobs.cancel_all()
    settle(session)
    closer.deleteLater()
    assert open_project(session.store.path).clips == session.clips
