"""Sensors, faults and their regions of doubt, to scale, on a car or on the user's photo."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import msgspec
import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.photo import Photo, pixels_of
from workbench.core.wording import joined
from workbench.drawing.spec import (
    Axis,
    Colour,
    Line,
    Mark,
    Picture,
    Plot,
    Points,
    Role,
    Shape,
    Symbol,
    Text,
)
from workbench.engine.faults.place import Location, Point
from workbench.plots import car

View = Literal["above", "side"]
_Metres = Annotated[float, msgspec.Meta(ge=-1000, le=1000)]
_AXES = {"above": (0, 1), "side": (0, 2)}
_MARGIN_M = 0.15
_PIN_PX = 15
_VAGUE_M = 0.5  # a region of doubt that reaches further would bury the others
_APART = 0.045  # of the plan's size, the least between two numbers
_OPEN = {
    "pair": "Two microphones give only a direction",
    "line": "A line of microphones cannot tell the direction around itself",
    "plane": "Microphones in one plane cannot tell its two sides apart",
}


class Plan(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What lies under the sensors. With `auto`, it is a car if they are laid out as in one."""

    outline: Literal["auto", "car", "none"] = "auto"
    photo: Photo | None = None  # from above; it takes the place of the outline
    width_m: Annotated[float, msgspec.Meta(ge=0.01, le=1000)] = 4.5  # of what the photo shows
    # The x and y of the photo's middle, or of the point between the car's front headrests.
    centre_m: tuple[_Metres, _Metres] = (0.0, 0.0)
    floor_m: _Metres = 0.0  # the z of the car's floor
    front: Literal["+x", "-x"] = "+x"
    driver: Literal["left", "right"] = "left"

    def shows_car(self, sensors_m: Mapping[str, Point]) -> bool:
        """Sensors in a car lie within its body, and on both sides of its centre line."""
        if self.photo or self.outline != "auto" or not sensors_m:
            return not self.photo and self.outline != "none"
        x, y = (np.array([*sensors_m.values()])[:, :2] - self.centre_m).T * self._facing
        inside = (car.LENGTH_M[0] < x) & (x < car.LENGTH_M[1]) & (np.abs(y) <= car.HALF_WIDTH_M)
        return bool(inside.all() and (y.min() < 0 < y.max() or len(y) == 1))

    @property
    def _facing(self) -> int:
        return 1 if self.front == "+x" else -1


@dataclass(frozen=True)
class Pin:
    """A fault on a plan."""

    number: str
    name: str
    location: Location
    colour: Colour
    clip: Clip | None = None


def plan_plot(
    sensors_m: Mapping[str, Point],
    pins: Sequence[Pin] = (),
    plan: Plan | None = None,
    view: View = "above",
    named: Collection[str] | None = None,
) -> Plot:
    """The plan from above, in x and y, or from the side, in x and z.

    `named` are the sensors whose names are written, if not all.
    """
    plan, axes = plan or Plan(), _AXES[view]
    ground = _ground(plan, sensors_m, view)
    places = {name: np.take(point, axes) for name, point in sensors_m.items()}
    marks = [*ground, *_faults(pins, axes, ground, places), *_sensors(places, named)]
    if ground and isinstance(ground[0], Picture):
        marks = [each for mark in marks for each in _rimmed(mark)]
    is_car = any(isinstance(mark, Shape) for mark in ground)
    ways = ("forwards", "to the left") if plan.front == "+x" else ("rearwards", "to the right")
    labels = [f"x, {ways[0]}", f"y, {ways[1]}", "z, up"] if is_car else ["x", "y", "z"]
    across, up = (Axis(labels[axis], "m") for axis in axes)
    title = "From above" if view == "above" else "From the side"
    return _to_scale(Plot(title, across, up, marks, plan_note(pins, axes, is_car)))


