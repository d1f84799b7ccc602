"""The vehicle paper's studies, sweeps, and timelines of condition and vehicle.

Studies cross-validate by take, by `fold` if the data has it, or else test on `test`. `label`
names another column to use as the label, and `unknown` is unrelated audio.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack

from workbench.api.analysis import Analysis, View
from workbench.api.arguments import RecipeLike, gather_test
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.engine.clips.dataset import Data, Where, gather
from workbench.engine.recognition.recipe import has_frames, is_gaussian, load_recipe
from workbench.engine.studies import conditions, kl, quantity, scorers, sweep
from workbench.engine.studies.sweep import PRESET_RECIPE, PRESETS, Grid
from workbench.engine.studies.timeline import Timeline, follow
from workbench.engine.studies.tree import ConditionTree
from workbench.plots.conditions import timeline_figure, timeline_table
from workbench.plots.kl import kl_figure, kl_record, kl_table
from workbench.plots.scorers import quantity_figure, quantity_table

__all__ = [
    "ConditionTree",
    "Grid",
    "study_conditions",
    "study_kl",
    "study_quantity",
    "study_scorers",
    "study_sweep",
    "timeline",
]

TreeLike = ConditionTree | str | Path | None
VEHICLE_RECIPE = "vehicle-kld"


class Options(TypedDict, total=False):
    """The keywords that every study takes, as `evaluate` does."""

    where: Where
    test: Data
    test_where: Where
    label: str | None
    unknown: Data
    seed: int
    progress: Progress


def _arguments(
    data: Data,
    recipe: RecipeLike,
    *,
    where: Where = (),
    test: Data = (),
    test_where: Where = (),
    label: str | None = None,
    unknown: Data = (),
    seed: int = 0,
    progress: Progress = SILENT,
) -> dict[str, Any]:
    return {
        "clips": gather(data, where, label=label),
        "recipe": load_recipe(recipe),
        "test": gather_test(data, test, test_where, label),
        "unknown": gather(unknown) if unknown else [],
        "seed": seed,
        "progress": progress,
    }


def _tree(tree: TreeLike) -> ConditionTree | None:
    return ConditionTree.read(tree) if isinstance(tree, str | Path) else tree


study_kl = Analysis(
    "study_kl",
    kl.study_kl,
    [View("kl", kl_figure)],
    [kl_table],
    json=kl_record,
    defaults={"recipe": VEHICLE_RECIPE},
    about="See whether takes of one class lie closer together than those of different ones. "
    "It needs no training.",
    title="KL divergence",
    verb="Compare",
    icon="chart-box-outline",
    demo="fleet",
    suits=has_frames,
)
study_quantity = Analysis(
    "study_quantity",
    quantity.study_quantity,
    [View("quantity", quantity_figure)],
    [quantity_table],
    json=quantity.QuantityStudy.record,
    defaults={"recipe": VEHICLE_RECIPE},
    about="Find how little sound is enough, for training and for testing.",
    title="Amount of data",
    verb="Measure",
    icon="chart-timeline-variant",
    demo="fleet",
    suits=is_gaussian,
)
timeline = Analysis(
    "timeline", follow, [View("timeline", timeline_figure)], [timeline_table], json=Timeline.records
)


def study_scorers(
    data: Data,
    recipe: RecipeLike = VEHICLE_RECIPE,
    *,
    segment_s: float = 0,
    score_lists: Sequence[str | Path] = (),
    **options: Unpack[Options],
) -> scorers.ScorerStudy:
    """Every scorer's errors in every condition. `segment_s` cuts tests into shorter trials."""
    arguments = _arguments(data, recipe, **options)
    return scorers.study_scorers(segment_s=segment_s, score_lists=score_lists, **arguments)


def study_conditions(
    data: Data,
    recipe: RecipeLike = VEHICLE_RECIPE,
    *,
    tree: TreeLike = None,
    depth: int = 0,
    **options: Unpack[Options],
) -> conditions.ConditionStudy:
    """How well conditions are recognised. `depth` merges them at that level of the tree."""
    arguments = _arguments(data, recipe, **options)
    return conditions.study_conditions(tree=_tree(tree), depth=depth, **arguments)


def study_sweep(
    data: Data,
    grid: Grid | str = "table-1",
    recipe: RecipeLike = PRESET_RECIPE,
    **options: Unpack[Options],
) -> sweep.Sweep:
    """Accuracy over a grid of two settings, or over the paper's `table-1` or `table-2`."""
    if isinstance(grid, str):
        if grid not in PRESETS:
            raise InputError(f"There is no sweep {grid!r}. Choose from: {', '.join(PRESETS)}.")
        grid = PRESETS[grid]
    return sweep.study_sweep(grid=grid, **_arguments(data, recipe, **options))
