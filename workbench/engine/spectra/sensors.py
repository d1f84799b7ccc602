"""Reading all of a recording's sensors in one pass, and lining them up with another's."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.engine.clips.channels import open_channels
from workbench.engine.clips.matching import as_sensor, is_same
from workbench.engine.clips.sound import MAX_SAMPLE, OpenClip
from workbench.project.model_file import ModelSensor

Layout = tuple[ModelSensor, ...]


def aligned(layouts: Sequence[Layout]) -> list[list[int]]:
    """A place for each sensor of each layout. Those that share a place are the same sensor.

    Where no layout has a choice, as in mono files or on chosen channels, only the roles count.
    """
    lone = all(len(layout) == 1 for layout in layouts)
    known: list[set[ModelSensor]] = []

    def fits(sensor: ModelSensor, others: set[ModelSensor]) -> bool:
        return all(is_same(sensor, each) for each in others)

    places: dict[Layout, list[int]] = {}
    for layout in dict.fromkeys(layouts):
        taken = places[layout] = []
        for sensor in map(_bare, layout) if lone else layout:
            free = (at for at, each in enumerate(known) if at not in taken and fits(sensor, each))
            taken.append(place := next(free, len(known)))
            if place == len(known):
                known.append(set())
            known[place].add(sensor)
    return [places[layout] for layout in layouts]


def _bare(sensor: ModelSensor) -> ModelSensor:
    return ModelSensor(0, "", sensor.role, "")


def sensors_in(source: OpenClip) -> list[ModelSensor]:
    """What identifies each open sensor, whatever its calibration."""
    names, channels = source.info.channel_names, (source.info.channels[i] for i in source.sensors)
    return [replace(as_sensor(each, names.index(each.name) + 1), unit="") for each in channels]


@contextmanager
def open_at_any_rate(clip: Clip, progress: Progress) -> Iterator[OpenClip]:
    """A spectrum's cost is bounded by its resolution, so slow vibration needs no refusal."""
    with open_channels(clip, progress) as recording:
        yield OpenClip(clip, recording, progress)


def sensor_groups(clip: Clip, progress: Progress) -> Iterator[OpenClip]:
    """The clip, opened once for each rate at which it has sensors."""
    with open_at_any_rate(clip, progress) as source:
        yield source
    for group in () if clip.channel else source.info.groups:
        name = next((each.name for each in group if each.is_sensor), None)
        if name and group != source.info.channels:
            with open_at_any_rate(replace(clip, channel=name), progress) as other:
                channels = other.info.channels
                other.sensors = tuple(at for at, each in enumerate(channels) if each.is_sensor)
                yield other


def on_one_sensor(clips: Sequence[Clip], progress: Progress) -> list[Clip]:
    """The clips, with those that leave a choice put on the sensor that the first is heard on."""
    chosen, first = [], None
    for clip in clips:
        with open_at_any_rate(clip, progress) as source:
            own = dict(zip(source.sensors, sensors_in(source), strict=True))
            alike = [at for at, each in own.items() if first and is_same(first, each)]
            index = alike[0] if alike else source.channel
            if len(source.info.channel_names) > 1:
                clip, first = source.on(index).clip, first or own[index]
        chosen.append(clip)
    return chosen


def sensor_blocks(source: OpenClip, indices: Sequence[int], progress: Progress) -> Iterator[Array]:
    """Finite blocks [channels, frames] of these channels, as stored."""
    for block in progress.stream(source.all_channels(), source.stop - source.start, "Spectra"):
        chosen = block.T[list(indices)]
        if not np.abs(chosen).max(initial=0) < MAX_SAMPLE:
            raise InputError(
                f"{source.clip.path}: holds samples that are not finite numbers of a usual "
                "size. Export it again."
            )
        yield chosen
