"""Telling a pulse train, a counter or a slow curve from sound, by its plain look.

Each test errs towards sound: a sensor that is taken for something else is no longer analysed.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from workbench.core.arrays import Array

Look = Literal["pulses", "ramp", "slow"]

_LEAST_FRAMES = 64
_LEAST_PERIODS = 3
_LEAST_COVER = 0.1  # of the time: the engine may stand for the rest
_EDGE = 3  # samples, over which a recorder's filter spreads a jump
_SLOW_S = 0.02  # a speed or a temperature hardly moves in this time
_SLOW_SHARE = 0.05  # of its spread over the whole recording


def look_of(excerpts: Sequence[Array], rate_hz: float) -> Look | None:
    """What one channel plainly is, from excerpts of one length. None if it may be sound."""
    rows = np.stack(excerpts)
    low, high = rows.min(), rows.max()
    if rows.shape[1] < _LEAST_FRAMES or not 0 < float(high) - float(low) < 1e30:
        return None
    if _is_ramp(rows):
        return "ramp"
    if _is_pulse_train(rows) or _is_drooping_square(rows):
        return "pulses"
    return "slow" if _is_slow(rows, rate_hz) else None


def _is_ramp(rows: Array) -> bool:
    """A clock or a counter, which may wrap: it rises evenly, and drops seldom."""
    starts = np.linspace(0, rows.shape[1] - _LEAST_FRAMES, 32).astype(int)
    steps = np.diff(rows[:, starts[:, None] + np.arange(_LEAST_FRAMES)])
    rises = steps[steps > 0]
    is_even = rises.size > steps.size / 2 and rises.std() < 0.5 * rises.mean()
    return bool(is_even and np.mean(steps < 0) < 0.02)


def _is_pulse_train(rows: Array) -> bool:
    """Pulses of one height that go on and on, at intervals that change slowly."""
    sample = _thinned(rows.ravel())
    if not _has_two_levels(sample):
        return False
    base = float(np.median(sample))
    extremes = np.array([rows.min(), rows.max()]) - base
    usual = np.quantile(sample, [0.01, 0.99]) - base  # past a spike, unless the pulses are sparse
    down, up = usual if np.ptp(usual) > 0.3 * np.ptp(extremes) else extremes
    height = up if up >= -down else down
    trains = [_train(row) for row in (rows - base) / height]
    periods = [period for train, _ in trains for period in train]
    if len(periods) < max(_LEAST_PERIODS, 0.6 * sum(count for _, count in trains)):
        return False
    if sum(map(len, periods)) < _LEAST_COVER * rows.size:
        return False
    periods = periods[:: len(periods) // 50 + 1]
    low, high = np.quantile([period.max() for period in periods], [0.2, 0.8])
    is_plain = _has_two_levels(_thinned(np.concatenate(periods)))
    is_steep = np.mean([*map(_is_steep, periods)]) > 0.5
    return bool(
        is_plain and is_steep and low > 0.7 * high and np.mean([*map(_rings, periods)]) < 0.5
    )


def _is_drooping_square(rows: Array) -> bool:
    """A square wave whose levels an AC-coupled input has bent away. Its edges are still there."""
    steps = rows[:, _EDGE:] - rows[:, :-_EDGE]
    sizes = np.abs(steps)
    height = sizes.max()
    if np.quantile(_thinned(sizes.ravel()), 0.9) >= 0.1 * height:
        return False
    is_edge = sizes > 0.5 * height
    latest = np.maximum.accumulate(is_edge * np.arange(steps.shape[1]), axis=1)
    square = np.take_along_axis(steps, latest, axis=1) > 0
    held = np.diff(np.flatnonzero(np.diff(square.ravel())))
    # A thump turns slowly, and a tick turns back at once.
    if is_edge.sum() > 2 * _EDGE * held.size or np.quantile(held, 0.1) < 8 * _EDGE:
        return False
    return _is_pulse_train(square.astype(np.float32))


def _thinned(samples: Array) -> Array:
    """A few thousand of them, at a step that no period shares."""
    return samples[(np.arange(4000) * 0.6180339887 % 1 * len(samples)).astype(int)]


def _has_two_levels(samples: Array) -> bool:
    """Whether they keep to two levels, or, drooping after a sound card, to two sides of a gap."""
    shares = np.histogram(samples, 40)[0] / len(samples)
    spans = np.convolve(shares, np.ones(6), "valid")
    gap = 8 + int(np.argmin(spans[8:27]))
    lesser_side = min(spans[:gap].max(), spans[gap:].max())
    if spans[gap] < min(0.07, lesser_side / 2):  # a sine has 0.1 there, and a tail has one side
        return True
    held = 0.0
    for _ in range(2):
        at = int(np.argmax(np.convolve(shares, np.ones(4), "valid")))
        held += shares[at : at + 4].sum()
        shares[at : at + 4] = 0
    return held >= 0.6  # a sine has 0.41


def _train(row: Array) -> tuple[list[Array], int]:
    """The periods that last about as long as the one before, and how many were compared."""
    starts = pulse_starts(row, 0.25, 0.5)
    lengths = np.diff(starts)
    is_regular = np.abs(np.diff(lengths)) <= 0.2 * lengths[1:] + 1
    regular = np.flatnonzero(is_regular) + 1
    return [row[starts[at] : starts[at + 1]] for at in regular], len(is_regular)


def _is_steep(period: Array) -> bool:
    """Whether its edges are twice as steep as those of a sine."""
    return bool(
        np.abs(period - np.roll(period, 1)).max() * len(period) > 2 * np.pi * np.ptp(period)
    )


def _rings(period: Array) -> bool:
    """Whether it swings the other way and back again, as a tick of sound does."""
    trough = int(np.argmin(period))
    return bool(
        period[trough] < -0.3 and period[trough : len(period) * 3 // 4].max(initial=0) > 0.15
    )


def pulse_starts(samples: Array, low: float, high: float) -> Array:
    """The indices at which the samples pass `high`, having been under `low` since the last."""
    decided = np.flatnonzero((samples > high) | (samples < low))
    is_high = samples[decided] > high
    return decided[1:][is_high[1:] & ~is_high[:-1]]


def _is_slow(rows: Array, rate_hz: float) -> bool:
    """Whether it moves far over the recording, and hardly at all from moment to moment.

    A microphone's drifting offset has sound on it, so the movement must also be smooth or held.
    """
    width = max(round(_SLOW_S * rate_hz), 4)
    if rows.size < 20 * width or rows.shape[1] < width:
        return False
    pieces = rows[:, : rows.shape[1] // width * width].reshape(-1, width)
    pieces = pieces[:: len(pieces) // 500 + 1].astype(np.float64)
    spread = pieces.mean(axis=1).std()
    if not np.quantile(pieces.std(axis=1), 0.98) < _SLOW_SHARE * spread:
        return False
    return bool(np.median(np.abs(np.diff(pieces))) < 0.1 * _SLOW_SHARE * spread)
