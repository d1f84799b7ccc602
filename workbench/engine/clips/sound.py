"""Reading a clip's sensors, one at a time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workbench.audio.formats.wav import DROPPED, REPAIRED
from workbench.audio.recording import BLOCK_FRAMES, Channel, Recording, gap_note, touches
from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.dsp.blocks import resampled
from workbench.engine.clips.channels import described, leading, no_sensor, open_channels

MAX_LOADED_S = 1800.0
MAX_SAMPLE = 1e12  # the squares of larger values overflow in single precision
RATES_HZ = (50, 2_000_000)  # beyond these, a small file can need hours or gigabytes
_READ_FRAMES = 4 * BLOCK_FRAMES  # a usual take in one block

Treatment = Callable[[Iterable[Array], float], Iterable[Array]]  # of blocks, at a rate


@dataclass(frozen=True, eq=False)
class Sound:
    """One channel in memory. Its samples times `channel.scale` are in `channel.unit`."""

    samples: Array
    rate_hz: float
    channel: Channel
    start_s: float = 0.0


class OpenClip:
    """A clip's span of an open recording, on its chosen channel or its loudest sensor.

    The channels in `info` have their roles, and the user's names and calibrations.
    """

    def __init__(self, clip: Clip, recording: Recording, progress: Progress = SILENT) -> None:
        self.clip, self.recording, self.info = clip, recording, described(recording, clip)
        self._progress = progress
        # What an analysis hears in place of the file's sound, such as a device's correction.
        self.treat: Treatment = lambda blocks, _: blocks
        frames, rate_hz = self.info.frames, self.info.rate_hz
        self.start = max(round((clip.start_s or 0) * rate_hz), 0)
        self.stop = frames if clip.end_s is None else min(round(clip.end_s * rate_hz), frames)
        if frames == 0:
            raise InputError(f"{clip.path}: is empty. Record or export it again.")
        if self.start >= self.stop:
            raise InputError(
                f"{clip.path}: has no sound in the span from {clip.start_s or 0:g} s. "
                f"Give a start before the end, within its {self.info.duration_s:g} s."
            )

    @property
    def start_s(self) -> float:
        return self.start / self.info.rate_hz

    @property
    def duration_s(self) -> float:
        return (self.stop - self.start) / self.info.rate_hz

    @cached_property
    def sensors(self) -> tuple[int, ...]:
        """The indices of what is analysed as sound: the clip's own channel, or every sensor."""
        channels = self.info.channels
        if not self.clip.channel:
            if found := tuple(index for index, each in enumerate(channels) if each.is_sensor):
                return found
            raise no_sensor(self.info)
        index = self.info.channel_index(self.clip.channel)
        # A look can deceive, and to name the channel is to overrule it.
        if not channels[index].is_sensor and channels[index].role_from != "look":
            raise InputError(
                f"{self.clip.path}: {channels[index].name} has the role {channels[index].role}, "
                "and is no sound. Choose a sensor, or give it a sensor's role in a set-up."
            )
        return (index,)

    def on(self, index: int) -> "OpenClip":
        """The same span, on one of its sensors."""
        other = copy(self)
        other.clip = replace(self.clip, channel=self.info.channels[index].name)
        other.sensors, other.channel = (index,), index
        return other

    @cached_property
    def channel(self) -> int:
        """The index of the channel analysed. Channels are never summed, as they may cancel."""
        sums, squares = np.zeros((2, len(self.info.channels)))
        if len(self.sensors) > 1:
            for block in self.all_channels():
                sums += np.einsum("ij->j", block, dtype=np.float64)
                squares += np.einsum("ij,ij->j", block, block, dtype=np.float64)
        return self.choose_channel(sums, squares)

    def choose_channel(self, sums: Array, squares: Array) -> int:
        """The clip's own channel, else the loudest sensor, from sums of samples and squares."""
        if len(self.sensors) == 1:
            return self.sensors[0]
        rivals = [self.info.channels.index(each) for each in leading(self.info.channels)]
        scales = np.array([each.scale for each in self.info.channels])
        with np.errstate(invalid="ignore"):
            power = squares - sums**2 / (self.stop - self.start)  # an offset is not loud
        return rivals[np.argmax(np.nan_to_num(power * scales**2, nan=-1, posinf=-1)[rivals])]

    @property
    def calibrated(self) -> Channel:
        """The analysed channel's name, unit and scale."""
        return self.info.channels[self.channel]

    @property
    def damage(self) -> str:
        """A warning if the file is cut short, has gaps or its header was repaired; else nothing."""
        if self.info.truncated:
            return f"{self.clip.path}: is cut short. The part that is there was used."
        for channel in (self.info.channels[index] for index in self.sensors):
            if touches(channel.gaps, self.start, self.stop):
                return f"{self.clip.path}: {gap_note(channel, self.info.rate_hz)}"
        notes = (note for note in (DROPPED, REPAIRED) if note in self.info.notes)
        return next((f"{self.clip.path}: {note}" for note in notes), "")

    def all_channels(self) -> Iterator[Array]:
        """Blocks [frames, channels] of the span, unchecked."""
        for block in self.recording.blocks(self.start, self.stop, _READ_FRAMES):
            self._progress.check()
            yield block

    def blocks(self, rate_hz: float | None = None, scaled: bool = False) -> Iterator[Array]:
        """Finite float32 blocks of the channel: as stored, or `scaled` to its unit.

        Blocks asked for at a stated rate are for analysis, and pass through `treat`.
        """
        blocks = self._read(scaled)
        if rate_hz is None:
            return blocks
        return iter(self.treat(resampled(blocks, self.info.rate_hz, rate_hz), rate_hz))

    def _read(self, scaled: bool) -> Iterator[Array]:
        index, gain = self.channel, self.calibrated.scale if scaled else 1.0
        for block in self.all_channels():
            samples = block[:, index] * np.float32(gain)
            if not np.abs(samples).max(initial=0) < MAX_SAMPLE:
                raise InputError(
                    f"{self.clip.path}: holds samples that are not finite numbers of a usual "
                    "size. Export it again."
                )
            yield samples

    def samples(self, rate_hz: float | None = None, scaled: bool = False) -> Array:
        """All the blocks as one array."""
        if self.duration_s > MAX_LOADED_S:
            raise InputError(
                f"{self.clip.path}: is longer than the {MAX_LOADED_S / 60:g} minutes that this "
                "analysis takes. Select a part of it, or scan it for events."
            )
        return np.concatenate(list(self.blocks(rate_hz, scaled)))


