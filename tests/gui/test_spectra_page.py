from dataclasses import replace

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt

import workbench as api
from tests.plots.pointer import click_at, drag
from tests.rig import with_tacho
from workbench.core.clip import Clip
from workbench.drawing.spec import Line
from workbench.gui.pages.analysis import AnalysisPage
from workbench.gui.pages.spectra.page import SpectraPage
from workbench.project.store import Store


@pytest.fixture
def page(session, show, settle, make_takes):
    clips = make_takes()
    session.add_clips(replace(clip, condition=f"rig {n % 2}") for n, clip in enumerate(clips))
    page = show(SpectraPage(session))
    settle()
    return page


@pytest.fixture
def choose(qtbot, settle):
    def choose(box, text):
        qtbot.keyClick(box, Qt.Key_Home)
        for _ in range(box.findText(text)):
            qtbot.keyClick(box, Qt.Key_Down)
        assert box.currentText() == text
        settle()

    return choose


def lines(page):
    return [mark for mark in page.figure.figure.plots[0].marks if isinstance(mark, Line)]


def labels(page):
    return [line.label for line in lines(page)]


def test_an_empty_library_says_what_to_do(session, show):
    assert show(SpectraPage(session)).empty_view.empty.title == "No recordings yet"


def test_the_overlay_follows_the_selection(page, session, settle, choose):
    assert labels(page) == ["rattle (4)", "squeak (4)"]
    classes = page.spectra.curves
    session.select(session.clips[:1])
    settle()
    assert labels(page) == ["rattle (4)", "squeak (4)", "rattle-0.wav"]
    assert page.spectra.curves[:2] == classes  # not worked out again
    session.select(session.clips[3:5])
    settle()
    assert labels(page) == ["rattle-3.wav", "squeak-0.wav"]
    session.select([])
    choose(page.settings.overlay, "Conditions")
    assert labels(page) == ["rig 0 (4)", "rig 1 (4)"]


def test_kept_curves_stay_beside_a_new_selection(page, session, settle, click, choose):
    choose(page.settings.overlay, "Chosen recordings")
    session.set_region(replace(session.clips[0], start_s=0.0, end_s=0.3))
    settle()
    click(page, "Keep")
    session.set_region(replace(session.clips[0], start_s=0.3, end_s=0.6))
    settle()
    assert labels(page) == ["rattle-0.wav 0.00–0.30 s", "rattle-0.wav 0.30–0.60 s"]
    click(page, "Release")
    settle()
    assert labels(page) == ["rattle-0.wav 0.30–0.60 s"]


def test_unticking_hides_a_curve_and_calibrating_changes_the_unit(page, session, settle, qtbot):
    page.settings.curves.setCurrentRow(0)
    qtbot.keyClick(page.settings.curves, Qt.Key_Space)
    settle()
    assert labels(page) == ["squeak (4)"]
    session.edit_clips(session.clips, pa_per_fs=10.0)
    settle()
    assert page.table.table.rows == [
        ["squeak", "Total", None, pytest.approx(97.1, abs=0.1), "dB re 20 µPa"]
    ]


def test_curves_hidden_in_one_project_are_shown_in_the_next(page, session, settle, qtbot, tmp_path):
    clips = session.clips
    page.settings.curves.setCurrentRow(0)
    qtbot.keyClick(page.settings.curves, Qt.Key_Space)
    session.open(Store(tmp_path / "next.nwp", create=True))
    session.add_clips(clips)
    settle()
    assert labels(page) == ["rattle (4)", "squeak (4)"]


def test_a_curve_plays_and_a_click_beside_it_puts_the_cursor_on_the_peak(page, session, settle):
    session.select([session.clips[0], session.clips[4]])
    settle()
    played = []
    session.play_requested.connect(played.append)
    panel, squeak = page.figure.panels[0], lines(page)[1]
    click_at(panel, 1000, squeak.y.max() - 3)
    assert played == [session.clips[4]]
    click_at(panel, 505, page.figure.range()[1][0] + 1)
    settle()
    assert page.table.table.rows[0][1:4] == ["Cursor", 500, pytest.approx(-17, abs=0.1)]
    drag(panel, (500, -40), (985, -40))
    settle()
    assert page.settings.cursor.value() == pytest.approx(1000, abs=0.1)


