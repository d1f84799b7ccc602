"""Drawing evenly from several kinds."""

import numpy as np

from workbench.core.arrays import Array


def in_turns(kinds: Array, seed: int) -> Array:
    """The indices in a random order whose every beginning is even over the kinds."""
    shuffled = np.random.default_rng(seed).permutation(len(kinds))
    order = np.argsort(kinds[shuffled], kind="stable")
    ranks = np.arange(len(order)) - np.searchsorted(kinds[shuffled][order], kinds[shuffled][order])
    return shuffled[order][np.argsort(ranks, kind="stable")]
