"""The verdicts on a batch of takes."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from workbench.core.clip import Clip
from workbench.core.fingerprint import Stamp, stamp
from workbench.engine.methods.good_parts import Assurance
from workbench.project.result import Result

Outcome = Literal["FAIL", "INVALID", "REVIEW", "PASS"]
OUTCOMES: tuple[Outcome, ...] = ("FAIL", "INVALID", "REVIEW", "PASS")  # worst first
RECIPE = "good-only"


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
    channel: str | None = None  # the sensor that is furthest from the good parts
    by_ear: bool = False  # it was REVIEW, and someone has listened and decided
    written: str = ""  # when a watched file was, which tells apart the takes that share its name
    sensors: dict[str, float] = field(default_factory=dict)  # each one's deviation

    @property
    def take(self) -> Hashable:
        """What two verdicts on one take have in common."""
        return (self.clip, self.written, self.deviation) if self.written else self.clip

    @property
    def heard(self) -> Clip:
        """What to listen to: the moment that failed, or the take on the sensor that decided."""
        if self.moment or len(self.sensors) < 2:
            return self.moment or self.clip
        return replace(self.clip, channel=self.channel or "")

    @property
    def needs_ear(self) -> bool:
        """Whether a listener may decide it, or decide again."""
        return self.verdict == "REVIEW" or self.by_ear

    def is_overwritten(self) -> bool:
        """Whether the file of a watched take has since been written again."""
        try:
            return bool(self.written) and time_of(stamp(self.clip.path)) != self.written
        except OSError:
            return False

    def decided(self, outcome: Outcome) -> "Verdict":
        """The verdict that a listener gives."""
        reason = self.reason if self.by_ear else f"Decided by ear. {self.reason}"
        return replace(self, verdict=outcome, reason=reason, by_ear=True)

    def as_json(self) -> dict[str, Any]:
        names = ("verdict", "deviation", "reason", "level_db", "aspects", "channel", "sensors")
        where = {"file": self.clip.file or str(self.clip.path)}
        span = {"start_s": self.clip.start_s, "end_s": self.clip.end_s}
        when = {"written": self.written} if self.written else {}
        return where | {name: getattr(self, name) for name in names} | span | when


@dataclass(frozen=True)
class Batch(Result):
    """Verdicts in the order of the takes, and the model that gave them."""

    verdicts: tuple[Verdict, ...]
    model: str
    assurance: Assurance
    level_limit_db: float
    profiles: tuple[str, ...] = ()
    from_folder: bool = False  # and so not read as a project's library says

    def records(self) -> list[dict[str, Any]]:
        """The verdicts, for JSON."""
        return [each.as_json() | {"model": self.model} for each in self.verdicts]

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
        found = [f"{count:,} {outcome}" for outcome, count in self.counts.items() if count]
        return ", ".join(found) or "No takes yet"

    def with_verdicts(self, newer: Iterable[Verdict]) -> "Batch":
        """The batch with more takes. A take that was judged before keeps only its new verdict."""
        by_take = {each.take: each for each in (*self.verdicts, *newer)}
        return replace(self, verdicts=tuple(by_take.values()))

    def with_decisions(self, older: "Batch | None") -> "Batch":
        """The batch, with what was decided by ear on the same takes under the same model."""
        heard = {
            (each.clip.path, each.deviation): each.verdict
            for each in (older.verdicts if older else ())
            if each.by_ear
        }
        return self.with_verdicts(
            each.decided(outcome)
            for each in self.verdicts
            if each.needs_ear and (outcome := heard.get((each.clip.path, each.deviation)))
        )


def time_of(file: Stamp) -> str:
    """When a file was written, in local time."""
    time = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=file[1] // 1000)
    return time.astimezone().isoformat(" ", "milliseconds")
