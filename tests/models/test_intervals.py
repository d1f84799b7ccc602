import numpy as np
import pytest

from tests.simulated_trials import UNEVEN, coverage, eer_intervals, rate_intervals
from workbench.models.intervals import counts_interval, fall_interval


def test_a_fall_between_unrelated_trials_has_newcombe_s_interval():
    """His first example (Statistics in Medicine 17, 1998, p. 877): 56 of 70 less 48 of 80."""
    first, second = np.arange(70), np.arange(80)
    found = fall_interval((1 * (first < 56), first), (1 * (second < 48), 70 + second))
    assert found == pytest.approx((0.0524, 0.3339), abs=5e-5)


@pytest.mark.parametrize(("groups", "size"), [(6, 4), (6, 20), (11, 8), (11, UNEVEN), (100, 8)])
def test_the_interval_of_a_rate_holds_the_truth_95_times_in_100(groups, size):
    shares = [
        coverage(rate_intervals(groups, size, correlation, rate, 1000), rate)
        for correlation, rate in [(0, 0.3), (0.1, 0.2), (0.4, 0.35), (0.2, 0.8)]
    ]
    assert 0.93 <= np.mean(shares) <= 0.98
    assert min(shares) >= 0.92 and max(shares) <= 0.99  # 1,000 runs leave a point of chance


@pytest.mark.parametrize(("groups", "size", "correlation"), [(6, 10, 0.2), (30, 4, 0.5)])
def test_so_does_that_of_the_eer(groups, size, correlation):
    assert 0.93 <= coverage(eer_intervals(groups, size, correlation, 0.2, 300), 0.2) <= 0.98


def test_eleven_groups_that_agree_give_about_the_interval_of_resampling_them():
    right, sizes = np.array([19, 18, 20, 17, 19, 18, 16, 20, 19, 18, 18]), np.full(11, 20)
    drawn = np.random.default_rng(0).choice(right, (4000, 11)).mean(axis=1) / 20
    resampled = np.quantile(drawn, [0.025, 0.975])
    assert counts_interval(right, sizes) == pytest.approx(resampled, abs=0.025)


def test_groups_that_fail_whole_count_as_one_trial_each():
    wrong = np.arange(11) < 3
    alone = counts_interval(wrong, np.ones(11))
    assert counts_interval(50 * wrong, np.full(11, 50)) == pytest.approx(alone)


def test_no_errors_still_leave_doubt():
    assert counts_interval(np.zeros(8), np.full(8, 30))[1] > 0.15
    assert counts_interval(np.zeros(0), np.zeros(0)) == (0, 1)
