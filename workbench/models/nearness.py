"""How near a sound is to each class's closest examples.

A regression can give a high output some way beyond its examples. This cannot.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from workbench.core.arrays import Array
from workbench.models.ensemble import Member, telling_rows
from workbench.models.kernel_ridge import kernel
from workbench.models.shapes import Shapes

_NEAREST = 3
_POWER = 0.5  # of the likeness
_PLAINLY_NEAR = 0.75  # examples may be far more alike than this, but a new cut of one is not


@dataclass(frozen=True, eq=False)
class Nearness:
    """The class of each of a member's points, and the nearness of four in five new sounds."""

    labels: Array
    usual: Array

    @classmethod
    def fit(cls, member: Member, labels: Array, takes: Array) -> Self:
        """From the labels and takes of all the rows from which the member's were chosen."""
        labels, takes = labels[member.rows], takes[member.rows]
        likeness = kernel(member.points, member.points) * (takes[:, None] != takes)
        own = _of_nearest(likeness * (labels[:, None] == labels))[telling_rows(labels, takes)]
        return cls(labels, np.array(max(np.quantile(own, 0.2), 0.1) if len(own) else _PLAINLY_NEAR))

    def __call__(self, likeness: Array, count: int) -> Array:
        """[sounds, classes], about 1 for known sounds, from their likeness to the points."""
        by_class = [_of_nearest(likeness[:, self.labels == label]) for label in range(count)]
        return np.stack(by_class, axis=1) / self.usual

    @staticmethod
    def check(shapes: Shapes, points: int) -> None:
        shapes.integers("labels", points)
        shapes.numbers("usual", above=0)


def _of_nearest(likeness: Array) -> Array:
    """The mean over the nearest points of each row, leaving out those with no likeness at all."""
    nearest = np.sort(likeness, axis=1)[:, -_NEAREST:] ** _POWER
    return np.minimum(nearest.sum(1) / np.maximum((nearest > 0).sum(1), 1), _PLAINLY_NEAR)
