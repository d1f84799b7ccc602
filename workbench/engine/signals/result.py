"""A recording's signals, on the time axis of its whole file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from workbench.core.errors import InputError
from workbench.core.setup import Role
from workbench.core.signals import Signal
from workbench.dsp.rotation.heard import HeardRpm
from workbench.dsp.rotation.shaft import Shaft

HOW_TO_GET_RPM = (
    "Name the strongest order of its sound (--rpm-from-sound), a log of rpm (--log), "
    "or its tacho in a set-up."
)


@dataclass(frozen=True, eq=False)
class Trace:
    """One signal. It is in `rpm` or `km/h` if its role and its scale are known."""

    name: str
    role: Role  # `rpm`, `speed` or `signal`
    unit: str
    signal: Signal
    source: Literal["tacho", "channel", "log", "sound"]


@dataclass(frozen=True, eq=False)
class PlacedLog:
    """A log, and where it lies. To move it by `dt`, set `log_offset` to `offset_s + dt`."""

    path: Path
    traces: tuple[Trace, ...]  # already moved by `offset_s`
    offset_s: float
    # Empty if it could not be placed: its traces may then be drawn to drag, but not measured with.
    placed_by: Literal["seconds", "date", "offset", "rpm", ""]


@dataclass(frozen=True, eq=False)
class Signals:
    """What is known beside a sound. `notes` say what could not be used, and what to do about it."""

    path: Path
    duration_s: float  # of the sound
    traces: tuple[Trace, ...] = ()
    best_rpm: Trace | None = None
    best_speed: Trace | None = None
    shaft: Shaft | None = None  # of `rpm`, for order tracking
    log: PlacedLog | None = None
    heard: HeardRpm | None = None  # if the rpm is from the sound
    unread: tuple[str, ...] = ()  # the names of further channels, which `also` reads
    notes: tuple[str, ...] = ()

    @property
    def rpm(self) -> Signal | None:
        return self.best_rpm.signal if self.best_rpm else None

    @property
    def speed_kmh(self) -> Signal | None:
        return self.best_speed.signal if self.best_speed else None

    def named(self, name: str) -> Trace | None:
        """The trace of this name, in any letter case."""
        return next((each for each in self.traces if each.name.casefold() == name.casefold()), None)

    def needed_shaft(self) -> Shaft:
        """The shaft, or an InputError that says why there is none."""
        if self.shaft:
            return self.shaft
        raise self._lacking("rpm", HOW_TO_GET_RPM)

    def needed_speed(self) -> Signal:
        """The road speed in km/h, or an InputError that says why there is none."""
        if self.best_speed:
            return self.best_speed.signal
        raise self._lacking("road speed", "Name a log that has it (--log).")

    def _lacking(self, what: str, remedy: str) -> InputError:
        causes = [note.removeprefix(f"{self.path}: ") for note in self.notes]
        return InputError(" ".join([f"{self.path}: has no {what}.", *causes, remedy]))
