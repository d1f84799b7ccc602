"""Seeded random use of the pages and editors for drives. Its files and its input are its own."""

import itertools
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from unittest import mock

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QColorDialog,
    QInputDialog,
    QLineEdit,
    QMenu,
)

from tests import cabins
from tests.gui.random_use import KEYS, TEXTS, turn, usable, use_a_control, wait_for_jobs
from tests.project.fuzz import wrong_json
from tests.sound_input import sound_input
from workbench.core.setup import ChannelSetup, Setup
from workbench.engine.rig.procedure import Criterion, Procedure
from workbench.gui.pages.rig.kept import Kept, keep_procedure
from workbench.gui.widgets import forms
from workbench.gui.widgets.input_chooser import InputChooser
from workbench.gui.widgets.plot.view import FigureView
from workbench.project.setup_file import save_setup
from workbench.project.store import Store

PAGES = ("Faults", "Faults", "Faults", "Transfer", "Stacked", "Record", "Rig test")
RATE = 16000
TYPED = (*TEXTS, "0", "-1", "0,5", "1e99", "nan", "1-2", "Mic 1", "$x^$", "a/b", "205/55 R16")


def knocking():
    for seed in itertools.count():
        road = np.random.default_rng(seed).normal(size=(RATE, 2)) / 100
        road[8000:8300] *= 20
        yield road


@contextmanager
def desk_in(folder):
    """Two drives. Dialogs choose files in this folder, and the only input is a private source."""
    drives = []
    for name, sources in (("before", "ABC" * 4), ("after", "-BC" * 4)):
        drives.append(cabins.tiny(folder / f"{name}.wav", sources, seed=len(name)).clip)
        (folder / f"{name}.log.csv").write_text("time_s,speed_kmh\n0,30\n8,50\n16,70\n")
    save_setup(drives[0].setup, folder / "setup.toml")
    (folder / "style.toml").write_text('preset = "slide"\ngrey = true\n')
    Image.radial_gradient("L").save(folder / "photo.png")
    files, saved = itertools.cycle(sorted(folder.iterdir())), itertools.count()
    stand_ins = [
        (forms, "ask_open_path", lambda *_: next(files)),
        (forms, "ask_open_paths", lambda *_: [next(files)]),
        (forms, "ask_open_text", lambda *_: (None, "")),
        (forms, "ask_open_texts", lambda *_: ([folder / "before.wav", folder / "after.wav"], "")),
        (forms, "ask_save_path", lambda _, __, name, *___: folder / f"{next(saved)} {name}"),
        (forms, "ask_folder", lambda *_: folder),
        (QDesktopServices, "openUrl", lambda _: True),
    ]
    with sound_input(2, RATE) as source, ExitStack() as stack:
        source.play(knocking())
        source.stop_keeping()
        for each in stand_ins:
            stack.enter_context(mock.patch.object(*each))
        yield drives


def furnish(window, drives):
    """A new project with the drives and a procedure."""
    window.projects.new()
    session = window.session
    session.find_faults(drives[:1], drives[1:])
    rig = Setup((ChannelSetup(1, "Mic", "microphone", "Pa", 20),))
    procedure = Procedure("Door", 0.5, (Criterion("laeq_db", 80),), setup=rig)
    keep_procedure(session, procedure.name, Kept(procedure))


def open_damaged(window, good, path, rng):
    """Open a copy in which about half of the items are wrong, and show each page."""
    path.write_bytes(good)
    with Store(path) as store:
        items = {name: store.blob(name) for name in store.names() if name != "classes"}
        wrong = [name for name in items if items[name][:2] != b"PK" and rng.random() < 0.5]
        store.put({name: wrong_json(items[name], rng) for name in wrong})
    assert window.projects.open(path)
    for name in dict.fromkeys(PAGES):
        window.session.show_page(name)
        for _ in range(3):
            turn()
            wait_for_jobs(window.session, 20)
    return len(wrong)


def choose(menu):
    QTest.keyClick(menu, Qt.Key.Key_Return)
    if popup := QApplication.activePopupWidget():
        popup.close()


def answer(rng):
    """Choose from an open menu, and close a dialog that would wait for ever."""
    if isinstance(menu := QApplication.activePopupWidget(), QMenu):
        for _ in range(rng.randint(1, 6)):
            QTest.keyClick(menu, Qt.Key.Key_Down)
        # Not from here: this timer must stay free to close a dialog that the choice opens.
        QTimer.singleShot(0, menu, partial(choose, menu))
    elif popup := QApplication.activePopupWidget():
        popup.close()
    if isinstance(dialog := QApplication.activeModalWidget(), QColorDialog | QInputDialog):
        dialog.done(rng.choice([0, 1]))


def drive_actions(drives, window, rng, patience_s):
    session = window.session

    def front():
        return QApplication.activeModalWidget() or window.workspaces.pages[window.workspaces.name]

    def any_of(kind):
        return rng.choice([each for each in usable(front()) if isinstance(each, kind)] or [None])

    def type_text():
        if (table := any_of(QAbstractItemView)) and rng.random() < 0.5:
            QTest.keyClick(table, Qt.Key[f"Key_{rng.choice([*KEYS, 'F2', 'F2', 'Space'])}"])
        if field := any_of(QLineEdit):
            field.selectAll()
            QTest.keyClicks(field, rng.choice(TYPED))
            QTest.keyClick(field, rng.choice([Qt.Key.Key_Return, Qt.Key.Key_Tab]))

    def edit_figure():
        if view := any_of(FigureView):
            view.edit()

    def choose_drives():
        session.select(rng.sample(session.recordings, min(len(session.recordings), 2)))

    def start_again():
        """Takes pile up, and Undo can take the drives away."""
        session.remove_clips([c for c in session.recordings[2:] if c.path != drives[1].path])
        session.find_faults(drives[:1], drives[1 : rng.randint(1, 2)])

    def outside_dialogs(act):
        return lambda: QApplication.activeModalWidget() or act()

    def keep_default_input():
        for chooser in window.findChildren(InputChooser):
            chooser.device.setEnabled(False)

    def show_page(name=""):
        session.show_page(name or rng.choice(PAGES))
        keep_default_input()

    def until(condition):
        end_s = time.monotonic() + 30
        while not condition() and time.monotonic() < end_s:
            turn()
            time.sleep(0.005)

    def record():
        """Start a take or stop it. An input takes longer to open than chance would wait."""
        show_page("Record")
        (page := front()).start()
        until(lambda: not page.live or page.live.recorded_s > 0.5)

    def test_part():
        show_page("Rig test")
        front().part.setText(rng.choice(TYPED))
        front().start()
        until(lambda: not session.jobs.running)

    in_window = {
        record: 1,
        test_part: 0.5,
        show_page: 6,
        edit_figure: 2,
        choose_drives: 2,
        start_again: 0.5,
        window.workspaces.run_page: 4,
        partial(session.request, "set_up"): 1,
        session.undo_stack.undo: 4,
        session.undo_stack.redo: 2,
        session.jobs.cancel_all: 0.2,
        lambda: window.projects.open(session.store.path): 0.3,
    }
    return {outside_dialogs(act): weight for act, weight in in_window.items()} | {
        lambda: use_a_control(front(), rng): 55,
        type_text: 15,
        lambda: (dialog := QApplication.activeModalWidget()) and dialog.close(): 3,
        partial(wait_for_jobs, session, patience_s): 5,
    }
