"""Figures and tables of the mismatch and noise studies, and an adapted model's filter."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from workbench.core.errors import InputError
from workbench.core.table import Cell, Column, Table
from workbench.core.wording import with_minus
from workbench.drawing.spec import Axis, Band, Cells, ColourBar, Figure, Line, Mark, Plot, Points
from workbench.engine.recognition import device
from workbench.engine.speech.result import MismatchStudy, NoisePoint, NoiseStudy, Tally
from workbench.plots.identification import shown_name
from workbench.project.model_file import Model

_RIGHT = ColourBar("Identification rate", "%", (0, 100))
_LEAST_BAND_TAKES = 5
_INTERVAL = Column("95% interval (%)", tip="It allows for clips of one take failing together")


def mismatch_figure(study: MismatchStudy) -> Figure:
    """The recipes' training-by-test matrices one under another, before and after adapting."""
    title = f"Identification by training and test {study.column}"
    return Figure(title, [_matrix(study, False), _matrix(study, True)], 2, _mismatch_note(study))


def _matrix(study: MismatchStudy, after: bool) -> Plot:
    found = {
        (c.recipe, c.trained, c.tested): c.adapted if after and c.trained != c.tested else c.plain
        for c in study.cells
    }
    models = list(product(study.recipes, study.conditions))
    rows = [[found.get((*model, tested)) for tested in study.conditions] for model in models]
    values = np.array([[100 * each.accuracy if each else np.nan for each in row] for row in rows])
    texts = [[f"{100 * each.accuracy:.1f}" if each else "" for each in row] for row in rows]
    clips = [[each.clips if each else [] for each in row] for row in rows]
    return Plot(
        "After adapting" if after else "As trained",
        Axis("Tested on", categories=study.conditions),
        Axis("Recipe, trained on", categories=[*map(", ".join, models)], inverted=True),
        [Cells(values, _RIGHT, texts, clips)],
    )


def _mismatch_note(study: MismatchStudy) -> str:
    frames = f", on the first {study.test_frames} frames of each take" if study.test_frames else ""
    return (
        f"Tested by {study.protocol}{frames}. Adapting uses the test {study.column}'s training "
        "takes, without their labels."
    )


def mismatch_table(study: MismatchStudy) -> Table:
    """A row for each recipe and pair of conditions. It leads to its first mistake, if any."""
    columns = [
        *map(Column, ("Recipe", "Trained on", "Tested on", "Recordings")),
        Column("Identification rate (%)", ".1f"),
        _INTERVAL,
        Column("Adapted (%)", ".1f", "The rate after adapting to the test condition"),
        _INTERVAL,
    ]
    rows = [
        (c.recipe, c.trained, c.tested, len(c.plain), *_rate(c.plain), *_rate(c.adapted))
        for c in study.cells
    ]
    clips = [cell.plain.clips[0] for cell in study.cells]
    return Table("Channel mismatch", columns, rows, clips, _mismatch_note(study))


def mistake_table(study: MismatchStudy) -> Table:
    """Every take that was misidentified."""
    headings = ("Recipe", "Trained on", "Tested on", "Adapted", "Recording", "Is", "Taken for")
    found = [
        ((cell.recipe, cell.trained, cell.tested, adapted), tally.tested[row], str(tally.best[row]))
        for cell in study.cells
        for adapted, tally in (("no", cell.plain), ("yes", cell.adapted))
        if tally
        for row in tally.wrong
    ]
    rows = [(*cell, shown_name(clip), clip.label, best) for cell, clip, best in found]
    return Table("Mistakes", [*map(Column, headings)], rows, [clip for _, clip, _ in found])


def _rate(tally: Tally | None, errors: bool = False) -> tuple[Cell, Cell]:
    if tally is None:
        return None, None
    percents = 100 * np.array([tally.accuracy, *tally.interval])
    rate, *limits = (100 - percents if errors else percents).tolist()
    return rate, f"{min(limits):.1f} to {max(limits):.1f}"


