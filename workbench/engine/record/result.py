"""A finished take."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.audio.formats.markers import DROPOUT, Marker
from workbench.core.clip import Clip
from workbench.core.setup import Setup
from workbench.core.wording import counted


@dataclass(frozen=True)
class Take:
    """A recorded file. `markers` are the user's marks and the dropouts, in order of time."""

    file: Path
    frames: int
    rate_hz: float
    device: str
    inputs: tuple[int, ...]
    markers: tuple[Marker, ...] = ()
    setup: Setup | None = None
    problem: str = ""  # why it ended early, such as a full disk; empty if it did not
    peaks: tuple[float, ...] = ()  # of each channel, where full scale is 1

    @property
    def duration_s(self) -> float:
        return self.frames / self.rate_hz

    @property
    def dropouts(self) -> int:
        """At how many places samples are missing."""
        return sum(each.label.startswith(DROPOUT) for each in self.markers)

    @property
    def clip(self) -> Clip:
        """The take with its set-up, for any analysis."""
        return Clip(self.file, setup=self.setup)

    @property
    def summary(self) -> str:
        """What was recorded, in a sentence."""
        marks = counted(len(self.markers) - self.dropouts, "mark")
        return (
            f"Recorded {self.duration_s:.1f} s of {counted(len(self.inputs), 'channel')} at "
            f"{self.rate_hz:g} Hz in {self.file.name}, with {marks} and "
            f"{counted(self.dropouts, 'dropout')}."
        )

    def to_dict(self) -> dict[str, Any]:
        """What `workbench record --json` prints."""
        return {
            "file": str(self.file),
            "frames": self.frames,
            "dropouts": self.dropouts,
            "markers": [each._asdict() for each in self.markers],
            "rate_hz": self.rate_hz,
            "duration_s": self.duration_s,
            "device": self.device,
            "inputs": list(self.inputs),
            "problem": self.problem or None,
        }
