"""The ready-made report on before and after a change."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.api.inputs import origin_of
from workbench.api.measurement import measure
from workbench.api.sound import spectrogram_figure
from workbench.api.spectra import difference
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Cell, Column, Table
from workbench.core.wording import counted, joined, with_minus
from workbench.drawing.layout.layout import colour_bar
from workbench.drawing.spec import Figure
from workbench.engine.clips.dataset import Data, SetupLike, gather
from workbench.engine.measure.metrics import METRICS
from workbench.engine.measure.result import Measurement
from workbench.engine.spectra.result import Difference, MeanSpectrum, Spectra
from workbench.plots.difference import difference_figure, difference_table, sensors_table
from workbench.plots.measurement_tables import basis_note
from workbench.plots.spectra import spectrum_figure, typical_clip
from workbench.plots.stacked import on_one_colour_scale
from workbench.report.document import Item, Report, item_of
from workbench.report.provenance import only, provenance_of

_LEVELS = ("laeq_db", "lzeq_db", "lafmax_db", "crest_db")
_HEARD = ("n5_sone", "n_max_sone", "sharpness_acum")
_SENSORS_A_FIGURE = 4
_RAW = (
    "Without calibration, levels compare only if the microphone, its place and the gain were "
    "the same."
)

_Measured = dict[str, list[list[Measurement]]]  # by sensor, each side's recordings


def before_after_report(
    before: Data,
    after: Data,
    names: tuple[str, str] = ("Before", "After"),
    *,
    setup: SetupLike = None,
    progress: Progress = SILENT,
) -> Report:
    """Which bands changed and by how much, with levels, spectra and spectrograms of both sides."""
    progress, warnings = progress.noting()
    given = gather(before, setup=setup), gather(after, setup=setup)
    found = difference(*given, names, progress=progress.part(0, 0.3))
    for error in found.errors:
        progress.warn(error)
    basis = provenance_of(
        origin_of(before=given[0], after=given[1]), progress=progress.part(0.3, 0.35)
    )
    measured = {
        each.sensor: [_measured(side, step) for side, step in part.shares(each.sides)]
        for each, part in progress.part(0.35, 0.8).shares(found.sensors)
    }
    tables = [
        _table("Levels", _LEVELS, ".1f", names, measured),
        _table("Loudness and sharpness", _HEARD, ".2f", names, measured),
    ]
    counts = " ".join(
        f"{name}: {counted(max(len(each[at]) for each in measured.values()), 'recording')}."
        for at, name in enumerate(names)
    )
    raw = any(not row.is_calibrated for row in _rows(measured))
    lines = [found.sentence, *_level_changes(found, measured), counts, _RAW if raw else ""]
    curves = [side for each in found.sensors for side in each.sides]
    typical = only(basis, map(typical_clip, curves))
    batches = progress.part(0.8, 1).batches(found.sensors, _SENSORS_A_FIGURE)
    items = [
        Item("Findings", "\n".join(filter(None, [*lines, *warnings])), None, basis),
        *(item_of(table, basis) for table in tables if table.rows),
        item_of(spectrum_figure(Spectra(curves)), basis),
        item_of(replace(difference_figure(found), note=""), basis),
        *(item_of(_spectrograms(some, bool(found.several), p), typical) for some, p in batches),
        item_of(sensors_table(found) if found.several else difference_table(found), basis),
    ]
    return Report("Before and after", items).coloured(names)


def _measured(side: MeanSpectrum, progress: Progress) -> list[Measurement]:
    rows = measure(side.clips, analyses=("levels", "loudness"), progress=progress)
    if all(row.error for row in rows):
        raise InputError(rows[0].error)
    return [row for row in rows if not row.error]


def _rows(measured: _Measured) -> list[Measurement]:
    return [row for sides in measured.values() for side in sides for row in side]


def _level_changes(found: Difference, measured: _Measured) -> list[str]:
    """A sentence for the microphones, and one for vibration, which is not A-weighted."""
    said = []
    felt = [each.sensor for each in found.sensors if each.other.sensor.role == "vibration"]
    for sensors, key in (([s for s in measured if s not in felt], "laeq_db"), (felt, "lzeq_db")):
        levels = {sensor: _medians(key, measured[sensor]) for sensor in sensors}
        changes = {sensor: each[1] - each[0] for sensor, each in levels.items() if each}
        parts = {
            sensor: with_minus(f"{db:+z.1f} dB") + (f" on {sensor}" if found.several else "")
            for sensor, db in changes.items()
        }
        if len(parts) > _SENSORS_A_FIGURE:
            least, *_, most = sorted(changes, key=changes.__getitem__)
            said.append(f"{METRICS[key].name} changed by between {parts[least]} and {parts[most]}.")
        elif parts:
            said.append(f"{METRICS[key].name} changed by {joined(list(parts.values()))}.")
    return said


def _medians(key: str, measured: Sequence[Sequence[Measurement]]) -> list[float]:
    """Each side's median of a metric, or nothing unless both sides have it."""
    sides = [[v for row in side if (v := row.values.get(key)) is not None] for side in measured]
    return [float(np.median(values)) for values in sides] if all(sides) else []


def _table(
    title: str, keys: Sequence[str], digits: str, names: Sequence[str], measured: _Measured
) -> Table:
    rows: list[list[Cell]] = []
    for metric in (METRICS[key] for key in keys):
        for sensor, sides in measured.items():
            if values := _medians(metric.key, sides):
                unit = sides[0][0].reference.level_unit if metric.is_level else metric.unit
                heading = replace(metric, unit=unit).heading
                rows.append([heading, sensor, *values, values[1] - values[0]])
    columns = [Column("Measure"), Column("Sensor"), *(Column(name, digits) for name in names)]
    note = basis_note(_rows(measured))
    if any(len(side) > 1 for sides in measured.values() for side in sides):
        note = f"Each side's median over its recordings. {note}"
    table = Table(title, [*columns, Column("Change", f"+{digits}")], rows, note=note.strip())
    return table if len(measured) > 1 else table.only([0, 2, 3, 4])


def _spectrograms(sensors: Sequence[Difference], named: bool, progress: Progress) -> Figure:
    """A row for each sensor, of each side's most typical recording. A unit has one colour scale."""
    plots = []
    for each in progress.each(sensors, "Spectrograms"):
        for side in each.sides:
            clip = typical_clip(side)
            plot = spectrogram_figure(clip, scale="mel", progress=progress.quiet()).plots[0]
            title = f"{side.group}: {clip.name}" + (f", {each.sensor}" if named else "")
            plots.append(replace(plot, title=title))
    units = {bar.unit for bar in map(colour_bar, plots) if bar}
    note = "One colour scale for " + ("each unit." if len(units) > 1 else "all of them.")
    if any(len(side.clips) > 1 for each in sensors for side in each.sides):
        note = f"Each side's most typical recording. {note}"
    return Figure("Spectrograms", on_one_colour_scale(plots), 2, note)
