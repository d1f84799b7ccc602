"""What turns in a vehicle and how fast, so that an order can be named."""

import re
from typing import Annotated, Literal

import msgspec

_Ratio = Annotated[float, msgspec.Meta(ge=0.01, le=100)]
_Name = Annotated[str, msgspec.Meta(min_length=1, max_length=60)]
_TYRE = re.compile(r"[A-Z]{0,2} ?(\d{3}) ?/ ?(\d\d)[ A-Z/-]{1,4}(\d\d(?:\.5)?)(?![\d.]).*", re.I)
_ROLLING = 3.05  # diameters that a loaded tyre rolls in one turn (ETRTO)
_GEAR_ERROR = 0.06  # tyres wear, and speedometers read high
_WHEEL_ERROR, _BELT_ERROR = 0.03, 0.01
_HARMONICS = 4


class Vehicle(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Any part may be left out. A gear's ratio is the engine's turns for one of its output."""

    cylinders: Annotated[int, msgspec.Meta(ge=1, le=24)] | None = None
    strokes: Literal[2, 4] = 4
    tyre: Annotated[str, msgspec.Meta(max_length=40)] = ""  # such as "205/55 R16"
    final_drive: _Ratio | None = None
    gears: Annotated[tuple[_Ratio, ...], msgspec.Meta(max_length=24)] = ()
    # Each part's turns for one of the engine.
    pulleys: Annotated[tuple[tuple[_Name, _Ratio], ...], msgspec.Meta(max_length=50)] = ()

    @property
    def firing_order(self) -> float | None:
        return self.cylinders and 2 * self.cylinders / self.strokes

    @property
    def circumference_m(self) -> float | None:
        """How far the vehicle goes in one turn of a wheel. None if `tyre` is no size."""
        if not (size := _TYRE.fullmatch(self.tyre.strip())) or not float(size[3]):
            return None
        width_mm, aspect, rim_in = map(float, size.groups())
        return _ROLLING * (2 * width_mm * aspect / 100 + 25.4 * rim_in) / 1000

    def wheel_rpm(self, speed_kmh: float) -> float | None:
        """How fast a wheel turns at this road speed."""
        return self.circumference_m and speed_kmh / 0.06 / self.circumference_m

    def gear_at(self, rpm: float, speed_kmh: float) -> int | None:
        """The gear in use, from 1. None if none fits, as with the clutch down."""
        wheel_rpm = self.wheel_rpm(speed_kmh)
        if not (wheel_rpm and self.final_drive and self.gears):
            return None
        errors = [abs(rpm / (wheel_rpm * self.final_drive * each) - 1) for each in self.gears]
        return errors.index(min(errors)) + 1 if min(errors) <= _GEAR_ERROR else None


def order_name(
    vehicle: Vehicle,
    order: float,
    against: Literal["engine", "wheel"] = "engine",
    rpm: float | None = None,
    speed_kmh: float | None = None,
    within: float = 0.05,
) -> str:
    """What turns at this order, such as `wheel, 1st order`, or nothing. Several are joined by `or`.

    `rpm` and `speed_kmh`, of one moment, tie the wheels to the engine. `within` is the order's
    own uncertainty.
    """
    engine = [("firing", vehicle.firing_order, 0.0)]
    engine += [(name, ratio, _BELT_ERROR) for name, ratio in vehicle.pulleys]
    wheels = [("wheel", 1.0, 0.0), ("propeller shaft", vehicle.final_drive, 0.0)]
    ratio, error = _overall_ratio(vehicle, rpm, speed_kmh)
    if against == "engine":
        parts = engine + [(n, per / ratio, e + error) for n, per, e in wheels if per and ratio]
        engine_order: float | None = order
    else:
        parts = [*wheels, *((n, per * ratio, e + error) for n, per, e in engine if per and ratio)]
        engine_order = ratio and order / ratio
    names = []
    for name, per, share in parts:
        count = round(order / per) if per else 0
        if per and 1 <= count <= _HARMONICS and abs(order - count * per) <= within + share * order:
            names.append(_named(name, count))
    if not names and engine_order and (halves := round(2 * engine_order)):
        slack = within if against == "engine" else (within / order + error) * engine_order
        names += [_named("engine", halves / 2)] * (abs(engine_order - halves / 2) <= slack)
    return " or ".join(names)


def _overall_ratio(
    vehicle: Vehicle, rpm: float | None, speed_kmh: float | None
) -> tuple[float | None, float]:
    """The engine's turns for one of a wheel, and the share by which that may be wrong."""
    if not (rpm and speed_kmh and rpm > 0 and speed_kmh > 0):
        return None, 0.0
    if vehicle.gears and vehicle.final_drive:
        gear = vehicle.gear_at(rpm, speed_kmh)
        return (vehicle.gears[gear - 1] * vehicle.final_drive if gear else None), 0.0
    wheel_rpm = vehicle.wheel_rpm(speed_kmh)
    return wheel_rpm and rpm / wheel_rpm, _WHEEL_ERROR


def _named(part: str, count: float) -> str:
    if count % 1:
        return f"{part}, order {count:g}"
    endings = {} if 11 <= count % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}
    nth = f"{count:g}{endings.get(int(count) % 10, 'th')}"
    if part == "firing":
        return part if count == 1 else f"{part}, {nth} harmonic"
    return f"{part}, {nth} order"
