"""How far short sounds stand out from their own drifting background.

Power in narrow bands is divided by its running median, then averaged over tiles of many widths
and lengths, so that one of them fits a click, a thump or a long tone. The cube root of such an
average is close to Gaussian (Wilson and Hilferty), so every tile is read in standard deviations.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import scipy

from workbench.core.arrays import Array
from workbench.dsp.frames import frame
from workbench.dsp.series import neighbours, running_median
from workbench.dsp.stft import hann
from workbench.dsp.weighting import weighting_power

FRAME_S = 0.016
TOP_HZ = 20_000.0
TOP_SHARE = 0.45  # of the rate: above it lies the edge of the anti-alias filter
BAND_STEP = 0.12  # about a sixth of an octave
TILE_BANDS = (1, 2, 4, 8, 16, 32)
TILE_FRAMES = (1, 3, 9, 27)
BLOCK_FRAMES = 16  # the background is followed in steps of this many frames
STEP_RATIO = 1.1  # of cube roots: 1.2 dB
SILENT_POWER = 1e-24


@dataclass(frozen=True, eq=False)
class Grid:
    """The frames, bands and tiles used at one sample rate."""

    rate_hz: float
    size: int  # samples in a frame; frames overlap by half
    edges: Array  # [bands + 1] FFT bins
    tiles: Array  # [tiles, 2] first band and one past the last; single bands come first
    weights: Array  # [tiles, bands] each row sums to 1
    noise_spreads: Array  # [lengths, tiles] standard deviations that Gaussian noise gives

    @property
    def hop(self) -> int:
        return self.size // 2

    @property
    def hop_s(self) -> float:
        return self.hop / self.rate_hz

    @cached_property
    def edges_hz(self) -> Array:
        return (self.edges - 0.5) * self.rate_hz / self.size

    @cached_property
    def centres_hz(self) -> Array:
        return (self.edges_hz[1:] + self.edges_hz[:-1]) / 2

    @cached_property
    def a_weights(self) -> Array:
        return weighting_power(self.centres_hz, "A").astype(np.float32)


@lru_cache
def grid_for(rate_hz: float) -> Grid:
    """The grid for a sample rate. Very low rates get longer frames, to keep some bands."""
    size = 2 * scipy.fft.next_fast_len(max(16, round(FRAME_S * rate_hz / 2)), real=True)
    top = int(size * min(TOP_SHARE, TOP_HZ / rate_hz))
    steps = [1]
    while steps[-1] < top:
        steps.append(steps[-1] + max(1, round(steps[-1] * BAND_STEP)))
    edges = np.array([*steps[:-1], top])
    bins = np.diff(edges)
    tiles = np.array(
        [
            (first, first + width)
            for width in sorted({min(width, len(bins)) for width in TILE_BANDS})
            for first in _tile_starts(len(bins), width)
        ]
    )
    band = np.arange(len(bins))
    # The root is a compromise: even weights suit dull thumps, weights by width suit bright clicks.
    weights = ((band >= tiles[:, :1]) & (band < tiles[:, 1:])) * np.sqrt(bins)
    weights = weights / weights.sum(axis=1, keepdims=True)
    spreads = _noise_spreads(np.repeat(weights / bins, bins, axis=1))
    return Grid(rate_hz, size, edges, tiles, weights.astype(np.float32), spreads)


def _tile_starts(bands: int, width: int) -> list[int]:
    return sorted({*range(0, bands - width + 1, max(1, width // 2)), bands - width})


def _noise_spreads(bin_weights: Array) -> Array:
    """From the squared correlations of Hann frames: 4/9 and 1/36 by bin, 1/36 by frame."""
    lagged = [
        (bin_weights[:, lag:] * bin_weights[:, : bin_weights.shape[1] - lag]).sum(axis=1)
        for lag in range(3)
    ]
    within = lagged[0] + 2 * 4 / 9 * lagged[1] + 2 / 36 * lagged[2]
    between = lagged[0] / 36 + 2 * (4 / (9 * np.pi)) ** 2 * lagged[1]
    frames = np.array(TILE_FRAMES)[:, None]
    variance = (frames * within + 2 * (frames - 1) * between) / frames**2
    return (np.sqrt(variance) / 3).astype(np.float32)


def band_power(samples: Array, grid: Grid) -> Array:
    """Mean squares [bands, frames]. Frame i covers samples i * hop to i * hop + size, inclusive."""
    # Differencing keeps road rumble from leaking up the spectrum; the last line undoes its tilt.
    frames = frame(np.diff(samples), grid.size, grid.hop)
    window = hann(grid.size)
    spectra = scipy.fft.rfft(frames * window, overwrite_x=True)[:, : grid.edges[-1]]
    power = np.add.reduceat(spectra.real**2 + spectra.imag**2, grid.edges[:-1], axis=1)
    tilt = (2 * np.sin(np.pi * grid.centres_hz / grid.rate_hz)) ** 2
    scale = 2 / (grid.size * np.sum(window**2) * tilt)
    return np.ascontiguousarray(power.T * scale[:, None].astype(np.float32))


def band_power_blocks(blocks: Iterable[Array], grid: Grid) -> Iterator[Array]:
    """Mean squares [channels, bands, frames] from blocks [samples, channels] of any size."""
    held = None
    for block in blocks:
        held = block.T if held is None else np.concatenate([held, block.T], axis=1)
        power = np.stack([band_power(channel, grid) for channel in held])
        held = held[:, power.shape[2] * grid.hop :]
        yield power


def background(power: Array, grid: Grid, span_s: float) -> Array:
    """Each band's running median [bands, frames]. It follows ramps and steps, but not sounds
    that last under half of `span_s`."""
    frames = power.shape[1]
    starts = np.arange(0, max(1, frames - BLOCK_FRAMES // 2), BLOCK_FRAMES)
    counts = np.diff(starts, append=frames).astype(np.float32)
    blocks = np.add.reduceat(np.cbrt(power), starts, axis=1) / counts
    reach = max(1, round(span_s / 2 / (BLOCK_FRAMES * grid.hop_s)))
    medians = running_median(blocks, reach)
    # The louder side of a step reaches a little past it, so that the step itself is no event.
    louder = neighbours(medians, 2).max(axis=2)
    levels = np.where(louder > STEP_RATIO * medians, louder, medians) ** 3
    return levels[:, np.minimum(np.arange(frames) // BLOCK_FRAMES, len(starts) - 1)]


def beside_silence(power: Array) -> Array:
    """Which frames are digital silence, or hold the click of a cut to it."""
    silent = np.pad(power.sum(axis=0) <= SILENT_POWER, 2)
    return np.any([silent[shift : shift + power.shape[1]] for shift in range(5)], axis=0)


def masking_floor(under: Array, grid: Grid, masking_db: float) -> Array:
    """A noise [bands, frames], `masking_db` from the A-weighted background and even over the bands.

    Added to both sides of a ratio, it keeps a tick in an empty band from counting for much.
    """
    weights = grid.a_weights
    share = 10 ** (masking_db / 10) / (len(weights) * weights[:, None])
    return share * (weights @ under) + SILENT_POWER


def tile_means(ratios: Array, grid: Grid, lengths: Sequence[int] = TILE_FRAMES) -> list[Array]:
    """Each tile's centred mean of `ratios` [tiles, frames], for some of TILE_FRAMES."""
    reach = max(lengths) // 2
    sums, means = np.pad(ratios, ((0, 0), (reach, reach)), constant_values=1), []
    for frames in TILE_FRAMES[: TILE_FRAMES.index(max(lengths)) + 1]:
        # Each length is three of the last. A running sum would lose quiet frames after loud ones.
        if third := frames // 3:
            middle = sums[:, third:-third]
            sums = sums[:, : -2 * third] + sums[:, 2 * third :]
            sums += middle
        if frames in lengths:
            first = reach - frames // 2
            means.append(grid.weights / frames @ sums[:, first : first + ratios.shape[1]])
    return means
