"""Order tracking of one or several recordings, in a pass or two of constant memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import msgspec
import numpy as np

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.signal_settings import amended
from workbench.core.signals import Signal
from workbench.core.vehicle import Vehicle, order_name
from workbench.dsp.rotation.angle import BANDWIDTH
from workbench.dsp.rotation.maps import Map, strongest_orders
from workbench.dsp.rotation.orders import LOBE_BINS, Tracking
from workbench.dsp.rotation.shaft import Shaft
from workbench.dsp.weighting import Weighting
from workbench.engine.orders.drives import Drive, Lack, Lacks, column_edges, drives_of, round_step
from workbench.engine.orders.passes import Pass
from workbench.engine.orders.result import (
    Against,
    Orders,
    Run,
    Turning,
)
from workbench.engine.settings import about
from workbench.engine.signals.job import signals_of

MOST_BINS, MOST_CUTS, FOUND_ORDERS = 4000, 24, 6
_COLUMNS: dict[Against, int] = {"rpm": 160, "speed": 160, "time": 500}
_FREQUENCY_ROWS = 400
_STEADY_RATIO = 1.1  # of the highest speed to the lowest
_AXES = {"Automatic": "auto", "rpm": "rpm", "Road speed": "speed", "Time": "time"}
_WEIGHTINGS = {"Z (none)": "Z", "A": "A", "C": "C"}


def track_orders(
    clips: Sequence[Clip],
    orders: Annotated[
        Sequence[float],
        about("An order to cut. With none, the strongest are found", 0.02, 500, flag="--order"),
    ] = (),
    *,
    against: Annotated[
        Literal["auto", "rpm", "speed", "time"],
        about("The axis. Left to itself, it is time if the speed is steady", options=_AXES),
    ] = "auto",
    of: Annotated[Turning, about("Whose turns the orders count", label="Orders of")] = "engine",
    weighting: Annotated[Weighting, about("Of frequency", options=_WEIGHTINGS)] = "Z",
    envelope: Annotated[
        bool, about("Track how a high band is modulated, which ties a rattle or tick to a shaft")
    ] = False,
    cylinders: Annotated[
        int | None,
        about(
            "Names the firing order, which gives the rpm if nothing else does",
            1,
            24,
            advanced=True,
            lowest="From the set-up",
        ),
    ] = None,
    highest: Annotated[
        int, about("The highest order in the map", 1, 500, label="Highest order", advanced=True)
    ] = 20,
    resolution: Annotated[
        float, about("In orders. A frame lasts one turn divided by this", 0.01, 1, advanced=True)
    ] = 0.125,
    high_hz: Annotated[
        float | None,
        about("The top of the frequency map", 10, 1e6, label="Highest frequency", advanced=True),
    ] = None,
    band_hz: Annotated[
        tuple[float, float],
        about("Whose envelope is tracked", 0, 1e6, label="Envelope band (Hz)", advanced=True),
    ] = (1000.0, 8000.0),
    between: Annotated[
        tuple[float, float] | None,
        about("Use only this range of the axis, such as 2700 to 3300 rpm", advanced=True),
    ] = None,
    progress: Progress = SILENT,
) -> Orders:
    """Maps and cuts of each recording's orders, against rpm, road speed or time."""
    orders = tuple(dict.fromkeys(orders))
    tracking = Tracking(
        max((highest, *orders)), resolution, weighting, envelope_hz=band_hz if envelope else None
    )
    _check(tracking, orders, between)
    first = progress.part(0, 0.5)
    if cylinders and of == "engine":
        clips = [_with_rpm(clip, cylinders, first.quiet()) for clip in clips]
    drives = drives_of(clips, first)
    shafts = [_wheel(each) if of == "wheel" else each.shaft() for each in drives]
    extents = [each.extent(shaft.rpm, "rpm") for each, shaft in zip(drives, shafts, strict=True)]
    axis: Against = "speed" if of == "wheel" else "rpm"
    if against != "auto":
        axis = against
    elif np.max(extents) < _STEADY_RATIO * np.min(extents) and not between:
        axis = "time"
    passes = [
        Pass(each, shaft, _signal(axis, each, shaft))
        for each, shaft in zip(drives, shafts, strict=True)
    ]
    edges = column_edges([between] if between else [p.extent() for p in passes], _COLUMNS[axis])
    top_hz = min(
        high_hz or max(tracking.highest * np.max(extents) / 60, 10),
        *(BANDWIDTH * each.rate_hz for each in drives),
    )
    mapping = replace(tracking, resolution_hz=max(round_step(top_hz / _FREQUENCY_ROWS), 1))
    rpm_edges = column_edges(extents, _COLUMNS["rpm"])
    mapped = [
        each.mapped(mapping, orders, edges, rpm_edges, top_hz, share)
        for each, share in progress.part(0.5, 1 if orders else 0.8).shares(passes)
    ]
    runs = [run for run, _ in mapped]
    if not orders and (orders := _strongest([picture for _, picture in mapped], tracking)):
        shares = progress.part(0.8, 1).shares(passes)
        runs = [
            replace(run, frames=replace(run.frames, cuts=each.cuts(tracking, orders, share)))
            for run, (each, share) in zip(runs, shares, strict=True)
        ]
    vehicle = _vehicle(drives[0].clip, cylinders)
    names = tuple(_name(vehicle, of, drives[0], runs[0], *each) for each in enumerate(orders))
    return Orders(tuple(runs), orders, names, tracking, of, axis, edges, drives[0].reference)


