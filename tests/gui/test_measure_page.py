from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt

from tests.acoustics import calibrated_take, impacts, noise, tone
from workbench.api.measurement import measure
from workbench.core.clip import Clip
from workbench.drawing.spec import Rule, as_figure
from workbench.engine.measure.job import DETAILED_ROWS
from workbench.engine.measure.profile import LimitProfile, load_profile
from workbench.gui.pages.measure.calibrate import CalibrateDialog
from workbench.gui.pages.measure.page import MeasurePage
from workbench.gui.pages.measure.profiles import ProfilesDialog, stored_profiles
from workbench.project.store import FileFacts


@pytest.fixture
def takes(session, tmp_path):
    sounds = {
        "rattle.wav": noise(30) + impacts([0.5], 1),
        "good.wav": noise(30),
        "calibrator.wav": np.r_[noise(80, 0.3), tone(1000, 94)],
    }
    clips = [calibrated_take(tmp_path, v, name, pa_per_fs=None) for name, v in sounds.items()]
    session.add_clips(clips)
    return clips


def type_over(qtbot, box, text):
    box.selectAll()
    qtbot.keyClicks(box, text)
    qtbot.keyClick(box, Qt.Key.Key_Tab)


def test_calibrate_from_a_tone_then_read_loudness(session, takes, show, settle, click):
    session.select(takes[:2])
    page = show(MeasurePage(session))
    page.view.set_value("loudness")
    settle()
    assert "no calibration" in page.no_figure.empty.text
    assert page.readout.values["n10_sone"].text() == "–"
    click(page.no_figure, "Calibrate…")
    dialog = page.findChild(CalibrateDialog)
    dialog.recording.set_value(takes[1])
    settle()
    assert "no pure tone" in dialog.outcome.text()
    assert not dialog.apply_button.isEnabled()
    dialog.recording.set_value(takes[2])
    settle()
    click(dialog, "Calibrate")
    settle()
    assert [clip.pa_per_fs for clip in session.recordings] == [pytest.approx(10, 1e-3)] * 2 + [None]
    (expected,) = measure(session.recordings[0])
    assert expected.values.items() <= page.rows[0].values.items()
    assert page.readout.values["events"].text() == "1"
    assert "Full scale is 10 Pa" in page.calibration.text()
    session.undo_stack.undo()
    assert list(session.recordings) == takes


def test_a_new_label_does_not_measure_again(session, takes, show, settle):
    page = show(MeasurePage(session))
    page.scope.set_value("library")
    settle()
    rows = page.rows
    session.edit_clips(takes[:1], label="rattle")
    settle()
    assert page.rows is rows
    assert len(rows) == 3


def test_calibrate_from_a_sensitivity_and_remove_it(session, takes, click, qtbot):
    dialog = CalibrateDialog(session)
    dialog.show()
    dialog.tabs.setCurrentIndex(1)
    type_over(qtbot, dialog.input_range, "2")
    click(dialog, "Calibrate")
    assert {clip.pa_per_fs for clip in session.recordings} == {40}
    dialog = CalibrateDialog(session)
    dialog.tabs.setCurrentIndex(3)
    dialog.show()
    click(dialog, "Remove")
    assert list(session.recordings) == takes


def test_a_new_profile_judges_and_is_drawn(session, takes, show, settle, click, qtbot):
    session.edit_clips(takes, pa_per_fs=10.0)
    session.select(session.recordings[:2])
    page = show(MeasurePage(session))
    click(page, "Limits…")
    dialog = page.findChild(ProfilesDialog)
    type_over(qtbot, dialog.form.name, "<b>Door")
    dialog.form.measured.set_value("n_max_sone")
    type_over(qtbot, dialog.form.limit, "3")
    qtbot.keyClick(dialog.form.low.used, Qt.Key.Key_Space)
    click(dialog, "Save")
    settle()
    assert stored_profiles(session) == [LimitProfile("<b>Door", "n_max_sone", 3.0, low_hz=300.0)]
    assert [row[2] for row in page.table.table.rows] == ["FAIL", "PASS"]
    assert Rule in map(type, page.figure.figure.plots[1].marks)
    page.table.select_row(1)
    assert page.readout.passed.text().startswith("PASS")
    for view in measure.views:
        page.view.set_value(view.name)
        settle()
        assert page.figure.isVisible()
        assert as_figure(page.figure.figure).plots[0].marks


