"""Spectral slope: its fit, its spread in each class, and its course over time."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.table import Cell, Column, Table
from workbench.core.wording import with_minus
from workbench.drawing.boxes import boxes, spread
from workbench.drawing.spec import (
    Axis,
    ColourBar,
    Figure,
    Image,
    Line,
    Mark,
    Plot,
    Points,
    Role,
    Rule,
    Span,
    Text,
)
from workbench.dsp.frames import usable_band_hz
from workbench.dsp.spectrum import CELL_CENTRES_HZ, CELL_EDGES_HZ, OVERLAP, decibels, fit_slope
from workbench.engine.spectra.result import MOST_SPECTROGRAMS, Band, History, MeanSpectrum, Spectra
from workbench.plots.spectra import (
    MOST_PANELS,
    USUAL_STYLE,
    curve_line,
    density_unit,
    grid_columns,
    level_axis,
    method_note,
    panel_plots,
    panels,
    spectrum_plot,
    typical_clip,
)
from workbench.plots.stacked import on_one_colour_scale

BAND = "band"
SLOPE_AXIS = Axis("Slope", "dB/octave")
SLOPE_SEGMENTS = 7  # with fewer, the narrow cells of a noise read low, and its slope high
SPECTROGRAM_RANGE_DB = 60.0


def checked_band_hz(spectra: Spectra, band_hz: Band | None) -> Band:
    """The band to fit over. Raises InputError if no curve has a slope in it."""
    low_hz, high_hz = spectra.slope_band_hz(band_hz)
    if low_hz <= 0 or all(
        np.isnan(c.slope((low_hz, high_hz)).db_per_octave) for c in spectra.curves
    ):
        top_hz = min(curve.rate_hz for curve in spectra.curves) / 2
        raise InputError(
            f"No slope can be fitted from {low_hz:g} to {high_hz:g} Hz. Give a band of a third "
            f"of an octave or more, above 0 Hz and below {top_hz:g} Hz."
        )
    return low_hz, high_hz


def slope_figure(spectra: Spectra, band_hz: Band | None = None, over_time: bool = False) -> Figure:
    """The fitted lines, beside each recording's slope as box plots, or its slope over time."""
    band_hz = spectra.slope_band_hz(band_hz)
    fits = panel_plots(spectra, lambda curves: _fit_plot(curves, band_hz))
    note = f"{_fit_note(band_hz)} {method_note(spectra)}".strip()
    drawn = panels(spectra)[:MOST_PANELS]
    if not over_time:
        plots = [*fits, _box_plot(spectra, band_hz)]
        return Figure("Spectral slope", plots, max(grid_columns(len(fits)), 2), note)
    times = [replace(_time_plot(curves, band_hz), title=title) for title, curves in drawn]
    plots = [plot for pair in zip(fits, times, strict=True) for plot in pair]
    note += _typical_note(spectra, "Slope over time is")
    return Figure("Spectral slope", plots, 2 if len(fits) < 5 else 4, note)


def slope_curve_plot(curve: MeanSpectrum) -> Plot:
    """One recording's slope over time, about the slope of all of it."""
    band_hz = Spectra([curve]).slope_band_hz()
    plot = _time_plot([replace(curve, name=f"{band_hz[0]:.0f}–{band_hz[1]:.0f} Hz")], band_hz)
    marks = list(plot.marks)
    if np.isfinite(whole := float(curve.slope(band_hz).db_per_octave)):
        marks.append(Rule("y", whole, with_minus(f"Whole: {whole:.1f}"), Role.MUTED))
    return replace(plot, title="Spectral slope", marks=marks)


