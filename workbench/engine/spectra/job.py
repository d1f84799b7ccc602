"""Mean spectra of recordings and of groups of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from workbench.core.arrays import Array
from workbench.core.attempts import attempt
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.parallel import parallel_map
from workbench.core.progress import SILENT, Progress
from workbench.core.units import reference
from workbench.dsp import spectrum as dsp
from workbench.dsp.frames import Framer
from workbench.dsp.weighting import WEIGHTINGS, weighting_power
from workbench.engine.clips.sound import OpenClip, open_clip
from workbench.engine.spectra.groups import Groups
from workbench.engine.spectra.result import (
    EQUALISED_UNIT,
    MOST_SPECTROGRAMS,
    History,
    MeanSpectrum,
    Spectra,
)

RESOLUTION_LIMITS_HZ = (0.1, 100.0)
MOST_CURVES = 200
MOST_BINS = 2_000_000
LEAST_FRAMES = 32
HISTORY_RESOLUTION_HZ = 25.0
HISTORY_COLUMNS = 800
_CLIPS_AT_ONCE = 64  # so that only this many fine spectra are ever held


@dataclass(frozen=True, eq=False)
class _Take:
    clip: Clip
    unit: str
    rate_hz: float
    density_db: Array
    spread_db: Array  # [2, bins]: the mean and the deviation of the segments' levels
    cells_db: Array
    duration_s: float
    totals_db: dict[str, float]
    gain_db: float
    channel: str  # empty for a file of one


class _Sum:
    """The running mean and deviation of spectra on one grid."""

    def __init__(self) -> None:
        self._takes: list[_Take] = []
        self._levels = self._squares = np.empty(0)

    def add(self, take: _Take) -> None:
        levels = take.density_db
        if not self._takes:
            self._levels, self._squares = np.zeros((2, len(levels)))
            self._own_spread_db = take.spread_db
        shared = slice(min(len(levels), len(self._levels)))
        self._levels = self._levels[shared] + levels[shared]
        self._squares = self._squares[shared] + levels[shared] ** 2
        self._takes.append(replace(take, density_db=np.empty(0), spread_db=np.empty(0)))

    def mean(self, name: str, group: str, resolution_hz: float) -> MeanSpectrum:
        takes, count = self._takes, len(self._takes)
        middle_db, deviation_db = self._own_spread_db
        if count > 1:
            middle_db = self._levels / count
            deviation_db = np.sqrt(
                np.maximum(self._squares - self._levels**2 / count, 0) / (count - 1)
            )
        cells_db = np.stack([take.cells_db for take in takes])
        cells_db[:, np.isnan(cells_db).any(axis=0)] = np.nan
        channels = Counter(take.channel for take in takes if take.channel)
        return MeanSpectrum(
            name,
            group,
            takes[0].unit,
            [take.clip for take in takes],
            min(take.rate_hz for take in takes),
            (dsp.FIRST_BIN + np.arange(len(self._levels))) * resolution_hz,
            self._levels / count,
            middle_db,
            deviation_db,
            cells_db,
            np.array([take.duration_s for take in takes]),
            {w: float(np.mean([take.totals_db[w] for take in takes])) for w in WEIGHTINGS},
            np.array([take.gain_db for take in takes]),
            channels=tuple(name for name, _ in channels.most_common()),
        )


def mean_spectra(
    groups: Groups,
    resolution_hz: float = dsp.RESOLUTION_HZ,
    equalise: bool = False,
    progress: Progress = SILENT,
) -> Spectra:
    """A curve for each group. A group whose recordings differ in unit gives one for each unit.

    `equalise` scales every recording to a total of 0 dB, which compares shapes in any units.
    A recording that cannot be used is left out, so there may be no curve at all.
    """
    _check(groups, resolution_hz)
    named = [(name, clip) for name, clips in groups.items() for clip in clips]
    sums: dict[tuple[str, str], _Sum] = defaultdict(_Sum)
    errors = []
    for batch, part in progress.batches(named, _CLIPS_AT_ONCE):
        own = part if len(batch) == 1 else part.quiet()
        work = partial(_take, resolution_hz=resolution_hz, equalise=equalise, progress=own)
        takes = parallel_map(attempt(work), [clip for _, clip in batch], part, "Spectra")
        for (name, _), take in zip(batch, takes, strict=True):
            if isinstance(take, InputError):
                errors.append(str(take))
            else:
                sums[name, take.unit].add(take)
    units = Counter(name for name, _ in sums)
    curves = [
        each.mean(name if units[name] == 1 else f"{name} ({unit})", name, resolution_hz)
        for (name, unit), each in sums.items()
    ]
    return Spectra(curves, errors)


def _check(groups: Groups, resolution_hz: float) -> None:
    low, high = RESOLUTION_LIMITS_HZ
    if not low <= resolution_hz <= high:
        raise InputError(
            f"A resolution of {resolution_hz:g} Hz is out of range. Give {low:g} to {high:g} Hz."
        )
    if not any(groups.values()):
        raise InputError("No recordings were given. Name files, folders or a manifest.")
    if len(groups) > MOST_CURVES:
        raise InputError(
            f"{len(groups):,} curves are too many to overlay. Choose at most {MOST_CURVES}, or "
            "group the recordings by class or condition."
        )


def _take(clip: Clip, resolution_hz: float, equalise: bool, progress: Progress) -> _Take:
    with open_clip(clip, progress) as source:
        rate_hz, channel = source.info.rate_hz, source.calibrated
        if source.stop - source.start < LEAST_FRAMES:
            raise InputError(
                f"{clip.path}: is too short for a spectrum. Give {LEAST_FRAMES} samples or more."
            )
        if not 16 <= rate_hz / resolution_hz <= 2 * MOST_BINS:
            suited_hz = np.clip(rate_hz / 1000, *RESOLUTION_LIMITS_HZ)
            raise InputError(
                f"{clip.path}: at {rate_hz:g} Hz, cannot be resolved to {resolution_hz:g} Hz. "
                f"Choose a resolution near {float(f'{suited_hz:.1g}'):g} Hz."
            )
        found = dsp.welch(_reported(source, progress), rate_hz, resolution_hz)
    if not found.duration_s:
        raise InputError(f"{clip.path}: is silent. Check the channel and the span.")
    level = reference(channel.unit)
    unit, gain_db = level.level_unit, level.offset_db + 20 * np.log10(abs(channel.scale))
    totals_db = dsp.decibels(
        _bin_weights(found.frequency_hz[1], len(found.density)) @ found.density
    )
    if equalise:
        unit, gain_db = EQUALISED_UNIT, -totals_db[WEIGHTINGS.index("Z")]
    # The bins lie on this grid already, unless the resolution does not divide the rate.
    grid_hz = np.arange(dsp.FIRST_BIN, np.ceil(rate_hz / 2 / resolution_hz)) * resolution_hz
    spread_db = found.middle_db + gain_db, found.deviation_db
    return _Take(
        clip,
        unit,
        rate_hz,
        dsp.decibels(np.interp(grid_hz, found.frequency_hz, found.density)) + gain_db,
        np.array([np.interp(grid_hz, found.frequency_hz, each) for each in spread_db]),
        dsp.decibels(dsp.cell_densities(found.frequency_hz, found.density)) + np.float32(gain_db),
        found.duration_s,
        dict(zip(WEIGHTINGS, (totals_db + gain_db).tolist(), strict=True)),
        float(gain_db),
        channel.name if len(source.info.channel_names) > 1 else "",
    )


@lru_cache(maxsize=8)
def _bin_weights(step_hz: float, bins: int) -> Array:
    """What each bin's density adds to the total power, [weightings, bins]."""
    widths_hz = step_hz * (np.arange(bins) >= dsp.FIRST_BIN)
    return np.array([weighting_power(np.arange(bins) * step_hz, w) * widths_hz for w in WEIGHTINGS])


