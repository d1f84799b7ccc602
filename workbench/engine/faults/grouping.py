"""Grouping events by their sound and their place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.progress import SILENT, Progress
from workbench.engine.faults.likeness import Timbres
from workbench.engine.faults.place import Heard
from workbench.engine.faults.result import Fault, Occurrence
from workbench.engine.faults.where import place_distances, pooled

# Two groups are one while their difference in sound and that in place, each in these units, add
# up to less than 1.
SOUND_DB, PLACE = 14.0, 0.9
NO_PLACE = 0.5  # the distance by place, where no sensors tell it
MOST_LINKED = 600
ROUNDS = 6


@dataclass(frozen=True, eq=False)
class _Events:
    timbres: Timbres
    heard: Sequence[Heard]

    def distances(self, groups: Sequence[Array]) -> Array:
        timbres = self.timbres.pooled(groups)
        places = place_distances([pooled([self.heard[row] for row in each]) for each in groups])
        return (
            timbres.distances_db(timbres) / SOUND_DB + np.nan_to_num(places, nan=NO_PLACE) / PLACE
        )


def group(
    occurrences: Sequence[Occurrence], sensors: Sequence[Channel], progress: Progress = SILENT
) -> list[list[Occurrence]]:
    from scipy.cluster.hierarchy import fcluster, linkage

    if not occurrences:
        return []
    events = _Events(Timbres.of(occurrences, sensors), [each.heard for each in occurrences])
    groups = [np.array([row]) for row in range(len(occurrences))]
    for _ in progress.each(range(ROUNDS), "Grouping events"):
        if len(groups) < 2:
            break
        distances = events.distances(groups)
        tree = linkage(distances[np.triu_indices(len(groups), 1)], "average")
        numbers = fcluster(tree, 1, "distance")
        if numbers.max() == len(groups):
            break
        groups = [
            np.sort(np.concatenate([groups[at] for at in np.flatnonzero(numbers == n)]))
            for n in range(1, numbers.max() + 1)
        ]
    return [[occurrences[row] for row in each] for each in groups]


def halves(fault: Fault) -> tuple[Occurrence, ...]:
    return fault.occurrences[::2]


def recurs(occurrences: Sequence[Occurrence]) -> bool:
    """Whether these events are enough to be a fault."""
    return len(occurrences) >= 3 or any(each.event.is_long for each in occurrences)
