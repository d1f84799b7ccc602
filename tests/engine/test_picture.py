import os
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from tests.synthetic import write
from workbench.core.errors import Cancelled, InputError
from workbench.core.folders import user_folder
from workbench.core.progress import Progress
from workbench.engine.inspect import picture as picture_module
from workbench.engine.inspect.picture import Pictures, View
from workbench.engine.inspect.pyramid import build_pyramids
from workbench.engine.inspect.reader import Reader

RATE = 16000
SECONDS = 300
CLICK_S = 123.456
EDGES = tuple(np.linspace(0, RATE / 2, 201))
SPANS_S = [SECONDS, 100, 7, 0.9, 0.05]


@pytest.fixture(scope="module")
def long_clip(tmp_path_factory):
    """A full-scale tone, and faint noise with one 2 ms click."""
    frames = RATE * SECONDS + 17
    tone = np.sin(2 * np.pi * 1007.8 * np.arange(frames) / RATE)
    rng = np.random.default_rng(0)
    noise = 1e-3 * rng.standard_normal(frames)
    noise[round(CLICK_S * RATE) :][:32] = 0.5 * rng.choice([-1, 1], 32)
    clip = write(tmp_path_factory.mktemp("long") / "long.wav", np.stack([tone, noise], axis=1))
    build_pyramids(clip, (0, 1), 256)
    return clip


def around_click(span_s, channels, **settings):
    start_s = max(CLICK_S - span_s / 2, 0)
    return View(start_s, start_s + span_s, channels, 800, EDGES, 256, **settings)


def picture_of(clip, view, **options):
    with Reader(clip) as reader:
        return Pictures(reader).picture(view, **options)


@pytest.mark.parametrize("span_s", SPANS_S)
def test_a_tone_has_its_level_and_frequency_at_every_zoom(long_clip, span_s):
    found = picture_of(long_clip, around_click(span_s, (0,)))
    levels = found.spectrogram.levels_db[0][:, 1:-1]
    assert not found.provisional
    np.testing.assert_allclose(levels.max(axis=0), -3.01, atol=0.05)
    assert set(levels.argmax(axis=0)) == {int(1007.8 / 40)}
    assert found.waveform.high.max() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("span_s", SPANS_S)
def test_a_click_shows_at_its_time_at_every_zoom(long_clip, span_s):
    found = picture_of(long_clip, around_click(span_s, (1,)))
    wave, image = found.waveform, found.spectrogram
    assert (wave.low.min(), wave.high.max()) == (-0.5, 0.5)
    assert wave.times_s[wave.high.argmax()] == pytest.approx(CLICK_S, abs=span_s / 800 + 0.002)
    by_time = np.median(image.levels_db[0], axis=0)
    column_s = (image.end_s - image.start_s) / len(by_time)
    assert column_s >= span_s / 800
    assert by_time.max() > np.median(by_time) + 30
    at_s = image.start_s + (by_time.argmax() + 0.5) * column_s
    assert at_s == pytest.approx(CLICK_S + 0.001, abs=column_s + 0.001)


@pytest.mark.parametrize("span_s", [SECONDS, 150, 60])
def test_stored_and_direct_pictures_agree(long_clip, span_s, monkeypatch):
    view = around_click(span_s, (1,))
    stored = picture_of(long_clip, view)
    monkeypatch.setattr(picture_module, "SHORT_FRAMES", 1 << 40)
    direct = picture_of(long_clip, view)
    np.testing.assert_array_equal(stored.waveform.low, direct.waveform.low)
    np.testing.assert_array_equal(stored.waveform.high, direct.waveform.high)
    np.testing.assert_allclose(
        stored.spectrogram.levels_db, direct.spectrogram.levels_db, atol=0.011
    )


def test_a_preview_is_provisional_and_a_cancelled_pass_leaves_nothing(long_clip):
    view = replace(around_click(SECONDS, (0,)), fft_size=512)
    before = set((user_folder("cache") / "pictures").iterdir())
    with pytest.raises(Cancelled):
        build_pyramids(long_clip, (0,), 512, Progress(is_cancelled=lambda: True))
    assert set((user_folder("cache") / "pictures").iterdir()) == before
    preview = picture_of(long_clip, view)
    assert preview.provisional
    assert preview.spectrogram.levels_db.max() == pytest.approx(-3.01, abs=0.05)


