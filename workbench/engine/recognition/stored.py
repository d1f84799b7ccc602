"""Opening stored models. Once one has passed these checks, a failure is a fault of the program."""

from pathlib import Path

from workbench.core.errors import InputError
from workbench.engine.recognition import device
from workbench.engine.recognition.hearing import STEADY
from workbench.engine.recognition.identify import model_front_end
from workbench.engine.recognition.portraits import check_portraits
from workbench.engine.recognition.recipe import method_of
from workbench.models.shapes import Misfit, Shapes
from workbench.project import model_file
from workbench.project.model_file import Model


def load_model(path: str | Path) -> Model:
    """Read a `.nwm` file."""
    return checked(model_file.load_model(path))


def checked(model: Model) -> Model:
    """The model, unless its arrays are not those of its recipe."""
    front_end = model_front_end(model)
    try:
        method_of(model).check(model, front_end)
        device.check(model.arrays, len(front_end.names))
        check_portraits(model)
        if STEADY in model.arrays:
            Shapes(model.arrays).of_kind("b", STEADY, len(model.classes))
    except Misfit as error:
        raise InputError(
            f"{model.file or model.name}: this model, from version {model.program_version}, does "
            f"not fit its recipe, as the array {error}. Train it again."
        ) from error
    return model
