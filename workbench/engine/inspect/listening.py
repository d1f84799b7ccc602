"""A recording as it is heard: streamed from disk, filtered, slowed and at a safe level."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from workbench.audio.wav_out import write_wav
from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.units import reference
from workbench.core.wording import joined
from workbench.dsp import audition
from workbench.dsp.blocks import resampled
from workbench.dsp.rotation.extraction import orders_alone, without_orders
from workbench.dsp.rotation.shaft import Shaft
from workbench.engine.inspect.reader import Reader

Part = Literal["all", "tonal", "impulsive"]

FADE_S = 0.003
SLOWEST = 1 / 16
# Where a file has no full scale, it plays with its peak and its RMS at most this high.
SAFE_PEAK, SAFE_RMS = 0.25, 0.05
RATES_HZ = (100.0, 1e8)  # that can be played, after any fall in pitch
_BLOCK_S, _MOST_BLOCK_FRAMES = 0.1, 1 << 17
_FRAME_S = 0.025


@dataclass(frozen=True, eq=False)
class OrderFilter:
    """Some orders of a recording's shaft, heard alone or left out."""

    shaft: Shaft
    orders: tuple[float, ...]
    alone: bool = True

    def __str__(self) -> str:
        numbers = joined([f"{order:g}" for order in self.orders])
        return f"{'only' if self.alone else 'without'} order {numbers}"


@dataclass(frozen=True)
class Listening:
    """How to hear a clip. The clip itself gives the time range, and the band if it has one."""

    speed: float = 1.0
    keep_pitch: bool = True
    part: Part = "all"
    gain_db: float = 0.0
    without: Clip | None = None  # its time and band are left out
    beside: Clip | None = None  # a recording to compare with: the two share one gain
    orders: OrderFilter | None = None
    noise: Clip | None = None  # a moment of the same recording, whose steady sound is taken out

    def __post_init__(self) -> None:
        if not SLOWEST <= self.speed <= 1:
            raise InputError(f"The speed {self.speed:g} is out of range. Give {SLOWEST:g} to 1.")
        if self.part not in ("all", "tonal", "impulsive"):
            raise InputError(f"A sound has no part {self.part!r}. Give all, tonal or impulsive.")


class Hearing:
    """One clip of an open recording, ready to stream from any moment."""

    def __init__(self, reader: Reader, clip: Clip, listening: Listening) -> None:
        reader.check_unchanged()
        self._reader, self._listening = reader, listening
        self._rate_hz = reader.info.rate_hz
        played_hz = self._rate_hz * (1 if listening.keep_pitch else listening.speed)
        if not RATES_HZ[0] <= played_hz <= RATES_HZ[1]:
            raise InputError(
                f"{clip.path}: cannot be heard at {played_hz:g} samples a second. "
                "Choose a channel with an audio rate."
            )
        self.channels = reader.usual_channels(clip)
        self.start, self.stop = reader.frames_of(clip)
        self._source = self._changed(self._levelled(clip), clip)

    def blocks(self, rate_hz: float, from_s: float = 0.0) -> Iterator[Array]:
        """Float32 blocks [frames, 1 or 2 channels] at `rate_hz`, faded in and out."""
        start = min(max(round(from_s * self._rate_hz), self.start), self.stop)
        length = round((self.stop - start) / self._rate_hz / self._listening.speed * rate_hz)
        fade, done = max(min(FADE_S * rate_hz, length / 4), 1), 0
        for block in audition.limited(self._resampled(start, rate_hz), self._ceiling, rate_hz):
            self._reader.check_unchanged()
            block = block[:, : length - done]
            frames = np.arange(done, done + block.shape[1])
            done += len(frames)
            if len(frames):
                at_edge = frames[0] < fade or done > length - fade
                yield (block * audition.ramp(frames, 0, length, fade) if at_edge else block).T

    def _levelled(self, clip: Clip) -> audition.Source:
        """The samples at the level to play them. It also sets the most they may reach."""
        reader, rows = self._reader, list(self.channels)
        gain = _gain(reader, clip)
        if (other := self._listening.beside) is not None:
            with Reader(other) as beside:
                if level_unit(beside, other) == level_unit(reader, clip):
                    gain = min(gain, _gain(beside, other))
        volume = 10 ** (self._listening.gain_db / 20)
        gains = np.float32(reader.sizes[rows] * gain * volume).reshape(-1, 1)
        as_stored = _fits_full_scale(reader, rows)
        # An accelerometer's steady 1 g is no sound, and would thump at every start.
        means = np.float32(0 if as_stored else reader.overall.mean[rows, None])
        self._ceiling = 1.0 if as_stored else min(2 * SAFE_PEAK * volume, 1.0)

        def read(start: int, stop: int) -> Array:
            samples = reader.read(self.channels, start, stop)
            samples[:, max(-start, 0) : max(reader.info.frames - start, 0)] -= means
            return samples * gains

        return read

    def _changed(self, source: audition.Source, clip: Clip) -> audition.Source:
        listening = self._listening
        if wanted := listening.orders:
            filtered = orders_alone if wanted.alone else without_orders
            source = filtered(source, self._rate_hz, wanted.shaft, wanted.orders)
        if listening.noise is not None:
            start, stop = self._reader.frames_of(listening.noise)
            noise = source(start, max(stop, start + self._frame_size))
            source = audition.cleaned(source, noise, self._frame_size)
        if listening.without is not None:
            start, stop = self._reader.frames_of(listening.without)
            fade = max(round(FADE_S * self._rate_hz), 1)
            unwanted = self._band(source, listening.without)
            source = audition.without(source, unwanted, start, stop, fade)
        if listening.part != "all":
            source = audition.separated(source, listening.part == "tonal", self._frame_size)
        return self._band(source, clip)

    def _band(self, source: audition.Source, clip: Clip) -> audition.Source:
        nyquist_hz = self._rate_hz / 2
        low_hz, high_hz = clip.low_hz or 0.0, min(clip.high_hz or nyquist_hz, nyquist_hz)
        if low_hz >= high_hz:
            raise InputError(
                f"{clip.path}: holds nothing from {low_hz:g} to {clip.high_hz or nyquist_hz:g} Hz. "
                f"Choose a band below {nyquist_hz:g} Hz."
            )
        if low_hz <= 0 and high_hz >= nyquist_hz:
            return source
        return audition.band_passed(source, low_hz, high_hz, self._rate_hz)

    @property
    def _frame_size(self) -> int:
        return audition.frame_size(self._rate_hz, _FRAME_S)

    def _resampled(self, start: int, rate_hz: float) -> Iterator[Array]:
        speed, from_hz = self._listening.speed, self._rate_hz
        if speed != 1 and self._listening.keep_pitch:
            blocks = audition.stretched(self._source, start, self.stop, speed, self._frame_size)
        else:
            from_hz *= speed
            step = min(round(_BLOCK_S * from_hz), _MOST_BLOCK_FRAMES)
            starts = range(start, self.stop, step)
            blocks = (self._source(at, min(at + step, self.stop)) for at in starts)
        heard = resampled((block.T for block in blocks), from_hz, rate_hz, len(self.channels))
        return (block.T for block in heard)


