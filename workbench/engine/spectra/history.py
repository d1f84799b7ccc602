"""Spectra of recordings over time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.parallel import parallel_map
from workbench.core.progress import SILENT, Progress
from workbench.dsp import spectrum as dsp
from workbench.dsp.frames import Framer
from workbench.engine.clips.sound import OpenClip
from workbench.engine.spectra.job import mean_spectra
from workbench.engine.spectra.result import MOST_SPECTROGRAMS, History, MeanSpectrum, Spectra
from workbench.engine.spectra.sensors import open_at_any_rate, sensor_blocks

HISTORY_RESOLUTION_HZ = 25.0
HISTORY_COLUMNS = 800

Take = tuple[MeanSpectrum, int]  # a curve, and the index of one of its recordings


def with_histories(spectra: Spectra, progress: Progress = SILENT) -> Spectra:
    """The spectra, with the history of each curve's typical recording."""
    drawn = spectra.curves[:MOST_SPECTROGRAMS]
    blunt = [(each, each.typical) for each in drawn if not each.history]
    sharp = iter(histories(blunt, HISTORY_RESOLUTION_HZ, progress=progress.part(0, 0.5)))
    curves = [replace(each, history=each.history or next(sharp)) for each in drawn]
    curves += spectra.curves[MOST_SPECTROGRAMS:]
    return replace(spectra, curves=_finely(curves, progress.part(0.5, 1)))


def followed(clip: Clip, progress: Progress = SILENT) -> MeanSpectrum:
    """The spectrum of the clip's chosen or loudest sensor, with what its slope over time needs."""
    with open_at_any_rate(clip, progress) as source:
        clip = source.on(source.channel).clip if len(source.info.channel_names) > 1 else clip
    found = mean_spectra({clip.name: [clip]}, progress=progress.part(0, 0.5))
    if not found.curves:
        raise InputError(found.errors[0])
    return _finely(found.curves, progress.part(0.5, 1))[0]


def _finely(curves: Sequence[MeanSpectrum], progress: Progress) -> list[MeanSpectrum]:
    # Coarser lines would smear tones over the valleys between them, and tilt the slope.
    lacking = [(each, each.typical) for each in curves if not each.fine_history]
    fine = iter(histories(lacking, curves[0].resolution_hz, progress=progress))
    return [replace(each, fine_history=each.fine_history or next(fine)) for each in curves]


def histories(
    takes: Sequence[Take], resolution_hz: float, peaks: bool = False, progress: Progress = SILENT
) -> list[History]:
    """Recordings over time, each on its curve's scale. A file's sensors are read together.

    The columns of a long recording hold the mean of their segments, or with `peaks` the highest.
    """
    files = defaultdict(list)
    for curve, index in takes:
        files[replace(curve.clips[index], channel="")].append((curve, index))
    own = progress if len(files) == 1 else progress.quiet()
    made = parallel_map(
        lambda each: _of_one_file(each, resolution_hz, peaks, own),
        list(files.values()),
        progress,
        "Spectra",
    )
    found = {take: history for each in made for take, history in each.items()}
    return [found[take] for take in takes]


def _of_one_file(
    takes: Sequence[Take], resolution_hz: float, peaks: bool, progress: Progress
) -> dict[Take, History]:
    found: dict[Take, History] = {}
    while left := {(c, at): c.clips[at] for c, at in takes if (c, at) not in found}:
        with open_at_any_rate(next(iter(left.values())), progress) as source:
            names = [each.name for each in source.info.channels]
            wanted = {
                take: source.info.channel_name(clip.channel or source.calibrated.name)
                for take, clip in left.items()
            }
            here = {take: names.index(name) for take, name in wanted.items() if name in names}
            pools = {index: _Pool(source, resolution_hz, peaks) for index in here.values()}
            for block in sensor_blocks(source, list(pools), progress):
                for pool, samples in zip(pools.values(), block, strict=True):
                    pool.add(samples)
        found |= {take: pools[index].history(*take) for take, index in here.items()}
    return found


class _Pool:
    """Gathers one channel's segments into columns."""

    def __init__(self, source: OpenClip, resolution_hz: float, peaks: bool) -> None:
        self._rate_hz, frames = source.info.rate_hz, source.stop - source.start
        size = min(dsp.segment_size(self._rate_hz, resolution_hz), frames)
        hop = size // dsp.OVERLAP
        count = (frames - size) // hop + 1
        self._each = -(-count // HISTORY_COLUMNS)
        self._start_s = source.start_s + (size - hop) / 2 / self._rate_hz
        self._step_s = self._each * hop / self._rate_hz
        self._framer, self._peaks = Framer(size, hop), peaks
        self._frequency_hz = np.fft.rfftfreq(size, 1 / self._rate_hz)
        self._cells = np.zeros((-(-count // self._each), len(dsp.CELL_CENTRES_HZ)))
        self._counts = np.zeros((len(self._cells), 1), int)

    def add(self, block: Array) -> None:
        densities = dsp.densities(self._framer(block), self._rate_hz)
        cells = dsp.cell_densities(self._frequency_hz, densities)
        at = (self._counts.sum() + np.arange(len(cells))) // self._each
        at, starts, sizes = np.unique(
            np.minimum(at, len(self._cells) - 1), return_index=True, return_counts=True
        )
        pool = np.maximum if self._peaks else np.add
        self._cells[at] = pool(self._cells[at], pool.reduceat(cells, starts))
        self._counts[at, 0] += sizes

    def history(self, curve: MeanSpectrum, index: int) -> History:
        cells = self._cells / (1 if self._peaks else np.maximum(self._counts, 1))
        cells[~(np.fmax.reduce(cells, axis=1) > dsp.FLOOR)] = np.nan
        cells[:, dsp.CELL_EDGES_HZ[1:] > curve.rate_hz / 2] = np.nan
        cells *= 10 ** (curve.gains_db[index] / 10)
        return History(curve.clips[index], self._start_s, self._step_s, cells.astype(np.float32))
