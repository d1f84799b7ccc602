"""Cross-validation, and testing on separate data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Array
from workbench.core.attempts import usable
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.parallel import one_blas_thread, parallel_map
from workbench.core.progress import SILENT, Progress
from workbench.engine.evaluate.result import UNRELATED, Evaluation
from workbench.engine.methods.base import IGNORED, Example, TrainingSet
from workbench.engine.recognition.by_time import Regions, divided_by_time
from workbench.engine.recognition.extraction import choose_front_end, extract
from workbench.engine.recognition.identify import judge
from workbench.engine.recognition.nearest_sensor import on_nearest_sensors
from workbench.engine.recognition.recipe import Recipe
from workbench.engine.recognition.sources import deal_runs, how_dealt
from workbench.engine.recognition.splits import deal_folds
from workbench.engine.recognition.train import fit_model, labelled, training_set

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Plan:
    """Examples, and for each round which of them train and which are tested."""

    data: TrainingSet
    rounds: list[tuple[Array, Array]]
    protocol: str


def evaluate(
    clips: Sequence[Clip],
    recipe: Recipe,
    test: Sequence[Clip] = (),
    unknown: Sequence[Clip] = (),
    seed: int = 0,
    progress: Progress = SILENT,
) -> Evaluation:
    """Cross-validate, by `fold` if given, or test on `test`. Each round sets its thresholds."""
    progress, notes = progress.noting()
    analysing = 0.15 if recipe.method.uses_frames else 0.8  # of the time, for the time left
    plan = make_plan(clips, recipe, test, unknown, seed, progress.part(0, analysing))
    return replace(run_plan(plan, recipe, progress=progress.part(analysing, 1)), notes=tuple(notes))


def make_plan(
    clips: Sequence[Clip],
    recipe: Recipe,
    test: Sequence[Clip] = (),
    unknown: Sequence[Clip] = (),
    seed: int = 0,
    progress: Progress = SILENT,
) -> Plan:
    """Extract the examples and split them: by `test`, else by `fold`, else by dealing takes."""
    if recipe.method.sole_class:
        clips, test = _as_learned(clips, test, recipe)
    sides = [labelled(clips, recipe, progress), labelled(test, recipe, progress) if test else []]
    sides.append([replace(clip, label="") for clip in unknown])
    front_end = choose_front_end([c for side in sides for c in side], recipe, progress.part(0, 0.1))
    examples: list[Example] = []
    side_of: list[int] = []
    ends = np.interp(np.cumsum([0, *map(len, sides)]), (0, sum(map(len, sides))), (0.1, 1)).tolist()
    for index, side in enumerate(sides):
        step = progress.part(ends[index], ends[index + 1])
        embedder = recipe.method.embedder.for_scoring() if index == 1 else recipe.method.embedder
        examples += usable(extract(side, embedder, front_end, step), progress)
        side_of += [index] * (len(examples) - len(side_of))
    data = divided_by_time(training_set(examples, recipe.method, front_end, seed, side_of))
    known = data.targets != IGNORED

    if test:
        folds = np.where(np.array(side_of) == 1, 0, -1)  # only the test side is ever tested
        protocol = "separate test data"
    else:
        folds, protocol = _cross_validation_folds(data, recipe, progress)
    count = folds[known].max() + 1
    if not known.all():  # some unrelated audio trains and the rest is tested, in every round
        dealt = deal_folds(data.targets[~known], data.takes[~known], max(count, 2), seed)
        folds[~known] = dealt
    regions = Regions(data.examples)
    rounds = [_keep_apart(data, regions, folds == fold, progress) for fold in range(count)]
    if any(np.ptp(folds[rows]) for label, rows in regions.classes.items() if label):
        progress.warn(regions.caveat)
    return Plan(data, [each for each in rounds if each[1].any()], protocol)


def _as_learned(clips: Sequence[Clip], test: Sequence[Clip], recipe: Recipe) -> list[list[Clip]]:
    """Both sides, where whatever a one-class method learns from has that class's name."""
    method = recipe.method
    learned = {replace(clip, label="") for clip in method.select(clips, SILENT.muted())}
    labels = {clip.label for clip in clips if replace(clip, label="") in learned}

    def renamed(clip: Clip) -> Clip:
        return replace(clip, label=method.sole_class) if clip.label in labels else clip

    return [[c for c in map(renamed, clips) if c.label], list(map(renamed, test))]


def _cross_validation_folds(
    data: TrainingSet, recipe: Recipe, progress: Progress
) -> tuple[Array, str]:
    known = data.targets != IGNORED
    folds = np.zeros(len(known), int)
    given = [each.clip.fold for each, keep in zip(data.examples, known, strict=True) if keep]
    if all(given) and len(set(given)) > 1:
        folds[known] = np.unique(given, return_inverse=True)[1]
        return folds, f"{len(set(given))} given folds"
    if any(given) and not all(given):
        progress.warn("Some recordings have no fold, so the folds were dealt anew.")
    counts = data.take_counts()
    if max(counts) < 2:
        raise InputError(
            "Every class has a single take, so there is nothing to test on. Add a second take "
            "of each, label regions of it that do not touch, or give the recordings separate "
            "groups if they are separate takes."
        )
    count = min(FOLDS, len(set(data.takes[known])))
    examples = [data.examples[row] for row in np.flatnonzero(known).tolist()]
    enrolments = recipe.method.enrolments(data)[known]
    dealt = deal_runs(examples, enrolments, data.takes[known], count, data.seed)
    used, folds[known] = np.unique(dealt, return_inverse=True)
    return folds, how_dealt(examples, len(used))


