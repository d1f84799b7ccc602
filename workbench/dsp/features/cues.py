"""Cues that tell whispered speech from voiced, from power spectra [frames, bins].

The bins run from 0 Hz to half the rate. No cue depends on gain.
"""

from itertools import pairwise

import numpy as np

from workbench.core.arrays import Array

_TINY = 1e-30  # keeps digital silence finite, as a flat spectrum


def band_entropies(power: Array, bands: int) -> Array:
    """-sum p ln p within each of `bands` equal bands above 0 Hz, [frames, bands], in nats."""
    edges = np.linspace(1, power.shape[1], bands + 1).round().astype(int)
    entropies = np.empty((len(power), bands), power.dtype)
    for band, (low, high) in enumerate(pairwise(edges)):
        shares = power[:, low:high] + _TINY
        shares /= shares.sum(axis=1, keepdims=True)
        entropies[:, band] = -np.vecdot(shares, np.log(shares))
    return entropies


def flatness_db(power: Array) -> Array:
    """The geometric mean over the arithmetic mean: 0 dB when flat, far lower when tonal."""
    power = power[:, 1:] + _TINY
    return 10 * (np.log10(power).mean(axis=1) - np.log10(power.mean(axis=1)))


def energy_ratio_db(power: Array, rate_hz: float, split_hz: float) -> Array:
    """The energy above `split_hz` over the energy below it."""
    split = int(np.ceil(split_hz / (rate_hz / 2) * (power.shape[1] - 1)))
    above, below = power[:, split:].sum(axis=1), power[:, 1:split].sum(axis=1)
    return 10 * (np.log10(above + _TINY) - np.log10(below + _TINY))
