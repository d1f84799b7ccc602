"""Classes as maximum a posteriori adaptations of a universal background model, after Reynolds."""

import numpy as np

from workbench.core.arrays import Array
from workbench.models.mixture import Mixture

_LEAST_SHARE = 1e-3  # components with less of a frame are left out of its score
_MOST_LOG_RATIO = 30.0  # so that one wild frame can neither overflow nor decide a take
# The cohort starts as this many classes that score as the background does, with this spread.
_PRIOR_CLASSES, _PRIOR_SPREAD = 2.0, 0.5


def adapt_means(background: Mixture, frames: Array, relevance: float) -> Array:
    """Means [k, n] moved towards the frames that chose them: halfway when there are `relevance`."""
    shares = background.responsibilities(frames).astype(np.float64)
    counts = shares.sum(axis=0)[:, None]
    return (shares.T @ frames + relevance * background.means) / (counts + relevance)


def log_likelihood_ratios(background: Mixture, means: Array, frames: Array) -> Array:
    """[frames, classes]: a diagonal background with each class's means [classes, k, n], over it.

    A class differs only in its means, so its ratio within a component is linear in the frame,
    and only the few components that explain the frame need be tried.
    """
    shares = background.responsibilities(frames)
    ratios = np.zeros((len(frames), len(means)), np.float32)
    for index, (mean, variance) in enumerate(
        zip(background.means, background.variances, strict=True)
    ):
        rows = np.flatnonzero(shares[:, index] > min(_LEAST_SHARE, 0.5 / shares.shape[1]))
        shifts = means[:, index] - mean
        logs = (frames[rows] - mean) @ (shifts / variance).T - (shifts**2 / variance).sum(1) / 2
        logs = logs.astype(np.float32).clip(-_MOST_LOG_RATIO, _MOST_LOG_RATIO)
        ratios[rows] += shares[rows, index, None] * np.exp(logs)
    return np.log(ratios)


def cohort_normalise(scores: Array) -> Array:
    """T-norm: each of the scores [takes, classes] in deviations from the take's other scores."""
    count = scores.shape[1] - 1 + _PRIOR_CLASSES
    mean = (scores.sum(axis=1, keepdims=True) - scores) / count
    squares = (scores**2).sum(axis=1, keepdims=True) - scores**2
    variance = (squares + _PRIOR_CLASSES * _PRIOR_SPREAD**2) / count - mean**2
    return (scores - mean) / np.sqrt(variance)
