"""What is kept of a curve of any length, in constant memory: its outline and its percentiles."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array

MAX_POINTS = 1 << 16
ALL = range(1 << 62)


@dataclass(frozen=True)
class Trace:
    """Values [points, ...] that are `step_s` apart. Each is the highest of its step."""

    values: Array
    step_s: float

    def times_s(self, start_s: float = 0.0) -> Array:
        """The start of each step."""
        return start_s + self.step_s * np.arange(len(self.values))


class Window:
    """Cuts a stream, a block at a time, to the points `kept`."""

    def __init__(self, kept: range) -> None:
        self._start, self._stop = kept.start, kept.stop

    def __call__(self, block: Array) -> Array:
        part = block[self._start : self._stop]
        self._start, self._stop = (max(edge - len(block), 0) for edge in (self._start, self._stop))
        return part


class Outline:
    """Gathers a curve, halving its resolution whenever it gets too long. Peaks stay."""

    def __init__(self, step_s: float, max_points: int = MAX_POINTS) -> None:
        self._step_s = step_s
        self._max_points = max_points
        self._stride = 1
        self._seen = 0
        self._values = np.empty(0, np.float32)

    def add(self, values: Array) -> None:
        """Append values [points, ...] that are not negative."""
        if not self._seen:
            self._values = np.zeros((self._max_points, *values.shape[1:]), np.float32)
        while self._seen + len(values) > self._max_points * self._stride:
            half = self._max_points // 2
            self._values[:half] = np.maximum(self._values[::2], self._values[1::2])
            self._values[half:] = 0
            self._stride *= 2
        places, starts = np.unique(
            (self._seen + np.arange(len(values))) // self._stride, return_index=True
        )
        peaks = np.maximum.reduceat(values, starts) if self._stride > 1 else values
        self._values[places] = np.maximum(self._values[places], peaks)
        self._seen += len(values)

    def trace(self) -> Trace:
        """The curve so far."""
        points = -(-self._seen // self._stride)
        return Trace(self._values[:points].copy(), self._step_s * self._stride)


class Percentiles:
    """A histogram of values that are not negative, in bins 0.1% wide."""

    _PER_DECADE = 2300
    _DECADES = 25  # either side of 1; anything smaller counts as zero

    def __init__(self) -> None:
        self._counts: Counter[float] = Counter()
        self.highest = 0.0

    def add(self, values: Array) -> None:
        """Count more values."""
        decades = np.log10(np.clip(values, 10.0**-self._DECADES, 10.0**self._DECADES))
        self._counts.update(np.rint((decades + self._DECADES) * self._PER_DECADE).tolist())
        self.highest = max(self.highest, float(values.max(initial=0)))

    def exceeded(self, *percents: float) -> list[float]:
        """The value that is exceeded for each percentage of the time."""
        bins, counts = np.array(sorted(self._counts.items()) or [(0, 0)]).T
        total = np.cumsum(counts)
        places = bins[np.searchsorted(total, total[-1] * (1 - np.array(percents) / 100))]
        values = np.where(places > 0, 10 ** (places / self._PER_DECADE - self._DECADES), 0)
        return np.minimum(values, self.highest).tolist()
