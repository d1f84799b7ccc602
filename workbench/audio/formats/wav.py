"""WAV in all its forms. We read the header ourselves: recorders leave its sizes wrong."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from workbench.audio.formats import limits, sndfile
from workbench.audio.formats.stored import Plane, StoredRecording
from workbench.audio.formats.track import CUT_SHORT, Request, Track
from workbench.audio.formats.wav_metadata import describe_channels
from workbench.audio.recording import Recording, RecordingInfo
from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.fingerprint import stamp

PCM, FLOAT, EXTENSIBLE = 1, 3, 0xFFFE
_WRAP = 1 << 32
_KEPT_CHUNKS = (b"fmt ", b"ds64", b"bext", b"iXML", b"cue ")
_MAX_CHUNKS = 1000
_MAX_CHUNK_BYTES = 1 << 20
_STRAY_BYTES = 512  # copying and tagging leave up to this much after the samples
_CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")
REPAIRED = "The header's length is wrong or unfinished. All the samples in the file were read."
DROPOUT = "Dropout"  # how the label starts where our recorder missed samples
DROPPED = "Samples were lost while it was recorded. Its markers show where."


@dataclass(frozen=True)
class _Header:
    info: RecordingInfo
    plane: Plane | None  # None when the samples are compressed
    understated: bool  # there are more samples than the header states
    chunks: dict[bytes, bytes]


class _InPlace(StoredRecording):
    def _read(self, start: int, frames: int) -> Array:
        if self._file.closed:
            self._file = self.info.path.open("rb")
        return super()._read(start, frames)

    def rest(self) -> None:
        self.close()


def open_in_place(path: Path) -> Recording | None:
    """The recording, unless its samples are compressed."""
    opened = stamp(path)
    header = _read_header(path, opened[0])
    if header.plane is None:
        return None
    return _InPlace(header.info, opened, path.open("rb"), [header.plane])


def read_chunks(path: Path) -> tuple[RecordingInfo, dict[bytes, bytes]]:
    """The description, and the chunks of metadata by name."""
    header = _read_header(path, stamp(path)[0])
    return header.info, header.chunks


def tracks(path: Path, request: Request) -> Iterator[Track]:
    """A compressed WAV: libsndfile's samples, with the header's names and calibration."""
    header = _read_header(path, stamp(path)[0])
    info = header.info
    if header.understated:
        raise InputError(
            f"{path}: is a compressed WAV whose header states too small a data size, as after a "
            "loss of power. Repair it with the recorder's software."
        )
    for track in sndfile.tracks(path, request):
        if len(track.channels) == len(info.channels):
            track.channels = info.channels
        track.truncated = info.truncated
        track.notes += info.notes
        yield track


def _read_header(path: Path, file_bytes: int) -> _Header:
    with path.open("rb") as file:
        riff = file.read(12)
        order = ">" if riff.startswith(b"RIFX") else "<"
        chunks: dict[bytes, bytes] = {}
        stated = _walk(file, order, chunks)
        offset = file.tell()
        if stated is None:
            raise _damaged(path, "no samples follow it")
        if stated == _WRAP - 1 and len(chunks.get(b"ds64", b"")) >= 16:
            stated = struct.unpack_from("<Q", chunks[b"ds64"], 8)[0]
        size, notes = _true_size(file, order, stated, file_bytes - offset)
        file.seek(offset + size)
        tail = file.read(min(_MAX_CHUNK_BYTES, file_bytes - offset - size))
        padding = size % 2 if tail.startswith(b"\0") else 0
        file.seek(offset + size + padding)
        _walk(file, order, chunks)
    channels, rate_hz, frame_bytes, coding = _sample_format(path, order, chunks.get(b"fmt ", b""))
    described, remarks = describe_channels(channels, chunks, tail)
    if f"\0{DROPOUT}".encode() in chunks.get(b"adtl", b""):
        notes.append(DROPPED)
    kind = "float" if "f" in coding else "PCM"
    name = f"{'RF64' if b'ds64' in chunks else 'WAV'}, {8 * frame_bytes // channels} bit {kind}"
    info = RecordingInfo(path, float(rate_hz), size // max(frame_bytes, 1), described, name)
    info = replace(info, notes=(*notes, *remarks), truncated=CUT_SHORT in notes)
    return _Header(info, Plane(offset, channels, coding) if coding else None, size > stated, chunks)


def _walk(file: BinaryIO, order: str, chunks: dict[bytes, bytes]) -> int | None:
    """Collect the chunks that we use, up to the start of the samples. Gives their stated size."""
    for _ in range(_MAX_CHUNKS):
        if len(head := file.read(8)) < 8:
            break
        name, size = struct.unpack(f"{order}4sI", head)
        if name == b"data":
            return size
        end = file.tell() + size
        if name in _KEPT_CHUNKS:
            chunks.setdefault(name, file.read(min(size, _MAX_CHUNK_BYTES)))
        elif name == b"LIST" and size >= 4 and file.read(4) == b"adtl":
            chunks.setdefault(b"adtl", file.read(min(size - 4, _MAX_CHUNK_BYTES)))
        file.seek(end)
        # Some writers leave out the byte that pads a chunk to an even length.
        if size % 2 and _CHUNK_NAME.match(file.read(4)):
            file.seek(end)
        else:
            file.seek(end + size % 2)
    return None


def _true_size(file: BinaryIO, order: str, stated: int, left: int) -> tuple[int, list[str]]:
    """How many of the `left` bytes that follow are samples, and what to tell the user."""
    offset = file.tell()
    if stated > left:
        # A writer that cannot go back states nearly 2 or 4 GB, and has lost nothing.
        streamed = 0 < -stated % (_WRAP // 2) <= 1 << 16 and stated < _WRAP
        return left, [REPAIRED if streamed else CUT_SHORT]
    size = stated + (left - stated) // _WRAP * _WRAP  # sizes wrap at 4 GB
    file.seek(offset + size)
    after = file.read(9)
    rest = left - size
    if (size and rest <= _STRAY_BYTES) or not rest or _starts_metadata(after, order, rest):
        return size, [] if size == stated else [REPAIRED]
    return left, [REPAIRED]


def _starts_metadata(after: bytes, order: str, rest: int) -> bool:
    for head in (after[:8], after[1:]):  # without and with a pad byte
        if head.startswith((b"ID3", b"APETAG", b"LIST", b"iXML", b"bext")):
            return True
        if len(head) == 8 and _CHUNK_NAME.match(head):
            return struct.unpack_from(f"{order}I", head, 4)[0] <= rest
    return False


def _sample_format(path: Path, order: str, chunk: bytes) -> tuple[int, int, int, str]:
    """Channels, rate, bytes a frame, and the coding as `Plane` takes it (empty if compressed)."""
    if len(chunk) < 16:
        raise _damaged(path, "it does not say how the samples are stored")
    tag, channels, rate_hz, _, frame_bytes, bits = struct.unpack_from(f"{order}HHIIHH", chunk)
    if tag == EXTENSIBLE and len(chunk) >= 28:
        tag = struct.unpack_from(f"{order}I", chunk, 24)[0]
    if not channels:
        raise _damaged(path, "it states 0 channels")
    limits.check_channels(path, channels)
    if tag not in (PCM, FLOAT):
        return channels, rate_hz, frame_bytes, ""
    width = -(-bits // 8)
    if frame_bytes == 4 * channels and width == 3:  # 24 bits in 32
        width = 4
    if width not in ((4, 8) if tag == FLOAT else range(1, 9)):
        raise _damaged(path, f"it states {bits} bits a sample")
    integer = "u" if width == 1 else "i"
    kind = "f" if tag == FLOAT else integer
    return channels, rate_hz, width * channels, f"{order}{kind}{width}"


def _damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path}: has a damaged WAV header: {cause}. Copy or export it again.")
