"""The day of docs/day-engineer.md, by clicks and keys, on synthetic recordings."""

import shutil

import numpy as np
import pypdfium2
import pytest
import soundfile
from PySide6.QtCore import Qt

from tests.gui.user import CTRL, LEFT, NONE, User, drop
from tests.rattles import fault, rumble
from workbench.gui.pages.measure.calibrate import CalibrateDialog

RATE_HZ = 16000
FULL_SCALE = np.array([20.0, 50.0, 200.0])  # two microphones in Pa, an accelerometer in m/s²
FAULTS = ("knock", "squeak")


def record(path, channels):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.column_stack(channels) / FULL_SCALE, RATE_HZ, "PCM_24")


def take(path, seed, kinds=(), gain=3.0, every_s=1.5):
    """Rig noise with a fault every so often, which is loudest at the first microphone."""
    seconds = 1 + every_s * max(len(kinds), 2)
    noises = [0.02 * rumble(seconds, seed=3 * seed + channel) for channel in range(3)]
    faults = np.zeros_like(noises[0])
    for place, kind in enumerate(kinds):
        sound = gain * fault(kind, 10 * seed + place, seconds=0.3)
        faults[round((1 + every_s * place) * RATE_HZ) :][: len(sound)] = sound
    record(path, [noises[0] + faults, 1.2 * noises[1] + 0.3 * faults, 100 * noises[2] + faults])


