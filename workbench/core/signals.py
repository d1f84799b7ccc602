"""A value over time, such as rpm or road speed, on a clock that may be uneven and have gaps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Signal:
    """Values joined by straight lines. A NaN makes a gap from the value before to the one after."""

    times_s: Array  # rising
    values: Array

    def __post_init__(self) -> None:
        for name in ("times_s", "values"):
            object.__setattr__(self, name, np.asarray(getattr(self, name), np.float64))
        if self.times_s.ndim != 1 or self.times_s.shape != self.values.shape:
            raise ValueError("A signal needs one time for each value.")
        if not (np.isfinite(self.times_s).all() and (np.diff(self.times_s) > 0).all()):
            raise ValueError("A signal's times must rise.")

    def at(self, times_s: ArrayLike) -> Array:
        """The values at these times: NaN in a gap, before the first time and after the last."""
        times = np.asarray(times_s, np.float64)
        if not len(self.times_s):
            return np.full(times.shape, np.nan)
        return np.interp(times, self.times_s, self.values, np.nan, np.nan)

    def means(self, starts_s: ArrayLike, ends_s: ArrayLike) -> Array:
        """The mean over each span, or the value at a point. NaN if over half of it is a gap."""
        starts, ends = np.asarray(starts_s, np.float64), np.asarray(ends_s, np.float64)
        if len(self.times_s) < 2:
            return self.at((starts + ends) / 2)
        (area_before, known_before), (area, known) = self._until(starts), self._until(ends)
        with np.errstate(invalid="ignore", divide="ignore"):
            means = (area - area_before) / (known - known_before)
        means = np.where(known - known_before >= (ends - starts) / 2, means, np.nan)
        return np.where(ends - starts > 1e-6, means, self.at(starts))

    def _until(self, times_s: Array) -> tuple[Array, Array]:
        """The integral up to these times, and the seconds of it that are no gap."""
        knots, steps = self.times_s, np.diff(self.times_s)
        heights = (self.values[1:] + self.values[:-1]) / 2
        areas = np.append(0, np.nancumsum(steps * heights))
        known = np.append(0, np.cumsum(steps * np.isfinite(heights)))
        times = np.clip(times_s, knots[0], knots[-1])
        at = np.searchsorted(knots, times, "right") - 1
        rest = (times - knots[at]) * (self.values[at] + self.at(times)) / 2
        return areas[at] + np.nan_to_num(rest), np.interp(times, knots, known)

    def shifted(self, by_s: float) -> "Signal":
        """The same values, that much later."""
        return Signal(self.times_s + by_s, self.values)

    def with_gaps(self, longest_s: float) -> "Signal":
        """The same, with a gap wherever two values are further apart than this."""
        after = np.flatnonzero(np.diff(self.times_s) > longest_s) + 1
        middles = (self.times_s[after - 1] + self.times_s[after]) / 2
        return Signal(
            np.insert(self.times_s, after, middles), np.insert(self.values, after, np.nan)
        )

    @cached_property
    def spans_s(self) -> Array:
        """[stretches, 2]: the start and end of each stretch without a gap."""
        edges = np.flatnonzero(np.diff(np.isfinite(self.values), prepend=False, append=False))
        return self.times_s[edges.reshape(-1, 2) - np.arange(2)]
