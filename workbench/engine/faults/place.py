"""How each sensor heard an event, and where a fault is."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from workbench.core.arrays import Array
from workbench.core.setup import Role

Point = tuple[float, float, float]
# What the microphones with positions form. A pair gives a direction, and a line also the distance
# from it. A plane cannot tell its two sides apart.
Layout = Literal["none", "pair", "line", "plane", "space"]


@dataclass(frozen=True)
class Reading:
    """One sensor's view of an event, or the median over a fault's events. None is not known."""

    sensor: str
    role: Role
    unit: str
    excess_db: float | None  # over its own background; None if the sound is lost in that
    level_db: float | None  # re the unit's reference, with the background taken out
    arrival_ms: float | None  # after the first sensor
    coherence: float | None  # with the microphone that hears it best, which itself has None


@dataclass(frozen=True, eq=False)
class Heard:
    """One event as all the sensors heard it. It does not depend on their positions."""

    readings: tuple[Reading, ...]
    pairs: tuple[tuple[str, str], ...] = ()  # of microphones
    # Their cross-spectra, `packed`: `onsets` and `paths` locate it, and `phases` compare it.
    onsets: Array = field(default_factory=lambda: packed(np.zeros((0, 0))), repr=False)
    phases: Array = field(default_factory=lambda: packed(np.zeros((0, 0))), repr=False)
    paths: Array = field(default_factory=lambda: packed(np.zeros((0, 0))), repr=False)
    events: int = 1  # that were pooled


def packed(cross: Array) -> Array:
    """Cross-spectra [pairs, bins] as bytes [pairs, bins, 2], since a drive has thousands."""
    parts = np.stack([cross.real, cross.imag], axis=-1)
    return np.round(parts * (127 / (np.abs(parts).max(initial=0) or 1))).astype(np.int8)


def unpacked(parts: Array) -> Array:
    """The cross-spectra again, at a size of 1 so that no event drowns the rest."""
    cross = parts.astype(np.float32).view(np.complex64)[..., 0]
    return cross / (np.linalg.norm(cross) or 1)


def known(value: float) -> float | None:
    """A value as a `Reading` has it."""
    return round(float(value), 2) if np.isfinite(value) else None


@dataclass(frozen=True, eq=False)
class Location:
    """Where one event or a fault's events come from."""

    readings: tuple[Reading, ...] = ()  # in the order of the channels
    sentence: str = ""  # such as "First and strongest at Strut."
    nearest: str | None = None  # the sensor to name the place by
    layout: Layout = "none"
    # Where the layout leaves a choice, this is one of the places that fit equally well.
    position_m: Point | None = None
    fixed: tuple[bool, bool, bool] = (False, False, False)  # which of x, y and z the sensors fix
    doubt_m: float | None = None  # how far the region reaches, in what the sensors can fix
    # The region of doubt, with all that the layout leaves open, as the centres of cubes [n, 3].
    region_m: Array = field(default_factory=lambda: np.zeros((0, 3)), repr=False)
    cell_m: float = 0.0  # the side of those cubes

    def covers(self, point_m: Point) -> bool:
        """Whether a point lies in the region of doubt."""
        return bool((np.abs(self.region_m - point_m).max(axis=1) <= self.cell_m / 2).any())

    def outlines(self, axes: tuple[int, int] = (0, 1)) -> list[Array]:
        """The region of doubt in a plane, by default from above, as closed curves [n, 2]."""
        from contourpy import contour_generator

        if not len(self.region_m):
            return []
        points = self.region_m[:, axes]
        corner = points.min(axis=0) - 3 * self.cell_m
        cells = np.round((points - corner) / self.cell_m).astype(int)
        inside = np.zeros(cells.max(axis=0) + 4)
        inside[tuple(cells.T)] = 1
        for axis in (0, 1):
            inside = (np.roll(inside, 1, axis) + 2 * inside + np.roll(inside, -1, axis)) / 4
        curves = contour_generator(z=inside.T).lines(0.4)
        return [corner + self.cell_m * np.asarray(each) for each in curves]
