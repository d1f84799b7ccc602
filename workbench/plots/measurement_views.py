"""Measurements at a glance and against a limit, and a calibrator's tone."""

from dataclasses import replace

import numpy as np

from workbench.core.errors import InputError
from workbench.drawing.spec import Axis, Figure, Line, Mark, Plot, Points, Role, Span, Symbol
from workbench.engine.measure.calibration import ToneCalibration
from workbench.engine.measure.limits import Measurements
from workbench.plots import measurement as draw
from workbench.plots.measurement import Weighted
from workbench.plots.measurement_tables import VERDICTS, basis_note, row_names

_MAX_NAMED = 12
_LOOKS: dict[str, tuple[Role, Symbol]] = {
    "pass": (Role.GOOD, "circle"),
    "fail": (Role.BAD, "triangle"),
    "background": (Role.WARNING, "square"),
    "invalid": (Role.MUTED, "cross"),
}


def overview(rows: Measurements, weighting: Weighted = "A") -> Figure:
    """Level over time and, where there is a calibrated sound, loudness under it."""
    plots = [draw.level_plot(rows, weighting)]
    if any(row.details and row.details.loudness for row in rows):
        plots.append(draw.loudness_plot(rows))
    if plots[0].note != plots[-1].note:
        return Figure("", plots, link_x=True)
    return Figure("", [replace(plot, note="") for plot in plots], note=plots[0].note, link_x=True)


def limit_plot(rows: Measurements) -> Plot:
    """Every channel's value against the profile's limit."""
    if (profile := rows.profile) is None:
        raise InputError("This plot needs a limit profile. Choose one.")
    metric, names = profile.limit_metric, row_names(rows)
    named = len(rows) <= _MAX_NAMED
    marks: list[Mark] = draw.limit_rules(profile, [metric.key])
    for outcome, (colour, symbol) in _LOOKS.items():
        found = [
            (at, row, row.judgement)
            for at, row in enumerate(rows)
            if row.judgement and row.judgement.outcome == outcome
            if row.judgement.value is not None
        ]
        if found:
            points = Points(
                x=np.array([at + (not named) for at, _, _ in found]),
                y=np.array([judgement.value for _, _, judgement in found]),
                label=VERDICTS[outcome],
                colour=colour,
                symbol=symbol,
                size=8,
                tips=[f"{names[at]}: {judgement.reason}" for at, _, judgement in found],
                clips=[row.clip for _, row, _ in found],
            )
            marks.append(points)
    x = Axis(categories=names) if named else Axis("Row")
    return Plot(profile.name, x, Axis(metric.name, metric.unit), marks, basis_note(rows))


def calibration_plot(found: ToneCalibration) -> Plot:
    """The calibrator's tone over time, with the part that was used."""
    frames = found.frames
    times_s = found.start_s + frames.step_s * (np.arange(len(frames.level_db)) + 0.5)
    level_db = frames.level_db - found.tone.level_db + found.level_db
    steady_s = (found.start_s + found.tone.start_s, found.start_s + found.tone.end_s)
    marks = (Span(steady_s, label="Steady", colour=Role.GOOD), Line(times_s, level_db))
    y = Axis("Tone", "dB", limits=(found.level_db - 12, found.level_db + 6))
    return Plot("", Axis("Time", "s"), y, marks)
