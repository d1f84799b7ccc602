"""Training, identifying, verifying and evaluating."""

from dataclasses import replace

from workbench.api.arguments import ModelLike, RecipeLike, as_model, gather_test
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.drawing.spec import Plot
from workbench.engine.clips.dataset import Data, SetupLike, Where, gather
from workbench.engine.evaluate import job as evaluating
from workbench.engine.evaluate.result import Evaluation
from workbench.engine.evaluate.score_list import read_score_list
from workbench.engine.recognition import identify as identifying
from workbench.engine.recognition import train as training
from workbench.engine.recognition.identify import (
    Identification,
    Verification,
    check_condition,
    with_threshold,
)
from workbench.engine.recognition.portraits import portraits
from workbench.engine.recognition.recipe import load_recipe, recipe_names
from workbench.engine.recognition.score_track import score_over_time
from workbench.engine.recognition.stored import load_model
from workbench.plots.identification import score_track_plot
from workbench.project.model_file import Model, save_model

__all__ = [
    "evaluate",
    "identify",
    "load_model",
    "load_recipe",
    "portraits",
    "read_score_list",
    "recipe_names",
    "save_model",
    "score_curve",
    "train",
    "verify",
    "with_threshold",
]

_CURVE_WINDOWS = 1500


def train(
    data: Data,
    recipe: RecipeLike = "default",
    *,
    where: Where = (),
    label: str | None = None,
    unknown: Data = (),
    seed: int = 0,
    setup: SetupLike = None,
    channel: str | int | None = None,
    progress: Progress = SILENT,
) -> Model:
    """Train on labelled recordings. `label` names another column; `unknown` is unrelated audio.

    With `channel`, the model learns from that sensor, and uses it on later takes.
    """
    clips = gather(data, where, label=label, setup=setup, channel=channel)
    others = gather(unknown) if unknown else []
    return training.train(
        clips, load_recipe(recipe), others, seed, progress, keep_channel=bool(channel)
    )


def identify(
    model: ModelLike,
    data: Data,
    *,
    where: Where = (),
    setup: SetupLike = None,
    progress: Progress = SILENT,
) -> list[Identification]:
    """Name each recording, in order. A bad one has `error` set, and the rest go on."""
    return identifying.identify(as_model(model), gather(data, where, setup=setup), progress)


def verify(
    model: ModelLike,
    claim: str,
    data: Data,
    *,
    where: Where = (),
    condition: str | None = None,
    setup: SetupLike = None,
    progress: Progress = SILENT,
) -> list[Verification]:
    """Test whether each recording is of the class `claim`, in `condition` if that is known."""
    model = as_model(model)
    if condition:
        check_condition(model, condition, progress)
    clips = [
        replace(clip, condition=condition or clip.condition)
        for clip in gather(data, where, setup=setup)
    ]
    return identifying.verify(model, str(claim), clips, progress)


def evaluate(
    data: Data,
    recipe: RecipeLike = "default",
    *,
    where: Where = (),
    test: Data = (),
    test_where: Where = (),
    label: str | None = None,
    unknown: Data = (),
    seed: int = 0,
    setup: SetupLike = None,
    progress: Progress = SILENT,
) -> Evaluation:
    """Cross-validate, by `fold` if the data has it, or else test on `test`."""
    clips = gather(data, where, label=label, setup=setup)
    tested = gather_test(data, test, test_where, label, setup)
    others = gather(unknown) if unknown else []
    return evaluating.evaluate(clips, load_recipe(recipe), tested, others, seed, progress)


def score_curve(clip: Clip, model: Model | None, progress: Progress = SILENT) -> Plot:
    """Each class's score along a recording."""
    if model is None:
        raise InputError("Scores over time need a model. Train one under Models.")
    track = score_over_time(model, clip, max_windows=_CURVE_WINDOWS, progress=progress)
    return score_track_plot(track)
