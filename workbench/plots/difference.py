"""Which bands differ between two spectra, and when."""

from dataclasses import replace

import numpy as np

from workbench.core.table import Cell, Column, Table
from workbench.engine.spectra.result import Difference, Timing
from workbench.plots.spec import Axis, Figure, Line, Mark, Plot, Role, Rule, Span
from workbench.plots.spectra import curve_line, level_axis, stepped_band

MOST_SPANS = 200


def difference_figure(found: Difference) -> Figure:
    """Both sides' bands, their difference, and where one was found, its course over time."""
    plots = [_levels_plot(found), _difference_plot(found)]
    if found.timing:
        plots.append(_timing_plot(found, found.timing))
    title = f"{found.other.name} against {found.reference.name}"
    return Figure(title, plots, 2, found.sentence)


def difference_table(found: Difference) -> Table:
    """A row for each third-octave band."""
    bands, sides = found.bands, (found.reference, found.other)
    levels = [side.band_levels_db(bands).mean(axis=0) for side in sides]
    numbers = np.column_stack([bands.nominal_hz, *levels, found.difference_db, found.margin_db])
    rows: list[list[Cell]] = []
    for centre_hz, row in zip(bands.centres_hz, numbers.tolist(), strict=True):
        differs = any(c.band_hz[0] < centre_hz < c.band_hz[1] for c in found.changes)
        rows.append([*row, ("higher" if row[3] > 0 else "lower") if differs else ""])
    columns = [
        Column("Band (Hz)", "g"),
        *(Column(f"{side.name} ({side.unit})", ".1f") for side in sides),
        Column("Difference (dB)", "+.1f"),
        Column("± (dB)", ".1f", "Half of the difference's 99% interval."),
        Column("Finding", tip="Given for 3 dB or more, and more than the interval."),
    ]
    return Table("Difference by third-octave band", columns, rows)


def _frequency_axis(found: Difference) -> Axis:
    return Axis("Frequency", "Hz", "log", (found.bands.edges_hz[0], found.bands.edges_hz[-1]))


def _levels_plot(found: Difference) -> Plot:
    lines = [
        curve_line(side, found.bands.edges_hz, side.band_levels_db(found.bands).mean(axis=0), True)
        for side in (found.reference, found.other)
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
            side.name,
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
            colour=Role.WARNING,
            clip=replace(clip, start_s=max(span[0] - 0.1, 0), end_s=span[1] + 0.1),
        )
        for span in timing.spans_s[:MOST_SPANS]
    ]
    y = level_axis("Band level", found.other.unit, "Z", timing.levels_db)
    return Plot(f"From {low_hz:.0f} to {high_hz:.0f} Hz", Axis("Time", "s"), y, [*lines, *spans])
