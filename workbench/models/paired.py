"""The difference between two systems on the same trials, with its 95% interval.

Both are resampled with the same groups, so what makes a group hard for both cancels. The interval
is Student's, on that variance and on the scatter over seeds. A few errors may agree by chance, so
the variance of one more error is added, much as by Agresti and Min (2005).
`tests/benchmarks/bench_paired.py` simulates how often it holds the truth.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from workbench.core.arrays import Array
from workbench.models.det import Det
from workbench.models.intervals import (
    LEAST_GROUPS,
    USUAL_CORRELATION,
    Interval,
    eer_weights,
    resampled_eers,
    resamples,
)

_MOST_GROUPS = 2000


@dataclass(frozen=True)
class Paired:
    """The second system's figure less the first's. Too few groups give no interval."""

    difference: float
    interval: Interval | None
    groups: int


def paired_rates(first: Array, second: Array, groups: Array) -> Paired:
    """For the shares of outcomes [seeds, trials] that are true. `groups` is [trials]."""
    members = np.unique(groups, return_inverse=True)[1]
    gains = second.astype(float) - first
    weights = np.full(len(members), 1 / len(members))
    # Resampling a mean has this variance, so nothing need be drawn.
    sums = np.bincount(members, (gains.mean(axis=0) - gains.mean()) * weights)
    return _paired(gains.mean(axis=1), float(sums @ sums), members, weights)


def paired_eers(first: Array, second: Array, is_target: Array, groups: Array) -> Paired:
    """For the EERs of scores [seeds, trials], none of which is NaN. The rest are [trials]."""
    members = np.unique(groups, return_inverse=True)[1]
    blocks = few_groups(members)
    draws = resamples(blocks.max() + 1)
    seen, drawn = [], []
    for sign, runs in ((-1, first), (1, second)):
        seen.append([sign * Det.of(scores, is_target).eer for scores in runs])
        drawn += [sign * resampled_eers(scores, is_target, blocks, draws) for scores in runs]
    variance = np.nanvar(np.sum(drawn, axis=0) / len(first))
    return _paired(np.sum(seen, axis=0), float(variance), members, eer_weights(is_target))


def few_groups(members: Array) -> Array:
    """Groups from 0, joined at random if they are too many to resample. They stay independent."""
    count = members.max() + 1
    if count <= _MOST_GROUPS:
        return members
    return np.random.default_rng(0).permutation(count)[members] % _MOST_GROUPS


def _paired(by_seed: Array, variance: float, members: Array, weights: Array) -> Paired:
    """`weights` are the trials' parts in the figure."""
    shares, difference = np.bincount(members, weights), float(by_seed.mean())
    if len(shares) < LEAST_GROUPS:
        return Paired(difference, None, len(shares))
    least, most = weights @ weights, shares @ shares
    one_error = least * (least + USUAL_CORRELATION * (most - least))
    parts = [(variance / (1 - most) + one_error, max(1 / most - 1, 1))]  # with degrees of freedom
    if (seeds := len(by_seed)) > 1:
        parts.append((by_seed.var(ddof=1) / seeds, seeds - 1))
    total = sum(part for part, _ in parts)
    degrees = total**2 / sum(part**2 / free for part, free in parts)  # Welch and Satterthwaite
    half = float(scipy.special.stdtrit(degrees, 0.975) * total**0.5)
    return Paired(difference, (max(difference - half, -1), min(difference + half, 1)), len(shares))
