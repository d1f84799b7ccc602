"""Synthetic talk."""

import numpy as np
from scipy.signal import lfilter

from tests.parts import RATE

# Mean formants of men's vowels, from Peterson and Barney (1952).
VOWELS_HZ = [(730, 1090, 2440), (270, 2290, 3010), (570, 840, 2410), (530, 1840, 2480)]


def phrase(pitch_hz=None):
    """Eight syllables in 2 s. With no pitch they are whispered."""
    rng, count, syllables = np.random.default_rng(0), RATE // 4, []
    for formants in VOWELS_HZ * 2:
        sound = rng.standard_normal(count)
        if pitch_hz:
            turns = np.cumsum(pitch_hz * np.linspace(1.1, 0.9, count)) / RATE
            sound = np.diff(np.floor(turns), prepend=0)
        pole = np.exp(-np.pi * 150 / RATE)
        sound = sum(
            lfilter([1, 0, -1], [1, -2 * pole * np.cos(2 * np.pi * hz / RATE), pole**2], sound)
            for hz in formants
        )
        syllables.append(0.06 * sound / sound.std() * np.hanning(count))
    return np.concatenate(syllables)