def noise_plot(study: NoiseStudy) -> Plot:
    """Each system's error as the noise rises, after its error on the takes as recorded."""
    levels = list(dict.fromkeys(point.snr_db for point in study.points))
    systems = list(dict.fromkeys(point.system for point in study.points))
    curves = [[point for point in study.points if point.system == each] for each in systems]
    marks = [mark for colour, each in enumerate(curves) for mark in _error_marks(each, colour)]
    top = max(100 * (1 - point.tally.accuracy) for point in study.points)
    if (takes := study.points[0].tally.takes) < _LEAST_BAND_TAKES:
        note = f"With {takes} independent takes, the intervals are too wide to draw."
    else:
        high, low = 100 * (1 - np.array([point.tally.interval for point in curves[0]])).T
        marks.insert(0, Band(np.arange(len(low), dtype=float), low, high))
        top, note = max(top, high.max()), f"The band is the 95% interval of {systems[0]}."
    top = max(top, 5)
    return Plot(
        "Error against noise level",
        Axis("Signal-to-noise ratio", "dB", categories=[*map(_level, levels)]),
        Axis("Identification error", "%", limits=(-0.03 * top, 1.05 * top)),
        marks,
        f"{_noise_note(study)} {note}",
    )


def _error_marks(points: Sequence[NoisePoint], colour: int) -> list[Mark]:
    x = np.arange(len(points), dtype=float)
    errors = 100 * (1 - np.array([point.tally.accuracy for point in points]))
    tips = [f"{p.system}: {len(p.tally.wrong)} of {len(p.tally)} wrong" for p in points]
    clips = [point.sound for point in points]
    return [
        Line(x, errors, points[0].system, colour, width=2.2 if colour == 0 else 1.3),
        Points(x, errors, colour=colour, size=5, tips=tips, clips=clips),
    ]


def _level(snr_db: float | None) -> str:
    return "As is" if snr_db is None else with_minus(f"{snr_db:g}")


def _noise_note(study: NoiseStudy) -> str:
    return (
        f"Trained on the takes as recorded, and tested by {study.protocol} with "
        f"{study.noise.name} mixed in."
    )


def noise_table(study: NoiseStudy) -> Table:
    """A row for each system and level. It leads to a take as it was tested."""
    columns = [
        Column("System"),
        Column(
            "SNR (dB)", "g", "The take's level over the added noise's; empty where none is added"
        ),
        Column("Recordings"),
        Column("Error (%)", ".1f"),
        _INTERVAL,
    ]
    rows = [(p.system, p.snr_db, len(p.tally), *_rate(p.tally, True)) for p in study.points]
    clips = [point.sound for point in study.points]
    note = f"{_noise_note(study)} Rows with no SNR have no noise added."
    return Table("Error against noise level", columns, rows, clips, note)


def correction_plot(model: Model) -> Plot:
    """The filter through which an adapted model hears its device."""
    if device.GAIN not in model.arrays:
        raise InputError(f"{model.name}: has not been adapted. Adapt it with `workbench adapt`.")
    line = Line(device.band_centres_hz(model.rate_hz), model.arrays[device.GAIN])
    title = f"Correction of model {model.name}"
    return Plot(title, Axis("Frequency", "Hz", "log"), Axis("Gain", "dB"), [line])


def correction_table(model: Model) -> Table:
    """How far an adapted model's filter reaches."""
    gain_db = model.arrays[device.GAIN]
    columns = [Column("Model"), *(Column(f"{end} gain (dB)", "+.1f") for end in ("Least", "Most"))]
    row = (model.name, float(gain_db.min()), float(gain_db.max()))
    return Table("Correction", columns, [row], note=model.notes[-1])


def correction_record(model: Model) -> dict[str, Any]:
    """An adapted model's filter, as plain values."""
    curve = {"frequency_hz": device.band_centres_hz(model.rate_hz)}
    return {
        "model": model.name,
        "notes": model.notes,
        **curve,
        "gain_db": model.arrays[device.GAIN],
    }
