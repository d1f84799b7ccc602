"""What the readers of formats that are decoded once hand to the cache."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from workbench.audio.recording import Channel, Recording
from workbench.core.arrays import Array
from workbench.core.progress import SILENT, Progress
from workbench.core.units import standard_unit

CUT_SHORT = "The file is cut short or damaged. What comes before the break was read."


@dataclass(frozen=True)
class Request:
    """What the user has said of a file, in place of what its reader would take."""

    rate_hz: float | None = None
    time_column: str = ""  # a name, perhaps with its unit in brackets; a number; or `none`
    encoding: str = ""
    progress: Progress = field(default=SILENT, repr=False)


@dataclass
class Track:
    """Channels that are stored together. `blocks` may add notes, or set the rate, as it runs."""

    format: str
    channels: Sequence[Channel]
    rate_hz: float | None
    blocks: Iterable[Array] = ()  # each [frames] or [frames, channels]
    group: str = ""  # tracks are read side by side if this, their rate and their length agree
    notes: list[str] = field(default_factory=list)
    truncated: bool = False
    start_s: float = 0.0  # of its first sample, on the file's clock
    points: Array | None = None  # one channel's own times and values, [points, 2], if uneven
    rate_from: str = ""  # or, with no rate, why there is none
    time_column: str = ""
    unit_from: str = ""
    encoding: str = ""

    def cut_short(self) -> None:
        """Record that the file ended early."""
        self.truncated = True
        self.notes.append(CUT_SHORT)


def as_track(recording: Recording) -> Track:
    """All of an open recording."""
    info = recording.info
    track = Track(info.format, info.channels, info.rate_hz, recording.blocks())
    return replace(track, notes=list(info.notes), truncated=info.truncated)


def measured_channel(name: str, unit: str) -> Channel:
    """A channel of an engineering format, whose values are in its unit and cannot clip."""
    unit = standard_unit(unit) or "FS"
    if scale := {"mPa": 1e-3, "µPa": 1e-6}.get(unit):
        return Channel(name, "Pa", scale, None)
    return Channel(name, unit, 1.0, None)


def named(channels: Iterable[Channel]) -> tuple[Channel, ...]:
    """The channels, each with a one-line name of its own, so that it can be chosen by name."""
    taken: dict[str, Channel] = {}
    for number, channel in enumerate(channels, 1):
        name = " ".join(channel.name.split())[:200] or f"Channel {number}"
        while name.casefold() in taken:
            name = f"{name} ({number})"
        taken[name.casefold()] = replace(channel, name=name)
    return tuple(taken.values())
