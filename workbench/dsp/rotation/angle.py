"""Frames of equal angle, and a sound resampled on them (computed order tracking)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from workbench.core.arrays import Array
from workbench.core.signals import Signal
from workbench.dsp.frames import frame
from workbench.dsp.rotation.shaft import Shaft
from workbench.dsp.stft import OVERLAP

LEAST_RPM = 30.0  # a slower shaft counts as standing
BANDWIDTH = 0.45  # of the rate: what converters leave flat

_STEPS_A_TURN = 16  # between which the speed counts as constant
_BATCH_FRAMES, _BATCH_SAMPLES = 256, 1 << 17
_BATCH_SPEEDS = 1.4  # the ratio of speeds that one filter serves
_SKIRT = 1.25  # where the anti-aliasing filter has closed, relative to where it starts to
_OVERSAMPLING = 6  # samples a period, which leave a cubic spline's images 56 dB down at worst


@dataclass(frozen=True, eq=False)
class Batch:
    """Successive frames of `turns` each, at similar speeds."""

    times_s: Array  # at equal steps of angle, from the first frame's start to the last one's end
    steps: int  # in a frame; a multiple of 2 * OVERLAP
    turns: float

    def at(self, share: float) -> Array:
        """The time at which each frame has made this share of its turns."""
        return self.framed(self.times_s, 1)[:, round(share * self.steps)].copy()

    def framed(self, values: Array, extra: int = 0) -> Array:
        """Values, one a step, as [frames, steps + extra]."""
        return frame(values, self.steps + extra, self.steps // OVERLAP)

    @property
    def speeds_hz(self) -> Array:
        """Turns a second in each step."""
        return self.turns / self.steps / np.diff(self.times_s)


def running(shaft: Shaft) -> Shaft:
    """The shaft, with a gap wherever it all but stands."""
    rpm = np.where(shaft.rpm.values >= LEAST_RPM, shaft.rpm.values, np.nan)
    return Shaft(Signal(shaft.rpm.times_s, rpm), shaft.turns)


def batches(shaft: Shaft, span_s: Array, turns: float, rate_hz: float) -> Iterator[Batch]:
    """Every whole frame within a span that has no gap. Each overlaps the last by 3/4."""
    first, last = shaft.turns_at(span_s) + np.array([1e-6, -1e-6])  # clear of the gaps
    hop = 2 * max(4, int(np.ceil(turns * _STEPS_A_TURN / OVERLAP / 2)))
    steps = hop * OVERLAP
    total = int((last - first) / turns * OVERLAP) - OVERLAP + 1 if last > first else 0
    for done in range(0, total, _BATCH_FRAMES):
        count = min(_BATCH_FRAMES, total - done)
        numbers = done * hop + np.arange((count - 1) * hop + steps + 1)
        times_s = shaft.times_at(first + numbers * turns / steps)
        while len(times_s) > steps:
            rest = Batch(times_s, steps, turns)
            speeds = rest.framed(rest.speeds_hz)
            spread = np.maximum.accumulate(speeds.max(1)) / np.minimum.accumulate(speeds.min(1))
            brief = (rest.at(0) - times_s[0]) * rate_hz <= _BATCH_SAMPLES
            taken = np.count_nonzero(brief & (spread <= _BATCH_SPEEDS * spread[0]))
            yield Batch(times_s[: (taken - 1) * hop + steps + 1], steps, turns)
            times_s = times_s[taken * hop :]


def resampled_frames(
    spectrum: Array, rate_hz: float, start_s: float, batch: Batch, highest: float
) -> Array:
    """[frames, samples] at equal angles, with no aliases up to the order `highest`.

    `spectrum` is the forward-scaled transform of an even number of samples from `start_s` on.
    The sound is cut off above the highest order at the top speed, and then sampled so densely
    that at the lowest speed all that is left folds back above that order.
    """
    speeds_hz, duration_s = batch.speeds_hz, 2 * (len(spectrum) - 1) / rate_hz
    open_hz = min(highest * speeds_hz.max(), BANDWIDTH * rate_hz)
    closed_hz = min(open_hz * _SKIRT, rate_hz / 2)
    size = scipy.fft.next_fast_len(int(_OVERSAMPLING * open_hz * duration_s) + 1, real=True)
    bins = np.arange(int(closed_hz * duration_s), dtype=np.float32)
    skirt = np.clip((closed_hz - bins / duration_s) / (closed_hz - open_hz), 0, 1)
    gain = np.sin(np.pi / 2 * skirt) ** 2 / np.sinc(bins / size) ** 4  # undoes the spline's droop
    dense = scipy.fft.irfft(spectrum[: len(bins)] * gain.astype(np.float32), size, norm="forward")

    a_turn = closed_hz / speeds_hz.min() + min(highest, open_hz / speeds_hz.min())
    hop = scipy.fft.next_fast_len(int(a_turn * batch.turns / OVERLAP) + 1, real=True)
    step_hop = batch.steps // OVERLAP
    steps = np.arange((len(speeds_hz) // step_hop) * hop) * (step_hop / hop)
    places = (batch.times_s - start_s) * (size / duration_s)
    places = np.interp(steps, np.arange(len(places)), places)
    samples = scipy.ndimage.map_coordinates(dense, [places], mode="nearest", prefilter=False)
    return frame(samples, hop * OVERLAP, hop)


class Passing:
    """Spans of a stream of samples, none of which may start before the last one did."""

    def __init__(self, blocks: Iterable[Array]) -> None:
        self._blocks = iter(blocks)
        self._held: list[Array] = [np.empty(0, np.float32)]
        self._stop = 0

    def read(self, start: int, stop: int) -> Array:
        """The samples, or fewer if the stream ends first."""
        while self._stop < stop and (block := next(self._blocks, None)) is not None:
            self._stop += len(block)
            self._held = [*self._held, block] if self._stop > start else [block]
        held = np.concatenate(self._held) if len(self._held) > 1 else self._held[0]
        self._held = [held[max(len(held) - (self._stop - start), 0) :]]
        return self._held[0][: stop - start]
