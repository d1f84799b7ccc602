"""What a sound level meter and a third-octave analyser measure, as mean squares."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.blocks import rechunk
from workbench.dsp.meters.filter_bank import (
    FilterBank,
    band_filter,
    settled,
    smoothing,
    weighting_filter,
)
from workbench.dsp.meters.traces import Outline, Percentiles, Trace
from workbench.dsp.octaves import OctaveBands
from workbench.dsp.weighting import WEIGHTINGS, Weighting

FAST_S = 0.125
SLOW_S = 1.0
PERCENTS = (1, 5, 10, 50, 90, 95)
_STEP_S = 0.002
_STEPS_PER_CHUNK = 500
_STEPS_PER_GLANCE = 10

# Butterworth poles, drawn in so that a filter passes as much noise as the ideal band.
_BAND_PROTOTYPE = 3 / np.pi * np.exp(1j * np.pi * np.array([2 / 3, 1]))
_BAND_CHUNK_FRAMES = 2048
_LEAST_KURTOSIS_CYCLES = 40  # bandwidth times duration; with fewer, noise can pass for impacts


@dataclass(frozen=True)
class Levels:
    """Mean squares under one frequency weighting. `peak` is the square of the largest sample."""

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
    blocks: Iterable[Array], rate_hz: float, weightings: Sequence[Weighting] = WEIGHTINGS
) -> dict[Weighting, Levels]:
    """Measure a signal that has at least one sample."""
    step = max(1, round(rate_hz * _STEP_S))
    filters = [weighting_filter(weighting, rate_hz) for weighting in weightings]
    meters = {weighting: _Meter(step, rate_hz) for weighting in weightings}
    for weighted in settled(filters, blocks, rate_hz, step * _STEPS_PER_CHUNK):
        for meter, samples in zip(meters.values(), weighted.T, strict=True):
            meter.add(samples**2)
    return {weighting: meter.levels() for weighting, meter in meters.items()}


class _Meter:
    """Averages, time weightings and statistics of a squared signal."""

    def __init__(self, step: int, rate_hz: float) -> None:
        self._step = step
        self._averages = FilterBank([smoothing(s, rate_hz / step) for s in (FAST_S, SLOW_S)])
        self._outline = Outline(step / rate_hz)
        self._fast = Percentiles()
        self._start = self._energy = self._peak = 0.0
        self._frames = 0

    def add(self, squares: Array) -> None:
        starts = np.arange(0, len(squares), self._step)
        sums = np.add.reduceat(squares, starts)
        steps = sums / np.diff(starts, append=len(squares))
        if not self._frames:
            self._start = _opening_level(steps)
        weighted = np.maximum(self._averages(steps - self._start) + self._start, 0)
        self._outline.add(weighted)
        self._fast.add(weighted[:, 0])
        self._energy += float(sums.sum())
        self._peak = max(self._peak, float(squares.max()))
        self._frames += len(squares)

    def levels(self) -> Levels:
        trace = self._outline.trace()
        fast, slow = (Trace(values, trace.step_s) for values in trace.values.T)
        return Levels(
            equivalent=self._energy / self._frames,
            peak=self._peak,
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


def band_levels(blocks: Iterable[Array], rate_hz: float, bands: OctaveBands) -> BandLevels:
    """Filter a signal into bands that lie under half its rate."""
    filters = [
        band_filter(low, high, rate_hz, _BAND_PROTOTYPE)
        for low, high in zip(bands.edges_hz, bands.edges_hz[1:], strict=False)
    ]
    squares, fourths, frames = np.zeros(len(filters)), np.zeros(len(filters)), 0
    for outputs in settled(filters, blocks, rate_hz, _BAND_CHUNK_FRAMES):
        outputs *= outputs
        squares += outputs.sum(axis=0)
        fourths += np.einsum("nb,nb->b", outputs, outputs)
        frames += len(outputs)
    enough = np.diff(bands.edges_hz) * frames / rate_hz >= _LEAST_KURTOSIS_CYCLES
    kurtosis = np.where(enough, frames * fourths / squares**2, np.nan)
    return BandLevels(bands, squares / frames, kurtosis)
