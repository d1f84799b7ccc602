"""Recordings that are in no file: an array, and a stream that grows."""

import hashlib
import pickle
import threading
import uuid
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from workbench.audio.recording import Channel, Recording, RecordingInfo
from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.source import Source

MAX_STREAM_BYTES = 4 << 30
_WAIT_S = 0.05  # between two looks at whether the job was cancelled


class InMemory(Recording):
    """Float32 samples [frames, channels] that nobody changes."""

    def __init__(self, info: RecordingInfo, samples: Array, key: Hashable = None) -> None:
        self.info, self._samples, self._key = info, samples, key or object()

    @property
    def key(self) -> Hashable:
        return (self.info, self._key)

    def read(self, start: int, stop: int) -> Array:
        return self._samples[max(int(start), 0) : max(int(stop), 0)].copy()  # the reader's own


class ArraySource(Source):
    """A finished recording, known by its content. It keeps `samples`, which nobody may change."""

    def __init__(
        self, samples: Array, rate_hz: float, channels: Sequence[Channel], name: str = ""
    ) -> None:
        self.rate_hz, self.channels = float(rate_hz), tuple(channels)
        self._samples = np.ascontiguousarray(samples, np.float32)
        digest = hashlib.sha256(ascii((self.rate_hz, self.channels)).encode())
        digest.update(self._samples.ravel().data)
        super().__init__("array", digest.hexdigest()[:32], name)

    def open(self) -> Recording:
        """All its samples."""
        return _opened(self, self._samples)


class Stream(Source):
    """A recording that one thread appends to, and finishes, while others read it.

    A job waits for the end of its clip's span, and so gives what it would on the finished file.
    """

    def __init__(self, rate_hz: float, channels: Sequence[Channel], name: str = "") -> None:
        super().__init__("stream", uuid.uuid4().hex, name)  # what has arrived never changes
        self.rate_hz, self.channels = float(rate_hz), tuple(channels)
        self.frames, self.is_finished = 0, False
        self._buffer = np.empty((0, len(channels)), np.float32)
        self._grown = threading.Condition()

    def append(self, block: Array) -> None:
        """Add a copy of [frames, channels], or of [frames] if there is one channel."""
        block, width = block[:, None] if block.ndim == 1 else block, len(self.channels)
        if self.is_finished or block.shape[1:] != (width,):
            raise ValueError(f"{self.path} takes blocks of {width} channels until it is finished")
        stop, most = self.frames + len(block), MAX_STREAM_BYTES // (4 * width)
        if stop > most:
            raise InputError(
                f"{self.path}: has reached the limit of {MAX_STREAM_BYTES >> 30} GB. Start another."
            )
        buffer = self._buffer
        if stop > len(buffer):  # readers keep the old one
            buffer = np.empty((min(2 * stop, most), width), np.float32)
            buffer[: self.frames] = self._buffer[: self.frames]
        buffer[self.frames : stop] = block
        with self._grown:
            self._buffer, self.frames = buffer, stop
            self._grown.notify_all()

    def finish(self) -> None:
        """Say that no more will come."""
        with self._grown:
            self.is_finished = True
            self._grown.notify_all()

    def open(self, frames: float = np.inf, progress: Progress = SILENT) -> Recording:
        """All that has arrived, once that is at least `frames`, or the stream is finished."""
        with self._grown:
            while self.frames < frames and not self.is_finished:
                progress.check()
                self._grown.wait(_WAIT_S)
            return _opened(self, self._buffer[: self.frames])

    def follow(self, start: int = 0, progress: Progress = SILENT) -> Iterator[Array]:
        """Blocks [frames, channels] as they arrive, until the stream is finished."""
        while (arrived := self.open(start + 1, progress)).info.frames > start:
            yield from arrived.blocks(start)
            start = arrived.info.frames

    def so_far(self) -> ArraySource:
        """What has arrived, as a finished recording of its own."""
        with self._grown:
            samples = self._buffer[: self.frames]
        return ArraySource(samples, self.rate_hz, self.channels, self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        if not self.is_finished:  # another process would take a part for the whole, and cache it
            raise pickle.PicklingError(f"{self.path} is still growing: send its `so_far()`")
        return ArraySource, (self._buffer[: self.frames], self.rate_hz, self.channels, self.name)


def _opened(source: ArraySource | Stream, samples: Array) -> Recording:
    info = RecordingInfo(source.path, source.rate_hz, len(samples), source.channels, source.kind)
    return InMemory(info, samples, source.key)
