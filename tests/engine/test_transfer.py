"""Windows, smoothing, stacked spectrograms and transfer functions."""

import numpy as np
import pytest
from scipy import signal
from scipy.io import savemat

import workbench as wb
from workbench.drawing.spec import Image, Line
from workbench.dsp.spectrum import smoothed
from workbench.dsp.windows import NAMES, Windowing

RATE_HZ = 8000
SCIPY = {"blackman-harris": "blackmanharris", "flat-top": "flattop", "rectangular": "boxcar"}


def noise(seed, seconds=8, rate_hz=RATE_HZ):
    return np.random.default_rng(seed).normal(0, 0.1, seconds * rate_hz)


@pytest.mark.parametrize("window", NAMES.values())
def test_each_window_gives_scipys_density_and_a_tones_level(window):
    x = noise(0)
    (curve,) = wb.spectra(wb.from_array(x, RATE_HZ), window=window, overlap_percent=50).curves
    expected = signal.welch(x, RATE_HZ, SCIPY.get(window, window), 1600, detrend=False)[1]
    np.testing.assert_allclose(curve.density_db[4:], 10 * np.log10(expected[6:-1]), atol=0.01)
    tone = wb.from_array(0.3 + np.sin(2 * np.pi * 1002.5 * np.arange(16000) / RATE_HZ), RATE_HZ)
    found = wb.spectra(tone, window=window)
    level_db = found.table(cursor_hz=1002).rows[0][3]
    assert level_db == pytest.approx(-3.01, abs=0.1 if window == "rectangular" else 0.01)
    assert found.curves[0].totals_db["Z"] == pytest.approx(-3.01, abs=0.01)
    if window == "flat-top":
        line = found.figure(scaling="amplitude", deviation=False).plots[0].marks[0]
        assert line.y.max() == pytest.approx(-3.01, abs=0.02)


@pytest.mark.parametrize("window", NAMES.values())
def test_at_the_usual_overlap_every_moment_counts_alike(window):
    assert Windowing(window).used_share == pytest.approx(1, abs=1e-6)
    assert Windowing("hann", 0).used_share == pytest.approx(0.375**2 / (35 / 128))


def test_smoothing_spreads_a_tone_over_its_band_and_keeps_faint_lines():
    frequency_hz = np.arange(2.0, 4000)
    power = np.where(frequency_hz == 1000, 1.0, 1e-22)
    found = smoothed(frequency_hz, power, 3)
    assert found[998] == pytest.approx(1 / (1000 * (2 ** (1 / 6) - 2 ** (-1 / 6))))
    np.testing.assert_allclose(found[(frequency_hz < 880) | (frequency_hz > 1130)], 1e-22)


def test_a_filter_is_recovered_with_its_delay_and_scipys_coherence():
    x, b = noise(1, 30), np.r_[np.zeros(8), 0.5, 1.0, 0.5]
    y = signal.lfilter(b, 1, x) + 0.3 * noise(2, 30)
    data = np.c_[x, y, noise(3, 30)]
    clip = wb.from_array(data, RATE_HZ, unit=["m/s²", "Pa", "Pa"], channel_names=[*"xyz"])
    found = wb.transfer(clip, resolution_hz=25, overlap_percent=50)
    pair, unrelated = found.response("x", "Y"), found.response("x", "z")
    low = pair.frequency_hz < 2000
    expected = signal.freqz(b, worN=pair.frequency_hz, fs=RATE_HZ)[1]
    np.testing.assert_allclose(pair.ratio[low], expected[low], rtol=0.04)
    coherence = signal.coherence(x, y, RATE_HZ, nperseg=320, detrend=False)[1]
    np.testing.assert_allclose(pair.coherence, coherence[2:-1], atol=1e-4)
    assert (pair.unit, pair.delay_s) == ("Pa/(m/s²)", pytest.approx(9 / RATE_HZ, abs=2e-5))
    shared = 1 - 2 / 3 * (np.pi * 9 / 320) ** 2  # of a Hann segment and its delayed self
    assert pair.coherent_share == pytest.approx(1.5 / 1.59 * shared**2, abs=0.003)
    h2 = found.response("x", "y", "H2").ratio
    np.testing.assert_allclose(pair.ratio / h2, pair.coherence, atol=1e-6)
    assert (unrelated.delay_s, unrelated.coherent_share) == (None, pytest.approx(0, abs=0.002))
    phase = found.figure(response="y").plots[1].marks[0].y
    assert np.nanmax(np.abs(np.diff(phase))) < 180
    assert [row[0] for row in found.table(reference="y").rows] == ["x", "z"]


