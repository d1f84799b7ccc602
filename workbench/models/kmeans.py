"""k-means from a k-means++ start."""

import numpy as np

from workbench.core.arrays import Array
from workbench.core.progress import SILENT, Progress

_ROUNDS = 10


def nearest(points: Array, centres: Array) -> Array:
    """The index of the centre nearest to each of the points [points, n]."""
    return np.argmax(points @ centres.T - 0.5 * (centres**2).sum(axis=1), axis=1)


def kmeans(
    points: Array, count: int, rng: np.random.Generator, progress: Progress = SILENT
) -> Array:
    """Centres [count, n] of centred points [points, n]."""
    centres = _spread_out(points, count, rng, progress)
    for _ in range(_ROUNDS):
        progress.check()
        members = np.eye(count, dtype=points.dtype)[nearest(points, centres)]
        sizes = members.sum(axis=0)[:, None]
        centres = np.where(sizes > 0, members.T @ points / np.maximum(sizes, 1), centres)
    return centres


def _spread_out(points: Array, count: int, rng: np.random.Generator, progress: Progress) -> Array:
    """k-means++: draw each centre by its squared distance from those before it."""
    norms = (points**2).sum(axis=1)
    distances = np.full(len(points), np.inf)
    chosen = [int(rng.integers(len(points)))]
    while len(chosen) < count:
        progress.check()
        latest = norms - 2 * (points @ points[chosen[-1]]) + norms[chosen[-1]]
        distances = np.minimum(distances, np.maximum(latest, 0))
        cumulative = np.cumsum(distances)
        chosen.append(int(np.searchsorted(cumulative, rng.random() * cumulative[-1])))
    return points[chosen]
