"""Reading uncompressed samples straight from a file."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from io import BufferedIOBase

import numpy as np

from workbench.audio.recording import FileChanged, Recording, RecordingInfo
from workbench.core.arrays import Array
from workbench.core.fingerprint import Stamp, stamp


class WatchedRecording(Recording):
    """A recording that refuses to be read once its file has gone or changed."""

    def __init__(self, info: RecordingInfo, opened: Stamp) -> None:
        self.info = info
        self._opened = opened

    @property
    def key(self) -> Hashable:
        return (self.info, self._opened)

    def read(self, start: int, stop: int) -> Array:
        start, stop = max(int(start), 0), min(int(stop), self.info.frames)
        if stop <= start:
            return np.zeros((0, len(self.info.channels)), np.float32)
        try:
            if stamp(self.info.path) == self._opened:
                return self._read(start, stop - start)
            cause = "was changed while it was open. Open it again"
        except (OSError, EOFError):
            cause = "was moved, deleted or unplugged while it was open. Reconnect or relink it"
        raise FileChanged(f"{self.info.path}: {cause}.")

    @abstractmethod
    def _read(self, start: int, frames: int) -> Array:
        """Exactly these frames, which exist."""


@dataclass(frozen=True)
class Plane:
    """Where interleaved samples lie in a file, and how they are coded."""

    offset: int
    channels: int
    coding: str = "<f4"  # byte order, `u`, `i` or `f`, and bytes a sample, as in numpy

    def read(self, file: BufferedIOBase, start: int, frames: int) -> Array:
        """Float32 [frames, channels]. Integers are scaled to a full scale of 1."""
        order, kind, width = self.coding[0], self.coding[1], int(self.coding[2:])
        count = frames * self.channels
        buffer = np.empty(count * width + 16, np.uint8)
        file.seek(self.offset + start * self.channels * width)
        if file.readinto(buffer[8:-8].data) != count * width:
            raise EOFError
        if width in (1, 2, 4, 8):
            stored = buffer[8:-8].view(self.coding)
        else:
            # Read overlapping words with the sample in their top bytes, and shift the rest out.
            word = 4 if width == 3 else 8
            first = 8 - (word - width) * (order == "<")
            stored = np.ndarray(count, f"{order}i{word}", buffer, first, (width,))
            stored = stored >> 8 * (word - width)
        with np.errstate(over="ignore", invalid="ignore"):
            samples = stored.astype(np.float32, copy=False)
        if kind == "u":
            samples -= 128
        if kind != "f":
            samples *= np.float32(2.0 ** (1 - 8 * width))
        return samples.reshape(frames, self.channels)


class StoredRecording(WatchedRecording):
    """Planes of one file, side by side. It owns the file."""

    def __init__(
        self, info: RecordingInfo, opened: Stamp, file: BufferedIOBase, planes: Sequence[Plane]
    ) -> None:
        super().__init__(info, opened)
        self._file = file
        self._planes = planes

    def _read(self, start: int, frames: int) -> Array:
        parts = [plane.read(self._file, start, frames) for plane in self._planes]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def close(self) -> None:
        self._file.close()
