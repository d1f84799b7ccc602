"""Overlaid spectra and octave bands, with their cursors and tables."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.table import Cell, Column, Table
from workbench.drawing.spec import Axis, Band, Figure, Line, Mark, Plot, Points, Role, Rule, Text
from workbench.dsp.spectrum import decibels, prominent_peaks, smoothed, tone_at
from workbench.dsp.weighting import WEIGHTINGS, Weighting, weighting_db
from workbench.engine.settings import about
from workbench.engine.spectra.result import MeanSpectrum, Spectra

CURSOR = "cursor"
RANGE_DB = 110.0
MOST_WITH_DEVIATION = 4
MOST_HARMONICS = 50
MOST_PANELS = 16

Weighted = Annotated[
    Weighting,
    about(
        "A follows the ear at moderate levels, and C at high ones",
        options={"Z (none)": "Z", "A": "A", "C": "C"},
    ),
]
Deviation = Annotated[
    bool | None,
    about(
        "Shade one standard deviation above and below. Usually up to four curves get it",
        options={"Up to four curves": None, "Always": True, "Never": False},
    ),
]
Smoothing = Annotated[
    int,
    about(
        "Average the power over 1/N octave about each line. 0 is none",
        0,
        96,
        options={"Not smoothed": 0} | {f"1/{n} octave": n for n in (48, 24, 12, 6, 3, 1)},
    ),
]


@dataclass(frozen=True)
class SpectrumStyle:
    """How spectra are drawn and read."""

    scaling: Annotated[
        Literal["density", "amplitude"],
        about("Density suits noise. As amplitude, a tone reads its RMS level"),
    ] = "density"
    weighting: Weighted = "Z"
    scale: Annotated[
        Literal["log", "linear", "mel"],
        about(
            "The scale of the frequency axis",
            label="Frequency",
            options={"Logarithmic": "log", "Linear": "linear", "Mel": "mel"},
        ),
    ] = "log"
    deviation: Deviation = None
    peaks: Annotated[
        int, about("Mark this many of each curve's clearest peaks", 0, 50, lowest="Off")
    ] = 0
    cursor_hz: Annotated[float | None, about("Read the level here", 0.01, 5e5, lowest="Off")] = None
    harmonics: Annotated[
        int, about("Also read at multiples of the cursor, up to this one", 1, MOST_HARMONICS)
    ] = 1
    smoothing: Smoothing = 0

    def __post_init__(self) -> None:
        for value, known in (
            (self.scaling, ("density", "amplitude")),
            (self.weighting, WEIGHTINGS),
            (self.scale, ("log", "linear", "mel")),
        ):
            if value not in known:
                raise InputError(f"{value!r} is not a choice here. Use {', '.join(known)}.")
        if not (self.cursor_hz is None or 0 < self.cursor_hz < math.inf):
            raise InputError(f"A cursor cannot stand at {self.cursor_hz:g} Hz. Give a frequency.")
        if self.smoothing < 0:
            raise InputError(f"Smoothing cannot be {self.smoothing}. Give N for 1/N octave, or 0.")
        if not 1 <= self.harmonics <= MOST_HARMONICS:
            raise InputError(
                f"{self.harmonics} harmonics cannot be shown. Give 1 to {MOST_HARMONICS}."
            )

    def shows_deviation(self, spectra: Spectra) -> bool:
        """Whether these curves get their bands."""
        counts = [len(curves) for _, curves in panels(spectra)]
        few = max(len(counts), *counts) <= MOST_WITH_DEVIATION
        return few if self.deviation is None else self.deviation


USUAL_STYLE = SpectrumStyle()


def spectrum_figure(spectra: Spectra, style: SpectrumStyle = USUAL_STYLE) -> Figure:
    """Overlay mean spectra, on one plot for each sensor and unit."""
    banded = style.shows_deviation(spectra)
    plots = panel_plots(spectra, lambda curves: spectrum_plot(curves, style, banded))
    first = spectra.curves[0]
    note = f"Welch, {first.windowing}, {first.resolution_hz:g} Hz resolution."
    note += f"{smoothing_note(style.smoothing)} {method_note(spectra, banded)}"
    return Figure("Mean spectrum", plots, grid_columns(len(plots)), note.strip(), link_x=True)


def panels(spectra: Spectra) -> list[tuple[str, list[MeanSpectrum]]]:
    """Each plot's title and curves, named as in its legend. Only like shares an axis with like.

    Several groups are overlaid sensor by sensor. A single group's sensors are overlaid.
    """
    several = len(spectra.by_sensor) > 1
    single = len({curve.group for curve in spectra.curves}) == 1
    found: dict[tuple[str, bool, str], list[MeanSpectrum]] = {}
    for sensor, curves in spectra.by_sensor.items():
        for curve in curves:
            title, name = (curve.group, sensor) if single else (sensor, curve.group)
            key = title if several else "", single and curve.sensor.role == "vibration", curve.unit
            found.setdefault(key, []).append(replace(curve, name=name) if several else curve)
    return [(title, curves) for (title, _, _), curves in found.items()]


def panel_plots(spectra: Spectra, draw: Callable[[list[MeanSpectrum]], Plot]) -> list[Plot]:
    """A plot for each panel. Those of one unit share their scale."""
    plots = [replace(draw(curves), title=title) for title, curves in panels(spectra)[:MOST_PANELS]]

    def shared(y: Axis) -> Axis:
        ends = [end for plot in plots if plot.y.unit == y.unit for end in plot.y.limits or ()]
        return replace(y, limits=(min(ends), max(ends))) if ends else y

    return [replace(plot, y=shared(plot.y)) for plot in plots]


def grid_columns(count: int) -> int:
    """The columns in which this many plots stay readable."""
    return 1 if count < 3 else 2 if count < 7 else 3 if count < 10 else 4


def method_note(spectra: Spectra, banded: bool = False, over_time: bool = True) -> str:
    """What a reader must know to judge these curves."""
    curves, notes = spectra.curves, list(filter(None, [spectra.channel_note]))
    if (count := len(panels(spectra))) > MOST_PANELS:
        notes.append(f"The first {MOST_PANELS} of {count} sensors are drawn.")
    several = {len(curve.clips) > 1 for curve in curves}
    if True in several:
        notes.append("Groups are means in dB over their recordings.")
    if banded:
        what = "recordings" if True in several else "time"
        if len(several) > 1 and over_time:
            what += ", or for one recording across time"
        notes.append(f"Shading: mean level ± one standard deviation across {what}.")
    if len({curve.rate_hz for curve in curves}) > 1:
        notes.append("Each curve ends at half of its lowest sample rate.")
    if len({curve.unit for curve in curves}) > 1:
        notes.append("Levels in different units are plotted apart.")
    return " ".join(notes)


def smoothing_note(per_octave: int) -> str:
    """A sentence to append, or nothing."""
    return f" Smoothed over 1/{per_octave} octave." if per_octave else ""


def curve_line(curve: MeanSpectrum, x: Array, y: Array, steps: bool = False) -> Line:
    """A line in the curve's colour, which leads to its typical recording."""
    label = curve.name if len(curve.clips) == 1 else f"{curve.name} ({len(curve.clips)})"
    width = 1.2 if len(y) > 300 else 1.6
    return Line(x, y, label, curve.name, width=width, steps=steps, clip=typical_clip(curve))


