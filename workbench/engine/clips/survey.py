"""One pass over a recording, for its levels and what is wrong with it."""

from dataclasses import dataclass, replace

import numpy as np

from workbench.audio.recording import MissingRate, RecordingInfo, touches
from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.dsp.meters.clipping import Clipping
from workbench.engine.clips.channels import open_channels
from workbench.engine.clips.sound import OpenClip

CLIPPED_SHARE = 0.99  # of full scale; 8-bit files stop at 127/128
CLIPPED_RUN = 3  # a peak-normalised file touches full scale, but does not stay there
SILENT_STEPS = 2.5  # peak to peak, in steps of the converter: no more than dither


@dataclass(frozen=True)
class ChannelSurvey:
    """One channel's levels, in its unit."""

    name: str
    role: str
    unit: str
    rms: float
    peak: float
    clipped: bool
    silent: bool
    finite: bool
    gaps: bool = False  # samples were lost or marked invalid

    @property
    def problems(self) -> tuple[str, ...]:
        found = {"not finite": not self.finite, "silent": self.silent, "clipped": self.clipped}
        found["gaps"] = self.gaps
        return tuple(name for name, present in found.items() if present)


@dataclass(frozen=True)
class Survey:
    """A clip's description. `channel` indexes the chosen or loudest of `channels`."""

    info: RecordingInfo
    channels: tuple[ChannelSurvey, ...]
    channel: int

    @property
    def chosen(self) -> ChannelSurvey:
        return self.channels[self.channel]

    @property
    def problems(self) -> tuple[str, ...]:
        """The chosen channel's: `not finite`, `silent`, `clipped`, `gaps` or `truncated`."""
        return (*self.chosen.problems, "truncated") if self.info.truncated else self.chosen.problems


def survey(clip: Clip, progress: Progress = SILENT) -> Survey:
    """Read the whole clip, be it sound or not. Raises `InputError` if it cannot be read."""
    with open_channels(clip, progress) as recording:
        return survey_open(OpenClip(clip, recording, progress), progress)


def survey_groups(clip: Clip, progress: Progress = SILENT) -> Survey:
    """The survey of a clip, with the channels of all its file's groups."""
    first = survey(clip, progress)
    channels: list[ChannelSurvey] = []
    for group in first.info.groups or [first.info.channels]:
        if group == first.info.channels:
            chosen = len(channels) + first.channel
            channels += first.channels
            continue
        try:
            channels += survey(replace(clip, channel=group[0].name), progress).channels
        except MissingRate:  # levels need no rate
            other = replace(clip, channel=group[0].name, rate_hz=first.info.rate_hz)
            channels += survey(other, progress).channels
    info = replace(first.info, unit_from="the user") if clip.unit else first.info
    return Survey(info, tuple(channels), chosen)


def survey_open(source: OpenClip, progress: Progress = SILENT) -> Survey:
    """The survey of a clip that is already open."""
    channels = source.info.channels
    limits = np.array([each.full_scale or np.nan for each in channels])
    low, high = np.full(len(channels), np.inf), np.full(len(channels), -np.inf)
    sums, squares = np.zeros((2, len(channels)))
    sensors = np.array([each.is_sensor for each in channels])  # a tacho is meant to clip
    clipped, frames = np.zeros(len(channels), bool), 0
    crests = [Clipping() for _ in channels]  # an amplifier may clip well below full scale
    for block in source.all_channels():
        rows = np.ascontiguousarray(block.T)
        low, high = np.minimum(low, rows.min(axis=1)), np.maximum(high, rows.max(axis=1))
        sums += np.einsum("ij->i", rows, dtype=np.float64)
        squares += np.einsum("ij,ij->i", rows, rows, dtype=np.float64)
        for index in np.flatnonzero(sensors & (np.maximum(high, -low) >= CLIPPED_SHARE * limits)):
            clipped[index] = clipped[index] or _has_flat_top(rows[index], limits[index])
        for index in np.flatnonzero(sensors & ~clipped & np.isfinite(squares)):
            crests[index].add(rows[index])
        frames += len(block)
        progress.update(frames / (source.stop - source.start), source.clip.name)
    if frames == 0:
        raise InputError(f"{source.clip.path}: is empty. Record or export it again.")

    clipped |= [each.found for each in crests]
    clipped |= [touches(each.overloads, source.start, source.stop) for each in channels]
    finite = np.isfinite(squares)
    sums, squares, low, high = np.where(finite, [sums, squares, low, high], np.nan)
    scales = np.array([each.scale for each in channels])
    rms, peaks = np.sqrt(squares / frames) * scales, np.maximum(high, -low) * scales
    is_16_bit = (np.array([low, high]) * 2**15 % 1 == 0).all(axis=0)
    steps = np.where(is_16_bit, 2.0**-15, 2.0**-23) * np.nan_to_num(limits)
    silent = high - low <= SILENT_STEPS * steps
    gaps = np.array([touches(each.gaps, source.start, source.stop) for each in channels])
    columns = (rms, peaks, clipped, silent, finite, gaps)
    found = zip(*(each.tolist() for each in columns), strict=True)
    results = tuple(
        ChannelSurvey(c.name, c.role or "", c.unit, *row)
        for c, row in zip(channels, found, strict=True)
    )
    if source.clip.channel:
        return Survey(source.info, results, source.info.channel_index(source.clip.channel))
    return Survey(source.info, results, source.choose_channel(sums, squares) if any(sensors) else 0)


def _has_flat_top(samples: Array, full_scale: float) -> bool:
    """Whether the signal stays at one value near full scale, as no smooth peak does."""
    near = np.flatnonzero(np.abs(samples[: 1 - CLIPPED_RUN]) >= CLIPPED_SHARE * full_scale)
    runs = samples[near[:, None] + np.arange(CLIPPED_RUN)]
    return bool((runs == runs[:, :1]).all(axis=1).any())
