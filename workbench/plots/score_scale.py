"""An axis and a number of decimals that suit scores of any size and spread."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Array
from workbench.drawing.scales import to_position, to_value
from workbench.drawing.spec import Axis
from workbench.models.det import Det

_WIDEST = 6  # the axis, in spreads of the narrower kind of trial beyond the two kinds' overlap
_LOG_GAIN = 1.5  # how much more of the axis that kind must take for a log axis to be worth it
_STEPS = 200  # across the axis
_MOST_DECIMALS = 12


@dataclass(frozen=True)
class ScoreScale:
    """Where scores stand on an axis, with the higher ones always to the right.

    Distances and similarities crowd against a bound. Their axis is the log of the gap to it.
    """

    bound: float = 0.0
    sign: int = 1
    axis: Axis = Axis()  # noqa: RUF009 - it is frozen

    @classmethod
    def of(cls, det: Det) -> "ScoreScale":
        kinds = [kind for s in (det.targets, det.nontargets) if len(kind := _percentiles(s))]
        kinds = kinds or [np.zeros(101)]
        low, high = min(kind[0] for kind in kinds), max(kind[-1] for kind in kinds)
        log = Axis(scale="log")
        bounded = [cls(b, -1, replace(log, inverted=True)) for b in (0, 1) if high <= b + 1e-9][:1]
        bounded += [cls(0, 1, log)] * bool(low >= 0)
        best = max(bounded, key=lambda each: each._share(kinds), default=cls())
        return (best if best._share(kinds) > _LOG_GAIN * cls()._share(kinds) else cls())._fit(kinds)

    def shown(self, scores: ArrayLike) -> Array:
        """The axis's values for scores. A score at or past the bound is at the far end."""
        values = self.sign * (np.asarray(scores, float) - self.bound)
        return np.maximum(values, 1e-300) if self.axis.scale == "log" else values

    def score(self, shown: ArrayLike) -> Array:
        """The inverse of `shown`."""
        return np.asarray(self.bound + self.sign * np.asarray(shown, float))

    def edges(self, bins: int) -> Array:
        """Rising scores that cut the axis evenly."""
        left, right = np.sort(self.sign * to_position(self.axis, self.axis.limits or (0, 1)))
        return self._at(np.linspace(left, right, bins + 1))

    def stepped(self, score: float, steps: int) -> float:
        """The score so many small steps to the right."""
        left, right = self._places(self.edges(1))
        place = self._places(score)
        place = place.clip(left, right) if self.axis.scale == "log" else place
        return float(self._at(place + steps * (right - left) / _STEPS))

    def decimals(self, score: float) -> int:
        """Enough to tell a score from its neighbour one step away."""
        return _decimals(abs(self.stepped(score, 1) - self.stepped(score, 0)))

    def text(self, score: float) -> str:
        return f"{score:.{self.decimals(score)}f}"

    def named(self, name: str) -> Axis:
        """The axis, with a label that says how its values come from the score."""
        plain = name if name[1:2].isupper() else name[:1].lower() + name[1:]
        if self.sign > 0:
            label = name
        elif self.bound:
            label = f"{self.bound:g} − {plain}"
        elif name.startswith("Minus "):
            label = f"{name[6:7].upper()}{name[7:]} (minus the score)"
        else:
            label = f"Minus {plain}"
        return replace(self.axis, label=label)

    def _places(self, scores: ArrayLike) -> Array:
        return np.asarray(self.sign * to_position(self.axis, self.shown(scores)))

    def _at(self, places: ArrayLike) -> Array:
        return self.score(to_value(self.axis, self.sign * np.asarray(places)))

    def _share(self, kinds: list[Array]) -> float:
        """How much of the bulk of all scores the middle half of the narrower kind covers."""
        places = np.array([self._places(kind) for kind in kinds])
        whole = places[:, 98].max() - places[:, 2].min()
        return float((places[:, 75] - places[:, 25]).min() / whole) if whole else 0.0

    def _fit(self, kinds: list[Array]) -> "ScoreScale":
        """With limits that leave out a long tail, so that it does not squeeze the overlap."""
        places = np.array([self._places(kind) for kind in kinds])
        lower, upper = places[:, 10], places[:, 90]
        spreads = upper - lower
        low = np.maximum(places[:, 0], lower - spreads).min()
        high = np.minimum(places[:, -1], upper + spreads).max()
        if spreads.min() > 0:
            reach, (first, last) = _WIDEST * spreads.min(), sorted((lower.max(), upper.min()))
            low = max(low, min(first - reach, places[:, 50].min() - spreads.min()))
            high = min(high, max(last + reach, places[:, 50].max() + spreads.min()))
        margin = 0.03 * (high - low) or 0.5
        ends = to_value(self.axis, self.sign * np.array([low - margin, high + margin]))
        return replace(self, axis=replace(self.axis, limits=(ends.min().item(), ends.max().item())))


def score_format(scores: Sequence[float | None] | Array, rivals: ArrayLike) -> str:
    """A column's format that tells most scores from those that they are compared with."""
    with np.errstate(invalid="ignore"):
        gaps = np.abs(np.asarray(scores, float) - np.asarray(rivals, float))
    gaps = gaps[np.isfinite(gaps) & (gaps > 0)]
    decimals = max(_decimals(np.quantile(gaps, 0.25)), 2) if len(gaps) else 2
    return f".{decimals}f" if decimals <= _MOST_DECIMALS else f".{_MOST_DECIMALS}g"


def _decimals(step: float) -> int:
    """Those that give a step two figures."""
    return max(1 - math.floor(math.log10(step)), 0) if 0 < step < math.inf else 2


def _percentiles(scores: Array) -> Array:
    """All 101, of the finite ones among sorted scores."""
    finite = scores[scores.searchsorted(-np.inf, "right") : scores.searchsorted(np.inf)]
    picks = np.rint(np.linspace(0, len(finite) - 1, 101)).astype(int)
    return finite[picks].astype(float) if len(finite) else finite
