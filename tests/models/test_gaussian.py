import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from workbench.models.gaussian import (
    Gaussians,
    mean_cosine,
    mean_log_likelihood,
    mean_mahalanobis,
    symmetric_kl,
)

both_forms = pytest.mark.parametrize("full", [False, True])


def frame_sets(seed, counts=(300, 200, 300), size=4):
    rng = np.random.default_rng(seed)
    mixes = np.eye(size) + 0.3 * rng.normal(size=(len(counts), size, size))
    return [
        rng.normal(size=(n, size)) @ mix + rng.normal(size=size)
        for n, mix in zip(counts, mixes, strict=True)
    ]


def frozen(gaussians, index):
    return multivariate_normal(gaussians.means[index], gaussians.covariances[index], seed=index)


@both_forms
def test_kl_agrees_with_a_monte_carlo_estimate(full):
    fitted = Gaussians.fit(frame_sets(1), full)
    a, b = frozen(fitted, 0), frozen(fitted, 1)
    ratios = [p.logpdf(x) - q.logpdf(x) for p, q in ((a, b), (b, a)) for x in [p.rvs(200_000)]]
    assert symmetric_kl(fitted, fitted)[0, 1] == pytest.approx(np.mean(ratios) * 2, rel=0.01)


@both_forms
def test_scores_from_moments_equal_those_of_the_frames(full):
    models, sets = Gaussians.fit(frame_sets(2), full), frame_sets(3, (5, 40))
    tests = Gaussians.fit(sets, full)
    likelihoods = [[frozen(models, m).logpdf(x).mean() for m in range(3)] for x in sets]
    np.testing.assert_allclose(mean_log_likelihood(tests, models), likelihoods)
    inverse = np.linalg.inv(frozen(models, 1).cov)
    distances = cdist(sets[0], models.means[1:2], "mahalanobis", VI=inverse)
    assert mean_mahalanobis(tests, models)[0, 1] == pytest.approx(np.mean(distances**2))
    np.testing.assert_allclose(
        mean_cosine(tests, models), 1 - cdist(tests.means, models.means, "cosine")
    )


@given(st.integers(0, 999), st.booleans())
def test_pooling_equals_fitting_the_joined_frames(seed, full):
    sets = frame_sets(seed, (1, 7, 30))
    pooled = Gaussians.fit(sets, full).pooled(np.array([0, 1, 0]))
    joined = Gaussians.fit([np.concatenate(sets[::2]), sets[1]], full)
    np.testing.assert_allclose(pooled.means, joined.means)
    np.testing.assert_allclose(pooled.covariances, joined.covariances)


@given(st.integers(0, 999), st.booleans(), st.floats(-1e5, 1e5), st.floats(0.01, 100))
def test_kl_is_symmetric_and_ignores_offset_and_scale(seed, full, offset, scale):
    sets = frame_sets(seed)
    plain, moved = (
        Gaussians.fit(sets, full),
        Gaussians.fit([x * scale + offset for x in sets], full),
    )
    distances = symmetric_kl(plain, plain)
    np.testing.assert_allclose(distances, distances.T)
    np.testing.assert_allclose(np.diag(distances), 0, atol=1e-6)
    np.testing.assert_allclose(symmetric_kl(moved, moved), distances, rtol=1e-5, atol=1e-6)
