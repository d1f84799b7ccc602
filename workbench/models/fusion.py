"""Turning several scorers' held-out outputs into calibrated probabilities."""

import numpy as np

from workbench.core.arrays import Array

_PRIOR_STRENGTH = 0.05


def log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def log_likelihood_ratios(logits: Array) -> Array:
    """Each class against the mean of the others, for logits [examples, two or more classes]."""
    log_p = log_softmax(logits.astype(np.float64))
    best = np.arange(logits.shape[1]) == log_p.argmax(1)[:, None]
    # 1 - p loses its digits for the best class, so sum the others there.
    others = np.logaddexp.reduce(np.where(best, -np.inf, log_p), axis=1, keepdims=True)
    rest = np.where(best, others, np.log1p(-np.exp(np.where(best, -np.inf, log_p))))
    return log_p - rest + np.log(logits.shape[1] - 1)


def fit_weights(outputs: Array, targets: Array, prior: Array) -> Array:
    """Weights, none negative, that make softmax(outputs @ weights) most likely.

    `outputs` is [examples, classes, scorers]. With few examples the weights stay near `prior`,
    which also keeps them finite when no example is wrong.
    """
    outputs = outputs.astype(np.float64)
    true = outputs[np.arange(len(targets)), targets].sum(0)
    weights = np.array(prior, np.float64)
    for _ in range(100):
        p = np.exp(log_softmax(outputs @ weights))
        expected = np.einsum("ec,ecs->es", p, outputs)
        slope = expected.sum(0) - true + _PRIOR_STRENGTH * (weights - prior)
        curvature = np.tensordot(outputs * p[..., None], outputs, ((0, 1), (0, 1)))
        curvature += _PRIOR_STRENGTH * np.eye(len(prior)) - expected.T @ expected
        free = (weights > 0) | (slope < 0)
        step = np.zeros_like(weights)
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], slope[free])
        longest = np.abs(step).max()
        weights = np.maximum(weights - step / max(longest / (1 + weights.max() / 4), 1), 0)
        if longest < 1e-4:
            break
    return weights
