"""Grouping events by their sound and their place."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.progress import SILENT, Progress
from workbench.engine.faults.likeness import Timbres
from workbench.engine.faults.place import Heard
from workbench.engine.faults.result import Fault, Occurrence, sensors_in
from workbench.engine.faults.where import place_distances, pooled

# Groups are one while their differences in sound and in place, in these units, are together
# less than 1.
SOUND_DB, PLACE = 10.0, 0.65
# Where nothing tells the place, sounds must be closer, unless their ripples agree too.
ALONE_DB, RIPPLE_DB = 2.7, 6.0
LEFT_OVER = 1.5  # times as far, for the events of one sensor that found no group
WITHIN = 0.5  # added between a long sound and the events that stood out from it
BOTH_LONG = 0.6  # of the distance between two lasting sounds, whose spectra follow the speed
NAMED = 0.75  # of the distance between sounds to which a model gives one name
UNLIKE = 1.5  # times that between sounds of one sensor to which it gives two
LEAST_EVENTS = 3
LONE_DB = 12.0
MOST_LINKED = 500  # groups that are compared at once
ROUNDS = 8
_NUISANCE = "\0"  # no class has this name

Groups = list[Array]  # the rows of each one's events


@dataclass(frozen=True, eq=False)
class _Events:
    occurrences: Sequence[Occurrence]
    timbres: Timbres
    ripples: Array  # [events, bins] zeros where there are several sensors
    is_long: Array
    is_within: Array  # of a long event

    @classmethod
    def of(cls, occurrences: Sequence[Occurrence], sensors: Sequence[Channel]) -> Self:
        ripples = np.zeros((len(occurrences), max(len(e.ripple) for e in occurrences)), np.float32)
        for row, each in zip(ripples, occurrences, strict=True):
            row[: len(each.ripple)] = each.ripple
        is_long = np.array([each.event.is_long for each in occurrences])
        taken = {each.drive: np.zeros(len(each.drive.is_open), bool) for each in occurrences}
        for each in compress(occurrences, is_long):
            taken[each.drive][each.drive.steps(each.event)] = True
        is_within = np.array([taken[e.drive][e.drive.steps(e.event)].any() for e in occurrences])
        is_within &= ~is_long
        return cls(occurrences, Timbres.of(occurrences, sensors), ripples, is_long, is_within)

    def sounds_db(self, groups: Groups) -> Array:
        timbres = self.timbres.pooled(groups)
        names = np.array([self.name(each) for each in groups])
        # Where a place tells sounds apart, a model's mistakes must not.
        factors = np.where(names[:, None] == names, NAMED, UNLIKE if self.ripples.size else 1)
        is_named = np.outer(names != "", names != "")
        return timbres.distances_db(timbres) * np.where(is_named, factors, 1)

    def name(self, rows: Array) -> str:
        """What the model calls most of these events, if anything."""
        events = (self.occurrences[row].event for row in rows)
        said = Counter(_NUISANCE if each.ignored else each.label or "" for each in events)
        name, count = said.most_common(1)[0]
        return name if 2 * count > len(rows) else ""

    def places(self, groups: Groups) -> Array:
        # What a long sound adds to the events within it would pool into a place that all share.
        pure = (own if len(own := each[~self.is_within[each]]) else each for each in groups)
        heard = [pooled([self.occurrences[row].heard for row in each]) for each in pure]
        places = place_distances(heard)
        # Between a sensor that hears a sound and one that does not, the phases are only noise.
        lone = np.array([lone_sensor(each) for each in heard])
        is_same = (lone[:, None] == lone) & (lone != "")
        return np.where(is_same, np.fmin(places, PLACE / 2), places)

    def distances(self, groups: Groups) -> Array:
        """By sound and by place."""
        is_long = np.array([self.is_long[each].any() for each in groups])
        sounds_db = self.sounds_db(groups) * np.where(np.outer(is_long, is_long), BOTH_LONG, 1)
        places = self.places(groups)
        ripples = np.array([self.ripples[each].sum(axis=0) for each in groups])
        ripples /= np.maximum(np.linalg.norm(ripples, axis=1, keepdims=True), 1e-9)
        alone = sounds_db / (ALONE_DB + RIPPLE_DB * np.maximum(ripples @ ripples.T, -0.1))
        both = np.where(np.isnan(places), alone, np.hypot(sounds_db / SOUND_DB, places / PLACE))
        # An event that stood out from a long one is seldom that sound, but has some of it.
        apart = np.outer([self.is_within[each].any() for each in groups] & ~is_long, is_long)
        return np.asarray(both + WITHIN * (apart | apart.T))


def group(
    occurrences: Sequence[Occurrence], sensors: Sequence[Channel], progress: Progress = SILENT
) -> list[list[Occurrence]]:
    """The events of each sound and place. An event that is like no other is a group of one."""
    if not occurrences:
        return []
    events = _Events.of(occurrences, sensors)
    pure, within = ([*np.flatnonzero(events.is_within == it)[:, None]] for it in (False, True))
    groups = _joined(pure, events.distances, progress.part(0, 0.8))
    if within:  # they have the long sound in common, so they must not meet each other first
        groups = _joined(_placed(within, groups, events), events.distances, progress.part(0.8, 1))
    if events.ripples.size:  # with no place to go by, what is left over gets a second chance
        known = [each for each in groups if len(each) >= LEAST_EVENTS]
        groups = _placed(groups[len(known) :], known, events, LEFT_OVER)
        loose = _joined(
            groups[len(known) :], lambda it: events.distances(it) / LEFT_OVER, progress.quiet()
        )
        groups = _by_name([*groups[: len(known)], *loose], events)
    return [[occurrences[row] for row in each] for each in groups]


def _by_name(groups: Groups, events: _Events) -> Groups:
    """Short events that found no group join the largest that has their name from the model."""
    kept, named = list[Groups](), dict[str, Groups]()
    for each in sorted(groups, key=len, reverse=True):
        name = "" if events.is_long[each].any() else events.name(each)
        if name in named and len(each) < LEAST_EVENTS:
            named[name].append(each)
        else:
            kept.append([each])
            if name:
                named.setdefault(name, kept[-1])
    return [np.sort(np.concatenate(each)) for each in kept]


def _joined(groups: Groups, distances: Callable[[Groups], Array], progress: Progress) -> Groups:
    """Link groups, pool each, and link again: a pooled group is far clearer than a faint event.

    Many are linked in batches. They are shuffled after each round, so that any two may meet.
    """
    random = np.random.default_rng(0)
    for share in (progress.part(1 - 0.5**at, 1 - 0.5 ** (at + 1)) for at in range(ROUNDS)):
        batches = np.array_split(np.arange(len(groups)), len(groups) // (MOST_LINKED + 1) + 1)
        linked = [
            each
            for batch in share.each(batches, "Grouping events")
            for each in _linked([groups[at] for at in batch], distances)
        ]
        if len(linked) == len(groups) and len(batches) == 1:
            break
        groups = [linked[at] for at in random.permutation(len(linked))]
    # However the batches fell, the largest groups meet in the end.
    groups.sort(key=lambda each: (-len(each), each[0]))
    if len(groups) > MOST_LINKED:
        groups = _linked(groups[:MOST_LINKED], distances) + groups[MOST_LINKED:]
    return sorted(groups, key=len, reverse=True)


def _placed(loose: Groups, groups: Groups, events: _Events, reach: float = 1) -> Groups:
    """The groups, largest first, with the loose ones that are near them; then the other loose."""
    known, left = groups[: MOST_LINKED // 2], Groups()
    members = [[each] for each in groups]
    for first in range(0, len(loose), MOST_LINKED // 2):
        batch = loose[first : first + MOST_LINKED // 2]
        distances = events.distances([*known, *batch])[len(known) :, : len(known)]
        for each, row in zip(batch, distances, strict=True):
            (members[row.argmin()] if row.min(initial=reach) < reach else left).append(each)
    return [*(np.sort(np.concatenate(each)) for each in members), *left]


def _linked(groups: Groups, distances: Callable[[Groups], Array]) -> Groups:
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(groups) < 2:
        return groups
    tree = linkage(distances(groups)[np.triu_indices(len(groups), 1)], "average")
    numbers = fcluster(tree, 1, "distance")
    members = (np.flatnonzero(numbers == number) for number in np.unique(numbers))
    return [np.sort(np.concatenate([groups[at] for at in each])) for each in members]


def distances_to(
    loose: Sequence[Occurrence], groups: Sequence[Sequence[Occurrence]], sensors: Sequence[Channel]
) -> Array:
    """[loose, groups] by sound and by place, under 1 where they would be joined."""
    events, rows = _with_rows([*groups, *([each] for each in loose)], sensors)
    return events.distances(rows)[len(groups) :, : len(groups)]


def _with_rows(
    groups: Sequence[Sequence[Occurrence]], sensors: Sequence[Channel]
) -> tuple[_Events, Groups]:
    events = _Events.of([each for own in groups for each in own], sensors)
    return events, np.split(np.arange(len(events.ripples)), np.cumsum([*map(len, groups)])[:-1])


def sound_alike(groups: Sequence[Sequence[Occurrence]], sensors: Sequence[Channel]) -> Array:
    """[groups, groups]: whether two could be one sound, heard along different paths."""
    events, rows = _with_rows(groups, sensors)
    timbres = events.timbres.pooled(rows)
    return np.asarray(timbres.distances_db(timbres) < SOUND_DB / 2)


def halves(fault: Fault) -> tuple[Occurrence, ...]:
    """The events that differ most from the rest, in sound and place: what a split takes away."""
    own = fault.occurrences
    if len(own) < 2:
        return ()
    events = _Events.of(own, sensors_in(each.drive for each in own))
    parts: Groups = []
    for rows in np.array_split(np.arange(len(own)), len(own) // MOST_LINKED + 1):
        # The halves of the batches before come along, so that the sides keep their meaning.
        groups = [*parts, *rows[:, None]]
        squares = events.distances(groups) ** 2 * (1 - np.eye(len(groups)))
        squares += squares.mean() - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True)
        along = np.linalg.eigh(squares)[1][:, 0]  # the direction in which they differ most
        sides = along > (along.min() + along.max()) / 2
        sides[0] ^= sides.all() or not sides.any()
        parts = [np.concatenate([groups[at] for at in np.flatnonzero(s)]) for s in (sides, ~sides)]
    return tuple(own[row] for row in np.sort(min(parts, key=len)))


def lone_sensor(heard: Heard) -> str:
    """The one of several sensors that has it far more clearly than any other, if one does."""
    ordered = sorted((each.excess_db or 0.0, each.sensor) for each in heard.readings)
    return ordered[-1][1] if ordered[1:] and ordered[-1][0] - ordered[-2][0] > LONE_DB else ""
