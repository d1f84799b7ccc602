"""Why a model gave its result."""

from pathlib import Path

from workbench.api.arguments import ModelLike, as_model, one_clip
from workbench.api.sound import spectrogram_figure
from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.drawing.spec import Figure
from workbench.engine.clips.dataset import SetupLike
from workbench.engine.explain import job as explaining
from workbench.engine.explain.result import Explanation
from workbench.plots import explain as plots
from workbench.project.model_file import Model

_FRAME_S = 0.016


def explain(
    model: ModelLike,
    recording: str | Path | Clip,
    *,
    examples: int = 5,
    setup: SetupLike = None,
    progress: Progress = SILENT,
) -> Explanation:
    """What a recording resembles, its nearest training examples, and the times and bands."""
    return explaining.explain(as_model(model), one_clip(recording, setup=setup), examples, progress)


def explanation_figure(found: Explanation, progress: Progress = SILENT) -> Figure:
    """An explanation drawn on its sound's spectrogram."""
    frame = round(2 * found.bands.edges[-1] * _FRAME_S)
    fft_size = max(1 << (frame - 1).bit_length(), 64)
    drawn = spectrogram_figure(
        found.examined, scale="mel", fft_size=fft_size, range_db=70, progress=progress
    )
    return plots.explanation_figure(found, drawn.plots[0])


def explain_and_draw(
    model: Model, clip: Clip, progress: Progress = SILENT
) -> tuple[Explanation, Figure]:
    """Both of the above as one job."""
    found = explain(model, clip, progress=progress.part(0, 0.9))
    return found, explanation_figure(found, progress.part(0.9, 1))
