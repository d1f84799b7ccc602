"""A span of a recording kept in memory, so that each of its channels does not decode it again."""

from collections.abc import Hashable

from workbench.audio.recording import Recording, Timed
from workbench.core.arrays import Array

_MOST_SAMPLES = 1 << 23


class _Held(Recording):
    def __init__(self, recording: Recording, start: int, stop: int) -> None:
        self.info, self._recording, self._start, self._stop = recording.info, recording, start, stop
        self._samples = recording.read(start, stop)

    @property
    def key(self) -> Hashable:
        return self._recording.key

    def signal(self, channel: str) -> Timed:
        return self._recording.signal(channel)

    def read(self, start: int, stop: int) -> Array:
        if start < self._start or stop > self._stop:
            return self._recording.read(start, stop)
        return self._samples[start - self._start : stop - self._start]


def held(recording: Recording, start: int, stop: int) -> Recording:
    """The recording, with these frames in memory if they are few enough."""
    is_small = (stop - start) * len(recording.info.channels) <= _MOST_SAMPLES
    return _Held(recording, start, stop) if is_small else recording
