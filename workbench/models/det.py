"""Detection errors of scored trials. A score at or above the threshold is accepted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from workbench.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Det:
    """The sorted scores of true claims and of false ones. Make it with `Det.of`."""

    targets: Array
    nontargets: Array
    takes: tuple[int, int] | None = None  # how many gave each kind of trial, where that is known

    @classmethod
    def of(cls, scores: Array, is_target: Array) -> "Det":
        """From scores and truths of any one shape. NaN scores are left out."""
        known = ~np.isnan(scores)
        return cls(np.sort(scores[known & is_target]), np.sort(scores[known & ~is_target]))

    @property
    def complete(self) -> bool:
        """Whether there are trials of both kinds, as every metric needs."""
        return bool(len(self.targets) and len(self.nontargets))

    def errors(self, threshold: float | Array) -> tuple[Array, Array]:
        """The numbers of misses and of false alarms at one threshold or several."""
        misses = np.searchsorted(self.targets, threshold)
        return misses, len(self.nontargets) - np.searchsorted(self.nontargets, threshold)

    def rates(self, threshold: float | Array) -> tuple[Array, Array]:
        """The miss and false-alarm rates at one threshold or several."""
        misses, false_alarms = self.errors(threshold)
        return misses / max(len(self.targets), 1), false_alarms / max(len(self.nontargets), 1)

    @cached_property
    def thresholds(self) -> Array:
        """Every threshold at which an error count changes, rising."""
        return np.unique(np.concatenate([self.targets, self.nontargets]))

    @cached_property
    def hull(self) -> tuple[Array, Array]:
        """Miss and false-alarm rates at the corners of the ROC's convex hull, misses rising."""
        # A corner can only lie at a target's score.
        misses, false_alarms = self.errors(np.unique(self.targets))
        x = np.concatenate([[0], misses, [len(self.targets)]])
        y = np.concatenate([[len(self.nontargets)], false_alarms, [0]])
        corners = _lower_hull(x, y)
        return x[corners] / len(self.targets), y[corners] / len(self.nontargets)

    @property
    def eer(self) -> float:
        """The equal error rate of the ROC's convex hull."""
        miss, false_alarm = self.hull
        return float(np.interp(0, miss - false_alarm, miss))

    @property
    def eer_threshold(self) -> float:
        """The threshold with the most nearly equal rates, halfway between two scores."""
        # Raising a threshold to the next target's score adds no miss.
        miss, false_alarm = self.rates(self.targets)
        best = self.targets[np.lexsort((miss + false_alarm, np.maximum(miss, false_alarm)))[0]]
        below = [s[at - 1] for s in (self.targets, self.nontargets) if (at := s.searchsorted(best))]
        return float((best + max(below, default=best)) / 2)

    def min_dcf(
        self, prior: float = 0.01, miss_cost: float = 1.0, false_alarm_cost: float = 1.0
    ) -> float:
        """The least detection cost, relative to that of the better fixed answer."""
        miss, false_alarm = self.hull
        weights = prior * miss_cost, (1 - prior) * false_alarm_cost
        return float((weights[0] * miss + weights[1] * false_alarm).min() / min(weights))

    @property
    def cllr(self) -> float:
        """The cost in bits of reading the scores as natural-log likelihood ratios."""
        nats = np.logaddexp(0, -self.targets).mean() + np.logaddexp(0, self.nontargets).mean()
        return float(nats / (2 * np.log(2)))

    @property
    def min_cllr(self) -> float:
        """Cllr after the best monotonic calibration, whose ratios are the hull's slopes."""
        miss, false_alarm = self.hull
        shares = np.array([np.diff(miss), -np.diff(false_alarm)])
        ratios = np.divide(shares.sum(axis=0), shares, np.ones_like(shares), where=shares > 0)
        return float((shares * np.log2(ratios)).sum() / 2)


def _lower_hull(x: Array, y: Array) -> Array:
    """Indices of the lower convex hull of integer points in order of x, by quickhull."""
    corners, stretches = [0, len(x) - 1], [(0, len(x) - 1)]
    while stretches:
        a, b = stretches.pop()
        depth = (y[b] - y[a]) * (x[a:b] - x[a]) - (x[b] - x[a]) * (y[a:b] - y[a])
        deepest = a + int(np.argmax(depth))
        if depth[deepest - a] > 0:
            corners.append(deepest)
            stretches += [(a, deepest), (deepest, b)]
    return np.sort(corners)


def error_bound(errors: float, trials: int) -> float:
    """The highest rate that so many errors allow at 95% confidence, by Clopper and Pearson."""
    if errors >= trials:
        return 1.0
    if not errors:  # the window asks for this case, and should not wait for SciPy to load
        return 1 - 0.05 ** (1 / trials)
    return float(scipy.special.betaincinv(errors + 1, trials - errors, 0.95))


def area_under_roc(det: Det) -> float:
    """The chance that a true claim outscores a false one."""
    below = [np.searchsorted(det.nontargets, det.targets, side) for side in ("left", "right")]
    return float(np.mean(below) / len(det.nontargets))
