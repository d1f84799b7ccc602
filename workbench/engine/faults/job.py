"""From drives to a ranked list of faults, and from two sets of drives to verdicts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.engine.faults import severity
from workbench.engine.faults.decisions import Review
from workbench.engine.faults.grouping import group, recurs
from workbench.engine.faults.listening import with_loudness
from workbench.engine.faults.listing import Group, listed
from workbench.engine.faults.measuring import measure_drive
from workbench.engine.faults.result import Comparison, Drive, Faults, Occurrence, sensors_in
from workbench.engine.faults.review import reviewed, reviewed_comparison
from workbench.engine.faults.verdicts import compared
from workbench.engine.scan.job import find_events
from workbench.engine.scan.result import SENSITIVITIES, SPEECH, Sensitivity
from workbench.engine.scan.review import Reviewed
from workbench.engine.settings import about
from workbench.engine.signals.spans import with_speeds
from workbench.project.model_file import Model

ModelChoice = Annotated[Model | None, about("Name the faults with this model")]
SensitivityChoice = Annotated[
    Sensitivity,
    about(
        "High finds fainter events, and more that are only noise",
        options={f"{name.capitalize()} sensitivity": name for name in SENSITIVITIES},
    ),
]


def find_faults(
    clips: Sequence[Clip],
    model: ModelChoice = None,
    *,
    sensitivity: SensitivityChoice = "normal",
    review: Review | None = None,
    decisions: Mapping[Path, Reviewed] | None = None,
    progress: Progress = SILENT,
) -> Faults:
    """The faults of one or several drives of a vehicle, worst first.

    `review` and `decisions`, on each drive's events, are those that a project keeps.
    """
    found = _faults([clips], model, sensitivity, progress)
    return reviewed(found, review, decisions or {}) if review else found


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
    found = compared(_faults([before, after], model, sensitivity, progress), len(before))
    return reviewed_comparison(found, review, decisions or {}) if review else found


def _faults(
    sides: Sequence[Sequence[Clip]], model: Model | None, sensitivity: str, progress: Progress
) -> Faults:
    """The events of all the sides are grouped together, so a fault is matched as it is found."""
    if not all(sides):
        raise InputError("There is no drive to search. Give at least one recording.")
    drives, occurrences = [], []
    for clip, share in progress.part(0, 0.85).shares([clip for side in sides for clip in side]):
        scan = find_events(clip, model, sensitivity, share.part(0, 0.6))
        scan = replace(scan, events=tuple(with_speeds(scan.events, scan.spans, share.quiet())))
        drive, own = measure_drive(scan, share.part(0.6, 1))
        drives.append(drive)
        occurrences += own
    by_side = drives[: len(sides[0])], drives[len(sides[0]) :]
    groups = _groups(occurrences, by_side, progress.part(0.85, 1))
    positions_m = {each.name: each.position_m for each in sensors_in(drives) if each.position_m}
    return listed(groups, drives, positions_m)


def _groups(
    occurrences: Sequence[Occurrence], sides: Sequence[Sequence[Drive]], progress: Progress
) -> Iterator[Group]:
    noises = [each for each in occurrences if each.event.kind != SPEECH]
    sensors, apart = sensors_in(drive for side in sides for drive in side), defaultdict(list)
    apart[SPEECH] = [each for each in occurrences if each.event.kind == SPEECH]
    for own, share in progress.part(0.6, 1).shares(group(noises, sensors, progress.part(0, 0.6))):
        if any(recurs([each for each in own if each.drive in side]) for side in sides):
            own = with_loudness(own, severity.best_sensor(own, sensors), share)
            is_nuisance = 2 * sum(getattr(each.event, "ignored", False) for each in own) > len(own)
            yield Group(tuple(own), "ignored" if is_nuisance else "fault")
        else:
            apart["stray"] += own
    yield from (Group(tuple(own), kind) for kind, own in apart.items() if own)
