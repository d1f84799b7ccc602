"""Whether the sensors heard the two sides of a comparison alike."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from math import dist

import numpy as np

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.wording import joined
from workbench.engine.faults import bands, roughness, wording
from workbench.engine.faults.grouping import LEAST_EVENTS, LEFT_OVER, distances_to, sound_alike
from workbench.engine.faults.result import Drive, Fault, Verdict, sensors_in
from workbench.engine.faults.when import LEAST_CHANGE_DB

MOVED_M = 0.05
DEAD_DB = 45.0  # more than lies between idling and the roughest road
LOOSE_DB = 20.0  # by which a sensor's background differs between the sides, beyond the others'
FAINTER_DB = 10.0  # a stray so much fainter than a fault is another sound
_MOST_STRAYS = 400

Sides = Sequence[Sequence[Drive]]


def shared_sensors(before: Sequence[Drive], after: Sequence[Drive]) -> list[Channel]:
    """Those that both sides have under one name, in one unit and at one position, and working."""

    def is_same(one: Channel, other: Channel) -> bool:
        apart_m = (
            dist(one.position_m, other.position_m) if one.position_m and other.position_m else 0
        )
        return (one.name, one.unit) == (other.name, other.unit) and apart_m <= MOVED_M

    others = sensors_in(after)
    shared = [each for each in sensors_in(before) if any(is_same(each, it) for it in others)]
    if not shared:
        return []
    # To a sensor that has come loose, any road is quiet and any fault is gone.
    changes_db = _roads_db(after, shared) - _roads_db(before, shared)
    usual_db = changes_db[np.abs(changes_db).argmin()]
    works = (np.abs(changes_db - usual_db) < LOOSE_DB) & (np.abs(changes_db) < DEAD_DB)
    return [*compress(shared, works)]


def _roads_db(drives: Sequence[Drive], sensors: Sequence[Channel]) -> Array:
    """[sensors] the level of the usual background."""
    every = np.concatenate([bands.on_sensors(d.background, d, sensors, 1) for d in drives])
    levels = (every * bands.weights_of(sensors)).sum(axis=2)
    return bands.decibels(bands.typical(levels, levels))


def left_out(sides: Sides, shared: Sequence[Channel]) -> list[str]:
    """The sensors that both sides name, but that cannot be compared."""
    before, after = ([each.name for each in sensors_in(side)] for side in sides)
    used = {each.name for each in shared}
    return [name for name in dict.fromkeys(before) if name in after and name not in used]


def left_out_words(names: Sequence[str]) -> str:
    if not names:
        return ""
    verb = "were left out: they seem" if names[1:] else "was left out: it seems"
    return f"{joined(names)} {verb} dead, loose or changed on one side."


def gain_db(verdicts: Sequence[Verdict], sensors: Sequence[Channel]) -> float:
    """By how much the recording gain seems to have risen, or 0.

    It shows in a fault that is still as frequent, and whose level went with the road noise.
    """
    gains_db = []
    for each in verdicts:
        fewer, more = sorted((each.before.count, each.after.count))
        if each.change_db is not None and fewer >= LEAST_EVENTS and 2 * fewer >= more:
            sides = (
                roughness.under_db(it.occurrences, sensors) for it in (each.before, each.after)
            )
            road_db = float(np.diff([*map(np.median, sides)])[0])
            if abs(each.change_db - road_db) < LEAST_CHANGE_DB < abs(road_db):
                gains_db.append(road_db)
    return float(np.median(gains_db)) if gains_db else 0.0


def unless_moved(
    verdicts: Sequence[Verdict], sides: Sides, is_rig_whole: bool, strays: Sequence[Fault]
) -> tuple[Verdict, ...]:
    """To sensors that were moved or swapped, one fault seems to go and one like it to come."""
    sensors = sensors_in([*sides[0], *sides[1]])
    only_before = [each for each in verdicts if 3 * each.after.count < each.before.count]
    only_after = [each for each in verdicts if 3 * each.before.count < each.after.count]
    doubts = {}
    if only_before and only_after:
        groups = [each.both.occurrences for each in (*only_before, *only_after)]
        alike = sound_alike(groups, sensors)[: len(only_before), len(only_before) :]
        paired = [
            *compress(only_before, alike.sum(axis=1)),
            *compress(only_after, alike.sum(axis=0)),
        ]
        # A set-up does not show which cable is in which input. Faults that stayed in place do.
        stayed = len(verdicts) - len(groups)
        if not is_rig_whole or len(paired) > min(2 * stayed, 3):
            why = "The other side has a fault that sounds like it, so sensors may have been moved "
            doubts = dict.fromkeys(paired, f"{why}or swapped.")
    for each in verdicts:
        if each.verdict in ("gone", "new") and _is_scattered(each, sides, strays, sensors):
            doubts.setdefault(each, "But the other side has many strays that are like it.")
    advice = "If they are one fault, merge them. Leave the sensors in place between drives."
    return tuple(
        replace(
            each,
            verdict="untested",
            evidence=f"{wording.counts(each)} {doubts[each]}",
            advice=advice,
        )
        if each in doubts
        else each
        for each in verdicts
    )


def _is_scattered(
    verdict: Verdict, sides: Sides, strays: Sequence[Fault], sensors: Sequence[Channel]
) -> bool:
    """Whether its events may still be there, too changed to have been grouped."""
    lacking = sides[verdict.verdict == "gone"]
    least_db = np.median([each.prominence_db for each in verdict.both.events]) - FAINTER_DB
    every = (each for group in strays for each in group.occurrences)
    loose = [each for each in every if each.event.prominence_db > least_db][:_MOST_STRAYS]
    least = max(verdict.both.count / 2, LEAST_EVENTS)
    if sum(each.drive in lacking for each in loose) < least:
        return False
    alike = distances_to(loose, [verdict.both.occurrences], sensors)[:, 0] < LEFT_OVER
    # Strays like it on its own side too are only the car's usual ticks.
    return sum(1 if each.drive in lacking else -1 for each in compress(loose, alike)) >= least
