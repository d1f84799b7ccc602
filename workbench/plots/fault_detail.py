"""One fault: at each sensor, against a signal, and as a sound. Its `number` gives its colour."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.speeds import speed_columns
from workbench.core.table import Cell, Column, Table
from workbench.core.units import reference
from workbench.core.wording import capital
from workbench.drawing.spec import (
    Axis,
    Band,
    Colour,
    ColourBar,
    Figure,
    Image,
    Line,
    Mark,
    Plot,
    Points,
    Role,
    Shape,
    Span,
)
from workbench.dsp.spectrum import decibels
from workbench.engine.faults.examples import Examples, example_clip
from workbench.engine.faults.place import Reading
from workbench.engine.faults.result import RPM, SPEED, Dependence, Fault
from workbench.plots.faults import Numbered, colour_of, short_unit, signal_axis, table_of
from workbench.plots.spectra import density_unit

KEPT = "The tinted range is where the fault sounds."
_LOWEST_HZ = 100.0
_LEAST_DB = 12.0  # the least that an axis of levels spans, so that chance does not fill it


def bars(
    values: Sequence[float | None], colour: Colour, rows: Iterable[float], half: float
) -> Shape:
    """Bars that lie from zero to each value that is known."""
    corners = [
        [(0, at - half), (value, at - half), (value, at + half), (0, at + half), (np.nan, np.nan)]
        for at, value in zip(rows, values, strict=True)
        if value is not None
    ]
    x, y = np.reshape(corners, (-1, 2)).T
    return Shape(x, y, "", colour, 0.75, edged=False)


def _readings(fault: Fault) -> list[Reading]:
    """In the order in which the sound arrives."""
    readings = fault.location.readings if fault.location else ()
    return sorted(readings, key=lambda r: (r.excess_db is None, r.arrival_ms is None, r.arrival_ms))


def sensors_figure(fault: Fault, number: int = 1) -> Figure:
    """Its excess and its arrival at each sensor, the first at the top."""
    readings = _readings(fault)

    def plot(title: str, x: Axis, values: list[float | None], labels: list[str]) -> Plot:
        x = replace(x, limits=(0, 1.05 * max((each for each in values if each), default=1)))
        y = Axis(categories=labels or ["No sensor"], inverted=True)
        return Plot(title, x, y, [bars(values, colour_of(number), range(len(values)), 0.32)])

    # The numbers are in the labels, which keep to their rows however little room there is.
    strong = [each.excess_db for each in readings]
    labels = [
        f"{each.sensor}: {'not heard' if db is None else f'{db:.0f} dB'}"
        for each, db in zip(readings, strong, strict=True)
    ]
    plots = [plot("How strong", Axis("Excess in its band", "dB"), strong, labels)]
    if any(late := [None if r.excess_db is None else r.arrival_ms for r in readings]):
        labels = ["–" if ms is None else f"{ms:.2f} ms" for ms in late]
        plots.append(plot("How early", Axis("After the first sensor", "ms"), late, labels))
    note = " ".join(
        f"{each.sensor} is a vibration sensor. Its coherence with the microphone is "
        f"{each.coherence:.2f}, where 1 is the same signal."
        for each in [r for r in readings if r.role == "vibration" and r.excess_db and r.coherence][
            :2
        ]
    )
    return Figure("At each sensor", plots, len(plots), note)


def sensors_table(faults: Numbered) -> Table:
    """Each fault at each sensor, in the order in which the sound arrives."""
    rows = [(number, fault, each) for number, fault in faults for each in _readings(fault)]
    readings = [each for *_, each in rows]
    columns: list[tuple[Column, Sequence[Cell]]] = [
        (Column("No."), [number for number, *_ in rows]),
        (Column("Fault"), [capital(fault.name) for _, fault, _ in rows]),
        (Column("Sensor"), [each.sensor for each in readings]),
        (
            Column("Excess (dB)", ".1f", "Over the background, in the fault's own band"),
            [r.excess_db for r in readings],
        ),
        (Column("Arrival (ms)", ".2f", "After the first sensor"), [r.arrival_ms for r in readings]),
        (Column("Level", ".1f", "With the background taken out"), [r.level_db for r in readings]),
        (Column("Unit"), [reference(each.unit).level_unit for each in readings]),
        (
            Column("Coherence", ".2f", "With the microphone that hears it best"),
            [each.coherence for each in readings],
        ),
    ]
    return table_of("At each sensor", columns[2 * (len(faults) == 1) :])


def telling(fault: Fault) -> Dependence | None:
    """The signal that its sentence names, or else road speed, or else any."""

    def order(each: Dependence) -> tuple[bool, bool, bool]:
        is_named = bool(each.phrase) and each.phrase.casefold() in fault.when.casefold()
        return not is_named, each.signal != SPEED, each.signal != RPM

    return min(fault.dependences, key=order, default=None)


def when_figure(fault: Fault, number: int = 1, signal: str = "", stacked: bool = False) -> Figure:
    """Its rate and its level against a signal, beside the time spent at each value."""
    own = next((each for each in fault.dependences if each.signal == signal), telling(fault))
    if own is None:
        note = "There is no rpm or road speed to set it against. Add a tacho or a log."
        return Figure("When", [Plot("", Axis(), Axis(), [], note)])
    colour, x = colour_of(number), dependence_axis(own)
    kept: list[Mark] = [Span(own.span, colour=Role.WARNING)] if own.span else []
    middles, high = (own.edges[1:] + own.edges[:-1]) / 2, own.rate_interval[:, 1]
    whiskers = np.column_stack([own.rate_interval, np.full(len(middles), np.nan)])
    whiskers[own.rate == 0] = np.nan  # or they would be taken for events
    rate = [
        Line(own.edges, own.rate, colour=colour, steps=True, filled=True),
        Line(np.repeat(middles, 3), whiskers.ravel(), colour=Role.MUTED, width=0.7),
    ]
    # A bin that was hardly driven has an interval that would flatten the rest.
    most = float(np.nanmax(own.rate, initial=0)) or 1.0
    top = min(float(np.nanmax(high, initial=most)), 2 * most) * 1.05
    level = Points(own.values, own.levels_db, colour=colour, size=4, clips=own.clips)
    spent = Line(own.edges, own.exposure_s, colour=Role.MUTED, steps=True, filled=True, width=1)
    rate_name = own.rate_unit if "%" in own.rate_unit else f"Events {own.rate_unit}"
    plots = [
        Plot("How often", x, Axis(rate_name, limits=(0, top)), rate),
        Plot("How strong", x, level_axis(fault, own.levels_db), [*kept, level]),
        Plot("Time spent there", x, Axis("Time", "s"), [*kept, spent]),
    ]
    note = "The rate allows for the time spent. Thin lines are its 95% intervals."
    note += f" {KEPT}" if kept else ""
    return Figure(f"Against {x.label.lower()}", plots, 1 if stacked else 3, note, link_x=stacked)


def dependence_axis(own: Dependence) -> Axis:
    return signal_axis(own.signal, own.unit, (float(own.edges[0]), float(own.edges[-1])))


def level_axis(fault: Fault, levels_db: Array) -> Axis:
    unit = short_unit(fault.severity.level_unit) if fault.severity else "dB"
    if not len(known := levels_db[np.isfinite(levels_db)]):
        return Axis("Level", unit)
    middle, half = (known.max() + known.min()) / 2, max(0.6 * np.ptp(known), _LEAST_DB / 2)
    return Axis("Level", unit, limits=(float(middle - half), float(middle + half)))


def spectrum_plot(curves: Sequence[tuple[str, Examples, Colour]]) -> Plot:
    """Each named sound at its loudest, over the background of the first."""
    first = curves[0][1]
    unit = reference(first.sensor.unit)
    marks: list[Mark] = []

    def shown(of: Examples, density: Array) -> tuple[Array, Array]:
        kept = (of.frequency_hz >= _LOWEST_HZ) & (of.frequency_hz < 0.92 * of.frequency_hz[-1])
        kept = kept if kept.sum() > 8 else of.frequency_hz > 0
        return of.frequency_hz[kept], decibels(density[kept]) + unit.offset_db

    for name, each, colour in curves:
        x, loud = shown(each, each.loudest)
        if len(curves) == 1:
            marks.append(
                Band(x, np.minimum(shown(each, each.background)[1], loud), loud, "", colour)
            )
        marks.append(Line(x, loud, name, colour, clip=each.clip))
    marks.append(Line(*shown(first, first.background), "Background", Role.INK, "dotted", 1.2))
    y = Axis("Density", density_unit(unit.level_unit))
    return Plot(f"Spectrum at {first.sensor.name}", Axis("Frequency", "Hz", "log"), y, marks)


def example_plot(found: Examples, title: str = "Clearest example") -> Plot:
    """The spectrogram of the clearest example, over its background."""
    excess_db = decibels(found.excess).astype(np.float32)
    top_db = max(5 * float(np.ceil(np.quantile(excess_db, 0.999) / 5)), 15.0)
    bar = ColourBar("Excess", "dB", (0.0, top_db), "spectrogram")
    image = Image(excess_db, found.span_s, (0.0, found.frequency_hz[-1] / 1000), bar, found.clip)
    return Plot(title, Axis("Time in the drive", "s"), Axis("Frequency", "kHz"), [image])


def sound_figure(found: Examples, number: int = 1) -> Figure:
    """Its spectrum over its background, beside its clearest example."""
    spectrum = spectrum_plot([("With the fault", found, colour_of(number))])
    return Figure("What it sounds like", [spectrum, example_plot(found)], 2)


def examples_table(
    sides: Sequence[tuple[str, Fault]], cleaned: Callable[[Clip, Clip], Clip] | None = None
) -> Table:
    """The clearest examples of a fault, which play. Each side of a comparison has a name.

    `cleaned` gives a clip without the noise of another. The first example is also offered so.
    """
    rows = []
    for side, fault in sides:
        for each in fault.examples:
            clip = example_clip(each, fault.channel)
            rows.append((side, "As recorded" if cleaned else "", each, clip))
            if cleaned and clip and each is fault.examples[0]:
                rows.append((side, "Road noise removed", each, cleaned(clip, each.quiet)))
    events = [each.event for _, _, each, _ in rows]
    columns: list[tuple[Column, Sequence[Cell]]] = [
        (Column("Repair"), [side for side, *_ in rows]),
        (Column("Sound"), [how for _, how, *_ in rows]),
        (Column("Drive"), [each.drive.name for _, _, each, _ in rows]),
        (Column("Start (s)", ".2f"), [each.start_s for each in events]),
        (Column("Length (s)", ".2f"), [each.end_s - each.start_s for each in events]),
        *speed_columns(events),
    ]
    return table_of("Clearest examples", columns, [clip for *_, clip in rows])
