"""Mean spectra of recordings and of groups of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TypeVar

import numpy as np

from workbench.core.arrays import Array
from workbench.core.attempts import attempt
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.processes import process_map
from workbench.core.progress import SILENT, Progress
from workbench.core.units import reference
from workbench.core.wording import listed
from workbench.dsp import spectrum as dsp
from workbench.dsp.weighting import WEIGHTINGS, weighting_power
from workbench.dsp.windows import HANN, Windowing
from workbench.engine.clips.matching import is_same
from workbench.engine.clips.sound import OpenClip
from workbench.engine.spectra.groups import Groups
from workbench.engine.spectra.result import EQUALISED_UNIT, MeanSpectrum, Spectra
from workbench.engine.spectra.sensors import (
    Layout,
    aligned,
    sensor_blocks,
    sensor_groups,
    sensors_in,
)
from workbench.project.model_file import ModelSensor

RESOLUTION_LIMITS_HZ = (0.1, 100.0)
MOST_CURVES = 200
MOST_BINS = 2_000_000
LEAST_FRAMES = 32
_CLIPS_AT_ONCE = 32  # so that only this many fine spectra are ever held

Key = TypeVar("Key")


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
    sensor: ModelSensor
    channel: str  # empty for a file of one


class _Sum:
    """The running mean and deviation of spectra on one grid."""

    def __init__(self, take: _Take) -> None:
        self._levels, self._squares = take.density_db, take.density_db**2
        self._own_spread_db = take.spread_db
        self._takes = [replace(take, density_db=np.empty(0), spread_db=np.empty(0))]

    def add(self, other: "_Sum") -> None:
        shared = slice(min(len(other._levels), len(self._levels)))
        self._levels = self._levels[shared] + other._levels[shared]
        self._squares = self._squares[shared] + other._squares[shared]
        self._takes += other._takes

    def mean(
        self, name: str, group: str, sensor: ModelSensor, resolution_hz: float
    ) -> MeanSpectrum:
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
            sensor,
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
    windowing: Windowing = HANN,
) -> Spectra:
    """A curve for each sensor of each group, and for each unit if its recordings differ in that.

    `equalise` scales every recording to a total of 0 dB, which compares shapes in any units.
    A recording that cannot be used is left out, so there may be no curve at all.
    """
    _check(groups)
    named = [(name, clip) for name, clips in groups.items() for clip in clips]
    sums: dict[str, _Sums] = defaultdict(dict)
    errors = []
    for batch, part in progress.batches(named, _CLIPS_AT_ONCE):
        work = attempt(
            partial(_takes, resolution_hz=resolution_hz, equalise=equalise, windowing=windowing)
        )
        found = process_map(work, [clip for _, clip in batch], part, "Spectra")
        for (name, _), each in zip(batch, found, strict=True):
            if isinstance(each, InputError):
                errors.append(str(each))
                continue
            layout, takes = each
            for take in takes:
                _gather(sums[name], (layout, take.sensor, take.unit), _Sum(take))
    curves = [curve for name, each in sums.items() for curve in _curves(name, each, resolution_hz)]
    return Spectra([replace(curve, windowing=windowing) for curve in curves], errors)


_Sums = dict[
    tuple[Layout, ModelSensor, str], _Sum
]  # by a recording's sensors, one of them, its unit


def _gather(sums: dict[Key, _Sum], key: Key, more: _Sum) -> None:
    if sums.setdefault(key, more) is not more:
        sums[key].add(more)


def _curves(group: str, sums: _Sums, resolution_hz: float) -> list[MeanSpectrum]:
    """A group's curves, in each of which only one sensor is averaged."""
    layouts = [layout for layout, _, _ in sums]
    merged: dict[tuple[int, str], _Sum] = {}
    sensors: dict[int, list[ModelSensor]] = defaultdict(list)
    for ((layout, sensor, unit), each), places in zip(sums.items(), aligned(layouts), strict=True):
        place = places[layout.index(sensor)]
        _gather(merged, (place, unit), each)
        sensors[place].append(sensor)
    units, curves = Counter(place for place, _ in merged), []
    for (place, unit), each in sorted(merged.items(), key=lambda item: item[0][0]):
        sensor = _common(sensors[place])
        name = f"{group}, {sensor.name}" if len(sensors) > 1 else group
        if sum(other[0].name == sensor.name for other in sensors.values()) > 1:
            name += f" ({sensor.role or sensor.number})"
        name += f" ({unit})" if units[place] > 1 else ""
        curves.append(each.mean(name, group, sensor, resolution_hz))
    return curves


