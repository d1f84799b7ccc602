"""The Record page, on a private sound server."""

import itertools
import os

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt

from tests.sound_input import sound_input
from workbench.audio.capture.growing_wav import GrowingWav
from workbench.audio.formats.markers import HEARD, Marker
from workbench.core.folders import user_folder
from workbench.core.setup import ChannelSetup, Setup
from workbench.gui.state.microphone import recordings_folder
from workbench.gui.state.unfinished import note_take
from workbench.project.store import Store

RATE = 16000


@pytest.fixture
def source():
    with sound_input(2, RATE) as running:
        yield running


def rig():
    """Channel 1 knocks at full scale every 1.5 s, and channel 2 is in a calibrator."""
    tone = 0.1 * np.sin(2 * np.pi * 1000 * np.arange(24000) / RATE)
    for seed in itertools.count():
        road = np.random.default_rng(seed).normal(size=len(tone)) / 100
        road[16000:16300] *= 60
        yield np.column_stack([road.clip(-1, 1), tone + road / 100])


def test_from_an_empty_project_through_a_marked_take_to_its_faults(
    source, window, session, qtbot, click, settle
):
    def until(condition):
        qtbot.waitUntil(lambda: bool(condition()), timeout=20_000)

    source.play(rig())
    session.show_page("Record")
    page, light = window.workspaces.page("Record"), window.microphone_light
    page.chooser.rate.set_value(RATE)
    settle()
    assert not source.is_open and not light.isVisible()
    click(page, "Open Input")
    until(lambda: page.monitor)
    assert source.is_open and light.text() == "Microphone open"

    meters = page.stage.meters
    qtbot.mouseClick(meters, Qt.MouseButton.LeftButton, pos=meters.cell(1).center().toPoint())
    click(page, "Listen on Headphones")
    until(lambda: len(source.recorded()) > 4800 and page.live.now_s > 2.5)
    assert np.abs(np.fft.rfft(source.recorded()[:4800, 0])).argmax() == 100  # 1 kHz
    click(page, "Calibrate Channel 2")
    until(page.calibrator.result.text)
    assert "1000 Hz" in page.calibrator.result.text()
    until(lambda: meters.reading(1) == "94 dB SPL" and page.stage.list.topLevelItemCount())
    assert meters.clipped.tolist() == [True, False]

    page.sensitivity.setFocus()
    qtbot.keyClick(page.sensitivity, Qt.Key.Key_Space)  # which also starts the take
    until(lambda: page.live.written)
    session.show_page("Spectra")
    until(lambda: light.isVisible() and light.text().startswith("Recording 0:0"))
    qtbot.mouseClick(light, Qt.MouseButton.LeftButton)
    click(page, "Stop")
    until(lambda: window.workspaces.name == "Faults")
    assert not light.isVisible()
    until(lambda: not source.is_open)

    (take,), samples = session.recordings, soundfile.read(session.recordings[0].path)[0]
    assert take.setup.channels[1].per_fs == pytest.approx(14.176, rel=2e-3)
    assert len(samples) > 2.5 * RATE, "what came before Record is kept"
    (mark,) = (each for each in session.regions(take) if each.column("mark") == HEARD)
    assert not mark.label and mark.end_s - mark.start_s < 0.2
    assert np.abs(samples[int(mark.start_s * RATE) : int(mark.end_s * RATE), 0]).max() == 1


def test_closing_the_window_keeps_the_take(source, window, session, qtbot, click):
    session.show_page("Record")
    click(page := window.workspaces.page("Record"), "Record Now")
    qtbot.waitUntil(lambda: page.live.recorded_s > 0.1, timeout=60_000)
    window.close()
    assert soundfile.info(session.recordings[0].path).duration > 0.1
    assert "is silent" in session.messages[0][0]


def test_a_take_that_a_crash_left_comes_back_with_its_setup_and_marks(window, session, tmp_path):
    file = GrowingWav(path := tmp_path / "left.wav", RATE, ["Ear"])
    file.append(np.zeros((RATE, 1), np.float32))
    file.set_markers([Marker(0.25, 0.5, HEARD)])
    file.close()
    os.utime(path, (1e9, 1e9))
    note_take(session, (path, setup := Setup((ChannelSetup(1, "Ear", unit="Pa", per_fs=20.0),))))
    for _ in range(2):
        session.open(Store(session.store.path))
    assert [(c.setup, c.start_s) for c in session.clips] == [(setup, None), (setup, 0.25)]
    assert sum("was being recorded" in text for text, _ in session.messages) == 1


def test_takes_go_beside_a_project_unless_that_is_in_a_passing_folder(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temp"))
    assert recordings_folder(tmp_path / "Door.nwp") == tmp_path / "Door recordings"
    for folder in (tmp_path / "temp", user_folder("data") / "untitled", user_folder("cache")):
        assert not recordings_folder(folder / "a.nwp").is_relative_to(folder)
