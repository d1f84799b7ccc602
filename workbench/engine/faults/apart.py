"""Which groups of events are no faults: talk that a scan missed, and sounds that do not recur."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from workbench.audio.recording import Channel
from workbench.engine.faults import bands
from workbench.engine.faults.grouping import LEAST_EVENTS, MOST_LINKED, distances_to, lone_sensor
from workbench.engine.faults.result import Occurrence
from workbench.engine.faults.where import place_distances, pooled
from workbench.engine.scan.search import PAUSE_S, SYLLABLE_S

STEADY_DB = 5.0  # by which a long event must raise some band throughout, to be a fault on its own
FAINT_DB = -10.0  # from the background, A-weighted
TALK_PLACE, TALK_TIMES = 0.45, 1.5
SURE = 0.6  # of the distance at which events are joined
_MOST = MOST_LINKED // 2


def recurs(occurrences: Sequence[Occurrence]) -> bool:
    """Whether these events are enough to be a fault.

    Every car has faint ticks, and a touch on a microphone is heard on that one alone. So a sound
    needs twice the events for being faint, and again for being lone.
    """
    long = [each for each in occurrences if each.event.is_long]
    if any((each.power > 10 ** (STEADY_DB / 10) * each.under).any() for each in long):
        return True
    doubts = sum(2 * sum(map(it, occurrences)) > len(occurrences) for it in (_is_faint, _is_lone))
    return len(occurrences) >= LEAST_EVENTS * 2**doubts


def _is_faint(occurrence: Occurrence) -> bool:
    roads = (occurrence.under * bands.A_WEIGHTS).sum(axis=1)
    row = [each.name for each in occurrence.drive.sensors].index(occurrence.event.channel)
    is_faint = occurrence.peaks[:, row].max() < 10 ** (FAINT_DB / 10) * roads[row]
    return occurrence.drive.sensors[row].role == "microphone" and bool(is_faint)


def _is_lone(occurrence: Occurrence) -> bool:
    names = [each.name for each in occurrence.drive.sensors if each.role == "microphone"]
    return len(names) > 2 and lone_sensor(occurrence.heard) in names


def spoken(groups: Sequence[Sequence[Occurrence]], talk: Sequence[Occurrence]) -> list[bool]:
    """Which groups are words that the scan missed: they come in phrases from a talker's place,
    and do not last much longer in all than what was found to be talk there."""
    talk = sorted(talk, key=_length_s)[-_MOST:]
    rows = [at for at, each in enumerate(groups) if talk and _is_phrased(each, talk)]
    is_talk, lengths_s = [False] * len(groups), np.array([*map(_length_s, talk)])
    for first in range(0, len(rows), MOST_LINKED):
        batch = rows[first : first + MOST_LINKED]
        heard = [pooled([each.heard for each in groups[at]]) for at in batch]
        places = place_distances([*heard, *(each.heard for each in talk)])
        for at, row in zip(batch, places[: len(batch), len(batch) :], strict=True):
            talk_s = (row < TALK_PLACE) @ lengths_s
            is_talk[at] = sum(map(_length_s, groups[at])) <= TALK_TIMES * talk_s
    return is_talk


def unspoken(
    groups: Sequence[Sequence[Occurrence]], talk: Sequence[Occurrence], sensors: Sequence[Channel]
) -> dict[Occurrence, int]:
    """What the scan took for a word, though it has the sound, the place and the length of a
    frequent fault. Each has the index of that group."""
    rows = [at for at, each in enumerate(groups) if len(each) >= 2 * LEAST_EVENTS][:_MOST]
    brief = [each for each in talk if _length_s(each) < PAUSE_S][:_MOST]
    if not rows or not brief or len(sensors) < 2:
        return {}
    distances = distances_to(brief, [groups[at] for at in rows], sensors)
    nearest = zip(brief, distances.argmin(axis=1).tolist(), distances.min(axis=1), strict=True)
    return {
        each: rows[at]
        for each, at, distance in nearest
        if distance < SURE and _length_s(each) < TALK_TIMES * max(map(_length_s, groups[rows[at]]))
    }


def _is_phrased(own: Sequence[Occurrence], talk: Sequence[Occurrence]) -> bool:
    """Whether most are as long as a phrase, or are no brief blows and come beside others."""
    if np.median([*map(_length_s, own)]) < SYLLABLE_S:
        return False
    phrased = {each for each in own if _length_s(each) > PAUSE_S}
    for one, other in pairwise(sorted([*own, *talk], key=lambda each: each.mark)):
        if one.drive is other.drive and other.event.start_s - one.event.end_s < PAUSE_S:
            phrased |= {one, other}
    return 2 * len(phrased.intersection(own)) > len(own)


def _length_s(occurrence: Occurrence) -> float:
    return occurrence.event.end_s - occurrence.event.start_s