def test_unrelated_channels_pass_the_chance_line_once_in_100():
    clip = wb.from_array(np.transpose([noise(seed, 3) for seed in range(6)]), RATE_HZ)
    found = wb.transfer(clip)
    values = [found.response(a, b).coherence for a in found.names for b in found.names if a < b]
    assert np.mean(np.array(values) > found.chance) == pytest.approx(0.01, abs=0.004)


def test_channels_at_two_rates_are_compared_at_the_lower(tmp_path):
    x = noise(4)
    fast = {"mic": 2 * signal.resample_poly(x, 2, 1), "mic_fs": 2 * RATE_HZ}
    savemat(tmp_path / "a.mat", fast | {"acc": x, "acc_fs": RATE_HZ})
    pair = wb.transfer(tmp_path / "a.mat").response("acc", "mic")
    np.testing.assert_allclose(pair.ratio[pair.frequency_hz < 3000], 2, atol=0.02)


def test_channels_that_begin_at_different_times_are_compared_on_the_files_clock(tmp_path):
    asammdf, x = pytest.importorskip("asammdf"), signal.resample_poly(noise(4), 4, 1)
    times_s = np.arange(len(x)) / (4 * RATE_HZ)
    with asammdf.MDF() as file:
        for name, own in (("mic", slice(0, None, 2)), ("acc", slice(801, None, 4))):
            file.append([asammdf.Signal(x[own], times_s[own], name=name, unit="Pa")])
        file.save(tmp_path / "a.mf4")
    pair = wb.transfer(tmp_path / "a.mf4").response("acc", "mic")
    np.testing.assert_allclose(pair.ratio[pair.frequency_hz < 3000], 1, atol=0.02)


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (noise(0), "two channels"),
        (np.c_[noise(0), noise(1)][:2000], "too short"),
        (np.c_[noise(0), 0 * noise(1)], "silent"),
    ],
)
def test_what_has_no_transfer_function_is_refused(x, cause):
    clip = wb.from_array(x, RATE_HZ, roles=["microphone"] * x.ndim)
    with pytest.raises(wb.InputError, match=cause):
        wb.transfer(clip)


def test_stacked_spectrograms_share_their_scales_and_their_sensor():
    def take(name, gains, seconds, rate_hz):
        x = np.outer(noise(5, seconds, rate_hz), gains)
        return wb.from_array(x, rate_hz, name=name, channel_names=["Front", "Rear"])

    takes = [take("old", [0.1, 1], 4, RATE_HZ), take("new", [1, 0.1], 2, 2 * RATE_HZ)]
    figure = wb.spectrograms(takes).figure()
    *pictures, curves = figure.plots
    assert figure.title == "Spectrograms, Rear"
    assert {(p.x.limits, p.y.limits) for p in pictures} == {((0, 4), (0, RATE_HZ))}
    images = [mark for plot in pictures for mark in plot.marks if isinstance(mark, Image)]
    assert images[0].bar == images[1].bar
    old, new = (np.median(image.values) for image in images)
    assert old - new == pytest.approx(20 + 3, abs=1.5)  # and its power has twice the band
    old, new = (mark for mark in curves.marks if isinstance(mark, Line))
    assert (old.label, new.label) == ("old", "new")
    assert np.median(old.y) - np.median(new.y) == pytest.approx(20, abs=0.5)
