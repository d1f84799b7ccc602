"""Box plots, the matrix and tables of KL divergence between takes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np

from workbench.core.arrays import Array
from workbench.core.table import Cell, Column, Table
from workbench.drawing.boxes import boxes, spread
from workbench.drawing.spec import Axis, Cells, ColourBar, Figure, Mark, Plot, Points
from workbench.engine.settings import about
from workbench.engine.studies.kl import KlStudy
from workbench.engine.studies.rounds import ALL
from workbench.models.det import Det, area_under_roc
from workbench.plots.identification import shown_name

_KINDS = (("In class", True, -0.2, 0), ("Out of class", False, 0.2, 1))
_WIDTH = 0.34
_MOST_POINTS = 1600  # in a plot
_MOST_BEHIND = 50_000  # takes behind all of a matrix's cells
_MOST_WRITTEN = 12  # classes whose matrix has room for numbers
_FLATTERS = "Segments stand in for lone takes, which flatters the result."

Condition = Annotated[
    str, about("Show this condition alone", options=lambda study: {c: c for c in study.conditions})
]
By = Annotated[
    Literal["class", "condition", "matrix"],
    about(
        "Box plots by class or by condition, or the matrix of classes",
        options={"By class": "class", "By condition": "condition", "Matrix": "matrix"},
    ),
]


def kl_figure(study: KlStudy, condition: Condition = ALL, by: By = "class") -> Figure:
    """In-class and out-of-class box plots `by` class or condition, or the `matrix` of classes."""
    if by == "matrix":
        plot = _matrix_plot(study, condition)
    else:
        subject = "condition" if by == "condition" else f"class, {_within(study, condition)}"
        plot = _box_plot(study, _groups(study, condition, by), f"KL divergence by {subject}")
    note = " ".join(filter(None, [plot.note, _FLATTERS if study.segmented else ""]))
    return Figure("", (replace(plot, note=note),))


def _within(study: KlStudy, condition: str) -> str:
    if condition != ALL:
        return f"in {condition}"
    return "within each condition" if len(study.conditions) > 1 else "all takes"


def _groups(study: KlStudy, condition: str, by: str) -> dict[str, Array]:
    if by == "condition":
        return {name: study.rows(name) for name in study.conditions[1:] or study.conditions}
    rows = study.rows(condition)
    targets = study.targets[rows]
    return {study.classes[target]: rows[targets == target] for target in np.unique(targets)}


def _box_plot(study: KlStudy, groups: dict[str, Array], title: str) -> Plot:
    most, thinned = int(np.clip(_MOST_POINTS / (2 * len(groups)), 10, 200)), False
    strays = _in_class_medians(study)
    marks: list[Mark] = []
    for label, in_class, offset, colour in _KINDS:
        samples, xs, chosen = [], [], []
        for place, rows in enumerate(groups.values()):
            pairs = np.array(study.pairs(rows, in_class))
            samples.append(np.log(study.distances[*pairs]))
            shown = _thin(samples[-1], most)
            thinned |= len(shown) < len(samples[-1])
            chosen.append(pairs[:, shown])
            xs.append(spread(place + offset, len(shown), _WIDTH))
        drawn = boxes(samples, np.arange(len(groups)) + offset, label, colour, _WIDTH)
        first, second = np.hstack(chosen)
        # Of two takes of a class, the one that is further from the rest is the one to hear.
        heard = np.where(in_class & (strays[second] > strays[first]), second, first)
        tips = [f"{_name(study, a)}\n{_name(study, b)}" for a, b in zip(first, second, strict=True)]
        y, clips = study.distances[first, second], [study.clips[row] for row in heard]
        marks.append(replace(drawn, stats=np.exp(drawn.stats)))
        marks.append(Points(np.hstack(xs), y, "", colour, size=2, tips=tips, clips=clips))
    note = "A point is a pair of takes."
    if thinned:
        note += f" Each box counts all pairs, and shows up to {most}, with the extremes."
    y_axis = Axis("Symmetric KL divergence", "nats", "log")
    return Plot(title, Axis(categories=list(groups)), y_axis, marks, note)


def _thin(values: Array, most: int) -> Array:
    """Indices of the extremes and of evenly spaced ranks between them."""
    order, ends = np.argsort(values), max(most // 16, 2)
    if len(order) <= most:
        return np.arange(len(order))
    between = np.linspace(ends, len(order) - ends - 1, most - 2 * ends).astype(int)
    return np.sort(np.concatenate([order[:ends], order[between], order[-ends:]]))


def _name(study: KlStudy, row: int) -> str:
    return f"{study.clips[row].label or 'Unrelated'}: {study.clips[row].name}"


def _median(values: Array) -> float | None:
    values = values[~np.isnan(values)]
    return float(np.median(values)) if len(values) else None


def _in_class_medians(study: KlStudy) -> Array:
    own = (study.distances[row, study.targets == t] for row, t in enumerate(study.targets))
    return np.array([_median(each) for each in own], float)


def _matrix_plot(study: KlStudy, condition: str) -> Plot:
    groups, rows = _groups(study, condition, "class"), study.rows(condition)
    members = np.array([np.isin(rows, each) for each in groups.values()], np.float32)
    logs = np.log10(study.distances[np.ix_(rows, rows)])
    sums, counts = (members @ each @ members.T for each in (np.nan_to_num(logs), ~np.isnan(logs)))
    values = sums / np.where(counts > 0, counts, np.nan)
    finite = values[np.isfinite(values)]
    limits = (float(finite.min()), float(finite.max()) + 1e-6) if len(finite) else (0, 1)
    most = _MOST_BEHIND // len(groups) ** 2 + 1
    clips = [tuple(study.clips[row] for row in each[:most]) for each in groups.values()]
    texts = [[_short(10**value) for value in row] for row in values[: _MOST_WRITTEN + 1]]
    cells = Cells(
        values,
        ColourBar("log₁₀ symmetric KL", "nats", limits),
        texts if len(groups) <= _MOST_WRITTEN else (),
        [[a if a is b else _in_turn(a, b) for b in clips] for a in clips],
    )
    return Plot(
        f"KL divergence between classes, {_within(study, condition)}",
        Axis(categories=list(groups)),
        Axis(categories=list(groups), inverted=True),
        [cells],
        "Geometric means over pairs of takes.",
        square=True,
    )


def _short(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.0f}" if value >= 10 else f"{value:.2g}"


def _in_turn(a: tuple, b: tuple) -> Sequence:
    """Takes of two classes, so that the start of a long list has both."""
    return a[:12] + b[:12] + a[12:] + b[12:]


def separations(study: KlStudy, condition: str, by: str) -> dict[str, dict[str, Cell]]:
    """How each class's or condition's pairs fall, within and between classes."""
    return {name: _separation(study, rows) for name, rows in _groups(study, condition, by).items()}


def _separation(study: KlStudy, rows: Array) -> dict[str, Cell]:
    inside, outside = (study.distances[study.pairs(rows, kind)] for kind in (True, False))
    det = Det(np.sort(-inside), np.sort(-outside))
    return {
        "takes": len(rows),
        "in_class_median": _median(inside),
        "out_of_class_median": _median(outside),
        "auc": area_under_roc(det) if det.complete else None,
    }


def kl_table(study: KlStudy, condition: Condition = ALL, by: By = "class") -> Table:
    """The separation of each class, or of each condition with the best first."""
    groups, strays = _groups(study, condition, by), np.nan_to_num(_in_class_medians(study))
    found = separations(study, condition, by)
    names = list(groups)
    if by == "condition":
        names.sort(key=lambda name: -float(found[name]["auc"] or 0))
    columns = (
        Column("Condition" if by == "condition" else "Class"),
        Column("Takes"),
        Column("In class (nats)", ".2f", "The median symmetric KL between takes of one class"),
        Column("Out of class (nats)", ".2f", "The median to the takes of other classes"),
        Column("Separation", ".3f", "The chance that an in-class pair is the closer of the two"),
        Column("Least typical take", tip="The furthest from the other takes of its class"),
    )
    clips = [study.clips[groups[name][strays[groups[name]].argmax()]] for name in names]
    rows = [(n, *found[n].values(), shown_name(c)) for n, c in zip(names, clips, strict=True)]
    return Table("KL separation", columns, rows, clips, _FLATTERS if study.segmented else "")


def kl_record(study: KlStudy, condition: Condition = ALL) -> dict[str, Any]:
    """The separations, as plain values."""
    return {
        "classes": separations(study, condition, "class"),
        "conditions": separations(study, condition, "condition"),
        "segmented": study.segmented,
        "notes": study.notes,
    }
