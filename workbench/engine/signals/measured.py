"""The signals that a recording holds itself: tachos, slow channels and a bus's values."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from workbench.audio.logs import meaning
from workbench.audio.logs.log import in_order
from workbench.audio.recording import Channel, Recording
from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.progress import Progress
from workbench.core.signals import Signal
from workbench.dsp.blocks import rechunk
from workbench.dsp.rotation.tacho import Tacho, shaft_from_tacho
from workbench.engine.clips.channels import described, open_channels
from workbench.engine.clips.sound import channels_of
from workbench.engine.signals.result import Trace

_STEP_S = 0.01  # a faster channel is kept as its means over this time
_PLAIN_RPM = (100, 30_000)  # a curve with no unit is in rpm if its peak is in this range
_LAGS_S = np.linspace(-1, 1, 41)  # a log that is a little late would make 60 teeth seem 59
_AGREES, _LEAST_AGREEMENT, _LEAST_MOMENTS = 0.04, 0.7, 5
_PULSE_GROUPS = (1, 12)  # fine teeth are too uneven to be timed one by one
_PULSE_RATE_S = 120  # enough to compare with a log; each pulse is kept meanwhile


@dataclass(frozen=True)
class Held:
    """A channel that is no sensor, and where its file holds it."""

    channel: Channel
    number: int | None  # from 1; None if it has no fixed rate


@dataclass(frozen=True)
class Contents:
    duration_s: float
    start_s: float  # of the sound, on the file's clock
    held: tuple[Held, ...]


def contents_of(clip: Clip, progress: Progress) -> Contents:
    """The length of a whole recording's sound, and the channels beside it. None is read yet."""
    with open_channels(clip, progress) as recording:
        info = described(recording, clip)
    channels = channels_of(clip, progress) if info.groups else info.channels
    held = [
        Held(each, number)
        for number, each in enumerate(channels, 1)
        if not each.is_sensor and each.role != "ignore"
    ]
    rows = clip.setup.channels if clip.setup else ()
    said = {row.name.casefold(): row for row in rows if not row.number}
    for each in info.timed:
        row = said.get(each.name.casefold())
        if row and row.unit:
            each = replace(each, unit=row.unit, scale=(row.per_fs or 1.0) / each.scale)
        else:
            each = replace(each, scale=1.0)  # `Recording.signal` applies the file's own
        role = (row and row.role) or meaning.role_of(each.name, unit_of(each))
        held += [Held(replace(each, role=role), None)] * (role in ("rpm", "speed", "signal"))
    return Contents(info.duration_s, info.start_s, tuple(held))


def unit_of(channel: Channel) -> str:
    """Its unit, or the one at the end of its name. Empty if it has none."""
    if channel.unit not in ("", "FS"):
        return channel.unit
    return meaning.name_and_unit(channel.name)[1] if channel.full_scale is None else ""


def channel_trace(clip: Clip, held: Held, sound_start_s: float, progress: Progress) -> Trace:
    """A channel of values, in rpm or km/h if that is what it holds and its scale is known."""
    channel, unit = held.channel, unit_of(held.channel)
    if held.number is None:
        with open_channels(clip, progress) as recording:
            times_s, values = recording.signal(channel.name)
        signal = in_order(clip.path, channel.name, times_s, values * channel.scale)
    else:
        with _opened(clip, held, progress) as (recording, blocks):
            info = recording.info
            signal = _means(blocks, info.rate_hz, channel).shifted(info.start_s - sound_start_s)
    return converted(Trace(channel.name, channel.role or "signal", unit, signal, "channel"))


def converted(trace: Trace) -> Trace:
    """In rpm or km/h, if its role is such and its unit is known. Direction is dropped."""
    values = trace.signal.values
    if trace.role == "rpm":
        peak = np.nanmax(np.abs(values), initial=0)
        is_plain = not trace.unit and _PLAIN_RPM[0] < peak < _PLAIN_RPM[1]
        factor, unit = meaning.rpm_per(trace.unit) or float(is_plain), "rpm"
    elif trace.role == "speed":
        values = np.where(values == -1, np.nan, values)  # what phones log with no fix
        factor, unit = meaning.kmh_per(trace.unit) or 0.0, "km/h"
    else:
        return trace
    if not factor:
        return trace
    return replace(trace, unit=unit, signal=Signal(trace.signal.times_s, np.abs(values) * factor))


