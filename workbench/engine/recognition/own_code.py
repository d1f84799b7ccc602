"""Recipes with a user's own feature function or classifier."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench.core.errors import InputError
from workbench.engine.features.frames import Audio
from workbench.engine.features.own import FeatureFunction, OwnFeature
from workbench.engine.methods.estimator import Estimator
from workbench.engine.recognition.recipe import PAPER_RECIPE, Recipe, load_recipe


def make_recipe(
    base: str | Path | Recipe | None = None,
    *,
    features: FeatureFunction | None = None,
    names: Sequence[str] = (),
    classifier: Any = None,
    name: str = "",
) -> Recipe:
    """A recipe like `base`, with your own features, scikit-learn classifier, or both.

    `features(samples, rate_hz)` returns [frames, values], or one list of values for the clip, and
    `names` names them. `base` is `squeak-rattle-gmm` with `features`, and otherwise `default`.
    """
    recipe = load_recipe(base or ("default" if features is None else PAPER_RECIPE))
    parts = [recipe.name, recipe.kind]
    if features is not None:
        own = OwnFeature.of(features, names, recipe.audio.rate_hz)
        recipe = replace(recipe, audio=Audio(recipe.audio.rate_hz), features={"own": own})
        parts[0] = own.function
    if classifier is not None:
        words, code = " ".join(repr(classifier).split()), unfitted(classifier)
        method = Estimator(words, "frames" if recipe.features else "descriptor", code)
        recipe = replace(recipe, kind="scikit-learn", method=method)
        parts[1] = type(classifier).__name__
    if features is not None and not recipe.method.uses_frames:
        raise InputError(
            f"Recipe {recipe.name} has features of its own. Give a classifier too, or start from "
            f"another recipe, such as {PAPER_RECIPE}."
        )
    return replace(recipe, name=name or " + ".join(parts), description="")


def unfitted(classifier: Any) -> Any:
    """A copy of a classifier's settings, which later changes to it leave alone."""
    from sklearn.base import BaseEstimator, clone, is_classifier

    if not (isinstance(classifier, BaseEstimator) and is_classifier(classifier)):
        raise InputError(
            f"classifier cannot be {classifier!r:.60}. Give a scikit-learn classifier, "
            "such as SVC()."
        )
    return clone(classifier)
