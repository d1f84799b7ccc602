from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.models.map_adaptation import adapt_means, cohort_normalise, log_likelihood_ratios
from workbench.models.mixture import Mixture


def test_a_mean_moves_halfway_on_relevance_frames_and_an_unvisited_one_stays():
    background = Mixture(np.array([0.5, 0.5]), np.array([[0.0], [100.0]]), np.ones((2, 1)))
    means = adapt_means(background, np.full((8, 1), 2.0), relevance=8)
    assert means[:, 0] == pytest.approx([1, 100])


@given(seed=st.integers(0, 1000))
def test_fast_ratios_are_those_of_the_whole_mixtures(seed):
    rng = np.random.default_rng(seed)
    background = Mixture(np.full(8, 1 / 8), rng.normal(5, 2, (8, 4)), rng.uniform(0.5, 2, (8, 4)))
    means = background.means + rng.normal(0, 0.2, (3, 8, 4))
    frames = rng.normal(5, 2, (50, 4))
    own = [replace(background, means=each).log_likelihood(frames) for each in means]
    expected = np.array(own).T - background.log_likelihood(frames)[:, None]
    assert log_likelihood_ratios(background, means, frames) == pytest.approx(expected, abs=0.05)


def test_a_wild_frame_has_a_finite_ratio():
    background = Mixture(np.ones(1), np.zeros((1, 2)), np.ones((1, 2)))
    frames = np.array([[1e6, 1e6], [-1e6, -1e6]])
    assert np.isfinite(log_likelihood_ratios(background, np.ones((1, 1, 2)), frames)).all()


def test_a_large_cohort_gives_standard_scores():
    scores = np.random.default_rng(0).normal(-1, 2, (1, 2000))
    expected = (scores - scores.mean()) / scores.std()
    assert cohort_normalise(scores) == pytest.approx(expected, abs=0.03)


@given(scores=st.lists(st.integers(-300, 300), min_size=1, max_size=8))
def test_normalising_keeps_the_winner_for_any_number_of_classes(scores):
    found = cohort_normalise(np.array([scores]) / 10)[0]
    assert np.isfinite(found).all()
    assert scores[found.argmax()] == max(scores)