def _check(tracking: Tracking, orders: Sequence[float], between: Sequence[float] | None) -> None:
    if len(orders) > MOST_CUTS:
        raise InputError(f"Give at most {MOST_CUTS} orders, not {len(orders):,}.")
    if tracking.highest / tracking.resolution > MOST_BINS:
        raise InputError(
            f"Order {tracking.highest:g} is too high for a resolution of {tracking.resolution:g}. "
            f"Give a resolution of {tracking.highest / MOST_BINS:.3g} or more."
        )
    if (lowest := min((tracking.highest, *orders))) < LOBE_BINS * tracking.resolution:
        raise InputError(
            f"Order {lowest:g} is too low for a resolution of {tracking.resolution:g}. "
            f"Give a resolution of {lowest / LOBE_BINS:g} or less."
        )
    for low, high in filter(None, (between, tracking.envelope_hz)):
        if low >= high:
            raise InputError(f"{low:g} to {high:g} is no range. Give the lower end first.")


def _vehicle(clip: Clip, cylinders: int | None = None) -> Vehicle:
    vehicle = (clip.setup.vehicle if clip.setup else None) or Vehicle()
    return msgspec.structs.replace(vehicle, cylinders=cylinders or vehicle.cylinders)


def _with_rpm(clip: Clip, cylinders: int, progress: Progress) -> Clip:
    """The clip, which follows the firing of these cylinders if it has no other rpm."""
    said = clip.signals and clip.signals.rpm_from_sound
    if said != "firing" and (said or signals_of(clip, progress.muted()).shaft):
        return clip
    firing = _vehicle(clip, cylinders).firing_order
    return replace(clip, signals=amended(clip.signals, rpm_from_sound=firing))


def _signal(axis: Against, drive: Drive, shaft: Shaft) -> Signal | None:
    return drive.speed() if axis == "speed" else shaft.rpm if axis == "rpm" else None


def _wheel(drive: Drive) -> Shaft:
    speed = drive.speed()
    if not (rpm_per_kmh := _vehicle(drive.clip).wheel_rpm(1)):
        raise Lacks(
            f"{drive.clip.path}: its wheels' size is not known. "
            "Give the tyre, such as 205/55 R16, under [vehicle] in a set-up.",
            Lack(drive.clip, "tyre size"),
        )
    return Shaft.from_rpm(Signal(speed.times_s, speed.values * rpm_per_kmh))


def _strongest(pictures: Sequence[Map], tracking: Tracking) -> tuple[float, ...]:
    """Those of all the recordings together, so that one which has gone is still cut."""
    if tracking.envelope_hz:  # a rattle may come in only a narrow range of rpm
        step = max(len(pictures[0].centres) // 8, 1)
        starts = range(0, len(pictures[0].centres) - step, step)
        pictures = [
            *pictures,
            *(each.part(at, at + 2 * step) for each in pictures for at in starts),
        ]
    found = [zip(*strongest_orders(each, tracking.resolution), strict=True) for each in pictures]
    kept: list[float] = []
    for order, _ in sorted((pair for each in found for pair in each), key=lambda pair: -pair[1]):
        if all(abs(order - other) > tracking.resolution for other in kept):
            kept.append(float(order))
    return tuple(kept[:FOUND_ORDERS])


def _name(vehicle: Vehicle, of: Turning, drive: Drive, run: Run, at: int, order: float) -> str:
    """What turns with the other shaft is named by the gear in which the order is strongest."""
    if name := order_name(vehicle, order, of):
        return name
    when_s = run.frames.time_s[np.nan_to_num(run.frames.cuts[:, at]).argmax()]
    known = drive.signals.rpm, drive.signals.speed_kmh
    rpm, speed = (float(each.at(when_s)) if each else None for each in known)
    return order_name(vehicle, order, of, rpm, speed)
