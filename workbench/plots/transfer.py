"""Transfer functions and coherence between channels."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.table import Cell, Column, Table
from workbench.drawing.spec import Axis, Figure, Line, Mark, Plot, Role, Rule
from workbench.dsp.spectrum import decibels
from workbench.engine.settings import about
from workbench.engine.spectra.transfer import Estimator, Response, Transfer
from workbench.plots.spectra import Smoothing, level_axis, smoothing_note

Reference = Annotated[
    str,
    about(
        "The input, by name. Usually the first channel",
        options=lambda found: {name: name for name in found.names},
    ),
]
Responding = Annotated[
    str,
    about(
        "The output, by name. Usually every other channel",
        options=lambda found: {"All others": ""} | {name: name for name in found.names},
    ),
]
Estimated = Annotated[
    Estimator, about("H1 suits noise on the response, and H2 noise on the reference")
]
Scale = Annotated[
    Literal["log", "linear"],
    about("Of frequency", label="Frequency", options={"Logarithmic": "log", "Linear": "linear"}),
]


def transfer_figure(
    found: Transfer,
    reference: Reference = "",
    response: Responding = "",
    estimator: Estimated = "H1",
    smoothing: Smoothing = 0,
    scale: Scale = "log",
) -> Figure:
    """The magnitude, phase and coherence of the transfer function between channels."""
    shown = _responses(found, reference, response, estimator, smoothing)
    x, plots = _frequency(shown, scale), []
    for unit in dict.fromkeys(each.unit for each in shown):
        lines = _lines(found, [each for each in shown if each.unit == unit], _magnitude_db)
        y = level_axis("Magnitude", _level_unit(unit), "Z", [line.y for line in lines])
        plots.append(Plot("", x, y, lines))
    phases = [_unjoined(line) for line in _lines(found, shown, partial(_phase, found.chance))]
    plots.append(Plot("", x, Axis("Phase", "°", limits=(-190, 190)), phases))
    plots.append(_coherence(found, shown, x))
    note = (
        f"{estimator} estimate. {_method(found, smoothing)} "
        "The phase is drawn where the coherence is more than chance."
    )
    heights = [*[3.0] * (len(plots) - 2), 2.0, 2.0]
    title = f"{found.clip.name}: transfer function from {found.named(reference)}"
    return Figure(title, plots, note=note, link_x=True, row_heights=heights)


def coherence_plot(
    found: Transfer,
    reference: Reference = "",
    response: Responding = "",
    smoothing: Smoothing = 0,
    scale: Scale = "log",
) -> Plot:
    """The share of each channel's power that follows another channel, at each frequency."""
    shown = _responses(found, reference, response, "H1", smoothing)
    plot = _coherence(found, shown, _frequency(shown, scale))
    title = f"{found.clip.name}: coherence with {found.named(reference)}"
    return replace(plot, title=title, note=_method(found, smoothing))


def summary_table(found: Transfer, reference: Reference = "", response: Responding = "") -> Table:
    """A row for each response."""
    rows: list[list[Cell]] = []
    shown = _responses(found, reference, response, "H1", 0)
    for each in shown:
        best = each.coherence.argmax()
        rows.append(
            [
                each.name,
                100 * each.coherent_share,
                float(each.coherence[best]),
                float(each.frequency_hz[best]),
                None if each.delay_s is None else 1000 * each.delay_s,
            ]
        )
    columns = [
        Column("Response"),
        Column("Coherent power (%)", ".0f", "The share of its power that follows the reference."),
        Column("Highest coherence", ".2f"),
        Column("At (Hz)", ".1f"),
        Column("Delay (ms)", "z.2f", "Behind the reference. Empty if the two seem unrelated."),
    ]
    clips = [replace(found.clip, channel=each.name) for each in shown]
    return Table(f"Responses to {found.named(reference)}", columns, rows, clips)


def _responses(
    found: Transfer, reference: str, response: str, estimator: Estimator, smoothing: int
) -> list[Response]:
    names = [found.named(response)] if response else found.names
    if not (names := [name for name in names if name != found.named(reference)]):
        raise InputError("The response is the reference itself. Choose another channel.")
    return [found.response(reference, name, estimator, smoothing) for name in names]


def _frequency(shown: Sequence[Response], scale: Scale) -> Axis:
    low_hz, high_hz = shown[0].frequency_hz[[0, -1]].tolist()
    return Axis("Frequency", "Hz", scale, (low_hz if scale == "log" else 0, high_hz))


def _lines(
    found: Transfer, shown: Sequence[Response], values: Callable[[Response], Array]
) -> list[Line]:
    return [
        Line(
            each.frequency_hz,
            values(each),
            each.name,
            each.name,
            width=1.0,
            clip=replace(found.clip, channel=each.name),
        )
        for each in shown
    ]


def _coherence(found: Transfer, shown: Sequence[Response], x: Axis) -> Plot:
    marks: list[Mark] = [*_lines(found, shown, lambda each: each.coherence)]
    marks.append(Rule("y", found.chance, "Chance" * (found.chance > 0.1), Role.MUTED))
    return Plot("", x, Axis("Coherence", limits=(0, 1.03)), marks)


def _magnitude_db(response: Response) -> Array:
    return decibels(np.abs(response.ratio) ** 2)


def _phase(chance: float, response: Response) -> Array:
    return np.where(response.coherence > chance, np.angle(response.ratio, deg=True), np.nan)


def _unjoined(phase: Line) -> Line:
    """Broken where it wraps, so that no stroke crosses the plot."""
    at = np.flatnonzero(np.abs(np.diff(phase.y)) > 180) + 1
    return replace(phase, x=np.insert(phase.x, at, phase.x[at]), y=np.insert(phase.y, at, np.nan))


def _level_unit(unit: str) -> str:
    return "dB" if unit == "1" else f"dB re 1 {unit}"


def _method(found: Transfer, smoothing: int) -> str:
    return (
        f"{found.windowing}, {found.step_hz:.3g} Hz resolution, "
        f"{found.averages:,.0f} independent averages.{smoothing_note(smoothing)} "
        f"Unrelated channels stay under a coherence of {found.chance:.2g} at 99 lines in 100."
    )