def test_dragging_the_band_refits_as_the_api_does(page, session, choose, settle):
    choose(page.settings.view, "Slope")
    drag(page.figure.panels[0], (100, -60), (2000, -60))
    settle()
    band_hz = page.settings.band_hz
    assert band_hz == pytest.approx((2000, 7200), rel=0.03)
    assert page.settings.low.value() == pytest.approx(band_hz[0], abs=0.1)
    assert page.table.table.rows == api.slope_table(api.spectra(session.clips), band_hz).rows
    assert page.table.table.rows[0][2] == pytest.approx(0, abs=0.3)


def test_every_view_draws_and_the_difference_is_put_in_words(page, choose):
    for view, plots in (
        ("Octave bands", 1),
        ("Slope over time", 2),
        ("Overview", 5),
        ("Difference", 3),
    ):
        choose(page.settings.view, view)
        assert len(page.figure.figure.plots) == plots
        page.figure.canvas.picture()
    assert page.figure.figure.note.startswith("Compared with rattle, squeak is ")
    choose(page.settings.reference, "squeak")
    assert page.figure.figure.note.startswith("Compared with squeak, rattle is ")


def test_a_missing_file_is_named_and_the_rest_are_drawn(page, session, choose):
    session.clips[0].path.unlink()
    choose(page.settings.overlay, "Conditions")
    assert labels(page) == ["rig 0 (3)", "rig 1 (4)"]
    assert "rattle-0.wav" in page.messages.text


def test_choosing_a_silent_recording_keeps_the_classes(page, session, settle, tmp_path):
    soundfile.write(tmp_path / "dead.wav", [0.0] * 8000, 16000)
    session.add_clips([Clip(tmp_path / "dead.wav")])
    session.select(session.clips[-1:])
    settle()
    assert labels(page) == ["rattle (4)", "squeak (4)"]
    assert "dead.wav: is silent" in page.messages.text


def test_sensors_are_overlaid_and_compared_each_with_itself(
    page, session, settle, choose, qtbot, tmp_path
):
    hiss = 0.02 * np.random.default_rng(0).standard_normal((16000, 3))
    for name, gains in (("before", [1, 1, 2]), ("after", [0.25, 1, 4])):
        soundfile.write(tmp_path / f"{name}.wav", with_tacho(hiss * gains, 16000), 16000)
    session.add_clips(Clip(tmp_path / f"{name}.wav") for name in ("before", "after"))
    session.select(session.clips[-2:])
    settle()
    assert [plot.title for plot in page.figure.figure.plots] == [f"Channel {n}" for n in (1, 2, 3)]
    choose(page.settings.view, "Difference")
    note = page.figure.figure.note
    assert "(Channel 1 by up to 12.0 dB), and higher on 1 of 3 sensors (Channel 3 by" in note
    for row in (0, 1):
        page.settings.sensors.setCurrentRow(row)
        qtbot.keyClick(page.settings.sensors, Qt.Key_Space)
        settle()
    assert "6.0 dB higher in every band" in page.figure.figure.note
    assert page.figure.figure.note.endswith("Measured on Channel 3.")


def test_selections_drawn_on_two_microphones_meet_on_both(page, session, settle, tmp_path):
    hiss = 0.02 * np.random.default_rng(0).standard_normal((16000, 2))
    parts = []
    for name, channel in (("before", "Channel 1"), ("after", "Channel 2")):
        soundfile.write(path := tmp_path / f"{name}.wav", hiss, 16000)
        parts.append(Clip(path, channel=channel, start_s=0.2, end_s=0.8))
    session.add_clips(parts)
    session.select(parts)
    settle()
    drawn = [
        [m.clip.channel for m in p.marks if isinstance(m, Line)] for p in page.figure.figure.plots
    ]
    assert drawn == [["Channel 1"] * 2, ["Channel 2"] * 2]


def test_the_transfer_page_offers_the_recordings_channels(session, show, settle, choose, tmp_path):
    x = np.random.default_rng(0).normal(0, 0.1, 24000)
    soundfile.write(tmp_path / "a.wav", np.c_[x, np.roll(x, 8), np.roll(x, 24)], 8000)
    session.add_clips([Clip(tmp_path / "a.wav")])
    page = show(AnalysisPage(session, api.transfer))
    page.run_button.click()
    settle()
    choose(page.options["reference"].widget, "Channel 2")
    delays_ms = {row[0]: row[-1] for row in page.table.table.rows}
    assert delays_ms == pytest.approx({"Channel 1": -1, "Channel 3": 2}, abs=0.01)
