"""Colour maps against a speed or time, what lies at a point of one, and the rpm over the sound."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array
from workbench.core.signals import Signal
from workbench.core.wording import joined
from workbench.drawing.spec import Axis, ColourBar, Figure, Image, Line, Mark, Plot, Points, Text
from workbench.dsp.rotation.maps import ridges_at
from workbench.engine.orders.result import Direction, Orders, Run, levels_db
from workbench.engine.orders.track import MULTIPLES, RpmTrack
from workbench.engine.settings import about
from workbench.plots.orders import (
    SOURCES,
    Going,
    having,
    method_note,
    order_axis,
    speed_axis,
    titled,
    value_axis,
)

_Lines = Annotated[bool, about("Mark the orders that are cut", label="Order lines", advanced=True)]
_Range = Annotated[
    float | None, about("What the colours cover", 5, 200, label="Colour range", advanced=True)
]
_ON_MAP, _UNSURE = 9, 1  # places in the palette, of colours that stand out of a map
_RANGES_DB = (20, 60)  # that the colours cover unasked
_MOST_POINTS = 4000
_VERDICTS = {
    "order": "An order: it follows the speed.",
    "resonance": "A resonance: it keeps its frequency.",
    "both": "An order that crosses a resonance.",
    "neither": "Neither an order nor a resonance stands out.",
    "unknown": "The speed varies too little here to tell an order from a resonance.",
}


def order_map_figure(
    found: Orders, direction: Going = "all", lines: _Lines = True, range_db: _Range = None
) -> Figure:
    """Draw a colour map of order against rpm, road speed or time."""
    return _maps(found, True, direction, lines, range_db)


def frequency_map_figure(
    found: Orders, direction: Going = "all", lines: _Lines = True, range_db: _Range = None
) -> Figure:
    """Draw a colour map of frequency against rpm, road speed or time, with order lines."""
    return _maps(found, False, direction, lines, range_db)


def _maps(
    found: Orders, by_order: bool, direction: Direction, lines: bool, range_db: float | None
) -> Figure:
    runs, x = having(found, direction), speed_axis(found)
    grids = [_grid(found, run, direction, by_order) for _, run, _ in runs]
    # Row 0 is empty, as the offset is removed.
    pictures = [(found.values if by_order else levels_db)(power[:, 1:].T) for power, _ in grids]
    shown = value_axis(found) if by_order or found.unit != "%" else None
    bar = _bar(shown or Axis("Envelope level", found.reference.level_unit), pictures, range_db)
    plots = []
    for (_, run, name), values, (_, step) in zip(runs, pictures, grids, strict=True):
        top = len(values) * step
        y = order_axis(found) if by_order else Axis("Frequency", "Hz", limits=(0, top))
        assert x.limits and y.limits
        marks: list[Mark] = [Image(values, x.limits, (step / 2, top + step / 2), bar, run.clip)]
        marks += (
            _order_lines(found, run.maps[direction].rpm, by_order, y.limits[1]) if lines else ()
        )
        plots.append(Plot(name, x, y, marks))
    title = titled(found, "Order map" if by_order else "Frequency map", direction)
    note = method_note(found) + ("" if by_order else f" Lines {grids[0][1]:.3g} Hz apart.")
    return Figure(title, plots, min(len(plots), 2), note, link_x=True)


def _order_lines(found: Orders, rpm: Array, by_order: bool, top: float) -> Iterator[Mark]:
    """Each is numbered at its end, or further along it where another's number is in the way."""
    taken: list[tuple[int, float]] = []
    stride = max(len(rpm) // 12, 1)
    for order in found.orders:
        heights = order * (rpm / rpm if by_order else rpm / 60)
        yield Line(found.centres, heights, "", _ON_MAP, "dotted", 0.6)
        for column in np.flatnonzero(heights <= top)[::-stride]:
            if all(
                abs(column - c) >= stride or abs(heights[column] - h) > top / 12 for c, h in taken
            ):
                taken.append((column, heights[column]))
                x, y = float(found.centres[column]), float(heights[column])
                yield Text(x, y, f"{order:g}", align="right")
                break


def _grid(found: Orders, run: Run, direction: Direction, by_order: bool) -> tuple[Array, float]:
    """The powers [columns, rows from 0], and the step from row to row."""
    maps = run.maps[direction]
    if by_order:
        return maps.by_order, found.tracking.resolution
    return maps.by_frequency, float(run.frequencies_hz[1])


def _bar(shown: Axis, pictures: Sequence[Array], range_db: float | None) -> ColourBar:
    """One for all the pictures, so that a colour means the same in each."""
    values = np.concatenate([each[np.isfinite(each)] for each in pictures])
    low, high = np.percentile(values, [3, 99.95]) if len(values) else (0, 0)
    top = float(5 * np.ceil(high / 5))
    range_db = range_db or float(np.clip(top - 5 * np.floor(low / 5), *_RANGES_DB))
    limits = (0.0, max(top, 5.0)) if shown.unit == "%" else (top - range_db, top)
    return ColourBar(shown.label, shown.unit, limits, "spectrogram")


@dataclass(frozen=True)
class Cursor:
    """A point of a map, and the lines of constant order and constant frequency through it."""

    text: str
    marks: tuple[Mark, ...]


def cursor_at(
    found: Orders, run: Run, direction: Direction, by_order: bool, x: float, y: float
) -> Cursor | None:
    """Whether a point lies on an order or on a resonance. None where nothing was measured."""
    power, step = _grid(found, run, direction, by_order)
    column, row = int(np.searchsorted(found.edges, x)) - 1, round(y / step)
    if not (0 <= column < len(power) and 0 < row < power.shape[1] and power[column, row] > 0):
        return None
    rpm = run.maps[direction].rpm
    ratios = rpm / rpm[column]
    order, hz = (y, y * rpm[column] / 60) if by_order else (y * 60 / rpm[column], y)
    verdict = _VERDICTS[ridges_at(power, rpm, column, row, by_order).kind]
    heights = (y + 0 * ratios, y / ratios) if by_order else (y * ratios, y + 0 * ratios)
    marks = (
        Line(found.centres, heights[0], "", _ON_MAP, "solid", 1),
        Line(found.centres, heights[1], "", _ON_MAP, "dashed", 1),
        Text(x, y, f"Order {order:.2f}, {hz:,.0f} Hz", align="above"),
    )
    return Cursor(f"{verdict}\nOrder {order:.2f}, {hz:,.0f} Hz, {rpm[column]:,.0f} rpm", marks)


def rpm_track_plot(found: RpmTrack) -> Plot:
    """Draw the rpm over the sound, to check it or to choose points that correct it."""
    values = levels_db(found.excess.T)
    bar = ColourBar("Above the background", "dB", (1, 9), "spectrogram")
    half_row = found.top_rpm / len(values) / 2
    marks: list[Mark] = [Image(values, found.span_s, (-half_row, found.top_rpm - half_row), bar)]
    marks.append(_line(found.rpm, f"rpm from {SOURCES[found.source]}"))
    multiples = joined([f"{found.order * (at + 1):g}" for at in range(MULTIPLES)])
    note = f"The map shows orders {multiples} at each speed. The line should follow its ridge."
    if found.likeliest:
        is_sure = np.isfinite(found.rpm.at(found.likeliest.times_s))
        note = f"Sure for {is_sure.mean():.0%} of the time. {note}"
        joins = np.convolve(~is_sure, np.ones(3), "full")[1:-1] > 0
        guess = Signal(found.likeliest.times_s, np.where(joins, found.likeliest.values, np.nan))
        if joins.any():
            line = _line(guess, "Unsure, and not used")
            marks.append(replace(line, colour=_UNSURE, dash="dashed"))
    if found.points:
        times_s, speeds = np.array(found.points).T
        marks.append(Points(times_s, speeds, "Your points", _ON_MAP, size=9))
    x, y = Axis("Time", "s", limits=found.span_s), Axis("Engine speed", "rpm")
    title = f"rpm track: {found.clip.name}"
    return Plot(title, x, replace(y, limits=(0, found.top_rpm - half_row)), marks, note)


def _line(rpm: Signal, label: str) -> Line:
    is_kept = np.arange(len(rpm.values)) % (len(rpm.values) // _MOST_POINTS + 1) == 0
    is_kept |= np.isnan(rpm.values)
    return Line(rpm.times_s[is_kept], rpm.values[is_kept], label, _ON_MAP, width=1.2)
