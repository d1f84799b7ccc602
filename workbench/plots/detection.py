"""DET curves and score histograms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import Annotated, Any

import numpy as np

from workbench.core.arrays import Array
from workbench.core.table import Column, Table
from workbench.core.wording import counted
from workbench.drawing.spec import Axis, Colour, Figure, Line, Mark, Plot, Points, Role, Rule
from workbench.engine.evaluate.result import metrics
from workbench.engine.evaluate.score_list import ScoreList
from workbench.engine.settings import about
from workbench.models.det import Det, error_bound

THRESHOLD_HANDLE = "threshold"
Prior = Annotated[float, about("Prior of a true claim, for minDCF", 1e-6, 0.999999)]
Cost = Annotated[float, about("Cost of this error, for minDCF", 1e-6)]

# Evenly spaced on a probit axis, so that a million trials draw as fast as a thousand.
_SHARES = np.array([NormalDist().cdf(z) for z in np.linspace(-5, 5, 600)])
_LOWER_LIMITS = (0.01, 0.005, 0.002, 0.001, 1e-4, 1e-5)
_UPPER_LIMITS = (0.4, 0.6, 0.8, 0.95)


def det_points(det: Det) -> tuple[Array, Array, Array]:
    """Thresholds, false-alarm rates and miss rates: as many as can be told apart on the plot."""
    picks = [s[(_SHARES * len(s)).astype(int)] for s in (det.targets, det.nontargets)]
    at = np.unique(np.concatenate(picks))
    thresholds = np.column_stack([at, np.nextafter(at, np.inf)]).ravel()
    miss, false_alarm = det.rates(thresholds)
    return thresholds, false_alarm, miss


def det_plot(
    curves: Mapping[str, Det],
    title: str = "DET curve",
    intervals: Mapping[str, tuple[float, float]] | None = None,
) -> Plot:
    """One curve for each named system, with its EER, and its interval if given."""
    complete = {name: det for name, det in curves.items() if det.complete}
    low, high = _det_limits(list(complete.values()))
    diagonal = np.array([low, high])
    marks: list[Mark] = [Line(diagonal, diagonal, colour=Role.MUTED, dash="dotted", width=1)]
    notes = []
    for name, det in complete.items():
        colour = list(curves).index(name) if len(curves) > 1 else Role.INK
        if det.eer > 0:
            marks += _curve_marks(name, det, (intervals or {}).get(name), colour, low / 10)
        else:
            independent = det.takes or (len(det.targets), len(det.nontargets))
            y, x = (np.array([error_bound(0, count)] * 2) for count in independent)
            low, high = min(low, x[0] / 2), max(high, min(1.3 * y[0], 0.99))
            label = f"{name}: no errors" if name else "No errors"
            marks.append(
                Line(np.append(low / 10, x), np.append(y, low / 10), label, colour, "dashed")
            )
            tried = counted(independent[0], "take" if det.takes else "trial")
            notes.append(f"0 misses in {tried} still allows {y[0]:.1%} (the 95% bound drawn).")
    counts = {(len(det.targets), len(det.nontargets)) for det in complete.values()}
    if len(counts) == 1:
        notes.insert(0, "{:,} true and {:,} false trials.".format(*counts.pop()))
    if not complete:
        notes.append("A DET curve needs true and false claims. Add a second class.")
    return Plot(
        title,
        Axis("False alarms", "%", "probit", (low, high)),
        Axis("Misses", "%", "probit", (low, high)),
        marks,
        " ".join(dict.fromkeys(notes)),
        square=True,
    )


def _det_limits(dets: Sequence[Det]) -> tuple[float, float]:
    """Round rates that take in the EERs, and go no lower than the trials can tell."""
    trials = max((len(det.nontargets) for det in dets), default=1)
    rates = [det.eer for det in dets]
    finest = max(1 / trials, min(rates, default=1) / 30)
    low = next((limit for limit in _LOWER_LIMITS if limit <= finest), _LOWER_LIMITS[-1])
    high = next((limit for limit in _UPPER_LIMITS if limit >= 3 * max(rates, default=0)), 0.95)
    return low, high


def _curve_marks(
    name: str, det: Det, interval: tuple[float, float] | None, colour: Colour, floor: float
) -> list[Mark]:
    _, false_alarm, miss = det_points(det)
    x, y = (np.clip(each, floor, 0.9999) for each in (false_alarm, miss))
    label = f"EER {det.eer:.1%}"
    if interval:
        label += f" ({interval[0]:.1%} to {interval[1]:.1%})"
    return [
        Line(x, y, f"{name}: {label}" if name else label, colour, width=1.8),
        Points(np.array([det.eer]), np.array([det.eer]), colour=colour, size=4),
    ]


def score_plot(det: Det, score_name: str = "Score", title: str = "Scores") -> Plot:
    """Histograms of true and false claims. Each sums to 100%; far outliers join the end bins."""
    kinds = {"True claims": (det.targets, Role.GOOD), "False claims": (det.nontargets, Role.BAD)}
    present = {name: kind for name, kind in kinds.items() if len(kind[0])}
    ends = []
    for scores, _ in present.values():
        finite = scores[scores.searchsorted(-np.inf, "right") : scores.searchsorted(np.inf)]
        finite = finite if len(finite) else np.zeros(1)
        lower, upper = finite[len(finite) // 10], finite[len(finite) * 9 // 10]
        ends += [max(finite[0], 2 * lower - upper), min(finite[-1], 2 * upper - lower)]
    low, high = min(ends), max(ends)
    margin = 0.02 * (high - low) or 0.5
    bins = int(np.clip(3 * np.sqrt(len(det.targets)), 20, 100))
    edges = np.linspace(low - margin, high + margin, bins + 1)
    marks = []
    for name, (scores, colour) in present.items():
        counts = np.diff(np.searchsorted(scores, edges[1:-1]), prepend=0, append=len(scores))
        marks.append(Line(edges, 100 * counts / len(scores), name, colour, steps=True, filled=True))
    beyond = any(s[0] < edges[0] or s[-1] > edges[-1] for s, _ in present.values())
    x_axis = Axis(score_name, limits=(float(edges[0]), float(edges[-1])))
    return Plot(
        title,
        x_axis,
        Axis("Share of trials", "%"),
        marks,
        "The end bins include all beyond them." if beyond else "",
    )


def detection_figure(det: Det, score_name: str = "Score", title: str = "") -> Figure:
    """The DET curve beside the score histograms."""
    return Figure(title, (det_plot({"": det}), score_plot(det, score_name)), columns=2)


def at_threshold(figure: Figure, det: Det, threshold: float) -> Figure:
    """A `detection_figure` with a threshold on the scores, and its point on the curve."""
    curve, scores = figure.plots
    miss, false_alarm = det.rates(np.array([threshold]))
    limits = curve.x.limits or (0, 1)
    x, y = np.clip(false_alarm, *limits), np.clip(miss, *limits)
    point = Points(x, y, "Threshold", Role.ACCENT, size=10)
    rule = Rule("x", threshold, "Threshold", Role.ACCENT, handle=THRESHOLD_HANDLE)
    plots = [replace(p, marks=[*p.marks, mark]) for p, mark in ((curve, point), (scores, rule))]
    return replace(figure, plots=plots)


def threshold_near(det: Det, false_alarm: float, miss: float) -> float:
    """The threshold whose point on the DET curve is nearest to the given rates."""
    thresholds, x, y = det_points(det)
    probit = np.vectorize(lambda rate: NormalDist().inv_cdf(min(max(rate, 1e-5), 1 - 1e-5)))
    distances = np.hypot(probit(x) - probit(false_alarm), probit(y) - probit(miss))
    return float(thresholds[np.argmin(distances)])


def score_list_figure(trials: ScoreList) -> Figure:
    """A score list's DET curve and histograms."""
    return detection_figure(trials.det, title=trials.name)