def overview_figure(
    spectra: Spectra, band_hz: Band | None = None, spectrograms: Sequence[Plot] = ()
) -> Figure:
    """A row for each curve, of its mean spectrum and its spectrogram, above slopes over time.

    `spectrograms`, one a row, replace the usual ones, and lend their frequency axes to the spectra.
    """
    band_hz = spectra.slope_band_hz(band_hz)
    curves = spectra.curves[:MOST_SPECTROGRAMS]
    shared = {}
    for unit in {curve.unit for curve in curves}:  # rows of one unit share their scales
        alike = [curve for curve in curves if curve.unit == unit]
        shared[unit] = _mean_levels(alike), _colour_bar(alike)
    plots = []
    for curve, given in zip_longest(curves, on_one_colour_scale(spectrograms)):
        y, bar = shared[curve.unit]
        mean, fit = spectrum_plot([curve], USUAL_STYLE, True), curve.slope(band_hz)
        x = given.y if given else mean.x
        marks = [replace(m, label="") if isinstance(m, Line) else m for m in mean.marks]
        marks.append(replace(_fitted_line(curve, band_hz), colour=Role.INK))
        if x.limits and y.limits and np.isfinite(fit.db_per_octave):
            slope = with_minus(f"{fit.db_per_octave:.1f} dB/octave")
            marks.append(Text(x.limits[1], y.limits[1], slope, align="right"))
        plots += [
            Plot(f"{curve.name}: mean ±\N{NO-BREAK SPACE}SD", x, y, marks),
            replace(given, title=curve.name) if given else _spectrogram(curve, bar),
        ]
    plots.append(replace(_time_plot(curves, band_hz), title="Spectral slope over time"))
    note = f"{_fit_note(band_hz)} {method_note(spectra, True)}"
    note += _typical_note(spectra, "Spectrogram and slope over time are")
    if len(curves) < len(spectra.curves):
        note = f"The first {len(curves)} of {len(spectra.curves)} curves. {note}"
    return Figure("Mean spectrum, spectrogram and slope", plots, 2, note)


def _mean_levels(curves: Sequence[MeanSpectrum]) -> Axis:
    """An axis for the means and their deviations, without the fall of a converter's filter."""
    kept = [(c, c.frequency_hz < usable_band_hz(c.rate_hz)) for c in curves]
    levels = [c.density_db[at] for c, at in kept]
    levels += [(c.middle_db + side * c.deviation_db)[at] for c, at in kept for side in (-1, 1)]
    levels += [each + 8 for each in levels]  # room for the slope's figure
    return level_axis("PSD", density_unit(curves[0].unit), "Z", levels)


def slope_table(spectra: Spectra, band_hz: Band | None = None) -> Table:
    """Each curve's slope, its spread over recordings, and how well a line fits."""
    band_hz = spectra.slope_band_hz(band_hz)
    rows: list[list[Cell]] = []
    for curve in spectra.curves:
        fit, each = curve.slope(band_hz), curve.slopes(band_hz).db_per_octave
        deviation = float(each.std(ddof=1)) if len(each) > 1 else None
        quality = float(fit.r_squared), float(fit.residual_db)
        rows.append([curve.name, len(each), float(fit.db_per_octave), deviation, *quality])
    columns = [
        Column("Curve"),
        Column("Recordings"),
        Column("Slope (dB/octave)", ".2f", "Of the density: 0 for white noise, −3.01 for pink."),
        Column("Deviation (dB/octave)", ".2f", "The standard deviation of the recordings' slopes."),
        Column("R²", ".3f", "The share of the variation that the line explains. Near 0 when flat."),
        Column("Residual (dB)", ".1f", "The RMS distance of the spectrum from the line."),
    ]
    title = f"Slope from {band_hz[0]:.0f} to {band_hz[1]:.0f} Hz"
    return Table(title, columns, rows, [*map(typical_clip, spectra.curves)])


def slope_over_time(curve: MeanSpectrum, band_hz: Band) -> tuple[Array, Array]:
    """Times in the typical recording, and the slope of the segments about each."""
    history = _made(curve.fine_history)
    count = len(history.cells)
    reach = int(SLOPE_SEGMENTS / OVERLAP / curve.resolution_hz / history.step_s / 2)
    padded = np.pad(np.nan_to_num(history.cells), ((reach, reach), (0, 0)))
    cells = np.sum([padded[first : first + count] for first in range(2 * reach + 1)], axis=0)
    cells[np.isnan(history.cells)] = np.nan
    return history.edges_s[1:] - history.step_s / 2, fit_slope(
        decibels(cells), band_hz
    ).db_per_octave


def _fit_note(band_hz: Band) -> str:
    return (
        f"Least squares through twelfth-octave levels from {band_hz[0]:.0f} to {band_hz[1]:.0f} Hz."
    )


def _typical_note(spectra: Spectra, subject: str) -> str:
    several = any(len(curve.clips) > 1 for curve in spectra.curves)
    return f" {subject} of the recording nearest each mean." if several else ""


