"""Tables of identified and verified recordings, and scores over time."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from workbench.core.clip import Clip
from workbench.core.speeds import speed_columns
from workbench.core.table import Cell, Column, Table
from workbench.core.wording import as_text, listed
from workbench.drawing.spec import Axis, Line, Plot, Points, Role
from workbench.engine.recognition.identify import Identification, Verification
from workbench.engine.recognition.score_track import ScoreTrack
from workbench.plots.score_scale import score_format
from workbench.project.model_file import Model

UNKNOWN = "unknown"
_MOST_CURVES = 10


def identification_table(results: Sequence[Identification]) -> Table:
    """Each recording's name, with the three closest classes."""
    ranks = min(max((len(each.scores) for each in results), default=0), 3)
    likely = any(each.probabilities for each in results)
    worth = "Probability" if likely else "Score"
    tip = "If it is one of the known classes" if likely else "Higher is more alike"
    columns = [
        Column("Recording"),
        Column("Result", tip="Unknown when it is not enough like any class"),
        Column("Familiarity", ".2f", "Higher, the surer that it is of a known class"),
    ]
    pairs = [[r.scores[name] for name in r.ranking[:2]] for r in results if len(r.ranking) > 1]
    form = ".2f" if likely else score_format(*np.reshape(pairs, (-1, 2)).T)
    for name, suffix in (("Closest", ""), ("Second", " 2"), ("Third", " 3"))[:ranks]:
        columns += [Column(name), Column(worth + suffix, form, tip)]
    columns.append(Column("Channel", tip="Where it was heard"))
    rows = []
    for each in results:
        values = each.probabilities or each.scores
        ranked: list[Cell] = [c for name in each.ranking[:ranks] for c in (name, values[name])]
        result = "error" if each.error else each.label or UNKNOWN
        ranked += [None] * (2 * ranks - len(ranked))
        rows.append([shown_name(each.clip), result, each.familiarity, *ranked, each.channel])
    for column, cells in speed_columns(results):
        columns.append(column)
        for row, cell in zip(rows, cells, strict=True):
            row.append(cell)
    if any(each.also for each in results):
        columns.append(Column("Also heard", tip="Other classes, on other sensors"))
        for row, each in zip(rows, results, strict=True):
            row.append(", ".join(f"{other.label} on {other.channel}" for other in each.also))
    return _batch_table("Identification", columns, rows, results)


def verification_table(results: Sequence[Verification]) -> Table:
    """Each recording's verdict on the claim."""
    verdicts = {True: "accepted", False: "rejected", None: "error"}
    form = score_format([r.score for r in results], [r.threshold for r in results])
    columns = [
        Column("Recording"),
        Column("Claim"),
        Column("Result"),
        Column("Score", form),
        Column("Threshold", form),
        Column("Channel"),
    ]
    rows: list[list[Cell]] = [
        [shown_name(r.clip), r.claim, verdicts[r.accepted], r.score, r.threshold, r.channel]
        for r in results
    ]
    return _batch_table("Verification", columns, rows, results)


def _batch_table(
    title: str,
    columns: list[Column],
    rows: list[list[Cell]],
    results: Sequence[Identification | Verification],
) -> Table:
    if any(each.condition for each in results):
        columns = [*columns, Column("Condition", tip="Whose models and threshold were used")]
        rows = [[*row, each.condition] for row, each in zip(rows, results, strict=True)]
    if any(each.error for each in results):
        columns = [*columns, Column("Problem")]
        # The row names the file, and a path would push the cause out of sight.
        causes = [r.error and r.error.removeprefix(f"{r.clip.path}: ") for r in results]
        rows = [[*row, cause] for row, cause in zip(rows, causes, strict=True)]
    note = f"Model {results[0].model}." if results else ""
    return Table(title, columns, rows, [each.heard or each.clip for each in results], note)


