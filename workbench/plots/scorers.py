"""DET curves by scorer and condition, and error against the amount of data."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np

from workbench.core.clip import Clip
from workbench.core.table import Cell, Column, Table
from workbench.drawing.scales import to_position
from workbench.drawing.spec import Axis, Band, Dash, Figure, Line, Mark, Plot, Points, Role, Symbol
from workbench.engine.evaluate.result import Evaluation
from workbench.engine.settings import about
from workbench.engine.studies.quantity import SIDES, QuantityStudy
from workbench.engine.studies.rounds import ALL, find_condition
from workbench.engine.studies.scorers import Outcome, ScorerStudy
from workbench.plots.detection import det_plot, threshold_near

_SYMBOLS: tuple[Symbol, ...] = ("circle", "square", "triangle", "cross")
_DASHES: tuple[Dash, ...] = ("solid", "dotted")
_FRAMES = Axis("Number of frames", scale="log")
_HARDEST = "A row's sound is its hardest take."


def condition_views(study: ScorerStudy | QuantityStudy) -> dict[str, tuple[str, ...]]:
    """Choices of panels: each of a study's conditions alone, and then grids of them."""
    conditions = study.conditions
    views: dict[str, tuple[str, ...]] = {name: (name,) for name in conditions}
    if len(conditions) > 5:
        views["First four"] = tuple(conditions[1:5])
    if len(conditions) > 2:
        views["Side by side"] = ()
    return views


Panels = Annotated[
    Sequence[str], about("Draw only this condition", flag="--condition", options=condition_views)
]


def hardest_clip(evaluation: Evaluation) -> Clip:
    """The clip whose own claim scored lowest."""
    rows = np.flatnonzero(evaluation.known)
    return evaluation.clips[rows[np.nanargmin(evaluation.scores[rows, evaluation.targets[rows]])]]


def nearest_outcome(
    outcomes: Sequence[Outcome], false_alarm: float, miss: float
) -> tuple[Outcome, float]:
    """The outcome whose DET curve passes closest to a point, and its threshold there."""
    dets = [each.evaluation.det for each in outcomes]
    thresholds = [threshold_near(det, false_alarm, miss) for det in dets]
    rates = [(miss, false_alarm), *(det.rates(t) for det, t in zip(dets, thresholds, strict=True))]
    point, *others = to_position(Axis(scale="probit"), np.clip(np.array(rates), 1e-5, 1 - 1e-5))
    best = int(np.linalg.norm(others - point, axis=1).argmin())
    return outcomes[best], thresholds[best]


def _columns(count: int) -> int:
    return count if count < 4 else math.ceil(math.sqrt(count))


def _chosen(conditions: Sequence[str], names: Sequence[str]) -> list[str]:
    """The named conditions, or else each on its own."""
    return [find_condition(conditions, n) for n in names] or list(conditions[1:] or conditions)


def scorers_figure(
    study: ScorerStudy,
    conditions: Panels = (),
    ranking: Annotated[bool, about("Draw the ranking of conditions", label="Overview")] = False,
) -> Figure:
    """A DET curve for each scorer, in a panel for each condition, all on one scale.

    Imported lists are drawn in a panel of all conditions together, which is added for them.
    """
    if ranking:
        return ranking_figure(study)
    names = _chosen(study.conditions, conditions)
    if study.imported and ALL not in names:
        names.append(ALL)
    plots = [_det_panel(study, name, len(names) <= 4) for name in names]
    limits = [plot.x.limits for plot in plots if plot.x.limits]
    both = min(low for low, _ in limits), max(high for _, high in limits)
    plots = [_on_scale(plot, both) for plot in plots]
    note = _method(study) if len(names) <= 4 else f"Tested by {study.protocol}."
    counts = {plot.note.partition(". ")[0].removesuffix(".") for plot in plots}
    if len(names) > 1 and len(counts) == 1:  # said once, not under every panel
        bounded = any(each.evaluation.det.eer == 0 for name in names for each in study.of(name))
        note = f"In each panel: {counts.pop()}. {note}"
        if bounded:
            note += " With no errors, the line is the 95% bound that so few trials allow."
        plots = [replace(plot, note="") for plot in plots]
    return Figure("DET curves by scorer", plots, _columns(len(plots)), note)