def test_profiles_export_import_and_delete(session, click, choose_file, tmp_path):
    dialog = ProfilesDialog(session)
    dialog.show()
    choose_file(tmp_path / "door.toml")
    click(dialog, "Export…")
    click(dialog, "Import…")
    click(dialog, "Save")
    assert "same name" in dialog.problem.text
    click(dialog, "Delete")
    click(dialog, "Save")
    assert stored_profiles(session) == [load_profile(tmp_path / "door.toml")]


def test_a_late_row_of_a_batch_is_plotted_on_demand(session, takes, show, settle):
    parts = [
        replace(takes[1], start_s=n / 100, end_s=n / 100 + 0.02) for n in range(DETAILED_ROWS + 1)
    ]
    session.select(parts)
    page = show(MeasurePage(session))
    settle()
    page.table.select_row(DETAILED_ROWS)
    settle()
    assert page.figure.figure.plots[0].marks[0].clip.start_s == parts[-1].start_s


def test_a_take_recorded_again_is_measured_again(session, takes, show, settle, tmp_path):
    path = takes[1].path
    session.set_facts({path: FileFacts("first")})
    session.select([takes[1]])
    page = show(MeasurePage(session))
    settle()
    before_db = page.rows[0].values["lzeq_db"]
    calibrated_take(tmp_path, noise(50), path.name, pa_per_fs=None)
    session.set_facts({path: FileFacts("second")})
    settle()
    assert page.rows[0].values["lzeq_db"] == pytest.approx(before_db + 20, abs=0.1)


@pytest.mark.parametrize("tab", [0, 1], ids=["tone", "sensitivity"])
def test_the_dialog_offers_sensors_and_knows_their_volts(session, tmp_path, click, settle, tab):
    clips = []
    for unit, size in (("V", 0.05), ("mV", 50), ("Pa", 1)):
        columns = np.c_[np.arange(8000) / 8000, size * tone(1000, 94, 1, 8000), np.full(8000, 900)]
        clips.append(Clip(tmp_path / f"in {unit}.csv"))
        header = f"t [s],Mic [{unit}],n [rpm]"
        np.savetxt(clips[-1].path, columns, delimiter=",", header=header, comments="")
    session.add_clips(clips)
    dialog = CalibrateDialog(session)
    dialog.show()
    dialog.recording.set_value(clips[1])
    dialog.tabs.setCurrentIndex(tab)
    settle()
    assert [dialog.channel.itemText(at) for at in range(dialog.channel.count())] == [
        "Mic",
        "All microphones alike",
    ]
    assert not dialog.input_range.isEnabled()
    assert "50 mV/Pa" in dialog.outcome.text()
    click(dialog, "Calibrate")
    rows = measure(list(session.recordings), analyses=["levels"])
    assert [row.values["laeq_db"] for row in rows] == pytest.approx([94] * 3, abs=0.02)


def test_a_profile_takes_its_background_from_the_empty_rig(
    session, takes, show, settle, click, qtbot, choose_file
):
    session.edit_clips(takes, pa_per_fs=10.0)
    session.select(session.recordings[1:2])
    page = show(MeasurePage(session))
    for rig, verdict in ((takes[2], "BACKGROUND"), (takes[1], "PASS")):
        click(page, "Limits…")
        dialog = next(each for each in page.findChildren(ProfilesDialog) if each.isVisible())
        dialog.form.background.set_value(2.0)
        choose_file(rig.path)
        click(dialog, "Open…")
        click(dialog, "Save")
        settle()
        assert [row[2] for row in page.table.table.rows] == [verdict]
