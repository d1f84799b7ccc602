"""Constant-Q and reassigned spectrograms and the pitch, against tones, chirps and clicks."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import chirp

import workbench
from workbench.engine.inspect.short_sounds import constant_q, pitch, reassigned

RATE_HZ = 48_000
TIMES_S = np.arange(RATE_HZ) / RATE_HZ
pytestmark = pytest.mark.filterwarnings("ignore:'where' used without 'out'")
PICTURES = pytest.mark.parametrize("picture", [constant_q, reassigned])


def middle(samples, rate_hz=RATE_HZ, **more):
    clip = workbench.from_array(samples, rate_hz, unit="Pa")
    return replace(clip, **{"start_s": 0.3, "end_s": 0.7} | more)


def centres(found):
    edges_s = np.linspace(*found.span_s, found.levels_db.shape[1] + 1)
    return [(each[1:] + each[:-1]) / 2 for each in (edges_s, found.edges_hz)]


@PICTURES
@pytest.mark.parametrize("hz", [313.0, 1000.0, 4321.0, 17_500.0])
def test_a_tone_of_one_pascal_reads_94_db_at_its_frequency(picture, hz):
    found = picture(middle(2**0.5 * np.sin(2 * np.pi * hz * TIMES_S)), low_hz=200)
    assert found.levels_db.max(axis=0) == pytest.approx(93.98, abs=0.15)
    row = found.levels_db[:, 300].argmax()
    assert found.edges_hz[max(row - 1, 0)] <= hz <= found.edges_hz[row + 2]


@PICTURES
def test_a_chirp_and_a_click_lie_where_they_are(picture):
    found = picture(middle(chirp(TIMES_S, 1000, 1, 9000)), low_hz=2000, high_hz=8000)
    times_s, hz = centres(found)
    assert hz[found.levels_db.argmax(axis=0)] == pytest.approx(1000 + 8000 * times_s, rel=0.012)
    found = picture(middle(1.0 * (np.arange(RATE_HZ) == 24_321)), low_hz=2000)
    loudest = (10 ** (found.levels_db / 10)).sum(axis=0).argmax()
    assert centres(found)[0][loudest] == pytest.approx(24_321 / RATE_HZ, abs=0.001)


def test_reassigning_gathers_a_click_into_a_tenth_of_its_window():
    found = reassigned(middle(1.0 * (np.arange(RATE_HZ) == 24_321)), fft_size=2048)
    power = (10 ** (found.levels_db / 10)).sum(axis=0)
    near = np.abs(centres(found)[0] - 24_321 / RATE_HZ) < 0.002
    assert power[near].sum() > 0.999 * power.sum()


@pytest.mark.parametrize("first_hz", [85.0, 220.0, 1500.0, 7000.0])
def test_the_pitch_follows_a_glide_with_harmonics(first_hz):
    turns = first_hz * (TIMES_S + 0.1 * TIMES_S**2)
    orders = [n for n in range(1, 9) if 1.2 * n * first_hz < RATE_HZ / 2]
    found = pitch(middle(sum(np.sin(2 * np.pi * n * turns) / n for n in orders)))
    assert found.pitch_hz == pytest.approx(first_hz * (1 + 0.2 * found.times_s), rel=0.005)


def test_a_band_finds_a_squeak_under_rumble_and_noise_has_no_pitch():
    noise = np.random.default_rng(0).normal(size=RATE_HZ)
    squeak = sum(np.sin(2 * np.pi * n * 900 * TIMES_S) for n in (2, 3, 4)) * (TIMES_S > 0.5)
    sound = squeak + 0.3 * noise + 30 * np.sin(2 * np.pi * 100 * TIMES_S)
    found = pitch(middle(sound, low_hz=1500, high_hz=4500))
    assert np.isnan(found.pitch_hz[found.times_s < 0.49]).all()
    assert found.pitch_hz[found.times_s > 0.51] == pytest.approx(900, rel=0.01)
    for sound in (noise, 0 * noise):
        assert np.isnan(pitch(middle(sound)).pitch_hz).all()


def test_uneven_slips_have_their_rate_and_narrow_noise_has_no_pitch():
    rng = np.random.default_rng(2)
    slips = np.zeros(RATE_HZ)
    slips[np.cumsum(rng.normal(RATE_HZ / 400, 4, 380)).astype(int)] = 1
    ring = np.exp(-TIMES_S[:200] / 5e-4) * np.sin(2 * np.pi * 4100 * TIMES_S[:200])
    found = pitch(middle(np.convolve(slips, ring)), low_hz=800)
    assert np.mean(np.abs(found.pitch_hz / 400 - 1) < 0.05) > 0.9
    found = pitch(middle(rng.normal(size=RATE_HZ)), low_hz=2000, high_hz=2400)
    assert np.isnan(found.pitch_hz).all()


@pytest.mark.filterwarnings("error:n_fft", "error::RuntimeWarning")
@pytest.mark.parametrize("job", [constant_q, reassigned, pitch])
def test_odd_clips_are_drawn_or_refused(job):
    noise = np.random.default_rng(1).normal(size=RATE_HZ)
    for clip in (
        middle(noise, end_s=0.3001),
        middle(0 * noise, 8000, start_s=0.0, end_s=0.1),
        middle(noise[:1000], 100, start_s=None, end_s=None),
        middle(noise, low_hz=1000, high_hz=1100),
    ):
        assert job(clip).span_s[0] == pytest.approx(clip.start_s or 0)
    with pytest.raises(workbench.InputError, match="Select at most 20 s"):
        job(workbench.from_array(noise, 2000))
    with pytest.raises(workbench.InputError, match="too narrow or too high"):
        job(middle(noise), low_hz=30_000)