def _fitted_line(curve: MeanSpectrum, band_hz: Band) -> Line:
    fit, x = curve.slope(band_hz), np.geomspace(*band_hz, 40)  # a curve on a linear axis
    y = fit.level_at_1khz_db + fit.db_per_octave * np.log2(x / 1000)
    return Line(x, y, colour=curve.name, dash="dashed", width=1.2)


def _fit_plot(curves: Sequence[MeanSpectrum], band_hz: Band) -> Plot:
    lines = []
    for curve in curves:
        levels = curve.mean_cells_db
        known = np.isfinite(levels)
        lines.append(curve_line(curve, CELL_CENTRES_HZ[known], levels[known]))
    y = level_axis(
        "Power spectral density", density_unit(curves[0].unit), "Z", [line.y for line in lines]
    )
    limits = curves[0].frequency_hz[0], max(curve.rate_hz for curve in curves) / 2
    marks: list[Mark] = [
        *lines,
        *(_fitted_line(curve, band_hz) for curve in curves),
        Span(band_hz, handle=BAND),
    ]
    return Plot("", Axis("Frequency", "Hz", "log", limits), y, marks)


def _box_plot(spectra: Spectra, band_hz: Band) -> Plot:
    """A place for each curve, or where groups meet on several sensors, for each sensor."""
    drawn = panels(spectra)[:MOST_PANELS]
    if len(spectra.by_sensor) == 1 or len({title for title, _ in drawn}) == 1:
        drawn = [(curve.name, [curve]) for _, curves in drawn for curve in curves]
    marks: list[Mark] = []
    for place, (_, curves) in enumerate(drawn):
        width = 0.6 / len(curves)
        for index, curve in enumerate(curves):
            at = place + 1.25 * width * (index - (len(curves) - 1) / 2)
            slopes = curve.slopes(band_hz).db_per_octave
            if len(slopes) > 2:
                marks.append(boxes([slopes], [at], colour=curve.name, width=width))
            size = 7 if len(slopes) < 3 else 3.5 if len(slopes) < 12 else 2.5
            x = spread(at, len(slopes), width)
            marks.append(Points(x, slopes, colour=curve.name, size=size, clips=curve.clips))
    return Plot("", Axis(categories=[name for name, _ in drawn]), SLOPE_AXIS, marks)


def _made(history: History | None) -> History:
    if history is None:
        raise InputError("These spectra have no course over time. Make them with over_time=True.")
    return history


def _time_plot(curves: Sequence[MeanSpectrum], band_hz: Band) -> Plot:
    marks: list[Mark] = []
    for curve in curves:
        times_s, slopes = slope_over_time(curve, band_hz)
        line = replace(curve_line(curve, times_s, slopes), width=1.2)
        known = np.pad(np.isfinite(slopes), 1)
        alone = known[1:-1] & ~known[:-2] & ~known[2:]  # a line cannot show these
        clips = [line.clip] * int(alone.sum())
        marks += [
            line,
            Points(times_s[alone], slopes[alone], colour=curve.name, size=3, clips=clips),
        ]
    return Plot("", Axis("Time", "s"), SLOPE_AXIS, marks)


def _colour_bar(curves: Sequence[MeanSpectrum]) -> ColourBar:
    highest = max(np.nan_to_num(_made(curve.history).cells).max() for curve in curves)
    top = float(5 * np.floor(decibels(highest) / 5))
    limits = top - SPECTROGRAM_RANGE_DB, top
    return ColourBar("PSD", density_unit(curves[0].unit), limits, "spectrogram")


def _spectrogram(curve: MeanSpectrum, bar: ColourBar) -> Plot:
    history = _made(curve.history)
    rows = np.flatnonzero(np.isfinite(history.cells).any(axis=0))
    marks: list[Mark] = []
    if len(rows):
        x = history.start_s, float(history.edges_s[-1])
        y = float(CELL_EDGES_HZ[rows[0]]), float(CELL_EDGES_HZ[rows[-1] + 1])
        levels = decibels(np.nan_to_num(history.cells[:, rows].T)).astype(np.float32)
        marks.append(Image(levels, x, y, bar, history.clip))
    return Plot(curve.name, Axis("Time", "s"), Axis("Frequency", "Hz", "log"), marks)
