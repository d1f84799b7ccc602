"""Frame-by-frame values along a recording: the cues to whispered speech, and features."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from workbench.core.arrays import Array
from workbench.core.attempts import usable
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.dsp.features import cues
from workbench.dsp.frames import Frames, usable_band_hz
from workbench.engine.clips.sound import open_clip
from workbench.engine.features.base import Feature
from workbench.engine.features.frames import Audio
from workbench.engine.methods.base import Embedder, FrontEnd
from workbench.engine.recognition.extraction import extract
from workbench.engine.recognition.identify import model_front_end
from workbench.engine.recognition.recipe import load_recipe, method_of
from workbench.project.model_file import Model

Cue = Literal["entropy", "flatness", "energy ratio"]

MAX_COLUMNS = 8000
_FRAMES = Audio(frame_ms=32, step_ms=12.5)
_LEAST_RATE_HZ = 1000
_SPEECH_RATE_HZ = 16_000
_SPLIT_HZ = 1000.0
_ENTROPY_BANDS = 4


@dataclass(frozen=True, eq=False)
class FrameCurves:
    """Values [columns, names] in even columns between two times. Digital silence is NaN."""

    clip: Clip
    names: Sequence[str]
    span_s: tuple[float, float]
    values: Array

    @classmethod
    def of(
        cls, clip: Clip, names: Sequence[str], times_s: Array, values: Array, step_s: float
    ) -> "FrameCurves":
        """From frames, averaged in runs if there are more than a screen or a page could show."""
        frames = np.rint((times_s - times_s[0]) / step_s).astype(int)
        run = int(frames[-1]) // MAX_COLUMNS + 1
        columns, starts, counts = np.unique(frames // run, return_index=True, return_counts=True)
        means = np.full((columns[-1] + 1, values.shape[1]), np.nan, np.float32)
        means[columns] = np.add.reduceat(values, starts) / counts[:, None]
        start_s = float(times_s[0]) - step_s / 2
        return cls(clip, names, (start_s, start_s + len(means) * run * step_s), means)

    @property
    def times_s(self) -> Array:
        """The middle of each column."""
        return np.linspace(*self.span_s, 2 * len(self.values) + 1)[1::2]


class _CueFeature(Feature, frozen=True):
    """A cue over the band that the recorder leaves flat."""

    cue: Cue = "entropy"
    rate_hz: float = _SPEECH_RATE_HZ

    @property
    def split_hz(self) -> float:
        return min(_SPLIT_HZ, self.rate_hz / 4)

    def names(self) -> list[str]:
        top_hz = usable_band_hz(self.rate_hz)
        edges_hz = {
            "entropy": np.linspace(0, top_hz, _ENTROPY_BANDS + 1).tolist(),
            "flatness": [0, top_hz],
            "energy ratio": [0, self.split_hz, top_hz],
        }[self.cue]
        bands = [f"{low:.0f}–{high:.0f} Hz" for low, high in pairwise(edges_hz)]
        return [" over ".join(bands[::-1])] if self.cue == "energy ratio" else bands

    def per_frame(self, frames: Frames) -> Array:
        bins_hz = np.fft.rfftfreq(frames.fft_size, 1 / self.rate_hz)
        flat = int(np.searchsorted(bins_hz, usable_band_hz(self.rate_hz), "right"))
        power = frames.power[:, :flat]
        match self.cue:
            case "entropy":
                return cues.band_entropies(power, _ENTROPY_BANDS)
            case "flatness":
                values = cues.flatness_db(power)
            case "energy ratio":
                values = cues.energy_ratio_db(power, 2 * bins_hz[flat - 1], self.split_hz)
        return values[:, None]


def cue_curves(clip: Clip, cue: Cue, progress: Progress = SILENT) -> FrameCurves:
    """One of the low-audible speech paper's cues, on that paper's frames."""
    rate_hz = highest_rate_hz(clip, _SPEECH_RATE_HZ)
    feature = _CueFeature(cue=cue, rate_hz=rate_hz)
    return _curves(clip, FrontEnd(_FRAMES, (feature,), rate_hz), progress)


def feature_curves(
    clip: Clip, model: Model | None = None, progress: Progress = SILENT
) -> FrameCurves:
    """The model's frame features, or the `whisper` recipe's if it has none."""
    if model and method_of(model).uses_frames:
        return _curves(clip, model_front_end(model), progress)
    recipe = load_recipe("whisper")
    return _curves(clip, recipe.front_end(highest_rate_hz(clip, recipe.audio.rate_hz)), progress)


def highest_rate_hz(clip: Clip, highest_hz: float) -> float:
    """The clip's own rate, or `highest_hz` if that is lower."""
    with open_clip(clip) as source:
        rate_hz = source.info.rate_hz
    if rate_hz < _LEAST_RATE_HZ:
        raise InputError(
            f"{clip.path}: at {rate_hz:g} Hz its frames are too short for this curve. "
            f"Use a recording at {_LEAST_RATE_HZ} Hz or more."
        )
    return min(rate_hz, highest_hz)


def _curves(clip: Clip, front_end: FrontEnd, progress: Progress) -> FrameCurves:
    [example] = usable(extract([clip], Embedder(), front_end, progress), progress)
    step_s = front_end.audio.frame_samples(front_end.rate_hz)[1] / front_end.rate_hz
    return FrameCurves.of(clip, front_end.names, example.times_s, example.values, step_s)