def level_unit(reader: Reader, clip: Clip) -> str:
    """The unit of the levels of the channels that play."""
    return reference(reader.channels[reader.usual_channels(clip)[0]].unit).level_unit


def _fits_full_scale(reader: Reader, rows: list[int]) -> bool:
    """A floating-point WAV has a full scale, but may hold pascals far beyond it."""
    limits = [reader.channels[row].full_scale or 0.0 for row in rows]
    return (
        min(limits) > 0
        and bool(reader.overall.rms[rows].max() <= min(limits))
        and bool(reader.overall.peak[rows].max() <= 2 * min(limits))
    )


def _gain(reader: Reader, clip: Clip) -> float:
    """The output for a sample as large as its dB reference."""
    rows = list(reader.usual_channels(clip))
    sizes = np.abs(reader.sizes[rows])
    if _fits_full_scale(reader, rows):
        return float(1 / max(sizes * [reader.channels[row].full_scale for row in rows]))
    glances = (reader.overall, reader.glance(*reader.frames_of(clip)))
    excess = max(
        (np.maximum(each.peak[rows] / SAFE_PEAK, each.rms[rows] / SAFE_RMS) * sizes).max()
        for each in glances
    )
    return float(1 / (excess or sizes.max()))


def level_difference_db(first: Clip, second: Clip, progress: Progress = SILENT) -> float | None:
    """How much louder the second is, unweighted. None if their units differ or one is silent."""
    found = []
    for clip, step in progress.shares((first, second)):
        with Reader(clip) as reader:
            power = _mean_square(reader, clip, step)
            found.append((level_unit(reader, clip), power))
    (unit, power), (other_unit, other_power) = found
    if unit != other_unit or min(power, other_power) <= 0:
        return None
    return float(10 * np.log10(other_power / power))


def _mean_square(reader: Reader, clip: Clip, progress: Progress) -> float:
    channels, (start, stop), step = reader.usual_channels(clip), reader.frames_of(clip), 1 << 18
    sums = np.zeros((2, len(channels)))
    for at in progress.each(range(start, stop, step), f"Measuring {clip.name}"):
        samples = reader.read(channels, at, min(at + step, stop)).astype(np.float64)
        sums += samples.sum(axis=1), np.square(samples).sum(axis=1)
    means, squares = sums / (stop - start)
    return float(np.mean((squares - means**2) * reader.sizes[list(channels)] ** 2))


def save_heard(clip: Clip, listening: Listening, path: Path, progress: Progress = SILENT) -> Path:
    """Write what playing the clip gives, at the recording's rate."""
    for source in (clip, listening.beside):
        if source is not None and source.is_in(path):
            raise InputError(f"{path}: is the recording itself. Choose another name.")
    with Reader(clip) as reader:
        hearing, rate_hz = Hearing(reader, clip, listening), round(reader.info.rate_hz)
        length = (hearing.stop - hearing.start) / listening.speed

        blocks = progress.stream(hearing.blocks(rate_hz), length, f"Saving {path.name}")
        write_wav(path, blocks, rate_hz, frames=length)
    return path
