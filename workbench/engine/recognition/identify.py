"""Naming recordings, and testing claims about them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, islice
from typing import Annotated

import numpy as np

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.parallel import one_blas_thread
from workbench.core.progress import SILENT, Progress
from workbench.core.speeds import AtSpeed
from workbench.engine.methods.base import Example, FrontEnd, Scores, no_such_condition
from workbench.engine.recognition import device
from workbench.engine.recognition.extraction import extract
from workbench.engine.recognition.hearing import Weighing, distinct
from workbench.engine.recognition.recipe import Recipe, method_of
from workbench.engine.settings import about
from workbench.project.model_file import Model
from workbench.project.result import Results

_BATCH_CLIPS = 256  # so that memory does not grow with the number of recordings


@dataclass(frozen=True)
class Identification(AtSpeed):
    """One recording's result. A bad input has only `clip`, `model` and `error`."""

    clip: Clip
    model: str
    label: str | None = None  # None for an unknown sound
    best: str | None = None  # the closest class regardless
    familiarity: float | None = None
    scores: dict[str, float] = field(default_factory=dict)
    accepted: tuple[str, ...] = ()  # every class whose claim it would pass
    probabilities: dict[str, float] | None = None
    channel: str | None = None
    error: str | None = None
    condition: str | None = None  # whose models scored it, if the model tells conditions apart
    among_several: bool = False  # whether `channel` is one of several sensors
    also: tuple["Identification", ...] = ()  # other classes, heard on other sensors

    @property
    def heard(self) -> Clip:
        """The clip on the channel on which it was heard."""
        return replace(self.clip, channel=self.channel or "") if self.among_several else self.clip

    @property
    def ranking(self) -> list[str]:
        """The classes from the closest down."""
        return sorted(self.scores, key=lambda name: -self.scores[name])


@dataclass(frozen=True)
class Verification:
    """Whether one recording passes as the claimed class."""

    clip: Clip
    model: str
    claim: str
    threshold: float
    accepted: bool | None = None
    score: float | None = None
    channel: str | None = None
    error: str | None = None
    condition: str | None = None
    heard: Clip | None = None  # the clip on `channel`


def identify(
    model: Model, clips: Sequence[Clip], progress: Progress = SILENT
) -> Results[Identification]:
    """Name each recording, in order. A bad one has `error` set, and the rest go on."""
    results: Results[Identification] = Results()
    signatures = []
    for batch, step in progress.batches(clips, _BATCH_CLIPS):
        found = model_examples(model, batch, step.part(0, 0.7))
        good = [each for each in found if isinstance(each, Example)]
        judged = judge(model, good, step.part(0.7, 1))
        for clip, each in zip(batch, found, strict=True):
            if isinstance(each, Example):
                results.append(next(judged))
                signature = each.on(results[-1].channel).signature
                signatures += [] if signature is None else [signature]
            else:
                results.append(Identification(clip, model.name, error=str(each)))
    if warning := device.warning(model.arrays, np.array(signatures)):
        progress.warn(warning)
    return results


def verify(
    model: Model,
    claim: Annotated[str, about("The class that is claimed", metavar="LABEL")],
    clips: Sequence[Clip],
    progress: Progress = SILENT,
    *,
    condition: Annotated[str | None, about("Use the model's classes for this condition")] = None,
) -> Results[Verification]:
    """Test whether each recording is of the class `claim`, in `condition` if that is known."""
    class_index(model.classes, claim)  # refuse a wrong name before any work
    if condition:
        check_condition(model, condition, progress)
        clips = [replace(clip, condition=condition) for clip in clips]
    return Results(verify_results(model, claim, identify(model, clips, progress)))


def verify_results(model: Model, claim: str, named: Sequence[Identification]) -> list[Verification]:
    """What the model's identifications say of one claim."""
    index = class_index(model.classes, claim)
    claim = model.classes[index]
    results = []
    for take in named:
        elsewhere = (each for each in take.also if each.label == claim)
        found = take if claim in take.accepted else next(elsewhere, take)
        threshold = model.thresholds_in(found.condition or "")[index]
        result = Verification(
            found.clip, model.name, claim, threshold, error=found.error, condition=found.condition
        )
        if not found.error:
            passed, score = claim in found.accepted, found.scores[claim]
            result = replace(
                result, accepted=passed, score=score, channel=found.channel, heard=found.heard
            )
        results.append(result)
    return results


def check_condition(model: Model, condition: str, progress: Progress = SILENT) -> None:
    """Refuse a condition that the model lacks, and warn if it has none."""
    if not (known := method_of(model).conditions(model.arrays)):
        progress.warn(f"The model does not tell conditions apart, so {condition!r} is not used.")
    elif condition.casefold() not in map(str.casefold, known):
        raise InputError(
            f"{no_such_condition(condition, known)} Name one, or none to have it recognised."
        )