def typical_clip(curve: MeanSpectrum) -> Clip:
    """The recording that stands for a curve."""
    return curve.clips[curve.typical]


def level_axis(label: str, unit: str, weighting: Weighting, levels: Sequence[Array]) -> Axis:
    """An axis that covers the levels, but not the depths that a converter's filter reaches."""
    name = (
        label if weighting == "Z" else f"{weighting}-weighted {label.lower().replace('rms', 'RMS')}"
    )
    known = np.concatenate([each[np.isfinite(each)] for each in levels])
    if not len(known):
        return Axis(name, unit)
    top = 5 * math.ceil((known.max() + 2) / 5)
    return Axis(
        name, unit, limits=(max(5 * math.floor((known.min() - 1) / 5), top - RANGE_DB), top)
    )


def density_unit(unit: str) -> str:
    """The unit of a level in a band 1 Hz wide."""
    return f"{unit} in 1 Hz" if " re " in unit else f"{unit}/Hz"


def shown_db(curve: MeanSpectrum, style: SpectrumStyle) -> Array:
    """The curve as the style scales and weights it. As amplitude, a tone reads its RMS level."""
    levels_db = curve.density_db
    if style.smoothing:
        power = 10 ** (levels_db.astype(float) / 10)
        levels_db = decibels(smoothed(curve.frequency_hz, power, style.smoothing))
    return levels_db + _offsets_db(curve, style)


def _offsets_db(curve: MeanSpectrum, style: SpectrumStyle) -> Array:
    width_hz = curve.windowing.noise_bins * curve.resolution_hz
    scaling_db = 10 * math.log10(width_hz) if style.scaling == "amplitude" else 0
    return scaling_db + weighting_db(curve.frequency_hz, style.weighting)


