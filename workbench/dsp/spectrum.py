"""Welch spectra of a stream, their slope and their peaks."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.frames import Framer, frame, usable_band_hz
from workbench.dsp.series import local_peaks, neighbours
from workbench.dsp.windows import HANN, Windowing

RESOLUTION_HZ = 5.0
OVERLAP = 3  # segments that cover each sample: the fewest whose squared Hann windows add up flat
NOISE_BINS = 1.5  # the Hann window's equivalent noise bandwidth
FIRST_BIN = 2  # the window spreads an offset into the bins below
FLOOR = 1e-30
SLOPE_BAND_HZ = (100.0, 10_000.0)
LEAST_SLOPE_CELLS = 4

# Twelfth-octave cells from 1 Hz to 1 MHz. Every four make a standard third-octave band.
CELLS_A_DECADE = 40
CELL_EDGES_HZ = 10 ** (np.arange(6 * CELLS_A_DECADE + 1) / CELLS_A_DECADE)
CELL_CENTRES_HZ = np.sqrt(CELL_EDGES_HZ[:-1] * CELL_EDGES_HZ[1:])

_ENDS_MATTER_DB = 0.5
_FADE_S = 0.002
_LEAST_SIZE = 16


@dataclass(frozen=True, eq=False)
class Spectrum:
    """A one-sided power density, in the samples' unit squared per hertz."""

    frequency_hz: Array
    density: Array
    duration_s: float  # without digital silence; 0 if there is nothing else
    middle_db: Array  # the mean of the segments' levels, which for noise is 2.5 dB below `density`
    deviation_db: Array  # of the segments' levels; NaN with fewer than three


@dataclass(frozen=True, eq=False)
class Slope:
    """Straight lines through levels against log frequency. Each field has one entry a fit."""

    db_per_octave: Array
    level_at_1khz_db: Array
    r_squared: Array
    residual_db: Array  # the RMS distance from the line, which also judges a flat spectrum's fit


def decibels(power: Array) -> Array:
    """10 log10, finite in silence."""
    return 10 * np.log10(np.maximum(power, FLOOR))


def segment_size(rate_hz: float, resolution_hz: float) -> int:
    """The segment length that puts bins this far apart, so that all rates share one grid."""
    return max(round(rate_hz / resolution_hz), _LEAST_SIZE)


def densities(segments: Array, rate_hz: float, windowing: Windowing = HANN) -> Array:
    """The power density [segments, bins] of each windowed segment."""
    size = segments.shape[1]
    power = np.abs(windowing.spectra(segments))
    power *= power
    power *= 2 * size / (windowing.mean_square * rate_hz)
    power[:, 0] /= 2
    if size % 2 == 0:
        power[:, -1] /= 2
    return power


def welch(
    blocks: Iterable[Array], rate_hz: float, resolution_hz: float = RESOLUTION_HZ
) -> Spectrum:
    """The spectrum of a whole stream."""
    average = Welch(rate_hz, resolution_hz)
    for block in blocks:
        average.add(block)
    return average.spectrum()


