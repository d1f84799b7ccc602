"""A project's clips in memory, and the edits that lead from one state to the next."""

from __future__ import annotations

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path

from workbench.core.clip import DESCRIPTIVE_COLUMNS, READING, Clip
from workbench.project.clip_json import layout_stamp

# What a region takes from its recording, unless it has a value of its own.
INHERITED = ("group", "condition", "fold", "channel", "extra", "signals", *READING)
_described = attrgetter(*DESCRIPTIVE_COLUMNS)


def is_region(clip: Clip) -> bool:
    """Whether the clip is a part of its file, not the whole recording."""
    return clip.start_s is not None or clip.end_s is not None


def whole_file(clip: Clip) -> Clip:
    """The unlabelled recording that a region is a part of."""
    return replace(clip, label="", start_s=None, end_s=None, low_hz=None, high_hz=None)


@dataclass(frozen=True)
class Change:
    """Rows taken out and rows put in, by number. An edited row is in both."""

    removed: Mapping[int, Clip]
    added: Mapping[int, Clip]

    def __len__(self) -> int:
        return max(len(self.removed), len(self.added))

    def reversed(self) -> Change:
        """The change that undoes this one."""
        return Change(self.added, self.removed)

    def reread(self) -> list[tuple[Clip, Clip]]:
        """An (old, new) pair for each different way in which a clip's reading changes."""
        pairs = ((old, self.added.get(number, old)) for number, old in self.removed.items())
        ways = {(old.reading, new.reading): (old, new) for old, new in pairs}
        return [(old, new) for old, new in ways.values() if _unplaced(old) != _unplaced(new)]


def _unplaced(clip: Clip) -> tuple[object, ...]:
    """Moving a sensor changes nothing that is read."""
    return replace(clip, setup=clip.setup and clip.setup.without_positions()).reading


