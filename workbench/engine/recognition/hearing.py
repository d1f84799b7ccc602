"""Which of a take's sensors to believe, in naming it and in learning from it.

The loudest microphone is often only the one nearest the engine. Each sound is judged once, on the
sensor where it stands out most, so that more microphones are not more chances to pass a threshold.
"""

import re
from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.dsp.prominence import STANDS_OUT_DB, is_same_sound
from workbench.engine.methods.base import Example, TrainingSet
from workbench.engine.methods.good_parts import GOOD_LABELS

STEADY = "hearing.steady"  # for each class, whether its takes hold nothing that stands out
_NO_FAULT = GOOD_LABELS | {"background", "ambient", "baseline", "quiet", "silence"}
_BUT = {"no", "non", "not", "by"}  # as in "not ok" and "pass-by"


def in_order(examples: Sequence[Example]) -> list[Example]:
    """A take's sensors: those on which a sound stands out most, and then the loudest."""

    def rank(each: Example) -> tuple[float, float]:
        power = 0 if each.signature is None else np.sum(10 ** (each.signature / 10))
        return -max(each.prominence_db, STANDS_OUT_DB), -float(power)

    return sorted(examples, key=rank)


def distinct(example: Example) -> list[Example]:
    """The take's sensors, without those that only hear an earlier one's sound less clearly."""
    kept: list[Example] = []
    for each in example.by_sensor:
        if not any(is_same_sound(each.excess_db, earlier.excess_db) for earlier in kept):
            kept.append(each)
    return kept


def means_no_fault(label: str) -> bool:
    """Whether a class is named as good or as background, such as `normal_idle`."""
    words = set(re.findall(r"[^\W\d_]+", label.casefold()))
    return bool(words & _NO_FAULT) and not words & _BUT


def steadiness(data: TrainingSet) -> Arrays:
    """What a model keeps, to weigh one sensor's answer against another's."""
    classes = map(data.of_class, range(len(data.classes)))
    usual_db = [np.median([each.prominence_db for each in own]) for own in classes]
    return {STEADY: np.array(usual_db) < STANDS_OUT_DB}


class Weighing:
    """Ranks what each sensor of a take heard. A fault on any outweighs its absence on the rest."""

    def __init__(self, classes: Sequence[str], arrays: Arrays) -> None:
        self._steady: Array = arrays.get(STEADY, np.zeros(len(classes), bool))
        self.background: Array = np.array([*map(means_no_fault, classes)])
        # A steady class among events is most likely their background, whatever its name.
        if not self.background.any() and self._steady.mean() < 0.5:
            self.background = self._steady

    def weight(
        self, example: Example, best: int, known: bool, familiarity: float | None, score: float
    ) -> tuple[float, ...]:
        """Of an answer, whose closest class is `best`. The greatest is the take's."""
        is_fault, stands_out = known and not self.background[best], example.stands_out
        is_event = is_fault and not self._steady[best]
        is_strange = stands_out and not known
        sureness = (
            (max(example.prominence_db, STANDS_OUT_DB), score)
            if familiarity is None
            else (familiarity,)
        )
        return is_event, is_fault, is_strange, known, stands_out, *sureness
