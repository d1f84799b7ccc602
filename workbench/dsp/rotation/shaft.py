"""How fast a shaft turns, and how far it has turned."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Array
from workbench.core.signals import Signal


@dataclass(frozen=True, eq=False)
class Shaft:
    """A shaft's rpm and its count of turns. The count means nothing across a gap in the rpm."""

    rpm: Signal
    turns: Array  # at `rpm.times_s`; never falls, and is finite in gaps too

    @classmethod
    def from_rpm(cls, rpm: Signal) -> "Shaft":
        """The turns are the integral of the rpm. An rpm of 0 or less is a gap."""
        values = np.where(np.isfinite(rpm.values) & (rpm.values > 0), rpm.values, np.nan)
        turns = np.zeros(len(values))
        turns[1:] = np.nancumsum(np.diff(rpm.times_s) * (values[1:] + values[:-1]) / 120)
        return cls(Signal(rpm.times_s, values), turns)

    def turns_at(self, times_s: ArrayLike) -> Array:
        """The turns at these times, NaN in gaps. They are smooth, and their slope is the rpm."""
        times, knots = np.asarray(times_s, np.float64), self.rpm.times_s
        if len(knots) < 2:
            return np.full(times.shape, np.nan)
        at = np.clip(np.searchsorted(knots, times) - 1, 0, len(knots) - 2)
        at = np.minimum(at + np.isnan(self.rpm.values[at]), len(knots) - 2)  # a stretch's start
        step = knots[at + 1] - knots[at]
        share = (times - knots[at]) / step
        rise = self.turns[at + 1] - self.turns[at]
        first, last = (self.rpm.values[end] * step / 60 - rise for end in (at, at + 1))
        bend = (1 - share) * (first * (1 - share) - last * share)  # of a cubic Hermite curve
        return np.where((share >= 0) & (share <= 1), self.turns[at] + share * (rise + bend), np.nan)

    def times_at(self, turns: ArrayLike) -> Array:
        """When the shaft had made these turns: NaN in gaps and outside."""
        wanted = np.asarray(turns, np.float64)
        if len(self.turns) < 2:
            return np.full(wanted.shape, np.nan)
        knots = self.rpm.times_s
        at = np.clip(np.searchsorted(self.turns, wanted, "right") - 1, 0, len(knots) - 2)
        times = np.interp(wanted, self.turns, knots, np.nan, np.nan)
        for _ in range(3):  # Newton's method
            times = times - (self.turns_at(times) - wanted) * 60 / self.rpm.at(times)
            times = np.clip(times, knots[at], knots[at + 1])
        return times
