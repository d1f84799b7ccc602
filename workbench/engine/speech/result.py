"""Defaults and results of the mismatch and noise studies, and of detection over time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.core.clip import Clip
from workbench.models.intervals import Interval, rate_interval

MISMATCH_RECIPES = ("speaker-mfcc", "speaker-lpc", "speaker")
SNRS_DB = (20.0, 15.0, 10.0, 5.0, 0.0, -5.0)
WINDOW_S = 0.5
SHORTEST_S = 1.0
BACKGROUND = ("noise", "silence", "background", "babble")  # classes whose segments go unnamed


@dataclass(frozen=True)
class Answer:
    """The class that a model found closest to a clip of known class."""

    clip: Clip
    best: str
    take: int

    @property
    def right(self) -> bool:
        return self.best == self.clip.label


@dataclass(frozen=True)
class Tally:
    """The answers behind one figure of a study. There is at least one."""

    answers: Sequence[Answer]

    @cached_property
    def mistakes(self) -> list[Answer]:
        return [answer for answer in self.answers if not answer.right]

    @property
    def clips(self) -> list[Clip]:
        """Every clip, the mistaken ones first."""
        return [answer.clip for answer in sorted(self.answers, key=lambda each: each.right)]

    @property
    def accuracy(self) -> float:
        return 1 - len(self.mistakes) / len(self.answers)

    @cached_property
    def takes(self) -> int:
        return len({answer.take for answer in self.answers})

    @cached_property
    def interval(self) -> Interval:
        """A 95% interval of the accuracy that allows for takes."""
        right, takes = np.array([(each.right, each.take) for each in self.answers]).T
        return rate_interval(right, takes)


@dataclass(frozen=True)
class MismatchCell:
    """One recipe trained in one condition and tested in one. `adapted` is None where they match."""

    recipe: str
    trained: str
    tested: str
    plain: Tally
    adapted: Tally | None


@dataclass(frozen=True)
class MismatchStudy:
    """Identification rates by training and test condition. A pair with no takes has no cell."""

    column: str
    recipes: tuple[str, ...]
    conditions: tuple[str, ...]
    cells: tuple[MismatchCell, ...]
    protocol: str
    test_frames: int | None = None


@dataclass(frozen=True)
class NoisePoint:
    """One system at one noise level, or as recorded where `snr_db` is None.

    `sound` is the first mistaken take as it was tested, or the first take if all were right.
    """

    system: str
    snr_db: float | None
    tally: Tally
    sound: Clip


@dataclass(frozen=True)
class NoiseStudy:
    """Error against the level of added noise."""

    noise: Clip
    points: tuple[NoisePoint, ...]
    protocol: str


@dataclass(frozen=True)
class Segment:
    """A stretch of one class, which is its clip's label, and what a second model made of it."""

    clip: Clip
    start_s: float
    end_s: float
    name: str | None = None  # None if it was not named, or is unknown to the second model
    best: str | None = None  # the second model's closest class regardless

    @property
    def shown_name(self) -> str:
        """The name or "unknown", or nothing if the segment was not named."""
        return (self.name or "unknown") if self.best else ""

    @property
    def text(self) -> str:
        """The class, then the name if there is one."""
        return ": ".join(filter(None, (self.clip.label, self.shown_name)))
