"""Naming a scan's events with a model, which learns the recording's background if it can."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.parallel import one_blas_thread, parallel_map
from workbench.core.progress import SILENT, Progress
from workbench.engine.recognition.identify import Identification, identify, model_front_end
from workbench.engine.recognition.in_noise import Heard, InNoise, has_moments
from workbench.engine.recognition.recipe import Recipe
from workbench.engine.scan.result import SPEECH, Event, Scan
from workbench.engine.scan.surroundings import Surroundings
from workbench.models.fusion import log_likelihood_ratios, log_softmax
from workbench.project.model_file import Model

Learn = Callable[[Model, Sequence[Heard], float, Progress], InNoise | None]

_LEARNED_FROM = 128  # events, whose backgrounds stand for the whole recording's
_BATCH = 64
_LEAST_PROBABILITY = 0.55  # a wrong name is worse than none
_SHARES = 0.85, 0.4  # of the logits learned in the background, and of the model's own
_OWN_FAMILIARITY = 0.3  # how much the model's own counts beside that learned in the background
_LEAST_MARGIN = -0.3  # a sound may be wholly strange to the model only because of the noise
_REJECT_SHARE = 0.4  # of the recipe's `unknown_reject`, as a low probability also withholds names


def name_events(
    scan: Scan, model: Model, progress: Progress = SILENT, learn: Learn = InNoise.fit
) -> Scan:
    """The scan, with the model's name for each event but speech.

    A caller that cannot wait for a background to be learned gives its own `learn`.
    """
    adapts = has_moments(model)
    clips = [event.clip for event in scan.noises]
    # The background colours these clips, and would be taken for another device.
    results = identify(model, clips, progress.part(0, 0.3).muted() if adapts else progress)
    errors = list(dict.fromkeys(result.error for result in results if result.error))
    if errors and all(result.error for result in results):
        raise InputError(errors[0])
    for error in errors:
        progress.warn(f"Some events have no name. {error}")
    plain = [
        replace(
            event,
            label=result.label,
            best=result.best,
            probability=(result.probabilities or {}).get(result.best or ""),
        )
        for event, result in zip(scan.noises, results, strict=True)
    ]
    step = progress.part(0.3, 1)
    named = iter(_in_noise(scan, model, plain, results, learn, step) if adapts else plain)
    events = tuple(each if each.kind == SPEECH else next(named) for each in scan.events)
    return replace(scan, events=events, model=model.name)


@one_blas_thread()
def _in_noise(
    scan: Scan,
    model: Model,
    noises: Sequence[Event],
    results: Sequence[Identification],
    learn: Learn,
    progress: Progress,
) -> Sequence[Event]:
    """The noises, named also by a classifier that has learned this background."""
    surroundings = Surroundings(scan, model_front_end(model))
    usable = [row for row, result in enumerate(results) if not result.error]

    def hear(row: int) -> Heard:
        return sample.get(row) or surroundings.hear(noises[row], results[row].heard)

    sample: dict[int, Heard] = {}
    rows = usable[:: 1 + len(usable) // _LEARNED_FROM]
    step = progress.part(0, 0.1)
    sample |= zip(rows, parallel_map(hear, rows, step, "Learning the background"), strict=True)
    if not (with_noise := [each for each in sample.values() if len(each.noises)]):
        return noises
    reject = _REJECT_SHARE * Recipe.of(model).thresholds.unknown_reject
    adapted = learn(model, with_noise, reject, progress.part(0.1, 0.7))
    if adapted is None:
        return noises
    answers = list(noises)
    for batch, step in progress.part(0.7, 1).batches(usable, _BATCH):
        outputs = adapted.outputs(parallel_map(hear, batch, step, "Naming events"))
        for row, own in zip(batch, outputs, strict=True):
            answers[row] = _joined(model, noises[row], results[row], adapted, own)
    if warning := adapted.device_warning([*sample.values()], [answers[row].best for row in sample]):
        progress.warn(warning)
    return answers


def _joined(
    model: Model, event: Event, plain: Identification, adapted: InNoise, outputs: Array
) -> Event:
    count = len(model.classes)
    own = np.log(np.array([*(plain.probabilities or {"": 1}).values()]) + 1e-12)
    logits = _SHARES[0] * adapted.weight * outputs[:count] + _SHARES[1] * own
    best, chances = int(logits.argmax()), np.exp(log_softmax(logits))
    margin = (plain.familiarity or 0) - (model.familiarity_threshold or 0)
    least = adapted.least_support - _OWN_FAMILIARITY * max(margin, _LEAST_MARGIN)
    known = outputs[best] >= outputs[count:].max(initial=least)
    name = model.classes[best]
    event = replace(
        event, ignored=bool(outputs[count:].max(initial=0) > max(outputs[best], least / 2))
    )
    if count == 1:  # with nothing to set the class against, there are no odds
        return replace(event, label=name if known else None)
    passes = log_likelihood_ratios(logits[None])[0, best] >= model.thresholds[best]
    return replace(
        event,
        label=name if known and passes and chances[best] >= _LEAST_PROBABILITY else None,
        best=name,
        probability=float(chances[best]),
    )
