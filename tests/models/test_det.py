from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.shared import shared
from workbench.engine.evaluate.score_list import read_score_list
from workbench.models.det import Det, area_under_roc, error_bound
from workbench.models.intervals import eer_interval, rate_interval

tied_scores = st.lists(st.integers(-6, 6).map(float), min_size=1, max_size=40)


def det_of(targets, nontargets):
    return Det(np.sort(targets), np.sort(nontargets))


def published(name):
    return read_score_list(shared(f"reference/scores/{name}"))


def test_published_figures():
    overlapping, separable = published("bob/nonsep.csv").det, published("bob/linsep.csv").det
    assert overlapping.eer == pytest.approx(0.116363636363636)
    assert overlapping.cllr == pytest.approx(3.61833, abs=1e-5)
    assert (separable.eer, separable.min_cllr) == (0, 0)
    assert separable.cllr == pytest.approx(1.2097942129)
    # The published minCllr breaks ties in the system's favour.
    favoured = Det(overlapping.targets + 1e-9, overlapping.nontargets)
    assert favoured.min_cllr == pytest.approx(0.33736, abs=1e-5)
    spoofing = published("asvspoof2019/RawGAT_ST_mul_scores.txt.gz").det
    assert (len(spoofing.targets), len(spoofing.nontargets)) == (7355, 63882)
    assert spoofing.eer == pytest.approx(0.0106, abs=2e-4)


def test_published_error_counts_with_nan_scores_left_out():
    development = published("bob/dev-1.txt")
    assert development.unscored == 54
    assert development.det.errors(-8.025286e-03) == (28, 31)
    assert published("bob/test-1.txt").det.errors(-8.025286e-03) == (29, 27)


def test_two_gaussians_give_the_analytic_figures():
    noise = np.array([NormalDist().inv_cdf(p) for p in (np.arange(20_000) + 0.5) / 20_000])
    det = det_of(2 + 2 * noise, -2 + 2 * noise)  # true log-likelihood ratios for d' = 2
    assert det.eer == pytest.approx(NormalDist().cdf(-1), abs=2e-4)
    assert det.eer_threshold == pytest.approx(0, abs=1e-3)
    assert det.min_cllr == pytest.approx(det.cllr, abs=2e-3)
    assert area_under_roc(det) == pytest.approx(NormalDist().cdf(2**0.5), abs=1e-4)


@given(tied_scores, tied_scores, st.floats(0.01, 0.99))
def test_metrics_agree_with_brute_force(targets, nontargets, prior):
    from sklearn.isotonic import IsotonicRegression

    det = det_of(targets, nontargets)
    miss, false_alarm = det.rates(np.arange(-6.0, 8))

    def least_cost(p):
        return (p * miss + (1 - p) * false_alarm).min()

    assert det.min_dcf(prior) == pytest.approx(least_cost(prior) / min(prior, 1 - prior))
    assert det.eer == pytest.approx(max(map(least_cost, np.linspace(0, 1, 1001))), abs=1e-3)
    truth = np.repeat([True, False], [len(targets), len(nontargets)])
    weights = np.where(truth, 1 / len(targets), 1 / len(nontargets))
    best = (
        IsotonicRegression().fit(targets + nontargets, truth, weights).predict(targets + nontargets)
    )
    assert det.min_cllr == pytest.approx(-weights @ np.log2(np.where(truth, best, 1 - best)) / 2)


def test_intervals():
    wilson = rate_interval(np.arange(263) < 81, np.arange(263))
    assert wilson == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe, 1998
    assert error_bound(0, 20) == pytest.approx(0.14, abs=0.002)


@pytest.mark.parametrize(("errors", "trials"), [(0, 1), (0, 10**6), (0.2, 9), (3, 60), (400, 500)])
def test_the_error_bound_is_the_beta_quantile(errors, trials):
    from scipy.stats import beta

    exact = beta.ppf(0.95, errors + 1, trials - errors)
    assert error_bound(errors, trials) == pytest.approx(exact, rel=1e-4)


def test_copies_of_a_take_do_not_narrow_the_eer_interval():
    rng = np.random.default_rng(0)
    is_target = np.eye(4, dtype=bool)[rng.integers(4, size=200)]
    scores, takes = rng.normal(2 * is_target), np.arange(200)
    low, high = eer_interval(scores, is_target, takes)
    assert low < Det.of(scores, is_target).eer < high < low + 0.12
    copied = [np.repeat(each, 10, axis=0) for each in (scores, is_target, takes)]
    assert eer_interval(*copied) == pytest.approx((low, high), abs=0.01)


def test_a_few_takes_give_no_eer_interval():
    scores, is_target = np.random.default_rng(0).normal(size=400), np.arange(400) % 2 == 0
    assert eer_interval(scores, is_target, np.arange(400) // 100) is None
