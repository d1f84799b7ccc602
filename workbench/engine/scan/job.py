"""Finding, describing and naming the events in a recording of any length."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from workbench.audio.recording import Recording
from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.parallel import parallel_map
from workbench.core.progress import SILENT, Progress
from workbench.dsp.events.bursts import (
    JOIN_S,
    Burst,
    find_bursts,
    join,
    sections,
    shifted,
    threshold_for,
)
from workbench.dsp.events.character import character
from workbench.dsp.events.tiles import BLOCK_FRAMES, SILENT_POWER, Grid, band_power_blocks, grid_for
from workbench.engine.clips.channels import leading, open_channels
from workbench.engine.clips.sound import MAX_SAMPLE, OpenClip, open_clip
from workbench.engine.recognition.recipe import method_of
from workbench.engine.scan.naming import name_events
from workbench.engine.scan.result import SENSITIVITIES, Event, Scan
from workbench.project.model_file import Model

# An event's clip has this much around it, from which the recogniser takes the background.
BEFORE_S, AFTER_S, SHORTEST_CLIP_S = 0.1, 0.2, 0.5
CHARACTER_S = 0.5  # on each side of the peak: enough to hear what it is
SHORTEST_FRAMES = 2 * BLOCK_FRAMES


def shortest_s(rate_hz: float) -> float:
    """The least that a scan needs, to have a background."""
    return SHORTEST_FRAMES * grid_for(rate_hz).hop_s


def find_events(
    clip: Clip,
    model: Model | None = None,
    sensitivity: str = "normal",
    progress: Progress = SILENT,
    must_name: bool = True,
) -> Scan:
    """The events in the clip's channel, or in any sensor if it names none."""
    if sensitivity not in SENSITIVITIES:
        raise InputError(f"{sensitivity!r} is no sensitivity. Choose {', '.join(SENSITIVITIES)}.")
    if model and method_of(model).gives_verdicts:
        raise InputError(
            f"The model {model.name} names no sounds. Scan with another, or with none."
        )
    search = progress.part(0, 0.8 if model else 1)
    with open_clip(clip, progress) as source:
        if source.duration_s < shortest_s(source.info.rate_hz):
            raise InputError(
                f"{clip.path}: is too short to scan. "
                f"Give at least {shortest_s(source.info.rate_hz):.2g} s, with some background."
            )
        if source.damage:
            progress.warn(source.damage)
        others = _other_rates(source)
        scan = _scanned(source, sensitivity, search.part(0, 1 / (1 + len(others))))
    for count, name in enumerate(others, 1):
        share = search.part(count / (1 + len(others)), (count + 1) / (1 + len(others)))
        with open_channels(replace(clip, channel=name), progress) as recording:
            scan = _with_more(scan, recording, sensitivity, share)
    try:
        return name_events(scan, model, progress.part(0.8, 1)) if model else scan
    except InputError as error:
        if must_name:
            raise
        progress.warn(f"The events have no names. {error}")
        return scan


def _other_rates(source: OpenClip) -> list[str]:
    """A sensor of each group of channels that the clip also stands for."""
    groups = () if source.clip.channel else source.info.groups
    sensors = (
        [c.name for c in each if c.is_sensor] for each in groups if each != source.info.channels
    )
    return [names[0] for names in sensors if names]


def _scanned(source: OpenClip, sensitivity: str, progress: Progress) -> Scan:
    grid, channels = grid_for(source.info.rate_hz), source.sensors
    bursts = _search(source, channels, grid, sensitivity, progress.part(0, 0.9))
    steps = progress.part(0.9, 1).each(bursts, "Describing events")
    events = tuple(_event(source, burst, grid) for burst in steps)
    span_s = (source.start_s, source.start_s + source.duration_s)
    names = tuple(source.info.channels[index].name for index in channels)
    return Scan(source.clip, span_s, names, events, sensitivity=sensitivity)