def spectrum_plot(curves: Sequence[MeanSpectrum], style: SpectrumStyle, banded: bool) -> Plot:
    """Curves of one unit."""
    levels = [shown_db(curve, style) for curve in curves]
    pairs = list(zip(curves, levels, strict=True))
    bands = [_deviation_band(curve, style) for curve in curves if banded]
    marks: list[Mark] = [*bands, *(curve_line(curve, curve.frequency_hz, y) for curve, y in pairs)]
    marks += _peak_marks(pairs, style.peaks)
    if style.scaling == "amplitude":
        label, unit = "RMS level", curves[0].unit
    else:
        label, unit = "Density", density_unit(curves[0].unit)
    # The quiet between knocks may lie far below anything worth the room.
    deepest_db = min(y.min() for y in levels) - 10
    covered = [*levels, *(y for b in bands for y in (np.maximum(b.low, deepest_db), b.high))]
    covered += [y + 6 for y in levels if style.peaks]  # room for the peaks' labels
    y_axis = level_axis(label, unit, style.weighting, covered)
    low_hz = curves[0].frequency_hz[0] if style.scale == "log" else 0
    x_axis = Axis("Frequency", "Hz", style.scale, (low_hz, max(c.rate_hz for c in curves) / 2))
    return Plot("", x_axis, y_axis, marks + cursor_marks(style))


def _deviation_band(curve: MeanSpectrum, style: SpectrumStyle) -> Band:
    # About the mean power of a knock, the band would reach levels that never occurred.
    low, high = (
        smoothed(curve.frequency_hz, curve.middle_db + side * curve.deviation_db, style.smoothing)
        + _offsets_db(curve, style)
        for side in (-1, 1)
    )
    return Band(curve.frequency_hz, low, high, colour=curve.name)


def cursor_marks(style: SpectrumStyle) -> list[Mark]:
    """A rule that can be dragged, and one at each of its multiples. They end a plot's marks."""
    if (at_hz := style.cursor_hz) is None:
        return []
    return [
        Rule("x", at_hz, f"{at_hz:.1f} Hz", handle=CURSOR),
        *(Rule("x", n * at_hz, dash="dotted") for n in range(2, style.harmonics + 1)),
    ]


def with_cursor(figure: Figure, style: SpectrumStyle) -> Figure:
    """A spectrum figure with its cursor moved, and its curves as they were."""
    plots = [
        replace(
            plot, marks=[*(m for m in plot.marks if not isinstance(m, Rule)), *cursor_marks(style)]
        )
        for plot in figure.plots
    ]
    return replace(figure, plots=plots)


def tone(curve: MeanSpectrum, near_hz: float, reach_hz: float = 0.0) -> tuple[float, float]:
    """The frequency and unweighted RMS level of the highest peak within reach."""
    density, lobe_bins = 10 ** (curve.density_db / 10), curve.windowing.lobe_bins
    at_hz, power = tone_at(curve.frequency_hz, density, near_hz, reach_hz, lobe_bins)
    return at_hz, float(decibels(np.asarray(power)))


def nearest_peak_hz(curves: Sequence[MeanSpectrum], near_hz: float, reach_hz: float) -> float:
    """The frequency of the highest peak of any curve within reach, or else `near_hz`."""
    peaks = [
        tone(curve, at_hz)[::-1]
        for curve in curves
        for at_hz in curve.frequency_hz[prominent_peaks(curve.density_db, 200, 3.0)].tolist()
        if abs(at_hz - near_hz) <= max(reach_hz, curve.resolution_hz)
    ]
    return max(peaks)[1] if peaks else near_hz


def _peak_marks(pairs: Sequence[tuple[MeanSpectrum, Array]], count: int) -> list[Mark]:
    marks: list[Mark] = []
    found: list[tuple[float, float]] = []
    for curve, levels_db in pairs if count else ():
        bins = prominent_peaks(curve.density_db, count)
        x, y, clips = curve.frequency_hz[bins], levels_db[bins], [typical_clip(curve)] * len(bins)
        marks.append(Points(x, y, colour=curve.name, size=5, clips=clips))
        found += [(level, tone(curve, at)[0]) for level, at in zip(y, x, strict=True)]
    named: list[float] = []
    for level, at_hz in sorted(found, reverse=True):  # of peaks that crowd, only the highest
        if all(abs(math.log(at_hz / other)) > 0.15 for other in named):
            named.append(at_hz)
            marks.append(Text(at_hz, level, f"{at_hz:.0f} Hz", align="above"))
    return marks


