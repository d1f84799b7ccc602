"""Cepstral coefficients and their differences over time."""

from functools import lru_cache

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.frames import floored_log


@lru_cache(maxsize=64)
def dct_basis(size: int, count: int) -> Array:
    """The first `count` vectors of the orthonormal DCT-II, [size, count]."""
    basis = np.cos(np.pi / size * np.outer(np.arange(size) + 0.5, np.arange(count)))
    basis[:, 0] /= np.sqrt(2)
    return (basis * np.sqrt(2 / size)).astype(np.float32)


def cepstra(power: Array, count: int) -> Array:
    """Coefficients 0 to `count` - 1 of the natural log of spectra or band powers [frames, n]."""
    return floored_log(power) @ dct_basis(power.shape[1], count)


def differences(values: Array) -> Array:
    """The least-squares slope over five frames of values [frames, n], repeating the end frames."""
    padded = values[np.clip(np.arange(-2, len(values) + 2), 0, len(values) - 1)]
    return (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10


def with_differences(values: Array, orders: int) -> Array:
    """The values, followed by their first `orders` differences."""
    parts = [values]
    for _ in range(orders):
        parts.append(differences(parts[-1]))
    return np.hstack(parts)
