"""All the faults of some drives: ranked, on the plan, by sensor and over time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from heapq import nlargest

import numpy as np

from workbench.core.clip import Clip
from workbench.core.speeds import speed_columns
from workbench.core.table import Cell, Column, Table
from workbench.core.wording import capital, counted, joined
from workbench.drawing.scales import heading
from workbench.drawing.spec import (
    Axis,
    Cells,
    Colour,
    ColourBar,
    Figure,
    Line,
    Mark,
    Plot,
    Points,
    Role,
    Rule,
    as_figure,
)
from workbench.engine.faults.decisions import RATING_SCALE
from workbench.engine.faults.examples import example_clip
from workbench.engine.faults.place import Location
from workbench.engine.faults.result import (
    KINDS,
    RPM,
    SPEED,
    STEP_S,
    Drive,
    Fault,
    Faults,
    Occurrence,
)
from workbench.engine.faults.severity import levels_db
from workbench.engine.faults.wording import times
from workbench.plots.plan import Pin, Plan, View, line_plot, plan_plot

Numbered = Sequence[tuple[int, Fault]]  # faults after their places in the ranking, from 1

MOST_DRAWN = 12  # faults on a plan or a timeline
_COLOURS = (0, 1, 2, 4, 9, 5, 6, 7, 10, 11, 12, 13)  # the palette without its greys


def numbered(found: Faults) -> list[tuple[int, Fault]]:
    return list(enumerate(found.faults, 1))


def colour_of(number: int) -> Colour:
    """A fault's colour in every figure. What has no number is muted."""
    return _COLOURS[(number - 1) % len(_COLOURS)] if number else Role.MUTED


def titled(number: int, fault: Fault) -> str:
    return f"{number}. {capital(fault.name)}" if number else capital(fault.name)


def clearest(fault: Fault) -> Clip | None:
    """The sound of its clearest example, which holds no talk."""
    return example_clip(fault.examples[0], fault.channel) if fault.examples else None


def ranked_table(found: Faults, in_full: bool = False) -> Table:
    """A row for each fault, the worst first. A column that would be empty is left out.

    `in_full` adds the numbers of its place and its speeds, for a spreadsheet.
    """
    faults = found.faults
    bad = [each.severity for each in faults]
    places = [each.location or Location() for each in faults]
    nearest = [each.nearest if len(each.readings) > 1 else None for each in places]
    is_named = any(name and name not in f.name for name, f in zip(nearest, faults, strict=True))
    units = list(dict.fromkeys(each.level_unit for each in bad if each))
    columns: list[tuple[Column, Sequence[Cell]]] = [
        (Column("No."), range(1, len(faults) + 1)),
        (Column("Fault"), [capital(each.name) for each in faults]),
        (
            Column("Near", tip="The sensor that hears it first"),
            nearest if in_full or is_named else [None] * len(faults),
        ),
        (Column("When"), [capital(each.when) for each in faults]),
        (Column("Events"), [each.count for each in faults]),
        (
            Column("Time (%)", ".1f", "Its share of the time"),
            [100 * b.share if b else None for b in bad],
        ),
        *(
            (
                Column(
                    f"Level, {short_unit(unit)}" if "(" in unit else f"Level ({unit})",
                    ".0f",
                    "With the background taken out",
                ),
                [b.level_db if b and b.level_unit == unit else None for b in bad],
            )
            for unit in units
        ),
        (
            Column("Over noise (dB)", "+.0f", "Its whole level less that of the whole background"),
            [each.excess_db if each else None for each in bad],
        ),
        (
            Column("Loudness (sone)", ".1f", "Of the fault alone"),
            [each.loudness_sone if each else None for each in bad],
        ),
        (Column("Rating", tip=RATING_SCALE), [each.rating for each in faults]),
    ]
    if in_full:
        columns += _numbers(faults)
    return table_of("Faults, worst first", columns, [clearest(each) for each in faults])


def _numbers(faults: Sequence[Fault]) -> list[tuple[Column, Sequence[Cell]]]:
    """The coordinates that are fixed, and the speeds between which each fault was heard."""
    places = [each.location or Location() for each in faults]
    columns: list[tuple[Column, Sequence[Cell]]] = [
        (
            Column(f"{name} (m)", ".2f"),
            [
                each.position_m[at] if each.position_m and each.fixed[at] else None
                for each in places
            ],
        )
        for at, name in enumerate("xyz")
    ]
    columns.append((Column("Doubt (m)", ".2f"), [each.doubt_m for each in places]))
    for signal, unit in ((RPM, "rpm"), (SPEED, "km/h")):
        spans = [each.range_of(signal) for each in faults]
        for at, end in enumerate(("From", "To")):
            columns.append(
                (Column(f"{end} ({unit})", ".0f"), [s[at] if s else None for s in spans])
            )
    return columns


def short_unit(level_unit: str) -> str:
    """Everyone knows the reference of a sound pressure level."""
    return level_unit.removesuffix(" re 20 µPa")


