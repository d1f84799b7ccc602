"""Why a model gave its result."""

from typing import Annotated

from workbench.api.analysis import Analysis, View
from workbench.api.sound import spectrogram_figure
from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.drawing.spec import Figure
from workbench.engine.explain import job as explaining
from workbench.engine.explain.result import Explanation
from workbench.engine.settings import about
from workbench.plots import explain as plots
from workbench.project.model_file import Model

_FRAME_S = 0.016


def _explain(
    model: Model,
    clip: Clip,
    *,
    examples: Annotated[int, about("How many training examples to list", 0)] = 5,
    progress: Progress = SILENT,
) -> Explanation:
    """What a recording resembles, its nearest training examples, and the times and bands."""
    found = explaining.explain(model, clip, examples, progress)
    for note in found.notes:
        progress.warn(note)
    return found


def explanation_figure(found: Explanation, progress: Progress = SILENT) -> Figure:
    """An explanation drawn on its sound's spectrogram."""
    frame = round(2 * found.bands.edges[-1] * _FRAME_S)
    fft_size = max(1 << (frame - 1).bit_length(), 64)
    drawn = spectrogram_figure(
        found.examined, scale="mel", fft_size=fft_size, range_db=70, progress=progress
    )
    return plots.explanation_figure(found, drawn.plots[0])


explain = Analysis(
    "explain",
    _explain,
    [View("explain", explanation_figure)],
    [plots.explanation_table],
    json=plots.explanation_record,
    about="Say what a recording resembles, and which times and bands show it.",
)
