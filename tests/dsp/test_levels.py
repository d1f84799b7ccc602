import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.acoustics import RATE, impacts, noise, published, spl, tone
from workbench.dsp.blocks import rechunk
from workbench.dsp.meters.filter_bank import FilterBank, gain, pass_band, weighting_filter
from workbench.dsp.meters.levels import band_levels, sound_levels
from workbench.dsp.meters.traces import Outline, Percentiles
from workbench.dsp.octaves import octave_bands
from workbench.dsp.weighting import weighting_db


@pytest.mark.parametrize("weighting", "ACZ")
def test_curves_match_the_table_of_iec_61672(weighting):
    rows = published("iec_61672_1_2013.csv")
    exact_hz = [1000 * 10 ** (int(row["n"]) / 10) for row in rows]
    expected = [float(row[weighting]) for row in rows]
    assert weighting_db(exact_hz, weighting) == pytest.approx(expected, abs=0.051)


@given(st.sampled_from([44100, 48000]) | st.floats(100, 1e6), st.sampled_from("AC"))
def test_the_filters_follow_the_curves_at_any_rate(rate_hz, weighting):
    hz = np.geomspace(5, 0.455 * rate_hz, 200)
    found_db = 20 * np.log10(gain(weighting_filter(weighting, rate_hz), hz, rate_hz))
    assert found_db == pytest.approx(weighting_db(hz, weighting), abs=0.03)


@pytest.mark.parametrize(("hz", "rate_hz"), [(10, RATE), (31.5, 2000), (3150, 8000), (2e4, 44100)])
def test_a_tone_cut_in_mid_cycle_is_weighted_without_a_click(hz, rate_hz):
    levels = sound_levels([tone(hz, 94, 2, rate_hz, phase=1.0)], rate_hz)
    for weighting, found in levels.items():
        assert spl(found.equivalent) == pytest.approx(94 + weighting_db(hz, weighting), abs=0.05)


@pytest.mark.parametrize("before_s", [0, 0.3])
@pytest.mark.parametrize("burst_s", [0.2, 0.02, 0.002])
def test_tone_bursts_give_the_responses_of_iec_61672(burst_s, before_s):
    parts = [np.zeros(round(before_s * RATE)), tone(4000, 90, burst_s), np.zeros(RATE)]
    found = sound_levels(parts, RATE, ["Z"])["Z"]
    for highest, constant_s in ((found.fast_max, 0.125), (found.slow_max, 1)):
        expected = 90 + 10 * np.log10(1 - np.exp(-burst_s / constant_s))
        assert spl(highest) == pytest.approx(expected, abs=0.1)
    assert spl(found.peak) == pytest.approx(93.01, abs=0.03)  # a sudden start overshoots


def test_a_short_steady_sound_reads_steady_from_its_start():
    found = sound_levels([tone(1000, 70, 0.5)], RATE)["A"]
    assert spl(found.slow_max) == pytest.approx(70, abs=0.02)
    assert spl(found.exceeded[95]) == pytest.approx(70, abs=0.02)


def test_percentiles_are_of_time_exceeded():
    found = sound_levels([tone(1000, 50, 7), tone(1000, 80, 3)], RATE, ["A"])["A"]
    assert [spl(found.exceeded[p]) for p in (10, 50, 90)] == pytest.approx([80, 50, 50], abs=0.02)


def test_third_octaves_share_out_white_noise_by_width():
    found = band_levels([noise(80, 4)], RATE, octave_bands(1000, 23000))
    expected = 80 + 10 * np.log10(np.diff(found.bands.edges_hz) / (RATE / 2))
    assert spl(found.power) == pytest.approx(expected, abs=0.3)
    assert found.kurtosis == pytest.approx(3, abs=0.25)


def test_kurtosis_tells_a_tone_from_impacts():
    found = band_levels(
        [tone(250, 70) + impacts([0.5], 1) + noise(20)], RATE, octave_bands(20, 23000)
    )
    at = found.bands.names.index
    assert spl(found.power[at("250")]) == pytest.approx(70, abs=0.1)
    assert found.kurtosis[at("250")] == pytest.approx(1.5, abs=0.05)
    assert found.kurtosis[at("3.15k")] > 100
    assert np.isnan(found.kurtosis[at("20")])


def test_rumble_cut_in_mid_swing_is_not_taken_for_an_impact():
    rumble = np.cumsum(np.cumsum(noise(60, 3) * 1e-3))
    rumble = FilterBank([pass_band(30, None, RATE)])(rumble)[RATE:, 0]
    found = band_levels([rumble], RATE, octave_bands(100, 4000))
    assert found.power[-1] < 1e-6 * np.mean(rumble**2)
    assert found.kurtosis == pytest.approx(3, abs=0.7)


def test_pass_band_is_butterworth():
    from scipy import signal

    hz = np.geomspace(20, 20000, 50)
    edges = [signal.butter(4, e, k, fs=RATE, output="sos") for e, k in ((300, "hp"), (5e3, "lp"))]
    expected = np.abs(signal.sosfreqz(np.vstack(edges), hz, fs=RATE)[1])
    assert gain(pass_band(300, 5000, RATE), hz, RATE) == pytest.approx(expected, rel=1e-6)


@given(st.integers(50, 30000))
def test_block_size_changes_nothing(frames):
    samples = noise(60, 2.3, 8000)
    whole, cut = (sound_levels(b, 8000)["A"] for b in ([samples], rechunk([samples], frames)))
    assert (cut.equivalent, cut.exceeded) == (whole.equivalent, whole.exceeded)
    assert np.array_equal(cut.fast.values, whole.fast.values)


@given(st.lists(st.floats(0, 1e6, width=32), min_size=1, max_size=200), st.integers(1, 50))
def test_an_outline_keeps_the_peak_of_every_step(values, frames):
    outline = Outline(1.0, max_points=8)
    for part in rechunk([np.array(values)], frames):
        outline.add(part)
    trace = outline.trace()
    assert len(trace.values) <= 8
    assert trace.values.tolist() == [
        p.max() for p in rechunk([np.array(values)], int(trace.step_s))
    ]


def test_percentiles_agree_with_numpy():
    values, percentiles = np.random.default_rng(0).lognormal(size=20000), Percentiles()
    percentiles.add(values)
    assert percentiles.exceeded(5, 90) == pytest.approx(np.percentile(values, [95, 10]), rel=2e-3)
