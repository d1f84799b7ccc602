"""Spectrogram levels, and ways to shrink them that lose no peak."""

import numpy as np

from workbench.core.arrays import Array

FLOOR_DB = -300.0

# A tone that lies off a Hann bin's centre: the next bin's share of it, and the gain that it lacks.
_OFFSETS = np.linspace(0.0, 0.5, 33)
_SHARES = (1 + _OFFSETS) / (2 - _OFFSETS)
_GAINS = (1 - _OFFSETS**2) / np.sinc(_OFFSETS)
_GAIN_CURVE = np.polyfit(_SHARES[1:], (_GAINS[1:] - 1) / (_SHARES[1:] - 0.5), 3).astype(np.float32)
_FLOOR = 10 ** (FLOOR_DB / 20)


def tone_magnitudes(spectrum: Array) -> Array:
    """Magnitudes [..., bins]. A tone between two bins gets back the 1.4 dB that it can lose."""
    magnitudes = np.abs(spectrum)
    inner = magnitudes[..., 1:-1]
    shares = np.maximum(magnitudes[..., :-2], magnitudes[..., 2:])
    shares /= inner + _FLOOR
    is_peak = shares <= 1
    np.clip(shares, 0.5, 1, out=shares)
    a, b, c, d = _GAIN_CURVE
    inner += (((a * shares + b) * shares + c) * shares + d) * (shares - 0.5) * is_peak * inner
    return magnitudes


def levels_db(magnitudes: Array) -> Array:
    """Levels from the magnitudes of `stft.spectra`, in which a tone reads its RMS."""
    levels = 20 * np.log10(np.maximum(magnitudes * np.float32(8**0.5), _FLOOR))
    levels[..., [0, -1]] -= 10 * np.log10(2)  # these two bins have no mirror image
    return levels


def pool_columns(values: Array, factor: int) -> Array:
    """The maximum of each `factor` columns of `values` [..., columns, rows]."""
    if factor == 1:
        return values
    *channels, columns, rows = values.shape
    return values.reshape(*channels, columns // factor, factor, rows).max(axis=-2)


def pool_rows(levels: Array, edges: Array) -> Array:
    """`levels` [..., bins] on the rows between rising `edges`, which are counted in bins.

    A row takes the highest of the bins centred in it, and is interpolated if it has none.
    """
    last = levels.shape[-1] - 1
    by_bin = np.ascontiguousarray(np.moveaxis(levels, -1, 0))
    centres = np.clip((edges[:-1] + edges[1:]) / 2, 0, last)
    below = np.minimum(centres.astype(int), last - 1)
    starts = np.clip(np.ceil(edges), 0, last + 1).astype(int)
    starts[-1] = np.clip(np.floor(edges[-1]) + 1, 0, last + 1)
    counts = np.diff(starts)
    rows = by_bin[np.where(counts > 0, starts[:-1], below)]
    for step in range(1, counts.max()):
        wide = np.flatnonzero(counts > step)
        rows[wide] = np.maximum(rows[wide], by_bin[starts[wide] + step])
    empty = np.flatnonzero(counts == 0)
    shares = (centres - below)[empty].astype(np.float32).reshape(-1, *[1] * (levels.ndim - 1))
    rows[empty] += (by_bin[below[empty] + 1] - rows[empty]) * shares
    return np.moveaxis(rows, 0, -1)
