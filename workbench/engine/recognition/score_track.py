"""A model's scores along one recording."""

from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Array
from workbench.core.attempts import usable
from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.engine.clips.sound import open_clip
from workbench.engine.methods.base import Example
from workbench.engine.recognition.hearing import in_order
from workbench.engine.recognition.identify import judge, model_examples
from workbench.engine.recognition.recipe import Recipe
from workbench.project.model_file import Model

_BATCH_WINDOWS = 256


@dataclass(frozen=True, eq=False)
class ScoreTrack:
    """Scores [windows, classes] of sliding windows. A silent window's row is NaN."""

    clip: Clip
    model: str
    score_name: str
    classes: tuple[str, ...]
    starts_s: Array
    window_s: float
    scores: Array
    channels: tuple[str, ...] = ()  # on which each window was heard

    @property
    def centres_s(self) -> Array:
        return self.starts_s + self.window_s / 2


def score_over_time(
    model: Model,
    clip: Clip,
    window_s: float = 0.5,
    step_s: float = 0.1,
    max_windows: int | None = None,
    progress: Progress = SILENT,
) -> ScoreTrack:
    """Score each window as a clip. With `max_windows`, a long clip gets longer windows."""
    method = (recipe := Recipe.of(model)).method
    with open_clip(clip, progress) as source:
        start_s, duration_s = source.start_s, source.duration_s
    step_s = max(step_s, duration_s / max_windows) if max_windows else step_s
    window_s = min(max(window_s, step_s), duration_s)
    starts_s = start_s + step_s * np.arange(int((duration_s - window_s) / step_s + 1e-9) + 1)
    whole = None
    if method.uses_frames and all(each.is_framewise for each in recipe.features.values()):
        [whole] = usable(model_examples(model, [clip], progress.part(0, 0.3)), progress)
        progress = progress.part(0.3, 1)

    scores = np.full((len(starts_s), len(model.classes)), np.nan)
    channels = [""] * len(starts_s)
    for first in progress.each(range(0, len(starts_s), _BATCH_WINDOWS), "Scoring"):
        spans = [(float(s), float(s + window_s)) for s in starts_s[first : first + _BATCH_WINDOWS]]
        if whole is None:
            parts = [replace(clip, start_s=start, end_s=end) for start, end in spans]
            windows = model_examples(model, parts, progress.quiet())
        else:
            windows = [_window(whole, span, (start_s, start_s + duration_s)) for span in spans]
        live = {
            first + index: window
            for index, window in enumerate(windows)
            if isinstance(window, Example) and len(window.values)
        }
        for row, found in zip(live, judge(model, [*live.values()], progress.quiet()), strict=True):
            scores[row], channels[row] = [*found.scores.values()], found.channel or ""
    if whole is None and np.isnan(scores).all():
        usable(windows, progress)  # raises the reason
    if len(heard := set(channels) - {""}) == 1:
        clip = replace(clip, channel=heard.pop())
    return ScoreTrack(
        clip,
        model.name,
        method.score_name,
        model.classes,
        starts_s,
        window_s,
        scores,
        tuple(channels),
    )


def _window(whole: Example, span_s: tuple[float, float], whole_s: tuple[float, float]) -> Example:
    """The frames within a span, on each sensor that has any."""
    parts = []
    for each in whole.by_sensor:
        part = each.take(slice(*np.searchsorted(each.times_s, span_s)))
        rows = np.interp(span_s, whole_s, (0, len(each.excess_db))).round().astype(int)
        parts.append(replace(part, excess_db=each.excess_db[slice(*rows)]))
    first, *others = in_order([each for each in parts if len(each.values)]) or parts[:1]
    return replace(first, others=tuple(others))
