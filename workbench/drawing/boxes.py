"""Box plots from samples."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Array
from workbench.drawing.spec import Boxes, Colour


def boxes(
    samples: Sequence[ArrayLike],
    x: ArrayLike | None = None,
    label: str = "",
    colour: Colour = 0,
    width: float = 0.6,
) -> Boxes:
    """One box for each set of samples, at 0, 1, 2... unless `x` is given.

    Whiskers reach the last samples within 1.5 box lengths. A set with no finite sample has no box.
    """
    stats = np.array([_five_numbers(each) for each in samples]).reshape(-1, 5)
    at = np.arange(len(stats)) if x is None else x
    return Boxes(np.asarray(at, dtype=float), stats, label, colour, width)


def spread(x: float, count: int, width: float = 0.6) -> Array:
    """Places for `count` points scattered evenly across the box at `x`, the first at its middle."""
    golden = (0.5 + 0.618034 * np.arange(count)) % 1
    return x + 0.7 * width * (golden - 0.5)


def _five_numbers(samples: ArrayLike) -> Array:
    values = np.asarray(samples, dtype=float)
    values = values[np.isfinite(values)]
    if not len(values):
        return np.full(5, np.nan)
    low, median, high = np.percentile(values, (25, 50, 75))
    reach = 1.5 * (high - low)
    near = values[(values >= low - reach) & (values <= high + reach)]
    return np.array([near.min(initial=low), low, median, high, near.max(initial=high)])
