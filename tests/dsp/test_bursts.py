import numpy as np
import pytest
import scipy.stats
import soxr
from hypothesis import given
from hypothesis import strategies as st

from tests.parts import RATE, hiss, mixed
from workbench.dsp.events import bursts
from workbench.dsp.events.bursts import find_bursts, join, sections, threshold_for
from workbench.dsp.events.chance import chance_limits
from workbench.dsp.events.character import character
from workbench.dsp.events.tiles import band_power, band_power_blocks, grid_for, tile_means
from workbench.dsp.series import runs


def times(seconds, rate=RATE):
    return np.arange(round(seconds * rate)) / rate


def ring(hz, decay_s, rate=RATE):
    t = times(6 * decay_s, rate)
    return np.sin(2 * np.pi * hz * t) * np.exp(-t / decay_s)


def tone(hz, seconds, glide=0.0):
    t = times(seconds)
    fade = np.minimum(1, np.minimum(t, t[::-1]) / 0.02)
    return fade * np.sin(2 * np.pi * hz * (t + glide * t**2 / (2 * seconds)))


def struck(per_s, seconds, sound):
    hits = np.zeros(round(seconds * RATE))
    hits[:: round(RATE / per_s)] = 1
    return np.convolve(hits, sound)


def with_sound(samples, at_s, sound, rate=RATE):
    return mixed(samples, {at_s: sound}, rate)


def found(samples, rate=RATE, threshold=5.6):
    grid = grid_for(float(rate))
    power = band_power(samples.astype(np.float32), grid)
    return join(find_bursts(power, grid, threshold, -22), grid, None), grid


def spans_s(samples, rate=RATE):
    events, grid = found(samples, rate)
    return [((b.first + 0.5) * grid.hop_s, (b.last + 1.5) * grid.hop_s) for b in events]


@pytest.mark.parametrize("rate", [8000, 44100])
def test_band_power_sums_to_a_tones_mean_square(rate):
    samples = (0.5 * np.sin(2 * np.pi * 1000 * times(1, rate))).astype(np.float32)
    power = band_power(samples, grid_for(float(rate)))
    assert power.sum(axis=0).mean() == pytest.approx(0.125, rel=0.06)


def test_gaussian_noise_has_the_predicted_spreads():
    grid = grid_for(float(RATE))
    power = band_power(hiss(60).astype(np.float32), grid)
    means = tile_means(power / power.mean(axis=1, keepdims=True), grid)
    assert np.cbrt(means).std(axis=2) == pytest.approx(grid.noise_spreads, rel=0.15)


@pytest.mark.parametrize("wavering", [0, 0.5])
def test_a_heavy_tail_passes_its_limit_no_more_often_than_gaussian_noise(wavering):
    rng, deviations = np.random.default_rng(0), np.full(20, 3.5)
    means = rng.gamma(8, 1 / 8, (20, 30_000)) * rng.lognormal(0, wavering, (20, 30_000))
    noise = np.full(20, (9 * 8) ** -0.5)
    *_, limits = chance_limits(means, 1, noise, deviations, 100)
    assert 0.1 < np.mean(means > limits[:, None]) / scipy.stats.norm.sf(3.5) < 2


def test_the_ends_of_a_recording_fluctuate_no_more_than_its_middle():
    grid, rng = grid_for(float(RATE)), np.random.default_rng(0)
    ratios = rng.exponential(1, (100, len(grid.centres_hz), 40))
    spreads = np.std([tile_means(each, grid, [9])[0] for each in ratios], axis=0).mean(axis=0)
    assert spreads.max() < 1.1 * spreads[20]


@given(st.integers(100, 5000))
def test_block_size_changes_nothing(size):
    grid, samples = grid_for(float(RATE)), hiss(0.5).astype(np.float32)
    blocks = (samples[start : start + size, None] for start in range(0, len(samples), size))
    pieces = np.concatenate(list(band_power_blocks(blocks, grid)), axis=2)
    np.testing.assert_allclose(pieces[0], band_power(samples, grid), rtol=1e-3, atol=1e-12)


@given(st.integers(1, 40_000), st.integers(100, 20_000))
def test_sections_answer_for_every_frame_once(frames, size):
    power = np.arange(frames)[None, None]
    answered = []
    for offset, own, part in sections(power[..., i : i + size] for i in range(0, frames, size)):
        assert part[0, 0, 0] == offset == max(0, own.start - bursts.CONTEXT_FRAMES)
        assert part.shape[2] < 2 * bursts.SECTION_FRAMES
        answered += part[0, 0, own.start - offset : own.stop - offset].tolist()
    assert answered == list(range(frames))


