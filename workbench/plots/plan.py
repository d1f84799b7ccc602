"""Sensors, faults and their regions of doubt, to scale, on a car or on the user's photo."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import msgspec
import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.photo import Photo, pixels_of
from workbench.core.wording import joined
from workbench.drawing.spec import Axis, Colour, Mark, Picture, Plot, Points, Role, Shape, Text
from workbench.engine.faults.place import Location, Point
from workbench.plots import car

View = Literal["above", "side"]
_Metres = Annotated[float, msgspec.Meta(ge=-1000, le=1000)]
_AXES = {"above": (0, 1), "side": (0, 2)}
_MARGIN_M = 0.15
_PIN_PX = 15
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
    name_sensors: bool = True,
) -> Plot:
    """The plan from above, in x and y, or from the side, in x and z."""
    plan, axes = plan or Plan(), _AXES[view]
    ground = _ground(plan, sensors_m, view)
    places = {name: np.take(point, axes) for name, point in sensors_m.items()}
    placed = _placed(pins)
    marks = [
        *ground,
        *_regions(placed, axes),
        *_pins(placed, axes),
        *_sensors(places, name_sensors),
    ]
    is_car = any(isinstance(mark, Shape) for mark in ground)
    ways = ("forwards", "to the left") if plan.front == "+x" else ("rearwards", "to the right")
    labels = [f"x, {ways[0]}", f"y, {ways[1]}", "z, up"] if is_car else ["x", "y", "z"]
    across, up = (Axis(labels[axis], "m") for axis in axes)
    title = "From above" if view == "above" else "From the side"
    return _to_scale(Plot(title, across, up, marks, plan_note(pins, axes, is_car)))


def line_plot(sensors_m: Mapping[str, Point], pins: Sequence[Pin]) -> Plot:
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
        at, region = tuple(flat(_spot(pin.location))), flat(pin.location.region_m)
        fixed = (True, True, True)
        return replace(
            pin, location=replace(pin.location, position_m=at, region_m=region, fixed=fixed)
        )

    placed = [flattened(pin) for pin in _placed(pins)]
    places = {name: flat(point)[:2] for name, point in sensors_m.items()}
    marks = [*_regions(placed, (0, 1)), *_pins(placed, (0, 1)), *_sensors(places, True)]
    axes = Axis(f"Along the line, from {first}", "m"), Axis("Distance from the line", "m")
    note = (
        "The microphones stand in a line. They fix a place along it and a distance from it, but "
        f"not the direction around it. {plan_note([*placed, *_unplaced(pins)], (0, 1))}"
    )
    return _to_scale(Plot("Around the line of microphones", *axes, marks, note.strip()))


def plan_note(pins: Sequence[Pin], axes: tuple[int, int], is_car: bool = False) -> str:
    """How to read the marks, and what they leave open."""
    placed = _placed(pins)
    loose = [pin for pin in placed if not _is_fixed(pin, axes)]
    said = ["A tinted area is a region of doubt: the source is likely in it."] * bool(placed)
    if loose:
        cause = _OPEN.get(loose[0].location.layout, "The sensors leave a coordinate open")
        said.append(f"{cause}, so a square marks only one of the places that fit.")
    if unplaced := _unplaced(pins):
        said.append(f"No position could be found for {joined([p.number for p in unplaced])}.")
    return " ".join(said + ["The car is a generic one."] * is_car)


def _placed(pins: Sequence[Pin]) -> list[Pin]:
    return [pin for pin in pins if pin.location.position_m or len(pin.location.region_m)]


def _unplaced(pins: Sequence[Pin]) -> list[Pin]:
    return [pin for pin in pins if not _placed([pin])]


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
        return [Picture(pixels_of(plan.photo), (x - wide, x + wide), (y - high, y + high))]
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


def _regions(pins: Sequence[Pin], axes: tuple[int, int]) -> list[Mark]:
    outlines = ((pin.location.outlines(axes), pin.colour) for pin in reversed(pins))
    return [_shape(curves, colour, 0.25) for curves, colour in outlines if curves]


def _pins(pins: Sequence[Pin], axes: tuple[int, int]) -> list[Mark]:
    """The worst is drawn last, and so on top."""
    return [
        Points(
            *np.take(_spot(pin.location), axes)[:, None],
            colour=pin.colour,
            symbol="circle" if _is_fixed(pin, axes) else "square",
            size=_PIN_PX,
            tips=[f"{pin.name}. {pin.location.sentence}".strip()],
            clips=[pin.clip],
            texts=[pin.number],
        )
        for pin in reversed(pins)
    ]


def _sensors(places: Mapping[str, Array], named: bool) -> list[Mark]:
    if not places:
        return []
    x, y = np.array([*places.values()]).T
    names = [Text(*at.tolist(), name, align="above") for name, at in places.items() if named]
    # Names keep clear of markers that have a text, even an empty one.
    return [Points(x, y, "", Role.INK, "triangle", 7, list(places), texts=[""] * len(x)), *names]


def _to_scale(plot: Plot) -> Plot:
    """With limits that hold every mark, and room for the names at the edge."""
    limits = []
    for side in "xy":
        values = np.hstack([np.empty(0), *(getattr(mark, side) for mark in plot.marks)])
        low, high = (np.nanmin(values), np.nanmax(values)) if len(values) else (-1, 1)
        limits.append((float(low) - _MARGIN_M, float(high) + _MARGIN_M))
    x, y = replace(plot.x, limits=limits[0]), replace(plot.y, limits=limits[1])
    return replace(plot, x=x, y=y, to_scale=True)