def read_tacho(
    clip: Clip, held: Held, sound_start_s: float, pulses_per_rev: float, progress: Progress
) -> Tacho:
    """A tacho's shaft, on the sound's clock."""
    with _opened(clip, held, progress) as (recording, blocks):
        tacho = shaft_from_tacho(blocks, recording.info.rate_hz, pulses_per_rev)
    rpm = tacho.shaft.rpm.shifted(recording.info.start_s - sound_start_s)
    return replace(tacho, shaft=replace(tacho.shaft, rpm=rpm))


def pulse_rate(
    clip: Clip, held: Held, sound_start_s: float, from_s: float, progress: Progress
) -> Signal:
    """A tacho's pulses a minute, for the first two minutes from `from_s` in which it has any."""
    with open_channels(replace(clip, channel=str(held.number)), progress) as recording:
        info = recording.info
        column, length = info.channel_index(str(held.number)), round(_PULSE_RATE_S * info.rate_hz)
        late_s = info.start_s - sound_start_s
        for start in range(max(round((from_s - late_s) * info.rate_hz), 0), info.frames, length):
            rates = []
            for group in _PULSE_GROUPS:
                blocks = progress.stream(recording.blocks(start, start + length), length)
                rpm = shaft_from_tacho(
                    (b[:, column] for b in blocks), info.rate_hz, group
                ).shaft.rpm
                rates.append(Signal(rpm.times_s, rpm.values * group))
            rate = max(rates, key=lambda each: np.diff(each.spans_s).sum())
            if len(rate.spans_s):
                return rate.shifted(late_s + start / info.rate_hz)
    return Signal(np.empty(0), np.empty(0))


def pulses_per_rev(rate: Signal, rpm: Signal) -> float | None:
    """The whole or half number by which a pulse rate and an rpm differ, if they keep to one."""
    with np.errstate(divide="ignore", invalid="ignore"):
        lagged = (rate.at(rpm.times_s + lag_s) / rpm.values for lag_s in _LAGS_S)
        trials = [each[np.isfinite(each)] for each in lagged]
    if not (trials := [each for each in trials if len(each) >= _LEAST_MOMENTS]):
        return None
    ratios = min(trials, key=lambda each: float(np.median(np.abs(each - np.median(each)))))
    middle = float(np.median(ratios))
    count = round(middle) if middle > 3 else round(2 * middle) / 2
    is_kept_to = np.mean(np.abs(ratios - count) <= _AGREES * count) >= _LEAST_AGREEMENT
    return float(count) if count and is_kept_to and abs(middle - count) < 0.25 else None


@contextmanager
def _opened(
    clip: Clip, held: Held, progress: Progress
) -> Iterator[tuple[Recording, Iterator[Array]]]:
    with open_channels(replace(clip, channel=str(held.number)), progress) as recording:
        column = recording.info.channel_index(str(held.number))
        text = f"Reading {held.channel.name}"
        blocks = progress.stream(recording.blocks(), recording.info.frames, text)
        yield recording, (block[:, column] for block in blocks)


def _means(blocks: Iterable[Array], rate_hz: float, channel: Channel) -> Signal:
    size = max(int(_STEP_S * rate_hz), 1)
    times, means, done = [], [], 0
    for block in rechunk(blocks, size * 1024):
        starts = np.arange(0, len(block), size)
        counts = np.diff(starts, append=len(block))
        means.append(np.add.reduceat(block, starts, dtype=np.float64) / counts * channel.scale)
        times.append(done + starts + (counts - 1) / 2)
        done += len(block)
    values = np.concatenate(means)
    for first, stop in channel.gaps:  # these were filled in, to keep the times
        values[first // size : -(-stop // size)] = np.nan
    return Signal(np.concatenate(times) / rate_hz, np.where(np.isfinite(values), values, np.nan))
