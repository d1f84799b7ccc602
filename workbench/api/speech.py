"""Adapting to a device, detection over time, and the mismatch and noise studies."""

from collections.abc import Collection, Sequence
from pathlib import Path

from workbench.api.arguments import ModelLike, RecipeLike, as_model, gather_test, one_clip
from workbench.audio.labels import Region, write_labels
from workbench.core.progress import SILENT, Progress
from workbench.drawing.spec import Plot
from workbench.engine.clips.dataset import Data, Source, Where, gather
from workbench.engine.recognition import adapt as adapting
from workbench.engine.recognition.recipe import Recipe, load_recipe
from workbench.engine.spectra.history import followed
from workbench.engine.speech import mismatch
from workbench.engine.speech import noise as noise_levels
from workbench.engine.speech.curves import cue_curves, feature_curves
from workbench.engine.speech.result import (
    BACKGROUND,
    MISMATCH_RECIPES,
    SHORTEST_S,
    SNRS_DB,
    WINDOW_S,
    MismatchStudy,
    NoiseStudy,
)
from workbench.engine.speech.segments import Segmentation, find_segments
from workbench.plots.slopes import slope_curve_plot
from workbench.plots.speech_time import cue_plot, feature_plot
from workbench.project.model_file import Model

Recipes = RecipeLike | Sequence[RecipeLike]


def adapt(model: ModelLike, data: Data, *, where: Where = (), progress: Progress = SILENT) -> Model:
    """The model, fitted to the device that made these recordings. Their labels are not read."""
    return adapting.adapt(as_model(model), gather(data, where), progress)


def segments(
    model: ModelLike,
    recording: Source,
    *,
    name_with: ModelLike | None = None,
    window_s: float = WINDOW_S,
    shortest_s: float = SHORTEST_S,
    skip: Collection[str] = BACKGROUND,
    progress: Progress = SILENT,
) -> Segmentation:
    """Cut a recording into the model's classes, and name all but those in `skip` by another."""
    namer = None if name_with is None else as_model(name_with)
    clip = one_clip(recording)
    return find_segments(as_model(model), clip, namer, window_s, shortest_s, skip, progress)


def save_segments(
    result: Segmentation, path: str | Path, format: str | None = None, progress: Progress = SILENT
) -> None:
    """Write the segments as labels, in the format that the suffix names unless one is given."""
    regions = [Region(each.start_s, each.end_s, each.text) for each in result.segments]
    write_labels(path, regions, format)


def mismatch_study(
    data: Data,
    recipes: Recipes = MISMATCH_RECIPES,
    *,
    by: str = "condition",
    where: Where = (),
    test: Data = (),
    test_where: Where = (),
    label: str | None = None,
    test_frames: int | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> MismatchStudy:
    """Train in each value of the column `by` and test in each, before and after adapting."""
    clips = gather(data, where, label=label)
    tested = gather_test(data, test, test_where, label)
    return mismatch.mismatch_study(
        clips, _recipes(recipes), by, tested, test_frames, seed, progress
    )


def noise_study(
    data: Data,
    noise: Source,
    recipes: Recipes = "whisper",
    *,
    snrs_db: Sequence[float] = SNRS_DB,
    each_feature: bool = False,
    where: Where = (),
    label: str | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> NoiseStudy:
    """Error with `noise` mixed in at each level. `each_feature` adds each alone, and MFCC."""
    clips = gather(data, where, label=label)
    return noise_levels.noise_study(
        clips, one_clip(noise), _recipes(recipes), snrs_db, each_feature, seed, progress
    )


def entropy_curve(clip: Source, model: Model | None = None, progress: Progress = SILENT) -> Plot:
    """Spectral entropy over time, in four bands. Like the other cues, it uses no model."""
    return cue_plot(cue_curves(one_clip(clip), "entropy", progress), "entropy")


def tilt_curve(clip: Source, model: Model | None = None, progress: Progress = SILENT) -> Plot:
    """The spectral slope over time, and of the whole, as `spectra` gives them."""
    return slope_curve_plot(followed(one_clip(clip), progress))


def flatness_curve(clip: Source, model: Model | None = None, progress: Progress = SILENT) -> Plot:
    """Spectral flatness over time."""
    return cue_plot(cue_curves(one_clip(clip), "flatness", progress), "flatness")


def energy_ratio_curve(
    clip: Source, model: Model | None = None, progress: Progress = SILENT
) -> Plot:
    """The energy above 1 kHz over that below it, over time."""
    return cue_plot(cue_curves(one_clip(clip), "energy ratio", progress), "energy ratio")


def feature_heatmap(clip: Source, model: Model | None = None, progress: Progress = SILENT) -> Plot:
    """A model's frame features over time, or the `whisper` recipe's if it has none."""
    return feature_plot(feature_curves(one_clip(clip), model, progress))


def _recipes(recipes: Recipes) -> list[Recipe]:
    return [*map(load_recipe, [recipes] if isinstance(recipes, str | Path | Recipe) else recipes)]
