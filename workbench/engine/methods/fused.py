"""A mixture for each feature and class, whose scores are added with weights from held-out takes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.core.progress import Progress
from workbench.engine.methods.base import IGNORED, Example, FrontEnd, Scores, TrainingSet
from workbench.engine.methods.gmm import Gmm, check_mixtures, pack_mixtures, unpack_mixtures
from workbench.models.fusion import fit_weights
from workbench.models.shapes import Shapes
from workbench.project.model_file import Model

WEIGHTS = "feature_weights"
_WIDTHS, _USUAL = "feature_widths", "feature_usual"
_DOUBT = "feature_doubt"  # how fast a feature loses its say. Models before format 3 have none
_USUAL_MISFIT = 0.2  # of log-likelihood for each value, as another speaker has
_FOLDS = 3


class Fused(Gmm, frozen=True):
    """In one mixture over all features, the one with most values decides, however poor it is.

    That mixture is kept for the heatmaps, and is the whole model where there is one feature.
    """

    score_name: ClassVar[str] = "Weighted log-likelihood"

    def fit(self, data: TrainingSet, progress: Progress) -> Arrays:
        if len(data.front_end.features) == 1:
            return super().fit(data, progress)
        joint, quiet = super().fit(data, progress.part(0, 0.2)), progress.quiet().muted()
        data = data.subset(data.targets != IGNORED)
        arrays = self._fit_each(data, quiet)
        own = self._score_each(arrays, data.examples, quiet)
        # Models with other weights then score on one scale, as the thresholds need.
        usual = own[np.arange(len(own)), data.targets].mean(axis=0)
        weights = self._weights(data, progress.part(0.4, 1))
        return joint | arrays | {WEIGHTS: weights, _USUAL: usual, _DOUBT: np.array(2.0)}

    def score(self, arrays: Arrays, examples: Sequence[Example], progress: Progress) -> Scores:
        if WEIGHTS not in arrays:
            return super().score(arrays, examples, progress)
        scores = self._score_each(arrays, examples, progress) - arrays[_USUAL]
        best = scores.max(axis=1, keepdims=True)
        # A feature that fits no class, as through another device, is also the most sure of itself.
        misfit = np.maximum(-best - _USUAL_MISFIT * arrays[_WIDTHS], 0)
        say = (1 + misfit) ** -arrays.get(_DOUBT, np.array(0.0))
        return Scores((best + say * (scores - best)) @ arrays[WEIGHTS])

    def check(self, model: Model, front_end: FrontEnd) -> None:
        super().check(model, front_end)
        shapes, widths = Shapes(model.arrays), _widths(front_end)
        if len(widths) > 1 or WEIGHTS in shapes:
            shapes.require(_WIDTHS, shapes.integers(_WIDTHS, len(widths)).tolist() == widths)
            shapes.numbers(WEIGHTS, len(widths))
            shapes.numbers(_USUAL, len(widths))
            if _DOUBT in shapes:
                shapes.numbers(_DOUBT, above=0)
            for index, width in enumerate(widths):
                own = Shapes(model.arrays, _prefix(index), n=width)
                check_mixtures(own, len(model.classes), self.covariance == "full")

    def _fit_each(self, data: TrainingSet, progress: Progress) -> Arrays:
        arrays = {_WIDTHS: np.array(_widths(data.front_end))}
        for index, examples in enumerate(_by_feature(data.examples, arrays[_WIDTHS])):
            fitted = super().fit(replace(data, examples=examples), progress)
            arrays |= pack_mixtures(unpack_mixtures(fitted), _prefix(index))
        return arrays

    def _score_each(self, arrays: Arrays, examples: Sequence[Example], progress: Progress) -> Array:
        """Scores [examples, classes, features]."""
        scores = []
        for index, own in enumerate(_by_feature(examples, arrays[_WIDTHS])):
            fitted = pack_mixtures(unpack_mixtures(arrays, _prefix(index)))
            scores.append(super().score(fitted, own, progress.quiet()).values)
        return np.stack(scores, axis=2)

    def _weights(self, data: TrainingSet, progress: Progress) -> Array:
        """Weights with a mean of 1, which are equal where nothing can be held out."""
        folds, quiet, scores, targets = _runs(data), progress.quiet().muted(), [], []
        for fold in progress.each(range(_FOLDS), "Training"):
            rest, rows = data.subset(folds != fold), np.flatnonzero(folds == fold).tolist()
            if rows and len(rest.classes) == len(data.classes) > 1:
                tested = [data.examples[row] for row in rows]
                scores.append(self._score_each(self._fit_each(rest, quiet), tested, quiet))
                targets += data.targets[rows].tolist()
        equal = np.ones(len(data.front_end.features))
        if not scores:
            return equal
        weights = fusion_weights(np.concatenate(scores), np.array(targets))
        return weights / weights.mean() if weights.any() else equal


def fusion_weights(scores: Array, targets: Array) -> Array:
    """A weight for each feature, from held-out scores [examples, classes, features].

    Each is first calibrated alone, and the joint fit starts from their mean. Where all are nearly
    always right, as on one speaker, it then stays there, and does not favour one by chance.
    """
    count = scores.shape[2]
    alone = np.concatenate(
        [fit_weights(scores[..., [f]], targets, np.ones(1)) for f in range(count)]
    )
    return alone * fit_weights(scores * alone, targets, np.full(count, 1 / count))


def _runs(data: TrainingSet) -> Array:
    """Folds of neighbouring takes in each class, or of its clips where a class has one take."""
    takes = data.takes if min(data.take_counts()) > 1 else np.arange(len(data.takes))
    folds: dict[int, int] = {}
    for index in range(len(data.classes)):
        own = dict.fromkeys(takes[data.targets == index].tolist())
        for place, take in enumerate(own):
            folds.setdefault(take, _FOLDS * place // len(own))
    return np.array([folds[take] for take in takes.tolist()])


def _by_feature(examples: Sequence[Example], widths: Array) -> list[list[Example]]:
    ends = np.cumsum(widths)
    return [
        [replace(each, values=each.values[:, start:end]) for each in examples]
        for start, end in zip(ends - widths, ends, strict=True)
    ]


def _widths(front_end: FrontEnd) -> list[int]:
    return [len(feature.all_names()) for feature in front_end.features]


def _prefix(index: int) -> str:
    return f"feature_{index}_"
