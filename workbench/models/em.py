"""Fitting a Gaussian mixture by expectation-maximisation."""

import numpy as np

from workbench.core.arrays import Array
from workbench.core.progress import SILENT, Progress
from workbench.models.kmeans import kmeans, nearest
from workbench.models.mixture import (
    Mixture,
    posterior,
    standardise,
    term_blocks,
    term_coefficients,
)

_KEPT_TERMS_BYTES = 200 << 20  # beyond this, each iteration makes the terms again
_START_FRAMES_PER_COMPONENT = 100
_LEAST_SPREAD = 1e-3  # for a feature that never varies
_LEAST_COUNT = 1e-10  # for a component that no frame chose


def fit_mixture(
    frames: Array,
    components: int,
    *,
    full: bool = False,
    iterations: int = 100,
    tolerance: float = 1e-3,
    variance_floor: float = 1e-3,
    seed: int = 0,
    start: Mixture | None = None,
    progress: Progress = SILENT,
) -> Mixture:
    """Fit frames [frames, n], from `start` or else from k-means++.

    It stops when the mean log-likelihood gains less than `tolerance`. `variance_floor` is a share
    of the data's own variance: diagonal variances are held above it, full ones have it added.
    """
    centre = frames.mean(axis=0, dtype=np.float64)
    columns = standardise(frames, centre, np.ones_like(centre))
    spread = np.sqrt(np.square(columns).mean(axis=1, dtype=np.float64))
    spread = np.maximum(spread, _LEAST_SPREAD)
    columns /= spread.astype(np.float32)[:, None]

    if start is None:
        mixture = _kmeans_start(columns, components, full, variance_floor, seed, progress)
    else:
        mixture = start.scaled(-centre / spread, 1 / spread)
    terms_bytes = columns.nbytes * (len(columns) // 2 + 2 if full else 2)
    kept = list(term_blocks(columns, full)) if terms_bytes < _KEPT_TERMS_BYTES else None

    previous = -np.inf
    for iteration in range(iterations):
        progress.update(iteration / iterations, "Fitting")
        coefficients = term_coefficients(mixture)
        sums = np.zeros(coefficients.shape)
        likelihood = 0.0
        for terms in kept or term_blocks(columns, full):
            progress.check()
            log_densities, shares = posterior(coefficients, terms)
            sums += shares @ terms.T
            likelihood += log_densities.sum(dtype=np.float64) / len(frames)
        mixture = _maximise(sums, len(columns), full, variance_floor)
        if abs(likelihood - previous) < tolerance:
            break
        previous = likelihood
    return mixture.scaled(centre, spread)


def _kmeans_start(
    columns: Array, components: int, full: bool, floor: float, seed: int, progress: Progress
) -> Mixture:
    rng = np.random.default_rng(seed)
    chosen = rng.permutation(columns.shape[1])[: _START_FRAMES_PER_COMPONENT * components]
    centres = kmeans(columns.T[chosen], components, rng, progress)
    size = len(columns)
    sums = sum(
        np.eye(len(centres), dtype=np.float32)[:, nearest(terms[1 : 1 + size].T, centres)]
        @ terms.T.astype(np.float64)
        for terms in term_blocks(columns, full)
    )
    return _maximise(np.asarray(sums), size, full, floor)


def _maximise(sums: Array, size: int, full: bool, floor: float) -> Mixture:
    """The mixture whose components have these weighted sums of terms, [k, terms]."""
    counts = sums[:, 0] + _LEAST_COUNT
    moments = sums[:, 1:] / counts[:, None]
    means, products = moments[:, :size], moments[:, size:]
    if full:
        rows, columns = np.triu_indices(size)
        covariances = np.empty((len(counts), size, size))
        covariances[:, rows, columns] = covariances[:, columns, rows] = products
        covariances += floor * np.eye(size) - means[:, :, None] * means[:, None, :]
    else:
        covariances = np.maximum(products - means**2, floor)
    return Mixture(counts / counts.sum(), means, covariances)
