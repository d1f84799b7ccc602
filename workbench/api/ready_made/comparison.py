"""The ready-made report on before and after a change."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.api.measurement import measure
from workbench.api.sound import spectrogram_figure
from workbench.api.spectra import difference, difference_figure, difference_table, spectrum_figure
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Cell, Column, Table
from workbench.core.wording import counted, with_minus
from workbench.engine.clips.dataset import Data, gather
from workbench.engine.clips.sound import open_clip
from workbench.engine.measure.metrics import METRICS
from workbench.engine.measure.result import Measurement
from workbench.engine.spectra.result import MeanSpectrum, Spectra
from workbench.plots.measurement_tables import basis_note
from workbench.plots.spec import Figure, Image
from workbench.plots.spectra import typical_clip
from workbench.report.document import Item, Report, item_of
from workbench.report.provenance import NOT_CALIBRATED, only, provenance_of

_LEVELS = ("laeq_db", "lzeq_db", "lafmax_db", "crest_db")
_HEARD = ("n5_sone", "n_max_sone", "sharpness_acum")
_RAW = (
    "Without calibration, levels compare only if the microphone, its place and the gain were "
    "the same."
)


def before_after_report(
    before: Data,
    after: Data,
    names: tuple[str, str] = ("Before", "After"),
    *,
    progress: Progress = SILENT,
) -> Report:
    """Which bands changed and by how much, with levels, spectra and spectrograms of both sides."""
    progress, warnings = progress.noting()
    given = gather(before), gather(after)
    found = difference(*given, names, progress=progress.part(0, 0.4))
    for error in found.errors:
        progress.warn(error)
    sides = found.reference, found.other
    basis = provenance_of([*given[0], *given[1]], progress=progress.part(0.4, 0.45))
    measured = [
        _measured(side, progress.part(start, start + 0.2))
        for side, start in zip(sides, (0.45, 0.65), strict=True)
    ]
    tables = [
        _table("Levels", _LEVELS, ".1f", names, measured),
        _table("Loudness and sharpness", _HEARD, ".2f", names, measured),
    ]
    levels_db = _medians("laeq_db", measured)
    changed = f"LAeq changed by {levels_db[1] - levels_db[0]:+z.1f} dB." if levels_db else ""
    counts = " ".join(f"{side.name}: {counted(len(side.clips), 'recording')}." for side in sides)
    raw = _RAW if any(NOT_CALIBRATED in each.calibration for each in basis.sources) else ""
    text = "\n".join(filter(None, [found.sentence, with_minus(changed), counts, raw, *warnings]))
    typical = [typical_clip(side) for side in sides]
    items = [
        Item("Findings", text, None, basis),
        *(item_of(table, basis) for table in tables if table.rows),
        item_of(replace(difference_figure(found), note=""), basis),
        item_of(spectrum_figure(Spectra(sides)), basis),
        item_of(_spectrograms(sides, progress.part(0.85, 1)), only(basis, typical)),
        item_of(difference_table(found), basis),
    ]
    return Report("Before and after", items).coloured(names)


def _on_its_channel(clip: Clip, progress: Progress) -> Clip:
    with open_clip(clip, progress) as source:
        return replace(clip, channel=source.calibrated.name)


def _measured(side: MeanSpectrum, progress: Progress) -> list[Measurement]:
    """One channel of each recording: the one that its spectrum is of."""
    clips = [_on_its_channel(clip, progress) for clip in side.clips]
    rows = measure(clips, analyses=("levels", "loudness"), progress=progress)
    if all(row.error for row in rows):
        raise InputError(rows[0].error)
    return [row for row in rows if not row.error]


def _medians(key: str, measured: Sequence[Sequence[Measurement]]) -> list[float]:
    """Each side's median of a metric, or nothing unless both sides have it."""
    sides = [[v for row in side if (v := row.values.get(key)) is not None] for side in measured]
    return [float(np.median(values)) for values in sides] if all(sides) else []


def _table(
    title: str,
    keys: Sequence[str],
    digits: str,
    names: Sequence[str],
    measured: Sequence[Sequence[Measurement]],
) -> Table:
    rows: list[list[Cell]] = []
    for metric in (METRICS[key] for key in keys):
        if values := _medians(metric.key, measured):
            unit = measured[0][0].reference.level_unit if metric.is_level else metric.unit
            rows.append([replace(metric, unit=unit).heading, *values, values[1] - values[0]])
    columns = [Column("Measure"), *(Column(name, digits) for name in names)]
    note = basis_note([row for side in measured for row in side])
    if any(len(side) > 1 for side in measured):
        note = f"Each side's median over its recordings. {note}"
    return Table(title, [*columns, Column("Change", f"+{digits}")], rows, note=note.strip())


def _spectrograms(sides: Sequence[MeanSpectrum], progress: Progress) -> Figure:
    """Each side's most typical recording, on one colour scale."""
    plots, images = [], []
    for side in sides:
        clip = _on_its_channel(typical_clip(side), progress)
        plot = spectrogram_figure(clip, scale="mel", progress=progress.quiet()).plots[0]
        plots.append(replace(plot, title=f"{side.name}: {clip.name}"))
        images.append(next(mark for mark in plot.marks if isinstance(mark, Image)))
    bar = max((image.bar for image in images), key=lambda each: each.limits[1])
    plots = [replace(p, marks=[replace(i, bar=bar)]) for p, i in zip(plots, images, strict=True)]
    note = "One colour scale for both."
    if any(len(side.clips) > 1 for side in sides):
        note = f"Each side's most typical recording. {note}"
    return Figure("Spectrograms", plots, 2, note)
