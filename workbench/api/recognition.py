"""Training, identifying, verifying and evaluating, and the errors of another system's scores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from workbench.api.analysis import Analysis, View
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Table
from workbench.drawing.spec import Figure, Plot, as_figure
from workbench.engine.check.job import strays_of
from workbench.engine.evaluate import job as evaluating
from workbench.engine.evaluate import score_list as scores_of
from workbench.engine.evaluate.result import Evaluation
from workbench.engine.evaluate.score_list import Alike, ScoreList
from workbench.engine.recognition import identify as identifying
from workbench.engine.recognition import train as training
from workbench.engine.recognition.identify import Identification, with_threshold
from workbench.engine.recognition.portraits import portraits
from workbench.engine.recognition.recipe import load_recipe, method_of, recipe_names
from workbench.engine.recognition.review import has_review
from workbench.engine.recognition.score_track import score_over_time
from workbench.engine.recognition.stored import opened
from workbench.engine.signals.spans import with_speeds
from workbench.plots import detection, evaluation, identification
from workbench.plots.mixtures import heatmap_figure
from workbench.plots.review import review_views
from workbench.plots.speech import correction_plot
from workbench.project.model_file import Model, save_model
from workbench.project.result import Origin, Results

__all__ = ["load_recipe", "portraits", "recipe_names", "save_model", "with_threshold"]

_CURVE_WINDOWS = 1500


def _model_record(model: Model) -> dict[str, Any]:
    return {
        "file": model.file,
        "model": model.name,
        "recordings": len(model.recordings),
        "condition_thresholds": model.condition_thresholds,
        "strays": [str(clip.path) + clip.span for clip in strays_of(model)],
        "sensors": [each.name for each in model.sensors],
        "classes": model.classes,
        "thresholds": dict(zip(model.classes, model.thresholds, strict=True)),
        "notes": model.notes,
    }


def _errors(results: Sequence[Any]) -> list[str | None]:
    return [each.error for each in results]


def _save_scores(result: Evaluation, path: str) -> None:
    """Save every trial as a score list."""
    evaluation.trial_table(result).save_csv(path)


def _held_out(model: Model) -> Plot:
    """What a model confused on takes that were held out of its training."""
    return _review(model)[0]


def _doubtful(model: Model) -> Table:
    return _review(model)[1]


def _review(model: Model) -> tuple[Plot, Table]:
    if not has_review(model):
        raise InputError(f"{model.file or model.name}: keeps no held-out scores. Use `evaluate`.")
    return review_views(model)


load_model = Analysis(
    "load_model",
    opened,
    [
        View("heatmap", heatmap_figure),
        View("held-out", _held_out, _doubtful),
        View("correction", correction_plot),
    ],
    [identification.model_table],
    json=_model_record,
)
train = Analysis(
    "train",
    training.train,
    load_model.views,
    load_model.tables,
    json=_model_record,
    defaults={"recipe": "default"},
    saves={"--output": save_model},
)


def _identify(
    model: Model, clips: Sequence[Clip], progress: Progress = SILENT
) -> Results[identifying.Identification]:
    """Name each recording, in order. A bad one has `error` set, and the rest go on."""
    found = identifying.identify(model, clips, progress)
    return Results(
        with_speeds(found, [None if r.error else r.clip for r in found], progress.quiet())
    )


identify = Analysis(
    "identify",
    _identify,
    tables=[identification.identification_table],
    json=identification.identification_records,
    errors=_errors,
    about="Name each recording, or call it unknown.",
)
verify = Analysis(
    "verify",
    identifying.verify,
    tables=[identification.verification_table],
    json=identification.verification_records,
    errors=_errors,
    about="Test the claim that each recording is of class LABEL.",
)
evaluate = Analysis(
    "evaluate",
    evaluating.evaluate,
    [
        View("det", evaluation.errors_figure),
        View("confusion", evaluation.confusion_plot),
        View("acceptance", evaluation.acceptance_plot, evaluation.class_table),
    ],
    [evaluation.summary_table, evaluation.class_table],
    json=Evaluation.record,
    defaults={"recipe": "default"},
    saves={"--scores": _save_scores},
    about="Train and test on separate takes, to see how often the recipe errs and on what.",
    title="Errors on held-out takes",
    verb="Evaluate",
)
read_score_list = Analysis(
    "read_score_list",
    scores_of.read_score_list,
    [View("det", detection.score_list_figure)],
    [detection.score_list_table],
    json=detection.score_list_record,
)


def score_list(
    true: ArrayLike | None = None,
    false: ArrayLike | None = None,
    *,
    labels: ArrayLike | None = None,
    scores: ArrayLike | None = None,
    name: str = "Scores",
    alike: Alike | None = None,
    progress: Progress = SILENT,
) -> ScoreList:
    """What `read_score_list` gives, from the scores of `true` claims and of `false` ones.

    Or give every trial's `scores`, and `labels` such as 1 and 0, or True and False.
    """
    given = [each is not None for each in (true, false, labels, scores)]
    if given not in ([True, True, False, False], [False, False, True, True]):
        raise InputError("Give the true and the false scores, or else `labels=` and `scores=`.")
    if given[0]:
        labels, scores = scores_of.labelled_scores(true, false)
    found = scores_of.from_arrays(name, labels, scores, alike, progress)
    return replace(found, origin=Origin(read_score_list, settings={"alike": alike}))


def heatmaps(model: Model, component: int, **options: Any) -> tuple[Figure, int]:
    """A model's figure, and how many components each of its classes has at least."""
    fewest = min(len(each.weights) for each in portraits(model).mixtures)
    return train.figure(model, component=min(component, fewest), **options), fewest


def takes_table(
    results: Sequence[Identification], model: Model, claim: str, progress: Progress = SILENT
) -> Table:
    """The table of `identify`, or that of `verify` if there is a claim, with short names."""
    if claim in model.classes:
        table = identification.verification_table(identifying.verify_results(model, claim, results))
    else:
        table = identification.identification_table(results)
    rows = [[each.clip.name, *row[1:]] for each, row in zip(results, table.rows, strict=True)]
    return replace(table, rows=rows)


def reasons_figure(result: Identification, model: Model, progress: Progress = SILENT) -> Figure:
    """A result's closest classes, beside their scores over time if those can be had."""
    score_name = method_of(model).score_name
    ranking = identification.ranking_plot(result, model, score_name)
    try:
        return Figure("", (ranking, score_curve(result.heard, model, progress)), columns=2)
    except InputError:
        return as_figure(ranking)


def score_curve(clip: Clip, model: Model | None, progress: Progress = SILENT) -> Plot:
    """Each class's score along a recording."""
    if model is None:
        raise InputError("Scores over time need a model. Train one under Models.")
    track = score_over_time(model, clip, max_windows=_CURVE_WINDOWS, progress=progress)
    return identification.score_track_plot(track)
