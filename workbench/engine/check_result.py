"""The verdicts on a batch of takes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from workbench.core.clip import Clip
from workbench.models.det import rate_interval

Outcome = Literal["FAIL", "INVALID", "REVIEW", "PASS"]
OUTCOMES: tuple[Outcome, ...] = ("FAIL", "INVALID", "REVIEW", "PASS")  # worst first
RECIPE = "good-only"
GOOD_LABELS = frozenset({"good", "ok", "pass", "passed", "normal", "healthy", "reference"})


@dataclass(frozen=True)
class Assurance:
    """The false-reject rate that was accepted, and what held-out good takes showed."""

    accepted: float
    rejected: int
    takes: int
    parts: int

    @property
    def bound(self) -> float:
        """The rate's one-sided 95% upper bound. Takes of one part count as one trial."""
        return rate_interval(self.rejected * self.parts / max(self.takes, 1), self.parts, 0.9)[1]

    @property
    def sentence(self) -> str:
        aim = f"The limits aim to reject at most {self.accepted * 100:.3g}% of good parts"
        if not self.takes:
            return f"{aim}, but one take cannot test that."
        parts = f" of {self.parts} parts" * (self.parts < self.takes)
        return (
            f"{aim}. Held out, {self.rejected} of {self.takes} good takes{parts} did not pass, "
            f"which shows a rate under {self.bound * 100:.2g}% with 95% confidence."
        )


@dataclass(frozen=True)
class Verdict:
    """One take's verdict. A `deviation` of 1 is the limit of what passes."""

    clip: Clip
    verdict: Outcome
    reason: str
    deviation: float | None = None
    level_db: float | None = None  # A-weighted, from that of the good parts
    aspects: dict[str, float] = field(default_factory=dict)  # each as a multiple of its limit
    moment: Clip | None = None  # the part to listen to, for a click or a thump
    channel: str | None = None

    def as_json(self) -> dict[str, Any]:
        names = ("verdict", "deviation", "reason", "level_db", "aspects", "channel")
        where = {"file": self.clip.file or str(self.clip.path)}
        span = {"start_s": self.clip.start_s, "end_s": self.clip.end_s}
        return where | {name: getattr(self, name) for name in names} | span


@dataclass(frozen=True)
class Batch:
    """Verdicts in the order of the takes, and the model that gave them."""

    verdicts: tuple[Verdict, ...]
    model: str
    assurance: Assurance
    level_limit_db: float
    profiles: tuple[str, ...] = ()

    @property
    def all_passed(self) -> bool:
        return all(each.verdict == "PASS" for each in self.verdicts)

    @property
    def worst_first(self) -> list[int]:
        """Indices into `verdicts`."""
        keys = [(OUTCOMES.index(each.verdict), -(each.deviation or 0)) for each in self.verdicts]
        return sorted(range(len(keys)), key=keys.__getitem__)

    @property
    def counts(self) -> dict[Outcome, int]:
        counted = Counter(each.verdict for each in self.verdicts)
        return {outcome: counted[outcome] for outcome in OUTCOMES}

    @property
    def summary(self) -> str:
        found = [f"{count} {outcome}" for outcome, count in self.counts.items() if count]
        return ", ".join(found) or "No takes yet"

    def with_verdicts(self, newer: Iterable[Verdict]) -> "Batch":
        """The batch with more takes. A take that was judged before keeps only its new verdict."""
        by_clip = {each.clip: each for each in (*self.verdicts, *newer)}
        return replace(self, verdicts=tuple(by_clip.values()))


def is_good_only(recipe: dict[str, Any]) -> bool:
    """Whether a model with this recipe can give verdicts."""
    return bool(recipe["model"]["kind"] == RECIPE)
