"""Thresholds from scores of takes that the scoring model never saw."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.core.parallel import parallel_map
from workbench.core.progress import Progress
from workbench.core.wording import listed
from workbench.engine.clips.sound import open_clip
from workbench.engine.methods.base import IGNORED, Example, Method, Scores, TrainingSet
from workbench.engine.recognition.by_time import Regions, divided_by_time
from workbench.engine.recognition.extraction import extract
from workbench.engine.recognition.recipe import Recipe, Thresholds
from workbench.engine.recognition.review import review_arrays
from workbench.engine.recognition.sources import deal_runs
from workbench.models.det import Det

FEW_TAKES = 5
_PIECES = 4
_NEARLY_USUAL = 1 / 3


def fit_with_thresholds(
    whole: TrainingSet, recipe: Recipe, progress: Progress
) -> tuple[Arrays, tuple[float, ...], float | None, dict[str, tuple[float, ...]]]:
    """The arrays; each class's threshold; that of familiarity; each class's in each condition."""
    whole = divided_by_time(whole)
    _say_what_lacks(whole, recipe.method, progress)
    data = _divide_lone_takes(whole, recipe.method, progress)
    arrays: Arrays = {}
    scores = held_out_scores(
        data, recipe.method, progress, lambda step: arrays.update(recipe.method.fit(whole, step))
    )
    values, familiarity = scores.values, scores.familiarity
    is_target = data.targets[:, None] == np.arange(len(data.classes))
    arrays |= review_arrays(_of_whole_takes(values, whole, recipe.method), whole.targets)
    missing = (is_target & np.isnan(values)).any(axis=1)
    unscored = missing & ~np.isin(data.targets, data.targets[~missing])
    if familiarity is not None:
        familiarity = np.where(missing, np.nan, familiarity)
    if unscored.any():  # a class too small to hold anything out
        own = recipe.method.score(arrays, data.examples, progress.quiet())
        values = np.where(unscored[:, None], own.values, values)
        if own.familiarity is not None:
            familiarity = np.where(
                unscored, own.familiarity, 0 if familiarity is None else familiarity
            )

    rule = recipe.thresholds
    thresholds = _class_thresholds(values, is_target, rule)
    by_condition = _condition_thresholds(values, is_target, scores.conditions, rule)
    if familiarity is None:
        return arrays, thresholds, None, by_condition
    known = Det.of(familiarity, data.targets != IGNORED)
    threshold = _missing_at_most(known, rule.unknown_reject)
    # Where all known sounds are about as familiar, the least familiar of them are not unknown.
    usual = float(np.median(known.targets))
    return arrays, thresholds, min(threshold, usual - _NEARLY_USUAL * abs(usual)), by_condition


def _of_whole_takes(values: Array, whole: TrainingSet, method: Method) -> Array:
    """The scores after `_divide_lone_takes`, in the rows of `whole`. A lone take has none."""
    kept = np.ones(len(whole.examples), bool)
    kept[[row for each in _lone_takes(whole, method) for row in each]] = False
    scores = np.full((len(kept), values.shape[1]), np.nan)
    scores[kept] = values[: kept.sum()]
    return scores


def _class_thresholds(values: Array, is_target: Array, rule: Thresholds) -> tuple[float, ...]:
    if rule.per_class:
        return tuple(_threshold(det, rule) for det in map(Det.of, values.T, is_target.T))
    return (_threshold(Det.of(values, is_target), rule),) * values.shape[1]


def _condition_thresholds(
    values: Array, is_target: Array, conditions: Sequence[str], rule: Thresholds
) -> dict[str, tuple[float, ...]]:
    """Thresholds for each condition that has enough true claims of its own to set them."""
    found, names = {}, np.array(conditions)
    for name in sorted(set(conditions) - {""}) if len(set(conditions)) > 1 else ():
        rows = names == name
        if is_target[rows].sum(axis=0 if rule.per_class else None).min() >= FEW_TAKES:
            found[name] = _class_thresholds(values[rows], is_target[rows], rule)
    return found


def held_out_scores(
    data: TrainingSet, method: Method, progress: Progress, *beside: Callable[[Progress], None]
) -> Scores:
    """Every example's scores from a model fitted without its take; NaN where there was none.

    Work `beside` these fits shares the cores with them.
    """
    fewest = min(data.take_counts())
    # With few takes, holding out a third would weaken the model more than it saves time.
    count = method.held_out_folds if fewest > 2 * FEW_TAKES else max(method.held_out_folds, 5)
    folds = deal_runs(data.examples, method.enrolments(data), data.takes, count, data.seed)
    values = np.full((len(folds), len(data.classes)), np.nan)
    familiarity, conditions = np.full(len(folds), np.nan), [""] * len(folds)
    regions = Regions(data.examples)

    def score_fold(fold: int, step: Progress) -> None:
        step = step.muted()  # what these smaller fits warn of says nothing about the user's data
        tested = folds == fold
        rows = np.flatnonzero(tested).tolist()
        rest = data.subset(~tested & ~regions.touching(tested))
        if rows and rest.classes:
            arrays = method.fit(rest, step.part(0, 0.9))
            scores = method.score(arrays, [data.examples[r] for r in rows], step.part(0.9, 1))
            values[np.ix_(rows, [data.classes.index(c) for c in rest.classes])] = scores.values
            if scores.familiarity is not None:
                familiarity[rows] = scores.familiarity
            for row, condition in zip(rows, scores.conditions, strict=False):
                conditions[row] = condition.casefold()

    fits = list(beside)
    fits += (partial(score_fold, fold) for fold in range(count))
    if method.uses_frames and len(data.classes) > 1:  # such methods spread classes over the cores
        for fit, step in progress.shares(fits):
            fit(step)
    else:
        parallel_map(lambda fit: fit(progress.quiet()), fits, progress, "Training")
    return Scores(values, None if np.isnan(familiarity).all() else familiarity, None, conditions)


def _threshold(det: Det, rule: Thresholds) -> float:
    if rule.rule == "equal-error" and det.complete:
        return det.eer_threshold
    return _missing_at_most(det, rule.false_reject)


def _missing_at_most(det: Det, share: float) -> float:
    """A threshold that a new true claim falls below with about that chance, or less if free."""
    targets = det.targets
    # A new score falls below the k-th lowest of n with probability k / (n + 1).
    rank = share * (len(targets) + 1)
    threshold = float(np.interp(rank - 1, np.arange(len(targets)), targets))
    if rank < 1:  # past the lowest score, assume an exponential tail
        tail = (np.median(targets) - targets[0]) / max(np.log(len(targets) / 2), 1)
        threshold += float(tail * np.log(max(rank, 1e-3)))
    if len(det.nontargets) and det.nontargets[-1] < targets[0]:
        return float(targets[0] + det.nontargets[-1]) / 2
    return threshold


def _say_what_lacks(data: TrainingSet, method: Method, progress: Progress) -> None:
    counts = dict(zip(data.classes, data.take_counts(), strict=True))
    lone = []
    for first, *_ in _lone_takes(data, method):
        name, condition = data.classes[data.targets[first]], data.examples[first].clip.condition
        where = f" in {condition or 'no condition'}" if counts[name] > 1 else ""
        lone.append(f"{name!r}{where}")
    few = [repr(name) for name, count in counts.items() if 1 < count < FEW_TAKES]
    advice = "Add more takes."
    if caveat := Regions(data.examples).caveat:
        progress.warn(caveat)
    elif len(set(data.takes)) < len(data.takes):
        advice += " Clips of one group, or else of one recording, count as one."
    if lone:
        progress.warn(
            f"Only one take of {listed(lone)}: the threshold comes from parts of that take, so it "
            f"will reject too many new ones. {advice}"
        )
    if few:
        progress.warn(
            f"Fewer than {FEW_TAKES} takes of {listed(few)}: the threshold is rough. {advice}"
        )


def _lone_takes(data: TrainingSet, method: Method) -> list[list[int]]:
    """The examples of each class, or part of one that is modelled apart, with a single take."""
    enrolments = method.enrolments(data)
    members = (np.flatnonzero(enrolments == each) for each in np.setdiff1d(enrolments, IGNORED))
    return [rows.tolist() for rows in members if len(set(data.takes[rows])) == 1]


def _divide_lone_takes(data: TrainingSet, method: Method, progress: Progress) -> TrainingSet:
    """Let a lone take's clips, or pieces of its one clip, stand in for takes."""
    lone = _lone_takes(data, method)
    divided = {row for each in lone for row in each}
    everything = zip(data.examples, data.targets.tolist(), data.takes.tolist(), strict=True)
    rows = [each for row, each in enumerate(everything) if row not in divided]
    free = itertools.count(int(data.takes.max()) + 1)
    for each in lone:
        parts = [data.examples[row] for row in each]
        if len(parts) == 1:
            parts = _pieces(parts[0], method, data, progress) or parts
        rows += [(part, int(data.targets[each[0]]), next(free)) for part in parts]
    examples, targets, takes = zip(*rows, strict=True)
    return replace(data, examples=examples, targets=np.array(targets), takes=np.array(takes))


def _pieces(whole: Example, method: Method, data: TrainingSet, progress: Progress) -> list[Example]:
    if method.uses_frames:
        runs: list[Array] = np.array_split(np.arange(len(whole.values)), _PIECES)
        return [whole.take(run) for run in runs if len(run)]
    with open_clip(whole.clip) as source:
        edges_s = (source.start_s + np.linspace(0, source.duration_s, _PIECES + 1)).tolist()
    clips = [replace(whole.clip, start_s=a, end_s=b) for a, b in itertools.pairwise(edges_s)]
    pieces = extract(clips, method.embedder, data.front_end, progress.quiet())
    return [replace(piece, clip=whole.clip) for piece in pieces if isinstance(piece, Example)]
