"""Which bands differ between two spectra, and when."""

from dataclasses import replace

import numpy as np

from workbench.core.arrays import Array
from workbench.core.table import Cell, Column, Table
from workbench.drawing.spec import (
    Axis,
    Cells,
    ColourBar,
    Figure,
    Line,
    Mark,
    Plot,
    Role,
    Rule,
    Span,
)
from workbench.engine.spectra.result import LEAST_CHANGE_DB, Difference, Timing
from workbench.plots.spectra import curve_line, level_axis, stepped_band, typical_clip

MOST_SPANS = 200
_TITLE = "Difference by third-octave band"


def difference_figure(found: Difference) -> Figure:
    """Show which bands differ, by how much and when.

    The data is two recordings, two folders, or anything with two classes. The first is the
    reference. Several sensors get a map of their differences, above the one that changed most.
    """
    plots = [_levels_plot(found), _difference_plot(found)]
    if found.timing:
        plots.append(_timing_plot(found, found.timing))
    title = f"{found.other.group} against {found.reference.group}"
    if not found.several:
        return Figure(title, plots, 2, found.sentence)
    below = [replace(plot, title=f"{found.sensor}: {_lower(plot.title)}") for plot in plots[::2]]
    heights = [max(len(found.several) / 7, 1), *(1 for _ in below)]
    return Figure(title, [_map_plot(found), *below], 1, found.sentence, row_heights=heights)


def difference_table(found: Difference) -> Table:
    """A row for each third-octave band of each sensor."""
    units = {each.other.unit for each in found.sensors}
    unit = found.other.unit if len(units) == 1 else "dB"
    columns = [
        Column("Band (Hz)", "g"),
        *(Column(f"{side.group} ({unit})", ".1f") for side in found.sides),
        Column("Difference (dB)", "+.1f"),
        Column("± (dB)", ".1f", "Half of the difference's 99% interval."),
        Column("Finding", tip="Given for 3 dB or more, and more than the interval."),
        Column("Sensor"),
        Column("Levels in"),
    ]
    rows: list[list[Cell]] = []
    for each in found.sensors:
        levels = [side.band_levels_db(each.bands).mean(axis=0) for side in each.sides]
        numbers = np.column_stack(
            [each.bands.nominal_hz, *levels, each.difference_db, each.margin_db]
        )
        for row, differs in zip(numbers.tolist(), _differs(each), strict=True):
            finding = ("higher" if row[3] > 0 else "lower") if differs else ""
            rows.append([*row, finding, each.sensor, each.other.unit])
    shown = range(len(columns) - (not found.several) - (len(units) == 1))
    return Table(_TITLE, columns, rows).only(shown)


def sensors_table(found: Difference) -> Table:
    """A row for each band and a column for each sensor, which fits a page."""
    nominal_hz, difference_db, _ = _by_band(found)
    columns = [Column("Band (Hz)", "g"), *(Column(each.sensor, "+.1f") for each in found.sensors)]
    cells = np.column_stack([nominal_hz, difference_db.T]).tolist()
    rows = [[None if np.isnan(cell) else cell for cell in row] for row in cells]
    note = f"{found.other.group} minus {found.reference.group}, in dB."
    return Table(_TITLE, columns, rows, note=note)


def _lower(title: str) -> str:
    return title[0].lower() + title[1:]


def _differs(found: Difference) -> list[bool]:
    changes = [change.band_hz for change in found.changes]
    return [any(low < hz < high for low, high in changes) for hz in found.bands.centres_hz]


def _by_band(found: Difference) -> tuple[Array, Array, Array]:
    """All the bands, then each difference and whether it is clear, as [sensors, bands]."""
    nominal_hz = np.unique(np.concatenate([each.bands.nominal_hz for each in found.sensors]))
    difference_db = np.full((len(found.sensors), len(nominal_hz)), np.nan)
    differs = np.zeros(difference_db.shape, bool)
    for row, each in enumerate(found.sensors):
        at = np.searchsorted(nominal_hz, each.bands.nominal_hz)
        difference_db[row, at], differs[row, at] = each.difference_db, _differs(each)
    return nominal_hz, difference_db, differs


