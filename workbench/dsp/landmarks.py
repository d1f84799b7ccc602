"""Recognising one recording in another by the peaks of their spectrograms (Wang, 2003).

The peaks of a recording's noise fall where chance put them. They survive gain, coding, resampling
and trimming, and no second take has them, however steady its source.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.frames import frame

_RATE_HZ = 5000  # or a little more: codecs are truest to low frequencies
_LENGTH, _HOP, _BINS = 128, 32, 64
_TAPS = 4  # of the low-pass filter, for each sample that is kept
_TICKS = 4  # in a hop
_REACH = 4  # a peak is the highest cell within so many hops and bins
_RANGE = 1e-3  # of magnitudes below the block's highest
_KEYS = 320  # that a recording is looked up by
_PARTNERS = 4  # that are tried for each key, and for each recording
_LEAST_SHARED, _LEAST_SHARE = 12, 0.35


class Landmarks:
    """Collects the peaks of consecutive blocks of sound, each as one integer: tick, then bin."""

    def __init__(self, rate_hz: float) -> None:
        self._step = max(int(rate_hz // _RATE_HZ), 1)
        self._samples = 0
        self._found = [np.zeros(0, np.uint32)]

    def add(self, block: Array) -> None:
        start, self._samples = self._samples, self._samples + len(block)
        # Long blocks lose only the few peaks at their ends, so no state is carried.
        if len(block) >= self._step * (_LENGTH + 2 * _HOP + _TAPS):
            hops, bins = _peaks(_decimated(block, self._step))
            ticks = np.rint(_TICKS * (hops + start / (self._step * _HOP))).astype(np.int64)
            self._found.append((ticks * _BINS + bins).astype(np.uint32))

    def result(self) -> Array:
        return np.unique(np.concatenate(self._found))


def _decimated(block: Array, step: int) -> Array:
    rows = block[: len(block) // step * step].reshape(-1, step).astype(np.float32, copy=False)
    parts = _low_pass(step) @ rows.T
    count = len(rows) - _TAPS + 1
    return np.sum([parts[tap, tap : tap + count] for tap in range(_TAPS)], axis=0)


@lru_cache(maxsize=8)
def _low_pass(step: int) -> Array:
    times = np.arange(_TAPS * step) - (_TAPS * step - 1) / 2
    taps = np.sinc(times / step) * np.hamming(len(times))
    return taps.reshape(_TAPS, step).astype(np.float32)


def _peaks(samples: Array) -> tuple[Array, Array]:
    """The times, in hops, and the bins of the spectrogram's peaks."""
    window = np.hanning(_LENGTH).astype(np.float32)
    # With a scale factor, NumPy stays in float32.
    cells = np.abs(np.fft.rfft(frame(samples, _LENGTH, _HOP) * window, norm="ortho"))[:, :_BINS]
    highest = np.pad(cells, _REACH)
    for shift in (1, 2, 4, 1):  # these widen a running maximum to 2 * _REACH + 1
        highest = np.maximum(highest[shift:], highest[:-shift])
        highest = np.maximum(highest[:, shift:], highest[:, :-shift])
    is_peak = (cells == highest) & (cells > _RANGE * cells.max())
    is_peak[[0, -1]] = False
    hops, bins = np.divmod(np.flatnonzero(is_peak), _BINS)
    before, at, after = (cells[hops + side, bins] for side in (-1, 0, 1))
    return hops + (after - before) / np.maximum(2 * (2 * at - before - after), 1e-30), bins


def same_recordings(landmarks: Sequence[Array]) -> Iterator[tuple[int, int]]:
    """Pairs of which one is much of the other. The time taken grows in step with their number."""
    for one, other, lag in _candidates(landmarks):
        if share_in_common(landmarks[one], landmarks[other], lag) >= _LEAST_SHARE:
            yield one, other


def share_in_common(one: Array, other: Array, lag: int) -> float:
    """The share of the shorter recording's peaks that the other has too, `lag` ticks later."""
    moved = one.astype(np.int64) + lag * _BINS
    near = moved[:, None] + _BINS * np.arange(-2, 3)
    found = other[np.searchsorted(other, near).clip(max=len(other) - 1)] == near
    shared = np.count_nonzero(found.any(axis=1))
    return shared / min(len(one), len(other)) if shared >= _LEAST_SHARED else 0.0


def _candidates(landmarks: Sequence[Array]) -> list[list[int]]:
    """Two recordings and a lag, where at least two of their keys agree on it."""
    keyed = [_keys(each) for each in landmarks]
    if not keyed:
        return []
    owners = np.repeat(np.arange(len(keyed), dtype=np.int32), [len(keys) for keys, _ in keyed])
    keys, ticks = map(np.concatenate, zip(*keyed, strict=True))
    order = np.argsort(keys, kind="stable")
    keys, ticks, owners = keys[order], ticks[order], owners[order]
    votes = []
    for step in range(1, _PARTNERS + 1):
        at = np.flatnonzero((keys[step:] == keys[:-step]) & (owners[step:] != owners[:-step]))
        pairs = owners[at].astype(np.int64) * len(keyed) + owners[at + step]
        votes.append((pairs << 28) + (1 << 27) + ticks[at + step] - ticks[at])
    cast = np.sort(np.concatenate(votes))
    counts = np.searchsorted(cast, cast + 2, "right") - np.arange(len(cast))
    agreed = np.flatnonzero(counts > 1)
    agreed = agreed[np.argsort(-counts[agreed], kind="stable")]
    pairs, lags = np.divmod(cast[agreed + counts[agreed] // 2], 1 << 28)
    best = np.sort(np.unique(pairs, return_index=True)[1])[: _PARTNERS * len(keyed)]
    return np.c_[*np.divmod(pairs[best], len(keyed)), lags[best] - (1 << 27)].tolist()


def _keys(landmarks: Array) -> tuple[Array, Array]:
    """Numbers for the shapes of triples of peaks, and their ticks. Copies choose the same ones."""
    ticks, bins = np.divmod(landmarks.astype(np.int32), _BINS)
    first = np.arange(len(ticks) - 4)[:, None]
    second, third = np.add(first, [1, 1, 2, 2]), np.add(first, [3, 4, 3, 4])
    shapes = (bins[first] * _BINS + bins[second]) * _BINS + bins[third]
    for later in (second, third):
        shapes = shapes * 64 + (ticks[later] - ticks[first]) // 3 % 64
    keys = shapes.ravel().astype(np.uint32) * np.uint32(2654435761)  # Knuth's scrambling
    chosen = np.argsort(keys)[:_KEYS]
    return keys[chosen], ticks[chosen // 4]
