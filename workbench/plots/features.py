"""A recipe's raw features."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from workbench.core.table import Column, Table
from workbench.drawing.spec import Axis, Figure, Line, Plot
from workbench.engine.recognition.matrices import Features
from workbench.engine.settings import about
from workbench.engine.speech.curves import MAX_COLUMNS, FrameCurves
from workbench.plots.speech_time import feature_plot

_MOST_PLOTS = 4
_FEW_ROWS = 8  # too few for a picture over time
_Raw = Annotated[bool, about("Draw the values as they are, not standardised")]


def features_figure(result: Features | list[Features], raw: _Raw = False) -> Figure:
    """Features over time, for the first few recordings."""
    every = _as_list(result)
    shown = f" of the first {_MOST_PLOTS} recordings" if len(every) > _MOST_PLOTS else ""
    return Figure(f"Features{shown}", [_plot(each, raw) for each in every[:_MOST_PLOTS]])


def features_table(result: Features | list[Features]) -> Table:
    """A row for each frame."""
    every = _as_list(result)
    columns = [Column("File"), Column("Label"), Column("Time (s)", ".3f")]
    rows = [
        (each.clip.name, each.clip.label, time_s, *values)
        for each in every
        for time_s, values in zip(each.times_s.tolist(), each.values.tolist(), strict=True)
    ]
    return Table("Features", [*columns, *map(Column, every[0].names)], rows)


def _as_list(result: Features | list[Features]) -> list[Features]:
    return result if isinstance(result, list) else [result]


def _plot(found: Features, raw: bool) -> Plot:
    clip, times_s = found.clip, found.times_s
    if len(times_s) <= _FEW_ROWS:
        lines = [
            Line(np.arange(len(row)) + 1, row, f"At {time_s:.2f} s", index, width=1.0, clip=clip)
            for index, (time_s, row) in enumerate(zip(times_s, found.values, strict=True))
        ]
        return Plot(clip.name, Axis("Feature number"), Axis("Value"), lines)
    step_s = np.diff(times_s).min()
    span_s = times_s[0] - step_s / 2, times_s[-1] + step_s / 2
    count = min(round((span_s[1] - span_s[0]) / step_s), MAX_COLUMNS)
    columns = np.digitize(times_s, np.linspace(*span_s, count + 1)) - 1
    values = np.full((count, len(found.names)), np.nan)
    values[columns] = found.values
    return replace(
        feature_plot(FrameCurves(clip, found.names, span_s, values), raw), title=clip.name
    )
