"""M4A and the sound of a video."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from workbench.audio.formats import limits
from workbench.audio.formats.ffmpeg import DecodingError, Frame, Sound, open_sound
from workbench.audio.formats.track import Request, Track
from workbench.audio.recording import BLOCK_FRAMES, Channel
from workbench.core.arrays import Array
from workbench.core.errors import InputError

_LEAST_GAP_S = 0.015  # containers round their times, to 1 ms or so
_USUAL_DELAY_S = 0.25  # a camera starts its sound a little after its picture


def tracks(path: Path, request: Request) -> Iterator[Track]:
    """The first sound track."""
    path.open("rb").close()  # FFmpeg would not say why it cannot
    with open_sound(path) as sound:
        if sound is None or (first := next(sound.frames, None)) is None:
            raise InputError(f"{path}: has no sound track. Choose a file recorded with sound.")
        width = first.samples.shape[1]
        limits.check_decoded(path, sound.duration_s * first.rate_hz * width)
        name = f"{sound.codec.upper()} in {path.suffix[1:].upper()}"
        track = Track(name, [Channel("")] * width, float(first.rate_hz))
        if sound.tracks > 1:
            track.notes.append("It has several sound tracks. The first was read.")
        track.blocks = _decode(path, sound, first, track)
        yield track


def _decode(path: Path, sound: Sound, first: Frame, track: Track) -> Iterator[Array]:
    """The sound at the times that a player gives it, with silence where there is none."""
    rate_hz, width, due_s = first.rate_hz, len(track.channels), sound.video_start_s
    frames, gaps = 0, []
    try:
        for time_s, own_hz, samples in chain([first], sound.frames):
            if (own_hz, samples.shape[1]) != (rate_hz, width):
                raise DecodingError
            late_s = 0.0 if due_s is None or time_s is None else time_s - due_s
            if late_s > _LEAST_GAP_S:
                end = frames + round(late_s * rate_hz)
                limits.check_decoded(path, end * width)
                if frames or late_s > _USUAL_DELAY_S:
                    gaps.append((frames, end))
                for at in range(frames, end, BLOCK_FRAMES):
                    yield np.zeros((min(BLOCK_FRAMES, end - at), width), np.float32)
                frames = end
            due_s = None if time_s is None else time_s + len(samples) / rate_hz
            frames += len(samples)
            yield samples
    except DecodingError:
        track.cut_short()
    else:
        is_estimate = sound.container in ("aac", "amr")
        if not is_estimate and frames / rate_hz < 0.98 * sound.stated_s - 0.2:
            track.cut_short()
    track.channels = [replace(each, gaps=tuple(gaps)) for each in track.channels]
