"""Opening a recording, whatever its format."""

import importlib
import math
import re
import stat
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from workbench.audio.formats import cache, limits, sndfile, takes, text, wav
from workbench.audio.formats.track import Request, Track, as_track, named
from workbench.audio.memory import ArraySource, Stream
from workbench.audio.recording import FileChanged, Recording
from workbench.core.atomic import scratch
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.folders import user_folder
from workbench.core.progress import SILENT, Progress
from workbench.core.source import was_in_memory
from workbench.core.text import open_bytes, read_start, unreadable

# Each reader is the module of that name. A file's first bytes count for more than its suffix.
_SUFFIXES = {
    "sndfile": ".wav .wave .bwf .rf64 .w64 .flac .ogg .oga .opus .mp3 .aif .aiff .aifc"
    " .au .caf .sph",
    "uff": ".uff .unv .uff58 .uff58b .bunv",
    "tdms": ".tdms",
    "mat": ".mat",
    "mdf": ".mf4 .mdf",
    "video": ".m4a .aac .amr .awb .3ga .wma .mp4 .m4v .mov .3gp .mkv .webm .avi .wmv .mts",
    "text": ".csv .tsv .txt .asc .dat .lvm",
}
_READERS = {suffix: name for name, each in _SUFFIXES.items() for suffix in each.split()}
SUFFIXES = tuple(_READERS)
_SOUND_SUFFIXES = frozenset(suffix for suffix, name in _READERS.items() if name != "text")
_SIGNATURES = {
    "wav": rb"(RIFF|RIFX|RF64|BW64)....WAVE",
    "sndfile": rb"fLaC|OggS|FORM",
    "tdms": rb"TDSm",
    "mat": rb"MATLAB \d",
    "mdf": rb"MDF     |UnFinMF ",
    "video": rb"....ftyp|\x1aE\xdf\xa3|RIFF....AVI |#!AMR",
    "uff": rb"\s* -1 *\r?\n +\d+b?( |\r?\n)(?![ \d-]*\.)(?=.*[A-Za-z])",
}
_OTHER_FILES = {
    rb"PK\x03\x04": "a ZIP archive or a workbook. Unpack it, or save the sheet as CSV",
    rb"%PDF": "a PDF document. Choose a recording",
    rb"\x89PNG|\xff\xd8\xff|GIF8": "a picture. Choose a recording",
    rb"SQLite format": "a project or another database. Choose a recording",
    rb"\x00\x05\x16\x07": "a note that macOS keeps beside a file. Choose the file without ._",
    rb'.{0,4}File type = "ooText': "a Praat label file. Import it as labels",
}
_LONG_BYTES = 2 << 20  # of compressed sound: a few minutes
_BEGINNING_FRAMES = 1 << 21


def is_recording(path: str | Path) -> bool:
    """Whether a walk through a folder should take this file. It may still prove unreadable."""
    path = Path(path)
    reader = None if path.name.startswith(".") else _READERS.get(_suffix(path))
    return takes.is_take(path, _SOUND_SUFFIXES) if reader == "text" else reader is not None


def has_sound_suffix(path: Path) -> bool:
    """Whether the name is that of a recording, and could not be a table's."""
    return _READERS.get(_suffix(path), "text") != "text"


def is_manifest(path: str | Path) -> bool:
    """Whether a file that the user has named is meant as a list of recordings.

    One with a wrong header counts, so that the message is about its header.
    """
    path = Path(path)
    if _READERS.get(_suffix(path)) != "text" or text.is_signal(path):
        return False
    try:
        start = read_start(path, 1 << 14).lower()
    except InputError:
        return False  # as a recording, it fails in its own row and the batch goes on
    lines = start.splitlines()
    names = sum(any(suffix in line for suffix in SUFFIXES) for line in lines)
    headed = re.search(r'(^|[,;\t|"]) *file *($|[,;\t|"])', start, re.MULTILINE)
    return bool(headed) or names >= len(lines) / 2 > 0


