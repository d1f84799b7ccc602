"""An evaluation's confusion matrix and tables."""

from typing import Annotated

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.table import Cell, Column, Table
from workbench.core.wording import counted, listed, with_minus
from workbench.drawing.spec import Axis, Cells, ColourBar, Figure, Line, Mark, Plot, Points, Symbol
from workbench.engine.evaluate.result import UNRELATED, Evaluation
from workbench.engine.evaluate.trials import Trials
from workbench.engine.recognition.review import Review
from workbench.engine.settings import about
from workbench.plots.detection import at_threshold, detection_figure
from workbench.plots.identification import shown_name
from workbench.plots.score_scale import ScoreScale, score_format

_MOST_PRINTED_CLASSES = 30
_DECISIONS: dict[str, Symbol] = {
    "Own accepted": "circle",
    "Others rejected": "square",
    "Unrelated rejected": "triangle",
}


def errors_figure(
    result: Evaluation,
    claim: Annotated[str, about("Draw only the claims to be this class", metavar="LABEL")] = "",
    threshold: Annotated[float | None, about("Mark this one, not that of the EER")] = None,
) -> Figure:
    """The DET curve and score histograms of a recipe on DATA, or of one score list."""
    if claim and claim not in result.classes:
        raise InputError(f"There is no class {claim!r}. Choose from: {listed(result.classes)}.")
    trials = Trials.of(result, claim or None)
    det = trials.det
    figure = detection_figure(det, result.score_name, trials.title, trials.eer_interval)
    if threshold is None and det.complete:
        threshold = det.eer_threshold
    return figure if threshold is None else at_threshold(figure, det, threshold)


def confusion_cells(clips: list[list[list[Clip]]], share_name: str) -> Cells:
    """Cells that count their clips, coloured by their share of the row."""
    counts = np.array([[len(cell) for cell in row] for row in clips])
    totals = counts.sum(axis=1, keepdims=True)
    shares = np.divide(100 * counts, totals, np.full(counts.shape, np.nan), where=totals > 0)
    printed = counts if len(counts) <= _MOST_PRINTED_CLASSES else ()
    texts = [[str(count or "") for count in row] for row in printed]
    return Cells(shares, ColourBar(share_name, "%", (0, 100)), texts, clips)


def confusion_plot(result: Evaluation) -> Plot:
    """The confusion matrix: each class's clips by the class that they came closest to."""
    title = f"Confusion matrix: identification rate {result.accuracy:.1%}"
    return confusion_matrix(result, title, f"{result.title}. Cells count recordings.")


def confusion_matrix(result: Evaluation | Review, title: str, note: str) -> Plot:
    size = len(result.classes)
    clips: list[list[list[Clip]]] = [[[] for _ in range(size)] for _ in range(size)]
    for row in np.flatnonzero(result.targets != UNRELATED):
        clips[result.targets[row]][result.best[row]].append(result.clips[row])
    return Plot(
        title,
        Axis("Predicted class", categories=result.classes),
        Axis("True class", categories=result.classes, inverted=True),
        [confusion_cells(clips, "Share of the true class")],
        note,
    )


def confusion_table(result: Evaluation) -> Table:
    """The cells off the diagonal, the fullest first: among many classes they are hard to see."""
    counts, names = result.confusion, result.classes
    wrong = np.flatnonzero(result.known & (result.best != result.targets))
    cells = np.c_[result.targets[wrong], result.best[wrong]]
    cells, firsts, sizes = np.unique(cells, axis=0, return_index=True, return_counts=True)
    order, totals = np.argsort(-sizes, kind="stable"), counts.sum(axis=1).tolist()
    rows = [
        (names[true], names[best], size, 100 * size / totals[true])
        for (true, best), size in zip(cells[order].tolist(), sizes[order].tolist(), strict=True)
    ]
    columns = (
        *map(Column, ("True class", "Taken for", "Recordings")),
        Column("Share of the true class (%)", ".1f"),
    )
    return Table("Confusions", columns, rows, [result.clips[row] for row in wrong[firsts[order]]])


def summary_table(result: Evaluation) -> Table:
    """The headline figures, with 95% intervals."""
    known, named = result.known, result.named
    rows: list[tuple[Cell, ...]] = [
        ("Identification rate", *_percent(result.accuracy, result.accuracy_interval))
    ]
    if result.eer is not None:
        rows.append(("Equal error rate", *_percent(result.eer, result.eer_interval)))
    rows.append(("Known sounds accepted", *_rate(result, named, known)))
    if not known.all():
        rows.append(("Unrelated audio called unknown", *_rate(result, ~named, ~known)))
    note = f"{result.title}, {counted(known.sum(), 'recording')}"
    takes = len(np.unique(result.takes[known]))
    note += f" in {counted(takes, 'group')}." if takes < known.sum() else "."
    if result.unknown_auc is not None:
        note += f" Familiarity tells known from unrelated with AUC {result.unknown_auc:.2f}."
    columns = (Column("Measure"), Column("Rate (%)", ".1f"), Column("95% interval (%)"))
    return Table("Summary", columns, rows, note=note)