def _common(sensors: Sequence[ModelSensor]) -> ModelSensor:
    """Events that were each chosen on their own channel are of no one sensor."""
    if all(is_same(sensors[0], each) for each in sensors):
        return sensors[0]
    return ModelSensor(0, "Various channels", sensors[0].role, "")


def _check(groups: Groups) -> None:
    if not any(groups.values()):
        raise InputError("No recordings were given. Name files, folders or a manifest.")
    if len(groups) > MOST_CURVES:
        raise InputError(
            f"{len(groups):,} curves are too many to overlay. Choose at most {MOST_CURVES}, or "
            "group the recordings by class or condition."
        )


def _takes(
    clip: Clip, progress: Progress, resolution_hz: float, equalise: bool, windowing: Windowing
) -> tuple[Layout, list[_Take]]:
    """A recording's sensors, and the spectrum of each that has one."""
    layout, takes, lacking = [], [], []
    for source in sensor_groups(clip, progress):
        ids = sensors_in(source)
        layout += ids
        if unsuited := _unsuited(source, resolution_hz):
            lacking.append((listed([each.name for each in ids]), unsuited))
            continue
        averages = [dsp.Welch(source.info.rate_hz, resolution_hz, windowing) for _ in ids]
        for block in sensor_blocks(source, source.sensors, progress):
            for average, samples in zip(averages, block, strict=True):
                average.add(samples)
        for index, sensor, average in zip(source.sensors, ids, averages, strict=True):
            if (found := average.spectrum()).duration_s:
                takes.append(_take(source.on(index), sensor, found, resolution_hz, equalise))
            else:
                lacking.append((sensor.name, "is silent. Check the channel and the span."))
    if not takes:
        raise InputError(f"{clip.path}: {lacking[0][1]}")
    for name, cause in lacking:
        progress.warn(f"{clip.path}: {name} is left out, as it {cause}")
    if len(layout) == 1:
        takes = [replace(takes[0], clip=clip)]
    return tuple(layout), takes


def _unsuited(source: OpenClip, resolution_hz: float) -> str:
    rate_hz = source.info.rate_hz
    if source.stop - source.start < LEAST_FRAMES:
        return f"is too short for a spectrum. Give {LEAST_FRAMES} samples or more."
    if not 16 <= rate_hz / resolution_hz <= 2 * MOST_BINS:
        suited_hz = float(f"{np.clip(rate_hz / 1000, *RESOLUTION_LIMITS_HZ):.1g}")
        can_suit = 16 <= rate_hz / suited_hz <= 2 * MOST_BINS
        return (
            f"has a sample rate of {rate_hz:,.10g} Hz, "
            f"and cannot be resolved to {resolution_hz:g} Hz. "
            + (f"Choose a resolution near {suited_hz:g} Hz." if can_suit else "Check the rate.")
        )
    return ""


def _take(
    source: OpenClip, sensor: ModelSensor, found: dsp.Spectrum, resolution_hz: float, equalise: bool
) -> _Take:
    rate_hz, channel = source.info.rate_hz, source.calibrated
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
        source.clip,
        unit,
        rate_hz,
        dsp.decibels(np.interp(grid_hz, found.frequency_hz, found.density)) + gain_db,
        np.array([np.interp(grid_hz, found.frequency_hz, each) for each in spread_db]),
        dsp.decibels(dsp.cell_densities(found.frequency_hz, found.density)) + np.float32(gain_db),
        found.duration_s,
        dict(zip(WEIGHTINGS, (totals_db + gain_db).tolist(), strict=True)),
        float(gain_db),
        sensor,
        channel.name if len(source.info.channel_names) > 1 else "",
    )


@lru_cache(maxsize=8)
def _bin_weights(step_hz: float, bins: int) -> Array:
    """What each bin's density adds to the total power, [weightings, bins]."""
    widths_hz = step_hz * (np.arange(bins) >= dsp.FIRST_BIN)
    return np.array([weighting_power(np.arange(bins) * step_hz, w) * widths_hz for w in WEIGHTINGS])
