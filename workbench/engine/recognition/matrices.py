"""A recipe's features of recordings, as its classifier gets them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from workbench.core.arrays import Array
from workbench.core.attempts import usable
from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.engine.recognition.extraction import choose_front_end, extract
from workbench.engine.recognition.recipe import Recipe
from workbench.project.result import Result, Results


@dataclass(frozen=True, eq=False)
class Features(Result):
    """One clip's `values` [frames, features], and the middle of each frame in its recording."""

    clip: Clip  # on the channel that was analysed
    values: Array = field(repr=False)
    names: list[str] = field(repr=False)
    times_s: Array = field(repr=False)


def features(
    clips: Sequence[Clip], recipe: Recipe, progress: Progress = SILENT
) -> Features | Results[Features]:
    """A recipe's features of one recording, or a list of those of several.

    Several are analysed at one rate, as in training. Digital silence has no frames.
    """
    front_end = choose_front_end(clips, recipe, progress.part(0, 0.1))
    front_end, embedder = replace(front_end, finds_copies=False), recipe.method.embedder
    found = extract(clips, embedder.for_scoring(), front_end, progress.part(0.1, 1))
    names = embedder.names(front_end.of_sensor(0))
    results = Results(
        Features(each.heard, np.array(each.values, ndmin=2), names.copy(), each.times_s.copy())
        for each in usable(found, progress)
    )
    return results[0] if len(clips) == 1 else results
