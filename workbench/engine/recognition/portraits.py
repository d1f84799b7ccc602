"""Each class of a model as a Gaussian mixture, to be drawn as heatmaps."""

from dataclasses import dataclass, field

import numpy as np

from workbench.core.arrays import Arrays
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.engine.methods.base import Example, TrainingSet
from workbench.engine.methods.fused import WEIGHTS
from workbench.engine.methods.gmm import check_mixtures, unpack_mixtures
from workbench.engine.recognition.extraction import extract
from workbench.engine.recognition.recipe import PAPER_RECIPE, Recipe, load_recipe
from workbench.models.mixture import Mixture
from workbench.models.shapes import Shapes
from workbench.project.model_file import Model

_PREFIX = "portrait_"
_CLIPS_PER_CLASS = 12
_SETTINGS = {"model.components": 8, "model.iterations": 15}


@dataclass(frozen=True)
class Portraits:
    """A mixture for each class, over named features."""

    model_name: str
    classes: tuple[str, ...]
    features: list[str] = field(repr=False)
    mixtures: list[Mixture] = field(repr=False)
    decides: bool  # whether the model scores with these mixtures, or they only describe its data


def portraits(model: Model) -> Portraits:
    """The model's own mixtures, or those that were fitted beside it."""
    recipe = Recipe.of(model)
    own = recipe.method.mixtures(model.arrays)
    if own is not None:
        names = recipe.front_end(model.rate_hz).names
        return Portraits(model.name, model.classes, names, own, WEIGHTS not in model.arrays)
    if f"{_PREFIX}sizes" not in model.arrays:
        raise InputError("This model's takes were too short for heatmaps. Train on longer ones.")
    names = model.arrays[f"{_PREFIX}features"].tolist()
    return Portraits(
        model.name, model.classes, names, unpack_mixtures(model.arrays, _PREFIX), False
    )


def check_portraits(model: Model) -> None:
    """Check what `fit_portraits` added to a stored model, if anything."""
    if "sizes" in (shapes := Shapes(model.arrays, _PREFIX)):
        shapes.of_kind("U", "features", "n")
        check_mixtures(shapes, len(model.classes))


def fit_portraits(data: TrainingSet, progress: Progress) -> Arrays:
    """Small mixtures of the paper's features, for a method that has no mixtures of its own."""
    recipe = load_recipe(PAPER_RECIPE).changed(_SETTINGS)
    front_end = recipe.front_end(data.front_end.rate_hz, data.front_end.unit)
    rng = np.random.default_rng(data.seed)
    rows = [
        row
        for target in range(len(data.classes))
        for row in rng.permutation(np.flatnonzero(data.targets == target))[:_CLIPS_PER_CLASS]
    ]
    quiet = progress.quiet().muted()
    found = extract(
        [data.examples[row].clip for row in rows], recipe.method.embedder, front_end, quiet
    )
    kept = {row: each for row, each in zip(rows, found, strict=True) if isinstance(each, Example)}
    targets = data.targets[list(kept)]
    if len(set(targets)) < len(data.classes):
        return {}
    sample = TrainingSet([*kept.values()], targets, targets, data.classes, front_end, data.seed)
    arrays = recipe.method.fit(sample, quiet) | {"features": np.array(front_end.names)}
    return {_PREFIX + name: array for name, array in arrays.items()}