def spectrum_table(spectra: Spectra, style: SpectrumStyle = USUAL_STYLE) -> Table:
    """The cursor's harmonics and the peaks, if there are any, or else each curve's total."""
    rows: list[list[Cell]] = []
    clips = []
    for curve in spectra.curves:
        readings = _readings(curve, style)
        rows += [[curve.name, what, at_hz, level, curve.unit] for what, at_hz, level in readings]
        clips += [typical_clip(curve)] * len(readings)
    name = "Level" if style.weighting == "Z" else f"{style.weighting}-weighted level"
    tip = "RMS level. A tone's is summed over its bins, so it is right between bins too."
    columns = [
        Column("Curve"),
        Column("Reading"),
        Column("Frequency (Hz)", ".1f"),
        Column(name, ".1f", tip),
        Column("Unit"),
    ]
    return Table("Readings", columns, rows, clips)


def _readings(curve: MeanSpectrum, style: SpectrumStyle) -> list[tuple[str, float | None, float]]:
    wanted = []
    if style.cursor_hz is not None:
        wanted += [
            ("Cursor" if n == 1 else f"Harmonic {n}", n * style.cursor_hz)
            for n in range(1, style.harmonics + 1)
        ]
    if style.peaks:
        bins = np.sort(prominent_peaks(curve.density_db, style.peaks))
        wanted += [("Peak", tone(curve, at_hz)[0]) for at_hz in curve.frequency_hz[bins].tolist()]
    tones = [(what, at_hz, tone(curve, at_hz)[1]) for what, at_hz in wanted]
    readings: list[tuple[str, float | None, float]] = [
        (what, at_hz, level + float(weighting_db(at_hz, style.weighting)))
        for what, at_hz, level in tones
        if math.isfinite(level)
    ]
    return readings or [("Total", None, curve.totals_db[style.weighting])]


def bands_figure(
    spectra: Spectra, per_octave: int = 3, style: SpectrumStyle = USUAL_STYLE
) -> Figure:
    """Octave (1) or third-octave (3) band levels, with the style's weighting and deviation."""
    banded = style.shows_deviation(spectra)

    def draw(curves: list[MeanSpectrum]) -> Plot:
        shading: list[Band] = []
        lines = []
        for curve in curves:
            bands = curve.bands(per_octave)
            levels = curve.band_levels_db(bands, style.weighting)
            mean = levels.mean(axis=0)
            lines.append(curve_line(curve, bands.edges_hz, mean, steps=True))
            if banded and len(levels) > 1:
                spread = levels.std(axis=0, ddof=1)
                shading.append(stepped_band(bands.edges_hz, mean, spread, curve.name))
        covered = [line.y for line in lines] + [y for b in shading for y in (b.low, b.high)]
        y = level_axis("Band level", curves[0].unit, style.weighting, covered)
        return Plot("", Axis("Frequency", "Hz", "log"), y, [*shading, *lines])

    shaded = banded and any(len(curve.clips) > 1 for curve in spectra.curves)
    note = f"Summed from Welch spectra. {method_note(spectra, shaded, False)}".strip()
    plots = panel_plots(spectra, draw)
    return Figure(_bands_title(per_octave), plots, grid_columns(len(plots)), note, link_x=True)


def stepped_band(edges_hz: Array, middle: Array, reach: Array, colour: str | Role) -> Band:
    """Shading above and below flat steps."""
    low, high = np.repeat(middle - reach, 2), np.repeat(middle + reach, 2)
    return Band(np.repeat(edges_hz, 2)[1:-1], low, high, colour=colour)


def bands_table(spectra: Spectra, per_octave: int = 3, weighting: Weighting = "Z") -> Table:
    """A row for each curve, with its mean level in each band."""
    levels = []
    for curve in spectra.curves:
        bands = curve.bands(per_octave)
        mean = curve.band_levels_db(bands, weighting).mean(axis=0)
        levels.append(dict(zip(bands.names, mean.tolist(), strict=True)))
    names = max(levels, key=len)
    rows = [
        [curve.name, curve.unit, *map(each.get, names)]
        for curve, each in zip(spectra.curves, levels, strict=True)
    ]
    columns = [
        Column("Curve"),
        Column("Unit"),
        *(Column(f"{name} Hz".replace("k Hz", " kHz"), ".1f") for name in names),
    ]
    title = _bands_title(per_octave) + ("" if weighting == "Z" else f", {weighting}-weighted")
    return Table(title, columns, rows, [*map(typical_clip, spectra.curves)])


def _bands_title(per_octave: int) -> str:
    return "Third-octave bands" if per_octave == 3 else "Octave bands"