def test_a_quick_picture_is_coarser_but_keeps_the_click(long_clip):
    found = picture_of(long_clip, around_click(50, (0, 1)), quick=True)
    assert found.provisional
    assert found.waveform.high[1].max() == 0.5


@pytest.mark.parametrize("span_s", [20, 2, 0.2])
def test_the_background_view_hides_a_hum_and_shows_a_faint_burst(tmp_path, span_s):
    time = np.arange(20 * RATE) / RATE
    sound = 0.5 * np.sin(2 * np.pi * 500 * time) + np.random.default_rng(1).normal(
        0, 1e-3, len(time)
    )
    sound += 0.01 * np.sin(2 * np.pi * 3020 * time) * (np.abs(time - 10) < 0.15)
    view = View(10 - span_s / 2, 10 + span_s / 2, (0,), 800, EDGES, 256, above_background=True)
    excess = picture_of(write(tmp_path / "a.wav", sound), view).spectrogram.levels_db[0]
    assert np.abs(excess[500 // 40, 2:-2]).max() < 0.5
    assert excess[3020 // 40, excess.shape[1] // 2] > 25


def test_calibration_sets_the_unit_and_the_reference(tmp_path):
    clip = write(tmp_path / "a.wav", 0.1 * 2**0.5 * np.sin(2 * np.pi * np.arange(RATE) / 16))
    found = picture_of(replace(clip, pa_per_fs=10.0), View(0, 1, (0,), 500, EDGES))
    assert found.channels[0].unit == "Pa"
    assert found.waveform.high.max() == pytest.approx(2**0.5, rel=1e-4)
    assert found.spectrogram.levels_db.max() == pytest.approx(93.98, abs=0.05)


@pytest.mark.parametrize("above_background", [False, True])
def test_five_frames_with_a_nan_are_drawn(tmp_path, above_background):
    clip = write(tmp_path / "a.wav", [0.1, -0.2, np.nan, 0.4, 0.5])
    found = picture_of(clip, View(0, 5 / RATE, (0,), 800, EDGES, 1024, above_background))
    np.testing.assert_allclose(found.waveform.low[0], [0.1, -0.2, 0, 0.4, 0.5])
    np.testing.assert_allclose(found.waveform.times_s, np.arange(5) / RATE)
    assert np.isfinite(found.spectrogram.levels_db).all()


def test_a_changed_or_missing_file_is_named(tmp_path):
    clip = write(tmp_path / "a.wav", np.ones(100))
    with Reader(clip) as reader:
        os.utime(clip.path, (1, 1))
        with pytest.raises(InputError, match=r"a\.wav: has changed"):
            Pictures(reader).picture(View(0, 1, (0,)))
        clip.path.unlink()
        with pytest.raises(InputError, match=r"a\.wav: has been moved"):
            Pictures(reader).picture(View(0, 1, (0,)))


def test_a_high_passed_waveform_is_a_butterworth_filter_at_any_zoom(tmp_path, monkeypatch):
    samples = (0.5 + 0.1 * np.random.default_rng(0).standard_normal(1 << 17)).astype(np.float32)
    clip = write(tmp_path / "offset.wav", samples)
    sos = butter(4, 200, "highpass", fs=RATE, output="sos")
    wanted = sosfilt(sos, samples - samples[0]).reshape(-1, 1024).max(axis=1)
    view = View(0, len(samples) / RATE, (0,), 64, high_pass_hz=200)
    assert picture_of(clip, view).waveform.high[0] == pytest.approx(wanted, abs=1e-4)
    monkeypatch.setattr(picture_module, "SHORT_FRAMES", 0)
    build_pyramids(clip, (0,), 256, high_pass_hz=200)
    assert picture_of(clip, view).waveform.high[0] == pytest.approx(wanted, abs=1e-4)