def _on_scale(plot: Plot, limits: tuple[float, float]) -> Plot:
    diagonal, *curves = plot.marks
    assert isinstance(diagonal, Line)
    marks = [replace(diagonal, x=np.array(limits), y=np.array(limits)), *curves]
    x, y = (replace(axis, limits=limits) for axis in (plot.x, plot.y))
    return replace(plot, x=x, y=y, marks=marks)


def _method(study: ScorerStudy) -> str:
    resampled = any(each.interval for each in study.outcomes)
    intervals = "are 95%, from resampling takes" if resampled else "need five takes or more"
    return f"Tested by {study.protocol}. Intervals {intervals}."


def _det_panel(study: ScorerStudy, condition: str, intervals: bool = True) -> Plot:
    outcomes = study.of(condition)
    curves = {each.scorer: each.evaluation.det for each in outcomes}
    # A list pools its conditions, so it can be compared only with curves that do.
    imported = study.imported if condition == ALL else ()
    curves |= {each.name: each.det for each in imported}
    spreads = {each.scorer: each.interval for each in outcomes if each.interval and intervals}
    plot = det_plot(curves, condition, spreads)
    if imported:  # their counts differ, so the plot gives none
        det = outcomes[0].evaluation.det
        counts = f"{len(det.targets):,} true and {len(det.nontargets):,} false trials a scorer."
        plot = replace(plot, note=f"{counts} {plot.note}".strip())
    return plot


def ranking_figure(study: ScorerStudy) -> Figure:
    """The DET curves of all conditions together, beside the conditions from best to worst."""
    plots = [_det_panel(study, ALL)]
    if names := study.conditions[1:]:
        marks: list[Mark] = []
        for index, outcomes in enumerate(zip(*map(study.of, names), strict=True)):
            marks += _ranking_marks(outcomes, index, len(study.of()))
        top = max(o.interval[1] if o.interval else o.evaluation.det.eer for o in study.outcomes)
        x = Axis("Equal error rate", "%", limits=(-2 * top - 0.01, max(104 * top, 1)))
        y = Axis(categories=names, inverted=True)
        plots.append(Plot("Conditions, the best separated first", x, y, marks))
    return Figure("Verification by scorer and condition", plots, len(plots), _method(study))


def _ranking_marks(outcomes: Sequence[Outcome], index: int, count: int) -> list[Mark]:
    y = np.arange(len(outcomes)) + 0.7 * ((index + 0.5) / count - 0.5)
    ends = np.array([(*(each.interval or (np.nan, np.nan)), np.nan) for each in outcomes])
    eers = np.array([each.evaluation.det.eer for each in outcomes])
    clips = [hardest_clip(each.evaluation) for each in outcomes]
    tips = [f"Hardest: {clip.name}" for clip in clips]
    symbol = _SYMBOLS[index % len(_SYMBOLS)]
    return [
        Line(100 * ends.ravel(), np.repeat(y, 3), colour=index, width=1),
        Points(100 * eers, y, outcomes[0].scorer, index, symbol, 4.5, tips, clips),
    ]


def scorers_table(study: ScorerStudy) -> Table:
    """A row for each of the study's outcomes, in order, then for each imported list."""
    unrelated = not study.outcomes[0].evaluation.known.all()
    columns = [
        Column("Condition"),
        Column("Scorer"),
        Column("True trials"),
        Column("False trials"),
        Column("EER (%)", ".2f", "Where misses equal false alarms"),
        Column("From (%)", ".2f", "The EER's 95% interval, from resampling takes"),
        Column("To (%)", ".2f", "The EER's 95% interval, from resampling takes"),
        Column("minDCF", ".3f", "The least detection cost; 1 is that of a fixed answer"),
        Column("Identification rate (%)", ".1f", "Tests whose own class scored highest"),
        Column("Unknown AUC", ".3f", "The chance that a known sound outscores an unrelated one"),
    ]
    rows: list[list[Cell]] = []
    for each in study.outcomes:
        e, det = each.evaluation, each.evaluation.det
        ends = [100 * end for end in each.interval] if each.interval else [None, None]
        rows.append([each.condition, each.scorer, len(det.targets), len(det.nontargets)])
        rows[-1] += [100 * det.eer, *ends, det.min_dcf(), 100 * e.accuracy, e.unknown_auc]
    for other in study.imported:
        det = other.det
        rows.append([ALL, other.name, len(det.targets), len(det.nontargets)])
        rows[-1] += [100 * det.eer, None, None, det.min_dcf(), None, None]
    clips = [*(hardest_clip(o.evaluation) for o in study.outcomes), *[None] * len(study.imported)]
    table = Table("Scorers", columns, rows, clips, f"{_method(study)} {_HARDEST}")
    return table if unrelated else table.only(range(len(columns) - 1))


