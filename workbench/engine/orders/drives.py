"""Recordings made ready to be set against a speed, like with like."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.core.signals import Signal
from workbench.core.units import Reference, reference
from workbench.dsp.rotation.shaft import Shaft
from workbench.engine.clips.sound import channels_of, open_clip
from workbench.engine.signals.job import signals_of
from workbench.engine.signals.result import Signals

MOST_OVERLAID = 8


@dataclass(frozen=True)
class Lack:
    """What a recording does not have, and why, so that the window can ask for it."""

    clip: Clip
    what: Literal["rpm", "road speed", "tyre size"]
    causes: tuple[str, ...] = ()


class Lacks(InputError):
    def __init__(self, message: str, lack: Lack | None = None) -> None:
        super().__init__(message)
        self.lack = lack


@dataclass(frozen=True, eq=False)
class Drive:
    """A clip on one of its sensors, with its signals."""

    clip: Clip
    sensors: tuple[str, ...]
    reference: Reference
    rate_hz: float
    span_s: tuple[float, float]
    signals: Signals

    def shaft(self) -> Shaft:
        try:
            return self.signals.needed_shaft()
        except InputError as error:
            raise Lacks(str(error), Lack(self.clip, "rpm", self._causes())) from None

    def speed(self) -> Signal:
        try:
            return self.signals.needed_speed()
        except InputError as error:
            raise Lacks(str(error), Lack(self.clip, "road speed", self._causes())) from None

    def _causes(self) -> tuple[str, ...]:
        return tuple(note.removeprefix(f"{self.clip.path}: ") for note in self.signals.notes)

    def extent(self, signal: Signal, what: str) -> tuple[float, float]:
        """A signal's lowest and highest value during the clip."""
        inside = (signal.times_s >= self.span_s[0]) & (signal.times_s <= self.span_s[1])
        values = np.append(signal.values[inside], signal.at(self.span_s))
        if np.isnan(values).all():
            raise InputError(
                f"{self.clip.path}: has no {what} from {self.span_s[0]:g} to {self.span_s[1]:g} s. "
                "Choose another part of it."
            )
        return float(np.nanmin(values)), float(np.nanmax(values))


def drives_of(clips: Sequence[Clip], progress: Progress) -> list[Drive]:
    """Each on its own channel, or else on the first one's loudest sensor if it has that too."""
    if not 0 < len(clips) <= MOST_OVERLAID:
        raise InputError(f"Choose 1 to {MOST_OVERLAID} recordings to overlay, not {len(clips):,}.")
    drives: list[Drive] = []
    for clip, share in progress.shares(clips):
        sensors = tuple(each.name for each in channels_of(clip, share) if each.is_sensor)
        if drives and not clip.channel and drives[0].clip.channel in sensors:
            clip = replace(clip, channel=drives[0].clip.channel)
        with open_clip(clip, share) as source:
            channel, rate_hz = source.calibrated, source.info.rate_hz
            span_s = source.start_s, source.start_s + source.duration_s
            if source.damage:
                share.warn(source.damage)
        # What a lack of rpm makes an error of is not also a warning.
        signals = signals_of(clip, share.muted())
        for note in signals.notes if signals.shaft else ():
            share.warn(note)
        clip = replace(clip, channel=channel.name)
        drives.append(Drive(clip, sensors, reference(channel.unit), rate_hz, span_s, signals))
        units = [each.reference.level_unit for each in (drives[0], drives[-1])]
        if units[0] != units[1]:
            raise InputError(
                f"{clip.path}: is in {units[1]}, and {clips[0].name} in {units[0]}. "
                "Calibrate them alike, or take one at a time."
            )
    return drives


def column_edges(extents: Sequence[tuple[float, float]], columns: int) -> Array:
    """About this many columns of a round width, which cover every extent."""
    low, high = float(np.min(extents)), float(np.max(extents))
    width = round_step(max(high - low, 1e-3 * abs(high), 1e-3) / columns)
    return np.arange(np.floor(low / width), np.floor(high / width) + 2) * width


def round_step(step: float) -> float:
    """The nearest of 1, 2, 2.5 and 5 times a power of ten."""
    steps = 10 ** np.floor(np.log10(step)) * np.array([1, 2, 2.5, 5, 10])
    return float(steps[np.abs(np.log(steps / step)).argmin()])
