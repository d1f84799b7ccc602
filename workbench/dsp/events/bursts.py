"""Finding the stretches of a recording that stand out from its background."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.events.chance import chance_limits
from workbench.dsp.events.tiles import (
    SILENT_POWER,
    TILE_FRAMES,
    Grid,
    background,
    beside_silence,
    tile_means,
)
from workbench.dsp.series import runs

QUICK_SPAN_S = 2.5  # the background of short tiles follows a changing road closely
SLOW_SPAN_S = 10.0  # that of the longest tile lets a squeak of 4 s stand out
EDGE_DB = 2.5  # in under half a second: faster than a car gathers speed
EMPTY_DB = -60.0  # from the A-weighted background: a band this quiet holds nothing
PLAIN_RATIO = 100.0  # a sound this far over its own bands is neither masked nor clatter
HEARD_SHARE = 0.6  # of some tile's limit must still be reached after masking
JOIN_S = 0.25  # the impacts of one rattle are closer than this
SECTION_FRAMES = 7680  # about a minute
CONTEXT_FRAMES = 768
MOST_PROMINENT_DB = 96.0  # over digital silence the ratio means nothing


@dataclass(frozen=True, eq=False)
class Burst:
    """Frames `first` to `last`, described at their strongest in one channel."""

    first: int
    last: int
    peak: int
    channel: int
    bands: tuple[int, int]  # the first and one past the last
    prominence_db: float  # over the background, in the tile that fits it best
    excess: float  # A-weighted power above the background
    under: Array  # [bands] the background


@dataclass(frozen=True, eq=False)
class _Scale:
    """One length of tile in one channel."""

    means: Array  # [tiles, frames]
    spreads: Array  # [tiles]
    hits: Array  # [frames] whether any tile stands out
    rises: Array  # [bands, frames] how much each band takes part in a hit
    excess: Array  # [frames]
    under: Array  # [bands, frames]


def threshold_for(deviations: float, seconds: float) -> float:
    """Raise a threshold meant for a minute, so that chance adds no more to a longer search."""
    return float(np.sqrt(deviations**2 + 2 * np.log(max(1.0, seconds / 60))))


def sections(powers: Iterable[Array]) -> Iterator[tuple[int, range, Array]]:
    """Regroup [channels, bands, frames] into overlapping sections.

    Yields each one's first frame, the frames that it answers for, and its power.
    """
    held: list[Array] = []
    offset = done = count = 0
    for power in powers:
        held.append(power)
        count += power.shape[2]
        # Half a section is held back, so that the last one is never a scrap.
        while count - done >= SECTION_FRAMES * 3 // 2:
            joined, stop = np.concatenate(held, axis=2), done + SECTION_FRAMES
            yield offset, range(done, stop), joined[:, :, : stop + CONTEXT_FRAMES - offset]
            held = [joined[:, :, stop - CONTEXT_FRAMES - offset :]]
            offset, done = stop - CONTEXT_FRAMES, stop
    if count > done:
        yield offset, range(done, count), np.concatenate(held, axis=2)


def find_bursts(
    power: Array, grid: Grid, threshold: float, masking_db: float, channel: int = 0
) -> list[Burst]:
    """The bursts in one channel's `power` [bands, frames], in order and not yet joined.

    A band quieter than `masking_db`, from the A-weighted background, counts for that much less.
    """
    quick = background(power, grid, QUICK_SPAN_S)
    slow = background(power, grid, SLOW_SPAN_S)
    # Where a running noise is cut to digital silence, the cut's own click is no event.
    cut = beside_silence(power) & (quick.sum(axis=0) > SILENT_POWER)
    power = np.where(cut, np.minimum(power, quick), power)
    scales = [
        *_scales(power, quick, grid, TILE_FRAMES[:-1], threshold, masking_db),
        *_scales(power, slow, grid, TILE_FRAMES[-1:], threshold, masking_db),
    ]
    _drop_swells(scales[-1])
    anywhere = np.any([scale.hits for scale in scales], axis=0)
    return [_burst(scales, slice(*run), channel) for run in runs(anywhere)]


def _scales(
    power: Array,
    under: Array,
    grid: Grid,
    lengths: Sequence[int],
    threshold: float,
    masking_db: float,
) -> Iterator[_Scale]:
    """A frame is a hit when chance would not give it, and louder bands do not mask it."""
    bands, live = len(under), under.sum(axis=0) > SILENT_POWER
    loudness = grid.a_weights @ under / grid.a_weights[:, None]
    floor = 10 ** (EMPTY_DB / 10) * loudness + SILENT_POWER
    under = under + floor
    heard = np.clip(under / (10 ** (masking_db / 10) * loudness + SILENT_POWER), 1 / PLAIN_RATIO, 1)
    # Narrow tiles are many, so each gets less of the chance of a false event.
    needed = np.sqrt(threshold**2 - 2 * np.log(np.diff(grid.tiles)[:, 0] / 4))
    tiled = tile_means((power + floor) / under, grid, lengths)
    for length, means in zip(lengths, tiled, strict=True):
        noise = grid.noise_spreads[TILE_FRAMES.index(length)]
        usual = means if live.all() else means[:, live]
        centres, spreads, limits = chance_limits(usual, length, noise, needed, PLAIN_RATIO)
        frames = np.flatnonzero((means > limits[:, None]).any(axis=0))
        rise, over = means[:bands, frames] - 1, means[:, frames] > limits[:, None]
        # A knock may be most distinct in masked bands, but unlike a mere tick it shows in others.
        audible = (centres + HEARD_SHARE * (np.cbrt(limits) - centres)) ** 3
        over &= (1 + grid.weights @ (rise * heard[:, frames]) > audible[:, None]).any(axis=0)
        scores = (np.cbrt(means[:, frames]) - centres[:, None]) / spreads[:, None]
        part = (grid.weights[(scores * over).argmax(axis=0)].T > 0) | (scores[:bands] > 3)
        hits, excess, rises = np.zeros_like(live), np.zeros(len(live)), np.zeros_like(under)
        hits[frames] = over.any(axis=0)
        excess[frames] = np.maximum(grid.a_weights @ (rise * part * under[:, frames]), 0)
        rises[:, frames] = (np.maximum(scores[:bands] - 1.5, 0) + 0.01) * part * hits[frames]
        yield _Scale(means, spreads, hits, rises, excess, under)


def _drop_swells(scale: _Scale) -> None:
    """A long sound starts and stops. One that only rises or fades is the background moving."""
    lag = 2 * TILE_FRAMES[-1]
    for start, stop in runs(scale.hits):
        tile = ((scale.means[:, start:stop].mean(axis=1) - 1) / scale.spreads).argmax()
        level = np.pad(scale.means[tile], lag, constant_values=1)[start : stop + 2 * lag] + 1e-9
        change_db = 10 * np.log10(level[lag:] / level[:-lag])
        scale.hits[start:stop] = min(change_db.max(), -change_db.min()) >= EDGE_DB


def _burst(scales: Sequence[_Scale], run: slice, channel: int) -> Burst:
    """Describe a run of hits by the tile that fits it best: long tiles smear a loud click."""
    fits = [(s.means[:, run] - 1) * s.hits[run] / s.spreads[:, None] for s in scales]
    length = int(np.argmax([fit.max() for fit in fits]))
    best = scales[length]
    tile, peak = np.unravel_index(fits[length].argmax(), fits[length].shape)
    rise = best.means[tile, run] - 1
    inside = rise >= rise[peak] / 2
    loudest = max(scale.excess[run].max() for scale in scales)
    inside |= scales[0].hits[run] & (scales[0].excess[run] > loudest * 1e-5)
    for scale, frames in zip(scales[1:], TILE_FRAMES[1:], strict=True):
        held = scale.hits[run] & (scale.excess[run] > loudest * 1e-5)
        for start, stop in runs(held):
            inside[start + frames // 2 + 1 : max(0, stop - frames // 2 - 1)] = True
    first, last = run.start + np.flatnonzero(inside)[[0, -1]]
    shares = np.cumsum(best.rises[:, run].sum(axis=1))
    low, high = np.searchsorted(shares, shares[-1] * np.array([0.05, 0.95]))
    return Burst(
        first=int(first),
        last=int(last),
        peak=int(run.start + peak),
        channel=channel,
        bands=(int(low), int(high) + 1),
        prominence_db=min(float(10 * np.log10(rise[peak] + 1)), MOST_PROMINENT_DB),
        excess=float(loudest),
        under=scales[-1].under[:, run.start + peak].copy(),
    )


def shifted(burst: Burst, frames: int) -> Burst:
    """The burst, counted from `frames` earlier."""
    return replace(
        burst, first=burst.first + frames, last=burst.last + frames, peak=burst.peak + frames
    )


def join(bursts: Iterable[Burst], grid: Grid, gains: Sequence[float] | None) -> list[Burst]:
    """One burst for each cluster in time, described by its loudest member.

    `gains` make the channels' powers comparable. Without them the most prominent member wins.
    """

    def strength(burst: Burst) -> float:
        return burst.excess * gains[burst.channel] if gains else burst.prominence_db

    joined: list[Burst] = []
    for burst in sorted(bursts, key=lambda each: each.first):
        if joined and (burst.first - joined[-1].last) * grid.hop_s <= JOIN_S:
            before = joined.pop()
            loudest = max(before, burst, key=strength)
            burst = replace(loudest, first=before.first, last=max(before.last, burst.last))
        joined.append(burst)
    return joined
