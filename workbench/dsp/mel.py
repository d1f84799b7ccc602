"""The mel scale and its triangular filter bank."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Array


def hz_to_mel(frequency_hz: ArrayLike) -> Array:
    return 2595 * np.log10(1 + np.asarray(frequency_hz) / 700)


def mel_to_hz(mel: ArrayLike) -> Array:
    return 700 * (10 ** (np.asarray(mel) / 2595) - 1)


def mel_edges_hz(low_hz: float, high_hz: float, bands: int) -> Array:
    """The edges [bands + 1] of bands of equal width in mel."""
    return mel_to_hz(np.linspace(hz_to_mel(low_hz), hz_to_mel(high_hz), bands + 1))


@lru_cache(maxsize=64)
def mel_bank(filters: int, fft_size: int, rate_hz: float, low_hz: float, high_hz: float) -> Array:
    """Triangles of height 1, evenly spaced in mel, as weights [bins, filters]."""
    edges = mel_edges_hz(low_hz, high_hz, filters + 1)
    bins = np.fft.rfftfreq(fft_size, 1 / rate_hz)[:, None]
    rising = (bins - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - bins) / (edges[2:] - edges[1:-1])
    return np.maximum(np.minimum(rising, falling), 0).astype(np.float32)