@dataclass(frozen=True, eq=False)
class Library:
    """Numbered clips, no two equal. Every file has at least one whole-recording clip."""

    rows: dict[int, Clip] = field(default_factory=dict)
    numbers: dict[Clip, int] = field(default_factory=dict)
    whole: dict[int, Clip] = field(default_factory=dict)
    by_path: dict[Path, dict[int, Clip]] = field(default_factory=dict)
    counts: dict[str, Counter[str]] = field(default_factory=dict)  # of the values in each column
    stamp: int = 0  # equal for two libraries that say the same of their described clips

    @property
    def label_counts(self) -> Counter[str]:
        """How many clips have each label."""
        return self.counts.get("label", Counter())

    @cached_property
    def labelled(self) -> tuple[Clip, ...]:
        """The clips that have a label."""
        if self.label_counts.total() == len(self.rows):
            return self.clips
        return tuple(filter(attrgetter("label"), self.clips))

    @cached_property
    def clips(self) -> tuple[Clip, ...]:
        """Recordings and regions, in the order that they were added."""
        return tuple(map(self.rows.__getitem__, sorted(self.rows)))

    @cached_property
    def recordings(self) -> tuple[Clip, ...]:
        """The whole recordings, in the order that they were added."""
        return tuple(map(self.whole.__getitem__, sorted(self.whole)))

    def of_file(self, path: Path) -> list[Clip]:
        """A file's recordings and regions."""
        return list(self.by_path.get(path, {}).values())

    def regions(self, path: Path) -> list[Clip]:
        """A file's regions, by start time."""
        if path not in self._sorted_regions:
            parts = [clip for n, clip in self.by_path.get(path, {}).items() if n not in self.whole]
            self._sorted_regions[path] = sorted(parts, key=lambda clip: clip.start_s or 0)
        return self._sorted_regions[path]

    @cached_property
    def _sorted_regions(self) -> dict[Path, list[Clip]]:
        return {}

    def recording_of(self, clip: Clip) -> Clip | None:
        """The recording that holds the clip: the one of its channel, if there are several."""
        first = None
        for other in self.by_path.get(clip.path, {}).values():
            if not is_region(other):
                if other.channel == clip.channel:
                    return other
                first = first or other
        return first

    def first_of(self, path: Path) -> Clip | None:
        """A file's oldest recording."""
        numbers = [number for number in self.by_path.get(path, ()) if number in self.whole]
        return self.rows[min(numbers)] if numbers else None

    def format_2_stamp(self) -> int:
        """Its stamp as format 2 stored it, when the positions of the sensors counted."""
        rigged = [clip for clip in self.rows.values() if clip.setup]
        return self.stamp + sum(_stamp(clip, True) - _stamp(clip) for clip in rigged)

    def changed(self, change: Change) -> Library:
        """The library after a change. Its cost follows the change's size, but for a few copies."""
        rows, numbers, whole = self.rows.copy(), self.numbers.copy(), self.whole.copy()
        counts = defaultdict(Counter, {name: each.copy() for name, each in self.counts.items()})
        stamp = self.stamp
        paths = {clip.path for clip in (*change.removed.values(), *change.added.values())}
        touched = {path: self.by_path.get(path, {}).copy() for path in paths}
        for number, clip in change.removed.items():
            del rows[number], touched[clip.path][number]
            numbers.pop(clip, None)
            whole.pop(number, None)
            _count(counts, clip, -1)
            stamp -= _stamp(clip)
        for number, clip in change.added.items():
            rows[number] = touched[clip.path][number] = clip
            numbers[clip] = number
            if not is_region(clip):
                whole[number] = clip
            _count(counts, clip, 1)
            stamp += _stamp(clip)
        by_path = self.by_path | touched
        for path, clips in touched.items():
            if not clips:
                del by_path[path]
        used = {name: values for name, values in counts.items() if values}
        return Library(rows, numbers, whole, by_path, used, stamp)

    def change_to(self, other: Library) -> Change:
        """The change that leads from this library to another."""
        removed = {n: clip for n, clip in self.rows.items() if other.rows.get(n) != clip}
        added = {n: clip for n, clip in other.rows.items() if n in removed or n not in self.rows}
        return Change(removed, added)

    def rebased(
        self, swap: Iterable[tuple[Clip, Clip]], remove: Iterable[Clip], former: Mapping[Clip, int]
    ) -> tuple[list[tuple[Clip, Clip]], list[Clip]] | None:
        """An edit of clips as they were, made one of the clips that are now in their `former` rows.

        None if it would undo another edit: of the same field, or one that removed or kept the clip.
        """
        pairs, remove = [], list(remove)
        for old, new in swap:
            if old in self.numbers or old not in former or old == new:
                pairs.append((old, new))
            elif (now := self.rows.get(former[old])) and (both := _merged(old, new, now)):
                pairs.append((now, both))
            else:
                return None
        edited = any(c not in self.numbers and former.get(c) in self.rows for c in remove)
        return None if edited else (pairs, remove)

    def editing(self, edits: Iterable[tuple[Clip, Clip]]) -> dict[int, Clip]:
        """The rows that (old, new) pairs lead to, with the regions that follow their recording."""
        rows = {self.numbers[old]: new for old, new in edits if old in self.numbers and old != new}
        for number, new in list(rows.items()):
            old = self.rows[number]
            names = [n for n in ("path", "file", *INHERITED) if getattr(old, n) != getattr(new, n)]
            if names and not is_region(old):
                for each, region in self._regions_of(old).items():
                    region = rows.get(each, region)
                    same = [n for n in names if getattr(region, n) == getattr(old, n)]
                    rows[each] = replace(region, **{n: getattr(new, n) for n in same})
        return rows

    def removing(self, clips: Iterable[Clip]) -> set[int]:
        """The rows that go with these clips. A file's last recording takes its regions along."""
        numbers = {self.numbers[clip] for clip in clips if clip in self.numbers}
        for path in {self.rows[number].path for number in numbers & self.whole.keys()}:
            if all(n in numbers for n in self.by_path[path] if n in self.whole):
                numbers.update(self.by_path[path])
        return numbers

    def adding(self, clips: Iterable[Clip]) -> list[Clip]:
        """The clips as they would be stored: each region after a recording, and like it."""
        clips = list(clips)
        new: list[Clip] = []
        given = {clip.path: clip for clip in reversed(clips) if not is_region(clip)}
        holders: dict[tuple[Path, str], Clip | None] = {}
        made: set[Path] = set()
        for clip in clips:
            if is_region(clip):
                key = (clip.path, clip.channel)
                if key not in holders:
                    holders[key] = self.recording_of(clip) or given.get(clip.path)
                if holder := holders[key]:
                    clip = filled(clip, holder, INHERITED)
                elif clip.path not in made:
                    made.add(clip.path)
                    new.append(whole_file(clip))
            new.append(clip)
        return new

    def merging(
        self, found: Iterable[Clip], listed: Iterable[Clip]
    ) -> tuple[list[Clip], list[tuple[Clip, Clip]]]:
        """The clips to add, and the (old, new) pairs to swap, when recordings are brought in.

        What a manifest has `listed` overrides what the library says of that recording. A folder's
        name, in clips that were `found`, only labels a recording that has no label.
        """
        listed = list(listed)
        in_manifest = {clip.path for clip in listed}
        found = {clip.path: clip for clip in found if clip.path not in in_manifest}.values()
        add: list[Clip] = []
        swap: dict[Clip, Clip] = {}
        for clip in (*found, *listed):
            old = None if is_region(clip) else self.recording_of(clip)
            is_other_channel = old and clip.channel and old.channel not in ("", clip.channel)
            if old is None or old in swap or is_other_channel:
                add.append(clip)
            else:
                pair = (clip, old) if clip.path in in_manifest else (old, clip)
                swap[old] = replace(filled(*pair, ("label", *INHERITED)), file=old.file)
        return add, [(old, new) for old, new in swap.items() if old != new]

    def change(
        self, remove: Iterable[int], edit: Mapping[int, Clip], add: Iterable[Clip], first: int
    ) -> Change:
        """One change, its new rows numbered from `first`. A row equal to another is dropped."""
        removed = {number: self.rows[number] for number in (*remove, *edit)}
        gone = set(remove)
        added: dict[Clip, int] = {}
        for number, clip in (*edit.items(), *enumerate(add, first)):
            existing = self.numbers.get(clip)
            if number not in gone and (existing is None or existing in removed):
                added.setdefault(clip, number)
        return Change(removed, {number: clip for clip, number in added.items()})

    def _regions_of(self, recording: Clip) -> dict[int, Clip]:
        rows = self.by_path[recording.path]
        others = {rows[n].channel for n in rows if n in self.whole} - {recording.channel}
        return {n: c for n, c in rows.items() if n not in self.whole and c.channel not in others}


