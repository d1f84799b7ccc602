"""A shaft's speed and turns from a tacho's pulses."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import scipy

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.signals import Signal
from workbench.dsp.blocks import rechunk
from workbench.dsp.rotation.pulses import counted, levelled, rising_edges, wheel_of
from workbench.dsp.rotation.shaft import Shaft
from workbench.dsp.series import neighbours, runs

_PIECE_S, _MARGIN_S = 20, 4
_LEAST_TURNS, _LEAST_S = 10, 0.5  # of smooth turning: a voice or a creak manages less
_ROUGH = 0.06  # the most by which a turn's speed differs from the mean of its neighbours'
_FAINT = 0.05  # of the strongest pulses: hum or crosstalk while the shaft stands
_SMOOTH_S, _SMOOTH_TURNS = 0.1, 3


@dataclass(frozen=True)
class Tacho:
    """What a tacho's pulses gave. With no pulses, `shaft.rpm.spans_s` is empty."""

    shaft: Shaft
    pulses_per_rev: float  # as used: missing teeth count
    missing_teeth: int
    lost: int  # pulses that were filled in
    extra: int  # pulses that were left out


def shaft_from_tacho(blocks: Iterable[Array], rate_hz: float, pulses_per_rev: float) -> Tacho:
    """Read one channel of pulses. For a 60-2 wheel, `pulses_per_rev` may be 60 or 58."""
    if not 0 < pulses_per_rev <= 100_000:
        raise InputError(
            f"A tacho has {pulses_per_rev:g} pulses a turn. Give 100,000 or fewer, and more than 0."
        )
    counter = _Counter(rate_hz, pulses_per_rev)
    rows = np.concatenate([np.empty((0, 3)), *(counter(*p) for p in _pieces(blocks, rate_hz))])
    shaft = _shaft(rows[:, 0], rows[:, 1] / counter.places, rows[:, 2])
    lost, extra = (counter.lost, counter.extra) if len(shaft.turns) else (0, 0)
    return Tacho(shaft, counter.places, counter.missing, lost, extra)


def _pieces(blocks: Iterable[Array], rate_hz: float) -> Iterator[tuple[Array, int, int, int]]:
    """Overlapping samples, with the index of the first, and the span that is theirs to judge."""
    margin, start = round(_MARGIN_S * rate_hz), 0
    before = piece = none = np.empty(0, np.float32)
    for after in chain(rechunk(blocks, round(_PIECE_S * rate_hz)), [none]):
        if len(piece):
            samples = np.concatenate([before, piece, after[:margin]])
            np.nan_to_num(samples, copy=False, posinf=0, neginf=0)
            yield samples, start - len(before), start, start + len(piece)
        before, piece, start = piece[-margin:], after, start + len(piece)


