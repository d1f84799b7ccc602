"""Which takes are of good parts, and what holding them out shows of a model's limits."""

from dataclasses import dataclass
from functools import cached_property

from workbench.core.arrays import Array
from workbench.core.wording import counted
from workbench.models.det import error_bound

AIM = "The limits aim to reject at most"
GOOD_LABELS = frozenset({"good", "ok", "pass", "passed", "normal", "healthy", "reference"})
SHORTEST_SHARE = 0.8  # of the shortest good take, when all are about as long


@dataclass(frozen=True)
class Assurance:
    """The false-reject rate that was accepted, and what held-out good takes showed."""

    accepted: float
    rejected: int
    takes: int
    parts: int
    strays: int = 0  # among the rejected, since they may be good parts after all

    def __post_init__(self) -> None:
        _ = self.bound  # in the job, so that the window need not load SciPy

    @cached_property
    def bound(self) -> float:
        """The rate's one-sided 95% upper bound. Takes of one part count as one trial."""
        return error_bound(self.rejected * self.parts / max(self.takes, 1), self.parts)

    @property
    def sentence(self) -> str:
        aim = f"{AIM} {self.accepted * 100:.3g}% of good parts"
        if not self.takes:
            return f"{aim}, but one take cannot test that."
        parts = f" in {self.parts} groups" if self.parts < self.takes else ""
        strays = f" (counting {counted(self.strays, 'stray')})" if self.strays else ""
        return (
            f"{aim}. Held out, {self.rejected} of {self.takes} good takes{parts} did not pass"
            f"{strays}, which shows a rate under {self.bound * 100:.2g}% with 95% confidence."
        )


def shortest_s(lengths_s: Array) -> float:
    """How short a take may be, beside good ones of these lengths."""
    return float(SHORTEST_SHARE * lengths_s.min() ** 2 / lengths_s.max())
