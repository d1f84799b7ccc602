"""What a sound level meter and a third-octave analyser measure, as mean squares."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.blocks import rechunk
from workbench.dsp.meters.filter_bank import (
    FilterBank,
    settled,
    smoothing,
    third_octave_filter,
    weighting_filter,
)
from workbench.dsp.meters.traces import ALL, Outline, Percentiles, Trace, Window
from workbench.dsp.meters.true_peak import TruePeak
from workbench.dsp.octaves import OctaveBands
from workbench.dsp.weighting import WEIGHTINGS, Weighting

FAST_S = 0.125
SLOW_S = 1.0
OPENING_S = 1.0  # from which the level before a recording is estimated
PERCENTS = (1, 5, 10, 50, 90, 95)
_STEP_S = 0.002
_STEPS_PER_CHUNK = round(OPENING_S / _STEP_S)
_STEPS_PER_GLANCE = 10

_BAND_CHUNK_FRAMES = 2048
_LEAST_KURTOSIS_CYCLES = 40  # bandwidth times duration; with fewer, noise can pass for impacts


@dataclass(frozen=True)
class Levels:
    """Mean squares under one frequency weighting. `peak` is the square of the true peak."""

    equivalent: float
    peak: float
    fast_max: float
    slow_max: float
    exceeded: dict[int, float]  # by the Fast level, for each of PERCENTS of the time
    fast: Trace
    slow: Trace


@dataclass(frozen=True)
class BandLevels:
    """Each band's mean square, and its kurtosis: 3 for Gaussian noise and far more for impacts."""

    bands: OctaveBands
    power: Array
    kurtosis: Array


def sound_levels(
    blocks: Iterable[Array],
    rate_hz: float,
    weightings: Sequence[Weighting] = WEIGHTINGS,
    kept: range = ALL,
) -> dict[Weighting, Levels]:
    """Measure the frames `kept`, at least one. The meter runs in on those before them."""
    step = max(1, round(rate_hz * _STEP_S))
    filters = [weighting_filter(weighting, rate_hz) for weighting in weightings]
    meters = {weighting: _Meter(step, rate_hz, kept) for weighting in weightings}
    for weighted in settled(filters, blocks, rate_hz, step * _STEPS_PER_CHUNK):
        for meter, samples in zip(meters.values(), weighted.T, strict=True):
            meter.add(samples)
    return {weighting: meter.levels() for weighting, meter in meters.items()}


class _Meter:
    """Averages, time weightings and statistics of a signal."""

    def __init__(self, step: int, rate_hz: float, kept: range) -> None:
        self._step = step
        self._averages = FilterBank([smoothing(s, rate_hz / step) for s in (FAST_S, SLOW_S)])
        self._outline = Outline(step / rate_hz)
        self._fast = Percentiles()
        self._peak = TruePeak(kept)
        self._kept = Window(kept)
        self._kept_steps = Window(range(kept.start // step, -(-kept.stop // step)))
        self._start: float | None = None
        self._energy = 0.0
        self._frames = 0

    def add(self, samples: Array) -> None:
        squares = samples**2
        starts = np.arange(0, len(squares), self._step)
        sums = np.add.reduceat(squares, starts)
        steps = sums / np.diff(starts, append=len(squares))
        if self._start is None:
            self._start = _opening_level(steps)
        weighted = np.maximum(self._averages(steps - self._start) + self._start, 0)
        if len(weighted := self._kept_steps(weighted)):
            self._outline.add(weighted)
            self._fast.add(weighted[:, 0])
        self._peak.add(samples)
        squares = self._kept(squares)
        self._energy += float(squares.sum())
        self._frames += len(squares)

    def levels(self) -> Levels:
        trace = self._outline.trace()
        fast, slow = (Trace(values, trace.step_s) for values in trace.values.T)
        return Levels(
            equivalent=self._energy / self._frames,
            peak=self._peak.value**2,
            fast_max=self._fast.highest,
            slow_max=float(slow.values.max()),
            exceeded=dict(zip(PERCENTS, self._fast.exceeded(*PERCENTS), strict=True)),
            fast=fast,
            slow=slow,
        )


def _opening_level(steps: Array) -> float:
    """Where a meter that was already running would stand: at the level that the sound holds.

    Medians leave out a burst at the start, and the lower of two leaves out a sound that sets in.
    """
    glances = [part.mean() for part in rechunk([steps], _STEPS_PER_GLANCE)]
    return float(min(np.median(glances[:5]), np.median(glances)))


def band_levels(
    blocks: Iterable[Array], rate_hz: float, bands: OctaveBands, kept: range = ALL
) -> BandLevels:
    """Filter a signal into third octaves under half its rate, and measure the frames `kept`."""
    filters = [
        third_octave_filter(low, high, rate_hz)
        for low, high in zip(bands.edges_hz, bands.edges_hz[1:], strict=False)
    ]
    squares, fourths, frames = np.zeros(len(filters)), np.zeros(len(filters)), 0
    for outputs in map(Window(kept), settled(filters, blocks, rate_hz, _BAND_CHUNK_FRAMES)):
        outputs *= outputs
        squares += outputs.sum(axis=0)
        fourths += np.einsum("nb,nb->b", outputs, outputs)
        frames += len(outputs)
    enough = np.diff(bands.edges_hz) * frames / rate_hz >= _LEAST_KURTOSIS_CYCLES
    kurtosis = np.where(enough, frames * fourths / squares**2, np.nan)
    return BandLevels(bands, squares / frames, kurtosis)
