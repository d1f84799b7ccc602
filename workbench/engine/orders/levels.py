"""A measured level, or loudness, against rpm or road speed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, cast

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.signals import Signal
from workbench.dsp.meters.traces import Trace
from workbench.dsp.rotation.maps import Map, directions
from workbench.dsp.weighting import Weighting
from workbench.engine.measure.job import measure_channel
from workbench.engine.orders.drives import column_edges, drives_of
from workbench.engine.orders.result import DIRECTIONS, Against, Direction, levels_db
from workbench.engine.settings import about
from workbench.project.result import Result

Quantity = Literal["LAF", "LCF", "LZF", "loudness"]

QUANTITIES = {f"{w}-weighted level": f"L{w}F" for w in "AC"}
QUANTITIES |= {"Unweighted level": "LZF", "Loudness": "loudness"}
_AXES = {"Automatic": "auto", "rpm": "rpm", "Road speed": "speed"}
_COLUMNS = 80


@dataclass(frozen=True, eq=False)
class BySpeed(Result):
    """For each clip and direction, the mean over the time spent in each column."""

    clips: tuple[Clip, ...]
    quantity: Quantity
    unit: str
    against: Against
    centres: Array
    values: tuple[dict[Direction, Array], ...]
    seconds: tuple[dict[Direction, float], ...]


def level_by_speed(
    clips: Sequence[Clip],
    quantity: Annotated[Quantity, about("What is measured", options=QUANTITIES)] = "LAF",
    against: Annotated[
        Literal["auto", "rpm", "speed"],
        about("The axis. Left to itself, it is rpm if that is known", options=_AXES),
    ] = "auto",
    progress: Progress = SILENT,
) -> BySpeed:
    """The Fast level or the loudness against rpm or road speed, run-up and coast-down apart."""
    drives = drives_of(clips, progress.part(0, 0.4))
    if against == "auto":
        has_rpm = all(each.signals.shaft for each in drives)
        against = "speed" if not has_rpm and all(e.signals.speed_kmh for e in drives) else "rpm"
    axes = [each.shaft().rpm if against == "rpm" else each.speed() for each in drives]
    extents = [each.extent(axis, against) for each, axis in zip(drives, axes, strict=True)]
    edges, values, seconds = column_edges(extents, _COLUMNS), [], []
    for (drive, share), axis in zip(progress.part(0.4, 1).shares(drives), axes, strict=True):
        means, spent = _means(_trace(drive.clip, quantity, share), drive.span_s[0], axis, edges)
        values.append(means if quantity == "loudness" else {d: levels_db(means[d]) for d in means})
        seconds.append(spent)
    unit = "sone" if quantity == "loudness" else drives[0].reference.level_unit
    centres, heard = (edges[:-1] + edges[1:]) / 2, tuple(each.clip for each in drives)
    return BySpeed(heard, quantity, unit, against, centres, tuple(values), tuple(seconds))


def _trace(clip: Clip, quantity: Quantity, progress: Progress) -> Trace:
    analysis = "loudness" if quantity == "loudness" else "levels"
    details = measure_channel(clip, [analysis], progress=progress).details
    if details and details.loudness:
        return details.loudness.trace
    if details and details.levels:
        return details.levels[cast(Weighting, quantity[1])].fast
    raise InputError(f"{clip.path}: has no {analysis}. Calibrate it, or choose a level.")


def _means(
    trace: Trace, start_s: float, axis: Signal, edges: Array
) -> tuple[dict[Direction, Array], dict[Direction, float]]:
    times_s = trace.times_s(start_s)
    spans_s, heading = times_s[:, None] + [0, trace.step_s], directions(axis, times_s)
    means, seconds = {}, {}
    for name, sign in DIRECTIONS.items():
        if len(own := np.flatnonzero((heading == sign) & np.isfinite(axis.at(times_s)))):
            picture = Map(edges, 1)
            for part in np.array_split(own, len(own) // 4096 + 1):
                picture.add(trace.values[part, None], spans_s[part], axis)
            means[name], seconds[name] = picture.power[:, 0], len(own) * trace.step_s
    return means, seconds
