import shutil

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QInputDialog

import workbench
from tests.gui.user import drop
from workbench.core.clip import Clip, Sensor

LEFT, NONE = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def library(window):
    return window.library


@pytest.fixture
def rows(qtbot, library, settle):
    """`rows()` gives the text of every row, once the library is at rest."""

    def rows():
        settle()
        qtbot.waitUntil(lambda: not library.listing.is_busy, timeout=30_000)
        model = library.listing.model()
        return [model.index(row).data() for row in range(model.rowCount())]

    return rows


@pytest.fixture
def pick(qtbot, library, rows):
    def pick(text, keys=NONE, x=120):
        listing = library.listing
        box = listing.visualRect(listing.model().index(rows().index(text)))
        qtbot.mouseClick(listing.viewport(), LEFT, keys, QPoint(x, box.center().y()))

    return pick


def test_a_dropped_folder_is_labelled_and_added_once(window, make_takes, rows, tmp_path):
    make_takes(count=1)
    for _ in range(2):
        drop(window, tmp_path / "takes")
        assert rows() == ["rattle", "rattle-0.wav", "squeak", "squeak-0.wav"]
    assert window.job_status.news.text() == "Already in the library."
    assert window.library.summary.text() == "2 recordings · 2 classes"


def test_a_manifest_brings_regions_and_a_bad_one_does_not_stop_it(window, make_takes, rows):
    folder = make_takes(count=1)[0].path.parent
    (folder / "good.csv").write_text("file,label,start_s,end_s\nrattle-0.wav,tick,0.1,0.3\n")
    (folder / "bad.csv").write_text("file,label\n,y\n")
    drop(window, folder / "bad.csv", folder / "good.csv")
    assert rows() == ["tick", "rattle-0.wav 0.10–0.30 s", "Unlabelled", "rattle-0.wav"]
    assert any("bad.csv" in text for text in window.messages.messages)


def test_many_rows_are_edited_at_once_and_undone(qtbot, session, library, make_takes, pick, rows):
    session.add_clips(make_takes(count=2))
    pick("rattle-1.wav")
    assert session.current_clip.path.name == "rattle-1.wav"
    pick("squeak-0.wav", SHIFT)
    field = library.editor.fields["label"]
    assert field.placeholderText() == "Several"
    qtbot.keyClick(library.listing, Qt.Key.Key_F2)
    qtbot.keyClicks(field, "<b>buzz")
    qtbot.keyClick(field, Qt.Key.Key_Return)
    assert rows()[:3] == ["<b>buzz", "rattle-1.wav", "squeak-0.wav"]
    assert len(library.listing.selectedIndexes()) == 3
    qtbot.keyClick(field, Qt.Key.Key_Z, CTRL)
    assert [clip.label for clip in session.clips] == ["rattle", "rattle", "squeak", "squeak"]


def test_typing_then_clicking_elsewhere_edits_the_first_row(
    qtbot, session, library, make_takes, pick
):
    session.add_clips(make_takes(count=1))
    pick("rattle-0.wav")
    field = library.editor.fields["condition"]
    field.setFocus()
    qtbot.keyClicks(field, "cold")
    pick("squeak-0.wav")
    assert [clip.condition for clip in session.clips] == ["cold", ""]


def test_a_heading_selects_its_class_and_folds_it(qtbot, session, library, make_takes, pick, rows):
    session.add_clips(make_takes(count=2))
    pick("rattle", x=8)
    assert rows() == ["rattle", "squeak", "squeak-0.wav", "squeak-1.wav"]
    pick("squeak")
    qtbot.keyClick(library.listing, Qt.Key.Key_Delete)
    assert rows() == ["rattle"]
    assert session.values("label") == ["rattle"]


def test_filter_group_and_sort(qtbot, session, library, rows, tmp_path):
    takes = {"take 10": "idle", "take 2": "idle", "take 1": "idle fast"}
    session.add_clips(Clip(tmp_path / name, condition=value) for name, value in takes.items())
    assert rows() == ["Unlabelled", "take 1", "take 2", "take 10"]
    library.view_menu.aboutToShow.emit()
    next(a for a in library.view_menu.actions() if a.text() == "Group by condition").trigger()
    library.listing.set_view(descending=True)
    assert rows() == ["idle", "take 10", "take 2", "idle fast", "take 1"]
    qtbot.keyClicks(library.filter, "condition=IDLE 1")
    assert rows() == ["idle", "take 10"]


def test_bad_files_are_flagged_and_kept_out_of_training(window, session, make_takes, rows, click):
    folder = make_takes(["rattle"], count=1)[0].path.parent
    soundfile.write(folder / "silent.wav", np.zeros(4000), 8000)
    soundfile.write(folder / "loud.wav", np.clip(2 * np.sin(np.arange(4000) / 9), -1, 1), 8000)
    (folder / "broken.wav").write_bytes(b"not a sound")
    drop(window, folder)
    rows()
    assert window.library.problems.text == "1 unreadable, 1 clipped, 1 silent"
    click(window.library, "Show")
    assert rows() == ["rattle", "broken.wav", "loud.wav", "silent.wav"]
    assert "broken.wav" not in [clip.name for clip in session.training_clips()]


