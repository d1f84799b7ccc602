"""A recording's rpm over its sound, to check and to correct it by."""

from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.signals import Signal
from workbench.dsp.frames import frame
from workbench.dsp.rotation.angle import BANDWIDTH
from workbench.dsp.rotation.maps import Map
from workbench.dsp.series import neighbours
from workbench.dsp.spectrum import FLOOR
from workbench.dsp.stft import hann
from workbench.engine.clips.sound import OpenClip, open_clip
from workbench.engine.orders.drives import drives_of
from workbench.engine.signals.kept import kept, whole
from workbench.project.result import Result

TOP_RPM, MULTIPLES = 8000.0, 3
_USUAL_ORDER = 2.0
_SEGMENT_S, _HOP_S, _PADDING = 0.4, 0.05, 4
_MOST_COLUMNS, _MOST_ROWS = 2400, 500
_BACKGROUND_ROWS, _SMOOTHED_COLUMNS = 40, 3  # on either side
_MOST_STEADY = 2.0  # of a steady tone's power over its surroundings, which counts as background


@dataclass(frozen=True, eq=False)
class RpmTrack(Result):
    """`excess` is [times, speeds from 0 to `top_rpm`]: the power over the background's.

    It is the mean over the microphones, and over `order` and its next multiples at that speed.
    """

    clip: Clip
    order: float
    span_s: tuple[float, float]
    top_rpm: float
    excess: Array
    source: str
    rpm: Signal
    likeliest: Signal | None  # if the rpm is from the sound
    points: tuple[tuple[float, float], ...]  # the user's corrections


def rpm_track(clip: Clip, progress: Progress = SILENT) -> RpmTrack:
    """The rpm over a map of the sound, in which the engine shows as a ridge at its speed."""
    (drive,) = drives_of([clip], progress.part(0, 0.7))
    heard, said, vehicle = drive.signals.heard, clip.signals, clip.setup and clip.setup.vehicle
    rpm = heard.rpm if heard else drive.shaft().rpm
    order = said.rpm_from_sound if said else None
    if not isinstance(order, float | int):
        order = (vehicle.firing_order if vehicle else None) or _USUAL_ORDER
    top_rpm = max(TOP_RPM, 1000 * np.ceil(1.1e-3 * np.nanmax(rpm.values, initial=0)))
    top_hz = min(order * top_rpm / 60, BANDWIDTH * drive.rate_hz)
    sound = replace(whole(clip), start_s=clip.start_s, end_s=clip.end_s)
    excess, step_hz = _excess(sound, float(top_hz), progress.part(0.7, 1))
    trace = drive.signals.best_rpm
    return RpmTrack(
        clip,
        order,
        drive.span_s,
        excess.shape[1] * step_hz * 60 / order,
        excess,
        trace.source if trace else "sound",
        rpm,
        heard.likeliest if heard else None,
        said.rpm_at if said and heard else (),
    )


@kept
def _excess(clip: Clip, top_hz: float, progress: Progress) -> tuple[Array, float]:
    """[times, frequencies up to `top_hz`], and the step between those."""
    rate_hz = float(20 * np.ceil(MULTIPLES * top_hz / BANDWIDTH / 20))
    size = round(min(_SEGMENT_S, _MOST_ROWS / _PADDING / top_hz) * rate_hz)
    step_hz = rate_hz / size / _PADDING
    rows = np.outer(np.arange(1, MULTIPLES + 1), np.arange(int(top_hz / step_hz)))
    with open_clip(clip, progress) as source:
        roles = {index: source.info.channels[index].role for index in source.sensors}
        used = [index for index in roles if roles[index] == "microphone"] or list(roles)
        total = np.zeros(())
        for index, share in progress.shares(used):
            power = _spectrogram(source.on(index), rate_hz, size, rows.max() + 1, share)
            usual = np.median(power[np.isfinite(power[:, 0])], axis=0)
            around = np.median(neighbours(usual, _BACKGROUND_ROWS, "edge"), axis=-1)
            # What lies above the recording's band is only rounding.
            background = np.maximum(np.minimum(usual, _MOST_STEADY * around), 1e-9 * usual.max())
            power /= np.maximum(background, FLOOR)
            total = total + sum(_sharp(power[:, each]) for each in rows)
    excess = neighbours(total.T / len(used) / MULTIPLES, _SMOOTHED_COLUMNS, "edge").mean(axis=-1)
    return excess.T.astype(np.float32), step_hz


def _sharp(power: Array) -> Array:
    """Over each moment's own median in bands, so that knocks and louder road noise drop out."""
    bands = np.array_split(power, max(power.shape[1] // (2 * _BACKGROUND_ROWS), 1), axis=1)
    middles = np.cumsum([each.shape[1] for each in bands]) - [each.shape[1] / 2 for each in bands]
    medians = np.column_stack([np.median(each, axis=1) for each in bands])
    rows = np.arange(power.shape[1])
    shares = np.array([np.interp(rows, middles, one) for one in np.eye(len(bands))])
    return power / np.maximum(medians @ shares, FLOOR)


def _spectrogram(
    source: OpenClip, rate_hz: float, size: int, rows: int, progress: Progress
) -> Array:
    hop, start_s = min(round(_HOP_S * rate_hz), size // 2), source.start_s
    columns = int(min(source.duration_s / _HOP_S + 1, _MOST_COLUMNS))
    picture = Map(np.linspace(start_s, start_s + source.duration_s, columns + 1), rows)
    rest, at_s = np.empty(0), start_s + (size - hop) / 2 / rate_hz
    length = source.duration_s * rate_hz
    for block in progress.stream(source.blocks(rate_hz), length, "Drawing the rpm"):
        if len(rest := np.append(rest, block)) >= size:
            segments = frame(rest, size, hop)
            centred = segments - segments.mean(axis=1, keepdims=True)
            power = np.abs(np.fft.rfft(centred * hann(size), _PADDING * size)[:, :rows]) ** 2
            edges_s = at_s + np.arange(len(segments) + 1) * hop / rate_hz
            picture.add(power, np.column_stack([edges_s[:-1], edges_s[1:]]))
            rest, at_s = rest[len(segments) * hop :], edges_s[-1]
    if not picture.frames:
        raise InputError(f"{source.clip.path}: is too short. Give at least {_SEGMENT_S:g} s.")
    return picture.power