def table_of(
    title: str,
    columns: Sequence[tuple[Column, Sequence[Cell]]],
    clips: Sequence[Clip | None] = (),
    note: str = "",
) -> Table:
    """A table of those columns that hold anything, or of all if there are no rows."""
    kept = [each for each in columns if any(cell not in (None, "") for cell in each[1])] or columns
    rows = list(zip(*(cells for _, cells in kept), strict=True))
    return Table(title, [column for column, _ in kept], rows, clips, note)


def set_apart_words(found: Faults) -> str:
    """What was heard but is no fault."""
    counts = Counter(each.kind for each in found.set_apart for _ in each.occurrences)
    said = {
        "speech": f"talk ({times(counts['speech'])})",
        "ignored": f"{counted(counts['ignored'], 'event')} of dismissed or harmless sounds",
        "stray": f"{counted(counts['stray'], 'sound')} that did not recur",
    }
    parts = [said[kind] for kind in KINDS if counts[kind]]
    return f"Not counted as faults: {joined(parts)}." if parts else ""


def occurrences_table(faults: Numbered) -> Table:
    """A row for each event of these faults."""
    rows = [(number, fault, each) for number, fault in faults for each in fault.occurrences]
    events = [each.event for *_, each in rows]
    levels = [_level_db(each, fault.channel) for _, fault, each in rows]
    units = {short_unit(fault.severity.level_unit) for _, fault in faults if fault.severity}
    level = heading(Axis("Level", units.pop() if len(units) == 1 else "dB"))
    columns: list[tuple[Column, Sequence[Cell]]] = [
        (Column("No."), [number for number, *_ in rows]),
        (Column("Fault"), [capital(fault.name) for _, fault, _ in rows]),
        (Column("Drive"), [each.drive.name for *_, each in rows]),
        (Column("Start (s)", ".2f"), [each.start_s for each in events]),
        (Column("End (s)", ".2f"), [each.end_s for each in events]),
        *speed_columns(events),
        (Column(level, ".1f", "As its fault's level is measured"), levels),
        (Column("Loudness (sone)", ".1f"), [each.loudness_sone for *_, each in rows]),
    ]
    clips = [example_clip(each, fault.channel) for _, fault, each in rows]
    return table_of("Every event", columns, clips)


def _level_db(occurrence: Occurrence, channel: str | None) -> float | None:
    sensors = [each for each in occurrence.drive.sensors if each.name == channel]
    levels = levels_db(occurrence, sensors[0]) if sensors else np.zeros(0)
    return float(np.median(known)) if len(known := levels[np.isfinite(levels)]) else None


def strays_table(found: Faults, most: int = 8) -> Table:
    """The strongest of the sounds that did not recur. One loud bang may matter too."""
    groups = (each for each in found.set_apart if each.kind == "stray")
    strays = [each for group in groups for each in group.occurrences]
    shown = nlargest(most, strays, lambda each: each.event.prominence_db)
    events = [each.event for each in shown]
    columns: list[tuple[Column, Sequence[Cell]]] = [
        (Column("Drive"), [each.drive.name for each in shown]),
        (Column("Start (s)", ".2f"), [each.start_s for each in events]),
        *speed_columns(events),
        (Column("Sound"), [capital(each.character) for each in events]),
        (Column("Sensor"), [each.channel for each in events]),
        (Column("Excess (dB)", ".0f"), [each.prominence_db for each in events]),
    ]
    note = f"The {most} strongest of {len(strays):,}." if len(strays) > most else ""
    clips = [each.shareable for each in shown]
    return table_of("Sounds that did not recur", columns, clips, note)


def pins_of(faults: Numbered) -> list[Pin]:
    return [
        Pin(
            str(n or ""),
            capital(each.name),
            each.location or Location(),
            colour_of(n),
            clearest(each),
        )
        for n, each in faults[:MOST_DRAWN]
    ]


def faults_plan(
    found: Faults, plan: Plan | None = None, view: View = "above", faults: Numbered | None = None
) -> Plot:
    """The sensors and all the faults, or those given. Its axes are the set-up's, in metres."""
    pins = pins_of(numbered(found) if faults is None else faults)
    return plan_plot(found.positions_m, pins, plan, view)


def place_figure(
    found: Faults, plan: Plan | None = None, faults: Numbered | None = None, small: bool = False
) -> Figure:
    """What best shows where the faults are: the plan, or without positions their sensors.

    A `small` one names only the nearest sensors, and adds the side view if a height is fixed.
    """
    plan, faults = plan or Plan(), numbered(found) if faults is None else faults
    places = [each.location for _, each in faults if each.location and len(each.location.region_m)]
    if faults and not places:
        return as_figure(by_sensor_plot(faults))
    pins, named = pins_of(faults), [each.nearest or "" for each in places] if small else None
    is_bare = not (plan.photo or plan.shows_car(found.positions_m))
    if is_bare and places and all(each.layout == "line" for each in places):
        sensors = (each.name for each in found.sensors if each.role == "microphone")
        line_m = {name: found.positions_m[name] for name in sensors if name in found.positions_m}
        return as_figure(line_plot(line_m, pins, named))
    above = plan_plot(found.positions_m, pins, plan, "above", named)
    if not (small and any(each.fixed[2] for each in places)):
        return as_figure(above)
    side = plan_plot(found.positions_m, pins, plan, "side", named=())
    return Figure("", [replace(above, note=""), replace(side, note="")], 2, above.note)


