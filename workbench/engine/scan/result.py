"""The events found in a recording."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from workbench.core.clip import Clip
from workbench.core.speeds import AtSpeed
from workbench.project.result import Result

# The standard deviations by which a sound must stand out in a recording of a minute, and the
# level of a band, in dB from the A-weighted background, below which its sounds are masked.
SENSITIVITIES = {"low": (7.0, -22.0), "normal": (5.0, -22.0), "high": (4.4, -35.0)}
Sensitivity = Literal["low", "normal", "high"]


@dataclass(frozen=True)
class Event(AtSpeed):
    """A sound that stands out from the background. Times are seconds of the file."""

    clip: Clip  # the event and a little around it, on its channel: what is played, named, learned
    start_s: float
    end_s: float
    low_hz: float
    high_hz: float
    prominence_db: float
    channel: str
    character: str  # impact, squeak or buzz
    label: str | None = None  # the model's name for it; None if unknown, or with no model
    best: str | None = None  # the closest class regardless
    probability: float | None = None  # of `best`, where the model gives one
    group: int | None = None  # shared by unnamed events that sound alike, from 1

    def as_json(self) -> dict[str, Any]:
        names = sorted(vars(self), key=lambda name: name in vars(AtSpeed()))
        return {name: getattr(self, name) for name in names if name != "clip"}

    def overlaps(self, clip: Clip) -> bool:
        """Whether the clip holds any of the event."""
        ends_after = clip.end_s is None or clip.end_s >= self.start_s
        return clip.path == self.clip.path and ends_after and (clip.start_s or 0) <= self.end_s


@dataclass(frozen=True)
class Scan(Result):
    """A recording's events in order of time. `model` names the model that named them."""

    clip: Clip
    span_s: tuple[float, float]
    channels: tuple[str, ...]
    events: tuple[Event, ...]
    model: str = ""
    labelled: int = 0  # events that have their name from the user's review
    rejected: int = 0  # events that the review has taken out
    sensitivity: str = ""

    @property
    def spans(self) -> list[Clip]:
        """Each event's own time in the recording, without what its clip has around it."""
        return [replace(self.clip, start_s=e.start_s, end_s=e.end_s) for e in self.events]


@dataclass(frozen=True)
class Match:
    """A sound like the one searched for. `similarity` runs from 0 to 1."""

    clip: Clip
    similarity: float
    event: Event | None = None  # None for a short take that matches as a whole
