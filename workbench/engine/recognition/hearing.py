"""Scoring takes that were heard on several sensors."""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Arrays
from workbench.core.progress import Progress
from workbench.engine.methods.base import Example, Method, Scores


def hear(
    method: Method, arrays: Arrays, examples: Sequence[Example], progress: Progress
) -> tuple[Scores, list[Example]]:
    """Each take's scores on the sensor that decides, and its example on that sensor."""
    heard = [each for example in examples for each in example.by_sensor]
    scores = method.score(arrays, heard, progress)
    if len(heard) == len(examples):
        return scores, heard
    claims = -scores.values.max(axis=1)
    ends = np.cumsum([1 + len(example.others) for example in examples]).tolist()
    rows = [a + int(claims[a:b].argmax()) for a, b in zip([0, *ends], ends, strict=False)]
    return scores.of(rows), [heard[row] for row in rows]