def by_sensor_plot(faults: Numbered) -> Plot:
    """How far each fault stands out at each sensor, and how late it arrives there."""
    heard = [
        {each.sensor: each for each in (fault.location or Location()).readings}
        for _, fault in faults[:MOST_DRAWN]
    ]
    sensors = list(dict.fromkeys(name for each in heard for name in each))
    values = np.full((len(heard), len(sensors)), np.nan)
    texts = [["" for _ in sensors] for _ in heard]
    for row, column in np.ndindex(values.shape):
        if (reading := heard[row].get(sensors[column])) and reading.excess_db is not None:
            values[row, column] = reading.excess_db
            late = "" if reading.arrival_ms is None else f"\n+{reading.arrival_ms:.1f} ms"
            texts[row][column] = f"{reading.excess_db:.0f} dB{late}"
    bar = ColourBar("Excess", "dB", (0.0, float(np.nanmax(values, initial=10))))
    return Plot(
        "At each sensor",
        Axis(categories=sensors),
        Axis(categories=[titled(*each) for each in faults[:MOST_DRAWN]], inverted=True),
        [Cells(values, bar, texts)],
        "Each cell gives how far the fault rises over the background in its own band, and its "
        "delay after the first sensor. The source is usually nearest to the first.",
    )


def timeline_figure(
    found: Faults, faults: Numbered | None = None, beside: Faults | None = None
) -> Figure:
    """A lane for each fault, over road speed or rpm. Several drives follow one another.

    The axis of speed also holds that of the drives `beside`, so that the two can be compared.
    """
    lanes = [*(numbered(found) if faults is None else faults)[:MOST_DRAWN]]
    if faults is None:
        lanes += [(0, each) for each in found.set_apart if each.count]
    ends_s = np.cumsum([each.duration_s for each in found.drives])
    shifts_s = {
        drive.key: float(end_s - drive.scan.span_s[1]) if len(ends_s) > 1 else 0.0
        for drive, end_s in zip(found.drives, ends_s, strict=True)
    }
    first, last = found.drives[0], found.drives[-1]
    span_s = first.scan.span_s[0] + shifts_s[first.key], last.scan.span_s[1] + shifts_s[last.key]
    time = Axis("Time" if len(ends_s) == 1 else "Time, one drive after another", "s", limits=span_s)
    joins: list[Mark] = [Rule("x", float(at_s), colour=Role.MUTED) for at_s in ends_s[:-1]]
    marks = [m for lane, each in enumerate(lanes) for m in _lane(lane, *each, shifts_s)]
    names = [titled(*each) for each in lanes] or ["No events"]
    plots = [Plot("", time, Axis(categories=names, inverted=True), [*marks, *joins])]
    if signal := next((s for s in (SPEED, RPM) if any(s in d.signals for d in found.drives)), ""):
        driven = [each for each in found.drives if signal in each.signals]
        curves = [_signal_line(each, signal, shifts_s[each.key]) for each in driven]
        every = [
            d.signals[signal] for d in (*driven, *(beside or found).drives) if signal in d.signals
        ]
        values = np.concatenate([[0.0], *every])
        limits = float(np.nanmin(values)), 1.08 * float(np.nanmax(values))
        axis = signal_axis(signal, driven[0].units[signal], limits)
        plots.append(Plot("", time, axis, curves + joins))
    heights = (max(len(names) / 3, 1), 1)
    return Figure("When each fault was heard", plots, link_x=True, row_heights=heights)


def signal_axis(signal: str, unit: str, limits: tuple[float, float] | None = None) -> Axis:
    return Axis("Engine speed" if signal == RPM else signal, unit, limits=limits)


def _signal_line(drive: Drive, signal: str, shift_s: float) -> Mark:
    values = drive.signals[signal]
    times_s = drive.scan.span_s[0] + shift_s + STEP_S * (np.arange(len(values)) + 0.5)
    return Line(times_s, values, colour=Role.INK, width=1.2)


def _lane(lane: int, number: int, fault: Fault, shifts_s: dict[str, float]) -> list[Mark]:
    def span_s(each: Occurrence) -> list[float]:
        shift_s = shifts_s[each.drive.key]
        return [each.event.start_s + shift_s, each.event.end_s + shift_s, np.nan]

    spans_s = np.reshape([span_s(each) for each in fault.occurrences], (-1, 3))
    lasting_s = spans_s[spans_s[:, 1] - spans_s[:, 0] > 1].ravel()
    colour, lanes = colour_of(number), np.full(len(spans_s), float(lane))
    clips = [example_clip(each, fault.channel) for each in fault.occurrences]
    tips = [f"{each.drive.name}, {each.event.start_s:.2f} s" for each in fault.occurrences]
    return [
        Line(lasting_s, np.full(len(lasting_s), float(lane)), colour=colour, width=6),
        Points(spans_s[:, :2].mean(axis=1), lanes, colour=colour, size=6, tips=tips, clips=clips),
    ]
