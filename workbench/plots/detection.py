"""DET curves and score histograms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import Annotated, Any

import numpy as np

from workbench.core.arrays import Array
from workbench.core.table import Column, Table
from workbench.core.wording import counted, with_minus
from workbench.drawing.spec import Axis, Colour, Figure, Line, Mark, Plot, Points, Role, Rule
from workbench.engine.evaluate.result import metrics
from workbench.engine.evaluate.score_list import ScoreList
from workbench.engine.settings import about
from workbench.models.det import Det, error_bound
from workbench.plots.score_scale import ScoreScale

THRESHOLD_HANDLE = "threshold"
Prior = Annotated[float, about("Prior of a true claim, for minDCF", 1e-6, 0.999999)]
Cost = Annotated[float, about("Cost of this error, for minDCF", 1e-6)]

# Evenly spaced on a probit axis, so that a million trials draw as fast as a thousand.
_SHARES = np.array([NormalDist().cdf(z) for z in np.linspace(-5, 5, 600)])
_LOWER_LIMITS = (0.01, 0.005, 0.002, 0.001, 5e-4, 1e-4, 1e-5)
_FLOOR = 1e-7  # where a rate of 0 is drawn: off any axis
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
    marks: list[Mark] = []
    notes = []
    for name, det in complete.items():
        colour = list(curves).index(name) if len(curves) > 1 else Role.INK
        if det.eer > 0:
            marks += _curve_marks(name, det, (intervals or {}).get(name), colour)
        else:
            independent = det.takes or (len(det.targets), len(det.nontargets))
            y, x = (np.array([error_bound(0, count)] * 2) for count in independent)
            low, high = min(low, x[0] / 2), max(high, min(1.3 * y[0], 0.99))
            label = f"{name}: no errors (95% bound)" if name else "No errors (95% bound)"
            marks.append(Line(np.append(_FLOOR, x), np.append(y, _FLOOR), label, colour, "dashed"))
            tried = counted(independent[0], "take" if det.takes else "trial")
            notes.append(f"0 misses in {tried} still allows {y[0]:.1%} (the 95% bound drawn).")
    counts = {(len(det.targets), len(det.nontargets)) for det in complete.values()}
    if len(counts) == 1:
        notes.insert(0, "{:,} true and {:,} false trials.".format(*counts.pop()))
    if not complete:
        notes.append("A DET curve needs true and false claims. Add a second class.")
    diagonal = np.array([low, high])
    marks.insert(0, Line(diagonal, diagonal, colour=Role.MUTED, dash="dotted", width=1))
    return Plot(
        title,
        Axis("False alarm probability", "%", "probit", (low, high)),
        Axis("Miss probability", "%", "probit", (low, high)),
        marks,
        " ".join(dict.fromkeys(notes)),
        square=True,
    )


def _det_limits(dets: Sequence[Det]) -> tuple[float, float]:
    """Round rates that take in the EERs, and go no lower than the curves' last steps."""
    rates = [det.eer for det in dets]
    high = next((limit for limit in _UPPER_LIMITS if limit >= 3 * max(rates, default=0)), 0.95)
    points = np.hstack([np.empty((2, 0)), *(np.array(det_points(det)[1:]) for det in dets)])
    seen = points[:, (points <= high).all(axis=0)]
    finest = max(0.8 * seen[seen > 0].min(initial=1), min(rates, default=1) / 30)
    finest = min([finest, *(rate / 2 for rate in rates if rate)])
    return next((limit for limit in _LOWER_LIMITS if limit <= finest), _LOWER_LIMITS[-1]), high


def _curve_marks(
    name: str, det: Det, interval: tuple[float, float] | None, colour: Colour
) -> list[Mark]:
    _, false_alarm, miss = det_points(det)
    x, y = (np.clip(each, _FLOOR, 0.9999) for each in (false_alarm, miss))
    form = ".2%" if det.eer < 0.01 else ".1%"
    label = f"EER {det.eer:{form}}"
    if interval:
        label += f" ({interval[0]:{form}} to {interval[1]:{form}})"
    label = f"{name}: {label}" if name else label
    eer = np.array([det.eer])
    marks: list[Mark] = [
        Line(x, y, label, colour, width=1.8),
        Points(eer, eer, colour=colour, size=5, tips=[label]),
    ]
    if interval and not name:  # those of several curves would lie on one another
        ends = np.clip(np.array(interval), _FLOOR, 0.9999)
        marks.insert(0, Line(ends, ends, colour=Role.MUTED, width=3))
    return marks


def score_plot(det: Det, score_name: str = "Score", title: str = "Score distributions") -> Plot:
    """Histograms of true and false claims. The legend gives any share that is off the axis."""
    kinds = {"False claims": (det.nontargets, Role.BAD), "True claims": (det.targets, Role.GOOD)}
    scale = ScoreScale.of(det)
    edges = scale.edges(int(np.clip(4 * np.sqrt(len(det.targets)), 24, 100)))
    marks = []
    for name, (scores, colour) in kinds.items():
        if len(scores):
            shares = 100 * np.diff(np.searchsorted(scores, edges)) / len(scores)
            beyond = 100 - shares.sum()
            name += f" ({beyond:.0f}% off the axis)" if beyond >= 1 else ""
            x, y = scale.shown(edges)[:: scale.sign], shares[:: scale.sign]
            marks.append(Line(x, y, name, colour, steps=True, filled=True))
    return Plot(title, scale.named(score_name), Axis("Share of trials", "%"), marks)


def detection_figure(
    det: Det,
    score_name: str = "Score",
    title: str = "",
    interval: tuple[float, float] | None = None,
) -> Figure:
    """The DET curve, with any interval of its EER, beside the score histograms."""
    curve = det_plot({"": det}, intervals={"": interval} if interval else None)
    return Figure(title, (curve, score_plot(det, score_name)), columns=2)


def at_threshold(figure: Figure, det: Det, threshold: float) -> Figure:
    """A `detection_figure` with a threshold on the scores, and its point on the curve."""
    curve, scores = figure.plots
    miss, false_alarm = det.rates(np.array([threshold]))
    limits, scale = curve.x.limits or (0, 1), ScoreScale.of(det)
    x, y = np.clip(false_alarm, *limits), np.clip(miss, *limits)
    point = Points(x, y, "Threshold", Role.ACCENT, "square", 7)
    label = f"Threshold {with_minus(scale.text(threshold))}"
    at = float(scale.shown(np.clip(threshold, *scale.edges(1))))
    rule = Rule("x", at, label, Role.ACCENT, handle=THRESHOLD_HANDLE)
    top = max((mark.y.max() for mark in scores.marks if isinstance(mark, Line)), default=0)
    scores = replace(scores, y=replace(scores.y, limits=(0, 1.2 * top or 1)))  # room for the label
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
