"""The measurements by which a take is compared with good parts."""

from functools import lru_cache

import numpy as np
import scipy

from workbench.core.arrays import Array
from workbench.dsp.events.tiles import (
    BLOCK_FRAMES,
    SILENT_POWER,
    TILE_FRAMES,
    Grid,
    background,
    band_power,
    beside_silence,
    masking_floor,
    tile_means,
)
from workbench.dsp.frames import frame
from workbench.dsp.series import running_median, runs

SHORTEST_FRAMES = BLOCK_FRAMES
LENGTHS = 3  # of TILE_FRAMES; longer sounds show in the mean spectrum
RANKS = 3  # so that a good part's own clunk does not hide a lesser click
IMPULSE_MASKING_DB = -5.0
SPECTRUM_MASKING_DB = -30.0
BACKGROUND_S = 2.5
FINER = 8  # spectra for tones have this many bins to each of the grid's
DIP_FRAMES = 5  # about 40 ms
END_FRAMES = 15  # long enough to pass over a recorder's fade
RIPPLE_DB = 6.0  # a steady sound's level falls by less than this


def signature(samples: Array, grid: Grid) -> dict[str, Array] | None:
    """Vectors that describe a take, or None when too little of it holds sound.

    `level` is the A-weighted level in dB. `spectrum` (the median over time), `mean spectrum` and
    `tones` are in dB by band, and ignore gain. `texture` is the usual fluctuation in dB, by tile.
    `thumps` and `clicks` are the highest peaks of the low and the high tiles, in deviations, and
    `thumps at` and `clicks at` are their times in seconds. `dips` and `ends` are falls in level,
    as in `_dips` and `_ends`, and `dips at` and `ends at` are their times.
    """
    # One more frame ends with the take, so that its last moments are heard too.
    power = np.hstack([band_power(each, grid) for each in (samples, samples[-grid.size - 1 :])])
    kept = np.flatnonzero(~beside_silence(power))
    if len(kept) < SHORTEST_FRAMES:
        return None
    power = power[:, kept]
    mean = power.mean(axis=1)
    under = background(power, grid, BACKGROUND_S)
    floor = masking_floor(under, grid, IMPULSE_MASKING_DB)
    roots = np.cbrt(tile_means((power + floor) / (under + floor), grid, TILE_FRAMES[:LENGTHS]))
    scores = (roots / grid.noise_spreads[:LENGTHS, :, None]).reshape(-1, len(kept))
    blocks = _blocks(scores)
    usual = _median(blocks.mean(axis=2))
    peaks, frames = _highest_peaks(scores)
    texture = _median(np.sqrt(((blocks - usual[:, None, None]) ** 2).mean(axis=2)))
    heights, times_s = (peaks - usual).ravel(), (kept[frames.ravel()] + 1) * grid.hop_s
    low = _is_low(grid)
    weighted = grid.a_weights @ power
    dips, dip_frames = _dips(weighted)
    return {
        "level": 10 * np.log10([grid.a_weights @ mean + SILENT_POWER]),
        "spectrum": _shape_db(_median(_blocks(power).mean(axis=2)), grid),
        "mean spectrum": _shape_db(mean, grid),
        "tones": _tones_db(samples, mean, grid),
        "texture": 20 * np.log10(texture + 0.3)[np.tile(_is_wide(grid), LENGTHS)],
        "thumps": heights[low],
        "clicks": heights[~low],
        "thumps at": times_s[low],
        "clicks at": times_s[~low],
        "dips": dips,
        "ends": _ends(weighted),
        "dips at": (kept[dip_frames] + 1) * grid.hop_s,
        "ends at": (kept[[0, -1]] + 1) * grid.hop_s,
    }


@lru_cache
def bands_hz(grid: Grid) -> dict[str, Array]:
    """The lowest and highest frequency [values, 2] behind each value of a signature."""
    tiles = grid.edges_hz[grid.tiles]
    single, peaks = tiles[: len(grid.centres_hz)], np.tile(tiles, (RANKS * LENGTHS, 1))
    whole = grid.edges_hz[None, [0, -1]]
    return {
        "level": whole,
        "spectrum": single,
        "mean spectrum": single,
        "tones": single,
        "texture": np.tile(tiles[_is_wide(grid)], (LENGTHS, 1)),
        "thumps": peaks[_is_low(grid)],
        "clicks": peaks[~_is_low(grid)],
        "dips": whole.repeat(2 * RANKS, axis=0),
        "ends": whole.repeat(2, axis=0),
    }


def _is_wide(grid: Grid) -> Array:
    return grid.tiles[:, 1] - grid.tiles[:, 0] >= 4