def test_lost_samples_are_flagged(window, make_takes, rows):
    folder = make_takes(["rattle"], count=1)[0].path.parent
    kept = (f"{n / 8000},{np.sin(n / 9)}\n" for n in range(400) if not 100 <= n < 120)
    (folder / "lossy.csv").write_text("t,x\n" + "".join(kept))
    drop(window, folder)
    rows()
    assert window.library.problems.text == "1 with gaps"
    window.library.filter.setText("gaps")
    assert rows() == ["rattle", "lossy.csv"]


def test_a_rate_is_asked_only_for_the_file_without_one(
    window, session, make_takes, rows, click, monkeypatch
):
    folder = make_takes(["rattle"], count=1)[0].path.parent
    np.savetxt(folder / "signal.csv", np.sin(np.arange(2000)))
    drop(window, folder)
    rows()
    monkeypatch.setattr(QInputDialog, "getDouble", lambda *_: (1000.0, True))
    click(window.library, "Set…")
    rows()
    assert [clip.rate_hz for clip in session.clips] == [None, 1000]
    assert session.facts[folder / "signal.csv"].duration_s == 2
    assert not window.library.problems.isVisible()


def test_calibration_is_always_stated(session, library, make_takes, rows, pick):
    clips = make_takes(count=1)
    session.add_clips(clips)
    assert library.calibration.text().startswith("Not calibrated")
    session.edit_clips(clips[:1], pa_per_fs=20.0)
    rows()
    assert library.calibration.text() == "1 of 2 calibrated"
    pick("rattle-0.wav")
    assert "20 Pa" in library.calibration.text()


def test_one_calibrated_channel_of_two_is_not_called_calibrated(
    qtbot, session, library, rows, tmp_path
):
    soundfile.write(tmp_path / "two.wav", np.full((8000, 2), 0.1), 8000)
    session.add_clips([Clip(tmp_path / "two.wav", sensors=(Sensor("Channel 1", "Pa", 20.0),))])
    qtbot.waitUntil(lambda: bool(session.facts), timeout=60_000)
    qtbot.waitUntil(lambda: library.calibration.text() == "0 of 1 calibrated, 1 in part")


def test_moved_and_renamed_files_are_relinked_with_their_labels(
    window, session, make_takes, rows, click, choose_file, tmp_path
):
    clips = make_takes(count=1)
    session.add_clips([*clips, Clip(clips[0].path, label="tick", start_s=0.1, end_s=0.2)])
    rows()
    moved = (tmp_path / "takes").rename(tmp_path / "archive")
    (moved / "rattle" / "rattle-0.wav").rename(moved / "renamed.wav")
    shutil.copy(moved / "squeak" / "squeak-0.wav", moved / "rattle" / "rattle-0.wav")  # a decoy
    window.projects.open(session.store.path)
    rows()
    assert window.library.problems.text == "2 files missing"
    assert session.training_clips() == []
    choose_file(moved)
    click(window.library, "Relink…")
    rows()
    found = [(clip.path.name, clip.label) for clip in session.training_clips()]
    assert found == [("renamed.wav", "rattle"), ("squeak-0.wav", "squeak"), ("renamed.wav", "tick")]
    assert not window.library.problems.isVisible()


def test_a_changed_file_is_reported_and_keeps_its_label(window, session, make_takes, rows, pick):
    clips = make_takes(count=1)
    session.add_clips(clips)
    rows()
    soundfile.write(clips[0].path, np.sin(np.arange(8000)) / 2, 8000)
    pick("rattle-0.wav")
    rows()
    assert "has changed" in window.messages.text
    assert session.facts[clips[0].path].duration_s == 1
    assert session.training_clips() == clips


@pytest.mark.parametrize(("folder", "label"), [("Tuesday", ""), ("SQUEAK", "squeak")])
def test_with_a_model_a_loose_folder_labels_only_by_a_class(
    window, session, settle, make_takes, tmp_path, folder, label
):
    session.models.add(workbench.train(make_takes(count=2), "squeak-rattle-gmm"))
    [take] = make_takes(["new"], count=1)
    drop(window, take.path.parent.rename(tmp_path / folder))  # Windows has one SQUEAK or squeak
    settle()
    assert [clip.label for clip in session.clips] == [label]


def test_a_drives_regions_fold_under_it(session, make_takes, rows, pick):
    (drive,) = make_takes(["drive"], count=1)
    regions = [Clip(drive.path, label="tick", start_s=n / 10, end_s=0.5) for n in range(3)]
    session.add_clips([drive, *regions])
    assert rows() == ["drive", "drive-0.wav", "tick"]
    pick("tick")
    assert [clip.start_s for clip in session.selection] == [0, 0.1, 0.2]
    pick("drive-0.wav", x=18)
    assert rows() == ["drive", "drive-0.wav", *(each.name for each in regions), "tick"]


@pytest.mark.parametrize("name", ["setup.toml", "rig.toml"])
def test_a_set_up_comes_with_the_recordings_that_it_fits(window, session, settle, tmp_path, name):
    paths = [tmp_path / "drive.wav", tmp_path / "mono.wav"]
    for path, channels in zip(paths, (2, 1), strict=True):
        soundfile.write(path, np.zeros((800, channels)), 8000)
    (tmp_path / name).write_text('[[channel]]\nnumber = 2\nname = "Door"\n')
    drop(window, *paths, *[tmp_path / name] * (name == "rig.toml"))
    settle()
    setups = [clip.setup for clip in session.recordings]
    assert setups == [workbench.load_setup(tmp_path / name), None]
    assert "1 recording came without the set-up" in window.messages.text
