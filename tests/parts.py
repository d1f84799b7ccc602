"""Synthetic drives and takes of parts, for the tests of scanning and checking."""

import numpy as np
import soundfile

from workbench.core.clip import Clip

RATE = 16000


def hiss(seconds, seed=0, rate=RATE):
    return 0.01 * np.random.default_rng(seed).standard_normal(round(seconds * rate))


def knock(rate=RATE, hz=3000):
    t = np.arange(round(0.03 * rate)) / rate
    return 0.3 * np.sin(2 * np.pi * hz * t) * np.exp(-t / 0.005)


def squeak(rate=RATE, hz=1200, seconds=0.3):
    t = np.arange(round(seconds * rate)) / rate
    return 0.1 * np.sin(2 * np.pi * hz * t) * np.minimum(1, 6 * np.hanning(len(t)))


def mixed(samples, sounds, rate=RATE):
    """A copy of `samples` with each of {time: sound} added."""
    samples = samples.copy()
    for at_s, sound in sounds.items():
        samples[round(at_s * rate) :][: len(sound)] += sound
    return samples


def drive(seed=0):
    """Knocks at 1, 5 and 9 s and squeaks at 3, 7 and 11 s."""
    sounds = {at_s: knock() if at_s % 4 == 1 else squeak() for at_s in range(1, 12, 2)}
    return mixed(hiss(13, seed), sounds)


def part(seed, seconds=1.0, rate=RATE):
    """A good part: a hum over hiss, a little different each time."""
    rng, t = np.random.default_rng(seed), np.arange(round(seconds * rate)) / rate
    hum = 0.02 * np.sin(2 * np.pi * 500 * rng.lognormal(0, 0.005) * t)
    return rng.lognormal(0, 0.03) * (hum + hiss(seconds, seed + 1000, rate))


def save(path, samples, rate=RATE, subtype="PCM_16", **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, subtype)
    return Clip(path, str(path), **columns)


def good_parts(folder, count=20, **columns):
    return [save(folder / f"good-{seed}.wav", part(seed), **columns) for seed in range(count)]
