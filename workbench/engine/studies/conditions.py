"""How well conditions are recognised, and what recognising them costs verification."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.engine.methods.base import IGNORED
from workbench.engine.methods.gaussian import POOLED
from workbench.engine.recognition.recipe import Recipe
from workbench.engine.settings import about
from workbench.engine.studies.rounds import Bench, Round, gaussian_method, make_bench
from workbench.engine.studies.tree import ConditionTree, Tree
from workbench.models.det import Det
from workbench.project.result import Result

WAYS = ("given", "recognised", "pooled")
_LEVELS = {"Each condition": 0} | {f"Tree level {depth}": depth for depth in range(1, 5)}
_Depth = Annotated[
    int, about("Merge conditions at this level of the tree", 0, label="Models for", options=_LEVELS)
]


@dataclass(frozen=True)
class Branch:
    """The held-out recordings under one node of the tree."""

    path: tuple[str, ...]
    recordings: int
    recognised: float  # the share that was placed under this node
    eers: dict[str, float | None]  # by how the condition is come by: see WAYS
    example: Clip  # one that was placed elsewhere, if there is one


@dataclass(frozen=True, eq=False)
class ConditionStudy(Result):
    """Each held-out recording's stated and recognised condition."""

    protocol: str
    scorer: str
    conditions: tuple[str, ...]  # in the tree's order
    clips: tuple[Clip, ...]
    stated: Array
    recognised: Array
    overall: Branch  # `recognised` is the share given their own condition
    branches: tuple[Branch, ...]
    notes: tuple[str, ...] = ()

    def record(self) -> dict[str, Any]:
        """The rates, overall and under each node, as plain values."""
        keys = ("path", "recordings", "recognised", "eers")
        return {
            "recognised": self.overall.recognised,
            "eers": self.overall.eers,
            "branches": [{key: getattr(each, key) for key in keys} for each in self.branches],
            "notes": self.notes,
        }


def merged(clips: Sequence[Clip], tree: ConditionTree, depth: int) -> list[Clip]:
    """The clips, with their branch `depth` levels down the tree as their condition."""
    branches = {name: tree.at_depth(name, depth) for name in {clip.condition for clip in clips}}
    return [replace(c, condition=branches[c.condition]) for c in clips] if depth else list(clips)


def study_conditions(
    clips: Sequence[Clip],
    recipe: Recipe,
    test: Sequence[Clip] = (),
    unknown: Sequence[Clip] = (),
    seed: int = 0,
    tree: Tree = None,
    depth: _Depth = 0,
    progress: Progress = SILENT,
) -> ConditionStudy:
    """Recognise each held-out take's condition, then verify it with that condition's models."""
    progress, notes = progress.noting()
    tree, scorer = tree or ConditionTree.paper(), gaussian_method(recipe).scorer
    clips, test = (_with_conditions(merged(side, tree, depth), progress) for side in (clips, test))
    _require_conditions(clips, depth)
    recipe = recipe.changed({"model.pool_conditions": False})
    bench = make_bench(clips, recipe, test, unknown, seed, progress)
    tree = tree.including(sorted({clip.condition for clip in clips}))
    return replace(_compare_ways(bench, tree, scorer), notes=tuple(notes))


def _compare_ways(bench: Bench, tree: ConditionTree, scorer: str) -> ConditionStudy:
    """Score the tests in each of WAYS, and sum them up under each node of the tree."""
    blind = [
        replace(each, places=each.enrolment.recognise(bench.described[each.rows]))
        for each in bench.rounds
    ]
    pooled = [replace(each, places=np.full(len(each.rows), POOLED)) for each in bench.rounds]
    stated, recognised = (_nodes(bench, rounds, tree) for rounds in (bench.rounds, blind))
    rows = np.flatnonzero((bench.targets != IGNORED) & (stated != ""))
    stated, recognised = stated[rows], recognised[rows]
    ways = [bench.score(r, bench.described, [scorer], False) for r in (bench.rounds, blind, pooled)]
    scores = np.concatenate(ways)[:, rows]
    is_target = bench.targets[rows, None] == np.arange(len(bench.classes))

    def branch(path: tuple[str, ...], members: Array, right: Array) -> Branch:
        dets = [Det.of(each[members], is_target[members]) for each in scores]
        eers = {way: d.eer if d.complete else None for way, d in zip(WAYS, dets, strict=True)}
        example = bench.clips[rows[members][right[members].argmin()]]
        return Branch(path, int(members.sum()), float(right[members].mean()), eers, example)

    present = {*stated, *recognised}
    names = [node for node in tree.nodes() if node in present]
    branches = []
    for node in tree.nodes():
        under = [name for name in names if node in tree.path(name)]
        if (members := np.isin(stated, under)).any():
            branches.append(branch(tree.path(node), members, np.isin(recognised, under)))
    return ConditionStudy(
        bench.plan.protocol,
        scorer,
        tuple(names),
        tuple(bench.clips[row] for row in rows),
        stated,
        recognised,
        branch((), np.ones(len(rows), bool), stated == recognised),
        tuple(branches),
    )


def _require_conditions(clips: Sequence[Clip], depth: int) -> None:
    if len({clip.condition.casefold() for clip in clips} - {""}) < 2:
        deeper = ", or go deeper in the tree" if depth else ""
        raise InputError(
            "Recognising a condition needs two of them. "
            f"Fill in the recordings' condition column{deeper}."
        )
    if all(clip.label in ("", clip.condition) for clip in clips):
        raise InputError("The labels are the conditions. Label the recordings by vehicle.")


def _with_conditions(clips: list[Clip], progress: Progress) -> list[Clip]:
    kept = [clip for clip in clips if clip.condition or not clip.label]
    if clips and not any(clip.condition for clip in clips):
        raise InputError("The recordings have no condition. Fill in their condition column.")
    if len(kept) < len(clips):
        progress.warn(
            f"Left out {len(clips) - len(kept)} of {len(clips)} recordings with no condition."
        )
    return kept


def _nodes(bench: Bench, rounds: Sequence[Round], tree: ConditionTree) -> Array:
    """The name, as the tree spells it, of the condition in which each test is scored."""
    names = np.full(len(bench.tests), "", object)
    for each in rounds:
        spelled = [tree.path(name)[-1] for name in each.enrolment.conditions]
        names[each.rows] = np.array(spelled, object)[each.places]
    return names
