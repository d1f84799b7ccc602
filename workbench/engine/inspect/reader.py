"""Reading any part of a recording that stays open while it is looked at or heard."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from workbench.audio.recording import FileChanged
from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.fingerprint import Stamp
from workbench.core.progress import SILENT, Progress
from workbench.core.units import reference
from workbench.engine.clips.channels import described, leading, open_channels
from workbench.engine.clips.sound import MAX_SAMPLE, OpenClip

_READ_SAMPLES = 1 << 18
_GLANCES, _GLANCE_FRAMES = 32, 1 << 13


@dataclass(frozen=True)
class Glance:
    """Each channel's mean, and its RMS and peak about that mean, from parts spread over a range."""

    mean: Array
    rms: Array
    peak: Array


class Reader:
    """A clip's whole file. Threads may share it. Between reads, the user may move the file."""

    def __init__(self, clip: Clip, progress: Progress = SILENT) -> None:
        self.clip = clip
        self._recording = open_channels(clip, progress)
        self._lock = threading.Lock()
        self.info = described(self._recording, clip)
        self.channels = self.info.channels
        # How many times its dB reference a stored 1 is, in each channel.
        self.sizes = np.array([each.scale / reference(each.unit).value for each in self.channels])
        self.stamp = self._stamp_now()
        self._recording.rest()

    def source(self, channels: tuple[int, ...]) -> Callable[[int, int], Array]:
        """`read` for these channels."""
        return partial(self.read, channels)

    def read(self, channels: tuple[int, ...], start: int, stop: int) -> Array:
        """Samples [channels, frames] as stored. Zero outside the file and where not finite."""
        samples = np.zeros((len(channels), stop - start), np.float32)
        at = max(start, 0)
        with self._lock:
            step = max(_READ_SAMPLES // len(self.channels), 1)
            try:
                for block in self._recording.blocks(at, stop, step):
                    for row, channel in enumerate(channels):
                        samples[row, at - start : at - start + len(block)] = block[:, channel]
                    at += len(block)
            finally:
                self._recording.rest()
        finite = np.abs(samples) < MAX_SAMPLE
        return samples if finite.all() else np.where(finite, samples, 0)

    def glance(self, start: int, stop: int) -> Glance:
        """A quick look at these frames: all of them if they are few."""
        step = max(_GLANCE_FRAMES, (stop - start) // _GLANCES)
        every = self.source(tuple(range(len(self.channels))))
        parts = [every(at, min(at + _GLANCE_FRAMES, stop)) for at in range(start, stop, step)]
        samples = np.concatenate(parts or [every(start, start + 1)], axis=1)
        mean = samples.mean(axis=1, dtype=np.float64)
        samples -= mean[:, None].astype(np.float32)
        return Glance(mean, samples.std(axis=1).astype(float), np.abs(samples).max(axis=1))

    @cached_property
    def overall(self) -> Glance:
        """A quick look at the whole file."""
        return self.glance(0, self.info.frames)

    def usual_channels(self, clip: Clip) -> tuple[int, ...]:
        """The clip's channel; else a stereo pair; else the loudest sensor. Never a sum."""
        if clip.channel:
            return (self.info.channel_index(clip.channel),)
        rivals = [self.channels.index(each) for each in leading(self.channels)] or [0]
        if len(rivals) <= 2 and len({self.channels[index].unit for index in rivals}) == 1:
            return tuple(rivals)
        return (rivals[np.argmax((self.overall.rms * np.abs(self.sizes))[rivals])],)

    def frames_of(self, clip: Clip) -> tuple[int, int]:
        """The clip's first frame and the one after its last."""
        span = OpenClip(clip, self._recording)
        return span.start, span.stop

    def check_unchanged(self) -> None:
        """Refuse to go on with a file that has gone or been written to since it was opened."""
        if self._stamp_now() != self.stamp:
            raise FileChanged(f"{self.clip.path}: has changed since it was opened. Open it again.")

    def _stamp_now(self) -> Stamp:
        try:
            return self.clip.stamp()
        except OSError as error:
            raise FileChanged(
                f"{self.clip.path}: has been moved, deleted or unplugged. "
                "Put it back, or relink it."
            ) from error

    def close(self) -> None:
        with self._lock:
            self._recording.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
