"""Opening stored models. Once one has passed these checks, a failure is a fault of the program."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.engine.features.own import FeatureFunction, OwnFeature
from workbench.engine.recognition import device
from workbench.engine.recognition.hearing import STEADY
from workbench.engine.recognition.identify import model_front_end
from workbench.engine.recognition.in_noise import check_moments
from workbench.engine.recognition.own_code import unfitted
from workbench.engine.recognition.portraits import check_portraits
from workbench.engine.recognition.recipe import Recipe, Written, method_of
from workbench.engine.recognition.review import check_review
from workbench.engine.settings import about
from workbench.models.shapes import Misfit, Shapes
from workbench.project import model_file
from workbench.project.model_file import Model


def load_model(path: str | Path) -> Model:
    """Read a `.nwm` file."""
    return checked(model_file.load_model(path))


def opened(
    path: Annotated[Model, about("", read=model_file.load_model)],
    *,
    features: FeatureFunction | None = None,
    classifier: Any = None,
    progress: Progress = SILENT,
) -> Model:
    """Read a `.nwm` file. It holds no code, so give again what you gave to `make_recipe`."""
    model, code = path, dict(getattr(path.recipe, "code", {}))
    if classifier is not None:
        code["model"] = unfitted(classifier)
    if features is not None:
        code["features.own"] = features
    recipe = Recipe.from_dict(Written(model.recipe, code), model.file)
    if code.keys() - recipe.code:
        raise InputError(
            f"{model.file}: was trained without such code. Give only what training had."
        )
    if features is not None and isinstance(own := recipe.features["own"], OwnFeature):
        given = OwnFeature.of(features, (), recipe.audio.rate_hz)
        if not math.isclose(given.test_value, own.test_value, rel_tol=1e-4):
            raise InputError(
                f"{model.file}: was trained with the function {own.function}, which gave other "
                "values than this one. Give that function as it was, or train again."
            )
        code["features.own"] = given.code
    return checked(replace(model, recipe=Written(model.recipe, code) if code else model.recipe))


def checked(model: Model) -> Model:
    """The model, unless its arrays are not those of its recipe."""
    method, front_end = method_of(model), model_front_end(model)
    try:
        method.check(model, front_end)
        device.check(model.arrays, len(front_end.names) if method.uses_frames else 0)
        check_portraits(model)
        check_review(model)
        check_moments(model)
        if STEADY in model.arrays:
            Shapes(model.arrays).of_kind("b", STEADY, len(model.classes))
    except Misfit as error:
        raise InputError(
            f"{model.file or model.name}: this model, from version {model.program_version}, does "
            f"not fit its recipe, as the array {error}. Train it again."
        ) from error
    return model