def _map_plot(found: Difference) -> Plot:
    nominal_hz, difference_db, differs = _by_band(found)
    reach_db = max(np.abs(difference_db[differs]).max(initial=0), 2 * LEAST_CHANGE_DB)
    bar = ColourBar("Difference", "dB", (-reach_db, reach_db), "diverging")
    texts = [
        ["−+"[int(db > 0)] if clear else "" for db, clear in zip(*row, strict=True)]
        for row in zip(difference_db, differs, strict=True)
    ]
    # A cell plays the side that is louder in it.
    clips = [
        [[typical_clip(each.sides[int(db > 0)])] for db in row]
        for each, row in zip(found.sensors, difference_db, strict=True)
    ]
    bands = [f"{hz / 1000:g}k" if hz >= 1000 else f"{hz:g}" for hz in nominal_hz]
    return Plot(
        "Every sensor: clearly higher (+) and lower (−) bands",
        Axis("Third-octave band", "Hz", categories=bands),
        Axis(categories=[each.sensor for each in found.sensors], inverted=True),
        [Cells(difference_db, bar, texts, clips)],
    )


def _frequency_axis(found: Difference) -> Axis:
    return Axis("Frequency", "Hz", "log", (found.bands.edges_hz[0], found.bands.edges_hz[-1]))


def _levels_plot(found: Difference) -> Plot:
    lines = [
        curve_line(
            replace(side, name=side.group),
            found.bands.edges_hz,
            side.band_levels_db(found.bands).mean(axis=0),
            steps=True,
        )
        for side in found.sides
    ]
    y = level_axis("Band level", found.other.unit, "Z", [line.y for line in lines])
    return Plot("Third-octave bands", _frequency_axis(found), y, lines)


def _difference_plot(found: Difference) -> Plot:
    edges_hz, reference, other = found.bands.edges_hz, found.reference, found.other
    shared = slice(
        int(np.searchsorted(min(reference.frequency_hz, other.frequency_hz, key=len), edges_hz[-1]))
    )
    fine_db = other.density_db[shared] - reference.density_db[shared]
    interval = stepped_band(edges_hz, found.difference_db, found.margin_db, Role.ACCENT)
    marks: list[Mark] = [
        Line(other.frequency_hz[shared], fine_db, "Narrow band", Role.MUTED, width=0.5),
        replace(interval, label="99% interval"),
        Line(edges_hz, found.difference_db, "Bands", Role.ACCENT, width=2, steps=True),
        Rule("y", 0, dash="solid", colour=Role.MUTED),
        *(Span(change.band_hz, colour=Role.WARNING) for change in found.changes),
    ]
    shown_db = np.concatenate(
        [found.difference_db, fine_db[other.frequency_hz[shared] > edges_hz[0]]]
    )
    limits = min(shown_db.min(), -3) - 2, max(shown_db.max(), 3) + 2
    return Plot(
        "Difference", _frequency_axis(found), Axis("Difference", "dB", limits=limits), marks
    )


def _timing_plot(found: Difference, timing: Timing) -> Plot:
    lines = [
        Line(
            each.edges_s[:-1] + each.step_s / 2,
            levels,
            each.clip.name,
            side.group,
            width=1,
            clip=each.clip,
        )
        for side, each, levels in zip(
            (found.reference, found.other), timing.histories, timing.levels_db, strict=True
        )
    ]
    if lines[0].label == lines[1].label:
        lines = [replace(line, label=str(line.colour)) for line in lines]
    clip, (low_hz, high_hz) = timing.histories[timing.louder].clip, timing.band_hz
    spans = [
        Span(
            span,
            colour=found.sides[timing.louder].group,
            clip=replace(clip, start_s=max(span[0] - 0.1, 0), end_s=span[1] + 0.1),
        )
        for span in timing.spans_s[:MOST_SPANS]
    ]
    y = level_axis("Band level", found.other.unit, "Z", timing.levels_db)
    return Plot(f"From {low_hz:.0f} to {high_hz:.0f} Hz", Axis("Time", "s"), y, [*lines, *spans])
