"""Maximum a posteriori adaptation of a universal background model, after Reynolds."""

from dataclasses import replace

import numpy as np

from workbench.core.arrays import Array
from workbench.models.mixture import Mixture


def adapt_means(background: Mixture, frames: Array, relevance: float) -> Mixture:
    """Move each mean towards the frames that chose it: halfway when there are `relevance`."""
    shares = background.responsibilities(frames).astype(np.float64)
    counts = shares.sum(axis=0)[:, None]
    means = (shares.T @ frames + relevance * background.means) / (counts + relevance)
    return replace(background, means=means)
