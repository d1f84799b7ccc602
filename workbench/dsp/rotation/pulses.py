"""The edges of a tacho's pulses, and how many teeth passed between them."""

import numpy as np
import scipy

from workbench.core.arrays import Array
from workbench.dsp.looks import pulse_starts
from workbench.dsp.series import neighbours

LONGEST_PERIOD_S = 1.0

_CELL_S = 0.01
_LOW, _HIGH = 0.35, 0.65  # of the way from the lower envelope to the upper one
_MOST_TEETH = 6  # between two edges; more is a gap
_UNEVEN = 0.35  # of the usual interval


def levelled(samples: Array, rate_hz: float) -> tuple[Array, Array]:
    """The samples from 0 to 1 between their envelopes, and the envelopes' distance."""
    cell = max(round(_CELL_S * rate_hz), 1)
    starts = np.arange(0, len(samples), cell)
    width = round(LONGEST_PERIOD_S * rate_hz / cell) + 3
    # A closing follows drift and growth without lag, and the opening after it drops a spike.
    top = scipy.ndimage.grey_closing(np.maximum.reduceat(samples, starts), width)
    bottom = scipy.ndimage.grey_opening(np.minimum.reduceat(samples, starts), width)
    top, bottom = scipy.ndimage.grey_opening(top, 5), scipy.ndimage.grey_closing(bottom, 5)
    low, swing = (np.repeat(each, cell)[: len(samples)] for each in (bottom, top - bottom))
    return (samples - low) / np.maximum(swing, 1e-30), swing


def rising_edges(level: Array) -> tuple[Array, float]:
    """Where `levelled` samples rise, between samples, and their usual rise in one sample."""
    after = pulse_starts(level, _LOW, _HIGH)
    rise = level[after] - level[after - 1]
    return after - (level[after] - _HIGH) / rise, float(np.median(rise)) if len(rise) else 0.0


def counted(edges: Array) -> tuple[Array, Array]:
    """The edges that are teeth, and the teeth from each to the next: 0 where it is not clear."""
    if len(edges) < 8:
        return edges[:0], np.zeros(0, int)
    intervals = np.diff(edges)
    longer = np.sort(neighbours(intervals, 4))[:, -3]
    edges = edges[np.append(True, intervals > 0.15 * longer)]  # a contact that bounces
    for _ in range(3):
        edges = _without_extras(edges)
    edges = _without_strays(edges)
    intervals = np.diff(edges)
    ratios = intervals / _usual(intervals)
    teeth = np.round(ratios).astype(int)
    is_clear = (np.abs(ratios - teeth) < _UNEVEN) & (teeth >= 1) & (teeth <= _MOST_TEETH)
    is_clear &= neighbours(is_clear, 10).mean(axis=-1) > 0.8  # noise is clear now and then
    return edges, teeth * is_clear


def _usual(intervals: Array) -> Array:
    """The mean of the middle ones around each interval, which suits uneven teeth too."""
    return np.sort(neighbours(intervals, 5))[:, 2:-3].mean(axis=-1)


def _without_extras(edges: Array) -> Array:
    """Leave out each edge whose neighbours are one usual interval apart."""
    if len(edges) < 8:
        return edges
    misfit = np.abs((edges[2:] - edges[:-2]) / _usual(np.diff(edges))[1:] - 1)
    is_extra = (misfit < _UNEVEN) & (neighbours(misfit, 1, "reflect").argmin(axis=-1) == 1)
    return np.delete(edges, np.flatnonzero(is_extra) + 1)


def _without_strays(edges: Array) -> Array:
    """Leave out each edge that is between two teeth's places, as beside a lost pulse."""
    ratios = np.diff(edges) / _usual(np.diff(edges))
    before, after, both = (
        np.abs(each - np.round(each))
        for each in (ratios[:-1], ratios[1:], ratios[:-1] + ratios[1:])
    )
    is_stray = (np.minimum(before, after) > 0.25) & (both < 0.2)
    is_stray &= np.maximum(ratios[:-1], ratios[1:]) > 1 + _UNEVEN
    return np.delete(edges, np.flatnonzero(is_stray) + 1)


def wheel_of(teeth: Array) -> tuple[int, int] | None:
    """The places and the missing teeth of a wheel such as 60-2, if a gap keeps coming round."""
    gaps = np.flatnonzero(teeth > 1)
    if len(gaps) < 6:
        return None
    pairs = np.stack([np.diff(np.cumsum(teeth)[gaps]), teeth[gaps[1:]] - 1], axis=1)
    kinds, counts = np.unique(pairs, axis=0, return_counts=True)
    places, missing = kinds[counts.argmax()]
    is_wheel = counts.max() >= 5 and counts.max() * places > 0.3 * teeth.sum()
    return (int(places), int(missing)) if is_wheel else None