@pytest.fixture
def door(tmp_path):
    """The project's folder. The calibrator gives 94 dB, 94 dB and 10 m/s² in turn."""
    folder, time_s = tmp_path / "door", np.arange(6 * RATE_HZ) / RATE_HZ
    tones = [
        (time_s // 2 == place) * rms * 2**0.5 * np.sin(2 * np.pi * hz * time_s)
        for place, (rms, hz) in enumerate([(1.00237, 1000), (1.00237, 1000), (10, 160)])
    ]
    record(folder / "calibrator.wav", tones)
    for number in (1, 2):
        take(folder / f"rig/good/good-{number}.wav", number)
        take(folder / f"rig/suspect/suspect-{number}.wav", 2 + number, FAULTS * 3)
    take(folder / "later/drive.wav", 5, FAULTS * 2, every_s=10)
    take(folder / "later/before.wav", 6, ["squeak"] * 3, gain=1)
    take(folder / "later/after.wav", 6, ["squeak"] * 3, gain=0.1)
    (folder / "parts.csv").write_text("part,serial\ndoor,12\ndoor,13\n")
    return folder


class Engineer(User):
    def drop(self, *names):
        drop(self.window, *(self.folder / name for name in names))
        self.settle()

    def select(self, *names):
        """Click these recordings in the library."""
        listing = self.window.library.listing
        self.qtbot.waitUntil(lambda: not listing.is_busy, timeout=30_000)
        clips = map(listing.rows.clip, range(listing.rows.rowCount()))
        rows = {clip.name: row for row, clip in enumerate(clips) if clip}
        for name in names:
            listing.scrollTo(index := listing.rows.index(rows[name]))
            held = NONE if name == names[0] else CTRL
            at = listing.visualRect(index).center()
            self.qtbot.mouseClick(listing.viewport(), LEFT, held, at)
        self.settle()

    def open_calibration(self):
        self.click(self.window.library, "Calibrate")
        self.settle()
        return next(each for each in self.window.findChildren(CalibrateDialog) if each.isVisible())

    def find_events(self, name):
        self.window.activateWindow()  # with no window manager, a closed dialog keeps the focus
        page = self.go("Inspect")
        self.select(name)
        self.tab(page.tabs.tabBar(), "Events")
        self.click(page, "Find Events")
        self.settle()
        return page.events

    def difference(self, *names):
        self.select(*names)
        page = self.go("Spectra")
        self.pick(page.settings.view, "Difference")
        return page


def calibrate(user, session):
    user.qtbot.keyClick(user.window, Qt.Key.Key_N, CTRL)
    user.drop("rig", "calibrator.wav", "parts.csv")
    assert (len(session.recordings), session.class_names) == (5, ["good", "suspect"])
    assert "parts.csv: is no manifest" in user.window.messages.text
    user.answer(Qt.Key.Key_S, "door.nwp")
    dialog = user.open_calibration()
    user.pick(dialog.recording, "door/calibrator.wav")
    for sensor in ("Microphone", "Microphone", "Accelerometer"):
        user.pick(dialog.sensor, sensor)
        user.click(dialog, "Calibrate")
        user.settle()
    for clip in session.recordings:
        assert [each.per_fs for each in clip.sensors] == pytest.approx(FULL_SCALE, rel=0.002)


def compare_parts(user):
    page = user.difference("good-1.wav", "suspect-1.wav")
    assert page.figure.figure.note.startswith(
        "Compared with good-1.wav, suspect-1.wav has bands that are higher on 2 of 3 sensors"
    )
    user.click(page.figure, "Add to report")
    user.select("good-1.wav")
    rows = user.go("Measure").rows
    # 0.02 Pa is 60 dB, 1.2 times that is 61.6 dB, and 2 m/s² is 126 dB.
    assert [row.values["lzeq_db"] for row in rows] == pytest.approx([60, 61.6, 126], abs=0.15)


def label_and_train(user, session):
    heard = []
    session.play_requested.connect(heard.append)
    for name in ("suspect-1.wav", "suspect-2.wav"):
        events = user.find_events(name)
        user.qtbot.keyClick(events.table.view, Qt.Key.Key_N)
        for label in FAULTS * 3:
            user.qtbot.keyClick(events.table.view, Qt.Key.Key_L)
            user.type(events.name, label)
    assert [clip.start_s for clip in heard] == pytest.approx([*np.arange(0.9, 9, 1.5)] * 2, abs=0.1)
    assert {each.unit for each in user.go("Inspect").state.opened.channels} == {"Pa", "m/s²"}
    user.run(page := user.go("Train"))
    assert "clear the label 'suspect'" in page.notes.text()
    user.select("suspect-1.wav", "suspect-2.wav")
    field = user.window.library.editor.fields["label"]
    user.qtbot.keyClick(field, Qt.Key.Key_A, CTRL)
    user.qtbot.keyClick(field, Qt.Key.Key_Delete)
    user.type(field, "")
    user.pick(page.training.ignored, "good")
    user.run(page)
    assert (session.model.classes, session.model.unit) == (FAULTS, "Pa")


def search_the_drive(user, session):
    user.drop("later")
    assert [clip.label for clip in session.selection] == [""] * 3
    dialog = user.open_calibration()
    user.tab(dialog.tabs.tabBar(), "Copy")
    user.click(dialog, "Calibrate")
    events = user.find_events("drive.wav").scan.events
    assert [event.label for event in events] == [*FAULTS * 2]
    assert [event.start_s for event in events] == pytest.approx([1, 11, 21, 31], abs=0.1)


def report_the_fix(user):
    table = user.difference("after.wav", "before.wav").table.table
    assert min(row[3] for row in table.rows) == pytest.approx(-20, abs=0.5)
    page = user.go("Report")
    user.pick(page.ready.kind, "Before and after")
    user.click(page, "Add to Report")
    user.settle()
    user.answer(Qt.Key.Key_R, "report.pdf")
    with pypdfium2.PdfDocument(user.folder / "report.pdf") as document:
        text = " ".join(" ".join(p.get_textpage().get_text_range() for p in document).split())
    for said in ("suspect-1.wav against good-1.wav", "of 3 sensors", "Channel 2: 50 Pa"):
        assert said in text


def move_and_reopen(user, session):
    before = [(clip.name, clip.label, clip.sensors) for clip in session.clips], session.model.id
    user.qtbot.keyClick(user.window, Qt.Key.Key_N, CTRL)
    assert not session.clips
    user.folder = shutil.move(user.folder, user.folder.with_name("Tür"))
    user.answer(Qt.Key.Key_O, "door.nwp")
    assert ([(c.name, c.label, c.sensors) for c in session.clips], session.model.id) == before
    assert all(clip.path.is_file() for clip in session.clips)
    assert all(each.clip.path.is_file() for each in session.model.trained_on)
    assert not session.model_is_stale
    user.select("drive.wav")
    assert len(user.go("Inspect").events.scan.events) == 4
    assert user.go("Report").export_button.isEnabled()


def test_the_engineers_day(qtbot, window, session, click, settle, choose_file, door):
    user = Engineer(qtbot, window, click, settle, choose_file, door)
    session.show_page("Inspect")
    calibrate(user, session)
    compare_parts(user)
    label_and_train(user, session)
    search_the_drive(user, session)
    report_the_fix(user)
    move_and_reopen(user, session)
    assert [text for text, level in session.messages if level == "error"] == []
