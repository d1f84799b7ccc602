"""Kernel ridge regression, whose held-out predictions come in closed form.

Its predictions fall to zero far from every training point, which is what marks an unknown sound.
"""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array

RIDGE = 0.2
_BLOCK = 384
_OUTLYING = 5.0  # deviations, past which one odd value would outweigh all the others


@dataclass(frozen=True, eq=False)
class Space:
    """A map from features to points that lie about 1 from the origin."""

    centre: Array
    spread: Array
    matrix: Array
    pull: Array  # 0 leaves a point's length alone, and 1 would leave only its direction

    def __call__(self, features: Array) -> Array:
        scaled = np.clip((features - self.centre) / self.spread, -_OUTLYING, _OUTLYING)
        points = scaled @ self.matrix
        return points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-9) ** self.pull


def fit_space(
    features: Array, spread: Array, nuisance: Array | None = None, pull: float = 0.0
) -> Space:
    """A space that shrinks the directions along which the `nuisance` rows vary."""
    centre, matrix = features.mean(0), np.eye(features.shape[1], dtype=np.float32)
    if nuisance is not None:
        scaled = nuisance / spread
        matrix = inverse_root(scaled.T @ scaled / len(scaled) + matrix).T
    points = (features - centre) / spread @ matrix
    # The lower limit stands in for the variety that one or two examples cannot show.
    length = np.sqrt(max(np.vecdot(points, points).mean(), 0.1 * np.sum(matrix**2)))
    return Space(centre, spread, (matrix / length).astype(np.float32), np.array(pull, np.float32))


def kernel(points: Array, others: Array) -> Array:
    """exp(-squared distance), [points, others]."""
    values = points @ others.T
    values *= 2
    values -= np.vecdot(points, points)[:, None]
    values -= np.vecdot(others, others)
    # Values so small that they are denormal slow every later product a hundredfold.
    return np.exp(np.maximum(values, -20, out=values), out=values)


class Ridge:
    """A regression of targets [points, outputs] that predicts `kernel(...) @ coefficients`."""

    def __init__(self, points: Array, targets: Array, takes: Array, ridge: float = RIDGE) -> None:
        gram = kernel(points, points)
        gram[np.diag_indices_from(gram)] += ridge
        self._points, self._takes, self._root = points, takes, inverse_root(gram)
        self.coefficients = self._root.T @ (self._root @ targets)
        self.errors = np.empty_like(targets)  # of each point, when its take is left out
        for rows in np.split(np.argsort(takes), np.cumsum(np.unique_counts(takes).counts)[:-1]):
            own = self._root[rows.min() :, rows]  # it is zero above
            self.errors[rows] = np.linalg.solve(own.T @ own, self.coefficients[rows])

    def held_out(self, points: Array, takes: Array) -> Array:
        """What a regression that never saw each point's take predicts for it."""
        likeness = kernel(points, self._points)
        predicted, inverse = likeness @ self.coefficients, self._root.T @ self._root
        for take in np.unique(self._takes):
            rows, own = takes == take, self._takes == take
            predicted[rows] -= likeness[rows] @ inverse[own].T @ self.errors[own]
        return predicted


def inverse_root(matrix: Array) -> Array:
    """The inverse of the Cholesky factor, written over `matrix`.

    By blocks, it is all single-precision products: several times as fast as `numpy.linalg`.
    """
    if len(matrix) <= 64:
        matrix[:] = np.tril(np.linalg.inv(np.linalg.cholesky(matrix)))
        return matrix
    step = min(-(-len(matrix) // 2), _BLOCK)
    for start in range(0, len(matrix), step):
        rows, done = matrix[start : start + step], range(0, start, step)
        own, link = rows[:, start : start + step], np.empty_like(rows[:, :start])
        for at in done:  # the root so far is triangular, so half of each product is skipped
            end = at + step
            link[:, at:end] = rows[:, :end] @ matrix[at:end, :end].T
        own -= link @ link.T
        link = -inverse_root(own) @ link
        for at in done:
            rows[:, at : at + step] = link[:, at:] @ matrix[at:start, at : at + step]
        rows[:, start + step :] = 0
    return matrix
