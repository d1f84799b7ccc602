"""From a stream of samples to a recipe's frame features."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.dsp.filters import Convolver, PreEmphasis, high_pass_response
from workbench.dsp.frames import Framer, Frames
from workbench.engine.features.base import Feature
from workbench.engine.settings import Settings, about

_SILENT_RANGE = 1e-6  # peak to peak; above what resampling leaves of digital silence
_CHUNK_SAMPLES = 1 << 17  # frames are analysed a cacheful at a time


class Audio(Settings, frozen=True):
    """The `[audio]` table of a recipe."""

    rate_hz: Annotated[float, about("Highest sample rate to work at", 100, 384_000)] = 48_000.0
    highpass_hz: Annotated[float, about("High-pass cut-off, or 0 for none", 0, 20_000)] = 0.0
    pre_emphasis: Annotated[float, about("Pre-emphasis coefficient", 0, 1)] = 0.0
    peak_normalise: Annotated[bool, about("Scale each clip to a peak of 1")] = False
    frame_ms: Annotated[float, about("Frame length", 1, 1000)] = 25.0
    step_ms: Annotated[float, about("Step between frames", 0.5, 1000)] = 10.0

    def __post_init__(self) -> None:
        if 0 < self.highpass_hz < 5:
            raise ValueError("`highpass_hz` must be 0 or at least 5")

    def frame_samples(self, rate_hz: float) -> tuple[int, int]:
        """The frame's length and step."""
        length, step = (round(ms * rate_hz / 1000) for ms in (self.frame_ms, self.step_ms))
        return max(length, 2), max(step, 1)


def live_frames(
    blocks: Iterable[Array], rate_hz: float, audio: Audio
) -> Iterator[tuple[Frames, Array]]:
    """Runs of filtered frames with their centres in seconds, leaving out digital silence."""
    filters: list[Callable[[Array], Array]] = []
    if audio.highpass_hz >= 0.45 * rate_hz:
        raise InputError(
            f"The high-pass at {audio.highpass_hz:g} Hz leaves nothing of recordings at "
            f"{rate_hz:g} Hz. Lower audio.highpass_hz."
        )
    if audio.highpass_hz:
        filters.append(Convolver(high_pass_response(audio.highpass_hz, rate_hz)))
    if audio.pre_emphasis:
        filters.append(PreEmphasis(audio.pre_emphasis))
    length, step = audio.frame_samples(rate_hz)
    frame_raw, frame_filtered = Framer(length, step), Framer(length, step)
    done, chunk = 0, max(_CHUNK_SAMPLES // length, 1)
    for block in blocks:
        # Silence is judged before the filters, whose ringing would fill it.
        frames = frame_raw(block)
        live = np.flatnonzero(_varies(frames))
        for apply in filters:
            block = apply(block)
        frames = frame_filtered(block) if filters else frames
        for first in range(0, len(live), chunk):
            rows = live[first : first + chunk]
            unbroken = rows[-1] - rows[0] < len(rows)
            chosen = frames[rows[0] : rows[-1] + 1] if unbroken else frames[rows]
            yield Frames(chosen, rate_hz), ((done + rows) * step + length / 2) / rate_hz
        done += len(frames)


def _varies(frames: Array) -> Array:
    # Two samples settle nearly every frame that has sound.
    varies = np.abs(frames[:, 0] - frames[:, -1]) > _SILENT_RANGE
    doubtful = np.flatnonzero(~varies)
    varies[doubtful] = np.ptp(frames[doubtful], axis=1) > _SILENT_RANGE
    return varies


def frame_features(
    blocks: Iterable[Array], rate_hz: float, audio: Audio, features: Sequence[Feature]
) -> tuple[Array, Array]:
    """Float32 features [frames, n] and frame centres [frames]; both empty if all is silent."""
    if any(feature.takes_whole_clip for feature in features):
        return _with_whole_clip(np.concatenate([*blocks]), rate_hz, audio, features)
    parts: list[list[Array]] = [[] for _ in features]
    times_s = []
    for frames, centres_s in live_frames(blocks, rate_hz, audio):
        times_s.append(centres_s)
        for part, feature in zip(parts, features, strict=True):
            part.append(feature.per_frame(frames))
    if not times_s:
        return np.empty((0, 0), np.float32), np.empty(0)
    finished = [f.finish(np.concatenate(p), rate_hz) for f, p in zip(features, parts, strict=True)]
    centres_s = np.concatenate(times_s)
    return np.hstack([np.empty((len(centres_s), 0)), *finished], dtype=np.float32), centres_s


def _with_whole_clip(
    samples: Array, rate_hz: float, audio: Audio, features: Sequence[Feature]
) -> tuple[Array, Array]:
    """Beside frame features, each frame gets the row of the whole clip's that it lies in."""
    framed = [each for each in features if not each.takes_whole_clip]
    values, times_s = frame_features([samples], rate_hz, audio, framed)
    if not len(times_s):
        return values, times_s
    duration_s, parts = len(samples) / rate_hz, []
    for feature in features:
        if feature.takes_whole_clip:
            rows = feature.finish(feature.per_clip(samples, rate_hz), rate_hz)
            if len(features) == 1:
                return rows, (np.arange(len(rows)) + 0.5) * duration_s / len(rows)
            parts.append(rows[(times_s / duration_s * len(rows)).astype(int)])
        else:
            own, values = np.split(values, [len(feature.all_names())], axis=1)
            parts.append(own)
    return np.hstack(parts), times_s
