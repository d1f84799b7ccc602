"""The channel-mismatch study: train in each condition, and test in each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.core.attempts import usable
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.engine.evaluate.job import Plan, make_plan
from workbench.engine.methods.base import Example, Method, TrainingSet
from workbench.engine.recognition import device
from workbench.engine.recognition.adapt import adapt
from workbench.engine.recognition.identify import model_examples
from workbench.engine.recognition.recipe import Recipe
from workbench.engine.recognition.train import device_profile
from workbench.engine.settings import about
from workbench.engine.speech.result import MismatchCell, MismatchStudy, Tally
from workbench.project.model_file import Model

MAX_CONDITIONS = 12
_Device = Annotated[
    str, about("The column that names the device", metavar="COLUMN", label="Device")
]
_TestFrames = Annotated[
    int | None,
    about("Score only so many frames of each take. The paper takes 100", 1, lowest="All"),
]


def mismatch_study(
    clips: Sequence[Clip],
    recipes: Sequence[Recipe],
    by: _Device = "condition",
    test: Sequence[Clip] = (),
    test_frames: _TestFrames = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> MismatchStudy:
    """Every pair of the conditions in the column `by`, before and after adapting.

    Adapting uses the test condition's training takes, without their labels, never the tested ones.
    With `test_frames`, only so many frames from the start of each tested take are scored.
    """
    progress = progress.noting()[0]
    conditions = _conditions([*clips, *test], by, progress)
    clips, test = ([clip for clip in side if clip.column(by)] for side in (clips, test))
    cells: list[MismatchCell] = []
    for recipe, step in each_recipe(recipes, progress):
        if test_frames is not None and not recipe.method.uses_frames:
            raise InputError(
                f"Recipe {recipe.name} cannot be tested on {test_frames} frames. "
                "Test on whole recordings, or choose a recipe with frame features."
            )
        plan = plan_classes(clips, recipe, test, seed, step.part(0, 0.2))
        cells += _cells(plan, recipe, by, test_frames, step.part(0.2, 1))
        names = tuple(dict.fromkeys(cell.recipe for cell in cells))
        study = MismatchStudy(by, names, conditions, tuple(cells), plan.protocol, test_frames)
        if all(cell.trained == cell.tested for cell in cells):
            raise InputError(
                f"No {by} has two classes to train on and shares one with another {by}. "
                f"Add takes of the same classes in each {by}."
            )
        progress.publish(study)
    return study


def each_recipe(recipes: Sequence[Recipe], progress: Progress) -> Iterator[tuple[Recipe, Progress]]:
    """A study's recipes, each with its share of the progress."""
    if not recipes or len({recipe.name for recipe in recipes}) < len(recipes):
        raise InputError("Choose at least one recipe, and give each a name of its own.")
    return progress.shares(recipes)


def plan_classes(
    clips: Sequence[Clip], recipe: Recipe, test: Sequence[Clip], seed: int, progress: Progress
) -> Plan:
    """The rounds of a study of identification, which needs classes to tell apart."""
    if recipe.method.sole_class:
        raise InputError(f"Recipe {recipe.name} learns one class. Choose one that names sounds.")
    if len({clip.label for clip in clips} - {""}) == 1:
        raise InputError("There is only one class. Add labelled takes of a second.")
    return make_plan(clips, recipe, test, seed=seed, progress=progress)


def answers(
    method: Method,
    arrays: Arrays,
    classes: Sequence[str],
    examples: Sequence[Example],
    takes: Array,
    progress: Progress,
) -> Tally:
    """The closest class to each example."""
    best = method.score(arrays, examples, progress.quiet()).values.argmax(axis=1)
    return Tally([example.clip for example in examples], np.array(classes)[best], takes)


def _conditions(clips: Sequence[Clip], column: str, progress: Progress) -> tuple[str, ...]:
    values = [clip.column(column) for clip in clips if clip.label]
    conditions = tuple(sorted(set(values) - {""}))
    if len(conditions) < 2:
        raise InputError(
            f"The labelled recordings have {len(conditions) or 'no'} {column}, and a mismatch "
            f"needs two. Add takes from a second device, and name each device in the {column}."
        )
    if len(conditions) > MAX_CONDITIONS:
        raise InputError(
            f"The column {column} has {len(conditions)} values. Keep at most {MAX_CONDITIONS}."
        )
    if missing := values.count(""):
        progress.warn(f"Left out {missing} recordings with no {column}.")
    return conditions


def _cells(
    plan: Plan, recipe: Recipe, column: str, test_frames: int | None, progress: Progress
) -> Iterator[MismatchCell]:
    data, quiet = plan.data, progress.quiet().muted()
    where = np.array([example.clip.column(column) for example in data.examples])
    labels = np.array([example.clip.label for example in data.examples])
    conditions = np.unique(where).tolist()
    plain: dict[tuple[str, str], list[Tally]] = defaultdict(list)
    adapted: dict[tuple[str, str], list[Tally]] = defaultdict(list)

    def test(model: Model, examples: Sequence[Example], takes: Array) -> Tally:
        cut = [example.take(slice(test_frames)) for example in examples]
        return answers(recipe.method, model.arrays, model.classes, cut, takes, quiet)

    fits = list(product(plan.rounds, conditions))
    for (trains, tests), trained in progress.each(fits, "Training"):
        part = data.subset(trains & (where == trained))
        if len(part.classes) < 2:
            continue
        model, known = _fit(part, recipe, quiet), np.isin(labels, part.classes)
        if (tests & ~known).any():
            progress.warn(
                f"Some classes have no other take in {trained}, so its models are not tested on "
                "them. Add two takes of every class in every condition."
            )
        for tested in np.unique(where[tests & known]).tolist():
            part = data.subset(tests & known & (where == tested))
            plain[trained, tested].append(test(model, part.examples, part.takes))
            unlabelled = [each.clip for each in data.subset(trains & (where == tested)).examples]
            if tested != trained and unlabelled and device.is_profiled(model.arrays):
                fitted = adapt(model, unlabelled, quiet)
                heard = model_examples(fitted, [each.clip for each in part.examples], quiet)
                if len(examples := usable(heard, progress)) == len(heard):
                    adapted[trained, tested].append(test(fitted, examples, part.takes))
    for pair, found in sorted(plain.items()):
        # Rates before and after adapting must be of the same takes.
        after = Tally.joined(adapted[pair]) if len(adapted[pair]) == len(found) else None
        yield MismatchCell(recipe.name, pair[0], pair[1], Tally.joined(found), after)


def _fit(data: TrainingSet, recipe: Recipe, progress: Progress) -> Model:
    """A model with no thresholds, which naming the closest class does not need."""
    arrays = recipe.method.fit(data, progress) | device_profile(data)
    rate_hz, unit = data.front_end.rate_hz, data.front_end.unit
    return Model(recipe.to_dict(), data.classes, rate_hz, unit, data.seed, arrays, ())
