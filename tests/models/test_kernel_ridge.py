import numpy as np
import pytest
from scipy.special import logit, softmax
from sklearn.kernel_ridge import KernelRidge

from workbench.models.fusion import fit_weights, log_likelihood_ratios
from workbench.models.kernel_ridge import RIDGE, Ridge, inverse_root, kernel


def reference(points, targets):
    return KernelRidge(alpha=RIDGE, kernel="rbf", gamma=1).fit(points, targets)


def test_predictions_and_held_out_takes_agree_with_refitting_in_scikit_learn():
    random = np.random.default_rng(0)
    points, probes = random.normal(0, 0.3, (2, 301, 10)).astype(np.float32)
    targets, takes = random.random((301, 3), np.float32), random.integers(-3, 9, 301)
    ridge = Ridge(points, targets, takes)
    expected = reference(points, targets).predict(probes)
    assert kernel(probes, points) @ ridge.coefficients == pytest.approx(expected, abs=1e-3)
    held_out = ridge.held_out(probes, takes)
    for take in (-3, 0, 8):
        own = takes == take
        without = reference(points[~own], targets[~own])
        assert (targets - ridge.errors)[own] == pytest.approx(
            without.predict(points[own]), abs=1e-3
        )
        assert held_out[own] == pytest.approx(without.predict(probes[own]), abs=1e-3)


def test_weights_are_those_that_made_the_labels_and_never_negative():
    random = np.random.default_rng(0)
    outputs = random.normal(size=(8000, 4, 3))
    for true, expected in (([2, 0.5, 0], [2, 0.5, 0]), ([0, 0, -1], [0, 0, 0])):
        targets = (outputs @ true + random.gumbel(size=(8000, 4))).argmax(1)
        assert fit_weights(outputs, targets, np.array([10, 2, 2])) == pytest.approx(
            expected, abs=0.08
        )


def test_weights_stay_near_the_prior_when_nothing_is_wrong():
    targets = np.arange(10) % 2
    [weight] = fit_weights(np.eye(2)[targets][..., None], targets, np.array([10.0]))
    assert 10 <= weight < 10.1


def test_likelihood_ratios_are_the_odds_over_the_prior_odds():
    logits = np.random.default_rng(0).normal(0, 3, (20, 5))
    assert log_likelihood_ratios(logits) == pytest.approx(logit(softmax(logits, 1)) - logit(1 / 5))
    assert log_likelihood_ratios(np.array([[900.0, 0.0]])).tolist() == [[900, -900]]


@pytest.mark.parametrize("size", [1, 64, 65, 131, 1000])
def test_the_inverse_root_is_that_of_numpy_however_the_blocks_fall(size):
    points = np.random.default_rng(size).normal(0, 0.3, (size, 10))
    matrix = kernel(points, points) + RIDGE * np.eye(size)
    expected = np.linalg.inv(np.linalg.cholesky(matrix))
    np.testing.assert_allclose(inverse_root(matrix.astype(np.float32)), expected, atol=1e-4)