class _Counter:
    """Counts teeth from piece to piece, and keeps one point for each turn."""

    def __init__(self, rate_hz: float, pulses_per_rev: float) -> None:
        self.places, self.missing, self.lost, self.extra = pulses_per_rev, 0, 0, 0
        self._rate_hz = rate_hz
        self._falls: bool | None = None
        self._last: tuple[float, int] | None = None  # an edge and its count

    def __call__(self, samples: Array, first: int, start: int, stop: int) -> Array:
        """[turns, 3]: mean time, mean count and the pulses' height. NaN marks a break."""
        level, swing = levelled(samples, self._rate_hz)
        falls = self._falls
        if falls is None:  # the steeper edge is the better timed
            falls = rising_edges(1 - level)[1] > 1.2 * rising_edges(level)[1]
        found = first + rising_edges(1 - level if falls else level)[0]
        edges, teeth = counted(found)
        last, self._last = self._last, None
        if not teeth.any():
            return np.full((1, 3), np.nan)
        self._note_wheel(teeth)
        counts = np.append(0, np.cumsum(np.maximum(teeth, 1)))
        if last:
            counts += last[1] - round(np.interp(last[0], edges, counts))
        at = min(int(np.searchsorted(edges, stop)), len(edges) - 1)
        self._last = edges[at], counts[at]
        is_own = (edges[:-1] >= start) & (edges[:-1] < stop) & (teeth > 0)
        is_lost = is_own & (teeth != self.missing + 1)
        self.lost += int((teeth[is_lost] - 1).sum())
        self.extra += int((np.diff(np.searchsorted(found, edges))[is_own] - 1).sum())
        middles, turn_counts, is_whole = self._turns(edges, counts, teeth == 0)
        rows = np.stack([middles / self._rate_hz, turn_counts, swing[middles.astype(int) - first]])
        rows[:, ~is_whole] = np.nan
        if is_whole.sum() >= _LEAST_TURNS:
            self._falls = falls
        follows_whole = np.append(True, is_whole[:-1])[: len(is_whole)]
        is_kept = (middles >= start) & (middles < stop)
        follows_whole[np.flatnonzero(is_kept)[:1]] = True
        return rows.T[is_kept & (is_whole | follows_whole)]

    def _note_wheel(self, teeth: Array) -> None:
        wheel = None if self.missing else wheel_of(teeth)
        if wheel and self.places in (wheel[0], wheel[0] - wheel[1]):
            self.places, self.missing = wheel

    def _turns(self, edges: Array, counts: Array, is_break: Array) -> tuple[Array, Array, Array]:
        """Each turn's mean place and count, in which uneven teeth cancel, and if it is unbroken."""
        size = max(round(self.places), 1)
        teeth = np.arange(-(-counts[0] // size) * size, counts[-1] // size * size).reshape(-1, size)
        edge = np.searchsorted(counts, teeth, "right") - 1
        is_whole = is_break[edge].sum(axis=1) == 0
        present = (counts[edge] == teeth).sum(axis=1)
        # A tooth that was filled in is not where an uneven one would be.
        is_used = ~is_whole | (present >= 0.9 * present.max(initial=0))
        teeth = teeth[is_used]
        return np.interp(teeth, counts, edges).mean(axis=1), teeth.mean(axis=1), is_whole[is_used]


def _shaft(times_s: Array, turns: Array, heights: Array) -> Shaft:
    """Join the stretches of smooth turning, with gaps between them."""
    stretches = [
        slice(first, last + 1)
        for first, last in runs(_is_smooth(times_s, turns))
        if last - first >= _LEAST_TURNS and times_s[last] - times_s[first] >= _LEAST_S
    ]
    strengths = [np.median(heights[each]) for each in stretches]
    least, total, parts = _FAINT * max(strengths, default=0), 0.0, [np.empty((3, 0))]
    for each, strength in zip(stretches, strengths, strict=True):
        if strength >= least:
            times = times_s[each]
            rpm, made = _fitted(times, turns[each])
            made += total - made[0]
            total = made[-1] + 1
            parts += [
                np.stack([times, rpm, made]),
                np.array([[times[-1] + 1e-7], [np.nan], [total - 0.5]]),
            ]
    times, rpm, made = np.concatenate(parts, axis=1)[:, :-1]
    return Shaft(Signal(times, rpm), made)


def _is_smooth(times_s: Array, turns: Array) -> Array:
    """For each step from turn to turn, whether its speed agrees with those beside it."""
    with np.errstate(invalid="ignore", divide="ignore"):
        speeds = np.log(np.diff(turns) / np.diff(times_s))
    if len(speeds) < _LEAST_TURNS:
        return np.zeros(len(speeds), bool)
    before, own, after = neighbours(speeds, 1).T
    before, after = (
        np.where(np.isnan(before), after, before),
        np.where(np.isnan(after), before, after),
    )
    return np.abs(own - (before + after) / 2) < _ROUGH


def _fitted(times_s: Array, turns: Array) -> tuple[Array, Array]:
    """The rpm and the turns of a least-squares cubic spline, which evens out the edges' jitter."""
    steps = np.minimum(np.diff(times_s) / _SMOOTH_S, 1 / _SMOOTH_TURNS)
    along = np.append(0, np.cumsum(steps))
    knots = np.interp(np.linspace(0, along[-1], max(int(along[-1]), 1) + 1), along, times_s)
    for _ in range(4):
        spline = scipy.interpolate.make_lsq_spline(
            times_s, turns, np.pad(knots, 3, "edge"), method="norm-eq"
        )
        # More knots where it misses by more than the jitter, as in a gear change.
        misses, firsts = np.abs(turns - spline(times_s)), np.searchsorted(times_s, knots[:-1])
        counts = np.diff(firsts, append=len(times_s))
        bent = np.maximum.reduceat(misses, firsts) > max(8 * np.median(misses), 2e-4)
        middles = (firsts + counts // 2)[bent & (counts >= 3)]
        knots = np.union1d(knots, (times_s[middles - 1] + times_s[middles]) / 2)
    rpm = 60 * spline(times_s, 1)
    return np.where(rpm > 0, rpm, np.nan), np.maximum.accumulate(spline(times_s))
