import warnings

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from workbench.core.errors import Cancelled
from workbench.core.progress import Progress
from workbench.models.em import fit_mixture
from workbench.models.mixture import correlation


def blobs(seed=0, count=3000):
    rng = np.random.default_rng(seed)
    centres, mixing = rng.normal(0, 2, (4, 5)), rng.normal(0, 0.7, (4, 5, 5)) + np.eye(5)
    which = rng.integers(4, size=count)
    return centres[which] + np.einsum("nij,nj->ni", mixing[which], rng.normal(size=(count, 5)))


@pytest.mark.parametrize("full", [False, True])
def test_em_agrees_with_scikit_learn_from_an_equal_start(full):
    from sklearn.mixture import GaussianMixture

    frames = blobs()
    start = fit_mixture(frames, 4, full=full, iterations=0)
    ours = fit_mixture(
        frames, 4, full=full, start=start, iterations=12, tolerance=0, variance_floor=1e-9
    )
    theirs = GaussianMixture(
        4,
        covariance_type="full" if full else "diag",
        max_iter=12,
        tol=0,
        reg_covar=1e-9,
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=np.linalg.inv(start.covariances) if full else 1 / start.covariances,
    )
    with warnings.catch_warnings(action="ignore"):  # that it has not converged
        theirs.fit(frames)
    np.testing.assert_allclose(ours.weights, theirs.weights_, atol=1e-4)
    np.testing.assert_allclose(ours.means, theirs.means_, atol=1e-3)
    np.testing.assert_allclose(ours.covariances, theirs.covariances_, atol=2e-3)
    np.testing.assert_allclose(ours.log_likelihood(frames), theirs.score_samples(frames), atol=1e-2)


@pytest.mark.parametrize("full", [False, True])
def test_the_density_is_scipys(full):
    frames = blobs(1)
    mixture = fit_mixture(frames, 3, full=full)
    parts = zip(mixture.weights, mixture.means, mixture.matrices, strict=True)
    density = sum(w * scipy.stats.multivariate_normal(m, c).pdf(frames) for w, m, c in parts)
    np.testing.assert_allclose(mixture.log_likelihood(frames), np.log(density), atol=1e-3)


@given(st.integers(0, 1000), st.booleans())
def test_no_iteration_lowers_the_likelihood(seed, full):
    frames = blobs(seed, 400)
    fits = [fit_mixture(frames, 3, full=full, iterations=n, seed=seed) for n in (1, 3, 9)]
    assert np.diff([each.log_likelihood(frames).mean() for each in fits]).min() > -1e-3


def test_the_whole_mixture_has_the_moments_of_its_data():
    frames = blobs(2)
    mixture = fit_mixture(frames, 4, full=True, variance_floor=1e-9)
    np.testing.assert_allclose(mixture.mean, frames.mean(axis=0), atol=1e-4)
    np.testing.assert_allclose(correlation(mixture.covariance), np.corrcoef(frames.T), atol=1e-4)
    assert np.abs(np.triu(fit_mixture(frames, 4).covariance, 1)).max() > 0.5


def test_a_large_mean_in_float32_does_not_spoil_the_variance():
    frames = np.random.default_rng(0).normal(30_000, 0.1**0.5, (20_000, 3)).astype(np.float32)
    assert fit_mixture(frames, 1).variances == pytest.approx(0.1, rel=0.05)


@pytest.mark.parametrize("full", [False, True])
def test_repeated_frames_and_constant_features_give_finite_scores(full):
    frames = np.repeat([[0.0, 1, 5], [1, 2, 5]], 50, axis=0)
    assert np.isfinite(fit_mixture(frames, 6, full=full).log_likelihood(frames + 1)).all()


def test_the_seed_decides_the_result():
    first, again, other = (fit_mixture(blobs(), 9, seed=seed).means for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_cancel_stops_it():
    seen = []
    progress = Progress(lambda *_: seen.append(1), is_cancelled=lambda: len(seen) >= 2)
    with pytest.raises(Cancelled):
        fit_mixture(blobs(), 4, tolerance=0, progress=progress)
    assert len(seen) == 2
