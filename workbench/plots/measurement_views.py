"""The named views of a measurement, for the window and the command line, and two small plots."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.errors import InputError
from workbench.drawing.spec import Axis, Figure, Line, Mark, Plot, Points, Role, Span, Symbol
from workbench.dsp.weighting import Weighting
from workbench.engine.measure.calibration import ToneCalibration
from workbench.engine.measure.profile import LimitProfile
from workbench.plots import measurement as draw
from workbench.plots.measurement import Rows
from workbench.plots.measurement_tables import VERDICTS, basis_note, row_names

_MAX_NAMED = 12
_LOOKS: dict[str, tuple[Role, Symbol]] = {
    "pass": (Role.GOOD, "circle"),
    "fail": (Role.BAD, "triangle"),
    "background": (Role.WARNING, "square"),
    "invalid": (Role.MUTED, "cross"),
}


@dataclass(frozen=True)
class View:
    """A plot, and the analyses that it needs."""

    title: str
    analyses: Sequence[str]
    draw: Callable[[Rows, Weighting, LimitProfile | None], Plot | Figure]


def overview(rows: Rows, weighting: Weighting = "A", profile: LimitProfile | None = None) -> Figure:
    """Level over time and, where there is a calibrated sound, loudness under it."""
    plots = [draw.level_plot(rows, weighting, profile)]
    if any(row.details and row.details.loudness for row in rows):
        plots.append(draw.loudness_plot(rows, profile))
    if plots[0].note != plots[-1].note:
        return Figure("", plots, link_x=True)
    return Figure("", [replace(plot, note="") for plot in plots], note=plots[0].note, link_x=True)


def limit_plot(rows: Rows, profile: LimitProfile | None) -> Plot:
    """Every channel's value against the profile's limit."""
    if profile is None:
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


_LOUDNESS = ("loudness", "events")
# fmt: off
VIEWS = {
    "overview": View("Level and loudness", ("levels", *_LOUDNESS), overview),
    "level": View("Level", ("levels",), draw.level_plot),
    "loudness": View("Loudness", _LOUDNESS, lambda r, w, p: draw.loudness_plot(r, p)),
    "specific-loudness": View(
        "Specific loudness", ("loudness",), lambda r, w, p: draw.specific_loudness_plot(r)),
    "loudness-map": View(
        "Loudness map", ("loudness",), lambda r, w, p: draw.loudness_map_plot(r)),
    "third-octaves": View(
        "Third-octave levels", ("bands",), lambda r, w, p: draw.third_octave_plot(r, w)),
    "kurtosis": View("Band kurtosis", ("bands",), lambda r, w, p: draw.kurtosis_plot(r, p)),
    "envelope": View("Envelope spectrum", ("envelope",), lambda r, w, p: draw.envelope_plot(r)),
    "roughness": View("Roughness", ("roughness",), lambda r, w, p: draw.roughness_plot(r, p)),
    "prominence": View("Prominence ratio", ("tones",), lambda r, w, p: draw.prominence_plot(r, p)),
    "limits": View("Against the limit", (), lambda r, w, p: limit_plot(r, p)),
}
# fmt: on
