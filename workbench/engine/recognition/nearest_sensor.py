"""Choosing the sensor of each training take on which its label's sound is heard."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.core.progress import Progress
from workbench.engine.methods.base import IGNORED, Example, Method, TrainingSet
from workbench.engine.recognition.hearing import distinct, means_no_fault
from workbench.engine.recognition.thresholds import held_out_scores

_STANDING_OUT = 2.0  # is worth this many standard deviations of the held-out scores


def on_nearest_sensors(data: TrainingSet, method: Method, progress: Progress) -> TrainingSet:
    """The set with examples of one sensor each, whose clips name that sensor.

    A fault is learned where other takes' model best knows it: a background that every class
    shares tells it nothing. What is good, or is to be ignored, is so on all the sensors.
    """
    if method.embedder.every_sensor or all(each.alone for each in data.examples):
        return data
    everywhere = [t == IGNORED or means_no_fault(data.classes[t]) for t in data.targets.tolist()]
    offered = [
        list(example.by_sensor) if is_everywhere else distinct(example)
        for example, is_everywhere in zip(data.examples, everywhere, strict=True)
    ]
    doubtful = [row for row, each in enumerate(offered) if len(each) > 1 and not everywhere[row]]
    scores = np.zeros(sum(map(len, offered)))
    if doubtful and len(data.classes) > 1:
        # With too few takes to hold one out, each clip stands in for a take.
        takes = data.takes if min(data.take_counts()) > 2 else np.arange(len(offered))
        every = _spread(replace(data, takes=takes), offered)
        scores = held_out_scores(every, method, progress).values
        scores = scores[np.arange(len(scores)), every.targets]
        known = np.isfinite(scores) & (every.targets != IGNORED)
        scores = np.where(known, scores, 0) / (scores[known].std() + 1e-9 if known.any() else 1)
    starts = np.cumsum([0, *map(len, offered)])
    for row in doubtful:
        standing = _STANDING_OUT * np.array([each.stands_out for each in offered[row]])
        offered[row] = [offered[row][np.argmax(scores[starts[row] : starts[row + 1]] + standing)]]
    return _spread(data, offered)


def _spread(data: TrainingSet, by_take: Sequence[Sequence[Example]]) -> TrainingSet:
    rows = np.repeat(np.arange(len(by_take)), [*map(len, by_take)])
    examples = [replace(each, clip=each.heard, alone=True) for own in by_take for each in own]
    return replace(data, examples=examples, targets=data.targets[rows], takes=data.takes[rows])
