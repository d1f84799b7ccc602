"""`workbench evaluate` and `det`, and their figures."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from workbench.cli.options import (
    Save,
    combined,
    data_options,
    figure_options,
    json_option,
    recipe_options,
    seed_option,
)
from workbench.cli.output import fields_of, print_json, print_table, progress_bar
from workbench.cli.root import main, plot

if TYPE_CHECKING:
    from workbench.core.clip import Clip
    from workbench.engine.evaluate.result import Evaluation


_evaluation_options = combined(
    data_options(label=True, test=True, unknown=True), recipe_options(), seed_option
)


def _evaluate(clips: list[Clip], **options: Any) -> Evaluation:
    from workbench.api import recognition

    with progress_bar() as progress:
        return recognition.evaluate(clips, progress=progress, **options)


@main.command()
@_evaluation_options
@click.option("--scores", "scores_path", metavar="FILE", help="Save every trial as a score list.")
@json_option
def evaluate(scores_path: str | None, as_json: bool, **options: Any) -> None:
    """Cross-validate a recipe, by `fold` if given, or test it on --test."""
    from workbench.plots.evaluation import class_table, summary_table, trial_table

    result = _evaluate(**options)
    if as_json:
        keys = ("accuracy", "accuracy_interval", "eer", "eer_interval", "unknown_auc", "protocol")
        figures = fields_of(result, *keys, "classes", "confusion", "notes")
        figures |= {"recipe": result.recipe["name"], "recordings": int(result.known.sum())}
        print_json(figures | (_metrics(result.det) if result.det.complete else {}))
    else:
        print_table(summary_table(result))
        print_table(class_table(result), title=True)
    if scores_path:
        trial_table(result).save_csv(scores_path)


def _metrics(det: Any, **costs: float) -> dict[str, Any]:
    figures = {"eer": det.eer, "min_dcf": det.min_dcf(**costs), "cllr": det.cllr}
    counts = {"true_trials": len(det.targets), "false_trials": len(det.nontargets)}
    return {**figures, "min_cllr": det.min_cllr, **counts}


_COST = click.FloatRange(0, min_open=True)


@main.command()
@click.argument("scores", metavar="SCORES.csv")
@click.option("--key", metavar="FILE", help="The trials' labels, if SCORES only names the trials.")
@click.option(
    "--alike",
    type=click.Choice(["higher", "lower"]),
    help="Which scores mean more alike. Default: higher, or lower if headed `distance`.",
)
@click.option("--encoding", default="", metavar="NAME", help="Of the files, such as gbk.")
@click.option(
    "--prior",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.01,
    show_default=True,
    help="Prior of a true claim, for minDCF.",
)
@click.option("--miss-cost", type=_COST, default=1.0, help="Cost of a miss, for minDCF.")
@click.option("--false-alarm-cost", type=_COST, default=1.0, help="Cost of a false alarm.")
@figure_options(required=False)
@json_option
def det(
    scores: str,
    key: str | None,
    alike: Any,
    encoding: str,
    save: Save | None,
    as_json: bool,
    **costs: float,
) -> None:
    """EER, minDCF and Cllr of any system's label,score list."""
    from workbench.engine.evaluate.score_list import read_score_list
    from workbench.plots.detection import detection_figure, metrics_table

    with progress_bar() as progress:
        trials = read_score_list(scores, key, alike=alike, encoding=encoding, progress=progress)
    spoofs = trials.against_spoofs
    if trials.unscored:
        click.echo(f"Warning: left out {trials.unscored} trials whose score is NaN.", err=True)
    if as_json:
        apart = {"against_spoofs": _metrics(spoofs, **costs)} if spoofs else {}
        print_json(_metrics(trials.det, **costs) | {"nan_scores": trials.unscored} | apart)
    else:
        rows = {f"{trials.name}, against spoofs": spoofs} if spoofs else {}
        print_table(metrics_table({trials.name: trials.det} | rows, **costs))
    if save:
        save(detection_figure(trials.det, title=trials.name))


@plot.command("det")
@_evaluation_options
@figure_options()
def plot_det(save: Save, **options: Any) -> None:
    """The DET curve and score histograms of a recipe on DATA, or of one score list."""
    from workbench.api.recognition import read_score_list
    from workbench.plots.detection import at_threshold, detection_figure

    first, *others = options["clips"]
    if not others and not first.label:  # one recording with no label could not be evaluated
        trials = read_score_list(first.path, encoding=first.encoding)
        save(detection_figure(trials.det, title=trials.name))
        return
    result = _evaluate(**options)
    det, figure = result.det, detection_figure(result.det, result.score_name, result.title)
    save(at_threshold(figure, det, det.eer_threshold) if det.complete else figure)


@plot.command("confusion")
@_evaluation_options
@figure_options()
def plot_confusion(save: Save, **options: Any) -> None:
    """A recipe's confusion matrix."""
    from workbench.plots.evaluation import confusion_plot

    save(confusion_plot(_evaluate(**options)))


@plot.command("heatmap")
@click.argument("model")
@click.option(
    "--moment",
    type=click.Choice(["mean", "variance", "correlation"]),
    default="mean",
    show_default=True,
)
@click.option("--per-component", is_flag=True, help="Show the components, not the whole mixture.")
@click.option("--component", type=click.IntRange(1), default=1, help="Whose correlations to show.")
@click.option("--relative/--raw", default=True, help="Scale features by their overall spread.")
@click.option("--class", "classes", multiple=True, metavar="NAME", help="Show only these. Repeats.")
@figure_options()
def plot_heatmap(model: str, save: Save, **options: Any) -> None:
    """Heatmaps of a model's Gaussian mixtures."""
    from workbench.api.recognition import load_model, portraits
    from workbench.plots.mixtures import heatmap_figure

    save(heatmap_figure(portraits(load_model(model)), **options))
