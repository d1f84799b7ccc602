"""A kernel ridge classifier of long vectors, such as a texture or what an encoder gives."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.models.ensemble import telling_rows
from workbench.models.fusion import fit_weights
from workbench.models.kernel_ridge import Ridge, kernel
from workbench.models.sampling import in_turns
from workbench.models.shapes import Shapes

MAX_ROWS = 2000  # each is stored whole
_OUTLYING = 5.0  # deviations
_RADIUS = 0.7  # the usual distance of a point from the centre
_RIDGE = 0.05
_USUAL_WEIGHT, _LEAST_USUAL = 8.0, 0.2


@dataclass(frozen=True, eq=False)
class Probe:
    """It compares vectors after standardising each of their values."""

    centre: Array
    spread: Array
    points: Array
    coefficients: Array
    weight: Array  # from outputs to calibrated logits
    usual: Array  # the output that four in five new known sounds reach

    @classmethod
    def fit(cls, vectors: Array, labels: Array, takes: Array, seed: int = 0) -> Self:
        rows = in_turns(labels, seed)[:MAX_ROWS]
        vectors, labels, takes = vectors[rows], labels[rows], takes[rows]
        centre, spread = vectors.mean(0), vectors.std(0) + 1e-4
        points = _placed(vectors, centre, spread).astype(np.float16)
        targets = (labels[:, None] == np.arange(labels.max() + 1)).astype(np.float32)
        ridge = Ridge(points.astype(np.float32), targets, takes, _RIDGE)
        telling = telling_rows(labels, takes)
        held_out = (targets - ridge.errors)[telling, :, None]
        (weight,) = fit_weights(held_out, labels[telling], np.array([_USUAL_WEIGHT]))
        usual = np.quantile(held_out.max(1), 0.2) if telling.any() else 0
        usual = np.array(max(usual, _LEAST_USUAL))
        return cls(centre, spread, points, ridge.coefficients, np.array(weight), usual)

    def predict(self, vectors: Array) -> Array:
        """[vectors, classes]: about 1 among a class's examples, and 0 far from them."""
        points = _placed(vectors, self.centre, self.spread)
        return kernel(points, self.points.astype(np.float32)) @ self.coefficients

    @classmethod
    def of(cls, arrays: Arrays, prefix: str) -> Self:
        return cls(*(arrays[prefix + each.name] for each in fields(cls)))

    @staticmethod
    def check(shapes: Shapes) -> None:
        """Check stored arrays, against the sizes `values` and `classes`."""
        shapes.numbers("centre", "values")
        shapes.numbers("spread", "values", above=0)
        shapes.numbers("points", "rows", "values")
        shapes.numbers("coefficients", "rows", "classes")
        shapes.numbers("weight")
        shapes.numbers("usual", above=0)


def _placed(vectors: Array, centre: Array, spread: Array) -> Array:
    scaled = np.clip((vectors - centre) / spread, -_OUTLYING, _OUTLYING)
    return scaled * (_RADIUS / len(centre) ** 0.5)
