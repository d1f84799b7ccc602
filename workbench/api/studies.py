"""The vehicle paper's studies, sweeps, and timelines of condition and vehicle.

Studies cross-validate by take, by `fold` if the data has it, or else test on `test`. `label`
names another column to use as the label, and `unknown` is unrelated audio.
"""

from collections.abc import Sequence
from dataclasses import replace

from workbench.api.analysis import Analysis, View
from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.engine.recognition.recipe import PAPER_RECIPE, Recipe, has_frames, is_gaussian
from workbench.engine.studies import conditions, kl, quantity, scorers, sweep
from workbench.engine.studies.sweep import Grid as Grid
from workbench.engine.studies.timeline import Timeline, enrol_without, follow
from workbench.engine.studies.tree import ConditionTree as ConditionTree
from workbench.engine.studies.tree import draw_tree
from workbench.plots.conditions import (
    conditions_plot,
    conditions_table,
    timeline_figure,
    timeline_table,
)
from workbench.plots.kl import kl_figure, kl_record, kl_table
from workbench.plots.scorers import quantity_figure, quantity_table, scorers_figure, scorers_table
from workbench.plots.sweep import sweep_plot, sweep_record, sweep_table
from workbench.plots.tree import tree_plot, tree_table

VEHICLE_RECIPE = "vehicle-kld"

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
study_scorers = Analysis(
    "study_scorers",
    scorers.study_scorers,
    [View("scorers", scorers_figure)],
    [scorers_table],
    json=scorers.ScorerStudy.record,
    defaults={"recipe": VEHICLE_RECIPE},
    about="Compare the EUC, CORR, LIK and KLD scorers in each condition, on held-out takes.",
    title="Scorers and conditions",
    verb="Compare",
    icon="chart-bell-curve-cumulative",
    demo="fleet",
    suits=is_gaussian,
)
study_conditions = Analysis(
    "study_conditions",
    conditions.study_conditions,
    [View("conditions", conditions_plot)],
    [conditions_table],
    json=conditions.ConditionStudy.record,
    defaults={"recipe": VEHICLE_RECIPE},
    about="Recognise each take's condition, then verify it with that condition's models.",
    verb="Recognise",
    icon="file-tree",
    demo="fleet",
    suits=is_gaussian,
)
study_sweep = Analysis(
    "study_sweep",
    sweep.study_sweep,
    [View("sweep", sweep_plot)],
    [sweep_table],
    json=sweep_record,
    defaults={"grid": "table-1", "recipe": PAPER_RECIPE},
    saves={"--adopt": sweep.Sweep.save_best},
    check=sweep.check_class,
    about="Try every pair of values of two recipe settings, on held-out takes.",
    title="Sweep two settings",
    verb="Sweep",
    icon="grid",
    suits=has_frames,
)
condition_tree = Analysis("condition_tree", draw_tree, [View("tree", tree_plot)], [tree_table])
timeline = Analysis(
    "timeline", follow, [View("timeline", timeline_figure)], [timeline_table], json=Timeline.records
)


def enrol_and_follow(
    clips: Sequence[Clip],
    recipe: Recipe,
    clip: Clip,
    tree: ConditionTree,
    depth: int = 0,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Timeline:
    """`timeline`, with a model of the other takes, whose conditions are merged at `depth`."""
    takes = conditions.merged(clips, tree, depth)
    model = enrol_without(clip, takes, recipe, seed, progress.part(0, 0.6))
    return timeline.run(model, replace(clip, condition=""), tree, progress.part(0.6, 1))
