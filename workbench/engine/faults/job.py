"""From drives to a ranked list of faults, and from two sets of drives to verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, compress
from pathlib import Path
from typing import Annotated

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.engine.faults.apart import recurs, spoken, unspoken
from workbench.engine.faults.decisions import Review
from workbench.engine.faults.grouping import LEAST_EVENTS, group
from workbench.engine.faults.listening import with_loudness
from workbench.engine.faults.listing import Group, listed, rescanned
from workbench.engine.faults.measuring import measure_drive
from workbench.engine.faults.result import Comparison, Drive, Faults, Occurrence, sensors_in
from workbench.engine.faults.review import reviewed, reviewed_comparison
from workbench.engine.faults.severity import best_sensor
from workbench.engine.faults.verdicts import compared
from workbench.engine.scan.job import SensitivityChoice, find_events
from workbench.engine.scan.result import SPEECH
from workbench.engine.scan.review import Reviewed
from workbench.engine.settings import about
from workbench.project.model_file import Model

ModelChoice = Annotated[Model | None, about("Name the faults with this model")]


def find_faults(
    clips: Sequence[Clip],
    model: ModelChoice = None,
    *,
    sensitivity: SensitivityChoice = "normal",
    review: Review | None = None,
    decisions: Mapping[Path, Reviewed] | None = None,
    must_read: bool = True,
    progress: Progress = SILENT,
) -> Faults:
    """The faults of one or several drives of a vehicle, worst first.

    `review` and `decisions`, on each drive's events, are those that a project keeps.
    Without `must_read`, a drive that cannot be searched is left out with a warning.
    """
    found = _faults([_distinct(clips, progress)], model, sensitivity, progress, must_read)
    return reviewed(found, review or Review(), decisions) if review or decisions else found


def compare_drives(
    before: Annotated[Sequence[Clip], about("The drives before", argument="BEFORE")],
    after: Annotated[Sequence[Clip], about("The drives after", argument="AFTER")],
    model: ModelChoice = None,
    *,
    sensitivity: SensitivityChoice = "normal",
    review: Review | None = None,
    decisions: Mapping[Path, Reviewed] | None = None,
    progress: Progress = SILENT,
) -> Comparison:
    """What became of each fault, from the drives before a change to those after it."""
    sides = [_distinct(each, progress) for each in (before, after)]
    found = compared(_faults(sides, model, sensitivity, progress), len(sides[0]))
    return (
        reviewed_comparison(found, review or Review(), decisions) if review or decisions else found
    )


def _faults(
    sides: Sequence[Sequence[Clip]],
    model: Model | None,
    sensitivity: str,
    progress: Progress,
    must_read: bool = True,
) -> Faults:
    """The events of all the sides are grouped together, so a fault is matched as it is found."""
    clips, drives, occurrences = [clip for side in sides for clip in side], list[Drive](), []
    for clip, share in progress.part(0, 0.85).shares(clips):
        try:
            scan = find_events(clip, model, sensitivity, share.part(0, 0.6))
            drive, own = measure_drive(scan, share.part(0.6, 1))
        except InputError as error:
            if must_read or (clip is clips[-1] and not drives):
                raise
            progress.warn(str(error))
            continue
        drives.append(drive)
        occurrences += own
    return faults_among(drives, occurrences, len(sides[0]), progress.part(0.85, 1))


def _distinct(clips: Sequence[Clip], progress: Progress) -> list[Clip]:
    """A drive that is named twice would count as twice the evidence."""
    if not clips:
        raise InputError("There is no drive to search. Give at least one recording.")
    once = {(id(clip.source), clip.path.resolve(), clip.span, clip.channel): clip for clip in clips}
    if len(once) < len(clips):
        progress.warn("A recording was given more than once. It counts once.")
    return [*once.values()]


def faults_among(
    drives: Sequence[Drive],
    occurrences: Sequence[Occurrence],
    before_count: int,
    progress: Progress = SILENT,
) -> Faults:
    """The faults of measured drives. Each must recur in the first `before_count` or in the rest."""
    sensors = sensors_in(drives)
    talk = [each for each in occurrences if each.event.kind == SPEECH]
    noises = [each for each in occurrences if each.event.kind != SPEECH]
    found = group(noises, sensors, progress.part(0, 0.6))
    for each, at in (no_words := unspoken(found, talk, sensors)).items():
        found[at].append(each)
    talk = [each for each in talk if each not in no_words]
    words = {each for own in compress(found, spoken(found, talk)) for each in own}
    now = {each: each for each in occurrences}
    drives = [_corrected(drive, words ^ no_words.keys(), now) for drive in drives]
    found = [[now[each] for each in own] for own in found if own[0] not in words]
    talk = [each for each in now.values() if each.event.kind == SPEECH]
    groups, strays, before = [Group(tuple(talk), "speech")], [], drives[:before_count]
    for own, share in progress.part(0.6, 0.9).shares(found):
        sides = [[e for e in own if (e.drive in before) == side] for side in (True, False)]
        if 2 * sum(each.event.ignored for each in own) > len(own) >= LEAST_EVENTS:
            groups.append(Group(tuple(own), "ignored"))
        elif any(map(recurs, sides)) and not all(each.event.ignored for each in own):
            sensor = best_sensor(own, sensors)
            heard = (with_loudness(side, sensor, part) for side, part in share.shares(sides))
            groups.append(Group(tuple(chain.from_iterable(heard))))
        else:
            strays += own
    groups.append(Group(tuple(each for each in strays if each.event.ignored), "ignored"))
    groups.append(Group(tuple(each for each in strays if not each.event.ignored), "stray"))
    positions_m = {each.name: each.position_m for each in sensors if each.position_m}
    return listed([each for each in groups if each.occurrences], drives, positions_m)


def _corrected(drive: Drive, wrong: set[Occurrence], now: dict[Occurrence, Occurrence]) -> Drive:
    """The drive with these noises as speech, so that reports leave them out, and the reverse."""
    if not (own := {each.event for each in wrong if each.drive is drive}):
        return drive
    events = (
        replace(e, kind="noise" if e.kind == SPEECH else SPEECH, label=None) if e in own else e
        for e in drive.scan.events
    )
    return rescanned(drive, replace(drive.scan, events=tuple(events)), now)