def _reported(source: OpenClip, progress: Progress) -> Iterator[Array]:
    return progress.stream(source.blocks(), source.stop - source.start, "Spectra")


def with_histories(spectra: Spectra, progress: Progress = SILENT) -> Spectra:
    """The spectra, with the history of each curve's typical recording."""

    def completed(index: int) -> MeanSpectrum:
        curve = spectra.curves[index]
        made = partial(history, curve, curve.typical, progress=progress.quiet())
        sharp = curve.history or (made() if index < MOST_SPECTROGRAMS else None)
        # Coarser lines would smear tones over the valleys between them, and tilt the slope.
        fine = curve.fine_history or made(curve.resolution_hz)
        return replace(curve, history=sharp, fine_history=fine)

    curves = parallel_map(completed, range(len(spectra.curves)), progress, "Spectra")
    return replace(spectra, curves=curves)


def history(
    curve: MeanSpectrum,
    index: int,
    resolution_hz: float = HISTORY_RESOLUTION_HZ,
    peaks: bool = False,
    progress: Progress = SILENT,
) -> History:
    """One of a curve's recordings over time, on the curve's scale.

    The columns of a long recording hold the mean of their segments, or with `peaks` the highest.
    """
    clip = curve.clips[index]
    with open_clip(clip, progress) as source:
        rate_hz, frames = source.info.rate_hz, source.stop - source.start
        size = min(dsp.segment_size(rate_hz, resolution_hz), frames)
        hop = size // dsp.OVERLAP
        count = (frames - size) // hop + 1
        each = -(-count // HISTORY_COLUMNS)
        cells = _pooled(_cells(source, size, hop, progress), -(-count // each), each, peaks)
        start_s = source.start_s + (size - hop) / 2 / rate_hz
    cells[~(np.fmax.reduce(cells, axis=1) > dsp.FLOOR)] = np.nan
    cells[:, dsp.CELL_EDGES_HZ[1:] > curve.rate_hz / 2] = np.nan
    cells *= 10 ** (curve.gains_db[index] / 10)
    return History(clip, start_s, each * hop / rate_hz, cells.astype(np.float32))


def _cells(source: OpenClip, size: int, hop: int, progress: Progress) -> Iterator[Array]:
    framer, rate_hz = Framer(size, hop), source.info.rate_hz
    frequency_hz = np.fft.rfftfreq(size, 1 / rate_hz)
    for block in _reported(source, progress):
        yield dsp.cell_densities(frequency_hz, dsp.densities(framer(block), rate_hz))


def _pooled(blocks: Iterable[Array], columns: int, each: int, peaks: bool) -> Array:
    pooled, counts = np.zeros((columns, len(dsp.CELL_CENTRES_HZ))), np.zeros((columns, 1))
    pool, done = np.maximum if peaks else np.add, 0
    for cells in blocks:
        at = np.minimum((done + np.arange(len(cells))) // each, columns - 1)
        at, starts, sizes = np.unique(at, return_index=True, return_counts=True)
        pooled[at] = pool(pooled[at], pool.reduceat(cells, starts))
        counts[at, 0] += sizes
        done += len(cells)
    return pooled if peaks else pooled / np.maximum(counts, 1)
