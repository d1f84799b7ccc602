"""Training a model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, islice
from typing import Annotated

import numpy as np

from workbench.core.arrays import Arrays
from workbench.core.attempts import usable
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.parallel import one_blas_thread
from workbench.core.progress import SILENT, Progress
from workbench.core.wording import as_text
from workbench.engine.methods.base import IGNORED, Example, FrontEnd, Method, TrainingSet
from workbench.engine.recognition import device
from workbench.engine.recognition.extraction import choose_front_end, extract, opening_error
from workbench.engine.recognition.hearing import steadiness
from workbench.engine.recognition.in_noise import keep_moments
from workbench.engine.recognition.nearest_sensor import on_nearest_sensors
from workbench.engine.recognition.portraits import fit_portraits
from workbench.engine.recognition.recipe import Recipe
from workbench.engine.recognition.sources import join_sources
from workbench.engine.recognition.splits import find_takes
from workbench.engine.recognition.thresholds import fit_with_thresholds
from workbench.engine.settings import about
from workbench.project.model_file import Model, TrainingClip

MAX_CLASSES = 2000
_LOOKED_AT = 20
_FALSE_REJECT = about("Share of good takes that may fail, as 0.02", metavar="RATE")


def train(
    clips: Sequence[Clip],
    recipe: Recipe,
    unknown: Sequence[Clip] = (),
    seed: int = 0,
    progress: Progress = SILENT,
    *,
    false_reject: Annotated[float | None, _FALSE_REJECT] = None,
    keep_channel: Annotated[bool, about("", implied_by="channel")] = False,
) -> Model:
    """A model of the labelled clips. `unknown` is unrelated audio, which it learns to reject.

    With `keep_channel`, which naming a `channel` implies, even a model of regions uses their one
    channel on later takes.
    """
    if false_reject is not None:
        recipe = recipe.with_false_reject(false_reject)
    progress, notes = progress.noting()
    _warn_of_two_names(clips, progress)
    data = load_training_set(clips, recipe, unknown, seed, progress.part(0, 0.3), keep_channel)
    if len(data.classes) == 1 and not recipe.method.sole_class:
        progress.warn(
            f"There is one class, so the model can only say {data.classes[0]!r} or unknown. "
            "Add takes of other sounds to tell them apart."
        )
    start = 0.55 if any(each.others for each in data.examples) else 0.3
    data = on_nearest_sensors(data, recipe.method, progress.part(0.3, start))
    model = fit_model(data, recipe, progress.part(start, 0.85))
    arrays = model.arrays | device_profile(data)
    if recipe.method.learns_backgrounds:
        arrays |= keep_moments(data, progress.part(0.85, 0.95))
    if recipe.method.mixtures(arrays) is None:
        arrays |= fit_portraits(data, progress.part(0.95, 1))
    recordings = {each.clip.path: each.clip for each in data.examples}
    prints = {path: clip.fingerprint() for path, clip in recordings.items()}
    trained_on = tuple(
        # Other manifest columns may be private, and the model has no use for them.
        TrainingClip(replace(e.clip, file=as_text(e.clip.path.name), extra={}), prints[e.clip.path])
        for e in data.examples
    )
    paths = {str(clip.path) for clip in (*clips, *unknown)}
    lacks = tuple(note for note in notes if paths.isdisjoint(_subjects(note)))
    return replace(model, arrays=arrays, trained_on=trained_on, notes=lacks)


def _subjects(note: str) -> Iterator[str]:
    """Whatever could be the path with which a warning about one file begins."""
    return accumulate(note.removeprefix("Left out ").split(": "), "{}: {}".format)


@one_blas_thread()
def fit_model(
    data: TrainingSet, recipe: Recipe, progress: Progress = SILENT, with_thresholds: bool = True
) -> Model:
    """Fit the recipe's method and set its thresholds. Without them, every claim passes."""
    if (fixed := recipe.method.fixed_threshold if with_thresholds else -np.inf) is None:
        arrays, thresholds, familiarity, apart = fit_with_thresholds(data, recipe, progress)
    else:
        arrays = recipe.method.fit(data, progress)
        thresholds, familiarity, apart = (fixed,) * len(data.classes), None, {}
    if not recipe.method.embedder.every_sensor:
        arrays |= steadiness(data)
    rate_hz, unit = float(data.front_end.rate_hz), data.front_end.unit
    model = Model(
        recipe.to_dict(), data.classes, rate_hz, unit, data.seed, arrays, thresholds, familiarity
    )
    return replace(model, condition_thresholds=apart, sensors=data.front_end.sensors)


