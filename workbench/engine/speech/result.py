"""Results of the mismatch and noise studies, and of detection over time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.models.intervals import Interval, rate_interval
from workbench.project.result import Result

BACKGROUND = ("noise", "silence", "background", "babble")  # classes whose segments go unnamed


@dataclass(frozen=True, eq=False)
class Tally:
    """The answers behind one figure of a study, as columns. There is at least one."""

    tested: Sequence[Clip]
    best: Array  # the closest class to each
    groups: Array  # the take of each

    @classmethod
    def joined(cls, parts: Sequence["Tally"]) -> "Tally":
        best, groups = np.hstack([p.best for p in parts]), np.hstack([p.groups for p in parts])
        return cls([clip for part in parts for clip in part.tested], best, groups)

    def __len__(self) -> int:
        return len(self.tested)

    @cached_property
    def right(self) -> Array:
        return np.asarray(self.best == np.array([clip.label for clip in self.tested]))

    @property
    def clips(self) -> list[Clip]:
        """Every clip, the mistaken ones first."""
        return [self.tested[row] for row in np.argsort(self.right, kind="stable")]

    @property
    def wrong(self) -> Array:
        """The rows of the mistakes."""
        return np.flatnonzero(~self.right)

    @property
    def accuracy(self) -> float:
        return 1 - len(self.wrong) / len(self)

    @property
    def takes(self) -> int:
        return len(np.unique(self.groups))

    @cached_property
    def interval(self) -> Interval:
        """A 95% interval of the accuracy that allows for takes."""
        return rate_interval(self.right.astype(int), self.groups)


def _rates(tally: Tally | None, prefix: str = "") -> dict[str, Any]:
    return {
        f"{prefix}accuracy": tally and tally.accuracy,
        f"{prefix}accuracy_interval": tally and tally.interval,
    }


@dataclass(frozen=True)
class MismatchCell:
    """One recipe trained in one condition and tested in one. `adapted` is None where they match."""

    recipe: str
    trained: str
    tested: str
    plain: Tally
    adapted: Tally | None


@dataclass(frozen=True)
class MismatchStudy(Result):
    """Identification rates by training and test condition. A pair with no takes has no cell."""

    column: str
    recipes: tuple[str, ...]
    conditions: tuple[str, ...]
    cells: tuple[MismatchCell, ...]
    protocol: str
    test_frames: int | None = None

    def records(self) -> list[dict[str, Any]]:
        """The cells as plain values."""
        return [
            {"recipe": c.recipe, "train": c.trained, "test": c.tested, "recordings": len(c.plain)}
            | _rates(c.plain)
            | _rates(c.adapted, "adapted_")
            for c in self.cells
        ]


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
class NoiseStudy(Result):
    """Error against the level of added noise."""

    noise: Clip
    points: tuple[NoisePoint, ...]
    protocol: str

    def records(self) -> list[dict[str, Any]]:
        """The points as plain values."""
        return [
            {"system": p.system, "snr_db": p.snr_db, "recordings": len(p.tally)} | _rates(p.tally)
            for p in self.points
        ]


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
