"""M4A and the sound of a video, through PyAV."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from workbench.audio.formats import limits
from workbench.audio.formats.extras import import_extra
from workbench.audio.formats.track import Request, Track
from workbench.audio.recording import BLOCK_FRAMES, Channel
from workbench.core.arrays import Array
from workbench.core.errors import InputError

# FFmpeg would also follow a playlist to other files and to the network.
_CONTAINERS = {"format_whitelist": "mov,matroska,avi,asf,aac,mpegts,amr"}
_LEAST_GAP_S = 0.015  # containers round their times, to 1 ms or so
_USUAL_DELAY_S = 0.25  # a camera starts its sound a little after its picture


def tracks(path: Path, request: Request) -> Iterator[Track]:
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
        track.blocks = _decode(av, path, stream, track)
        yield track


def _decode(av: ModuleType, path: Path, stream: Any, track: Track) -> Iterator[Array]:
    """The sound at the times that a player gives it, with silence where there is none."""
    to_float = av.AudioResampler("flt", stream.layout, stream.rate)
    container, width = stream.container, len(track.channels)
    stated_s = float((stream.duration or 0) * stream.time_base)
    due_s = (container.start_time or 0) / av.time_base if container.streams.video else None
    frames, gaps = 0, []
    try:
        for coded in container.decode(stream):
            late_s = 0.0 if None in (due_s, coded.time) else coded.time - due_s
            if late_s > _LEAST_GAP_S:
                end = frames + round(late_s * stream.rate)
                limits.check_decoded(path, end * width)
                if frames or late_s > _USUAL_DELAY_S:
                    gaps.append((frames, end))
                for at in range(frames, end, BLOCK_FRAMES):
                    yield np.zeros((min(BLOCK_FRAMES, end - at), width), np.float32)
                frames = end
            due_s = None if coded.time is None else coded.time + coded.samples / coded.sample_rate
            for frame in to_float.resample(coded):
                frames += frame.samples
                yield frame.to_ndarray().reshape(-1, width)
    except av.FFmpegError:
        track.cut_short()
    else:
        is_estimate = container.format.name in ("aac", "amr")
        if not is_estimate and frames / stream.rate < 0.98 * stated_s - 0.2:
            track.cut_short()
    track.channels = [replace(each, gaps=tuple(gaps)) for each in track.channels]
