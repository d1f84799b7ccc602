"""A recording's labelled regions, to and from other programs' label files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from workbench.audio.labels import Region, read_labels, write_labels
from workbench.audio.labels.region import below_nyquist
from workbench.audio.recording import RecordingInfo
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.speeds import AtSpeed, at_speeds, speed_columns
from workbench.core.table import Cell, Column, Table
from workbench.engine.clips.sound import open_clip
from workbench.engine.signals.result import Signals
from workbench.engine.signals.spans import speeds_in, with_speeds

_COLUMNS = (
    Column("Label"),
    Column("Start (s)", ".3f"),
    Column("End (s)", ".3f"),
    Column("Length (s)", ".3f"),
    Column("Low (Hz)", ".0f"),
    Column("High (Hz)", ".0f"),
    Column("Channel"),
)


def import_regions(
    path: Path, recording: Clip, encoding: str = "", progress: Progress = SILENT
) -> list[Clip]:
    """A label file's regions, as clips of the recording, and cut to its length and its band."""
    regions = read_labels(path, recording.path, encoding, progress)
    with open_clip(recording, progress) as source:
        info = source.info
    inside = _inside(regions, info, path, progress)
    names = {each: _channel(each, info, path, progress) for each in {r.channel for r in inside}}
    return [
        replace(
            recording,
            label=each.label,
            start_s=each.start_s,
            end_s=each.end_s,
            low_hz=each.low_hz,
            high_hz=each.high_hz,
            channel=names[each.channel] or recording.channel,
            extra=recording.extra | ({"tier": each.tier} if each.tier else {}),
        )
        for each in inside
    ]


def _inside(
    regions: list[Region], info: RecordingInfo, path: Path, progress: Progress
) -> list[Region]:
    length_s, name = info.duration_s, info.path.name
    inside = [each for each in regions if each.start_s < length_s]
    last = max((each.end_s for each in regions), default=0)
    none_fits = all(each.end_s > 2 * length_s for each in inside)
    # Counts of samples or milliseconds are whole numbers, of which the first few may fit.
    counted = last > 100 * length_s and all(r.start_s % 1 == r.end_s % 1 == 0 for r in regions)
    if regions and (none_fits or (counted and any(r.end_s > 2 * length_s for r in inside))):
        raise InputError(
            f"{path}: its regions lie past the end of {name}: they run to {last:g} s, and it lasts "
            f"{length_s:.4g} s. Check that the two belong together, and that times are in seconds."
        )
    if len(inside) < len(regions):
        progress.warn(
            f"{path}: {len(regions) - len(inside)} of {len(regions)} labels start after "
            f"{name} ends and were left out. Check that the two belong together."
        )
    if above := sum((each.low_hz or 0) >= info.rate_hz / 2 for each in inside):
        progress.warn(
            f"{path}: {above} of {len(regions)} labels lie above the {info.rate_hz / 2:g} Hz that "
            f"{name} holds, and keep only their times. Check that the two belong together."
        )
    cut = (replace(each, end_s=min(each.end_s, length_s)) for each in inside)
    return [below_nyquist(each, info.rate_hz) for each in cut]


def _channel(channel: str, info: RecordingInfo, path: Path, progress: Progress) -> str:
    if not channel or len(info.channel_names) == 1:
        return ""
    try:
        return info.channel_name(channel)
    except InputError:
        progress.warn(
            f"{path}: names channel {channel!r}, which {info.path.name} lacks. "
            "Those labels were given no channel."
        )
        return ""


def export_regions(
    path: Path,
    recording: Clip,
    clips: Sequence[Clip],
    format: str | None = None,
    progress: Progress = SILENT,
) -> Path:
    """Write the regions of a recording as a label file."""
    if recording.is_in(path):
        raise InputError(f"{path}: is the recording itself. Choose another name.")
    with open_clip(recording, progress) as source:
        info = source.info

    def channel(clip: Clip) -> str:
        if format != "raven" or not clip.channel:
            return clip.channel
        return str(info.channel_names.index(info.channel_name(clip.channel)) + 1)

    regions = [
        Region(
            *span_s(c, info.duration_s), c.label, c.low_hz, c.high_hz, channel(c), c.column("tier")
        )
        for c in clips
    ]
    regions = with_speeds(regions, clips, progress)
    write_labels(path, regions, format, info.duration_s, info.rate_hz)
    return path


def span_s(clip: Clip, duration_s: float) -> tuple[float, float]:
    """Where a clip starts and ends in a file of this length."""
    return clip.start_s or 0.0, duration_s if clip.end_s is None else clip.end_s


def regions_table(
    clips: Sequence[Clip], duration_s: float, signals: Signals | None = None
) -> Table:
    """One row a region, with its rpm and road speed if the recording has them."""
    more = []
    if signals and clips:
        spans = zip(*(span_s(each, duration_s) for each in clips), strict=True)
        more = speed_columns(at_speeds([AtSpeed()] * len(clips), *speeds_in(signals, *spans)))
    columns = [*_COLUMNS[:4], *(column for column, _ in more), *_COLUMNS[4:]]
    return Table("Labels", columns, _Rows(clips, duration_s, [cells for _, cells in more]), clips)


@dataclass(frozen=True)
class _Rows(Sequence[Sequence[Cell]]):
    """Made as they are looked at, so that one more label does not cost as much as all of them."""

    clips: Sequence[Clip]
    duration_s: float
    speeds: Sequence[Sequence[Cell]]  # by column

    def __len__(self) -> int:
        return len(self.clips)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _Rows(self.clips[index], self.duration_s, [each[index] for each in self.speeds])
        clip = self.clips[index]
        start, end = span_s(clip, self.duration_s)
        speeds = (each[index] for each in self.speeds)
        return (
            clip.label,
            start,
            end,
            end - start,
            *speeds,
            clip.low_hz,
            clip.high_hz,
            clip.channel,
        )
