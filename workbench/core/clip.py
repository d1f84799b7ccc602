"""A recording, or a part of one, with what the user has said about it."""

import math
import os
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from operator import attrgetter
from pathlib import Path
from typing import Any

from workbench.core.errors import InputError
from workbench.core.fingerprint import Stamp, fingerprint, stamp
from workbench.core.setup import Setup
from workbench.core.signal_settings import SignalSettings
from workbench.core.source import Source
from workbench.core.wording import as_text, shown

DESCRIPTIVE_COLUMNS = ("label", "group", "condition", "fold")
TEXTS = ("file", *DESCRIPTIVE_COLUMNS, "channel", "time_column", "encoding", "unit")
NUMBERS = ("start_s", "end_s", "low_hz", "high_hz", "rate_hz", "pa_per_fs")
# What says how a file is read, whichever part or channel of it is wanted.
READING = ("rate_hz", "time_column", "encoding", "unit", "setup", "pa_per_fs", "sensors")
_reading = attrgetter(*READING)


@dataclass(frozen=True)
class Sensor:
    """The user's calibration of one channel: a sample of 1 stands for `per_fs` of `unit`."""

    channel: str  # its name; empty for every channel that could have such a sensor
    unit: str
    per_fs: float
    per: str = ""  # such as "V": the factor is for 1 of this, and only for channels of its kind


@dataclass(frozen=True)
class Clip:
    """What every job takes and every plotted point leads back to. Empty text means not given."""

    path: Path
    file: str = ""  # the path as the user spelled it
    label: str = ""
    group: str = ""  # what must stay on one side of a split: a take, a part, a speaker
    condition: str = ""
    fold: str = ""
    channel: str = ""  # a name, or a number from 1; the sensors when empty
    start_s: float | None = None
    end_s: float | None = None
    low_hz: float | None = None  # with high_hz, the band of a time-frequency region
    high_hz: float | None = None
    rate_hz: float | None = None  # in place of the file's own
    pa_per_fs: float | None = None  # the user's calibration; it overrides the file's own
    extra: dict[str, str] = field(default_factory=dict, hash=False)  # other manifest columns
    sensors: tuple[Sensor, ...] = ()  # each overrides `pa_per_fs` on its own channel
    setup: Setup | None = None  # the rig; `pa_per_fs` and `sensors` override its calibrations
    time_column: str = ""  # a name, a number from 1 or `none`, in place of the one that is found
    encoding: str = ""  # of a text file, in place of the one that is found
    unit: str = ""  # of the sensors' stored values, in place of the file's
    source: Source | None = None  # an array or a stream, which `path` then only names
    signals: SignalSettings | None = None  # its log, and where its rpm comes from

    def __post_init__(self) -> None:
        if not isinstance(self.path, Path):
            if not isinstance(self.path, str | os.PathLike):
                raise InputError(
                    f"A clip's path cannot be {shown(self.path)}. For samples, use from_array."
                )
            object.__setattr__(self, "path", Path(self.path))

    def __repr__(self) -> str:
        said = ((each.name, getattr(self, each.name)) for each in fields(self) if each.repr)
        parts = (f"{name}={value!r:.80}" for name, value in said if value and name != "file")
        return f"Clip({', '.join(parts)})"

    @property
    def reading(self) -> tuple[object, ...]:
        """All that says how the file is read, as a key."""
        return _reading(self)

    def fingerprint(self) -> str:
        """A digest by which its recording is recognised. Raises OSError if its file is gone."""
        return self.source.key if self.source else fingerprint(self.path)

    def stamp(self) -> Stamp:
        """What changes when its file is written to. Samples in memory never change."""
        return (0, 0) if self.source else stamp(self.path)

    def is_in(self, path: Path) -> bool:
        """Whether its recording is this file, however that is spelled."""
        return path.exists() and self.path.exists() and path.samefile(self.path)

    def tidied(self) -> "Clip":
        """The clip as a user made or changed it, whose label or channel may be a number."""
        for name in NUMBERS:
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and math.isfinite(value)):
                raise InputError(f"{self.path}: {name} cannot be {shown(value)}. Give a number.")
        if not isinstance(self.setup, Setup | None) or not isinstance(self.sensors, tuple):
            raise InputError(f"{self.path}: give a Setup from load_setup, and a tuple of Sensors.")
        loose = {name: each for name in TEXTS if not isinstance(each := getattr(self, name), str)}
        texts: dict[str, Any] = {name: "" if v is None else str(v) for name, v in loose.items()}
        return replace(self, **texts) if texts else self

    def read_like(self, other: "Clip") -> "Clip":
        """This clip, with the set-up, calibration and rate of another."""
        return replace(self, **{name: getattr(other, name) for name in READING})

    @property
    def name(self) -> str:
        """A short name for tables and legends."""
        return as_text(self.source.name if self.source else self.path.name) + self.span

    @property
    def span(self) -> str:
        """What follows the file's name in the name of a part of it."""
        if self.start_s is None and self.end_s is None:
            return ""
        end = "end" if self.end_s is None else f"{self.end_s:.2f} s"
        return f" {self.start_s or 0:.2f}–{end}"

    def overlaps_in_time(self, other: "Clip") -> bool:
        """Whether the two spans share a moment, whatever their files."""
        start_s = max(self.start_s or 0, other.start_s or 0)
        return start_s < min(self.end_s or math.inf, other.end_s or math.inf)

    def column(self, name: str) -> str:
        """The value of a manifest column, whatever the letter case of its name."""
        key = name.strip().casefold()
        if key in (*DESCRIPTIVE_COLUMNS, "file", "channel"):
            return str(getattr(self, key))
        return next((text for head, text in self.extra.items() if head.casefold() == key), "")
