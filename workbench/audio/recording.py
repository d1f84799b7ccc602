"""What every format's reader gives."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.setup import SENSOR_ROLES, Role

BLOCK_FRAMES = 1 << 16
TAKEN = "Read with"  # how the sentence on what was taken starts

Spans = tuple[tuple[int, int], ...]  # of frames, each from its first to past its last


class MissingRate(InputError):
    """The file states no sample rate. Ask for one, and open it again."""


class FileChanged(InputError):
    """The file is gone, or is no longer the one that was opened. Offer to relink it."""


@dataclass(frozen=True)
class Channel:
    """One channel. Its samples times `scale` are in `unit`, which is `FS` when uncalibrated."""

    name: str
    unit: str = "FS"
    scale: float = 1.0
    full_scale: float | None = 1.0  # the sample value that clips; None for engineering formats
    role: Role | None = None  # a reader gives one only where its format states it
    role_from: str = ""  # `file`, `set-up`, `unit`, `name` or `look`; empty if only presumed
    position_m: tuple[float, float, float] | None = None
    pulses_per_rev: float | None = None
    name_in_file: str = ""  # if a set-up has renamed it
    gaps: Spans = ()  # where samples were lost or marked invalid, and have been filled in
    overloads: Spans = ()  # where the instrument wrote that it was over its range

    @property
    def is_sensor(self) -> bool:
        """Whether it is analysed as sound."""
        return self.role in SENSOR_ROLES

    def is_called(self, name: str) -> bool:
        """Whether this is its name, or was before a set-up gave it another."""
        return name.strip().casefold() in (self.name.casefold(), self.name_in_file.casefold() or 0)


def touches(spans: Spans, start: int, stop: int) -> bool:
    """Whether any span has a frame from `start` to `stop`."""
    return any(first < stop and start < end for first, end in spans)


def gap_note(channel: Channel, rate_hz: float) -> str:
    """A sentence on the gaps of a channel that has some."""
    lost_s = sum(end - first for first, end in channel.gaps) / rate_hz
    return (
        f"{channel.name} has gaps: {lost_s:.3g} s of lost or invalid samples, the first at "
        f"{channel.gaps[0][0] / rate_hz:.3f} s. They were filled in to keep the times."
    )


class Timed(NamedTuple):
    """A channel's values in its unit, with their times from the start of the sound."""

    times_s: Array
    values: Array


@dataclass(frozen=True)
class RecordingInfo:
    """What is known without reading the samples.

    A file with several rates or lengths is opened one group of channels at a time.
    """

    path: Path
    rate_hz: float
    frames: int
    channels: tuple[Channel, ...]
    format: str = ""
    notes: tuple[str, ...] = ()  # what the user should know, such as a repaired header
    truncated: bool = False  # the file holds less than its header promises
    groups: tuple[tuple[Channel, ...], ...] = ()  # every group's channels, if there are several
    timed: tuple[Channel, ...] = ()  # those with no fixed rate, which only `Recording.signal` reads
    start_s: float = 0.0  # of its first sample on the file's clock, which all groups share
    # What was taken where a format leaves room for doubt. The user can overrule each.
    rate_from: str = ""
    time_column: str = ""
    unit_from: str = ""
    encoding: str = ""

    @property
    def taken(self) -> str:
        """A sentence on what was taken, or nothing."""
        units = ", ".join(dict.fromkeys(each.unit for each in self.channels))
        parts = (
            self.rate_from and f"the rate {self.rate_hz:.10g} Hz from {self.rate_from}",
            self.unit_from and f"the unit {units} from {self.unit_from}",
            self.encoding and f"the encoding {self.encoding}",
        )
        return f"{TAKEN} {'; '.join(filter(None, parts))}." if any(parts) else ""

    @property
    def duration_s(self) -> float:
        return self.frames / self.rate_hz

    @property
    def all_channels(self) -> tuple[Channel, ...]:
        """All the file's channels, in every group."""
        return tuple(each for group in self.groups for each in group) or self.channels

    @property
    def channel_names(self) -> list[str]:
        """The names of all the file's channels, in every group."""
        return [each.name for each in self.all_channels]

    def channel_name(self, channel: str) -> str:
        """The name of a channel given by name or by its number in the file, counting from 1."""
        names = self.channel_names
        folded, wanted = [name.casefold() for name in names], channel.strip().casefold()
        if wanted in folded:
            return names[folded.index(wanted)]
        for each in self.all_channels:
            if each.is_called(wanted):
                return each.name
        if wanted.isdecimal() and len(wanted) < 9 and 1 <= int(wanted) <= len(names):
            return names[int(wanted) - 1]
        raise InputError(
            f"{self.path}: has no channel {channel!r}. "
            f"Give a channel's name or a number from 1 to {len(names)}."
        )

    def channel_index(self, channel: str) -> int:
        """The column of a channel, given by name or number, in the blocks that are read."""
        name, names = self.channel_name(channel), [each.name for each in self.channels]
        if name not in names:
            raise InputError(
                f"{self.path}: channel {name!r} has another rate or length than {names[0]!r}. "
                "Open it on its own."
            )
        return names.index(name)


class Recording(ABC):
    """An open recording. Use it from one thread, in a `with` block."""

    info: RecordingInfo

    @property
    def key(self) -> Hashable:
        """Equal for two recordings only if they give the same samples."""
        return object()

    @abstractmethod
    def read(self, start: int, stop: int) -> Array:
        """Float32 samples [frames, channels] as stored, cut to the frames that exist."""

    def signal(self, channel: str) -> Timed:
        """A whole channel of any group or of `info.timed`, such as a speed, by its name."""
        index = self.info.channel_index(channel)
        values = np.concatenate([block[:, index].astype(np.float64) for block in self.blocks()])
        times_s = np.arange(len(values)) / self.info.rate_hz
        return Timed(times_s, values * self.info.channels[index].scale)

    def close(self) -> None:  # noqa: B027 (formats held in memory have nothing to close)
        """Release the file."""

    def rest(self) -> None:  # noqa: B027
        """Release the user's file until the next read. Windows cannot move one that is open."""

    def blocks(
        self, start: int = 0, stop: int | None = None, block_frames: int = BLOCK_FRAMES
    ) -> Iterator[Array]:
        """The frames from `start` to `stop`, a block at a time."""
        stop = self.info.frames if stop is None else min(stop, self.info.frames)
        for first in range(start, stop, block_frames):
            yield self.read(first, min(first + block_frames, stop))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
