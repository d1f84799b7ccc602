"""Loudness by Zwicker's method (ISO 532-1), and sharpness (DIN 45692), from pascals."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.blocks import rechunk, resampled
from workbench.dsp.meters.filter_bank import FilterBank, band_filter, smoothing
from workbench.dsp.meters.traces import ALL, Outline, Percentiles, Trace, Window

Field = Literal["free", "diffuse"]
FIELDS: tuple[Field, ...] = ("free", "diffuse")

RATE_HZ = 48000
BARK = np.arange(1, 241) / 10
_FRAME = 24  # samples between the 2 kHz frames of the model
_FRAMES_PER_STEP = 4  # results come every 2 ms
_STEP_S = _FRAME * _FRAMES_PER_STEP / RATE_HZ
_STEP_FRAMES = _FRAME * _FRAMES_PER_STEP
_REFERENCE_PA2 = 4e-10
_CENTRES_HZ = 10 ** (np.arange(14, 42) / 10)  # 25 Hz to 12.5 kHz
_PATTERN_COLUMNS = 512

# fmt: off
# The tables of Annex A. First, what the 11 lowest bands lose up to each level.
_LOW_RANGES_DB = np.array([45, 55, 65, 71, 80, 90, 100, 120])
_LOW_CORRECTIONS_DB = np.array([
    [-32, -24, -16, -10, -5, 0, -7, -3, 0, -2, 0],
    [-29, -22, -15, -10, -4, 0, -7, -2, 0, -2, 0],
    [-27, -19, -14, -9, -4, 0, -6, -2, 0, -2, 0],
    [-25, -17, -12, -9, -3, 0, -5, -2, 0, -2, 0],
    [-23, -16, -11, -7, -3, 0, -4, -1, 0, -1, 0],
    [-20, -14, -10, -6, -3, 0, -4, -1, 0, -1, 0],
    [-18, -12, -9, -6, -2, 0, -3, -1, 0, -1, 0],
    [-15, -10, -8, -4, -2, 0, -3, -1, 0, -1, 0],
])
# For each of the 20 critical bands.
_FIRST_THIRD_OCTAVES = np.array([0, 6, 9, *range(11, 28)])
_THRESHOLD_DB = np.array([30, 18, 12, 8, 7, 6, 5, 4] + [3] * 12)
_EAR_LOSS_DB = np.array([0] * 10 + [-0.5, -1.6, -3.2, -5.4, -5.6, -4, -1.5, 2, 5, 12])
_DIFFUSE_GAIN_DB = np.array(
    [0, 0, 0.5, 0.9, 1.2, 1.6, 2.3, 2.8, 3, 2, 0, -1.4, -2, -1.9, -1, 0.5, 3, 4, 4.3, 4])
_WIDTH_EXCESS_DB = np.array([
    -0.25, -0.6, -0.8, -0.8, -0.5, 0, 0.5, 1.1, 1.5, 1.7,
    1.8, 1.8, 1.7, 1.6, 1.4, 1.2, 0.8, 0.5, 0, -0.5])
_TOPS_BARK = np.array([
    0.9, 1.8, 2.8, 3.5, 4.4, 5.4, 6.6, 7.9, 9.2, 10.6, 12.3,
    13.8, 15.2, 16.7, 18.1, 19.3, 20.6, 21.8, 22.7, 23.6, 24])
# A specific loudness, then the upper slopes above it, after each of the first eight bands.
_SLOPE_TABLE = np.array([
    [21.5, 13, 8.2, 6.3, 5.5, 5.5, 5.5, 5.5, 5.5],
    [18, 9, 7.5, 6, 5.1, 4.5, 4.5, 4.5, 4.5],
    [15.1, 7.8, 6.7, 5.6, 4.9, 4.4, 3.9, 3.9, 3.9],
    [11.5, 6.2, 5.4, 4.6, 4, 3.5, 3.2, 3.2, 3.2],
    [9, 4.5, 3.8, 3.6, 3.2, 2.9, 2.7, 2.7, 2.7],
    [6.1, 3.7, 3, 2.8, 2.35, 2.2, 2.2, 2.2, 2.2],
    [4.4, 2.9, 2.3, 2.1, 1.9, 1.8, 1.7, 1.7, 1.7],
    [3.1, 2.4, 1.7, 1.5, 1.35, 1.3, 1.3, 1.3, 1.3],
    [2.13, 1.95, 1.45, 1.3, 1.15, 1.1, 1.1, 1.1, 1.1],
    [1.36, 1.5, 1.2, 0.94, 0.86, 0.82, 0.82, 0.82, 0.82],
    [0.82, 0.72, 0.67, 0.64, 0.63, 0.62, 0.62, 0.62, 0.62],
    [0.42, 0.59, 0.53, 0.51, 0.5, 0.42, 0.42, 0.42, 0.42],
    [0.3, 0.4, 0.33, 0.26, 0.24, 0.24, 0.22, 0.22, 0.22],
    [0.22, 0.27, 0.21, 0.2, 0.18, 0.17, 0.17, 0.17, 0.17],
    [0.15, 0.16, 0.15, 0.14, 0.12, 0.11, 0.11, 0.11, 0.11],
    [0.1, 0.12, 0.11, 0.1, 0.08, 0.08, 0.08, 0.08, 0.08],
    [0.035, 0.09, 0.08, 0.07, 0.06, 0.06, 0.06, 0.06, 0.05],
    [0, 0.06, 0.05, 0.03, 0.02, 0.02, 0.02, 0.02, 0.02],
])
# fmt: on
_FLOORS = _SLOPE_TABLE[:, 0].copy()
_SLOPES = _SLOPE_TABLE[:, np.clip(np.arange(len(_TOPS_BARK)), 1, 8)].copy()
_LOW_BANDS = _LOW_CORRECTIONS_DB.shape[1]
MAX_LOW_BAND_DB = int(_LOW_RANGES_DB[-1])


@dataclass(frozen=True)
class SteadyLoudness:
    """The loudness of one spectrum. `specific` is in sone/Bark at each of BARK."""

    sone: float
    specific: Array

    @property
    def phon(self) -> float:
        """The loudness level."""
        if self.sone >= 1:
            return 40 + 10 * float(np.log2(self.sone))
        return max(3.0, 40 * (self.sone + 0.0005) ** 0.35)

    @property
    def sharpness_acum(self) -> float | None:
        """The weighted centre of the specific loudness. What cannot be heard has none."""
        if self.sone <= 0:
            return None
        weights = 0.85 + 0.15 * np.exp(0.42 * np.maximum(BARK - 15.8, 0))
        return float(0.11 * np.sum(self.specific * weights * BARK) * 0.1 / self.sone)


@dataclass(frozen=True)
class Loudness:
    """Loudness over time, in sone, and the stationary loudness of the mean spectrum."""

    trace: Trace
    pattern: Trace  # specific loudness [points, BARK]
    highest: float
    exceeded: dict[int, float]  # for 5, 10, 50 and 90% of the time
    steady: SteadyLoudness
    beyond_range: bool  # a band below 280 Hz passed MAX_LOW_BAND_DB, where the method ends


def steady_loudness(third_octave_db: Array, field: Field = "free") -> SteadyLoudness:
    """The loudness of 28 third-octave levels, from 25 Hz to 12.5 kHz."""
    return _steady(10 ** (np.asarray(third_octave_db) / 10), field)


def loudness(
    blocks: Iterable[Array], rate_hz: float, field: Field = "free", kept: range = ALL
) -> Loudness:
    """Measure the frames `kept` of a sound pressure, at least 4 ms. Those before run it in."""
    from workbench.dsp.meters.loudness_loops import decay

    state = np.zeros((3, len(_THRESHOLD_DB)))
    integration = FilterBank([_interpolated_smoothing(0.0035), _interpolated_smoothing(0.07)])
    outline, pattern = Outline(_STEP_S), Outline(_STEP_S, _PATTERN_COLUMNS)
    steps = range(*(round(edge / rate_hz / _STEP_S) for edge in (kept.start, kept.stop)))
    percentiles, analyser = Percentiles(), _Analyser(steps)
    kept_sone, kept_specific = Window(steps), Window(steps)
    if rate_hz != RATE_HZ:  # a second at a time, since a low rate's block would grow vast
        blocks = resampled(rechunk(blocks, round(rate_hz)), rate_hz, RATE_HZ, dtype="float64")
    for chunk in rechunk(blocks, 250 * _STEP_FRAMES):
        if len(chunk) < _STEP_FRAMES:
            break
        core = _core_loudness(analyser.powers(chunk), field)
        decay(core, *state)
        total, specific = _spread(core, len(core) // _FRAMES_PER_STEP)
        sone = (integration(total) @ [0.47, 0.53])[::_FRAMES_PER_STEP]
        sone, specific = kept_sone(sone), kept_specific(specific)
        if len(sone):
            outline.add(sone)
            pattern.add(specific)
            percentiles.add(sone)
    percents = (5, 10, 50, 90)
    return Loudness(
        trace=outline.trace(),
        pattern=pattern.trace(),
        highest=percentiles.highest,
        exceeded=dict(zip(percents, percentiles.exceeded(*percents), strict=True)),
        steady=_steady(analyser.mean_power(), field),
        beyond_range=analyser.highest_low_power > 10 ** (MAX_LOW_BAND_DB / 10),
    )


class _Analyser:
    """The standard's third-octave filters and smoothing. Powers are relative to (20 µPa)²."""

    def __init__(self, steps: range) -> None:
        self._kept = Window(range(steps.start * _FRAMES_PER_STEP, steps.stop * _FRAMES_PER_STEP))
        self._bands = FilterBank(_band_filters())
        time_constants_s = 2 / (3 * np.minimum(_CENTRES_HZ, 1000))
        self._smoothing = FilterBank([_triple_smoothing(each) for each in time_constants_s])
        self._sum = np.zeros(len(_CENTRES_HZ))
        self._frames = 0
        self.highest_low_power = 0.0

    def powers(self, pascals: Array) -> Array:
        """Smoothed powers [frames, bands] at 2 kHz, for the whole steps in `pascals`."""
        whole = pascals[: len(pascals) - len(pascals) % _STEP_FRAMES]
        parts = []
        for part in rechunk([whole], 10 * _STEP_FRAMES):  # small enough to stay in the cache
            squares = self._bands(part)
            squares *= squares
            parts.append(self._smoothing.in_place(squares)[::_FRAME] / _REFERENCE_PA2)
        powers = np.concatenate(parts)
        kept = self._kept(powers)
        self._sum += kept.sum(axis=0)
        self._frames += len(kept)
        self.highest_low_power = float(kept[:, :_LOW_BANDS].max(initial=self.highest_low_power))
        return powers

    def mean_power(self) -> Array:
        return self._sum / self._frames


