"""rpm from the sound alone: the likeliest smooth path through the scores of a comb of orders."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.signals import Signal
from workbench.dsp.rotation.comb import HOP_S, SLOPES, STEP, Comb
from workbench.dsp.series import neighbours, runs

# Costs, in the units of the comb's scores.
_WANDER = 0.8  # a step off the slope
_BEND = 1.5  # to the next slope
_JUMP = 20.0  # to any speed, as in a gear change
_STEEP = 0.03  # a frame, for each step of the slope
_HIGH = 0.6  # a frame, times the log of the speed over the usual top: whines live up there
_USUAL_TOP = 0.5  # of the range
_FORBIDDEN = 1e4

_DECIDED, _AHEAD = 300, 150  # frames that are settled at a time, and those seen beyond them
_RIVAL = round(0.03 / STEP)  # a path this far away is another answer
_LEAST_LEAD = 6.0  # over the best such path
_LEAST_FIT = 1.0  # a frame: the best path through noise gets about 0.8
_LEAST_EVIDENCE = 50.0  # above that, over a stretch
_LEAST_FRAMES = 6
_HUM_HZ = np.outer([50, 60], [1, 2, 3, 4]).ravel()
_ANCHOR_HOLDS_S = 5.0  # a jump costs more near an anchor, fading over this time
_ANCHORS_JOIN_S = 3.0


@dataclass(frozen=True)
class HeardRpm:
    """The speed that was heard, ten times a second."""

    rpm: Signal  # with gaps where it is unsure
    likeliest: Signal  # without them: a guess to show and correct, not to measure with

    @property
    def sure_share(self) -> float:
        """The share of the time that has an rpm."""
        return float(np.isfinite(self.rpm.values).sum() / max(len(self.rpm.values), 1))


def firing_order(cylinders: int, strokes: int = 4) -> float:
    """Firings in a turn of the crankshaft, which is usually the strongest order."""
    return 2 * cylinders / strokes


def rpm_from_sound(
    read: Callable[[], Iterable[Array]],
    rate_hz: float,
    order: float,
    anchors: Sequence[tuple[float, float]] = (),
    rpm_range: tuple[float, float] = (500, 8000),
) -> HeardRpm:
    """Follow the strongest `order` and its multiples, through the `anchors` (time in s, rpm).

    `read` gives the blocks [frames] or [frames, channels], and is called twice.
    """
    comb = Comb(rate_hz, order, *_searched(rate_hz, order, anchors, rpm_range))
    background = comb.background(read())
    pins = {round(s / HOP_S): int(np.abs(comb.rpm - rpm).argmin()) for s, rpm in anchors}
    above = np.maximum(np.log(comb.rpm / (_USUAL_TOP * rpm_range[1])), 0)
    costs = (_STEEP * np.abs(SLOPES)[:, None] + _HIGH * above).astype(np.float32)
    scores = (row - costs for each in comb.frames(read()) for row in comb.scores(each, background))
    steps, leads, fits = np.array([*_path(scores, pins)]).reshape(-1, 3).T
    if late := [frame for frame in pins if frame > len(steps)]:
        raise InputError(f"The point at {late[0] * HOP_S:g} s is after the sound ends. Remove it.")
    is_sure = np.zeros(len(steps), bool)
    jumps = np.flatnonzero(np.abs(np.diff(steps)) > SLOPES.max() + 1) + 1
    for start, stop in zip([0, *jumps], [*jumps, len(steps)], strict=True):
        if stop - start > 4:
            is_sure[start:stop] = _is_sure(leads[start:stop], fits[start:stop])
            steps[start + 1 : stop - 1] = neighbours(steps[start:stop], 1, None).mean(axis=-1)
    for jump in jumps:
        is_sure[max(jump - 2, 0) : jump + 2] = False
    times_s, rpm = np.arange(len(steps)) * HOP_S, comb.rpm[0] * np.exp(steps * STEP)
    pinned = sorted(pins)
    for start, stop in runs(is_sure):
        if not any(start <= frame < stop for frame in pinned):
            is_hum = _is_hum(rpm[start:stop] * order / 60)
            is_sure[start:stop] = stop - start >= _LEAST_FRAMES and not is_hum
    for frame, following in zip(pinned, pinned[1:] + pinned[-1:], strict=True):
        last = following if (following - frame) * HOP_S <= _ANCHORS_JOIN_S else frame
        is_sure[max(frame - 1, 0) : last + 2] = True
    return HeardRpm(Signal(times_s, np.where(is_sure, rpm, np.nan)), Signal(times_s, rpm))


def _searched(
    rate_hz: float,
    order: float,
    anchors: Sequence[tuple[float, float]],
    rpm_range: tuple[float, float],
) -> tuple[float, float]:
    """The range of rpm, widened to the anchors and cut to what the recording can hold."""
    if not 0 < order <= 500:
        raise InputError(f"The strongest order is {order:g}. Give one above 0 and up to 500.")
    if not all(0 <= time_s < np.inf for time_s, _ in anchors):
        raise InputError("A point of the rpm track has a time outside the sound. Remove it.")
    speeds = [*rpm_range, *(rpm for _, rpm in anchors)]
    if not (all(30 <= rpm <= 300_000 for rpm in speeds) and rpm_range[1] >= 1.2 * rpm_range[0]):
        raise InputError("Give speeds from 30 to 300,000 rpm, and a range of at least 20%.")
    highest = min(max(speeds), 0.45 * rate_hz * 60 / order)
    if highest < max([1.2 * min(speeds), *speeds[2:]]):
        raise InputError(
            f"Order {order:g} is above this recording's bandwidth from {highest:,.0f} rpm. "
            "Name a lower order."
        )
    return min(speeds), highest


def _is_sure(leads: Array, fits: Array) -> Array:
    """Where no other path comes close, and the path fits better than one through noise would."""
    around = neighbours(fits, 15, "symmetric").mean(axis=-1)
    is_sure = around > _LEAST_FIT
    for start, stop in runs(is_sure):
        is_sure[start:stop] = (fits[start:stop] - _LEAST_FIT).sum() > _LEAST_EVIDENCE
    is_sure &= leads > _LEAST_LEAD
    # A path that glides from one clear stretch to another fits nothing on the way.
    return is_sure & (neighbours(fits, 2, "symmetric").mean(axis=-1) > 0.25 * around)


def _is_hum(track_hz: Array) -> bool:
    """Whether a whole stretch keeps to the frequency of the mains or a multiple of it."""
    is_on = np.abs(track_hz[:, None] - _HUM_HZ) < np.maximum(0.006 * _HUM_HZ, 0.7)
    return bool(is_on.mean(axis=0).max() > 0.8)


def _path(scores: Iterable[Array], pins: dict[int, int]) -> Iterator[tuple[int, float, float]]:
    """For each frame: the best path's speed, its lead over any other answer, and its score.

    This is Viterbi's method, run both ways to get the lead, on a limited number of frames.
    """
    held: list[tuple[Array, Array, float]] = []
    pinned, total = np.array([*pins], float), None
    for frame, score in enumerate(scores):
        if frame in pins:
            score[:, np.abs(np.arange(score.shape[1]) - pins[frame]) > 1] -= _FORBIDDEN
        away_s = np.abs(pinned - frame).min(initial=np.inf) * HOP_S
        jump = float(_JUMP * (1 + 8 * np.exp(-away_s / _ANCHOR_HOLDS_S)))
        total = score if total is None else score + _carried(total, jump, 1)
        held.append((score, total, jump))
        if len(held) == _DECIDED + _AHEAD:
            yield from _settled(held)[:_DECIDED]
            del held[:_DECIDED]
    yield from _settled(held)


def _settled(held: list[tuple[Array, Array, float]]) -> list[tuple[int, float, float]]:
    rows, to_come = [], np.zeros((1, 1), np.float32)
    for score, total, jump in reversed(held):
        through = total + to_come
        slope, step = np.unravel_index(through.argmax(), through.shape)
        rivals = through.max(axis=0)
        rivals[max(step - _RIVAL, 0) : step + _RIVAL + 1] = -np.inf
        rows.append((int(step), through[slope, step] - rivals.max(), score[slope, step]))
        to_come = _carried(score + to_come, jump, -1)
    return rows[::-1]


def _carried(total: Array, jump: float, direction: int) -> Array:
    """The best total with which each slope and speed is reached, a frame later or earlier."""
    total = total - total.max()
    if direction > 0:
        total = _spread(total)
    moved = np.full_like(total, -jump)
    for row, shift in enumerate((SLOPES * direction).tolist()):
        if shift > 0:
            moved[row, shift:] = total[row, :-shift]
        else:
            moved[row, : shift or None] = total[row, -shift:]
    return np.maximum(moved if direction > 0 else _spread(moved), -jump)


def _spread(total: Array) -> Array:
    """Let each total reach the slopes and speeds beside it, at their cost."""
    for view, cost in ((total, _BEND), (total.T, _WANDER)):
        lowered = view - cost
        np.maximum(view[1:], lowered[:-1], out=view[1:])
        np.maximum(view[:-1], lowered[1:], out=view[:-1])
    return total
