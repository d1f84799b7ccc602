"""Spectrogram levels, and ways to shrink them that lose no peak."""

import numpy as np

from workbench.core.arrays import Array

FLOOR_DB = -300.0

# A tone `offset` bins from a Hann bin's centre: how far the next bin lies under it, and its loss.
_OFFSETS = np.linspace(0.5, 0.0, 33)
_DROPS_DB = 20 * np.log10((2 - _OFFSETS) / (1 + _OFFSETS))
_LOSSES_DB = -20 * np.log10(np.sinc(_OFFSETS) / (1 - _OFFSETS**2))
_LOSS_CURVE = np.polyfit(_DROPS_DB, _LOSSES_DB, 2).astype(np.float32)


def tone_levels_db(magnitudes: Array) -> Array:
    """Levels [..., bins] from `stft.spectra` magnitudes, in which a tone reads its RMS.

    A tone between two bins would read up to 1.4 dB low, so each peak gets that loss back.
    """
    levels = 20 * np.log10(np.maximum(magnitudes * np.float32(8**0.5), 10 ** (FLOOR_DB / 20)))
    levels[..., [0, -1]] -= 10 * np.log10(2)  # these two bins have no mirror image
    drops = levels[..., 1:-1] - np.maximum(levels[..., :-2], levels[..., 2:])
    a, b, c = _LOSS_CURVE
    levels[..., 1:-1] += ((a * drops + b) * drops + c) * ((drops >= 0) & (drops < _DROPS_DB[-1]))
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
