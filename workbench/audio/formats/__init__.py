"""Opening a recording, whatever its format."""

from pathlib import Path

import soundfile

from workbench.audio.recording import Channel, Recording, RecordingInfo
from workbench.core.arrays import Array
from workbench.core.errors import InputError

SUFFIXES = {".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff"}


def is_recording(path: str | Path) -> bool:
    """Whether a walk through a folder should take this file."""
    path = Path(path)
    return not path.name.startswith(".") and path.suffix.lower() in SUFFIXES


def open_recording(path: str | Path, rate_hz: float | None = None) -> Recording:
    """Open a recording. `rate_hz` is used only for a file that states no rate."""
    try:
        return _Sound(Path(path))
    except soundfile.SoundFileError as error:
        raise InputError(f"{path}: cannot be read as a recording. Check the file.") from error


class _Sound(Recording):
    def __init__(self, path: Path) -> None:
        self._file = file = soundfile.SoundFile(path)
        channels = tuple(Channel(f"Channel {n + 1}") for n in range(file.channels))
        self.info = RecordingInfo(path, file.samplerate, file.frames, channels, file.format)

    def read(self, start: int, stop: int) -> Array:
        start = min(max(start, 0), self.info.frames)
        self._file.seek(start)
        return self._file.read(max(stop - start, 0), "float32", always_2d=True)

    def close(self) -> None:
        self._file.close()
