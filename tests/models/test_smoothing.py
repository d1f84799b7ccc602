from itertools import groupby, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from workbench.models.smoothing import steady_states


def lengths(states):
    return [len(list(run)) for _, run in groupby(states)]


def test_a_blip_goes_and_a_real_change_keeps_its_place():
    votes = np.array([7] * 6 + [2] + [7] * 5 + [-1] * 9)
    assert steady_states(votes, 5).tolist() == [7] * 12 + [-1] * 9


@given(votes=st.lists(st.integers(0, 2), min_size=1, max_size=7), shortest=st.integers(1, 8))
def test_no_allowed_path_costs_less(votes, shortest):
    least = min(shortest, len(votes))

    def cost(states):
        return np.sum(np.array(states) != votes) + len(lengths(states)) * least / 4

    allowed = [p for p in product(set(votes), repeat=len(votes)) if min(lengths(p)) >= least]
    found = steady_states(np.array(votes), shortest)
    assert min(lengths(found)) >= least
    assert cost(found) == min(map(cost, allowed))
