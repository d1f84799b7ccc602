"""What the vehicle studies share: held-out rounds of enrolment and scoring."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.core.wording import listed
from workbench.engine.evaluate.job import Plan, make_plan
from workbench.engine.methods.base import IGNORED, Example
from workbench.engine.methods.gaussian import Enrolment, Gaussian
from workbench.engine.recognition.recipe import Recipe
from workbench.engine.settings import about
from workbench.models.gaussian import Gaussians

ALL = "All conditions"
NO_CONDITION = "No condition"


def gaussian_method(recipe: Recipe) -> Gaussian:
    """The recipe's method, which these studies need to be the vehicle paper's."""
    if not isinstance(recipe.method, Gaussian):
        raise InputError(
            f"Recipe {recipe.name} does not use single Gaussians. Choose vehicle-kld, or a recipe "
            'whose model has kind = "gaussian".'
        )
    return recipe.method


def require_classes(names: Sequence[str]) -> None:
    """Refuse a study of one class."""
    if len(names) < 2:
        raise InputError(
            f"There is only one class, {names[0]!r}, so there is nothing to tell it from. "
            "Add recordings of another."
        )


Pool = Annotated[
    bool,
    about("Treat a class's takes alike, whatever their condition", label="Pool the conditions"),
]


def find_condition(conditions: Sequence[str], name: str) -> str:
    """The study's own spelling of a condition."""
    for each in conditions:
        if each.casefold() == name.casefold():
            return each
    raise InputError(
        f"The study has no condition {name!r}. Add takes in it, or choose from: "
        f"{listed(conditions, 20)}."
    )


def in_condition(label: str, condition: str) -> str:
    """A class as messages name it, with its condition if it has one."""
    return f"{label!r} in {condition}" if condition else repr(label)


def segments(example: Example, runs: Sequence[Array], frame_s: float) -> list[Example]:
    """Runs of an example's frames, each with a clip that spans just those."""
    parts = []
    for run in runs:
        rows = slice(run[0], run[-1] + 1)
        start_s, end_s = (float(example.times_s[row]) for row in (run[0], run[-1]))
        clip = replace(example.clip, start_s=start_s - frame_s / 2, end_s=end_s + frame_s / 2)
        parts.append(Example(clip, example.values[rows], example.times_s[rows], example.channel))
    return parts


@dataclass(frozen=True, eq=False)
class Round:
    """Models, and the tests that they are fair to."""

    enrolment: Enrolment
    trains: Array  # rows of the plan's examples
    columns: Array  # the enrolled classes, among all
    rows: Array  # of the bench's tests
    places: Array  # each of those tests' condition in the enrolment


@dataclass(frozen=True, eq=False)
class Bench:
    """Every held-out test, and the rounds that score them."""

    plan: Plan
    method: Gaussian
    tests: list[Example]
    sources: Array  # [tests], the row of the plan's example that each test is, or is cut from
    described: Gaussians  # of the tests
    rounds: list[Round]

    @property
    def classes(self) -> tuple[str, ...]:
        return self.plan.data.classes

    @cached_property
    def targets(self) -> Array:
        return self.plan.data.targets[self.sources]

    @cached_property
    def clips(self) -> tuple[Clip, ...]:
        return tuple(test.clip for test in self.tests)

    @cached_property
    def conditions(self) -> dict[str, Array]:
        """Which tests are of each condition, after ALL. Unrelated audio is of every one."""
        names, places = Gaussian().places(self.tests)
        unrelated = self.targets == IGNORED
        masks = {
            names[place] or NO_CONDITION: (places == place) | unrelated
            for place in np.unique(places[~unrelated])
        }
        apart = len(masks) > 1 and not self.method.pool_conditions
        return {ALL: np.ones(len(places), bool)} | (masks if apart else {})

    def score(
        self,
        rounds: Sequence[Round],
        tests: Gaussians,
        scorers: Sequence[str],
        matched: bool = True,
    ) -> Array:
        """[scorers, tests, classes]. If `matched`, NaN where a class lacks the test's condition."""
        scores = np.full((len(scorers), len(self.tests), len(self.classes)), np.nan)
        for each in rounds:
            values = each.enrolment.score(tests[each.rows], each.places, scorers)
            if matched:
                values[:, ~each.enrolment.enrolled[each.places]] = np.nan
            scores[:, each.rows[:, None], each.columns] = values
        return scores


