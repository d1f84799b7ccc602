"""Turning a noisy run of decisions into steady stretches."""

import numpy as np

from workbench.core.arrays import Array


def steady_states(votes: Array, shortest: int) -> Array:
    """The states that disagree least with the votes, in stretches of at least `shortest`.

    A change costs as much as a quarter of that many votes, so a stretch needs a clear majority.
    """
    states, votes = np.unique(votes, return_inverse=True)
    count = len(votes)
    shortest = min(max(shortest, 1), count)
    misses = np.zeros((count + 1, len(states)))  # of each state, before each step
    np.cumsum(votes[:, None] != np.arange(len(states)), axis=0, out=misses[1:])
    # By dynamic programming: the least cost of the votes before each step, and its last stretch.
    least = np.append(0.0, np.full(count, np.inf))
    last = np.zeros((count + 1, 2), int)
    entry, entered = np.full(len(states), np.inf), np.zeros(len(states), int)
    for end in range(shortest, count + 1):
        start = end - shortest
        offer = least[start] + shortest / 4 - misses[start]
        entered[offer < entry] = start
        entry = np.minimum(entry, offer)
        state = (entry + misses[end]).argmin()
        least[end], last[end] = entry[state] + misses[end, state], (entered[state], state)
    path, end = np.empty(count, int), count
    while end:
        start, state = last[end]
        path[start:end], end = state, start
    return states[path]