def _with_more(scan: Scan, recording: Recording, sensitivity: str, progress: Progress) -> Scan:
    """The scan, with the events that only the sensors of another rate have."""
    info, clip = recording.info, scan.clip
    seconds = min(clip.end_s or info.duration_s, info.duration_s) - (clip.start_s or 0)
    if seconds < shortest_s(info.rate_hz):
        return scan
    source = OpenClip(clip, recording, progress)
    if not any(each.is_sensor for each in source.info.channels):  # now that they were looked at
        return scan
    more, ends_s = _scanned(source, sensitivity, progress), [e.end_s for e in scan.events]

    def is_new(event: Event) -> bool:
        at = bisect_left(ends_s, event.start_s - JOIN_S)
        return at == len(ends_s) or scan.events[at].start_s > event.end_s + JOIN_S

    events = sorted([*scan.events, *filter(is_new, more.events)], key=lambda each: each.start_s)
    return replace(scan, channels=scan.channels + more.channels, events=tuple(events))


def _search(
    source: OpenClip, channels: Sequence[int], grid: Grid, sensitivity: str, progress: Progress
) -> list[Burst]:
    deviations, masking_db = SENSITIVITIES[sensitivity]
    threshold = threshold_for(deviations, source.duration_s * len(channels))
    found: list[Burst] = []
    heard = False
    for offset, own, power in sections(
        band_power_blocks(_blocks(source, channels, progress), grid)
    ):
        heard = heard or bool(power.max() > SILENT_POWER)
        by_channel = parallel_map(
            lambda pair: find_bursts(pair[1], grid, threshold, masking_db, pair[0]),
            list(zip(channels, power, strict=True)),
            progress.quiet(),
        )
        placed = (shifted(burst, offset) for bursts in by_channel for burst in bursts)
        found += [burst for burst in placed if burst.first < own.stop and burst.last >= own.start]
    if not heard:
        progress.warn(f"{source.clip.path}: is silent. Check the channel and the recording.")
    rivals = leading([source.info.channels[index] for index in channels])
    gains = [each.scale**2 * (each in rivals) for each in source.info.channels]
    comparable = len({each.unit for each in rivals}) == 1
    return join(found, grid, gains if comparable else None)


def _blocks(source: OpenClip, channels: Sequence[int], progress: Progress) -> Iterator[Array]:
    done = 0
    for block in source.recording.blocks(source.start, source.stop):
        progress.update(done / (source.stop - source.start), "Scanning")
        done += len(block)
        chosen = block if len(channels) == block.shape[1] else block[:, channels]
        if not np.abs(chosen).max(initial=0) < MAX_SAMPLE:
            raise InputError(
                f"{source.clip.path}: holds samples that are not finite numbers of a usual size, "
                f"before {source.start_s + done / source.info.rate_hz:.1f} s. Export it again."
            )
        yield chosen


def _event(source: OpenClip, burst: Burst, grid: Grid) -> Event:
    rate_hz, first_s = source.info.rate_hz, source.start_s
    start_s, peak_s, end_s = (
        first_s + frames * grid.hop_s
        for frames in (burst.first + 0.5, burst.peak + 1, burst.last + 1.5)
    )
    from_s = max(start_s - BEFORE_S, first_s)
    to_s = min(max(end_s + AFTER_S, from_s + SHORTEST_CLIP_S), source.stop / rate_hz)
    heard = max(from_s, peak_s - CHARACTER_S), min(to_s, peak_s + CHARACTER_S)
    samples = source.recording.read(*(round(time_s * rate_hz) for time_s in heard))
    name = source.info.channels[burst.channel].name
    several = len(source.info.channel_names) > 1
    low_hz, high_hz = grid.edges_hz[list(burst.bands)].tolist()
    return Event(
        clip=replace(
            source.clip,
            label="",
            channel=name if several else source.clip.channel,
            start_s=round(from_s, 4),
            end_s=round(to_s, 4),
            low_hz=None,
            high_hz=None,
        ),
        start_s=round(start_s, 4),
        end_s=round(end_s, 4),
        low_hz=round(low_hz, 1),
        high_hz=round(high_hz, 1),
        prominence_db=round(burst.prominence_db, 2),
        channel=name,
        character=character(samples[:, burst.channel], burst, grid),
    )
