import csv

import numpy as np
import pytest
import soundfile
from matplotlib.image import imread

from tests.commands import run
from workbench.api.sound import save_sound, spectrogram_figure, waveform_figure
from workbench.core.clip import Clip

RATE = 16000


@pytest.fixture
def pair(tmp_path):
    """A 1 kHz tone, in opposite phase on two channels."""
    tone = 0.5 * np.sin(2 * np.pi * np.arange(RATE) / 16)
    soundfile.write(tmp_path / "pair.wav", np.stack([tone, -tone], axis=1), RATE, "FLOAT")
    return tmp_path / "pair.wav"


def test_opposite_phases_are_drawn_apart_and_named(pair):
    figure = spectrogram_figure(Clip(pair, start_s=0.2, end_s=0.8, high_hz=2000), scale="log")
    assert [plot.title for plot in figure.plots] == ["Channel 1", "Channel 2"]
    for plot in figure.plots:
        assert plot.marks[0].values.max() == pytest.approx(-9.03, abs=0.02)
        assert (plot.x.limits, plot.y.limits[1]) == ((0.2, 0.8), 2000)


def test_a_waveforms_data_are_its_calibrated_samples(pair, tmp_path):
    options = ("--channel", 2, "--end", 0.02, "--pa-per-fs", 4, "-o", tmp_path / "a.csv")
    run("plot", "waveform", pair, *options)
    rows = list(csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    time, amplitude = (rows[0].index(name) for name in ("Time (s)", "Amplitude (Pa)"))
    assert (float(rows[5][time]), float(rows[5][amplitude])) == (4 / RATE, -2)


def test_a_click_in_a_long_file_is_bright_in_the_exported_picture(tmp_path):
    samples = np.zeros(300 * RATE, np.float32)
    for at_s in (31.3, 97.1, 150.9, 222.2, 290.5):
        samples[round(at_s * RATE)] = 0.9
    soundfile.write(tmp_path / "a.wav", samples, RATE)
    options = ("-o", tmp_path / "a.png")
    run("plot", "spectrogram", tmp_path / "a.wav", *options)
    pixels = imread(tmp_path / "a.png")
    row = pixels[len(pixels) // 2, :, :3].mean(axis=1)
    dark = np.flatnonzero(row < 0.02)
    bright = row[dark[0] : dark[-1]] > 0.6
    assert np.count_nonzero(np.diff(bright.astype(int)) > 0) == 5
    assert waveform_figure(tmp_path / "a.wav").plots[0].marks[0].y.max() == pytest.approx(
        0.9, abs=1e-4
    )


def test_a_curve_is_drawn(pair, tmp_path):
    run("plot", "curve", "level", pair, "-o", tmp_path / "a.svg")
    assert "<svg" in (tmp_path / "a.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("spectrogram", "--fft-size", 1000), "not an FFT size"),
        (("spectrogram", "--low", 9000), "nothing in that band"),
        (("waveform", "--start", 5), "no sound in the span"),
        (("waveform", "--start", "nan"), "not a number"),
        (("waveform", "--channel", 3), "has no channel"),
        (("curve", "pitch"), "no curve 'pitch'"),
        (("curve", "scores"), "needs a model"),
    ],
)
def test_bad_input_gets_its_reason(pair, tmp_path, arguments, words):
    result = run("plot", *arguments, pair, "-o", tmp_path / "a.png", status=2)
    assert words in result.stderr
    assert not (tmp_path / "a.png").exists()


def test_a_sound_is_saved_slowed(pair, tmp_path):
    assert soundfile.info(save_sound(pair, tmp_path / "slow.wav", speed=0.5)).duration == 2
