"""The largest recordings that we open. docs/limits.md states them."""

from pathlib import Path

from workbench.audio.recording import RecordingInfo
from workbench.core.errors import InputError

MAX_CHANNELS = 256  # at one rate
MAX_TRACKS = 10_000  # in a whole file
MAX_RATE_HZ = 1e9  # oscilloscopes come near it
MAX_HOURS = 1000
MAX_DECODED_BYTES = 8 << 30  # of float32 samples, for formats that are decoded once
MAX_UNPACKED_BYTES = 1 << 30
MAX_LOADED_BYTES = 2 << 30  # of MAT files before version 7.3, which are held in memory


def check(info: RecordingInfo) -> None:
    """Refuse a recording that is empty or past a limit."""
    check_channels(info.path, len(info.channels))
    if not 0 < info.rate_hz <= MAX_RATE_HZ:
        raise InputError(
            f"{info.path}: has a sample rate of {info.rate_hz:g} Hz, outside the limits of 0 to "
            "1 GHz. Correct the rate, or export it again."
        )
    if not info.frames:
        raise InputError(f"{info.path}: holds no samples. Record or copy it again.")
    if info.duration_s > MAX_HOURS * 3600:
        raise InputError(
            f"{info.path}: lasts over the limit of {MAX_HOURS} hours at {info.rate_hz:g} Hz. "
            "Check its rate, or split it."
        )


def check_channels(path: Path, count: int, limit: int = MAX_CHANNELS) -> None:
    """Refuse too many channels, before anything is allocated for them."""
    if count > limit:
        raise InputError(
            f"{path}: has {count} channels, over the limit of {limit}. Export those that you need."
        )


def check_loaded(path: Path, size: int) -> None:
    """Refuse a MAT file that is too large to hold in memory."""
    if size > MAX_LOADED_BYTES:
        raise InputError(
            f"{path}: holds over the limit of {MAX_LOADED_BYTES >> 30} GB. Save it with -v7.3."
        )


def check_decoded(path: Path, samples: float) -> None:
    """Refuse a file that would decode to more than the cache may hold."""
    if samples * 4 > MAX_DECODED_BYTES:
        raise InputError(
            f"{path}: decodes to over the limit of {MAX_DECODED_BYTES >> 30} GB. "
            "Convert it to WAV or FLAC, or split it."
        )
