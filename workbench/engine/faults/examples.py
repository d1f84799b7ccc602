"""The spectra of a fault's clearest examples, and of the background beside them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.progress import SILENT, Progress
from workbench.dsp.spectrum import densities, segment_size
from workbench.engine.clips.sound import Sound, load_sound
from workbench.engine.faults.result import Fault, Occurrence

LONGEST_S = 2.0  # of an example
_RESOLUTION_HZ = 62.5
_MOST_FRAMES = 400
_EMPTY_DB = 85.0


@dataclass(frozen=True, eq=False)
class Examples:
    """Power densities, in the sensor's unit. The picture is of the clearest example."""

    sensor: Channel
    frequency_hz: Array
    loudest: Array  # [bins] the mean over the examples, each at its loudest
    background: Array  # [bins]
    clip: Clip
    span_s: tuple[float, float]
    excess: Array  # [bins, frames] as a multiple of its background


def examples_of(fault: Fault, progress: Progress = SILENT) -> Examples | None:
    """None if talk covers every one of its events."""
    usable = [each for each in fault.examples if each.shareable]
    read = [_example(each, fault.channel) for each in progress.each(usable, "Reading examples")]
    if not read:
        return None
    alike = [
        each
        for each in read
        if each.sensor.unit == read[0].sensor.unit
        and np.array_equal(each.frequency_hz, read[0].frequency_hz)
    ]
    loudest, background = np.mean([(each.loudest, each.background) for each in alike], axis=0)
    # A phone's codec leaves the top of the band empty, which would flatten the rest of a plot.
    used = np.flatnonzero(loudest >= loudest[1:].max() * 10 ** (-_EMPTY_DB / 10))
    bins, first = slice(max(used.max(initial=0) + 1, len(loudest) // 4)), read[0]
    first = replace(first, frequency_hz=first.frequency_hz[bins], excess=first.excess[bins])
    return replace(first, loudest=loudest[bins], background=background[bins])


def example_clip(occurrence: Occurrence, sensor: str | None) -> Clip | None:
    """What may be played of an event, on this sensor if its drive has that."""
    names = [each.name for each in occurrence.drive.sensors]
    clip = occurrence.shareable
    return replace(clip, channel=sensor) if clip and sensor and sensor in names else clip


def _example(occurrence: Occurrence, sensor: str | None) -> Examples:
    clip = example_clip(occurrence, sensor)
    assert clip is not None
    sound = load_sound(_undisturbed(clip, occurrence))
    frames, size, hop = _frames(sound)
    background = _frames(load_sound(replace(occurrence.quiet, channel=clip.channel)))[0].mean(0)
    background = np.maximum(background, 1e-12 * frames.max() + 1e-30)
    excess = frames / background
    strength = excess.mean(axis=1)
    loud = strength >= (0 if occurrence.event.is_long else strength.max() / 2)
    first_s = sound.start_s + (size - hop) / 2 / sound.rate_hz
    return Examples(
        sound.channel,
        np.fft.rfftfreq(size, 1 / sound.rate_hz),
        frames[loud].mean(axis=0),
        background,
        clip,
        (first_s, first_s + len(frames) * hop / sound.rate_hz),
        excess.T,
    )


def _undisturbed(clip: Clip, occurrence: Occurrence) -> Clip:
    """Of a lasting noise, the part that holds the fewest other events, nearest to its middle."""
    first_s, last_s = clip.start_s or 0.0, (clip.end_s or occurrence.event.end_s) - LONGEST_S
    if last_s <= first_s:
        return clip
    others = [each for each in occurrence.drive.scan.events if not each.is_long]
    times_s = np.sort([each.start_s for each in others])
    starts_s = np.linspace(first_s, last_s, 41)
    held = np.searchsorted(times_s, starts_s + LONGEST_S) - np.searchsorted(times_s, starts_s - 0.3)
    start_s = float(starts_s[np.lexsort([np.abs(np.arange(41) - 20), held])[0]])
    return replace(clip, start_s=start_s, end_s=start_s + LONGEST_S)


def _frames(sound: Sound) -> tuple[Array, int, int]:
    """The densities [frames, bins], the size of a frame, and the step between frames."""
    size = segment_size(sound.rate_hz, _RESOLUTION_HZ)
    samples = np.pad(sound.samples * sound.channel.scale, (0, max(size - len(sound.samples), 0)))
    hop = max(size // 8, len(samples) // _MOST_FRAMES, 1)
    return densities(sliding_window_view(samples, size)[::hop], sound.rate_hz), size, hop