def _decisions(result: Evaluation, index: int) -> list[tuple[Array, Array]]:
    """Which clips a class's threshold gets right, among its own, the others and the unrelated."""
    scored, accepted = ~np.isnan(result.scores[:, index]), result.accepted[:, index]
    own = result.targets == index
    others, unrelated = scored & result.known & ~own, scored & ~result.known
    return [(accepted, own), (~accepted, others), (~accepted, unrelated)]


def acceptance_plot(result: Evaluation) -> Plot:
    """What each class's threshold accepts and rejects: Table 3 of the squeak-and-rattle paper."""
    decisions = [_decisions(result, index) for index in range(len(result.classes))]
    marks: list[Mark] = []
    for kind, (name, symbol) in enumerate(_DECISIONS.items()):
        found = {row: each[kind] for row, each in enumerate(decisions) if each[kind][1].any()}
        if found:
            y = np.array([*found]) + 0.25 * (kind - 1)
            rates = np.array([right[among].mean() for right, among in found.values()])
            ends = np.array([(*result.rate_interval(*each), np.nan) for each in found.values()])
            clips = [result.clips[np.flatnonzero(a)[r[a].argmin()]] for r, a in found.values()]
            marks.append(Line(100 * ends.ravel(), np.repeat(y, 3), colour=kind, width=1))
            marks.append(Points(100 * rates, y, name, kind, symbol, clips=clips))
    x = Axis("Rate, with 95% interval", "%", limits=(-2, 102))
    y = Axis(categories=result.classes, inverted=True)
    return Plot("Acceptance and rejection by class", x, y, marks, f"{result.title}.")


def class_table(result: Evaluation) -> Table:
    """Table 3 of the squeak-and-rattle paper: what each class's threshold accepts and rejects."""
    rows = []
    for index, name in enumerate(result.classes):
        rates = [cell for each in _decisions(result, index) for cell in _rate(result, *each)]
        rows.append((name, int(np.sum(result.targets == index)), *rates))
    interval = Column("95% interval (%)")
    columns = (
        Column("Class"),
        Column("Recordings"),
        Column("Own accepted (%)", ".1f", "This class's takes that pass its threshold"),
        interval,
        Column("Others rejected (%)", ".1f", "Other classes' takes that do not"),
        interval,
        Column("Unrelated rejected (%)", ".1f", "Unrelated audio that does not"),
        interval,
    )
    note = "Each round's thresholds were set without its test takes."
    if result.known.all():
        note += " Give unrelated audio to see how much of it is rejected."
    table = Table("Acceptance and rejection by class", columns, rows, note=note)
    return table.only(range(len(columns) - 2)) if result.known.all() else table


def error_table(trials: Trials, threshold: float, limit: int | None = None) -> Table:
    """The misses and false alarms at a threshold, the worst first, at most `limit` of each."""
    result = trials.evaluation
    found = zip(("Miss", "False alarm"), trials.errors(threshold, limit), strict=True)
    errors = [(kind, row, column) for kind, cells in found for row, column in cells.tolist()]
    rows = [
        (kind, clip.name, clip.label, result.classes[column], float(result.scores[row, column]))
        for kind, row, column in errors
        for clip in [result.clips[row]]
    ]
    columns = (
        Column("Error", tip="A miss rejects a true claim; a false alarm accepts a false one"),
        Column("Recording"),
        Column("True class"),
        Column("Claimed class"),
        Column("Score", score_format([row[-1] for row in rows], threshold), result.score_name),
    )
    total = int(sum(trials.det.errors(threshold)))
    note = f"The worst {len(rows):,} of {total:,} errors." if len(rows) < total else ""
    clips = [result.clips[row] for _, row, _ in errors]
    title = f"Errors at threshold {with_minus(ScoreScale.of(trials.det).text(threshold))}"
    return Table(title, columns, rows, clips, note)


def trial_table(result: Evaluation) -> Table:
    """Every trial, as the score list that `workbench det` reads."""
    scores = result.trial_scores()
    rows = [
        (
            shown_name(result.clips[row]),
            result.classes[column],
            int(result.is_target[row, column]),
            float(scores[row, column]),
            int(result.takes[row]) + 1,
        )
        for row, column in np.argwhere(~np.isnan(scores))
    ]
    headings = "file", "claim", "label", "score", "group"
    return Table("Trials", [Column(name) for name in headings], rows)


def _rate(result: Evaluation, outcomes: Array, among: Array) -> tuple[Cell, Cell]:
    if not among.any():
        return None, None
    return _percent(float(outcomes[among].mean()), result.rate_interval(outcomes, among))


def _percent(rate: float | None, interval: tuple[float, float] | None) -> tuple[Cell, Cell]:
    if rate is None:
        return None, None
    return 100 * rate, interval and f"{100 * interval[0]:.1f} to {100 * interval[1]:.1f}"
