"""Gaussian mixtures.

A Gaussian's log density is linear in the terms 1, x and x x', so a block of frames is scored
against every component, and its statistics are gathered, by one matrix product each.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.core.arrays import Array
from workbench.models.gaussian import Covariances

_BLOCK_FRAMES = 2048
_FULL_BLOCK_FRAMES = 512  # keeps a block's n (n + 1) / 2 products in the cache
_LEAST_LOG_RATIO = -60.0  # further down come denormal numbers, which are slow


@dataclass(frozen=True, eq=False)
class Mixture(Covariances):
    """Weights [k], means [k, n] and covariances."""

    weights: Array
    means: Array
    covariances: Array

    @property
    def matrices(self) -> Array:
        """Each component's covariance as a matrix, [k, n, n]."""
        return self.covariances if self.full else self.covariances[:, :, None] * np.eye(self.size)

    @property
    def size(self) -> int:
        """The number of values in a frame."""
        return int(self.means.shape[1])

    @cached_property
    def mean(self) -> Array:
        """The whole mixture's mean, [n]."""
        return self.weights @ self.means

    @cached_property
    def covariance(self) -> Array:
        """The whole mixture's covariance, [n, n]: not diagonal even if the components are."""
        offsets = self.means - self.mean
        between = (offsets.T * self.weights) @ offsets
        return np.tensordot(self.weights, self.matrices, 1) + between

    def scaled(self, offset: Array, factor: Array) -> "Mixture":
        """The mixture of `offset + factor * x`."""
        spread = np.outer(factor, factor) if self.full else factor**2
        return Mixture(self.weights, offset + factor * self.means, self.covariances * spread)

    def log_likelihood(self, frames: Array) -> Array:
        """The log density of each of the frames [frames, n]."""
        _, spread, coefficients = self._standard_form
        totals = [_densities(coefficients, terms)[0] for terms in self._terms(frames)]
        return np.concatenate([np.empty(0), *totals]) - np.log(spread).sum()

    def responsibilities(self, frames: Array) -> Array:
        """Each component's share of each frame, [frames, k]."""
        coefficients = self._standard_form[2]
        return np.hstack([posterior(coefficients, terms)[1] for terms in self._terms(frames)]).T

    def _terms(self, frames: Array) -> Iterator[Array]:
        # Float32 is precise enough only on centred data of unit spread.
        centre, spread, _ = self._standard_form
        for start in range(0, len(frames), _BLOCK_FRAMES):
            columns = standardise(frames[start : start + _BLOCK_FRAMES], centre, spread)
            yield from term_blocks(columns, self.full)

    @cached_property
    def _standard_form(self) -> tuple[Array, Array, Array]:
        centre = self.mean.astype(np.float32)
        spread = np.sqrt(self.weights @ (self.variances + (self.means - self.mean) ** 2))
        return centre, spread, term_coefficients(self.scaled(-centre / spread, 1 / spread))


def correlation(covariance: Array) -> Array:
    """The correlation matrix of a covariance matrix."""
    deviations = np.sqrt(np.diag(covariance))
    return covariance / np.outer(deviations, deviations)


def standardise(frames: Array, centre: Array, spread: Array) -> Array:
    """Frames [frames, n] as float32 columns [n, frames], less `centre` and over `spread`."""
    columns = np.empty(frames.shape[::-1], np.float32)
    np.subtract(frames.T, centre[:, None], out=columns, casting="same_kind")
    columns *= (1 / spread).astype(np.float32)[:, None]
    return columns


def term_blocks(columns: Array, full: bool) -> Iterator[Array]:
    """Blocks [terms, frames] of 1, x, and the squares or the upper triangle of x x'."""
    size, count = columns.shape
    step = _FULL_BLOCK_FRAMES if full else _BLOCK_FRAMES
    for start in range(0, count, step):
        block = columns[:, start : start + step]
        products = size * (size + 1) // 2 if full else size
        terms = np.empty((1 + size + products, block.shape[1]), np.float32)
        terms[0] = 1
        x = terms[1 : 1 + size]
        x[:] = block
        row = 1 + size
        if full:
            for first in range(size):
                np.multiply(x[first:], x[first], out=terms[row : row + size - first])
                row += size - first
        else:
            np.square(x, out=terms[row:])
        yield terms


def term_coefficients(mixture: Mixture) -> Array:
    """[k, terms]: times a block of terms, each component's weighted log density."""
    if mixture.full:
        precisions = np.linalg.inv(mixture.covariances)
        log_determinants = np.linalg.slogdet(mixture.covariances)[1]
        linear = np.einsum("kij,kj->ki", precisions, mixture.means)
        rows, columns = np.triu_indices(mixture.size)
        quadratic = precisions[:, rows, columns] * np.where(rows == columns, -0.5, -1.0)
    else:
        log_determinants = np.log(mixture.covariances).sum(axis=1)
        linear = mixture.means / mixture.covariances
        quadratic = -0.5 / mixture.covariances
    distances = (linear * mixture.means).sum(axis=1)
    constant = np.log(mixture.weights) - 0.5 * (
        mixture.size * np.log(2 * np.pi) + log_determinants + distances
    )
    return np.hstack([constant[:, None], linear, quadratic]).astype(np.float32)


def posterior(coefficients: Array, terms: Array) -> tuple[Array, Array]:
    """A block's log densities [frames], and the components' shares of them [k, frames]."""
    log_densities, shares, totals = _densities(coefficients, terms)
    shares *= 1 / totals
    return log_densities, shares


def _densities(coefficients: Array, terms: Array) -> tuple[Array, Array, Array]:
    """Log densities; each component's density over the highest; and the sums of those."""
    ratios = coefficients @ terms
    peaks = ratios.max(axis=0)
    ratios -= peaks
    np.maximum(ratios, _LEAST_LOG_RATIO, out=ratios)
    np.exp(ratios, out=ratios)
    totals = ratios.sum(axis=0)
    return peaks + np.log(totals), ratios, totals
