"""The condition and the vehicle along a long recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from workbench.core.arrays import Array
from workbench.core.atomic import atomic_write
from workbench.core.attempts import usable
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.engine.methods.base import Example
from workbench.engine.methods.gaussian import Enrolment, Gaussian
from workbench.engine.recognition.identify import model_examples
from workbench.engine.recognition.recipe import Recipe
from workbench.engine.recognition.train import train
from workbench.engine.studies.rounds import gaussian_method, segments
from workbench.engine.studies.tree import ConditionTree, Tree
from workbench.models.gaussian import Gaussians, mean_log_likelihood, symmetric_kl
from workbench.project.model_file import Model
from workbench.project.result import Result

WINDOW_S = 0.25
# The evidence that a change of condition and of vehicle needs, in seconds times nats a frame.
_CUTTING_COSTS = (1.5, 5.0)
# A take's own quirks do not average out, so a whole leg's evidence is the log of its divergence:
# another vehicle must be three times as close. Conditions that separate well then decide the
# vehicle for neighbours that do not.
_NAMING_COSTS = (0.0, float(np.log(3)))
_MOST_EVIDENCE = 10.0  # in nats a frame, so that one bump cannot pay for a change and back
_BATCH_WINDOWS = 1024


@dataclass(frozen=True)
class Leg:
    """A stretch in one condition and one vehicle."""

    clip: Clip
    condition: str  # "" if the model has none
    path: tuple[str, ...]  # down the tree to the condition
    label: str | None  # None if the score is under the vehicle's threshold
    best: str  # the closest vehicle regardless
    score: float
    threshold: float


@dataclass(frozen=True)
class Timeline(Result):
    """The legs of one recording, in order. Silence has none."""

    clip: Clip
    model: str
    channel: str
    legs: tuple[Leg, ...]

    def records(self) -> list[dict[str, Any]]:
        """The legs as plain values, for other programs."""
        keys = ("condition", "path", "label", "best", "score", "threshold")
        source = {"file": self.clip.file, "channel": self.channel, "model": self.model}
        return [
            {"start_s": round(leg.clip.start_s or 0, 4), "end_s": round(leg.clip.end_s or 0, 4)}
            | {key: getattr(leg, key) for key in keys}
            | source
            for leg in self.legs
        ]

    def save_json(self, path: str | Path) -> None:
        with atomic_write(path) as partial:
            partial.write_bytes(msgspec.json.format(msgspec.json.encode(self.records())))


def follow(model: Model, clip: Clip, tree: Tree = None, progress: Progress = SILENT) -> Timeline:
    """Find the likeliest run of conditions and vehicles, then verify each leg."""
    recipe, tree = Recipe.of(model), tree or ConditionTree.paper()
    method, enrolment = gaussian_method(recipe), Enrolment.of(model.arrays)
    [whole] = usable(model_examples(model, [clip], progress.part(0, 0.8)), progress)
    cells, parts, described = _find_legs(whole, recipe, enrolment, progress.part(0.8, 1))
    scores = enrolment.score(described, enrolment.places[cells], [method.scorer])[0]
    legs = []
    for part, cell, row in zip(parts, cells, scores, strict=True):
        index, condition = enrolment.classes[cell], enrolment.conditions[enrolment.places[cell]]
        best, score = model.classes[index], float(row[index])
        threshold = model.thresholds_in(condition)[index]
        label = best if score >= threshold else None
        nodes = tree.path(condition) if condition else ()
        legs.append(Leg(part.clip, condition, nodes, label, best, score, threshold))
    return Timeline(clip, model.name, whole.channel, tuple(legs))


def enrol_without(
    clip: Clip, clips: Sequence[Clip], recipe: Recipe, seed: int, progress: Progress
) -> Model:
    """A model of the clips that share neither the recording's file nor its group."""
    others = [c for c in clips if c.path != clip.path and (not c.group or c.group != clip.group)]
    if not others:
        raise InputError("There is nothing else to learn from. Add labelled takes of each vehicle.")
    gaussian_method(recipe)
    return train(others, recipe, (), seed, progress)


def _find_legs(
    whole: Example, recipe: Recipe, enrolment: Enrolment, progress: Progress
) -> tuple[Array, list[Example], Gaussians]:
    """Each leg's place in the enrolment, its frames and their Gaussian."""
    method, step_s = gaussian_method(recipe), recipe.audio.step_ms / 1000
    slots = (whole.times_s // max(WINDOW_S, step_s)).astype(int)
    starts = np.append(0, np.flatnonzero(np.diff(slots)) + 1)
    evidence = _evidence(whole, starts, method, enrolment, progress)
    after_gap = np.diff(slots[starts], prepend=-2) > 1

    def cut(path: Array) -> tuple[Array, list[Example], Gaussians]:
        firsts = np.flatnonzero((np.diff(path, prepend=-1) != 0) | after_gap)
        parts = segments(whole, np.split(np.arange(len(slots)), starts[firsts[1:]]), step_s)
        return firsts, parts, method.describe([part.values for part in parts])

    path = likeliest_cells(evidence * step_s, enrolment.classes, *_CUTTING_COSTS)
    firsts, _, described = cut(path)
    named = _name_vehicles(described, enrolment.places[path[firsts]], enrolment)
    path = np.repeat(named, np.diff(firsts, append=len(path)))
    firsts, parts, described = cut(path)
    return path[firsts], parts, described


def _evidence(
    whole: Example, starts: Array, method: Gaussian, enrolment: Enrolment, progress: Progress
) -> Array:
    """Each window's log-likelihood under each Gaussian, less the best, [windows, cells]."""
    windows = [whole.values[a:b] for a, b in pairwise([*starts, len(whole.values)])]
    parts = []
    for first in progress.each(range(0, len(windows), _BATCH_WINDOWS), "Following"):
        described = method.describe(windows[first : first + _BATCH_WINDOWS])
        values = mean_log_likelihood(described, enrolment.cells)
        values = np.maximum(values - values.max(axis=1, keepdims=True), -_MOST_EVIDENCE)
        parts.append((values * described.counts[:, None]).astype(np.float32))
    return np.concatenate(parts)


def _name_vehicles(legs: Gaussians, places: Array, enrolment: Enrolment) -> Array:
    """Each leg's Gaussian, among those of its condition."""
    closeness = -np.log(symmetric_kl(legs.widened(enrolment.floor), enrolment.cells) + 1e-6)
    closeness[places[:, None] != enrolment.places] = -np.inf
    return likeliest_cells(closeness, enrolment.classes, *_NAMING_COSTS)


def likeliest_cells(
    evidence: Array, vehicles: Array, condition_cost: float, vehicle_cost: float
) -> Array:
    """The best path through [windows, cells] by Viterbi's method. `vehicles` must be sorted."""
    firsts = np.searchsorted(vehicles, np.arange(vehicles[-1] + 1))
    totals = np.array(evidence)
    for before, now in pairwise(totals):
        within = np.maximum.reduceat(before, firsts)[vehicles] - condition_cost
        now += np.maximum(np.maximum(before, within), before.max() - vehicle_cost)
        now -= now.max()
    path = [int(totals[-1].argmax())]
    for before in totals[-2::-1]:
        costs = np.where(vehicles == vehicles[path[-1]], condition_cost, vehicle_cost)
        costs[path[-1]] = 0
        path.append(int((before - costs).argmax()))
    return np.array(path[::-1])
