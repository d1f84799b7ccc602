"""Orders alone, and the sound without them, for listening. Samples are [channels, time]."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.audition import Source, ramp
from workbench.dsp.frames import frame
from workbench.dsp.rotation.angle import BANDWIDTH, running
from workbench.dsp.rotation.shaft import Shaft

WIDTH = 0.25  # in orders, at -6 dB: the next half order is untouched
LEAST_WIDTH = 0.02  # the filter reaches 2 / width turns to either side

_REACH = 32  # knots on either side in the low-pass filter
_TILE = 32  # knots that are computed and kept together
_KERNEL = np.sinc(np.linspace(-2, 2, 2 * _REACH + 1)) * np.hanning(2 * _REACH + 1)
_TURNS_STEP = 32  # samples between which the speed counts as constant


def orders_alone(
    source: Source, rate_hz: float, shaft: Shaft, orders: Sequence[float], width: float = WIDTH
) -> Source:
    """The sound within `width` around each order, with no delay or change of phase.

    It is silent where the shaft stands or its speed is not known. Close orders get a narrower
    width, so that nothing is heard twice.
    """
    if not len(orders) or min(*orders, width) < LEAST_WIDTH:
        raise ValueError(f"The orders and their width must be at least {LEAST_WIDTH}.")
    shaft, wanted = running(shaft), np.sort(np.array(orders, float))
    wanted = wanted[np.diff(wanted, prepend=-1) > LEAST_WIDTH / 2]
    width = np.diff(wanted, prepend=0).min(initial=width)
    spans = np.ceil(shaft.rpm.spans_s * rate_hz).astype(int)

    @lru_cache(maxsize=4)
    def stretch(start: int, stop: int) -> _Stretch:
        return _Stretch(source, rate_hz, shaft, wanted, width, start, stop)

    def read(start: int, stop: int) -> Array:
        samples = np.zeros_like(source(start, stop))
        for span in spans[(spans[:, 0] < stop) & (spans[:, 1] > start)]:
            first, last = max(span[0], start), min(span[1], stop)
            if first < last:
                samples[:, first - start : last - start] = stretch(*span).read(first, last)
        return samples

    return read


def without_orders(
    source: Source, rate_hz: float, shaft: Shaft, orders: Sequence[float], width: float = WIDTH
) -> Source:
    """The rest: this and `orders_alone` add up to the sound."""
    alone = orders_alone(source, rate_hz, shaft, orders, width)
    return lambda start, stop: source(start, stop) - alone(start, stop)


class _Stretch:
    """A tracking filter for samples without a gap in the rpm.

    Each order is turned down to 0 Hz, averaged at knots of equal angle, smoothed and turned back.
    """

    def __init__(
        self,
        source: Source,
        rate_hz: float,
        shaft: Shaft,
        orders: Array,
        width: float,
        start: int,
        stop: int,
    ) -> None:
        self._source, self._rate_hz, self._shaft, self._orders = source, rate_hz, shaft, orders
        self._start, self._stop = start, stop
        self._step = 2 / width / _REACH  # turns from knot to knot
        self._ends = shaft.turns_at(self._times_s(np.array([start, stop])))
        self._tiles: dict[int, Array] = {}

    def read(self, start: int, stop: int) -> Array | float:
        turns = self._turns(start, stop)
        knots = np.floor(turns / self._step).astype(int)
        numbers = range(knots[0] // _TILE, (knots[-1] + 1) // _TILE + 1)
        kept = self._tiles
        self._tiles = tiles = {n: kept[n] if n in kept else self._tile(n) for n in numbers}
        amplitudes = np.concatenate(list(tiles.values()), axis=-1)
        share, knots = (turns / self._step - knots).astype(np.float32), knots - numbers[0] * _TILE
        total = 0.0
        for order, each in zip(self._orders, amplitudes, strict=True):
            now = each[:, knots] * (1 - share) + each[:, knots + 1] * share
            total = total + 2 * (now * _phasor(order * turns)).real
        # Half a turn of fading at a gap, where the orders would start with a click.
        return total * ramp(turns - 0.5, self._ends[0], self._ends[1], 0.5)

    def _times_s(self, samples: Array) -> Array:
        return np.clip(samples, self._start + 1e-3, self._stop - 1) / self._rate_hz

    def _turns(self, start: int, stop: int) -> Array:
        grid = np.arange(start // _TURNS_STEP, stop // _TURNS_STEP + 2) * _TURNS_STEP
        grid = np.clip(grid, self._start, self._stop - 1)
        return np.interp(np.arange(start, stop), grid, self._shaft.turns_at(self._times_s(grid)))

    def _tile(self, number: int) -> Array:
        """The complex amplitudes [orders, channels, knots]."""
        first, count = number * _TILE - _REACH - 1, _TILE + 2 * _REACH + 2
        reach = np.array([first, first + count - 1]) * self._step
        reach = np.clip(reach, self._ends[0] + 1e-9, self._ends[1] - 1e-9)
        places = np.nan_to_num(self._shaft.times_at(reach) * self._rate_hz).astype(int)
        start = min(max(places[0], self._start), self._stop - 1)
        stop = min(max(places[1], start + 1), self._stop)
        turns, samples = self._turns(start, stop), self._source(start, stop)
        speeds = self._shaft.rpm.at(self._times_s(np.arange(start, stop))) / 60 / self._rate_hz
        place = np.clip(turns / self._step - first, 0, count - 1.000001)
        knots = place.astype(int)
        starts = np.flatnonzero(np.diff(knots, prepend=-1))
        later = ((place - knots) * speeds).astype(np.float32)
        earlier = speeds.astype(np.float32) - later

        def smoothed(values: Array) -> Array:
            sums = np.zeros((len(values), count), np.complex128)
            sums[:, knots[starts]] = np.add.reduceat(values * earlier, starts, axis=1)
            sums[:, knots[starts] + 1] += np.add.reduceat(values * later, starts, axis=1)
            return frame(sums[:, 1:-1], len(_KERNEL), 1) @ _KERNEL

        # Near a gap, the filter has only part of its weight.
        weights = np.maximum(smoothed(np.ones((1, 1))).real, 0.1 * self._step * _KERNEL.sum())
        recorded = np.clip((0.5 - np.outer(self._orders, speeds)) / (0.5 - BANDWIDTH), 0, 1)
        lowered = (
            samples * (_phasor(-order * turns) * gain.astype(np.float32))
            for order, gain in zip(self._orders, recorded, strict=True)
        )
        return np.array([smoothed(each) / weights for each in lowered], np.complex64)


def _phasor(cycles: Array) -> Array:
    angle = (2 * np.pi * (cycles - np.floor(cycles))).astype(np.float32)
    return np.cos(angle) + 1j * np.sin(angle)
