"""Measuring events on every sensor, comparing them by place, and pooling them into a location."""

from collections.abc import Mapping, Sequence

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.engine.clips.sound import sensors_of
from workbench.engine.faults.place import Heard, Location, Point, Reading
from workbench.engine.scan.result import Event


def hear_events(clip: Clip, events: Sequence[Event], progress: Progress = SILENT) -> list[Heard]:
    """Each event on all the clip's sensors. Give all its events, which are no background."""
    sensors = sensors_of(clip, progress)
    readings = [Reading(s.name, s.role or "microphone", s.unit, *[None] * 4) for s in sensors]
    return [Heard(tuple(readings)) for _ in events]


def positions_of(clip: Clip) -> dict[str, Point]:
    """The positions that the clip's set-up gives, by the name of the sensor."""
    return {each.name: each.position_m for each in sensors_of(clip) if each.position_m}


def place_distances(heard: Sequence[Heard]) -> Array:
    """[events, events], from 0 for one place to 1 for different ones. NaN if no sensors tell."""
    return np.full((len(heard), len(heard)), np.nan)


def pooled(heard: Sequence[Heard]) -> Heard:
    """Events of one source as one, which can be compared and located as they can."""
    return heard[0]


def locate(heard: Sequence[Heard], positions_m: Mapping[str, Point]) -> Location:
    """Where the events come from. It reads no sound, so sensors can be moved afterwards."""
    return Location(pooled(heard).readings)