@contextmanager
def open_clip(clip: Clip, progress: Progress = SILENT) -> Iterator[OpenClip]:
    """Open a clip to analyse it as sound. `progress` is only asked whether to cancel."""
    with open_channels(clip, progress) as recording:
        source, (low_hz, high_hz) = OpenClip(clip, recording, progress), RATES_HZ
        if not low_hz <= round(source.info.rate_hz) <= high_hz:
            raise InputError(
                f"{clip.path}: has a sample rate of {source.info.rate_hz:,.10g} Hz, and sound is "
                f"analysed at {low_hz} Hz to {high_hz / 1e6:g} MHz. If that rate is wrong, "
                "give the true one."
            )
        yield source


def channels_of(clip: Clip, progress: Progress = SILENT) -> list[Channel]:
    """All the channels of a clip's file, whatever their rates, each with its final role."""
    with open_channels(clip, progress) as recording:
        info = described(recording, clip)
    channels: list[Channel] = []
    for group in info.groups or [info.channels]:
        if group != info.channels and not all(each.role_from for each in group):
            with open_channels(replace(clip, channel=str(len(channels) + 1)), progress) as other:
                group = described(other, clip).channels
        channels += group
    return channels


def sensors_of(clip: Clip, progress: Progress = SILENT) -> list[Channel]:
    """The clip's own channel, or else every sensor of its file, whatever its rate."""
    with open_clip(clip, progress) as source:
        if clip.channel or not source.info.groups:
            return [source.info.channels[index] for index in source.sensors]
        if sensors := [each for each in channels_of(clip, progress) if each.is_sensor]:
            return sensors
        raise no_sensor(source.info)


def load_sound(clip: Clip, rate_hz: float | None = None, progress: Progress = SILENT) -> Sound:
    """A short clip's samples, at its own rate or resampled."""
    if rate_hz and not RATES_HZ[0] <= rate_hz <= RATES_HZ[1]:
        raise InputError(f"rate_hz cannot be {rate_hz:g}. Give {RATES_HZ[0]} to {RATES_HZ[1]:,}.")
    with open_clip(clip, progress) as source:
        rate_hz = rate_hz or source.info.rate_hz
        return Sound(source.samples(rate_hz), rate_hz, source.calibrated, source.start_s)
