"""Any scikit-learn classifier, on one vector for each clip.

A fitted classifier can be stored only as a pickle, which is code. So a model holds the training
vectors, and the classifier is fitted to them again, with the same seed, when it is loaded.
"""

import hashlib
import threading
from collections.abc import Hashable, Sequence
from typing import Any, Literal

import numpy as np
from cachetools import LRUCache, cached

from workbench.core.arrays import Array, Arrays
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.dsp.descriptor.describe import CHARACTER_VALUES, likeness
from workbench.engine.methods.base import (
    IGNORED,
    Embedder,
    Example,
    FrontEnd,
    Method,
    Scores,
    TrainingSet,
)
from workbench.engine.methods.descriptor import DescriptorEmbedder
from workbench.models.fusion import log_likelihood_ratios
from workbench.models.shapes import Shapes
from workbench.project.model_file import Model

_LEAST_PROBABILITY = 1e-12
_TESTED = 32  # training vectors, whose scores tell one classifier from another


class Estimator(Method, frozen=True):
    """Its classifier sees standardised vectors. Familiarity is likeness to the nearest of them."""

    classifier: str = ""  # in words
    embedding: Literal["frames", "descriptor"] = "frames"
    code: Any = None

    @property
    def embedder(self) -> Embedder:
        return Embedder() if self.embedding == "frames" else DescriptorEmbedder()

    def fit(self, data: TrainingSet, progress: Progress) -> Arrays:
        known = data.subset(data.targets != IGNORED)
        vectors = self._vectors(known.examples)
        centre, spread = vectors.mean(axis=0), vectors.std(axis=0)
        spread[spread <= 1e-6 * np.abs(centre)] = 1  # a value that never varies
        arrays = {
            "centre": centre,
            "spread": spread,
            "points": (vectors - centre) / spread,
            "labels": known.targets,
            "seed": np.array(data.seed),
        }
        return arrays | {"test_scores": self._test_scores(arrays)}

    def score(self, arrays: Arrays, examples: Sequence[Example], progress: Progress) -> Scores:
        return self._scores(arrays, (self._vectors(examples) - arrays["centre"]) / arrays["spread"])

    def check(self, model: Model, front_end: FrontEnd) -> None:
        size = 2 * len(front_end.names) if self.uses_frames else CHARACTER_VALUES
        shapes, count = Shapes(model.arrays), len(model.classes)
        shapes.numbers("centre", size)
        shapes.numbers("spread", size, above=0)
        points = shapes.numbers("points", "clips", size)
        shapes.require("labels", {*shapes.integers("labels", "clips")} == {*range(count)})
        shapes.integers("seed")
        stored = shapes.numbers("test_scores", len(points[:_TESTED]), count)
        if not np.allclose(self._test_scores(model.arrays), stored, rtol=0.01, atol=0.01):
            raise InputError(
                f"{model.file}: this classifier does not give the model's scores. "
                f"Give the one that it was trained with: {self.classifier}."
            )

    def _vectors(self, examples: Sequence[Example]) -> Array:
        return np.array([*map(self.embedder.vector, examples)], np.float64)

    def _test_scores(self, arrays: Arrays) -> Array:
        return self._scores(arrays, arrays["points"][:_TESTED]).values

    def _scores(self, arrays: Arrays, points: Array) -> Scores:
        familiarity = likeness(points, arrays["points"]).max(axis=1)
        if not arrays["labels"].any():  # with one class there is nothing to classify
            return Scores(familiarity[:, None], familiarity)
        try:
            fitted = _fitted(self.code, arrays["points"], arrays["labels"], int(arrays["seed"]))
            values, probabilities = _outputs(fitted, points)
        except ValueError as error:
            raise InputError(
                f"{self.classifier} failed on {len(arrays['points'])} training clips. "
                f"Add takes, or change its settings. It says: {error}"
            ) from error
        return Scores(values, familiarity, probabilities)


def _outputs(fitted: Any, points: Array) -> tuple[Array, Array | None]:
    """Scores [points, classes] from the most that the classifier tells, and any probabilities."""
    if hasattr(fitted, "predict_proba"):
        chances = fitted.predict_proba(points)
        return log_likelihood_ratios(np.log(np.maximum(chances, _LEAST_PROBABILITY))), chances
    if hasattr(fitted, "decision_function"):
        values = fitted.decision_function(points)
        return np.c_[-values, values] if values.ndim == 1 else values, None
    return np.equal.outer(fitted.predict(points), fitted.classes_).astype(float), None


def _key(classifier: Any, points: Array, labels: Array, seed: int) -> Hashable:
    return classifier, seed, hashlib.sha256(points.tobytes() + labels.tobytes()).digest()


@cached(LRUCache(16), key=_key, lock=threading.Lock())
def _fitted(classifier: Any, points: Array, labels: Array, seed: int) -> Any:
    from sklearn.base import clone

    settings = classifier.get_params()
    fixed = {k: seed for k, v in settings.items() if k.endswith("random_state") and v is None}
    # A score for each pair of classes would be taken for a score for each class.
    fixed |= {k: "ovr" for k in settings if k.endswith("decision_function_shape")}
    return clone(classifier).set_params(**fixed).fit(points.copy(), labels)