def line_plot(
    sensors_m: Mapping[str, Point], pins: Sequence[Pin], named: Collection[str] | None = None
) -> Plot:
    """What a line of microphones can fix: the place along it, and the distance from it."""
    (first, start), *_ = sensors_m.items()
    offsets = np.array([*sensors_m.values()]) - start
    direction = offsets[np.argmax(np.linalg.norm(offsets, axis=1))]
    direction = direction / np.linalg.norm(direction)

    def flat(points: Array | Point) -> Array:
        offset = np.asarray(points) - start
        along = offset @ direction
        away = np.linalg.norm(offset - along[..., None] * direction, axis=-1)
        return np.stack([along, away, np.zeros_like(along)], axis=-1)

    def flattened(pin: Pin) -> Pin:
        if not _is_placed(old := pin.location):
            return pin
        at, region, fixed = tuple(flat(_spot(old))), flat(old.region_m), (not _is_vague(old),) * 3
        return replace(pin, location=replace(old, position_m=at, region_m=region, fixed=fixed))

    pins = [*map(flattened, pins)]
    places = {name: flat(point)[:2] for name, point in sensors_m.items()}
    marks = [*_faults(pins, (0, 1), [], places), *_sensors(places, named)]
    axes = Axis(f"Along the line, from {first}", "m"), Axis("Distance from the line", "m")
    note = (
        "The microphones stand in a line. They fix a place along it and a distance from it, but "
        f"not the direction around it. {plan_note(pins, (0, 1))}"
    )
    return _to_scale(Plot("Around the line of microphones", *axes, marks, note.strip()))


def plan_note(pins: Sequence[Pin], axes: tuple[int, int], is_car: bool = False) -> str:
    """How to read the marks, and what they leave open."""
    drawn = _drawn(pins)
    said = ["Triangles are sensors."]
    said += ["A tinted area is a region of doubt: the source is likely in it."] * bool(drawn)
    if loose := [pin.location for pin in drawn if not _is_fixed(pin, axes)]:
        cause = _OPEN.get("" if _is_vague(loose[0]) else loose[0].layout, "The position is unsure")
        said.append(f"{cause}, so a square marks only one of the places that fit.")
    if lost := [pin.number or pin.name for pin in pins if all(pin is not d for d in drawn)]:
        said.append(f"There is no clear position for fault{'s' * (len(lost) > 1)} {joined(lost)}.")
    return " ".join(said + ["The car is a generic one."] * is_car)


def _is_placed(location: Location) -> bool:
    return bool(location.position_m or len(location.region_m))


def _is_vague(location: Location) -> bool:
    return (location.doubt_m or 0) > _VAGUE_M and not any(location.fixed)


def _drawn(pins: Sequence[Pin]) -> list[Pin]:
    """A fault whose position is vague is drawn only on a plan of its own."""
    placed = [pin for pin in pins if _is_placed(pin.location)]
    return placed if len(pins) == 1 else [pin for pin in placed if not _is_vague(pin.location)]


def _spot(location: Location) -> Array:
    """Its position, or if it has only a region, the point nearest to the middle of that."""
    if location.position_m:
        return np.array(location.position_m)
    offsets = location.region_m - location.region_m.mean(axis=0)
    return np.asarray(location.region_m[np.argmin(np.linalg.norm(offsets, axis=1))])


def _is_fixed(pin: Pin, axes: tuple[int, int]) -> bool:
    return all(pin.location.fixed[axis] for axis in axes)


def _ground(plan: Plan, sensors_m: Mapping[str, Point], view: View) -> list[Mark]:
    x, y = plan.centre_m
    if plan.photo and view == "above":
        wide, high = plan.width_m / 2, plan.width_m / 2 * plan.photo.height_px / plan.photo.width_px
        try:
            return [Picture(pixels_of(plan.photo), (x - wide, x + wide), (y - high, y + high))]
        except InputError:  # or the page on which it is chosen could not be shown
            return [Text(x, y, "The photo is damaged. Choose it again.", Role.WARNING, "centre")]
    if not plan.shows_car(sensors_m):
        return []
    if view == "above":
        parts, scale, shift = car.from_above(plan.driver == "left"), (plan._facing,) * 2, (x, y)
    else:
        parts, scale, shift = car.from_the_side(), (plan._facing, 1), (x, plan.floor_m)
    return [
        _shape([each * scale + shift for each in outlines], Role.MUTED, opacity)
        for outlines, opacity in parts
    ]


