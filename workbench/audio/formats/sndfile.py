"""FLAC, AIFF, Ogg, Opus, MP3 and the rest of what libsndfile reads."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import soundfile

from workbench.audio.formats import limits
from workbench.audio.formats.stored import WatchedRecording
from workbench.audio.formats.track import CUT_SHORT, Request, Track, named
from workbench.audio.recording import Channel, Recording, RecordingInfo
from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.fingerprint import stamp

# Lossy decoders give other samples after a seek, and their headers' lengths are estimates.
_EXACT_CODINGS = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")
_UNKNOWN_LENGTH = 1 << 62
_SALVAGE_FRAMES = 1 << 12  # a block that fails is lost whole


class _Stream(soundfile.SoundFile):
    """Stops soundfile from seeking after every read, which is slow and makes MP3 click."""

    def seekable(self) -> bool:
        return False

    def take(self, frames: int) -> Array:
        return self.read(frames, "float32", always_2d=True)


class _Overstated(io.BufferedReader):
    """An MP3 that seems longer than it is.

    libsndfile stops at the length that it guesses from the first frame's bit rate, which can be
    40 times too high.
    """

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if (offset, whence) == (0, os.SEEK_END):
            offset = 40 * os.fstat(self.fileno()).st_size
        return super().seek(offset, whence)


class _Sound(WatchedRecording):
    def __init__(self, path: Path, file: _Stream) -> None:
        truncated = _is_cut_short(file)
        notes = (CUT_SHORT,) if truncated else ()
        channels = named([Channel("")] * file.channels)
        info = RecordingInfo(
            path, float(file.samplerate), file.frames, channels, _format(file), notes, truncated
        )
        super().__init__(info, stamp(path))
        self._file = file
        self._position = -1

    def _read(self, start: int, frames: int) -> Array:
        if self._file.closed:
            self._file, self._position = _open(self.info.path), 0
        try:
            if start != self._position:
                self._file.seek(start)
            block = self._file.take(frames)
            if len(block) == frames:
                self._position = start + frames
                return block
        except soundfile.SoundFileError:
            pass
        # A decoder that has failed stays failed, but the rest of the file may be sound.
        self._file.close()
        raise InputError(
            f"{self.info.path}: is damaged between {start / self.info.rate_hz:.1f} s and "
            f"{(start + frames) / self.info.rate_hz:.1f} s. Copy it again from its source."
        )

    def close(self) -> None:
        self._file.close()

    def rest(self) -> None:
        self.close()


def open_in_place(path: Path) -> Recording | None:
    """The recording, unless it is lossy or its last frame is not where its header says."""
    file = _open(path)
    try:
        if file.subtype.startswith(_EXACT_CODINGS) and 0 < file.frames < _UNKNOWN_LENGTH:
            file.seek(file.frames - 1)
            if len(file.take(1)):
                return _Sound(path, file)
    except soundfile.SoundFileError:
        pass
    file.close()
    return None


def tracks(path: Path, request: Request) -> Iterator[Track]:
    """All that can be decoded from the start of the file."""
    with ExitStack() as stack:
        file = stack.enter_context(_open(path))
        stated = file.frames if file.frames < _UNKNOWN_LENGTH else 0
        if file.subtype.startswith("MPEG") and not _counts_its_frames(path):
            stated = 0
            if file.format == "MP3":
                source = stack.enter_context(_Overstated(io.FileIO(path)))
                file = stack.enter_context(_Stream(source))
        if not file.subtype.startswith(_EXACT_CODINGS):  # those are here because they end early
            limits.check_decoded(path, stated * file.channels)
        track = Track(_format(file), [Channel("")] * file.channels, float(file.samplerate))
        track.blocks = _decode(file, stated, track)
        yield track


def _decode(file: _Stream, stated_frames: int, track: Track) -> Iterator[Array]:
    frames, failed = 0, False
    try:
        while len(block := file.take(_SALVAGE_FRAMES)):
            frames += len(block)
            yield block
    except soundfile.SoundFileError:
        failed = True
    if frames < stated_frames or _is_cut_short(file) or (failed and not stated_frames):
        track.cut_short()


def _counts_its_frames(path: Path) -> bool:
    """Whether an MP3 has a Xing header. Without one, its stated length is only an estimate."""
    with path.open("rb") as file:
        head = file.read(10)
        if head.startswith(b"ID3"):
            file.seek(sum(byte << 7 * n for n, byte in enumerate(head[:5:-1])), os.SEEK_CUR)
        return bool(re.search(b"Xing|Info", file.read(64)))


def native_name(path: Path) -> str | bytes:
    """A path as libsndfile takes it, whatever its letters."""
    return str(path) if sys.platform == "win32" else os.fsencode(path)


def _open(path: Path) -> _Stream:
    try:
        return _Stream(native_name(path))
    except (soundfile.SoundFileError, TypeError) as error:  # TypeError is for a name in `.raw`
        raise InputError(
            f"{path}: is not a recording in a format that can be read, or its header is damaged. "
            "Export it as WAV, FLAC, UFF, TDMS, MAT or CSV."
        ) from error


def _format(file: _Stream) -> str:
    return file.format if file.format == "MP3" else f"{file.format}, {file.subtype_info}"


def _is_cut_short(file: _Stream) -> bool:
    """libsndfile reads what there is, and says only in its log that there should be more."""
    log = file.extra_info
    sizes = re.findall(r"(?:SSND|riff|Data Size) *: (\d+) \(should be (\d+)\)", log)
    return "lacks an end-of-stream" in log or any(int(a) > int(b) + 1 for a, b in sizes)
