"""Faults as the user's decisions leave them. Nothing here reads sound."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from workbench.engine.faults.decisions import Review
from workbench.engine.faults.listing import Group, listed, rescanned, user_label
from workbench.engine.faults.place import Point
from workbench.engine.faults.result import Comparison, Drive, Fault, Faults, Kind, Occurrence
from workbench.engine.faults.verdicts import compared
from workbench.engine.scan.result import SPEECH
from workbench.engine.scan.review import SAME_S, Reviewed

Events = Mapping[Path, Reviewed]  # the decisions on single events, by the path of their recording


def reviewed(
    found: Faults,
    review: Review = Review(),  # noqa: B008
    events: Events | None = None,
    positions_m: Mapping[str, Point] | None = None,
) -> Faults:
    """The faults after a review, and with their sensors at other positions if any are given.

    An earlier review of `found` is replaced, not added to.
    """
    start = found.unreviewed or found
    drives, now = _with_events(start, events or {})
    numbers = _decided(review, [*now.values()])
    pinned: dict[int, list[Occurrence]] = defaultdict(list)
    loose: dict[object, Group] = {}
    for fault in start.groups:
        own = [now[each] for each in fault.occurrences if each in now]
        for key, kind, members in _parts(fault, own, numbers):
            if isinstance(key, int):
                pinned[key] += members
            else:
                before = loose[key].occurrences if key in loose else ()
                loose[key] = Group((*before, *members), kind)
    said = [(review.decided[at], tuple(own)) for at, own in pinned.items()]
    groups = [*loose.values(), *(Group(own, it.kind, it.name, it.rating) for it, own in said)]
    positions_m = start.positions_m if positions_m is None else positions_m
    result = listed(groups, drives, positions_m, found)
    return replace(result, unreviewed=start, origin=found.origin)


def reviewed_comparison(
    found: Comparison,
    review: Review = Review(),  # noqa: B008
    events: Events | None = None,
    positions_m: Mapping[str, Point] | None = None,
) -> Comparison:
    """The same for a comparison, whose verdicts follow the review."""
    both = reviewed(found.both, review, events, positions_m)
    return replace(compared(both, len(found.before.drives), found), origin=found.origin)


def _with_events(
    found: Faults, events: Events
) -> tuple[tuple[Drive, ...], dict[Occurrence, Occurrence]]:
    """The drives, and what has become of each event that the user has not rejected."""
    now = {each: each for fault in found.groups for each in fault.occurrences}
    drives = []
    for drive in found.drives:
        scan = events[drive.clip.path].applied(drive.scan) if drive.clip.path in events else None
        is_changed = scan and scan.events != drive.scan.events
        drives.append(rescanned(drive, scan, now) if scan and is_changed else drive)
    return tuple(drives), now


def _decided(review: Review, occurrences: Sequence[Occurrence]) -> dict[Occurrence, int]:
    """The decision that each event falls under, though a new search has moved its ends a little."""
    marks = sorted((*mark, at) for at, each in enumerate(review.decided) for mark in each.marks)
    numbers = {}
    for each in occurrences:
        key, start_s, end_s = each.mark
        slack_s = max(SAME_S, (end_s - start_s) / 10)
        first, last = (bisect_left(marks, (key, start_s + by)) for by in (-slack_s, slack_s))
        near = [(abs(m[1] - start_s) + abs(m[2] - end_s), -m[3]) for m in marks[first:last]]
        if near and min(near)[0] <= 4 * slack_s:
            numbers[each] = -min(near)[1]
    return numbers


def _parts(
    fault: Fault, own: Sequence[Occurrence], numbers: Mapping[Occurrence, int]
) -> Iterator[tuple[object, Kind, list[Occurrence]]]:
    """Where the events of an automatic group go: to a decision's number, or to a group's key.

    Those that nothing was said of, such as a further drive's, follow most of the others.
    """
    is_one = fault.kind in ("fault", "ignored")
    usual = Counter(numbers[each] for each in own if each in numbers).most_common(1)
    labels = Counter(filter(None, map(user_label, own))).most_common(1)
    for each in own:
        label = user_label(each)
        if each.event.kind == SPEECH and (fault.kind != SPEECH or each not in numbers):
            yield SPEECH, "speech", [each]
        elif each in numbers:
            yield numbers[each], fault.kind, [each]
        elif label and not (is_one and label == labels[0][0]):
            yield ("labelled", label), "fault", [each]
        elif is_one and usual:
            yield usual[0][0], fault.kind, [each]
        else:
            yield fault, "fault" if is_one and labels else fault.kind, [each]