def class_index(classes: Sequence[str], name: str) -> int:
    """Where a class stands, found whatever its letter case."""
    if name in classes:
        return classes.index(name)
    for index, each in enumerate(classes):
        if each.casefold() == name.casefold():
            return index
    raise InputError(f"There is no class {name!r}. Choose from: {', '.join(classes[:30])}.")


def with_threshold(model: Model, threshold: float, name: str | None = None) -> Model:
    """The model with a new threshold for one class, or for all, in every condition."""
    chosen = range(len(model.classes)) if name is None else [class_index(model.classes, name)]

    def changed(olds: Sequence[float]) -> tuple[float, ...]:
        return tuple(float(threshold) if i in chosen else old for i, old in enumerate(olds))

    apart = {each: changed(olds) for each, olds in model.condition_thresholds.items() if name}
    return replace(model, thresholds=changed(model.thresholds), condition_thresholds=apart)


def model_examples(
    model: Model, clips: Sequence[Clip], progress: Progress = SILENT
) -> list[Example | InputError]:
    """The clips' features, made as the model's training made them."""
    embedder = method_of(model).embedder.for_scoring()

    def rescaled(each: Example) -> Example:
        values = device.rescaled(each.values, model.arrays)
        return replace(each, values=values, others=tuple(map(rescaled, each.others)))

    return [
        each if isinstance(each, InputError) else rescaled(each)
        for each in extract(clips, embedder, model_front_end(model), progress)
    ]


def model_front_end(model: Model) -> FrontEnd:
    """The model's front end, with its correction if it was adapted to another device."""
    front_end = Recipe.of(model).front_end(model.rate_hz, model.unit)
    return replace(
        front_end,
        gain_db=tuple(model.arrays.get(device.GAIN, ())),
        sensors=model.sensors,
        finds_copies=False,
    )


@one_blas_thread()
def model_scores(model: Model, examples: Sequence[Example], progress: Progress = SILENT) -> Scores:
    """The scores against every class of examples, each on its first sensor."""
    return method_of(model).score(model.arrays, examples, progress)


def judge(
    model: Model, examples: Sequence[Example], progress: Progress = SILENT
) -> Iterator[Identification]:
    """Score takes and apply the model's thresholds, each on the sensor that decides."""
    if not examples:
        return
    every_sensor = method_of(model).embedder.every_sensor
    by_take = [each.by_sensor if every_sensor else distinct(each) for each in examples]
    heard = [each for own in by_take for each in own]
    scores = model_scores(model, heard, progress)
    results = enumerate(_results(model, heard, scores))
    weighing = Weighing(model.classes, model.arrays)
    faults = set() if every_sensor else set(compress(model.classes, ~weighing.background))

    def weight(answer: tuple[int, Identification]) -> tuple[float, ...]:
        row, result = answer
        best, score = int(scores.values[row].argmax()), scores.values[row].max()
        if every_sensor:
            return (-score,)
        familiarity = None if scores.familiarity is None else result.familiarity
        return weighing.weight(heard[row], best, result.label is not None, familiarity, score)

    for own in by_take:
        answers = list(islice(results, len(own)))
        if len(own) == 1:
            yield answers[0][1]
            continue
        first, *rest = (result for _, result in sorted(answers, key=weight, reverse=True))
        also: dict[str | None, Identification] = {}
        for each in rest:
            if each.label in faults and each.label != first.label:
                also.setdefault(each.label, each)
        yield replace(first, also=tuple(also.values()))


def _results(model: Model, examples: Sequence[Example], scores: Scores) -> Iterator[Identification]:
    best = scores.values.argmax(axis=1)
    conditions = scores.conditions or [""] * len(examples)
    margins = scores.values - np.array([*map(model.thresholds_in, conditions)])
    accepted = margins >= 0
    familiarity = scores.familiarity
    if familiarity is None:
        familiarity = margins[np.arange(len(best)), best]
    elif model.familiarity_threshold is not None:
        accepted &= familiarity[:, None] >= model.familiarity_threshold

    def by_class(values: np.ndarray) -> dict[str, float]:
        return dict(zip(model.classes, values.tolist(), strict=True))

    for row, example in enumerate(examples):
        chances = None if scores.probabilities is None else by_class(scores.probabilities[row])
        yield Identification(
            example.clip,
            model.name,
            label=model.classes[best[row]] if accepted[row, best[row]] else None,
            best=model.classes[best[row]],
            familiarity=float(familiarity[row]),
            scores=by_class(scores.values[row]),
            accepted=tuple(model.classes[index] for index in np.flatnonzero(accepted[row])),
            probabilities=chances,
            channel=example.channel,
            condition=conditions[row] or None,
            among_several=not example.alone,
        )
