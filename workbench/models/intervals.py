"""95% intervals for rates whose trials come in groups that tend to fail together.

Each is Wilson's interval for the number of independent trials that would scatter as the groups do
(Korn and Graubard, 1998). `tests/models/test_intervals.py` simulates how often they hold the truth.
"""

import numpy as np

from workbench.core.arrays import Array
from workbench.models.det import Det

Interval = tuple[float, float]

_Z = 1.959964
USUAL_CORRELATION = 0.3  # within a group. It has the weight of one error
_LEAST_DESIGN_EFFECT = 0.7
LEAST_GROUPS = 5
_RESAMPLES = 400


def rate_interval(outcomes: Array, groups: Array) -> Interval:
    """For the share of outcomes that are true. `groups` holds an integer for each."""
    members = np.unique(groups, return_inverse=True)[1]
    return counts_interval(np.bincount(members, outcomes), np.bincount(members))


def fall_interval(first: tuple[Array, Array], second: tuple[Array, Array]) -> Interval:
    """For one share less another, each of outcomes with their groups, which the two may share.

    It joins the shares' own intervals as Newcombe (1998) does, with the groups' correlation.
    """
    count = max(first[1].max(), second[1].max()) + 1
    one, other = (np.bincount(g, x - x.mean(), count) for x, g in (first, second))
    # One more group, in which the two are unrelated, keeps a few errors from agreeing by chance.
    shared = one @ other / np.sqrt((one @ one + 1) * (other @ other + 1))
    rates = float(first[0].mean()), float(second[0].mean())
    ups = np.abs(np.subtract(rate_interval(*first), rates[0]))
    downs = np.abs(np.subtract(rate_interval(*second), rates[1]))[::-1]
    below, above = np.sqrt(ups**2 + downs**2 - 2 * shared * ups * downs).tolist()
    fall = rates[0] - rates[1]
    return max(fall - below, -1), min(fall + above, 1)


def counts_interval(counts: Array, trials: Array) -> Interval:
    """The same, from each group's count and its number of trials."""
    if not (total := trials.sum()):
        return 0.0, 1.0
    rate, shares = counts.sum() / total, trials / total
    # A large group pulls the rate towards itself, which hides some of its scatter.
    variance = np.sum(((counts - rate * trials) / total) ** 2 / np.maximum(1 - shares, 1e-9))
    return _wilson(rate, variance, 1 / total, shares @ shares)


def _wilson(rate: float, variance: float, least: float, most: float) -> Interval:
    """`least` is 1 / trials, and `most` is what it would be if each group were a single trial."""
    reach = _Z**2 * most
    if most > least * (1 + 1e-9) and most < 1:
        seen = variance / max(rate * (1 - rate), 1e-12)
        # A few errors say little of how errors cluster, and few groups little of their scatter.
        errors = min(rate, 1 - rate) / min(max(seen, least), most)
        usual = least + USUAL_CORRELATION * (most - least)
        spread = max((errors * seen + usual) / (errors + 1), _LEAST_DESIGN_EFFECT * least)
        degrees = min(1 / most - 1, 2 * max(errors, 1))
        student = 2.372 / degrees + 2.823 / degrees**2  # its quantile's excess, as a series
        reach = min((_Z + student * max(1 - least / spread, 0)) ** 2 * spread, reach)
    centre = (rate + reach / 2) / (1 + reach)
    half = (reach * rate * (1 - rate) + reach**2 / 4) ** 0.5 / (1 + reach)
    return float(np.clip(centre - half, 0, rate)), float(np.clip(centre + half, rate, 1))


def eer_interval(scores: Array, is_target: Array, groups: Array, seed: int = 0) -> Interval | None:
    """For the EER, whose variance comes from resampling whole groups.

    `groups` holds an integer for each trial, or for each row of a matrix of trials.
    There is none with under five groups, whose resamples differ too little to show the doubt.
    """
    known = ~np.isnan(scores)
    rows = np.broadcast_to(groups.reshape(-1, *[1] * (scores.ndim - 1)), scores.shape)
    _, members = np.unique(rows[known], return_inverse=True)
    if (count := members.max() + 1) < LEAST_GROUPS:
        return None
    scores, is_target = scores[known], is_target[known]
    rates = resampled_eers(scores, is_target, members, resamples(count, seed))
    rates = rates[~np.isnan(rates)]
    weights = eer_weights(is_target)
    shares = np.bincount(members, weights)
    least, most = float(weights @ weights), float(shares @ shares)
    low, high = _wilson(rates[0], rates.var() / (1 - most), least, most)
    # The hull's EER, which is the one reported, lies below the crossing when trials are few.
    eer = Det.of(scores, is_target).eer
    return min(low, eer), max(high, eer)


def eer_weights(is_target: Array) -> Array:
    """The EER is about the mean of the two rates, so each kind of trial has half of the weight."""
    return np.where(is_target, 0.5 / is_target.sum(), 0.5 / (~is_target).sum())


def resamples(groups: int, seed: int = 0) -> Array:
    """[resamples, groups]: how often each group is drawn. The first is the data as they are."""
    draws = np.random.default_rng(seed).multinomial(groups, np.full(groups, 1 / groups), _RESAMPLES)
    draws[0] = 1
    return draws


def resampled_eers(scores: Array, is_target: Array, members: Array, draws: Array) -> Array:
    """Where the rates cross in each resample, or NaN if it lacks a kind of trial."""
    # Counting each group's trials between a few hundred thresholds makes a resample one product.
    steps, count = np.linspace(0, 1, 128), draws.shape[1]
    kinds = scores[is_target], scores[~is_target]
    levels = np.unique([np.quantile(each, steps, method="lower") for each in kinds])
    cells = members * (len(levels) + 1) + np.searchsorted(levels, scores, "right")

    def counts_below(trials: Array) -> Array:
        """[resamples, thresholds]: how many of these trials each threshold rejects."""
        histogram = np.bincount(cells[trials], minlength=count * (len(levels) + 1))
        counts = np.cumsum(draws @ histogram.reshape(count, -1).astype(float), axis=1)
        return np.pad(counts, [(0, 0), (1, 0)])

    targets, nontargets = counts_below(is_target), counts_below(~is_target)
    both, rates = (targets[:, -1] > 0) & (nontargets[:, -1] > 0), np.full(len(draws), np.nan)
    miss = targets[both] / targets[both, -1:]
    rates[both] = _crossings(miss, 1 - nontargets[both] / nontargets[both, -1:])
    return rates


def _crossings(miss: Array, false_alarm: Array) -> Array:
    """Where the two rates meet in each row of ROC points."""
    rows, gap = np.arange(len(miss)), miss - false_alarm
    after = (gap >= 0).argmax(axis=1)
    along = gap[rows, after] / (gap[rows, after] - gap[rows, after - 1])
    return miss[rows, after] - along * (miss[rows, after] - miss[rows, after - 1])
