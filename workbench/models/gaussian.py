"""Single Gaussians, and the distances between them.

Each distance depends on frames only through their mean and covariance, so every pair of two sets
is scored by two matrix products, however long the recordings are.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workbench.core.arrays import Array


class Covariances:
    """The covariances of k Gaussians: [k, n] if diagonal, [k, n, n] if full."""

    covariances: Array

    @property
    def full(self) -> bool:
        return self.covariances.ndim == 3

    @property
    def variances(self) -> Array:
        """[k, n]"""
        return np.einsum("kii->ki", self.covariances) if self.full else self.covariances


@dataclass(frozen=True, eq=False)
class Gaussians(Covariances):
    """Frame counts [k], means [k, n] and covariances."""

    counts: Array
    means: Array
    covariances: Array

    @classmethod
    def fit(cls, sets: Sequence[Array], full: bool = False) -> "Gaussians":
        """The most likely Gaussian of each set of frames [frames, n]. It may be singular."""
        means = np.empty((len(sets), sets[0].shape[1]))
        covariances = np.empty((*means.shape, means.shape[1]) if full else means.shape)
        counts = np.array([len(frames) for frames in sets])
        for count in np.unique(counts):
            rows = np.flatnonzero(counts == count)
            # Sets of one length are stacked, a cacheful at a time.
            for part in np.array_split(rows, min(len(rows) * count // 8192 + 1, len(rows))):
                frames = np.array([sets[row] for row in part], np.float64)
                means[part] = np.ones(count) @ frames / count
                frames -= means[part, None]
                products = frames.mT @ frames if full else np.ones(count) @ (frames * frames)
                covariances[part] = products / count
        return cls(counts, means, covariances)

    @cached_property
    def precisions(self) -> Array:
        return np.linalg.inv(self.covariances) if self.full else 1 / self.covariances

    @property
    def log_determinants(self) -> Array:
        if self.full:
            return np.linalg.slogdet(self.covariances)[1]
        return np.log(self.covariances).sum(axis=1)

    def __getitem__(self, rows: Array) -> "Gaussians":
        return Gaussians(self.counts[rows], self.means[rows], self.covariances[rows])

    def widened(self, variances: Array) -> "Gaussians":
        """With variances [n] added, which keeps every covariance invertible."""
        added = np.diag(variances) if self.full else variances
        return replace(self, covariances=self.covariances + added)

    def pooled(self, groups: Array | None = None) -> "Gaussians":
        """The Gaussian of all the frames of each group, numbered from 0; or of all there are."""
        groups = np.zeros(len(self.counts), int) if groups is None else groups
        counts = np.bincount(groups, self.counts)
        shares = self.counts / counts[groups]

        def average(values: Array) -> Array:
            sums = np.zeros((len(counts), *values.shape[1:]))
            np.add.at(sums, groups, (values.T * shares).T)
            return sums

        means = average(self.means)
        return Gaussians(counts, means, average(self.moments_about(means[groups])))

    def moments_about(self, centre: Array) -> Array:
        """The mean of (x - centre)(x - centre)', in the form of the covariances."""
        offsets = self.means - centre
        outer = offsets[:, :, None] * offsets[:, None] if self.full else offsets**2
        return self.covariances + outer


def mean_mahalanobis(data: Gaussians, models: Gaussians) -> Array:
    """The mean squared Mahalanobis distance of frames from models, [data, models]."""
    centre = models.means.mean(axis=0)  # large means would cancel below
    offsets, precisions = models.means - centre, models.precisions
    pulls = np.einsum("kij,kj->ki", precisions, offsets) if models.full else precisions * offsets
    moments = data.moments_about(centre)
    squares = moments.reshape(len(moments), -1) @ precisions.reshape(len(precisions), -1).T
    return squares - 2 * (data.means - centre) @ pulls.T + (pulls * offsets).sum(axis=1)


def mean_log_likelihood(data: Gaussians, models: Gaussians) -> Array:
    """The mean log density of frames under models, [data, models]."""
    constants = models.means.shape[1] * np.log(2 * np.pi) + models.log_determinants
    return -(mean_mahalanobis(data, models) + constants) / 2


def symmetric_kl(a: Gaussians, b: Gaussians) -> Array:
    """KL(a, b) + KL(b, a) in nats, [a, b]. The log determinants cancel in the sum."""
    both_ways = mean_mahalanobis(a, b) + mean_mahalanobis(b, a).T
    return np.maximum(both_ways / 2 - a.means.shape[1], 0)


def mean_cosine(a: Gaussians, b: Gaussians) -> Array:
    """The cosine between mean vectors, [a, b]; 0 for a vector of zeros."""
    lengths = np.outer(np.linalg.norm(a.means, axis=1), np.linalg.norm(b.means, axis=1))
    return a.means @ b.means.T / np.maximum(lengths, 1e-300)