def device_profile(data: TrainingSet) -> Arrays:
    """What lets a model notice another device, and be adapted to it."""
    heard = [e for e in data.examples if e.clip.label and e.signature is not None]
    if not heard:
        return {}
    arrays = device.profile(np.array([e.signature for e in heard]), [e.clip.label for e in heard])
    if data.front_end.features:
        arrays[device.MOMENTS] = device.moments([e.values for e in heard])
    return arrays


def load_training_set(
    clips: Sequence[Clip],
    recipe: Recipe,
    unknown: Sequence[Clip] = (),
    seed: int = 0,
    progress: Progress = SILENT,
    keep_channel: bool = False,
) -> TrainingSet:
    """The examples of the usable, labelled clips, then those of the unrelated audio."""
    known = labelled(recipe.method.select(clips, progress), recipe, progress)
    front_end = choose_front_end([*known, *unknown], recipe, progress.part(0, 0.1), keep_channel)
    unlabelled = [replace(clip, label="") for clip in unknown]
    results = extract(
        [*known, *unlabelled], recipe.method.embedder, front_end, progress.part(0.1, 1)
    )
    examples = usable(results[: len(known)], progress) + usable(results[len(known) :], progress)
    return training_set(examples, recipe.method, front_end, seed)


def training_set(
    examples: Sequence[Example],
    method: Method,
    front_end: FrontEnd,
    seed: int = 0,
    sides: Sequence[int] = (),
) -> TrainingSet:
    """Examples with their classes and takes. Those without a label are unrelated audio."""
    classes = tuple(sorted({example.clip.label for example in examples} - {""}))
    indices = {name: index for index, name in enumerate(classes)}
    targets = np.array([indices.get(example.clip.label, IGNORED) for example in examples])
    takes = join_sources(examples, find_takes([*map(method.embedder.as_recorded, examples)]), sides)
    return TrainingSet(examples, targets, takes, classes, front_end, seed)


def labelled(clips: Sequence[Clip], recipe: Recipe, progress: Progress = SILENT) -> list[Clip]:
    """The clips that have a label, saying how many have none."""
    if sole_class := recipe.method.sole_class:
        clips = [replace(clip, label=clip.label or sole_class) for clip in clips]
    kept = [clip for clip in clips if clip.label]
    # A mistyped folder or manifest has no label either, but that is not what is wrong with it.
    errors = (opening_error(clip) for clip in clips if not clip.label)
    if error := next(filter(None, islice(errors, _LOOKED_AT)), None):
        if not kept:
            raise error
        progress.warn(f"Left out {error}")
    if not kept:
        raise InputError(
            "No recording has a label. Put each class in a folder of its own, or give a manifest "
            "with a label column."
        )
    if len({clip.label for clip in kept}) > MAX_CLASSES:
        raise InputError(f"There are over {MAX_CLASSES} classes. Check which column is the label.")
    if len(kept) < len(clips):
        progress.warn(
            f"Left out {len(clips) - len(kept)} of {len(clips)} recordings with no label."
        )
    return kept


def _warn_of_two_names(clips: Sequence[Clip], progress: Progress) -> None:
    """A folder's name on a whole take competes with the labels of the events in it."""
    regions = [clip for clip in clips if clip.label and clip.end_s is not None]
    whole = {clip.path: clip.label for clip in clips if clip.start_s is clip.end_s is None}
    for region in regions:
        if (label := whole.get(region.path)) and label != region.label:
            progress.warn(
                f"{region.path.name} is labelled {label!r} and a part of it {region.label!r}, so "
                f"one sound has two names. To learn the parts alone, clear the label {label!r}."
            )
            return
