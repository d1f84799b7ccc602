"""Comparing recipes, score lists and kept results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from workbench.api.analysis import Analysis, View
from workbench.api.inputs import origin_of
from workbench.api.kept import named_result, usual_name
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Table
from workbench.core.wording import shown
from workbench.drawing.spec import Figure
from workbench.engine.evaluate.comparison import (
    SystemComparison,
    compare_evaluations,
    compare_recipes,
    compare_runs,
    distinct,
)
from workbench.engine.evaluate.result import Evaluation
from workbench.engine.evaluate.runs import Run, listed_run, run_of
from workbench.engine.evaluate.score_list import Alike, ScoreList, read_rows, read_with_keys
from workbench.engine.recognition.recipe import PAPER_RECIPE, names_classes
from workbench.engine.settings import about
from workbench.plots.comparison import (
    comparison_figure,
    comparison_table,
    curves_plot,
    seeds_figure,
)
from workbench.plots.overlay import overlaid_figure, overlaid_table
from workbench.project.result import Origin, Result

Scored = str | Path | Evaluation | ScoreList
Named = str | Path | Result


def _systems(
    systems: Annotated[Sequence[Scored] | Mapping[str, Scored], about("", metavar="SCORES")],
    key: Annotated[str | Path | None, about("The trials' labels, if the lists have none")] = None,
    *,
    by: Annotated[str, about("The lists' column of groups", metavar="HEADING")] = "",
    alike: Annotated[Alike | None, about("Which scores mean more alike")] = None,
    encoding: Annotated[str, about("Of the files, such as gbk")] = "",
    progress: Progress = SILENT,
) -> SystemComparison:
    """DET curves with intervals, and each system's paired difference from the first.

    A system is an evaluation, a score list or its file, or a kept evaluation such as
    `door.nwp#default`. A mapping gives them names. Trials are paired where both have them.
    """
    names, runs = list[str](), list[Run]()
    for each in progress.each(_items(systems)):
        name, found = named_result(each) or ("", each)
        if isinstance(found, Evaluation):
            name, run = name or usual_name(found.origin), run_of(found)
        elif isinstance(found, ScoreList):
            name, run = name or found.name, run_of(found)
        elif isinstance(found, Result):
            raise InputError(f"{each}: has no trials to compare. Name an evaluation.")
        else:
            read = read_rows(found, key, alike, encoding, progress.quiet())
            name, run = Path(found).stem, listed_run(read, by)
        names.append(name)
        runs.append(run)
    names = list(systems) if isinstance(systems, Mapping) else distinct(names)
    return compare_runs({name: [run] for name, run in zip(names, runs, strict=True)}, progress)


def _items(given: Sequence[Any] | Mapping[str, Any]) -> list[Any]:
    if not given or isinstance(given, str):
        raise InputError("Give a list of what is to be compared.")
    return list(given.values() if isinstance(given, Mapping) else given)


@dataclass(frozen=True, eq=False)
class Overlay(Result):
    """One view of several results."""

    shown: Figure
    rows: Table


def _overlay(
    results: Annotated[Sequence[Named] | Mapping[str, Named], about("", metavar="RESULT")],
    view: Annotated[str, about("Which of their figures, by the name of its plot command")] = "",
    *,
    options: Mapping[str, Any] | None = None,
    progress: Progress = SILENT,
) -> Overlay:
    """Results of one analysis in one figure and one table. `options` are those of the view.

    A kept result is named as in `door.nwp#default`. A mapping gives the results other names.
    """
    names, found = list[str](), list[Result]()
    for each in progress.each(_items(results)):
        name, result = named_result(each) or ("", each)
        if not isinstance(result, Result):
            raise InputError(f"{shown(each)} is no result. Name a kept one as PROJECT.nwp#NAME.")
        names.append(name or usual_name(result.origin))
        found.append(result)
    if len({each.origin.analysis for each in found}) > 1:
        raise InputError("These results are of different analyses. Overlay those of one.")
    names = list(results) if isinstance(results, Mapping) else distinct(names)
    named, options = dict(zip(names, found, strict=True)), options or {}
    figures = {name: each.figure(view, **options) for name, each in named.items()}
    tables = {name: each.table(view, **options) for name, each in named.items()}
    return Overlay(overlaid_figure(figures), overlaid_table(tables))


def _overlaid(found: Overlay) -> Figure:
    """Draw kept results together. A RESULT is PROJECT.nwp#NAME."""
    return found.shown


def _rows(found: Overlay) -> Table:
    return found.rows


study_recipes = Analysis(
    "study_recipes",
    compare_recipes,
    [
        View("recipes", comparison_figure),
        View("recipe-curves", curves_plot),
        View("seeds", seeds_figure),
    ],
    [comparison_table],
    json=SystemComparison.record,
    defaults={"recipes": (PAPER_RECIPE, "default")},
    about="Test recipes on the same takes with several seeds, to see whether one is really better "
    "than the first.",
    title="Compare systems",
    verb="Compare",
    icon="scale-balance",
    suits=names_classes,
)
compare_systems = Analysis(
    "compare_systems",
    _systems,
    [View("systems", comparison_figure), View("system-curves", curves_plot)],
    [comparison_table],
    json=SystemComparison.record,
    about="Draw score lists or kept evaluations in one DET plot, and pair each with the first.",
)
overlay = Analysis("overlay", _overlay, [View("overlay", _overlaid, _rows)])


def recipes_compared(
    evaluations: Sequence[Evaluation], progress: Progress = SILENT
) -> tuple[Origin, Figure | None, Table | None]:
    """The curves and the table of `study_recipes`, from evaluations of one data set and seed."""
    given, view = evaluations[0].origin.arguments, "recipe-curves"
    alike = {name: given[name] for name in ("clips", "test", "unknown", "seed")}
    recipes = [each.origin.arguments["recipe"] for each in evaluations]
    origin = origin_of(study_recipes, **alike, recipes=recipes, repeats=1)
    found = compare_evaluations(evaluations, given["seed"], progress)
    return replace(origin, view=view), *study_recipes.show(found, view)


def compare_files(paths: Sequence[Path], progress: Progress = SILENT) -> SystemComparison:
    """`compare_systems` of the score lists among some files, one of which may be their key."""
    lists = list(read_with_keys(paths, progress.muted().quiet()))
    key = next((path for path in paths if path not in lists), None)
    return compare_systems.run(lists, key, progress=progress)
