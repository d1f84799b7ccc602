"""Seeing that a signal was clipped, at whatever level, by the shape of its highest crests."""

import numpy as np

from workbench.core.arrays import Array

_FLAT = 0.002  # of a crest's height: dither or noise that was added after the clipping
_SHOULDER = 20  # a smooth crest falls by a few times its own unevenness, and a cut one by more
_RUN = 3
_SIDES = (np.positive, np.negative, np.abs)  # a short knock may touch each rail only once or twice
_FLANK_SAMPLES = 4096


class Clipping:
    """Watches one channel. A flat crest counts only while no later one rises above it."""

    def __init__(self) -> None:
        self._tops = [-np.inf] * len(_SIDES)
        self._cut = [False] * len(_SIDES)

    @property
    def found(self) -> bool:
        return any(self._cut)

    def add(self, samples: Array) -> None:
        """Look at the next block, of finite samples."""
        ends = np.array([samples.min(), samples.max()], float)
        for at, side in enumerate(_SIDES):
            top = float(side(ends).max())
            height = top - float(side(samples.mean()))
            if top > self._tops[at] + _FLAT * height:
                self._tops[at], self._cut[at] = top, False
            if top >= self._tops[at] - _FLAT * height and not self._cut[at]:
                self._cut[at] = _is_cut(side(samples), top, height, side is not np.abs)


def _is_cut(samples: Array, top: float, height: float, is_one_side: bool) -> bool:
    flat = _FLAT * height
    if np.count_nonzero(samples >= top - flat) < _RUN:
        return False
    flanks = np.flatnonzero((samples > top - 0.75 * height) & (samples < top - 0.05 * height))
    flanks = flanks[:_FLANK_SAMPLES]
    values = np.unique(samples[flanks])
    # A square wave has no flanks, and where every value is held a flat crest means nothing.
    if len(values) < 3 or np.mean(samples[flanks] == samples[flanks - 1]) > 0.4:
        return False
    step = float(np.diff(values).min())  # the converter's, or more
    if len(flanks) < 2 * len(values):  # too few to have shown it
        step = min(step, height / 64)
    if is_one_side:
        exact = _plateau_falls(samples, top, _RUN).max(axis=0) >= max(_SHOULDER * step, 5 * flat)
        rough = _plateau_falls(samples, top - flat, _RUN + 2).min(axis=0)
        if exact.any() or np.count_nonzero(rough >= _SHOULDER * max(step, flat / 2)) > 1:
            return True
    return _piles_up(samples, top, max(step, 1e-4 * height))


def _runs(samples: Array, least: float) -> tuple[Array, Array]:
    """The sample before and the one after each run at or above `least`, away from the ends."""
    high = samples >= least
    edges = np.flatnonzero(high[1:] != high[:-1])[int(high[0]) :]
    return edges[:-1:2], edges[1::2] + 1


def _plateau_falls(samples: Array, least: float, length: int) -> Array:
    """How far the signal falls on both sides [2, runs] of each run of this length or more."""
    before, after = _runs(samples, least)
    return least - samples[np.array([before, after])[:, after - before > length]]


def _piles_up(samples: Array, top: float, step: float) -> bool:
    """Whether unlike crests end at one value, as those of a high, clipped sound do."""
    hits = np.count_nonzero(samples == top)
    if hits < _RUN:
        return False
    near = np.count_nonzero(samples >= top - max(2.5, 256 / hits) * step) - hits
    before, after = _runs(samples, top)
    # The crests of a test tone are equal too, but then so are their neighbours.
    shapes = np.unique(np.round((samples[before] + samples[after]) / (8 * step)))
    return bool(hits > 3 * near and len(shapes) >= _RUN)
