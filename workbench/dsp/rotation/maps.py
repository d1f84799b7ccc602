"""Frames gathered into a map against rpm, road speed or time, and what can be read from one."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from workbench.core.arrays import Array
from workbench.core.signals import Signal
from workbench.dsp.rotation.orders import LOBE_BINS, order_power
from workbench.dsp.series import local_peaks, neighbours
from workbench.dsp.spectrum import decibels

RISING, STEADY, FALLING = 1, 0, -1

_QUICK_CHANGE, _SLOW_CHANGE = 0.02, 0.002  # shares of the value, in a second
_LINE_REACH = 1.3  # the ratio of speeds, on either side of a point, over which lines are followed
_LEAST_PARTING_BINS = 2.5  # between the two lines, in half of the columns
_LEAST_COLUMNS = 5
_SIDES = np.array([[-1], [0], [1]])
_RIDGE_DB, _FAINTEST_DB = 3.0, 1.5


def directions(signal: Signal, times_s: Array) -> Array:
    """RISING, STEADY or FALLING at each time: run-up, cruise or coast-down. STEADY in gaps."""
    now = signal.at(times_s)

    def changes(offsets_s: Array) -> Array:
        values = signal.at(times_s + offsets_s[:, None])
        return np.diff(values, axis=0) / np.diff(offsets_s)[:, None]

    # A gear change shows within half a second. A slow run-up needs five, and a median that the
    # gear change next to it does not sway.
    quick = changes(np.array([-0.25, 0.25]))[0]
    steps = np.ma.masked_invalid(changes(np.linspace(-2.5, 2.5, 6)))
    slow = np.ma.median(steps, axis=0).filled(0)
    slow = np.where(np.abs(slow) > _SLOW_CHANGE * np.abs(now), slow, 0)
    return np.sign(np.where(np.abs(quick) > _QUICK_CHANGE * np.abs(now), quick, slow)).astype(int)


class Map:
    """The mean over time of powers, in columns by some value. Its size is fixed at the start."""

    def __init__(self, edges: Array, rows: int) -> None:
        self.edges, self.frames = edges, 0
        self._total, self._seconds = np.zeros((2, len(edges) - 1, rows))

    def add(self, power: Array, spans_s: Array, against: Signal | None = None) -> None:
        """Take frames [frames, rows], each by what `against` is during its span, or by time.

        A frame is shared among the columns that it passes, so a fast sweep leaves none empty.
        """
        low, high = np.sort(spans_s if against is None else against.at(spans_s), axis=1).T
        high = np.maximum(high, low + 1e-9 * (self.edges[-1] - self.edges[0]))
        passed = np.clip((self.edges[:, None] - low) / (high - low), 0, 1)
        seconds = np.nan_to_num(np.diff(passed, axis=0)) * np.diff(spans_s)[:, 0]
        touched, known = np.flatnonzero(seconds.any(axis=1)), np.isfinite(power)
        self.frames += int(np.count_nonzero(seconds.any(axis=0) & known.any(axis=1)))
        self._total[touched] += seconds[touched] @ np.where(known, power, 0)
        self._seconds[touched] += seconds[touched] @ known

    def part(self, start: int, stop: int) -> "Map":
        """These columns alone, with their share of the frames."""
        part = Map(self.edges[start : stop + 1], 0)
        part._total, part._seconds = self._total[start:stop], self._seconds[start:stop]
        part.frames = round(self.frames * part._seconds.sum() / (self._seconds.sum() or 1))
        return part

    @property
    def centres(self) -> Array:
        """The value in the middle of each column."""
        return (self.edges[:-1] + self.edges[1:]) / 2

    @property
    def power(self) -> Array:
        """[columns, rows], NaN where nothing was measured."""
        return self._total / np.where(self._seconds > 0, self._seconds, np.nan)

    @property
    def mean(self) -> Array:
        """[rows]: the mean over all the time in the map, such as the mean order spectrum."""
        seconds = self._seconds.sum(axis=0)
        return self._total.sum(axis=0) / np.where(seconds > 0, seconds, np.nan)


def strongest_orders(picture: Map, resolution: float, count: int = 6) -> tuple[Array, Array]:
    """The orders and mean powers of the sharp ridges of an order map, strongest first.

    A ridge counts if it stands out of the mean spectrum, or out of most columns. The second finds
    faint orders under road noise, and works best in a map against rpm.
    """
    mean = picture.mean
    if not picture.frames or np.isnan(mean[LOBE_BINS]):
        return np.empty(0), np.empty(0)
    clear, clear_lobes = _clear_peaks(mean, picture.frames)
    faint, faint_lobes = _steady_peaks(picture.power)
    new = np.abs(faint[:, None] - clear).min(axis=1, initial=len(mean)) > LOBE_BINS
    peaks, lobes = np.append(clear, faint[new]), np.hstack([clear_lobes, faint_lobes[:, new]])
    # Grandke's interpolation, which is exact for a tone under a Hann window.
    below, top, above = np.sqrt(np.maximum(lobes, 0))
    orders = (peaks + 2 * (above - below) / (below + 2 * top + above)) * resolution
    # A whole or half order is named as such. A ridge under 10 dB is placed only to half a bin.
    strong = mean[peaks] > 10 * neighbours(mean, LOBE_BINS, "edge")[peaks].min(axis=1)
    halves, doubt = np.round(2 * orders) / 2, np.where(strong, 0.1, 0.5) * resolution
    orders = np.where(np.abs(orders - halves) < doubt, halves, orders)
    orders = np.round(orders, int(np.ceil(-np.log10(resolution))) + 1)
    powers = order_power(mean, resolution, orders.tolist())
    best = np.argsort(-powers)[: min(count, np.count_nonzero(np.isfinite(powers)))]
    return orders[best], powers[best]


def _levels_db(power: Array) -> Array:
    # Rounding and leakage make sharp lines that are far too faint to matter.
    levels_db = np.maximum(decibels(power), decibels(np.nanmax(power)) - 70)
    # Without the offset, rumble would have a peak.
    levels_db[..., :LOBE_BINS] = levels_db[..., [LOBE_BINS]]
    return levels_db


def _clear_peaks(mean: Array, frames: int) -> tuple[Array, Array]:
    """The bins that stand above the dips on both their sides by more than noise would.

    With them comes the power [3, peaks] above the background, at each and beside it.
    """
    levels_db, reach = _levels_db(mean), LOBE_BINS + 1
    peaks = local_peaks(levels_db)
    around = neighbours(levels_db, reach, "edge")[peaks]
    left_db, right_db = around[:, :reach].min(axis=1), around[:, -reach:].min(axis=1)
    clear = levels_db[peaks] - np.maximum(left_db, right_db) >= 2 + 30 / np.sqrt(frames)
    background_db = (left_db + right_db + _SIDES * (right_db - left_db) / LOBE_BINS) / 2
    return peaks[clear], (mean[peaks + _SIDES] - 10 ** (background_db / 10))[:, clear]


def _steady_peaks(power: Array) -> tuple[Array, Array]:
    """The same, for the bins that stand out in most columns."""
    around = neighbours(_levels_db(power), LOBE_BINS, "edge")
    rises_db = around[..., LOBE_BINS] - (around[..., 0] + around[..., -1]) / 2
    rises_db = np.ma.median(np.ma.masked_invalid(rises_db), axis=0).filled(np.nan)
    sizes_db = np.ma.masked_invalid(np.abs(rises_db))
    least_db = max(_FAINTEST_DB, 7.5 * np.ma.median(sizes_db))  # five standard deviations
    peaks = local_peaks(rises_db)
    peaks = peaks[(peaks >= 2 * LOBE_BINS) & (rises_db[peaks] >= least_db)]
    return peaks, 10 ** (rises_db[peaks + _SIDES] / 10) - 1


@dataclass(frozen=True)
class Ridges:
    """How far two lines through a point of a map stand above what lies beside them."""

    order_db: float  # the line of constant order
    resonance_db: float  # the line of constant frequency

    @property
    def kind(self) -> Literal["order", "resonance", "both", "neither", "unknown"]:
        """What the point lies on. It is unknown if the speed varies too little to tell."""
        if np.isnan(self.order_db + self.resonance_db):
            return "unknown"
        if self.order_db >= _RIDGE_DB:
            return "both" if self.resonance_db >= _RIDGE_DB else "order"
        return "resonance" if self.resonance_db >= _RIDGE_DB else "neither"


def ridges_at(power: Array, rpm: Array, column: int, row: int, by_order: bool) -> Ridges:
    """Tell an order from a resonance in a map [columns, orders or frequencies from 0].

    `rpm` is that of each column. A line's figure is the median, over the columns of like speed,
    of its level above the median of the rows around it, so lines that cross it do not count.
    """
    ratios = rpm / rpm[column]
    reach = np.clip(
        1 + 4 * _LEAST_PARTING_BINS / max(row, 1), _LINE_REACH, 2
    )  # low lines part late
    near = (ratios <= reach) & (ratios >= 1 / reach) & np.isfinite(power[:, row])
    ratios = ratios[near]
    if len(ratios) < _LEAST_COLUMNS:
        return Ridges(np.nan, np.nan)
    # Equal steps of speed, so that a long cruise does not outvote the rest.
    rising = np.argsort(ratios)
    steps = np.linspace(ratios.min(), ratios.max(), 64)
    picked = np.unique(rising[np.searchsorted(ratios[rising], steps).clip(max=len(ratios) - 1)])
    levels_db, ratios = decibels(power[np.flatnonzero(near)[picked]]), ratios[picked]
    if row * np.median(np.abs(ratios - 1)) < _LEAST_PARTING_BINS or len(ratios) < _LEAST_COLUMNS:
        return Ridges(np.nan, np.nan)
    level = np.ones_like(ratios)
    order, fixed = (level, 1 / ratios) if by_order else (ratios, level)
    # An order is sharp, whereas a resonance may be broad.
    return Ridges(_ridge_db(levels_db, row, order, 0.05), _ridge_db(levels_db, row, fixed, 0.25))


def _ridge_db(levels_db: Array, row: int, slope: Array, beside: float) -> float:
    """Of the best line within a bin of `row`, since a cursor is seldom on the very top."""
    reach = max(4 * LOBE_BINS, round(beside * row))
    around = neighbours(levels_db, reach, "reflect")
    heights_db = []
    for start in row + np.linspace(-1, 1, 5):
        rows = np.round(start * slope).astype(int)
        inside = np.flatnonzero(rows < levels_db.shape[1])
        cells = around[inside, rows[inside]]
        cells = cells[np.isfinite(cells[:, reach])]
        if len(cells) >= _LEAST_COLUMNS:
            heights_db.append(float(np.median(cells[:, reach] - np.nanmedian(cells, axis=1))))
    return max(heights_db, default=np.nan)