@cache
def _band_filters() -> list[Array]:
    """The standard's tabulated filters: Chebyshev, 20 dB down at their neighbours' centres."""
    poles = np.array([-0.21592 + 0.42127j, -0.43183])
    lows_hz, highs_hz = _CENTRES_HZ / 10**0.1, _CENTRES_HZ * 10**0.1
    highs_hz[-1] = 15617  # the last is narrower
    return [band_filter(*edges, RATE_HZ, poles) for edges in zip(lows_hz, highs_hz, strict=True)]


def _triple_smoothing(time_constant_s: float) -> Array:
    once = smoothing(time_constant_s, RATE_HZ)[0]
    return np.array([once, [once[0] ** 2, 0, 0, 2 * once[3], once[3] ** 2]])


def _interpolated_smoothing(time_constant_s: float) -> Array:
    """One section at 2 kHz that equals smoothing at 48 kHz of the linearly interpolated input."""
    keep = np.exp(-1 / (time_constant_s * RATE_HZ))
    weights = (1 - keep) * keep ** np.arange(_FRAME)
    older = weights @ np.arange(_FRAME) / _FRAME
    return np.array([[weights.sum() - older, older, 0, -(keep**_FRAME), 0]])


def _core_loudness(powers: Array, field: Field) -> Array:
    """Sone/Bark [frames, 20] in the critical bands, from third-octave powers, which it alters."""
    limits = 10 ** ((_LOW_RANGES_DB[:-1, None] - _LOW_CORRECTIONS_DB[:-1]) / 10)
    for band in range(_LOW_BANDS):
        ranges = np.searchsorted(limits[:, band], powers[:, band])
        powers[:, band] *= (10 ** (_LOW_CORRECTIONS_DB[:, band] / 10))[ranges]
    gain_db = (field == "diffuse") * _DIFFUSE_GAIN_DB - _EAR_LOSS_DB - _THRESHOLD_DB
    over = np.add.reduceat(powers, _FIRST_THIRD_OCTAVES, axis=1) * 10 ** (gain_db / 10)
    excitation = np.maximum(over * (over > 1) * 10 ** (-_WIDTH_EXCESS_DB / 10), 1)
    core = 0.0635 * 10 ** (0.025 * _THRESHOLD_DB) * (np.sqrt(np.sqrt(0.75 + excitation / 4)) - 1)
    # The threshold of hearing varies steeply within the lowest band.
    core[:, 0] *= np.minimum(0.4 + 0.32 * core[:, 0] ** 0.2, 1)
    return core


def _spread(core: Array, rows: int) -> tuple[Array, Array]:
    from workbench.dsp.meters.loudness_loops import spread

    total, specific = np.empty(len(core)), np.zeros((rows, len(BARK)))
    spread(core, _TOPS_BARK, _FLOORS, _SLOPES, total, specific)
    return total, specific


def _steady(powers: Array, field: Field) -> SteadyLoudness:
    total, specific = _spread(_core_loudness(powers[None], field), 1)
    return SteadyLoudness(float(total[0]), specific[0])
