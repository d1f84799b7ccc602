"""M4A and the sound of a video, through PyAV."""

from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from workbench.audio.formats import limits
from workbench.audio.formats.extras import import_extra
from workbench.audio.formats.track import Track
from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.errors import InputError

# FFmpeg would also follow a playlist to other files and to the network.
_CONTAINERS = {"format_whitelist": "mov,matroska,avi,asf,aac,mpegts"}


def tracks(path: Path) -> Iterator[Track]:
    """The first sound track."""
    av = import_extra(path, "av", "video", "M4A and video")
    with (
        path.open("rb") as file,
        av.open(file, container_options=_CONTAINERS, metadata_errors="replace") as container,
    ):
        if not container.streams.audio:
            raise InputError(f"{path}: has no sound track. Choose a file recorded with sound.")
        stream = container.streams.audio[0]
        duration_s = (container.duration or 0) / av.time_base
        limits.check_decoded(path, duration_s * stream.rate * stream.channels)
        name = f"{stream.codec_context.name.upper()} in {path.suffix[1:].upper()}"
        track = Track(name, [Channel("")] * stream.channels, float(stream.rate))
        if len(container.streams.audio) > 1:
            track.notes.append("It has several sound tracks. The first was read.")
        track.blocks = _decode(av, stream, track)
        yield track


def _decode(av: ModuleType, stream: Any, track: Track) -> Iterator[Array]:
    to_float = av.AudioResampler("flt", stream.layout, stream.rate)
    stated_s = float((stream.duration or 0) * stream.time_base)
    frames = 0
    try:
        for coded in stream.container.decode(stream):
            for frame in to_float.resample(coded):
                frames += frame.samples
                yield frame.to_ndarray().reshape(-1, len(track.channels))
    except av.FFmpegError:
        track.cut_short()
    else:
        # Bare AAC has only an estimate of its length.
        if stream.container.format.name != "aac" and frames / stream.rate < 0.98 * stated_s - 0.2:
            track.cut_short()