def filled(clip: Clip, source: Clip, names: Iterable[str]) -> Clip:
    """The clip, with the named fields taken from `source` where it has no value."""
    values = {n: getattr(source, n) for n in names if not getattr(clip, n) and getattr(source, n)}
    return replace(clip, **values) if values else clip


def _merged(old: Clip, ours: Clip, theirs: Clip) -> Clip | None:
    """The clip with both of two edits, unless they give one field two values."""
    names = (each.name for each in fields(Clip))
    values = {n: getattr(ours, n) for n in names if getattr(ours, n) != getattr(old, n)}
    if any(getattr(theirs, n) not in (getattr(old, n), value) for n, value in values.items()):
        return None
    return replace(theirs, **values)


def _count(counts: Mapping[str, Counter[str]], clip: Clip, step: int) -> None:
    described = zip(DESCRIPTIVE_COLUMNS, _described(clip), strict=True)
    for column, value in (*described, *clip.extra.items()):
        if value:
            counts[column][value] += step
            if not counts[column][value]:
                del counts[column][value]


def _stamp(clip: Clip, placed: bool = False) -> int:
    # New takes that nobody has described are no part of what a model learned.
    if not (clip.label or clip.condition or clip.extra):
        return 0
    said = (*_described(clip), clip.channel, clip.extra, clip.sensors)
    numbers = (clip.start_s, clip.end_s, clip.low_hz, clip.high_hz, clip.rate_hz, clip.pa_per_fs)
    floats = [None if n is None else float(n) for n in numbers]
    # Stamps are stored, so a clip that format 1 could hold keeps the text that it had there.
    text = ascii((clip.path.name, said, floats, clip.sensors)).replace(", per='')", ")")
    return zlib.crc32(text.encode(), layout_stamp(clip, placed))
