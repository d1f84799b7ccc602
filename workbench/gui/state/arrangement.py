"""Filtering, sorting and grouping the library into rows. No Qt here."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from workbench.core.clip import Clip
from workbench.core.wording import natural_key
from workbench.project.library import Library
from workbench.project.store import FileFacts

SORT_ORDERS = ("Name", "Order added", "Duration", "Label", "Group", "Condition", "Fold")
FOLDED_FROM = 3  # regions of one recording
_UNREAD = FileFacts()


@dataclass(frozen=True)
class View:
    """How the user wants the library shown."""

    words: str = ""
    group_by: str = "label"  # a column, "recording", "folder", or "" for no groups
    sort_by: str = "Name"
    descending: bool = False
    regions: bool = True


@dataclass
class Arrangement:
    """The row numbers in each group, and counts over all of the library's recordings."""

    groups: dict[str, list[int]]
    flag_counts: Counter[str]
    folds: dict[int, list[int]] = field(default_factory=dict)  # the regions under a recording


def calibrated_sensors(clip: Clip, facts: FileFacts | None) -> tuple[int, int]:
    """How many of the sensors in a clip's file are calibrated, and how many there are."""
    facts = facts or _UNREAD
    sensors = facts.sensors or len(clip.sensors) or 1
    if clip.pa_per_fs or (clip.sensors and not all(each.channel for each in clip.sensors)):
        return sensors, sensors
    return min(facts.calibrated + len(clip.sensors), sensors), sensors


def flags(clip: Clip, facts: FileFacts | None) -> list[str]:
    """The words for what is special about a clip's file."""
    facts = facts or _UNREAD
    done, sensors = calibrated_sensors(clip, facts)
    found = ["calibrated" if done == sensors else "partly calibrated"] if done else []
    if facts.problem:
        found.append(
            "missing" if facts.missing else "no rate" if facts.needs_rate else "unreadable"
        )
    if facts.clipped:
        found.append("clipped")
    if facts.silent:
        found.append("silent")
    if facts.gaps:
        found.append("gaps")
    return found


def duration_s(clip: Clip, facts: FileFacts | None) -> float:
    """The clip's length, or 0 while that is not known."""
    end_s = (facts or _UNREAD).duration_s if clip.end_s is None else clip.end_s
    return max(0.0, end_s - (clip.start_s or 0))


def arrange(library: Library, facts: Mapping[Path, FileFacts], view: View) -> Arrangement:
    """Work out the rows."""
    groups, found = dict[str, list[int]](), list[str]()
    words, group_of = view.words.casefold().split(), _grouper(view.group_by)
    sort_key = _sort_key(view.sort_by, facts)
    keys: dict[int, str | float] = {}
    for number in _by_name(library):
        clip = library.rows[number]
        if number in library.whole:
            found += flags(clip, facts.get(clip.path))
        elif not view.regions:
            continue
        if not words or _matches(clip, facts.get(clip.path), words):
            groups.setdefault(group_of(clip), []).append(number)
            if sort_key:
                keys[number] = sort_key(number, clip)
    result = Arrangement({}, Counter(found))
    for name in sorted(groups, key=lambda name: (not name, natural_key(name))):
        members = sorted(groups[name], key=keys.__getitem__) if sort_key else groups[name]
        result.groups[name] = members[::-1] if view.descending else members
    if view.regions and not words:  # what a filter finds is never hidden
        result.folds = dict(_folds(library))
    return result


def _folds(library: Library) -> Iterator[tuple[int, list[int]]]:
    for rows in library.by_path.values():
        if len(rows) > FOLDED_FROM:
            numbers = _by_time(library, rows)
            regions = [number for number in numbers if number not in library.whole]
            if numbers[0] in library.whole and len(regions) >= FOLDED_FROM:
                yield numbers[0], regions


def _by_name(library: Library) -> Iterator[int]:
    """Files by name, each followed by its regions in order of time."""
    for _, rows in sorted(library.by_path.items(), key=lambda file: natural_key(file[0].name)):
        yield from rows if len(rows) == 1 else _by_time(library, rows)


def _by_time(library: Library, rows: Mapping[int, Clip]) -> list[int]:
    starts = {n: -1.0 if n in library.whole else c.start_s or 0.0 for n, c in rows.items()}
    return sorted(starts, key=starts.__getitem__)


def _grouper(group_by: str) -> Callable[[Clip], str]:
    if group_by == "recording":
        return lambda clip: clip.path.name
    if group_by == "folder":
        return lambda clip: clip.path.parent.name
    return lambda clip: clip.column(group_by) if group_by else ""


def _sort_key(
    sort_by: str, facts: Mapping[Path, FileFacts]
) -> Callable[[int, Clip], str | float] | None:
    if sort_by == "Name":
        return None
    if sort_by == "Order added":
        return lambda number, _: number
    if sort_by == "Duration":
        return lambda _, clip: duration_s(clip, facts.get(clip.path))
    return lambda _, clip: natural_key(clip.column(sort_by))


def _matches(clip: Clip, facts: FileFacts | None, words: list[str]) -> bool:
    """Every word is in the clip's name or values, or is a flag, or is a true `column=value`."""
    said = (clip.path.name, clip.label, clip.group, clip.condition, *clip.extra.values())
    text = "\n".join(said).casefold()
    found = flags(clip, facts)
    if set(found) - {"calibrated", "partly calibrated"}:
        found.append("flagged")
    if "calibrated" not in found:
        found.append("uncalibrated")
    if not clip.label:
        found.append("unlabelled")
    for word in words:
        column, is_pair, value = word.partition("=")
        is_equal = is_pair and column and clip.column(column).casefold() == value
        if not (is_equal or word in text or word in found):
            return False
    return True
