"""A fault's sound with the road noise taken out, and the loudness of that."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.audio.recording import Channel
from workbench.core.progress import Progress
from workbench.dsp import audition
from workbench.dsp.meters.loudness import loudness
from workbench.engine.clips.sound import Sound
from workbench.engine.faults import bands
from workbench.engine.faults.result import Occurrence
from workbench.engine.faults.severity import hears_pascals, levels_db
from workbench.engine.inspect.reader import Reader

FRAME_S = 0.025
MEASURED = 3  # of a fault's events, around its median level
LONGEST_S = 2.0  # of each, in its middle
DOUBLING_DB = 10.0


def sound_alone(occurrence: Occurrence, channel: str = "") -> Sound:
    """An event's clip without the road noise, on its own channel or another."""
    clip = replace(occurrence.event.clip, channel=channel or occurrence.event.clip.channel)
    with Reader(clip) as reader:
        rows, rate_hz = reader.usual_channels(clip)[:1], reader.info.rate_hz
        source, (start, stop) = reader.source(rows), reader.frames_of(clip)
        size, (first, last) = (
            audition.frame_size(rate_hz, FRAME_S),
            reader.frames_of(occurrence.quiet),
        )
        noise = source(first, max(last, first + size))
        samples = audition.cleaned(source, noise, size)(start, stop)[0]
        return Sound(samples, rate_hz, reader.channels[rows[0]], start / rate_hz)


def with_loudness(
    occurrences: Sequence[Occurrence], sensor: Channel, progress: Progress
) -> list[Occurrence]:
    """One sound's events, each with its loudness if the sensor is a calibrated microphone.

    A few are measured by ISO 532-1, and the rest follow from their levels.
    """
    levels = np.array(
        [np.median(np.nan_to_num(levels_db(e, sensor), nan=-np.inf)) for e in occurrences]
    )
    known = np.flatnonzero(np.isfinite(levels))
    if not hears_pascals(sensor) or not len(known):
        return list(occurrences)
    usual = known[np.argsort(np.abs(levels[known] - np.median(levels[known])))[:MEASURED]]
    sones = np.array([_sone(occurrences[row], sensor) for row in progress.each(usual)])
    at_0_db = np.median(sones / 2 ** (levels[usual] / DOUBLING_DB))
    return [
        replace(each, loudness_sone=float(at_0_db * 2 ** (level / DOUBLING_DB)))
        if np.isfinite(level)
        else each
        for each, level in zip(occurrences, levels, strict=True)
    ]


def _sone(occurrence: Occurrence, sensor: Channel) -> float:
    """The highest loudness of a short event, and N5 of a long one."""
    event = occurrence.event
    if event.is_long:
        start_s = (event.start_s + event.end_s - LONGEST_S) / 2
        clip = replace(event.clip, start_s=start_s, end_s=start_s + LONGEST_S)
        occurrence = replace(occurrence, event=replace(event, clip=clip))
    sound = sound_alone(occurrence, sensor.name)
    # The little of the road that is left in other bands would still be loud to the ear.
    power, under = (each[0, 0] for each in bands.spectra([occurrence], [sensor]))
    ratios = power / (bands.chance(max(occurrence.held_s / FRAME_S, 1)) * under + bands.TINY)
    frequency_hz = np.fft.rfftfreq(len(sound.samples), 1 / sound.rate_hz)
    gains = np.interp(frequency_hz, bands.CENTRES_HZ, ratios >= min(ratios.max(), 1))
    pascals = np.fft.irfft(np.fft.rfft(sound.samples) * gains) * sound.channel.scale
    found = loudness([pascals], sound.rate_hz, "diffuse")
    return found.exceeded[5] if event.is_long else found.highest
