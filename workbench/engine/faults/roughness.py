"""Whether a drive shook the car as hard as those that had a fault, going by the road noise.

A smooth road, a slow drive and a parked car are all quiet enough to show a fault, and excite none.
"""

from collections.abc import Sequence

import numpy as np

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.dsp.events.lasting import LOW_HZ
from workbench.engine.faults import bands
from workbench.engine.faults.exposure import Exposure
from workbench.engine.faults.result import PROBE_STEPS, SPEED, Drive, Occurrence

SMOOTH_DB = 6.0  # under the road noise that the fault had at the same speed
SLOW_DB = 3.0  # with no speed to go by, under nearly all the road noise that it had
DEAF_DB = 15.0  # in the fault's own bands, beyond the change of the road noise
_ROAD = bands.CENTRES_HZ < LOW_HZ


def road_db(drives: Sequence[Drive], sensors: Sequence[Channel]) -> Array:
    """[steps] the level of the road noise, as a mean over the sensors."""
    return _steps(drives, [_level_db(_on(each, sensors), sensors) for each in drives])


def under_db(occurrences: Sequence[Occurrence], sensors: Sequence[Channel]) -> Array:
    """[events] the same beside each event. During a lasting noise, it would hold that noise."""
    return _level_db(bands.spectra(occurrences, sensors)[1], sensors)


def least_road_db(
    occurrences: Sequence[Occurrence],
    sensors: Sequence[Channel],
    exposure: Exposure,
    has_speed: bool,
) -> Array:
    """[steps] the road noise under which nothing shows that the fault would sound."""
    levels_db, steps = under_db(occurrences, sensors), len(exposure.hits)
    speeds = np.array([each.event.speed_kmh for each in occurrences], float)
    if not has_speed or not (known := np.isfinite(speeds)).any():
        return np.full(steps, np.quantile(levels_db, 0.1) - SLOW_DB)
    speeds, levels_db = speeds[known], levels_db[known]
    centred = speeds - speeds.mean()
    slope = max(centred @ levels_db / (centred @ centred + 1), 0)
    at = np.clip(np.nan_to_num(exposure.signals[SPEED]), speeds.min(), speeds.max())
    return np.asarray(np.median(levels_db - slope * speeds) + slope * at - SMOOTH_DB)


def is_deaf(
    occurrences: Sequence[Occurrence], drives: Sequence[Drive], sensors: Sequence[Channel]
) -> bool:
    """Whether these drives lack the fault's bands, as after a filter or at a lower rate."""
    power, under = bands.spectra(occurrences, sensors)
    usual, then = bands.typical(power, under), bands.typical(under, under)
    every = np.concatenate([_on(each, sensors) for each in drives])
    now = bands.typical(every, every)
    falls_db = bands.decibels(then) - bands.decibels(now)
    falls_db -= _level_db(then, sensors) - _level_db(now, sensors)
    own = usual / bands.masked(then, bands.weights_of(sensors)) * (then > 0)
    return bool(2 * own[falls_db > DEAF_DB].sum() > own.sum())


def _on(drive: Drive, sensors: Sequence[Channel]) -> Array:
    return bands.on_sensors(drive.background, drive, sensors, 1)


def _level_db(background: Array, sensors: Sequence[Channel]) -> Array:
    """Of [..., sensors, bands], over the sensors that are there."""
    levels = (background * bands.weights_of(sensors) * _ROAD).sum(axis=-1)
    there = np.maximum((levels > 0).sum(axis=-1), 1)
    return np.asarray((bands.decibels(levels) * (levels > 0)).sum(axis=-1) / there)


def _steps(drives: Sequence[Drive], probes: Sequence[Array]) -> Array:
    pairs = zip(drives, probes, strict=True)
    return np.concatenate([own.repeat(PROBE_STEPS)[: len(drive.is_open)] for drive, own in pairs])