class Welch:
    """The mean density of overlapping segments, leaving out digital silence.

    Whole segments give the two ends little weight. Where that would change the level, as for a
    knock at the very start or a sound shorter than a segment, segments run past the ends too.
    """

    def __init__(
        self, rate_hz: float, resolution_hz: float = RESOLUTION_HZ, windowing: Windowing = HANN
    ) -> None:
        self._rate_hz, self._size = rate_hz, segment_size(rate_hz, resolution_hz)
        self._hop, self._windowing = windowing.hop(self._size), windowing
        self._ends, self._framer = _Ends(self._size, self._hop), Framer(self._size, self._hop)
        self._total, self._logs, self._squares = np.zeros((3, self._size // 2 + 1))
        self._live = self._whole = 0

    def add(self, block: Array) -> None:
        """Take the next samples."""
        self._ends.add(block)
        power = densities(self._framer(block), self._rate_hz, self._windowing)
        self._whole += len(power)
        power = power[power[:, FIRST_BIN:].max(axis=1) > FLOOR]
        self._live += len(power)
        self._total += power.sum(axis=0)
        levels = np.log10(np.maximum(power, FLOOR, out=power), out=power)
        self._logs += levels.sum(axis=0, dtype=np.float64)
        self._squares += np.einsum("ij,ij->j", levels, levels, dtype=np.float64)

    def spectrum(self) -> Spectrum:
        """That of all the samples so far."""
        rate_hz, hop, live, total = self._rate_hz, self._hop, self._live, self._total
        sounding = self._ends.count - (self._whole - live) * hop
        ends = self._ends.segments(self._whole, round(_FADE_S * rate_hz))
        outer = densities(ends, rate_hz, self._windowing).sum(axis=0)
        density, complete = total / max(live, 1), (total + outer) * hop / max(sounding, 1)
        level_db, complete_db = (decibels(each[FIRST_BIN:].sum()) for each in (density, complete))
        if not live or abs(complete_db - level_db) > _ENDS_MATTER_DB:
            density = complete
        spread = np.maximum(self._squares - self._logs**2 / max(live, 1), 0)
        spread /= live - 1 if live > 2 else np.nan
        duration_s = sounding / rate_hz if density[FIRST_BIN:].max() > FLOOR else 0.0
        levels_db = 10 * self._logs / max(live, 1), 10 * np.sqrt(spread)
        frequency_hz = np.arange(len(total)) * rate_hz / self._size
        return Spectrum(frequency_hz, density, duration_s, *levels_db)


class _Ends:
    """Keeps a stream's first and last samples, for the segments that run past them."""

    def __init__(self, size: int, hop: int) -> None:
        self._size, self._hop = size, hop
        self._head = self._tail = np.empty(0, np.float32)
        self.count = 0

    def add(self, block: Array) -> None:
        self.count += len(block)
        self._head = np.concatenate([self._head, block[: self._size - len(self._head)]])
        self._tail = np.concatenate([self._tail, block[-self._size :]])[-self._size :]

    def segments(self, whole: int, fade: int) -> Array:
        """Those before and after the `whole` ones."""
        size, hop = self._size, self._hop
        if not self.count:
            return np.zeros((1, size), np.float32)
        early = round(size / hop) - 1
        before = early * hop
        head, tail = (_faded(each, fade) for each in (self._head, self._tail))
        if not whole:
            return frame(np.pad(head, (before, size - 1)), size, hop)
        tail = tail[len(tail) - (self.count - whole * hop) :]
        starts = frame(np.pad(head, (before, 0)), size, hop)[:early]
        return np.concatenate([starts, frame(np.pad(tail, (0, size - 1)), size, hop)])


def _faded(samples: Array, fade: int) -> Array:
    """Without its offset and its sharp ends, which would sound as clicks."""
    fade = min(fade, len(samples) // 8)
    ramp = np.sin(np.pi / 2 * (np.arange(fade) + 0.5) / max(fade, 1)) ** 2
    samples = samples - np.median(samples)
    samples[:fade] *= ramp
    samples[len(samples) - fade :] *= ramp[::-1]
    return samples


def cell_densities(frequency_hz: Array, density: Array) -> Array:
    """The mean of a density [..., bins] in each twelfth-octave cell. NaN beyond the spectrum."""
    step_hz, bins = float(frequency_hz[1]), len(frequency_hz)
    edges = CELL_EDGES_HZ / step_hz + 0.5  # in bins, of which number k covers k to k + 1
    inside = np.flatnonzero((edges[:-1] >= FIRST_BIN) & (edges[1:] < bins))
    cells = np.full((*density.shape[:-1], len(CELL_CENTRES_HZ)), np.nan, np.float32)
    if len(inside):
        edges = edges[inside[0] : inside[-1] + 2]
        whole = edges.astype(int)
        # Sums of whole bins, moved by the part of a bin that lies below each edge.
        sums = np.add.reduceat(density, whole, axis=-1, dtype=np.float64)[..., :-1]
        sums = sums * (np.diff(whole) > 0) + np.diff(density[..., whole] * (edges - whole))
        cells[..., inside] = np.maximum(sums / np.diff(edges), 0)
    return cells


def usual_slope_band_hz(rate_hz: float) -> tuple[float, float]:
    """100 Hz to 10 kHz, or as much of that as the rate records evenly."""
    high_hz = min(SLOPE_BAND_HZ[1], usable_band_hz(rate_hz))
    return min(SLOPE_BAND_HZ[0], high_hz / 10), high_hz


def fit_slope(
    levels_db: Array, band_hz: tuple[float, float], frequency_hz: Array = CELL_CENTRES_HZ
) -> Slope:
    """Fit levels [..., frequencies] by least squares, with every octave of the band alike.

    Fit a single frame by its bins: its cells of few bins would read lower than those of many.
    NaN is left out. The fit is NaN with under four levels, which as cells span a third-octave.
    """
    within = (band_hz[0] <= frequency_hz) & (band_hz[1] >= frequency_hz)
    levels = levels_db[..., within].astype(np.float64)
    octaves = np.log2(frequency_hz / 1000)
    octaves, widths, known = octaves[within], np.gradient(octaves)[within], np.isfinite(levels)
    levels[~known] = 0
    total = np.where(known.sum(axis=-1) >= LEAST_SLOPE_CELLS, known @ widths, np.nan)
    x, y = known @ (widths * octaves) / total, levels @ widths / total
    xx = known @ (widths * octaves**2) / total - x * x
    xy = levels @ (widths * octaves) / total - x * y
    yy = np.maximum(levels**2 @ widths / total - y * y, 1e-12)
    slope = xy / xx
    return Slope(slope, y - slope * x, slope * xy / yy, np.sqrt(np.maximum(yy - slope * xy, 0)))


def spectral_slope(spectrum: Spectrum, band_hz: tuple[float, float]) -> Slope:
    """The slope of a spectrum's density: 0 dB an octave for white noise and -3.01 for pink."""
    return fit_slope(decibels(cell_densities(spectrum.frequency_hz, spectrum.density)), band_hz)


def smoothed(frequency_hz: Array, values: Array, per_octave: int) -> Array:
    """The mean of evenly spaced lines over 1/`per_octave` octave about each. 0 leaves them."""
    if not per_octave:
        return values
    step_hz, reach = frequency_hz[1] - frequency_hz[0], 2 ** (0.5 / per_octave)
    low_hz = np.minimum(frequency_hz / reach, frequency_hz - step_hz / 2)
    high_hz = np.maximum(frequency_hz * reach, frequency_hz + step_hz / 2)
    edges = (np.stack([low_hz, high_hz], axis=1) - frequency_hz[0]) / step_hz + 0.5
    edges = np.clip(edges, 0, len(values))
    whole, padded = edges.astype(int), np.append(values, 0)
    # A running sum would lose the faint lines that follow loud ones.
    sums = np.add.reduceat(padded, whole.ravel())[::2] * (whole[:, 1] > whole[:, 0])
    parts = padded[whole] * (edges - whole)
    return (sums + parts[:, 1] - parts[:, 0]) / (edges[:, 1] - edges[:, 0])


def tone_at(
    frequency_hz: Array, density: Array, near_hz: float, reach_hz: float, lobe_bins: int = 2
) -> tuple[float, float]:
    """The frequency and power of the highest peak within reach, wherever it lies between bins."""
    step_hz = frequency_hz[1] - frequency_hz[0]
    near = np.flatnonzero(np.abs(frequency_hz - near_hz) <= max(reach_hz, step_hz))
    if not len(near):
        return np.nan, np.nan
    peak = near[np.argmax(density[near])]
    lobe = slice(max(peak - lobe_bins, 0), peak + lobe_bins + 1)
    power = float(density[lobe].sum())
    return float(density[lobe] @ frequency_hz[lobe]) / power, power * step_hz


def prominent_peaks(levels_db: Array, count: int, least_db: float = 6.0) -> Array:
    """The bins of the peaks that stand highest over the median of their neighbours."""
    if len(levels_db) < 3:
        return np.empty(0, int)
    peaks = local_peaks(levels_db)
    around = neighbours(levels_db, 15, "edge")[peaks]
    rises = levels_db[peaks] - np.median(around, axis=1)
    # Distortion and rounding make sharp lines that are far too faint to matter.
    rises[levels_db[peaks] < levels_db.max() - 80] = 0
    best = np.argsort(-rises)[:count]
    return peaks[best[rises[best] >= least_db]]
