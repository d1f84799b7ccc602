"""Values that come with their times: on an even clock, on one that wanders, or now and then."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from workbench.audio.formats import rates
from workbench.audio.formats.track import Track
from workbench.audio.recording import Channel, Spans
from workbench.core.arrays import Array
from workbench.core.units import reference

LOST_STEPS = 1.75  # a step of this many usual ones has lost a sample
BRIDGED_S = 0.05  # a longer gap is left silent
_INTERPOLATED = 4  # samples; a gap up to this long is drawn straight
_EDGE, _SEARCHED = 8, 500  # samples that are compared at each edge, and searched on each side
_MOST_SPANS = 1000
_OVERLOAD = 9.9e37  # as instruments write it, if not as infinity


class Clock:
    """The times of some channels' values."""

    def __init__(self, times_s: Array, source: str) -> None:
        self.times_s, self.source = np.asarray(times_s, np.float64), source
        self.even_hz = rates.rate_of_times(self.times_s)

    @cached_property
    def rate_hz(self) -> float | None:
        """The rate that it keeps, on average and between its gaps. None if it keeps none."""
        if self.even_hz or not np.all(np.abs(self.times_s) < 1e15):
            return self.even_hz
        steps = np.diff(self.times_s)
        if len(steps) < 16 or not np.all(steps > 0):
            return None
        usual = steps[steps < LOST_STEPS * np.median(steps)]
        if len(usual) < 0.9 * len(steps) or usual.sum() < 0.5 * steps.sum():
            return None
        return rates.nominal_rate(float(usual.mean()), 1e-4)

    def track(self, form: str, channel: Channel, values: Array, group: str = "") -> Track:
        """The values at a fixed rate, NaN being a gap. With no rate, only with their times."""
        track = Track(form, [channel], self.rate_hz, (), group, rate_from=self.source)
        track.start_s = float(self.times_s[0])
        valid = ~np.isnan(values)
        if not self.rate_hz or not (is_sensed(channel) or (self.even_hz and valid.all())):
            track.points = np.column_stack([self.times_s[valid], values[valid]])
        if self.rate_hz and not self.even_hz:
            values = self._resampled(values, valid, self.rate_hz)
            track.notes.append(f"Its clock is uneven. It was resampled at {self.rate_hz:.6g} Hz.")
        if self.rate_hz:
            values, track.channels = bridged(values, channel, self.rate_hz)
            track.blocks = [values]
        return track

    def _resampled(self, values: Array, valid: Array, rate_hz: float) -> Array:
        from scipy.interpolate import CubicSpline

        places = (self.times_s - self.times_s[0]) * rate_hz
        grid = np.arange(round(places[-1]) + 1, dtype=np.float64)
        places, values = places[valid], values[valid]
        if len(places) < 2:
            return np.full(len(grid), np.nan)
        steps = np.diff(places)
        # A straight line dulls the top of the band, but a spline overshoots at close times.
        is_smooth = steps.min() > 0.2 and np.isfinite(values).all()
        even = CubicSpline(places, values)(grid) if is_smooth else np.interp(grid, places, values)
        at = np.clip(np.searchsorted(places, grid) - 1, 0, len(steps) - 1)
        distance = np.minimum(grid - places[at], places[at + 1] - grid)
        even[(steps[at] >= LOST_STEPS) & (distance > 0.5)] = np.nan
        return even


def is_sensed(channel: Channel) -> bool:
    """Whether its unit is that of a microphone or an accelerometer."""
    return channel.unit == "Pa" or reference(channel.unit).quantity == "Acceleration"


def bridged(values: Array, channel: Channel, rate_hz: float) -> tuple[Array, list[Channel]]:
    """The values with each run of NaN filled, and the channel that lists those runs.

    A short gap gets the stretch nearby that fits its edges best, which keeps tones and the level.
    """
    lost = np.isnan(values)
    if not lost.any() or lost.all():
        return values, [channel]
    runs, values, kept = _runs(lost), values.copy(), np.flatnonzero(~lost)
    values[lost] = np.interp(np.flatnonzero(lost), kept, values[kept])
    mean = values[kept].mean()
    for start, stop in runs[runs[:, 1] - runs[:, 0] > _INTERPOLATED].tolist():
        is_short = stop - start <= BRIDGED_S * rate_hz
        values[start:stop] = _best_fit(values, lost, start, stop, mean) if is_short else mean
    return values, [replace(channel, gaps=_spans(runs))]


def _best_fit(values: Array, lost: Array, start: int, stop: int, mean: float) -> Array | float:
    edges = np.r_[start - _EDGE : start, stop : stop + _EDGE]
    lags = stop - start + _EDGE + np.arange(_SEARCHED)
    lags = np.r_[-lags, lags]
    lags = lags[(edges[0] + lags >= 0) & (edges[-1] + lags < len(values))]
    if edges[0] < 0 or edges[-1] >= len(values) or not len(lags):
        return mean
    errors = np.square(values[edges + lags[:, None]] - values[edges]).sum(axis=1)
    errors[lost[start + lags] | lost[stop - 1 + lags]] = np.inf
    lag = lags[np.argmin(errors)]
    return values[start + lag : stop + lag]


def within_range(values: Array, channel: Channel) -> tuple[Array, Channel]:
    """Overloads held at the largest value that was measured, and the channel that lists them."""
    over = np.abs(values) >= _OVERLOAD
    if not over.any() or over.all():
        return values, channel
    peak = np.nanmax(np.abs(values[~over]), initial=0)
    return np.clip(values, -peak, peak), replace(channel, overloads=_spans(_runs(over)))


def _runs(marked: Array) -> Array:
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)


def _spans(runs: Array) -> Spans:
    """The runs; those past a limit count as one."""
    spans = [(start, stop) for start, stop in runs[:_MOST_SPANS].tolist()]
    return (*spans[:-1], (spans[-1][0], int(runs[-1, 1])))
