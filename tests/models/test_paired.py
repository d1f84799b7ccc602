import numpy as np
import pytest
import scipy.stats

from tests.simulated_trials import UNEVEN, coverage, paired_intervals
from workbench.models.paired import paired_eers, paired_rates


def test_the_interval_of_a_difference_holds_the_truth():
    for intervals in paired_intervals(20, UNEVEN, 0.4, 0.7, (0.25, 0.1), 100):
        assert coverage(intervals, -0.15) >= 0.92
        assert np.mean(intervals[:, 1] < 0) > 0.6  # and is narrow enough to show it


def test_with_independent_trials_it_is_students_paired_interval():
    first, second = np.random.default_rng(0).random((2, 1, 2000)) < [[[0.7]], [[0.8]]]
    expected = scipy.stats.ttest_rel(second[0] * 1.0, first[0] * 1.0).confidence_interval()
    assert paired_rates(first, second, np.arange(2000)).interval == pytest.approx(
        expected, abs=5e-5
    )


def test_copies_of_a_trial_in_its_group_add_no_certainty():
    rng = np.random.default_rng(1)
    is_target, groups = np.arange(400) % 2 == 0, np.arange(400)
    first, second = rng.normal(size=(2, 1, 400)) + is_target * [[[1.5]], [[2.5]]]
    once = paired_eers(first, second, is_target, groups)
    copies = paired_eers(*(np.repeat(each, 5, -1) for each in (first, second, is_target, groups)))
    assert copies.difference == pytest.approx(once.difference)
    assert copies.interval == pytest.approx(once.interval, abs=0.003)


def test_agreement_leaves_doubt_and_four_groups_give_no_interval():
    right = np.ones((1, 40), bool)
    assert paired_rates(right, right, np.arange(40)).interval[1] > 0.04
    assert paired_rates(right, right, np.arange(40) % 4).interval is None
