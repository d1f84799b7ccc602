"""The Set-up editor, by clicks and keys, on a synthetic rig."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

import workbench
from tests.gui.user import CTRL, LEFT, NONE, drop
from tests.rattles import rumble
from tests.rig import with_tacho
from workbench.core.setup import ChannelSetup, Setup
from workbench.core.vehicle import Vehicle
from workbench.gui.shell.setup import cells
from workbench.gui.shell.setup.dialog import SetupDialog

RATE_HZ = 16000
SHIFT = Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def takes(tmp_path):
    """Three takes of two microphones and a tacho, and a mono one."""
    folder = tmp_path / "rig"
    folder.mkdir()
    for take in range(3):
        sound = np.column_stack([0.01 * rumble(2, seed=2 * take + at) for at in range(2)])
        soundfile.write(folder / f"take-{take}.wav", with_tacho(sound, RATE_HZ), RATE_HZ)
    soundfile.write(folder / "z-mono.wav", 0.01 * rumble(2), RATE_HZ)
    return folder


class Editor:
    def __init__(self, qtbot, window, click, settle):
        self.qtbot, self.window, self.click, self.settle = qtbot, window, click, settle

    def open(self):
        self.click(self.window, "Set-up")
        return self.shown()

    def shown(self):
        self.settle()
        self.dialog = next(d for d in self.window.findChildren(SetupDialog) if d.isVisible())
        self.table = self.dialog.table
        self.dialog.activateWindow()
        self.qtbot.waitUntil(self.dialog.isActiveWindow)
        return self.dialog

    def choose(self, row, column, keys=NONE):
        place = self.table.visualItemRect(self.table.item(row, column)).center()
        self.qtbot.mouseClick(self.table.viewport(), LEFT, keys, place)

    def type(self, text):
        for letter in text:
            self.qtbot.keyClicks(QApplication.focusWidget(), letter)
        self.qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
        self.qtbot.wait(5)

    def column(self, column):
        return [self.table.item(row, column).text() for row in range(self.table.rowCount())]

    def press(self, text):
        self.click(self.dialog, text)
        self.settle()


@pytest.fixture
def editor(qtbot, window, click, settle, takes):
    drop(window, takes)
    settle()
    return Editor(qtbot, window, click, settle)


def test_a_rig_is_described_once_and_applied_to_all_its_takes(
    qtbot, editor, session, choose_file, tmp_path
):
    dialog = editor.open()
    assert editor.column(cells.ROLE) == ["microphone", "microphone", "tacho"]
    assert editor.column(cells.FOUND)[2] == "Channel 3: tacho by its look"
    editor.choose(0, cells.NAME)
    editor.type("<b>Ear</b>")
    editor.choose(0, cells.FACTOR)
    editor.choose(1, cells.FACTOR, SHIFT)
    editor.type("12,5")
    assert editor.column(cells.UNIT) == ["Pa/FS", "Pa/FS", ""]
    editor.choose(1, cells.Y)
    editor.type("0.3")
    editor.choose(2, cells.PULSES)
    editor.type("2")
    qtbot.keyClick(dialog.targets, Qt.Key.Key_Down)
    assert dialog.targets.currentText() == "All 3 recordings with 3 channels"
    choose_file(tmp_path / "door.toml")
    editor.press("Export…")
    editor.press("Apply")

    wanted = (
        ChannelSetup(1, "<b>Ear</b>", "microphone", "Pa", 12.5),
        ChannelSetup(2, "", "microphone", "Pa", 12.5, position_m=(0, 0.3, 0)),
        ChannelSetup(3, "", "tacho", pulses_per_rev=2),
    )
    assert [clip.setup for clip in session.recordings] == [Setup(wanted, "door")] * 3 + [None]
    assert workbench.load_setup(tmp_path / "door.toml") == Setup(wanted, "door")
    assert editor.window.library.calibration.text() == "3 of 4 calibrated"
    rows = workbench.measure(session.recordings[0])
    assert [row.clip.channel for row in rows] == ["<b>Ear</b>", "Channel 2"]
    editor.window.activateWindow()
    qtbot.waitUntil(editor.window.isActiveWindow)
    qtbot.keyClick(editor.window, Qt.Key.Key_Z, CTRL)
    assert not any(clip.setup for clip in session.recordings)


def test_a_role_is_changed_from_its_list(qtbot, editor, session):
    editor.open()
    editor.choose(1, cells.ROLE)
    qtbot.keyClick(editor.table, Qt.Key.Key_F2)
    qtbot.keyClicks(QApplication.focusWidget(), "i")
    editor.press("Apply")
    assert [row.clip.channel for row in workbench.measure(session.recordings[0])] == ["Channel 1"]


def test_what_cannot_hold_is_named_and_nothing_is_lost(editor, session):
    dialog = editor.open()
    editor.choose(0, cells.X)
    editor.type("left")
    editor.press("Apply")
    assert dialog.problem.text == "x (m) of channel 1: 'left' is no number."
    editor.choose(0, cells.X)
    editor.qtbot.keyClick(editor.table, Qt.Key.Key_Delete)
    editor.choose(1, cells.NAME)
    editor.type("channel 1")
    editor.press("Apply")
    assert "twice" in dialog.problem.text
    assert dialog.isVisible() and not any(clip.setup for clip in session.recordings)


def test_calibrations_move_into_the_set_up_and_others_are_kept(qtbot, editor, session):
    first, second = session.recordings[:2]
    session.edit_clips([first], pa_per_fs=20.0)
    session.edit_clips([second], pa_per_fs=30.0)
    dialog = editor.open()
    assert editor.column(cells.FACTOR) == ["20", "20", ""]
    qtbot.keyClick(dialog.targets, Qt.Key.Key_Down)
    assert "1 recording is kept" in dialog.state.text()
    editor.press("Apply")
    scales = [workbench.load_sound(clip).channel.scale for clip in session.recordings[:3]]
    assert scales == [20, 30, 20]


def test_a_dropped_set_up_opens_and_one_of_another_rig_is_refused(editor, session, tmp_path):
    path = tmp_path / "other.toml"
    path.write_text('[[channel]]\nnumber = 4\nname = "Strut"\n')
    drop(editor.window, path)
    assert "lacks channel 4 (Strut)" in editor.shown().problem.text
    editor.press("Cancel")
    path.write_text('[[channel]]\nnumber = 2\nname = "Strut"\ng_per_fs = 50\n')
    drop(editor.window, path)
    editor.shown()
    assert editor.column(cells.ROLE) == ["microphone", "vibration", "tacho"]
    editor.press("Apply")
    assert session.recordings[0].setup.channels[1] == ChannelSetup(2, "Strut", "vibration", "g", 50)
    editor.open()
    editor.press("Remove")
    assert session.recordings[0].setup is None


def test_regions_keep_their_channel_when_it_is_renamed(editor, session):
    session.edit_clips(session.recordings[:1], setup=Setup((ChannelSetup(2, "Door"),)))
    region = replace(session.recordings[0], channel="Door", start_s=0.5, end_s=1.0, label="tick")
    session.add_clips([region])
    heard = workbench.load_sound(region).samples
    editor.open()
    editor.choose(1, cells.NAME)
    editor.type("Roof")
    editor.press("Apply")
    assert session.regions(region)[0].channel == "Roof"
    editor.open()
    editor.press("Remove")
    assert np.array_equal(workbench.load_sound(session.regions(region)[0]).samples, heard)


def test_a_vehicle_is_described_and_kept_when_the_channels_change(qtbot, editor, session):
    form = editor.open().vehicle
    qtbot.mouseClick(form.toggle, LEFT)
    qtbot.keyClick(form.cylinders, Qt.Key.Key_Up)
    qtbot.keyClicks(form.gears, "3,5; 1.9")
    qtbot.keyClicks(form.pulleys, "alternator 2.7, fan 2 = 1,1")
    qtbot.keyClicks(form.tyre, "205/55")
    editor.press("Apply")
    assert editor.dialog.isVisible() and not any(clip.setup for clip in session.recordings)
    qtbot.keyClicks(form.tyre, " R16")
    editor.press("Apply")
    editor.open()
    editor.choose(2, cells.PULSES)
    editor.type("2")
    editor.press("Apply")
    (setup,) = {clip.setup for clip in session.recordings if clip.setup}
    pulleys = (("alternator", 2.7), ("fan 2", 1.1))
    assert setup.vehicle == Vehicle(1, 4, "205/55 R16", None, (3.5, 1.9), pulleys)
    assert setup.channels[-1].pulses_per_rev == 2