def score_list_record(
    trials: ScoreList, prior: Prior = 0.01, miss_cost: Cost = 1.0, false_alarm_cost: Cost = 1.0
) -> dict[str, Any]:
    """The trial counts and the four standard metrics, for JSON."""
    costs, spoofs = (prior, miss_cost, false_alarm_cost), trials.against_spoofs
    apart = {"against_spoofs": metrics(spoofs, *costs)} if spoofs else {}
    return metrics(trials.det, *costs) | {"nan_scores": trials.unscored} | apart


def score_list_table(
    trials: ScoreList, prior: Prior = 0.01, miss_cost: Cost = 1.0, false_alarm_cost: Cost = 1.0
) -> Table:
    """The same figures, with a row of their own for any spoofs."""
    curves = {trials.name: trials.det, f"{trials.name}, against spoofs": trials.against_spoofs}
    columns = (
        Column("System"),
        Column("True trials"),
        Column("False trials"),
        Column("EER (%)", ".2f", "Where misses equal false alarms, on the ROC's convex hull"),
        Column("minDCF", ".4f", "The least detection cost; 1 is that of a fixed answer"),
        Column("Cllr", ".4f", "The cost in bits of reading scores as log-likelihood ratios"),
        Column("minCllr", ".4f", "Cllr after the best calibration"),
    )
    costs = prior, miss_cost, false_alarm_cost
    rows = [
        (
            name,
            len(d.targets),
            len(d.nontargets),
            100 * d.eer,
            d.min_dcf(*costs),
            d.cllr,
            d.min_cllr,
        )
        for name, d in curves.items()
        if d
    ]
    return Table("Detection metrics", columns, rows)