def test_runs():
    assert runs(np.array([True, False, True, True])).tolist() == [[0, 1], [2, 4]]


def test_a_longer_search_has_the_same_chance_of_a_false_event():
    assert threshold_for(5, 10) == 5
    assert 60 * np.exp(-(threshold_for(5, 3600) ** 2) / 2) == pytest.approx(np.exp(-12.5))


@pytest.mark.parametrize("rate", [2000, 8000, 44100, 96000])
def test_a_click_is_found_at_its_time_and_band(rate):
    hz = rate / 8
    samples = with_sound(hiss(6, rate=rate), 2.5, 0.1 * ring(hz, 0.01, rate), rate)
    (burst,), grid = found(samples, rate)
    low_hz, high_hz = grid.edges_hz[list(burst.bands)]
    assert burst.first * grid.hop_s == pytest.approx(2.5, abs=0.025)
    assert low_hz < hz < high_hz < 1.5 * hz


@given(st.floats(-100, 100))
def test_gain_changes_nothing(gain_db):
    samples = with_sound(hiss(3), 1.0, 0.1 * ring(2000, 0.01))
    assert spans_s(samples * 10 ** (gain_db / 20)) == spans_s(samples)


def test_drift_steps_and_silence_are_no_events():
    t = times(40)
    gain_db = 6 * np.sin(2 * np.pi * t / 15) + 12 * (t > 26)
    samples = hiss(40) * 10 ** (gain_db / 20) * (t > 3) * (np.abs(t - 30) > 0.2) * (t < 36)
    assert spans_s(samples) == []
    assert spans_s(np.zeros(RATE)) == []


@pytest.mark.parametrize("floor", [0, 1])
@pytest.mark.parametrize("seconds", [0.2, 3.0])
def test_a_squeak_is_found_whole_over_noise_or_silence(seconds, floor):
    (span,) = spans_s(with_sound(floor * hiss(14), 5.0, 0.03 * tone(2000, seconds)))
    assert span == pytest.approx((5.0, 5.0 + seconds), abs=0.05)


def test_constant_clatter_is_background_but_spaced_clicks_are_not():
    click = 0.06 * ring(3000, 0.003)
    assert len(spans_s(with_sound(hiss(20), 0.2, struck(2, 19, click)))) == 38
    clatter = hiss(20) + struck(5, 20, click)[: 20 * RATE]
    (span,) = spans_s(with_sound(clatter, 9.1, 0.1 * ring(800, 0.01)))
    assert span[0] == pytest.approx(9.1, abs=0.03)


def test_an_empty_upper_band_changes_no_event():
    sounds = {at_s: 0.04 * ring(500 * at_s, 0.01) for at_s in range(1, 10)}
    samples = mixed(hiss(11), sounds)
    starts_s = [start_s for start_s, _ in spans_s(soxr.resample(samples, RATE, 44100), 44100)]
    assert starts_s == pytest.approx([start_s for start_s, _ in spans_s(samples)], abs=0.02)
    assert starts_s == pytest.approx([*sounds], abs=0.03)


def test_a_rattle_is_one_event_and_two_clicks_are_two():
    click = 0.2 * ring(3000, 0.003)
    assert len(spans_s(with_sound(hiss(6), 2, struck(10, 0.8, click)))) == 1
    assert len(spans_s(with_sound(hiss(6), 2, struck(2, 0.8, click)))) == 2


@pytest.mark.parametrize(
    ("expected", "sound"),
    [
        ("impact", 3 * ring(3000, 0.002)),
        ("impact", ring(2500, 0.1)),
        ("impact", 2 * struck(12, 0.6, ring(2000, 0.004))),
        ("squeak", tone(2500, 0.15)),
        ("squeak", tone(2500, 0.4) * np.exp(-times(0.4) / 0.9)),
        ("squeak", tone(1200, 0.4, glide=0.3)),
        ("squeak", struck(330, 0.4, ring(2300, 0.001))),
        ("buzz", struck(100, 0.5, ring(1500, 0.003))),
        ("buzz", tone(120, 0.5) + tone(240, 0.5)),
        ("buzz", 100 * hiss(0.5, seed=1) * (1 + tone(80, 0.5))),
    ],
)
def test_character(expected, sound):
    samples = with_sound(hiss(8), 3.0, 0.1 * sound)
    (burst,), grid = found(samples)
    around = samples[(burst.first - 12) * grid.hop : (burst.last + 25) * grid.hop]
    assert character(around, burst, grid) == expected


def test_no_limit_lies_under_the_background():
    means, noise = np.full((2, 400), 0.01), np.full(2, 0.02)
    *_, limits = chance_limits(means, 9, noise, np.full(2, 5.0), 100.0)
    assert (limits >= 1).all()