def make_bench(
    clips: Sequence[Clip],
    recipe: Recipe,
    test: Sequence[Clip],
    unknown: Sequence[Clip],
    seed: int,
    progress: Progress,
    segment_s: float = 0,
) -> Bench:
    """Split by take and enrol every round. With `segment_s`, tests are pieces of that length."""
    method = gaussian_method(recipe)
    plan = make_plan(clips, recipe, test, unknown, seed, progress)
    data = plan.data
    require_classes(data.classes)
    tested = np.flatnonzero(np.any([mask for _, mask in plan.rounds], axis=0))
    pieces = [_cut(data.examples[row], segment_s, recipe) for row in tested.tolist()]
    tests = [piece for each in pieces for piece in each]
    sources = np.repeat(tested, [len(each) for each in pieces])
    whole = method.describe([example.values for example in data.examples])
    described = method.describe([t.values for t in tests]) if segment_s else whole[sources]

    rounds, lacking = [], set[str]()
    for trains, held_out in plan.rounds:
        progress.check()
        trains = np.flatnonzero(trains & (data.targets != IGNORED))
        columns, targets = np.unique(data.targets[trains], return_inverse=True)
        examples = [data.examples[row] for row in trains.tolist()]
        enrolment = method.enrol(whole[trains], targets, examples)
        offered = {row: tests[row].clip for row in np.flatnonzero(held_out[sources]).tolist()}
        stated, left_out = _testable(offered, enrolment, [data.classes[c] for c in columns])
        lacking |= left_out
        if stated:
            rows = np.array(list(stated))
            places = enrolment.place(described[rows], list(stated.values()))
            rounds.append(Round(enrolment, trains, columns, rows, places))
    bench = Bench(plan, method, tests, sources, described, rounds)
    _say_what_lacks(bench, sorted(lacking), progress)
    return bench


def _testable(
    clips: dict[int, Clip], enrolment: Enrolment, classes: Sequence[str]
) -> tuple[dict[int, str], set[str]]:
    """The condition of each test whose own class is enrolled in it, and what the others lack."""
    enrolled = {
        (classes[target], enrolment.conditions[place].casefold())
        for place, target in np.argwhere(enrolment.enrolled)
    }
    enrolled |= {(label, "") for label in (*classes, "")}
    by_condition, stated, lacking = any(enrolment.conditions), {}, set()
    for row, clip in clips.items():
        condition = clip.condition if by_condition and clip.label else ""
        if (clip.label, condition.casefold()) in enrolled:
            stated[row] = condition
        else:
            lacking.add(in_condition(clip.label, condition))
    return stated, lacking


def _cut(example: Example, segment_s: float, recipe: Recipe) -> list[Example]:
    length = max(round(1000 * segment_s / recipe.audio.step_ms), 2)
    count = len(example.values) // length
    if not segment_s or not count:
        return [example]
    runs = np.arange(count * length).reshape(count, length)
    return segments(example, list(runs), recipe.audio.frame_ms / 1000)


def _say_what_lacks(bench: Bench, lacking: list[str], progress: Progress) -> None:
    cause = f"Training has no other take of {listed(lacking)}"
    remedy = "Add a second take of each"
    if len(bench.conditions) > 1:
        remedy += ", or pool the conditions"
    usable = [each for each in bench.rounds if (bench.targets[each.rows] != IGNORED).any()]
    if not usable:
        raise InputError(f"{cause}, so there is nothing to test. {remedy}.")
    if not any(each.enrolment.enrolled[each.places].sum(axis=1).max() > 1 for each in usable):
        raise InputError(
            "No two classes are trained in one condition, so there are no false claims. "
            "Add takes of another class in the same condition, or pool the conditions."
        )
    if lacking:
        progress.warn(f"{cause}, so those tests were left out. {remedy}.")
