"""Segments, cues and features along a recording."""

from dataclasses import replace

import numpy as np

from workbench.core.table import Column, Table
from workbench.drawing.spec import Axis, ColourBar, Figure, Image, Line, Plot, Span
from workbench.engine.speech.curves import Cue, FrameCurves
from workbench.engine.speech.segments import Segmentation
from workbench.plots.identification import score_track_plot

_TIME = Axis("Time", "s")
_CUES = {
    "entropy": ("Spectral entropy", Axis("Spectral entropy", "nats")),
    "flatness": ("Spectral flatness", Axis("Flatness", "dB")),
    "energy ratio": ("High-to-low energy ratio", Axis("Ratio", "dB")),
}
_MOST_NAMED_SPANS = 60


def cue_plot(curves: FrameCurves, cue: Cue) -> Plot:
    """A cue over time, with a curve for each of its bands."""
    title, axis = _CUES[cue]
    marks = [
        Line(curves.times_s, values, name, index, width=1.0, clip=curves.clip)
        for index, (name, values) in enumerate(zip(curves.names, curves.values.T, strict=True))
    ]
    return Plot(title, _TIME, axis, marks)


def feature_plot(curves: FrameCurves, raw: bool = False) -> Plot:
    """Features over time. Their scales differ, so each is standardised unless it must be `raw`."""
    values = curves.values
    if raw:
        reach = float(np.nanquantile(np.abs(values), 0.99)) or 1.0
        bar = ColourBar("Value", "", (-reach, reach), "diverging")
    else:
        values = (values - np.nanmean(values, axis=0)) / np.maximum(np.nanstd(values, axis=0), 1e-9)
        bar = ColourBar("z-score", "", (-3, 3), "diverging")
    lanes, unscaled = (-0.5, len(curves.names) - 0.5), None if raw else curves.values.T
    image = Image(values.T, curves.span_s, lanes, bar, unscaled=unscaled)
    return Plot("Features", _TIME, Axis("Feature", categories=curves.names), [image])


def segment_figure(result: Segmentation) -> Figure:
    """A lane of segments for each class, above the scores that they came from."""
    track, segments = result.track, result.segments
    lanes = sorted({segment.clip.label for segment in segments})
    named = sum(segment.best is not None for segment in segments) <= _MOST_NAMED_SPANS
    spans = [
        Span(
            (each.start_s, each.end_s),
            (lanes.index(each.clip.label) - 0.4, lanes.index(each.clip.label) + 0.4),
            each.shown_name if named else "",
            each.clip.label,
            clip=each.clip,
        )
        for each in segments
    ]
    time = replace(_TIME, limits=(track.starts_s[0], track.starts_s[-1] + track.window_s))
    # All of a window's scores rise and fall with its sound; their differences decide.
    margins = track.scores - track.scores.mean(axis=1, keepdims=True)
    scores = score_track_plot(replace(track, scores=margins, score_name="Score less the mean"))
    plots = [
        Plot("Segments", time, Axis("Class", categories=lanes, inverted=True), spans),
        replace(scores, x=time),
    ]
    return Figure(track.clip.name, plots, note=_models_note(result), link_x=True)


def segment_table(result: Segmentation) -> Table:
    """A row for each segment."""
    columns = [Column(f"{name} (s)", ".2f") for name in ("Start", "End", "Length")]
    columns += map(Column, ("Class", "Name", "Closest"))
    rows = [
        (s.start_s, s.end_s, s.end_s - s.start_s, s.clip.label, s.shown_name, s.best)
        for s in result.segments
    ]
    title, clips = f"Segments of {result.track.clip.name}", [s.clip for s in result.segments]
    table = Table(title, columns, rows, clips, _models_note(result))
    return table if result.namer else table.only(range(len(columns) - 2))


def _models_note(result: Segmentation) -> str:
    named = f" and named by {result.namer}" if result.namer else ""
    return f"Found by model {result.track.model}{named}."
