"""The events found in a recording."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from workbench.core.clip import Clip
from workbench.core.speeds import AtSpeed
from workbench.project.result import Result

# The standard deviations by which a sound must stand out in a recording of a minute, and the
# level of a band, in dB from the A-weighted background, below which its sounds are masked.
SENSITIVITIES = {"low": (7.0, -22.0), "normal": (5.0, -22.0), "high": (4.4, -35.0)}
Sensitivity = Literal["low", "normal", "high"]
Kind = Literal["noise", "speech"]
SPEECH: Kind = "speech"
LONG_S = 2.5  # a noise this long may have other events within it
# The first and last words of talk are often too faint to be found, though they can be understood.
AROUND_SPEECH_S = 1.0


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
    kind: Kind = "noise"  # speech has no name and no group, and is no fault
    ignored: bool = False  # it has no name because it is like the model's sounds to ignore

    @property
    def is_long(self) -> bool:
        return self.kind != SPEECH and self.end_s - self.start_s >= LONG_S

    @property
    def plain_name(self) -> str:
        """What to call it with no model."""
        return SPEECH if self.kind == SPEECH else self.character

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
    rejected_speech: tuple[Event, ...] = ()  # no longer listed, but still private

    @property
    def spans(self) -> list[Clip]:
        """Each event's own time in the recording, without what its clip has around it."""
        return [replace(self.clip, start_s=e.start_s, end_s=e.end_s) for e in self.events]

    @property
    def noises(self) -> tuple[Event, ...]:
        """The events that may be faults."""
        return tuple(event for event in self.events if event.kind != SPEECH)

    def clips_without_speech(self) -> list[Clip | None]:
        """What others may hear of each event: its clip, the longest part without talk, or none."""
        talk = [each for each in (*self.events, *self.rejected_speech) if each.kind == SPEECH]
        if not talk:
            return [event.clip for event in self.events]
        starts_s, ends_s = np.array(sorted((each.start_s, each.end_s) for each in talk)).T
        from_s = np.append(-np.inf, np.maximum.accumulate(ends_s) + AROUND_SPEECH_S)
        to_s = np.append(starts_s - AROUND_SPEECH_S, np.inf)

        def clear(event: Event) -> Clip | None:
            shared_s = np.minimum(to_s, event.end_s) - np.maximum(from_s, event.start_s)
            at, clip = shared_s.argmax(), event.clip
            if shared_s[at] < min(event.end_s - event.start_s, AROUND_SPEECH_S):
                return None
            start_s = max(clip.start_s or 0.0, round(float(from_s[at]), 4))
            end_s = min(clip.end_s or event.end_s, round(float(to_s[at]), 4))
            return replace(clip, start_s=start_s, end_s=end_s)

        return [clear(event) for event in self.events]


@dataclass(frozen=True)
class Match(AtSpeed):
    """A sound like the one searched for. `similarity` runs from 0 to 1."""

    clip: Clip
    similarity: float
    event: Event | None = None  # None for a short take that matches as a whole
    near_speech: bool = False  # so that a report leaves out its sound
