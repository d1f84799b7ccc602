"""From groups of events to a ranked list of faults. Nothing here reads sound."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.engine.faults import severity, wording
from workbench.engine.faults.exposure import exposure_of
from workbench.engine.faults.place import Point
from workbench.engine.faults.result import Drive, Fault, Faults, Kind, Occurrence, sensors_in
from workbench.engine.faults.when import dependences
from workbench.engine.faults.where import locate
from workbench.engine.scan.result import Scan

FAINT_DB = 3.0  # a fault that stands out by less may have many events that were not found
_NAMES = {"speech": "Talk", "stray": "Strays"}


@dataclass(frozen=True)
class Group:
    """Events that belong together, and what the user has said of them."""

    occurrences: tuple[Occurrence, ...]
    kind: Kind = "fault"
    name: str = ""
    rating: int | None = None


class Known:
    """What has been measured of the same drives already, so that a review is quick."""

    def __init__(self, earlier: Sequence[Faults], positions_m: Mapping[str, Point]) -> None:
        self._faults = {self._key(e.occurrences, e.kind): e for it in earlier for e in it.groups}
        self._positions_m = positions_m
        self._has_moved = any(each.positions_m != positions_m for each in earlier)

    @staticmethod
    def _key(occurrences: Sequence[Occurrence], kind: Kind) -> object:
        # A label makes an event anew, but changes nothing that is measured.
        sounds = (each.shareable and each.shareable.span for each in occurrences)
        return _NAMES.get(kind), *(each.heard for each in occurrences), *sounds

    def of(self, occurrences: tuple[Occurrence, ...], kind: Kind) -> Fault | None:
        if (fault := self._faults.get(self._key(occurrences, kind))) is None:
            return None
        examples = tuple(occurrences[fault.occurrences.index(each)] for each in fault.examples)
        fault = replace(fault, kind=kind, occurrences=occurrences, examples=examples)
        if self._has_moved and fault.location:
            heard = [each.heard for each in occurrences]
            fault = replace(fault, location=locate(heard, self._positions_m))
        return fault


def listed(
    groups: Iterable[Group],
    drives: Sequence[Drive],
    positions_m: Mapping[str, Point],
    earlier: Faults | None = None,
) -> Faults:
    """The groups described, named and ranked. What `earlier` has of the same events is reused."""
    known = Known([earlier] if earlier else [], positions_m)
    order, faults = {drive: at for at, drive in enumerate(drives)}, []
    for each in groups:
        own = tuple(sorted(each.occurrences, key=lambda it: (order[it.drive], it.event.start_s)))
        fault = known.of(own, each.kind) or measured(own, each.kind, drives, positions_m)
        faults.append(_named(replace(fault, rating=each.rating), each.name))
    # Names are told apart in order of time, so that a rating does not change them.
    faults.sort(key=lambda it: (order[it.occurrences[0].drive], it.occurrences[0].event.start_s))
    faults = wording.distinct(wording.without_misnomers(faults), sensors_in(drives))
    return ranked(faults, drives, positions_m)


def ranked(
    groups: Iterable[Fault], drives: Sequence[Drive], positions_m: Mapping[str, Point]
) -> Faults:
    ordered = tuple(sorted(groups, key=severity.rank))
    conclusion = wording.conclusion(ordered, sum(each.duration_s for each in drives))
    return Faults(tuple(drives), ordered, conclusion, drives[0].scan.model, positions_m)


def measured(
    occurrences: tuple[Occurrence, ...],
    kind: Kind,
    drives: Sequence[Drive],
    positions_m: Mapping[str, Point],
    channel: str | None = None,
) -> Fault:
    """What, where, when and how bad, on the named sensor or else the best. It has no name."""
    fault, sensors = Fault("", kind, occurrences), sensors_in(drives)
    if not occurrences or kind == "speech":
        return fault
    if kind == "stray":  # they have nothing in common
        margins = np.array([each.event.prominence_db for each in occurrences])
        return replace(fault, examples=severity.clearest(occurrences, margins))
    own = sensors_in([*dict.fromkeys(each.drive for each in occurrences)])
    sensor = next((each for each in own if each.name == channel), None)
    sensor = sensor or severity.best_sensor(occurrences, own)
    margins = severity.margins_db(occurrences, sensor)
    against, when = dependences(
        occurrences,
        exposure_of(occurrences, drives, sensors),
        np.concatenate([severity.levels_db(each, sensor) for each in occurrences]),
        {name: unit for drive in drives for name, unit in drive.units.items()},
        bool(np.median(margins) < FAINT_DB),
    )
    return replace(
        fault,
        sound=wording.sound_of(occurrences, sensor),
        channel=sensor.name,
        location=locate([each.heard for each in occurrences], positions_m),
        severity=severity.severity_of(occurrences, drives, sensor),
        dependences=against,
        when=when,
        examples=severity.clearest(occurrences, margins),
    )


def rescanned(drive: Drive, scan: Scan, now: dict[Occurrence, Occurrence]) -> Drive:
    """The drive with its events as they are in `scan`. In `now`, its occurrences follow them."""
    changed = replace(drive, scan=scan)
    pairs = zip(scan.events, scan.clips_without_speech(), strict=True)
    left = {(event.start_s, event.end_s): (event, clip) for event, clip in pairs}
    for each in [each for each in now if each.drive is drive]:
        if new := left.get(each.mark[1:]):
            now[each] = replace(each, drive=changed, event=new[0], shareable=new[1])
        else:
            del now[each]
    return changed


def user_label(occurrence: Occurrence) -> str:
    """The name that the user has given the event, or that the model gave and the user accepted."""
    return occurrence.event.label or "" if occurrence.event.best is None else ""


def _named(fault: Fault, name: str) -> Fault:
    """With the user's name, else the one that most of its events have, else a plain one."""
    if not name and fault.kind not in _NAMES:
        said = Counter(filter(None, map(user_label, fault.occurrences))).most_common(1)
        name = said[0][0] if said else ""
    labels = Counter(each.label for each in fault.events if each.label).most_common(1)
    if name:
        fault = replace(fault, name=name, named_by="user")
    elif fault.kind in _NAMES:
        fault = replace(fault, name=_NAMES[fault.kind], named_by="")
    elif labels and 2 * labels[0][1] >= fault.count:
        fault = replace(fault, name=labels[0][0], named_by="model")
    else:
        fault = replace(fault, name=wording.plain_name(fault), named_by="")
    return replace(fault, summary=wording.summary(fault))
