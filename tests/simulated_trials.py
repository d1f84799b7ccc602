"""Synthetic trials in groups, with a known truth, and how often the intervals hold it."""

from statistics import NormalDist

import numpy as np

from workbench.models.intervals import counts_interval, eer_interval
from workbench.models.paired import paired_eers, paired_rates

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


def paired_intervals(groups, size, correlation, alike, rates, runs, seeds=1, seed_spread=0.0):
    """For the difference of two systems' EERs, and of their error rates, which are both `rates`.

    `alike` is the correlation of their scores. Each seed moves a system's true scores by a normal
    amount of `seed_spread`; the truth is the mean over all seeds.
    """
    rng, found, classes = np.random.default_rng([groups, size, seeds]), [], 4
    gaps = -2 * np.array([NormalDist().inv_cdf(rate) for rate in rates])
    gaps *= (1 + seed_spread**2 / 4) ** 0.5

    def noise(takes):
        own = rng.normal(size=(len(takes), classes))
        shared = rng.normal(size=(groups, classes))[takes]
        return correlation**0.5 * shared + (1 - correlation) ** 0.5 * own

    for _ in range(runs):
        takes = np.repeat(np.arange(groups), sizes_of(rng, groups, size))
        is_target, common = np.eye(classes, dtype=bool)[takes % classes], noise(takes)
        scores, wrong = [], []
        for gap in gaps:
            errors = alike**0.5 * common + (1 - alike) ** 0.5 * noise(takes)
            moved = gap + seed_spread * rng.normal(size=(seeds, 1))
            scores.append(errors.ravel() + moved * is_target.ravel())
            wrong.append(errors[is_target] + moved / 2 < 0)
        eers = paired_eers(*scores, is_target.ravel(), np.repeat(takes, classes))
        found.append((eers.interval, paired_rates(*wrong, takes).interval))
    return np.array(found).swapaxes(0, 1)
