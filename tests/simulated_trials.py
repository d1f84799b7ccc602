"""Synthetic trials in groups, with a known truth, and how often the intervals hold it."""

from statistics import NormalDist

import numpy as np

from workbench.models.intervals import counts_interval, eer_interval

UNEVEN = 0  # as a size: log-normal, about 10 on average


def sizes_of(rng, groups, size):
    return np.full(groups, size) if size else np.ceil(rng.lognormal(2, 0.8, groups)).astype(int)


def rate_intervals(groups, size, correlation, rate, runs):
    """Each group has a rate of its own, from a beta distribution."""
    rng, found = np.random.default_rng([groups, size]), []
    for _ in range(runs):
        sizes, own = sizes_of(rng, groups, size), rate
        if correlation:
            own = rng.beta(*np.array([rate, 1 - rate]) * (1 / correlation - 1), groups)
        found.append(counts_interval(rng.binomial(sizes, own), sizes))
    return np.array(found)


def eer_intervals(groups, size, correlation, eer, runs, classes=4):
    """Normal scores. A group is of one class, and has an offset of its own against each."""
    rng, found = np.random.default_rng([groups, size]), []
    for _ in range(runs):
        takes = np.repeat(np.arange(groups), sizes_of(rng, groups, size))
        is_target = np.eye(classes, dtype=bool)[takes % classes]
        scores = correlation**0.5 * rng.normal(size=(groups, classes))[takes]
        scores += (1 - correlation) ** 0.5 * rng.normal(size=is_target.shape)
        scores -= 2 * NormalDist().inv_cdf(eer) * is_target
        found.append(eer_interval(scores, is_target, takes))
    return np.array(found)


def coverage(intervals, truth):
    return np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1]))