def _shape(outlines: Sequence[Array], colour: Colour, opacity: float) -> Shape:
    corners = np.vstack([np.vstack([each, (np.nan, np.nan)]) for each in outlines])
    return Shape(corners[:, 0], corners[:, 1], "", colour, opacity)


def _faults(
    pins: Sequence[Pin], axes: tuple[int, int], ground: Sequence[Mark], places: Mapping[str, Array]
) -> list[Mark]:
    """Regions under numbers. A number that would hide an earlier one stands beside its place."""
    pins = _drawn(pins)
    outlines = ((pin.location.outlines(axes), pin.colour) for pin in reversed(pins))
    marks: list[Mark] = [_shape(curves, colour, 0.25) for curves, colour in outlines if curves]
    spots = [np.take(_spot(pin.location), axes) for pin in pins]
    extents = [*(np.ravel(getattr(mark, "x", ())) for mark in (*ground, *marks)), *places.values()]
    across = np.hstack([0.0, *extents])
    apart_m, taken = _APART * max(np.nanmax(across) - np.nanmin(across), 2.0), list[Array]()
    for pin, spot in zip(pins, spots, strict=True):
        turns = np.pi / 4 * np.arange(8)
        around = [spot + 1.5 * apart_m * np.array([np.cos(t), np.sin(t)]) for t in turns]
        free = (at for at in (spot, *around) if all(np.hypot(*(at - t)) >= apart_m for t in taken))
        taken.append(at := next(free, spot))
        if at is not spot:
            marks.append(
                Line(np.array([spot[0], at[0]]), np.array([spot[1], at[1]]), colour=pin.colour)
            )
        symbol: Symbol = "circle" if _is_fixed(pin, axes) else "square"
        tip = f"{pin.name}. {pin.location.sentence}".strip()
        marks.append(
            Points(at[:1], at[1:], "", pin.colour, symbol, _PIN_PX, [tip], [pin.clip], [pin.number])
        )
    return marks


def _sensors(places: Mapping[str, Array], named: Collection[str] | None) -> list[Mark]:
    if not places:
        return []
    x, y = np.array([*places.values()]).T
    names = [
        Text(float(at[0]), float(at[1]), name, align="above")
        for name, at in places.items()
        if named is None or name in named
    ]
    # Names keep clear of markers that have a text, even an empty one.
    return [Points(x, y, "", Role.INK, "triangle", 7, list(places), texts=[""] * len(x)), *names]


def _rimmed(mark: Mark) -> list[Mark]:
    """A marker over a larger one of another colour, so that it shows on any photo."""
    if not isinstance(mark, Points):
        return [mark]
    colour = Role.WARNING if mark.colour is Role.INK else Role.INK
    grown = 7 if mark.symbol == "triangle" else 3
    return [Points(mark.x, mark.y, "", colour, mark.symbol, mark.size + grown), mark]


def _to_scale(plot: Plot) -> Plot:
    """With limits that hold every mark, and room for the names at the edge."""
    limits = []
    for side in "xy":
        values = np.hstack([np.empty(0), *(getattr(mark, side) for mark in plot.marks)])
        low, high = (np.nanmin(values), np.nanmax(values)) if len(values) else (-1, 1)
        limits.append((float(low) - _MARGIN_M, float(high) + _MARGIN_M))
    x, y = replace(plot.x, limits=limits[0]), replace(plot.y, limits=limits[1])
    return replace(plot, x=x, y=y, to_scale=True)