@lru_cache
def _is_low(grid: Grid) -> Array:
    """Which peaks lie wholly in the lower half of the bands: below 1 to 2 kHz at audio rates."""
    return np.tile(grid.tiles[:, 1] <= len(grid.centres_hz) // 2 + 1, RANKS * LENGTHS)


def _blocks(values: Array) -> Array:
    """Whole blocks [rows, blocks, frames]."""
    count = values.shape[1] // BLOCK_FRAMES
    return values[:, : count * BLOCK_FRAMES].reshape(len(values), count, BLOCK_FRAMES)


def _median(values: Array) -> Array:
    """The mean of the middle fifth of each row: as robust as the median, and smoother."""
    skip = values.shape[1] * 2 // 5
    return np.sort(values, axis=1)[:, skip : values.shape[1] - skip].mean(axis=1)


def _shape_db(power: Array, grid: Grid) -> Array:
    level_db = 10 * np.log10(power + masking_floor(power[:, None], grid, SPECTRUM_MASKING_DB)[:, 0])
    return level_db - np.median(level_db - 10 * np.log10(np.diff(grid.edges)))


def _highest_peaks(scores: Array) -> tuple[Array, Array]:
    """The heights and frames [RANKS, rows] of each row's highest peaks, a block or more apart."""
    rows, left = np.arange(len(scores))[:, None], scores.copy()
    lowest = scores.min(axis=1, keepdims=True)
    heights, frames = [], []
    for _ in range(RANKS):
        peak = left.argmax(axis=1)[:, None]
        heights.append(left[rows, peak][:, 0])
        frames.append(peak[:, 0])
        around = np.clip(peak + np.arange(-BLOCK_FRAMES, BLOCK_FRAMES + 1), 0, left.shape[1] - 1)
        left[rows, around] = lowest
    return np.array(heights), np.array(frames)


def _level_db(power: Array, frames: int) -> Array:
    """The level of each stretch of so many frames."""
    return 10 * np.log10(np.convolve(power, np.ones(frames) / frames, "valid") + SILENT_POWER)


def _dips(power: Array) -> tuple[Array, Array]:
    """The depths beyond RIPPLE_DB of the deepest dips, then their lengths in dB; and their frames.

    There are RANKS of them, so that a good part's own pause does not hide a stall. A dip has sound
    on both sides, so the wait before and after a part runs is none.
    """
    level = _level_db(power, DIP_FRAMES)
    brim = np.minimum(np.maximum.accumulate(level), np.maximum.accumulate(level[::-1])[::-1])
    # The stretch between two clunks is no dip.
    depth = np.minimum(brim, np.quantile(level, 0.8)) - level - RIPPLE_DB
    found = [(0.0, 0.0, 0)] * RANKS
    # A dip ends only where the level is nearly back, so that a ragged one counts once.
    for start, stop in runs(depth > -RIPPLE_DB / 2):
        if len(deep := start + np.flatnonzero(depth[start:stop] > 0)):
            # Frames that are only just deep enough count for little, so that the length is smooth.
            frames = np.minimum(depth[deep] / RIPPLE_DB, 1).sum()
            length_db = 10 * np.log10(1 + frames / DIP_FRAMES)
            found.append((depth[deep].max(), length_db, deep[len(deep) // 2] + DIP_FRAMES // 2))
    depths, lengths, middles = zip(*sorted(found, reverse=True)[:RANKS], strict=True)
    return np.array(depths + lengths), np.array(middles * 2)


def _ends(power: Array) -> Array:
    """How far the start and the end lie below the median level, beyond RIPPLE_DB."""
    level = _level_db(power, END_FRAMES)
    return np.maximum(np.median(level) - level[[0, -1]] - RIPPLE_DB, 0)


def _tones_db(samples: Array, mean: Array, grid: Grid) -> Array:
    """How far the strongest line in each band rises above the spectrum around it."""
    size = FINER * grid.size
    frames = frame(np.diff(samples), size, size // 2) * np.hanning(size).astype(np.float32)
    spectra = scipy.fft.rfft(frames, overwrite_x=True)
    power = (spectra.real**2 + spectra.imag**2).mean(axis=0) + SILENT_POWER
    edges = FINER * grid.edges - FINER // 2
    lines = np.maximum.reduceat((power / running_median(power, 15))[: edges[-1]], edges[:-1])
    # A line in a band that is all but empty is too faint to hear.
    audible = mean / (mean + masking_floor(mean[:, None], grid, SPECTRUM_MASKING_DB)[:, 0])
    return 10 * np.log10(np.maximum(1 + (lines - 1) * audible, 1))
