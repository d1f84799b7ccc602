"""Several systems: their DET curves, their paired differences and their scatter over seeds."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from workbench.core.errors import InputError
from workbench.core.table import Cell, Column, Table
from workbench.core.wording import with_minus
from workbench.drawing.spec import Axis, Figure, Line, Mark, Plot, Points, Role, Rule
from workbench.engine.evaluate.comparison import Rate, System, SystemComparison
from workbench.models.intervals import Interval
from workbench.plots.detection import det_plot


class _Measure(NamedTuple):
    name: str
    of: Callable[[System], Rate | None]
    better: int  # the sign of a gain


_MEASURES = (
    _Measure("EER", lambda system: system.eer, -1),
    _Measure("Identification rate", lambda system: system.accuracy, 1),
)


def comparison_figure(found: SystemComparison) -> Figure:
    """The systems' DET curves with the intervals of their EERs, beside their paired differences."""
    plots = [curves_plot(found), *filter(None, [_differences_plot(found)])]
    return Figure("", plots, len(plots))


def curves_plot(found: SystemComparison) -> Plot:
    """One DET plot of all the systems. A cross spans the 95% interval of each EER."""
    is_once = len(found.seeds) < 2
    intervals = {each.name: each.interval for each in found.systems if each.interval}
    title = "DET curves" if is_once else f"DET curves with seed {found.seeds[0]}"
    plot = det_plot({each.name: each.det for each in found.systems}, title, intervals)
    crosses: list[Mark] = []
    for at, each in enumerate(found.systems):
        if each.name in intervals and each.det.eer > 0:
            (low, high), eer = np.maximum(intervals[each.name], 1e-7), each.det.eer
            x, y = np.array([low, high, np.nan, eer, eer]), np.array([eer, eer, np.nan, low, high])
            crosses.append(Line(x, y, colour=at if len(found.systems) > 1 else Role.INK, width=0.8))
    note = f"{plot.note} Crosses are 95% intervals." if crosses else plot.note
    return replace(plot, marks=[*plot.marks, *crosses], note=note.strip())


def _differences_plot(found: SystemComparison) -> Plot | None:
    marks: list[Mark] = [Rule("x", 0, colour=Role.MUTED)]
    names, ends = list[str](), [0.0]
    for measure in _MEASURES:
        for at, system in enumerate(found.systems):
            if paired := (rate := measure.of(system)) and rate.paired:
                row, value = np.array([len(names)]), 100 * paired.difference
                tip = f"{system.name}: {with_minus(f'{value:+.1f}')} points"
                if paired.interval:
                    ends += (interval := [100 * each for each in paired.interval])
                    marks.append(Line(np.array(interval), row.repeat(2), colour=at, width=2))
                    tip += f" ({with_minus(_span(paired.interval, '+'))})"
                marks.append(Points(np.array([value]), row, "", at, size=7, tips=[tip]))
                ends.append(value)
                is_alone = len(found.systems) == 2
                names.append(measure.name if is_alone else f"{measure.name}, {system.name}")
    if not names:
        return None
    margin = 0.1 * (max(ends) - min(ends)) or 1
    baseline, second = found.systems[0].name, found.systems[1].name
    return Plot(
        f"{second} minus {baseline}" if len(found.systems) == 2 else f"Each minus {baseline}",
        Axis("Paired difference", "points", limits=(min(ends) - margin, max(ends) + margin)),
        Axis(categories=names, limits=(-0.5, len(names) - 0.5), inverted=True),
        marks,
        "Bars are 95% intervals." if len(ends) > len(names) + 1 else "",
    )


def seeds_figure(found: SystemComparison) -> Figure:
    """Each seed's EER and identification rate, with their mean."""
    plots, names = [], [each.name for each in found.systems]
    for measure in _MEASURES:
        marks: list[Mark] = []
        for at, system in enumerate(found.systems):
            if rate := measure.of(system):
                values = 100 * np.array(rate.by_seed)
                x = at + np.linspace(-0.15, 0.15, len(values) + 2)[1:-1]
                tips = [f"Seed {s}: {v:.1f}%" for s, v in zip(found.seeds, values, strict=True)]
                ends = at + np.array([-0.25, 0.25])
                marks.append(Line(ends, np.full(2, values.mean()), colour=at))
                marks.append(Points(x, values, colour=at, size=6, tips=tips))
        if marks:
            x_axis = Axis(categories=names, limits=(-0.5, len(names) - 0.5))
            plots.append(Plot(measure.name, x_axis, Axis(measure.name, "%"), marks))
    if not plots:
        raise InputError("There is nothing to draw with one class. Add a second one.")
    return Figure(
        "Repeats over seeds", plots, len(plots), "A point is a seed, and a line the mean."
    )


def comparison_table(found: SystemComparison) -> Table:
    """Each system's rates, and how they differ from the first system's."""
    rows: list[tuple[Cell, ...]] = []
    clips = []
    for measure in _MEASURES:
        for system in found.systems:
            if rate := measure.of(system):
                deviation = None if rate.deviation is None else 100 * rate.deviation
                own = (100 * rate.mean, _span(rate.interval), deviation)
                is_first = system is found.systems[0]
                against = (
                    (None, None, None, "Baseline") if is_first else _against(rate, measure.better)
                )
                rows.append((system.name, measure.name, *own, *against))
                clips.append(system.example)
    columns = (
        Column("System"),
        Column("Measure"),
        Column("Rate (%)", ".1f", "Over several seeds, their mean"),
        Column("95% interval"),
        Column("SD over seeds", ".1f"),
        Column("Difference", "+.1f", "From the baseline on the same trials, in percentage points"),
        Column("From", "+.1f", "The lower end of the difference's 95% interval"),
        Column("To", "+.1f", "Its upper end"),
        Column("Finding", tip="Better or worse only if the difference's interval leaves out zero"),
    )
    table = Table("Systems compared", columns, rows, clips, " ".join(found.notes))
    places = [0, 1, 2, 3, *[4] * (len(found.seeds) > 1), *[5, 6, 7, 8] * (len(found.systems) > 1)]
    return table.only(places)


def _against(rate: Rate, better: int) -> tuple[Cell, ...]:
    if (paired := rate.paired) is None:
        return None, None, None, "Not paired"
    if paired.interval is None:
        return 100 * paired.difference, None, None, "Too few groups"
    is_clear = paired.interval[0] > 0 or paired.interval[1] < 0
    finding = "Better" if paired.difference * better > 0 else "Worse"
    points = (100 * each for each in (paired.difference, *paired.interval))
    return *points, finding if is_clear else "No clear difference"


def _span(interval: Interval | None, sign: str = "") -> str:
    if interval is None:
        return ""
    digits = 2 if interval[1] - interval[0] < 0.003 else 1
    return " to ".join(f"{100 * end:{sign}.{digits}f}" for end in interval)