def quantity_figure(study: QuantityStudy, conditions: Panels = ()) -> Figure:
    """EER against frames, in a panel for each condition. One condition's sides stand apart."""
    names = _chosen(study.conditions, conditions)
    places = [study.conditions.index(name) for name in names]
    y = Axis("Equal error rate", "%", limits=(0, max(105 * float(study.eers[places].max()), 1)))
    note = f"Frames of {1000 * study.step_s:g} ms drawn at random; the other side has all."
    note += f" Means of {study.eers.shape[-1]} draws, tested by {study.protocol}."
    if len(places) == 1:
        plots = [
            Plot(f"{name.capitalize()} frames varied", _FRAMES, y, _curves(study, places[0], s))
            for s, name in enumerate(SIDES)
        ]
        title, note = f"Error against amount of data: {names[0]}", f"{note} Bands span the draws."
        return Figure(title, plots, len(plots), note)
    plots, nowhere = [], np.empty(0)
    keys = [
        Line(nowhere, nowhere, f"{side.capitalize()} frames varied", Role.INK, dash)
        for side, dash in zip(SIDES, _DASHES, strict=True)
    ]
    for name, place in zip(names, places, strict=True):
        marks = [m for side in range(len(SIDES)) for m in _curves(study, place, side, False)]
        plots.append(Plot(name, _FRAMES, y, [*marks, *keys]))
    return Figure("Error against amount of data", plots, _columns(len(plots)), note)


def _curves(study: QuantityStudy, place: int, side: int, alone: bool = True) -> list[Mark]:
    x = np.array(study.frames, float)
    marks: list[Mark] = []
    for index, scorer in enumerate(study.scorers):
        draws = 100 * study.eers[place, side, index]
        clips = [study.clips[row] for row in study.hardest[place, side, index]]
        tips = [f"{scorer}, few {SIDES[side]} frames\nHardest: {clip.name}" for clip in clips]
        y, symbol = draws.mean(axis=1), _SYMBOLS[index % len(_SYMBOLS)]
        if alone:
            marks.append(Band(x, draws.min(axis=1), draws.max(axis=1), colour=index))
        marks.append(Line(x, y, "", index, _DASHES[0 if alone else side]))
        marks.append(Points(x, y, scorer, index, symbol, 5 if alone else 4, tips, clips))
    return marks


def quantity_table(study: QuantityStudy, condition: str = ALL, conditions: Panels = ()) -> Table:
    """Each scorer's mean EER at each amount, in one condition: that of a lone panel."""
    condition = conditions[0] if len(conditions) == 1 else condition
    name = find_condition(study.conditions, condition)
    place = study.conditions.index(name)
    columns = [Column("Few frames for"), Column("Frames"), Column("Sound (s)", ".2f")]
    columns += [Column(f"{scorer} EER (%)", ".2f") for scorer in study.scorers]
    eers = 100 * study.eers[place].mean(axis=-1)
    cells = [(side, amount) for side in range(len(SIDES)) for amount in range(len(study.frames))]
    rows: list[tuple[Cell, ...]] = [
        (SIDES[s], study.frames[a], study.frames[a] * study.step_s, *eers[s, :, a].tolist())
        for s, a in cells
    ]
    clips = [study.clips[study.hardest[place, s, -1, a]] for s, a in cells]
    return Table(f"Error against amount of data: {name}", columns, rows, clips)