def identification_records(results: Sequence[Identification]) -> list[dict[str, Any]]:
    """The results, for JSON."""
    keys = ("label", "best", "familiarity", "scores", "probabilities", "rpm", "speed_kmh")
    return [
        _record(each, keys) | {"also": [attributes_of(o, "label", "channel") for o in each.also]}
        for each in results
    ]


def verification_records(results: Sequence[Verification]) -> list[dict[str, Any]]:
    """The results, for JSON."""
    return [_record(each, ("accepted", "score", "threshold")) for each in results]


def _record(result: Identification | Verification, keys: Sequence[str]) -> dict[str, Any]:
    where = attributes_of(result.clip, "file", "start_s", "end_s") | {"model": result.model}
    found = attributes_of(result, *keys, "channel", "condition")
    return where | (dict.fromkeys(found) | {"error": result.error} if result.error else found)


def attributes_of(result: object, *names: str) -> dict[str, Any]:
    """Some of a result's attributes, for JSON."""
    return {name: getattr(result, name) for name in names}


def shown_name(clip: Clip) -> str:
    """The file as the user spelled it, with the span if it is a part."""
    return as_text(clip.file or clip.path.name) + clip.span


def model_table(model: Model) -> Table:
    """What a model learned from, and its thresholds."""
    counts = Counter(clip.label for clip in model.recordings)
    rows = [(n, counts[n], t) for n, t in zip(model.classes, model.thresholds, strict=True)]
    form = score_format(model.thresholds, np.round(model.thresholds))
    columns = (Column("Class"), Column("Recordings"), Column("Threshold", form))
    note = f"Model {model.name}, at {model.rate_hz:g} Hz, seed {model.seed}."
    note += "" if model.unit == "FS" else f" It uses levels in {model.unit}."
    if any(each.chosen for each in model.sensors) or len(model.sensors) > 1:
        note += f" Trained on {listed([each.title for each in model.sensors])}."
    if apart := len(model.condition_thresholds):
        note += f" {apart} of its conditions have thresholds of their own, in place of these."
    return Table("Model", columns, rows, note=note)


def ranking_plot(result: Identification, model: Model, score_name: str) -> Plot:
    """One recording's score for each of its closest classes, beside that class's threshold."""
    names = result.ranking[:_MOST_CURVES]
    places = np.arange(len(names), dtype=float)
    applied = model.thresholds_in(result.condition or "")
    thresholds = np.array([applied[model.classes.index(name)] for name in names])
    marks = [Points(thresholds, places, "Threshold", Role.MUTED, "cross", 8)]
    for place, name in enumerate(names):
        score = np.array([result.scores[name]])
        marks.append(Points(score, places[[place]], colour=name, size=10, clips=[result.heard]))
    title = f"{result.clip.name}: {result.label or UNKNOWN}"
    title += f" on {result.channel}" if result.among_several else ""
    note, limit = "", model.familiarity_threshold
    if limit is not None and result.familiarity is not None and result.familiarity < limit:
        note = f"Familiarity {result.familiarity:.2f} is under the limit of {limit:.2f}."
    return Plot(title, Axis(score_name), Axis(categories=names, inverted=True), marks, note)


def score_track_plot(track: ScoreTrack) -> Plot:
    """The scores over time of the classes that come closest."""
    peaks = np.fmax.reduce(track.scores, axis=0, initial=-np.inf)
    shown = np.sort(np.argsort(-peaks)[:_MOST_CURVES])
    x, y = track.centres_s, track.scores
    if len(x) == 1:  # a lone point would draw nothing
        x, y = track.starts_s + np.array([0, track.window_s]), np.repeat(y, 2, axis=0)
    marks = [Line(x, y[:, i], track.classes[i], track.classes[i], clip=track.clip) for i in shown]
    title = f"Scores in {track.window_s:.2g} s windows, model {track.model}"
    if len(set(track.channels) - {""}) > 1:
        title += ", each on its clearest sensor"
    return Plot(title, Axis("Time", "s"), Axis(track.score_name), marks)
