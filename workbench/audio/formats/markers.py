"""The markers that recorders and editors write into a WAV."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from workbench.audio.formats import wav
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.text import decode

HEARD, DROPOUT = "I heard it", wav.DROPOUT  # the labels of our own recorder's markers
MARK = "mark"  # the column that a region has such a label in


class Marker(NamedTuple):
    start_s: float
    end_s: float  # the start again, for a point
    label: str

    def as_region(self, clip: Clip) -> Clip:
        """Our own marks do not say what a sound is, and so must name no class and no fault."""
        region = replace(clip, label=self.label, start_s=self.start_s, end_s=self.end_s)
        if self.label.startswith((HEARD, DROPOUT)):
            return replace(region, label="", extra=clip.extra | {MARK: self.label})
        return region


def read_markers(path: str | Path) -> list[Marker]:
    """The cue points and regions, in order of time. None if the file is no readable WAV."""
    try:
        info, chunks = wav.read_chunks(Path(path))
    except (InputError, OSError):
        return []
    labels, lengths = {}, {}
    for kind, body in _notes(chunks.get(b"adtl", b"")):
        if kind == b"labl":
            labels[body[:4]] = (decode(body[4:].partition(b"\0")[0]) or "").strip()
        elif kind == b"ltxt":
            lengths[body[:4]] = int.from_bytes(body[4:8], "little")
    cues = chunks.get(b"cue ", b"")[4:]
    points = struct.iter_unpack("<4sI12xI", cues[: len(cues) // 24 * 24])
    # Writers fill in the offset, the position or both.
    starts = sorted((offset or position, key) for key, position, offset in points)
    return [
        Marker(
            start / info.rate_hz,
            min(start + lengths.get(key, 0), info.frames) / info.rate_hz,
            labels.get(key) or "Marker",
        )
        for start, key in starts
        if start < info.frames and info.rate_hz
    ]


def _notes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = 0
    while at + 8 <= len(data):
        kind, size = struct.unpack_from("<4sI", data, at)
        yield kind, data[at + 8 : at + 8 + size]
        at += 8 + size + size % 2
