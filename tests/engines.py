"""Synthetic engines and tachos, whose rpm is known."""

import numpy as np
from scipy.signal import lfilter

from workbench.core.signals import Signal

RUN_UP = Signal([0, 10], [900, 6000])
GEARS = Signal(
    [0, 3, 8, 8.4, 15, 15.5, 21, 27, 27.4, 33, 36],
    [800, 800, 4200, 2500, 4000, 2800, 3100, 2000, 2900, 1200, 1150],
)


def turns_of(rpm, rate_hz):
    times = np.arange(round(rpm.times_s[-1] * rate_hz)) / rate_hz
    return np.cumsum(rpm.at(times)) / 60 / rate_hz


def road_noise(frames, seed=0):
    """Noise that falls by 6 dB an octave, with an RMS of 1."""
    noise = lfilter([1], [1, -0.95], np.random.default_rng(seed).normal(size=frames))
    return noise / noise.std()


def engine_sound(rpm, rate_hz, order=2, snr_db=0, seed=0):
    """Every half order, with the multiples of `order` strongest, in road noise."""
    rng, turns = np.random.default_rng(seed), turns_of(rpm, rate_hz)
    sound = np.zeros(len(turns))
    for each in np.arange(0.5, 4 * order + 0.1, 0.5):
        size = order / each * rng.uniform(0.4, 0.8) if each % order == 0 else rng.uniform(0, 0.12)
        sound += (1 if each == order else size) * np.sin(2 * np.pi * (each * turns + rng.random()))
    return (sound / sound.std() * 10 ** (snr_db / 20) + road_noise(len(turns), seed)).astype("f4")


def tacho_pulses(rpm, rate_hz, teeth, missing=0, lost=0.0, doubled=0.0, uneven=0.0, seed=0):
    """Square pulses with hard edges. `lost` and `doubled` are shares of the pulses."""
    rng, place = np.random.default_rng(seed), turns_of(rpm, rate_hz) * teeth
    tooth = place.astype(int)
    within = place % 1 - 0.25 - rng.uniform(-uneven, uneven, teeth)[tooth % teeth]
    luck = rng.random(tooth[-1] + 1)[tooth]
    is_high = (within > 0) & (within < 0.3) & (luck >= lost) & (tooth % teeth < teeth - missing)
    return (is_high | (luck > 1 - doubled) & (within > 0.45) & (within < 0.55)).astype("f4")


def blocks_of(samples, frames=1 << 16):
    return [samples[at : at + frames] for at in range(0, len(samples), frames)]


def errors(found, truth):
    """Each value's error as a share of the truth: NaN in gaps."""
    return np.abs(found.values / truth.at(found.times_s) - 1)


def random_drive(seconds, seed):
    """The rpm and the road speed of a drive through five gears."""
    rng, times = np.random.default_rng(seed), np.arange(0, seconds, 0.05)
    turning_points = np.cumsum(rng.uniform(4, 16, int(seconds / 4) + 3)) - 16
    speed = np.interp(times, turning_points, rng.uniform(15, 120, len(turning_points)))
    ratios = np.array([110, 66, 46, 35, 28])[np.searchsorted([28, 48, 70, 95], speed)]
    ratios = np.convolve(np.pad(ratios, 4, "edge"), np.ones(9) / 9, "valid")
    return Signal(times, speed * ratios), Signal(times, speed)


def logged(signal, late_s, every_s=0.7, seed=0):
    """As a slow, uneven logger keeps it: in whole numbers, on a clock that started late."""
    steps = np.random.default_rng(seed).uniform(0.5, 1.5, int(signal.times_s[-1] / every_s))
    times = np.cumsum(steps) * every_s
    return Signal(times - late_s, np.round(signal.at(times)))
