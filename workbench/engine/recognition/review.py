"""What training's held-out scores say of its own examples: confusions, and doubtful labels."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.core.clip import Clip
from workbench.models.shapes import Shapes
from workbench.project.model_file import Model

_BEST, _LEAD = "held_out_best", "held_out_lead"
_UNSCORED = -1
_CLEAR_SHARE = 0.5  # of the lead that a class's own examples usually have


@dataclass(frozen=True, eq=False)
class Review:
    """The training examples that were scored by a model fitted without them."""

    classes: tuple[str, ...]
    clips: tuple[Clip, ...]
    targets: Array
    best: Array
    leads: Array  # of the closest class over the label's, or over the next if they are the same

    @property
    def clearness(self) -> Array:
        """Each lead over the usual one of the closest class's own examples; NaN if it has none."""
        right, usual = self.best == self.targets, np.full(len(self.classes), np.nan)
        for index in np.unique(self.best[right]):
            usual[index] = max(np.median(self.leads[right & (self.best == index)]), 1e-9)
        return self.leads / usual[self.best]

    @property
    def learned(self) -> Array:
        """Whether most of each example's class is named rightly. If not, no label is to blame."""
        right = np.bincount(self.targets, self.best == self.targets)
        return (2 * right > np.bincount(self.targets))[self.targets]

    @property
    def doubtful(self) -> Array:
        """Which examples of a learned class are taken clearly for another."""
        return (self.best != self.targets) & (self.clearness >= _CLEAR_SHARE) & self.learned


def review_arrays(scores: Array, targets: Array) -> Arrays:
    """What a model keeps of held-out scores [examples, classes], where NaN is no score."""
    rows = np.arange(len(targets))
    scored = (targets >= 0) & np.isfinite(scores[rows, targets]) & (np.isfinite(scores).sum(1) > 1)
    if not scored.any():
        return {}
    values = np.where(np.isfinite(scores), scores, -np.inf)[scored]
    best, leads = np.full(len(rows), _UNSCORED, np.int32), np.zeros(len(rows), np.float32)
    second, first = np.sort(values, axis=1)[:, -2:].T
    best[scored] = values.argmax(axis=1)
    leads[scored] = first - np.minimum(second, scores[rows, targets][scored])
    return {_BEST: best, _LEAD: leads}


def has_review(model: Model) -> bool:
    return _BEST in model.arrays


def check_review(model: Model) -> None:
    """Check what `review_arrays` added to a stored model, if anything."""
    if has_review(model):
        shapes, count = Shapes(model.arrays), len(model.trained_on)
        shapes.integers(_BEST, count, low=_UNSCORED, high=len(model.classes) - 1)
        shapes.numbers(_LEAD, count)
        rows = np.flatnonzero(model.arrays[_BEST] != _UNSCORED)
        labels = {model.trained_on[row].clip.label for row in rows}
        shapes.require(_BEST, bool(labels) and labels <= set(model.classes))


def review(model: Model) -> Review:
    """The review of a model that has one."""
    rows = np.flatnonzero(model.arrays[_BEST] != _UNSCORED)
    clips = tuple(model.trained_on[row].clip for row in rows.tolist())
    indices = {name: index for index, name in enumerate(model.classes)}
    targets = np.array([indices[clip.label] for clip in clips])
    best, leads = (model.arrays[name][rows] for name in (_BEST, _LEAD))
    return Review(model.classes, clips, targets, best, leads)