def _keep_apart(
    data: TrainingSet, regions: Regions, tested: Array, progress: Progress
) -> tuple[Array, Array]:
    """One round's masks, with nothing in training that shares a take with a tested clip."""
    apart = ~np.isin(data.takes, data.takes[tested])
    trains = apart & ~regions.touching(tested)
    if not (trains & (data.targets != IGNORED)).any():
        raise InputError(
            "Every training recording shares its group or its sound with a test recording, or "
            "touches one in time. Test on other takes."
        )
    if (apart & ~trains).any():
        progress.warn(
            "Regions that overlap or touch a tested one were kept out of that round's training."
        )
    if (~apart & ~tested).any():
        progress.warn(
            "Some recordings share a group or their sound with a test recording, and were kept "
            "out of that round's training."
        )
    return trains, tested


@one_blas_thread()
def run_plan(
    plan: Plan, recipe: Recipe, thresholds: bool = True, progress: Progress = SILENT
) -> Evaluation:
    """Train and test every round. Studies that need only scores save time by `thresholds=False`."""
    data, method = plan.data, recipe.method
    labels = np.array([example.clip.label for example in data.examples])
    learns = np.isin(labels, ("", method.sole_class)) | (not method.sole_class)
    scores = np.full((len(data.examples), len(data.classes)), np.nan)
    accepted, familiarity = np.zeros(scores.shape, bool), np.full(len(scores), np.nan)
    heard = [example.clip for example in data.examples]

    def run_round(masks: tuple[Array, Array], step: Progress) -> None:
        (trains, tested), step = masks, step.muted() if len(plan.rounds) > 1 else step
        part, rows = data.subset(trains & learns), np.flatnonzero(tested).tolist()
        if not part.classes:
            return
        columns = [data.classes.index(name) for name in part.classes]
        examples = [data.examples[row] for row in rows]
        part = on_nearest_sensors(part, method, step.part(0, 0.1))
        model = fit_model(part, recipe, step.part(0.1, 0.9), thresholds)
        for row, found in zip(rows, judge(model, examples, step.part(0.9, 1)), strict=True):
            scores[row, columns], heard[row] = list(found.scores.values()), found.heard
            if thresholds:
                accepted[row, columns] = [name in found.accepted for name in part.classes]
                familiarity[row] = found.familiarity

    if thresholds or method.embedder.uses_frames:  # a round's folds or classes fill the cores
        for masks, step in progress.shares(plan.rounds):
            run_round(masks, step)
    else:
        parallel_map(lambda masks: run_round(masks, progress.quiet()), plan.rounds, progress)
    return _collect(plan, recipe, heard, scores, accepted, familiarity, progress)


def _collect(
    plan: Plan,
    recipe: Recipe,
    clips: Sequence[Clip],
    scores: Array,
    accepted: Array,
    familiarity: Array,
    progress: Progress,
) -> Evaluation:
    """Keep the clips that were tested and the classes that were trained."""
    data = plan.data
    rows = np.flatnonzero(~np.isnan(scores).all(axis=1))
    trained = np.flatnonzero(~np.isnan(scores).all(axis=0))
    targets = data.targets[rows]
    # A clip whose class its model never saw can only be tested as an unrelated sound.
    unseen = (targets != IGNORED) & np.isnan(scores[rows, targets])
    known = (targets != IGNORED) & ~unseen
    if not known.any():
        raise InputError(
            "No test recording is of a class that is also in training. Check the labels, or add "
            "a second take of each class."
        )
    if unseen.any() and not recipe.method.sole_class:
        names = ", ".join(repr(data.classes[c]) for c in np.unique(targets[unseen])[:8])
        progress.warn(
            f"Training had no other take of {names}, so {unseen.sum()} test recordings count as "
            "unrelated audio, outside the accuracy. Add a second take."
        )
    if len(trained) == 1:
        progress.warn(
            "With one class the closest is always right, so the accuracy says nothing. Judge by "
            "how many recordings are accepted, and by the AUC against other sounds."
        )
    return Evaluation(
        recipe.to_dict(),
        plan.protocol,
        recipe.method.score_name,
        tuple(data.classes[index] for index in trained),
        tuple(clips[row] for row in rows.tolist()),
        np.where(known, np.searchsorted(trained, targets), UNRELATED),
        data.takes[rows],
        scores[np.ix_(rows, trained)],
        accepted[np.ix_(rows, trained)],
        familiarity[rows],
    )
