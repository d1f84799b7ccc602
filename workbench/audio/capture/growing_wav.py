"""A WAV that is whole at every moment while it is being recorded.

Its markers stand before the samples, in room that is taken at the start, so they need none on a
full disk. At 4 GB the header becomes RF64's (EBU Tech 3306), in room kept for that.
"""

import html
import os
import struct
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from workbench.audio.formats.markers import Marker
from workbench.audio.formats.wav import EXTENSIBLE, FLOAT
from workbench.core.arrays import Array
from workbench.core.errors import InputError

MOST_FRAMES = 0xFFFFFFFF  # that a marker can count: 24 hours at 48 kHz
MOST_RIFF_BYTES = 0xFFFFFFFE
MOST_MARKERS = 1000
_LABEL_BYTES = 47
_MARKER_ROOM = 128 * MOST_MARKERS
_FLOAT_GUID = struct.pack("<I", FLOAT) + bytes.fromhex("00001000800000aa00389b71")
_SYNC_S = 0.5


class GrowingWav:
    """A new file of float32 samples, which holds what any converter gives without rounding."""

    def __init__(self, path: Path, rate_hz: int, names: Sequence[str]) -> None:
        self.frames, self._rate_hz, self._frame_bytes = 0, rate_hz, 4 * len(names)
        described = _format(rate_hz, len(names)) + _chunk(b"iXML", _track_list(names))
        self._markers_at = len(self._sizes(0)) + len(described)
        self._samples_at = self._markers_at + _MARKER_ROOM + 8
        self._closed = threading.Event()
        try:
            self._file = path.open("xb", buffering=0)
        except FileExistsError:
            raise already_there(path) from None
        except OSError as error:
            raise _unwritable(path, error) from error
        try:
            room = _chunk(b"JUNK", bytes(_MARKER_ROOM - 8))
            self._put(0, self._sizes(self._samples_at) + described + room + _chunk(b"data", b""))
        except OSError as error:
            self._file.close()
            path.unlink(missing_ok=True)
            raise _unwritable(path, error) from error
        self._syncer = threading.Thread(target=self._sync, daemon=True)
        self._syncer.start()

    def append(self, block: Array) -> None:
        """Add [frames, channels]. After an OSError, the file still holds every earlier block."""
        self._put(self._end, block.astype("<f4", copy=False).tobytes())
        self.frames += len(block)
        self._state_sizes()

    def set_markers(self, markers: Sequence[Marker]) -> None:
        """Replace the file's markers with the first `MOST_MARKERS` of these."""
        points, notes = [], []
        for key, (start_s, end_s, label) in enumerate(markers[:MOST_MARKERS], 1):
            start, stop = (round(each * self._rate_hz) for each in (start_s, end_s))
            points.append(struct.pack("<II4s8xI", key, start, b"data", start))
            text = label.encode()[:_LABEL_BYTES] + b"\0"
            notes.append(_chunk(b"labl", struct.pack("<I", key) + text))
            if stop > start:
                notes.append(_chunk(b"ltxt", struct.pack("<II4s8x", key, stop - start, b"rgn ")))
        used = _chunk(b"cue ", struct.pack("<I", len(points)) + b"".join(points))
        used += _chunk(b"LIST", b"adtl" + b"".join(notes))
        used += struct.pack("<4sI", b"JUNK", _MARKER_ROOM - len(used) - 8)
        # Readers pass over the whole room until its first 8 bytes say otherwise.
        self._put(self._markers_at, struct.pack("<4sI", b"JUNK", _MARKER_ROOM - 8))
        self._put(self._markers_at + 8, used[8:])
        self._put(self._markers_at, used[:8])

    def close(self) -> None:
        """Cut off what a failed write left. It raises nothing, as the disk may be gone."""
        self._closed.set()
        with suppress(OSError):
            self._file.truncate(self._end)
            self._state_sizes()
        self._syncer.join()
        with suppress(OSError), self._file:
            os.fsync(self._file.fileno())

    @property
    def _end(self) -> int:
        return self._samples_at + self.frames * self._frame_bytes

    def _state_sizes(self) -> None:
        is_long = self._end - 8 > MOST_RIFF_BYTES
        self._put(0, self._sizes(self._end))
        size = 0xFFFFFFFF if is_long else self.frames * self._frame_bytes
        self._put(self._samples_at - 4, struct.pack("<I", size))

    def _sizes(self, file_bytes: int) -> bytes:
        if file_bytes - 8 <= MOST_RIFF_BYTES:
            head = struct.pack("<4sI4s", b"RIFF", max(file_bytes - 8, 0), b"WAVE")
            return head + _chunk(b"JUNK", bytes(28))
        sizes = struct.pack("<QQQI", file_bytes - 8, file_bytes - self._samples_at, self.frames, 0)
        return b"RF64\xff\xff\xff\xffWAVE" + _chunk(b"ds64", sizes)

    def _put(self, offset: int, data: bytes) -> None:
        self._file.seek(offset)
        rest = memoryview(data)
        while rest:
            rest = rest[self._file.write(rest) :]

    def _sync(self) -> None:
        """Against a loss of power. It has a thread, since a slow disk may take seconds."""
        with suppress(OSError):
            while not self._closed.wait(_SYNC_S):
                os.fsync(self._file.fileno())


def already_there(path: Path) -> InputError:
    """The refusal to record over a file."""
    return InputError(f"{path}: is already there, and is never recorded over. Give a new name.")


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(
        f"{path}: cannot be written ({error.strerror or error}). "
        "Choose a folder that exists and has room."
    )


def _chunk(name: bytes, body: bytes) -> bytes:
    return struct.pack("<4sI", name, len(body)) + body + bytes(len(body) % 2)


def _format(rate_hz: int, channels: int) -> bytes:
    form = struct.pack("<HIIHH", channels, rate_hz, 4 * channels * rate_hz, 4 * channels, 32)
    if channels <= 2:
        return _chunk(b"fmt ", struct.pack("<H", FLOAT) + form + bytes(2))
    more = struct.pack("<HHI", 22, 32, 0) + _FLOAT_GUID
    return _chunk(b"fmt ", struct.pack("<H", EXTENSIBLE) + form + more)


def _track_list(names: Sequence[str]) -> bytes:
    tracks = "".join(
        f"<TRACK><CHANNEL_INDEX>{number}</CHANNEL_INDEX><INTERLEAVE_INDEX>{number}"
        f"</INTERLEAVE_INDEX><NAME>{html.escape(name)}</NAME></TRACK>"
        for number, name in enumerate(names, 1)
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?><BWFXML><TRACK_LIST>'
        f"<TRACK_COUNT>{len(names)}</TRACK_COUNT>{tracks}</TRACK_LIST></BWFXML>"
    ).encode()
