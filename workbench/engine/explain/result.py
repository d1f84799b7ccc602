"""What a sound resembles, and the times and bands that made a model say so."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.wording import band_name, joined
from workbench.project.result import Result

if TYPE_CHECKING:
    from workbench.engine.recognition.identify import Identification

_MOST_NAMED = 3


@dataclass(frozen=True)
class Neighbour:
    """A training example. `likeness` is 1 for the same sound and falls towards 0."""

    clip: Clip
    likeness: float


@dataclass(frozen=True, eq=False)
class Influence:
    """How much higher the score is with each span between `edges` than with it erased."""

    edges: Array
    effects: Array


@dataclass(frozen=True, eq=False)
class Explanation(Result):
    """One result, its nearest training examples, and its drivers within the span `examined`."""

    result: Identification
    examined: Clip
    neighbours: tuple[Neighbour, ...]
    times: Influence  # in seconds of the file
    bands: Influence  # in hertz
    times_s: list[tuple[float, float]]  # that drove the result, strongest first; none if all alike
    bands_hz: list[tuple[float, float]]
    notes: tuple[str, ...] = ()

    @property
    def sentence(self) -> str:
        """What the sound resembles and where. It makes no claim about the cause."""
        where = f" It was heard on {self.result.channel}." if self.result.among_several else ""
        return f"{self._resemblance()}{where} {self._evidence()}"

    def _resemblance(self) -> str:
        result = self.result
        if is_failure(result):
            return f"It does not resemble “{result.best}” enough to pass as it."
        if result.label is None:
            return f"It resembles no known class enough. The closest is “{result.best}”."
        if result.probabilities is None:
            return f"It resembles “{result.label}”."
        chance = result.probabilities[result.label]
        shown = "over 99%" if chance > 0.99 else f"{chance:.0%}"
        text = f"It resembles “{result.label}” ({shown})"
        for rival in result.ranking[1:2]:
            if result.probabilities[rival] >= 0.1:
                text += f", and less so “{rival}” ({result.probabilities[rival]:.0%})"
        return f"{text}."

    def _evidence(self) -> str:
        times_s, places = self.times_s, []
        if bands_hz := self.bands_hz[:_MOST_NAMED]:
            places.append("in " + joined([band_name(*band) for band in sorted(bands_hz)]))
        if times_s:
            spans = [f"{start:.2f}–{end:.2f} s" for start, end in sorted(times_s[:_MOST_NAMED])]
            if len(times_s) > len(spans):
                spans.append("other times")
            places.append("at " + joined(spans))
        if not places:
            return "No time or band stands out."
        subject = "What sets it apart" if is_failure(self.result) else "The likeness"
        return f"{subject} lies mostly {', '.join(places)}{'' if times_s else ', throughout'}."


def is_failure(result: Identification) -> bool:
    """Whether a sound fails a model's only class, so that the question is what sets it apart."""
    return result.label is None and len(result.scores) == 1
