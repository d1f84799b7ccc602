"""What order tracking gives. Powers are mean squares over the square of their dB reference."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.units import Reference
from workbench.dsp.rotation.maps import FALLING, RISING, STEADY
from workbench.dsp.rotation.orders import Tracking
from workbench.dsp.rotation.shaft import Shaft
from workbench.project.result import Result

Against = Literal["rpm", "speed", "time"]
Direction = Literal["all", "run-up", "coast-down", "steady"]
Turning = Literal["engine", "wheel"]

DIRECTIONS: dict[Direction, int] = {"run-up": RISING, "coast-down": FALLING, "steady": STEADY}


@dataclass(frozen=True, eq=False)
class Maps:
    """Means over the time spent in each column, in one direction. NaN where none was."""

    seconds: float
    rpm: Array  # [columns]
    overall: Array  # [columns]
    by_order: Array  # [columns, orders]
    by_frequency: Array  # [columns, frequencies]
    mean: Array  # [orders], over all the time


@dataclass(frozen=True, eq=False)
class Frames:
    """A value for each frame. One that is NaN, but for its time, stands for a gap."""

    time_s: Array
    rpm: Array
    place: Array  # on the maps' axis
    direction: Array
    overall: Array
    cuts: Array  # [frames, the result's orders]


@dataclass(frozen=True, eq=False)
class Run:
    """One sensor of one recording."""

    clip: Clip
    sensors: tuple[str, ...]  # all that the recording has
    shaft: Shaft
    source: str  # of the speed: a tacho, a channel, a log or the sound
    frequencies_hz: Array
    maps: dict[Direction, Maps]  # `all`, and each direction that it has
    frames: Frames

    def moment_s(self, place: float, within: float, direction: Direction = "all") -> float | None:
        """The loudest moment `within` reach of a place on the maps' axis, or else the nearest."""
        frames = self.frames
        away = np.abs(frames.place - place)
        if direction != "all":
            away = np.where(frames.direction == DIRECTIONS[direction], away, np.nan)
        if np.isnan(away + frames.overall).all():
            return None
        near = away <= max(within, np.nanmin(away + 0 * frames.overall))
        return float(frames.time_s[np.nanargmax(np.where(near, frames.overall, np.nan))])


@dataclass(frozen=True, eq=False)
class Orders(Result):
    """The recordings share their orders, their axis and its columns."""

    runs: tuple[Run, ...]
    orders: tuple[float, ...]  # as asked for, or else the strongest first
    names: tuple[str, ...]  # what turns at each, if that is known
    tracking: Tracking
    turning: Turning
    against: Against
    edges: Array
    reference: Reference

    @property
    def centres(self) -> Array:
        return (self.edges[:-1] + self.edges[1:]) / 2

    @property
    def unit(self) -> str:
        """That of `values`."""
        return "%" if self.tracking.envelope_hz else self.reference.level_unit

    def values(self, power: Array) -> Array:
        """RMS levels in dB or, of an envelope, depths of modulation in %."""
        return 100 * np.sqrt(power) if self.tracking.envelope_hz else levels_db(power)


def levels_db(power: Array) -> Array:
    """Digital silence has no level."""
    return 10 * np.log10(np.where(power > 1e-20, power, np.nan))
