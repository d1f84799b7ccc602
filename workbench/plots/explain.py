"""An explanation as a figure and as tables."""

from dataclasses import replace
from typing import Any

import numpy as np

from workbench.core.clip import Clip
from workbench.core.table import Column, Table
from workbench.core.wording import as_text
from workbench.drawing.spec import Axis, Figure, Line, Mark, Plot, Points, Role, Rule, Span
from workbench.engine.explain.result import Explanation, Influence
from workbench.plots.identification import attributes_of

_EFFECT = "Effect on score"
_MOST_BOXES = 3  # times, and bands, that are boxed on the spectrogram
_MOST_CLASSES = 5


def explanation_figure(found: Explanation, spectrogram: Plot) -> Figure:
    """The examined sound's spectrogram with its drivers boxed, and their effects beside it."""
    times, bands, examined = found.times, found.bands, found.examined
    whole_s = float(times.edges[0]), float(times.edges[-1])
    whole_hz = float(bands.edges[0]), float(bands.edges[-1])
    boxes = [
        Span(span_s, band_hz, colour=Role.GOOD, clip=_part(found, span_s, band_hz))
        for span_s in found.times_s[:_MOST_BOXES] or [whole_s]
        for band_hz in found.bands_hz[:_MOST_BOXES] or [whole_hz]
        if found.times_s or found.bands_hz
    ]
    x, y = replace(spectrogram.x, limits=whole_s), replace(spectrogram.y, limits=whole_hz)
    picture = Plot("What drove the result", x, y, [*spectrogram.marks, *boxes])
    effects = np.r_[times.effects, bands.effects, 0]
    margin = 0.08 * np.ptp(effects) or 1.0
    effect = Axis(_EFFECT, limits=(float(effects.min() - margin), float(effects.max() + margin)))
    plots = [
        picture,
        _classes_plot(found),
        Plot("By time", x, effect, _bars(found, times)),
        Plot("By band", y, effect, _bars(found, bands)),
    ]
    if len(found.result.scores) == 1:  # one class has nothing to be ranked against
        plots[1] = plots.pop()
    note = f"An effect above zero makes the sound more like “{found.result.best}”."
    return Figure(as_text(examined.path.name), plots, columns=2, note=note, row_heights=(3, 2))


def neighbours_table(found: Explanation) -> Table:
    """The nearest training examples. Each row plays."""
    columns = [
        Column("Example"),
        Column("Class"),
        Column("Likeness", ".2f", "1 for the same sound, falling towards 0"),
    ]
    rows = [(e.clip.name, e.clip.label or "(to ignore)", e.likeness) for e in found.neighbours]
    return Table("Nearest training examples", columns, rows, [e.clip for e in found.neighbours])


def explanation_table(found: Explanation) -> Table:
    """The nearest training examples, with the explanation in words as the note."""
    return replace(neighbours_table(found), note=found.sentence)


def explanation_record(found: Explanation) -> dict[str, Any]:
    """The explanation, for JSON."""
    nearest = [
        {"file": each.clip.path, "likeness": each.likeness}
        | attributes_of(each.clip, "label", "start_s", "end_s")
        for each in found.neighbours
    ]
    return (
        {"file": found.result.clip.file}
        | attributes_of(found.result, "model", "label", "best", "channel")
        | attributes_of(found, "sentence", "times_s", "bands_hz", "notes")
        | {"examples": nearest}
    )


def _part(found: Explanation, span_s: tuple[float, float], band_hz: tuple[float, float]) -> Clip:
    (start_s, end_s), (low_hz, high_hz) = span_s, band_hz
    return replace(found.examined, start_s=start_s, end_s=end_s, low_hz=low_hz, high_hz=high_hz)


def _bars(found: Explanation, influence: Influence) -> list[Mark]:
    sides = ((np.maximum, str(found.result.best)), (np.minimum, Role.MUTED))
    bars = [
        Line(influence.edges, side(influence.effects, 0), "", colour, steps=True, filled=True)
        for side, colour in sides
    ]
    return [*bars, Rule("y", 0, colour=Role.MUTED, dash="solid")]


def _classes_plot(found: Explanation) -> Plot:
    result = found.result
    names, values = result.ranking[:_MOST_CLASSES], result.probabilities or result.scores
    y = Axis(categories=names, limits=(-0.6, len(names) - 0.4), inverted=True)
    marks: list[Mark] = []
    for place, name in enumerate(names):
        if result.probabilities:
            percent = 100 * values[name]
            marks.append(Span((0, percent), (place - 0.3, place + 0.3), colour=name))
        else:
            marks.append(Points(np.array([values[name]]), np.array([place]), colour=name, size=8))
    x = (
        Axis("Probability if known", "%", limits=(0, 100))
        if result.probabilities
        else Axis("Score")
    )
    return Plot("Closest classes", x, y, marks)
