"""Finding, describing and naming the events in a recording of any length."""

from bisect import bisect_right
from dataclasses import replace
from typing import Annotated

from workbench.audio.recording import Recording
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.dsp.events.bursts import (
    JOIN_S,
)
from workbench.dsp.events.tiles import BLOCK_FRAMES, grid_for
from workbench.engine.clips.channels import open_channels
from workbench.engine.clips.sound import OpenClip, open_clip
from workbench.engine.recognition.recipe import method_of
from workbench.engine.scan.long_events import with_true_spans
from workbench.engine.scan.naming import name_events
from workbench.engine.scan.result import SENSITIVITIES, Event, Scan, Sensitivity
from workbench.engine.scan.search import Search, Sound
from workbench.engine.settings import about
from workbench.project.model_file import Model

SHORTEST_FRAMES = 2 * BLOCK_FRAMES
SensitivityChoice = Annotated[
    Sensitivity,
    about(
        "High finds fainter events, and more that are only noise",
        options={f"{name.capitalize()} sensitivity": name for name in SENSITIVITIES},
    ),
]


def shortest_s(rate_hz: float) -> float:
    """The least that a scan needs, to have a background."""
    return SHORTEST_FRAMES * grid_for(rate_hz).hop_s


def find_events(
    clip: Clip,
    model: Model | None = None,
    sensitivity: str = "normal",
    progress: Progress = SILENT,
    must_name: bool = True,
    whole_s: float = 0.0,
) -> Scan:
    """The events in the clip's channel, or in any sensor if it names none.

    A clip that is one piece of a search of `whole_s` gets the threshold of that length.
    """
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
        scan = _scanned(source, sensitivity, search.part(0, 1 / (1 + len(others))), whole_s)
    for count, name in enumerate(others, 1):
        share = search.part(count / (1 + len(others)), (count + 1) / (1 + len(others)))
        with open_channels(replace(clip, channel=name), progress) as recording:
            scan = _with_more(scan, recording, sensitivity, share)
    scan = with_true_spans(scan, search.quiet().muted())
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


def _scanned(source: OpenClip, sensitivity: str, progress: Progress, whole_s: float = 0.0) -> Scan:
    search = Search(source, sensitivity, whole_s)
    events = tuple(_event(search, sound) for sound in search.sounds(progress))
    span_s = (source.start_s, source.start_s + source.duration_s)
    names = tuple(source.info.channels[index].name for index in search.channels)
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
    more, starts_s = _scanned(source, sensitivity, progress), [e.start_s for e in scan.events]

    def is_new(event: Event) -> bool:
        """Whether no sound is listed at its time, unless as a knock is within a long buzz."""
        earlier = scan.events[: bisect_right(starts_s, event.end_s + JOIN_S)]
        same = (each for each in reversed(earlier) if each.is_long == event.is_long)
        return next((each.end_s < event.start_s - JOIN_S for each in same), True)

    events = sorted([*scan.events, *filter(is_new, more.events)], key=lambda each: each.start_s)
    return replace(scan, channels=scan.channels + more.channels, events=tuple(events))


def _event(search: Search, sound: Sound) -> Event:
    source, burst = search.source, sound.burst
    from_s, start_s, end_s, to_s = search.times_s(burst)
    name = source.info.channels[burst.channel].name
    several = len(source.info.channel_names) > 1
    low_hz, high_hz = search.grid.edges_hz[list(burst.bands)].tolist()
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
        character=sound.character,
        kind=sound.kind,
    )
