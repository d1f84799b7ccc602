"""Naming the sets of clips whose spectra are overlaid."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from workbench.core.clip import Clip
from workbench.core.errors import InputError

Groups = dict[str, list[Clip]]


def grouped(clips: Sequence[Clip], by: str) -> Groups:
    """The clips under each value of a column, or each under its own name if `by` is "file"."""
    groups = defaultdict(list)
    if by == "file":
        clips = list(dict.fromkeys(clips))
        for name, clip in zip(_distinct_names(clips), clips, strict=True):
            groups[name].append(clip)
        return dict(groups)
    for clip in clips:
        groups[clip.label if by == "label" else clip.column(by)].append(clip)
    rest = groups.pop("", [])
    if not groups:
        raise InputError(f"No recording has a {by}. Give them one, or overlay them by file.")
    return dict(sorted(groups.items())) | ({f"(no {by})": rest} if rest else {})


def groups_of(clips: Sequence[Clip], by: str | None, usually_by: str | None = None) -> Groups:
    """The clips by `by`, or by `usually_by` if any has it, or else by class or by file."""
    if not by and usually_by and any(clip.column(usually_by) for clip in clips):
        by = usually_by
    has_classes = len({clip.label for clip in clips} - {""}) > 1
    return grouped(clips, by or ("label" if has_classes else "file"))


def two_of(
    clips: Sequence[Clip], by: str | None, between: Sequence[str] | None
) -> tuple[tuple[str, str], list[list[Clip]]]:
    """The names and the clips of two groups. Unless they are named, the first seen is first."""
    groups = groups_of(clips, by)
    first_seen = sorted(groups, key=lambda name: clips.index(groups[name][0]))
    names = between or first_seen
    if len(names) != 2 or not set(names) <= set(groups):
        raise InputError(
            f"A difference needs two of these: {', '.join(first_seen[:12])}. "
            "Give two recordings or folders, or name two with --between."
        )
    return (names[0], names[1]), [groups[name] for name in names]


def on_like_sensors(groups: Groups) -> Groups:
    """The groups, with single selections that lie on different channels taken on every sensor.

    A selection's channel is only where it was drawn or found, unless one span is given on two.
    """
    parts = {name: clips[0] for name, clips in groups.items() if len(clips) == 1 and clips[0].span}
    spans = {(clip.path, clip.start_s, clip.end_s) for clip in parts.values()}
    if len(spans) < len(parts) or len({clip.channel for clip in parts.values()} - {""}) < 2:
        return groups
    return groups | {name: [replace(clip, channel="")] for name, clip in parts.items()}


def _distinct_names(clips: Sequence[Clip]) -> list[str]:
    names = [clip.name for clip in clips]
    for longer in (
        lambda clip, name: f"{name}, channel {clip.channel}" if clip.channel else name,
        lambda clip, name: f"{clip.path.parent.name}/{name}",
        lambda clip, name: f"{name} ({clips.index(clip) + 1})",
    ):
        counts = Counter(names)
        names = [longer(c, n) if counts[n] > 1 else n for c, n in zip(clips, names, strict=True)]
    return names
