import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.synthetic import db
from workbench.dsp import audition
from workbench.dsp.stft import overlap_add, stft

RATE = 16000
TIME = np.arange(2 * RATE) / RATE
NOISE = np.random.default_rng(0).standard_normal((2, len(TIME))).astype(np.float32)


def source_of(samples):
    margin = 1 << 17
    padded = np.pad(np.atleast_2d(samples).astype(np.float32), ((0, 0), (margin, margin)))
    return lambda start, stop: padded[:, start + margin : stop + margin].copy()


def tone(hz):
    return np.sin(2 * np.pi * hz * TIME)


def test_overlap_add_undoes_the_transform():
    again = overlap_add(stft(NOISE, 256, 64))
    np.testing.assert_allclose(again, NOISE[:, 192 : 192 + again.shape[1]], atol=1e-5)


@pytest.mark.parametrize(
    ("low", "high", "inside", "outside"),
    [(1000, 2000, 1500, (900, 2100)), (40, 60, 50, (35, 65)), (0, 300, 20, (330, 5000))],
)
def test_a_band_keeps_its_tone_in_phase_and_rejects_the_neighbours(low, high, inside, outside):
    mixed = tone(inside) + tone(outside[0]) + tone(outside[1])
    middle = slice(RATE - 400, RATE + 400)
    heard = audition.band_passed(source_of(mixed), low, high, RATE)(middle.start, middle.stop)
    assert db(heard[0] - tone(inside)[middle]) < -70


def test_a_box_and_everything_but_it_add_up_to_the_sound():
    source = source_of(NOISE)
    band = audition.band_passed(source, 500, 3000, RATE)
    rest = audition.without(source, band, 8000, 9000, 48)
    np.testing.assert_allclose(rest(8000, 9000) + band(8000, 9000), source(8000, 9000), atol=1e-5)
    np.testing.assert_array_equal(rest(0, 7900), source(0, 7900))


def test_tones_and_clicks_are_separated_and_add_up():
    clicks = np.zeros_like(TIME)
    clicks[2000::4000] = 5
    source = source_of(0.1 * tone(440) + clicks)
    tonal, impulsive = (audition.separated(source, t, 512)(4000, 28000) for t in (True, False))
    assert db(tonal[0] - 0.1 * tone(440)[4000:28000]) < db(clicks) - 15
    assert db(impulsive[0] - clicks[4000:28000]) < db(clicks) - 15
    np.testing.assert_allclose(tonal + impulsive, source(4000, 28000), atol=1e-5)


@given(st.integers(1, 4999))
def test_block_size_changes_nothing(cut):
    band = audition.band_passed(source_of(NOISE), 500, 3000, RATE)
    for read in (band, audition.separated(source_of(NOISE), True, 256)):
        pieces = np.concatenate([read(0, cut), read(cut, 5000)], axis=1)
        np.testing.assert_allclose(pieces, read(0, 5000), atol=1e-5)


@pytest.mark.parametrize("speed", [1 / 2, 1 / 16])
def test_stretching_keeps_pitch_level_and_opposite_phase(speed):
    source = source_of([tone(1003), -tone(1003)])
    slow = np.concatenate(list(audition.stretched(source, 4000, 12000, speed, 512)), axis=1)
    assert slow.shape == (2, 8000 / speed)
    peak_hz = np.abs(np.fft.rfft(slow[0])).argmax() * RATE / slow.shape[1]
    assert peak_hz == pytest.approx(1003, abs=1)
    assert db(slow) == pytest.approx(-3.01, abs=0.1)
    np.testing.assert_allclose(slow[0], -slow[1], atol=1e-4)


def test_a_stretched_click_comes_once_and_at_its_time():
    click = np.zeros_like(TIME)
    click[3000] = 1
    slow = np.concatenate(list(audition.stretched(source_of(click), 0, 8000, 0.25, 512)), axis=1)[0]
    assert np.average(np.arange(len(slow)), weights=slow**2) == pytest.approx(12000, abs=200)
    assert np.sum(slow[11000:13000] ** 2) > 0.98 * np.sum(slow**2)


def test_the_limiter_leaves_quiet_sound_alone_and_turns_loud_sound_down_unclipped():
    quiet, loud = 0.1 * tone(100)[None, :1600], 50 * tone(100)[None, :1600]
    first, second = audition.limited(iter([quiet, loud]), 0.5, RATE)
    np.testing.assert_array_equal(first, quiet)
    assert np.abs(second).max() <= 0.5
    np.testing.assert_allclose(second[:, 32:], loud[:, 32:] / 100, atol=1e-6)
