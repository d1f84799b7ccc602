"""Splitting by time, for classes whose examples are all regions of one recording or group.

Such a class has no second take to be tested on, so each region stands in for one.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Array
from workbench.core.wording import listed
from workbench.engine.methods.base import Example, TrainingSet
from workbench.engine.recognition.splits import find_takes

_TOUCHING_S = 0.1  # nearer than this, one region may hold the other's echo


class Regions:
    """Where examples lie. The files of one group may be simultaneous, so they share a clock."""

    def __init__(self, examples: Sequence[Example]) -> None:
        clips = [each.clip for each in examples]
        ungrouped = {clip.path for clip in clips if not clip.group}
        numbers: dict[Hashable, int] = {}
        keys = (clip.path if clip.path in ungrouped else clip.group for clip in clips)
        self.origins = np.array([numbers.setdefault(key, len(numbers)) for key in keys], int)
        self.starts_s = np.array([clip.start_s or 0.0 for clip in clips])
        self.ends_s = np.array([clip.end_s or math.inf for clip in clips])
        members = defaultdict(list)
        for row, clip in enumerate(clips):
            members[clip.label].append(row)
        self.classes = {  # the rows of those that are split by time
            label: np.array(rows)
            for label, rows in members.items()
            if np.ptp(self.origins[rows]) == 0
            and self.starts_s[rows].max() > self.ends_s[rows].min() + _TOUCHING_S
        }
        self.timed = np.array([clip.label in self.classes for clip in clips], bool)

    def touching(self, tested: Array) -> Array:
        """Which examples overlap or touch a tested one, where either is split by time."""
        found = np.zeros(len(tested), bool)
        for origin in np.unique(self.origins[self.timed]):
            own = self.origins == origin
            for rows, among in ((own & self.timed, own), (own, own & self.timed)):
                starts_s, ends_s = self.starts_s[among & tested], self.ends_s[among & tested]
                begun = np.searchsorted(np.sort(starts_s), self.ends_s[rows] + _TOUCHING_S, "right")
                over = np.searchsorted(np.sort(ends_s), self.starts_s[rows] - _TOUCHING_S)
                found[rows] |= begun > over
        return found

    def in_runs(self, folds: Array, takes: Array, count: int, seed: int) -> Array:
        """The folds, with each class that is split by time cut into `count` runs of neighbours."""
        fold_of = dict(zip(takes.tolist(), folds.tolist(), strict=True))
        # Where classes share a take the rarest decides, as it has the fewest to spread.
        for rows in sorted(self.classes.values(), key=len, reverse=True):
            own = dict.fromkeys(takes[rows[np.argsort(self.starts_s[rows])]].tolist())
            places = count * (np.arange(len(own)) + 0.5) / len(own) + seed * 0.618 % 1
            fold_of.update(zip(own, (places.astype(int) % count).tolist(), strict=True))
        return np.array([fold_of[take] for take in takes.tolist()])

    @property
    def caveat(self) -> str:
        """What such a split cannot show, or "" if no class is split by time."""
        if not (names := sorted(set(self.classes) - {""})):
            return ""
        text = (
            f"The examples of {listed([*map(repr, names)])} come from one recording or group, so "
            "they were split by time. That cannot show how the model does on another drive, "
            "vehicle or microphone position, where it will probably err more."
        )
        if len({self.origins[self.classes[name][0]] for name in names}) > 1:
            text += " Classes from different recordings may be told apart by background alone."
        return f"{text} Label a second recording to find out."


def divided_by_time(data: TrainingSet) -> TrainingSet:
    """The set with a take for each region that is split by time. Copies still share one."""
    rows = np.flatnonzero(Regions(data.examples).timed)
    takes = data.takes.copy()
    for take in np.flatnonzero(np.bincount(data.takes[rows]) > 1):
        own = rows[data.takes[rows] == take]
        examples = [data.examples[row] for row in own.tolist()]
        apart = [replace(e, clip=replace(e.clip, group=f"at{e.clip.span}")) for e in examples]
        if (parts := find_takes(apart)).any():
            takes[own] = takes.max() + 1 + parts
    return replace(data, takes=takes)