def open_recording(
    path: str | Path | Clip,
    rate_hz: float | None = None,
    channel: str = "",
    progress: Progress = SILENT,
    *,
    time_column: str = "",
    encoding: str = "",
) -> Recording:
    """Open a recording: the group of channels that has `channel`, or else of a microphone.

    `rate_hz` overrules the file. With neither, `MissingRate` is raised.
    Of a clip, the whole recording is opened as the clip reads it: its file, array or stream.
    A format that cannot be read in place is decoded on the first call, which `progress` can cancel.
    """
    clip = path if isinstance(path, Clip) else Clip(Path(path))
    rate_hz, time_column = rate_hz or clip.rate_hz, time_column or clip.time_column
    if isinstance(source := clip.source, Stream):
        end_s = math.inf if clip.end_s is None else clip.end_s
        recording = source.open(max(end_s * (rate_hz or source.rate_hz), 1), progress)
    elif isinstance(source, ArraySource):
        recording = source.open()
    else:
        request = Request(rate_hz, time_column.strip(), encoding or clip.encoding, progress)
        recording = _open_file(clip.path, request, channel)
    if rate_hz:
        recording.info = replace(recording.info, rate_hz=float(rate_hz), rate_from="the user")
    try:
        limits.check(recording.info)
    except InputError:
        recording.close()
        raise
    return recording


def beginning_of(clip: Clip, seconds: float) -> ArraySource | None:
    """The start of a long compressed sound that has yet to be decoded. Of any other, None."""
    request, blocks = Request(clip.rate_hz, clip.time_column.strip(), clip.encoding), []
    # Whatever is wrong with the file is said when it is opened.
    with suppress(Exception), closing(_tracks(path := clip.path, request)) as tracks:
        is_long = path.stat().st_size > _LONG_BYTES and _reader_name(path) in ("sndfile", "video")
        if not is_long or cache.decoded_path(path, request).exists():
            return None
        track, frames = next(tracks), 0
        rate_hz = clip.rate_hz or track.rate_hz or 0
        wanted = min(round(seconds * rate_hz), _BEGINNING_FRAMES)
        for block in track.blocks:
            blocks.append(block)
            if (frames := frames + len(block)) >= wanted:
                return ArraySource(np.concatenate(blocks)[:wanted], rate_hz, named(track.channels))
    return None


def _open_file(path: Path, request: Request, channel: str) -> Recording:
    try:
        _check_is_file(path)
        recording = None if _is_packed(path) else _open_in_place(path)
        return recording or cache.open_decoded(path, _tracks(path, request), request, channel)
    except (FileNotFoundError, NotADirectoryError) as error:
        if was_in_memory(path):
            raise InputError(
                f"{path.name}: cannot be played or read, as it was in memory, and a saved model "
                "or figure holds no audio. To keep a sound, save it as a file and use that."
            ) from None
        raise FileChanged(
            f"{path}: does not exist. Check the name, and that its drive is connected."
        ) from error
    except OSError as error:
        raise unreadable(path, error) from error


def _check_is_file(path: Path) -> None:
    if "\0" in str(path):
        raise FileNotFoundError
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path}: is a folder or a device, not a file. Choose a recording.")
    if not status.st_size:
        raise InputError(f"{path}: is empty (0 bytes). Record or copy it again.")


def _is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _suffix(path: Path) -> str:
    return (Path(path.stem) if _is_packed(path) else path).suffix.lower()


def _reader_name(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(512)
    for name, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return name
    if b"HEAD acoustics datafile" in head:
        raise InputError(
            f"{path}: is a HEAD acoustics file, which cannot be read. "
            "In ArtemiS, export its time data as WAV or UFF 58."
        )
    for signature, what in _OTHER_FILES.items():
        if re.match(signature, head, re.DOTALL):
            raise InputError(f"{path}: is not a recording but {what}.")
    return _READERS.get(_suffix(path), "sndfile")


def _open_in_place(path: Path) -> Recording | None:
    """The recording, if any part of it can be read exactly without decoding the rest."""
    name = _reader_name(path)
    if name == "wav":
        return wav.open_in_place(path)
    return sndfile.open_in_place(path) if name == "sndfile" else None


def _tracks(path: Path, request: Request) -> Generator[Track]:
    if _is_packed(path):
        yield from _unpacked_tracks(path, request)
    else:
        yield from importlib.import_module(f"{__name__}.{_reader_name(path)}").tracks(path, request)


def _unpacked_tracks(path: Path, request: Request) -> Iterator[Track]:
    with scratch(user_folder("cache"), _suffix(path).removesuffix(".gz")) as plain:
        _unpack(path, plain)
        try:
            if recording := _open_in_place(plain):
                with recording:
                    yield as_track(recording)
            else:
                yield from _tracks(plain, request)
        except InputError as error:
            raise InputError(str(error).replace(str(plain), str(path))) from error


def _unpack(path: Path, plain: Path) -> None:
    with open_bytes(path) as packed, plain.open("wb") as file:
        while block := packed.read(1 << 22):
            if file.tell() + len(block) > limits.MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{path}: unpacks to over the limit of {limits.MAX_UNPACKED_BYTES >> 30} GB. "
                    "Unpack it first."
                )
            file.write(block)
