"""Runs, peaks and running medians along the last axis of any values."""

from typing import Literal

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.frames import frame

Padding = Literal["reflect", "symmetric", "edge"]


def runs(flags: Array) -> Array:
    """The start and stop [runs, 2] of each run of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def local_peaks(values: Array) -> Array:
    """The indices of the peaks. A flat top counts once, and the two ends never do."""
    inner = values[1:-1]
    return 1 + np.flatnonzero((inner > values[:-2]) & (inner >= values[2:]))


def neighbours(values: Array, reach: int, padding: Padding | None = "reflect") -> Array:
    """A view of each value with `reach` more on either side, along a new last axis.

    With no padding, the first and last `reach` values are left out.
    """
    if padding:
        values = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(reach, reach)], padding)
    return frame(values, 2 * reach + 1, 1)


def running_median(values: Array, reach: int, padding: Padding | None = "reflect") -> Array:
    """The median of each value's `neighbours`."""
    return np.sort(neighbours(values, reach, padding))[..., reach]
