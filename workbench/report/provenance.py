"""Recording what a result was made from."""

import datetime
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

from workbench.audio.recording import Channel
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Table
from workbench.drawing.spec import Figure, Plot
from workbench.engine.clips.calibrating import NOT_CALIBRATED, calibration_text
from workbench.engine.clips.channels import described, open_channels
from workbench.engine.clips.sound import channels_of
from workbench.project.result import Origin
from workbench.project.store import FileFacts
from workbench.report.document import Item, Provenance, Source, clips_of, item_of

_UNKNOWN: Mapping[Path, FileFacts] = MappingProxyType({})


def item_from(
    shown: Figure | Plot | Table,
    origin: Origin,
    caption: str = "",
    known: Mapping[Path, FileFacts] = _UNKNOWN,
) -> Item:
    """An item that cites its origin, and any other recording that it leads to."""
    paths = {clip.path for clip in origin.clips}
    others = [clip for clip in clips_of(shown) if clip.path not in paths]
    origin = replace(origin, data={**origin.data, "shown": others})
    return item_of(shown, provenance_of(origin, known), caption)


def provenance_of(
    origin: Origin,
    known: Mapping[Path, FileFacts] = _UNKNOWN,
    progress: Progress = SILENT,
) -> Provenance:
    """An origin in words, with its files as they are now. `known` saves reading."""
    files: dict[object, dict[str, Clip]] = {}
    for clip in origin.clips:
        files.setdefault((clip.path, clip.reading), {})[clip.channel] = clip
    sources = []
    for by_channel in progress.each(files.values(), "Listing"):
        clip = next(iter(by_channel.values()))
        source = _source(clip, by_channel, known.get(clip.path), progress)
        sources.append(replace(source, synthetic=_is_synthetic(clip)))
    settings = {name: _in_words(value) for name, value in origin.settings.items()}
    return Provenance(
        tuple(dict.fromkeys(sources)),
        origin.recipe.get("name", ""),
        "; ".join(_settings({**origin.recipe, **settings})),
        origin.model,
        origin.training,
        datetime.date.today().isoformat(),
    )


def _in_words(setting: Any) -> Any:
    """A plain value, or the name of one that has a name. Anything else is not cited."""
    if isinstance(setting, list | tuple):
        parts = (each for each in map(_in_words, setting) if each is not None)
        return ", ".join(f"{each:g}" if isinstance(each, float) else str(each) for each in parts)
    return setting if isinstance(setting, int | float | str) else getattr(setting, "name", None)


def _is_synthetic(clip: Clip) -> bool:
    return clip.column("source") == "synthetic"


def _settings(tables: Mapping[str, Any], prefix: str = "") -> Iterable[str]:
    for key, value in tables.items():
        if isinstance(value, Mapping):
            yield from _settings(value, f"{prefix}{key}.")
        elif key not in ("name", "description") and value not in (None, "", [], ()):
            shown = f"{value:g}" if isinstance(value, float) else value
            yield f"{prefix}{key}={str(value).lower() if isinstance(value, bool) else shown}"


def _source(
    clip: Clip, chosen: Collection[str], facts: FileFacts | None, progress: Progress
) -> Source:
    # The library's unit is of one channel, and includes any calibration that it had then.
    if (
        facts
        and facts.fingerprint
        and (facts.unit, facts.channels) == ("FS", 1)
        and not any(clip.reading)
    ):
        said = NOT_CALIBRATED
        return Source(str(clip.path), facts.fingerprint, facts.duration_s, facts.rate_hz, said)
    try:
        with open_channels(clip, progress) as recording:
            stored, info = recording.info.all_channels, described(recording, clip)
        channels = channels_of(clip, progress) if info.groups else info.channels
        names = {info.channel_name(each) for each in chosen if each}
        used = [
            (channel, own)
            for channel, own in zip(channels, stored, strict=True)
            if channel.name in names or ("" in chosen and channel.is_sensor)
        ]
        said = _calibrations(used)
        return Source(str(clip.path), clip.fingerprint(), info.duration_s, info.rate_hz, said)
    except (InputError, OSError):
        return Source(str(clip.path))


def _calibrations(used: Sequence[tuple[Channel, Channel]]) -> str:
    """Each calibration once, and where they differ, after its sensors."""
    names: dict[str, list[str]] = {}
    for channel, stored in used:
        names.setdefault(calibration_text(channel, stored), []).append(channel.name)
    if len(names) == 1:
        return next(iter(names))
    return "; ".join(f"{', '.join(each)}: {said}" for said, each in names.items())


def only(basis: Provenance, clips: Iterable[Clip]) -> Provenance:
    """The provenance of a result that used only some of the files."""
    paths = {str(clip.path) for clip in clips}
    return replace(basis, sources=tuple(each for each in basis.sources if each.path in paths))
