"""Formats that cannot be read in place are decoded once: to memory if short, else to disk.

A decoded file is each track's float32 samples, a JSON index of them, and the index's length.
"""

import hashlib
import io
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from workbench.audio.formats import limits
from workbench.audio.formats.stored import Plane, StoredRecording
from workbench.audio.formats.track import Track, named
from workbench.audio.recording import Channel, MissingRate, Recording, RecordingInfo
from workbench.core.atomic import atomic_write
from workbench.core.errors import Cancelled, InputError
from workbench.core.fingerprint import stamp
from workbench.core.folders import trim, user_folder
from workbench.core.progress import Progress
from workbench.core.version import VERSION

MAX_CACHE_BYTES = 10 << 30
MAX_MEMORY_BYTES = 2 << 20

Entry = dict[str, Any]  # one track in the index


def open_decoded(
    path: Path, tracks: Iterator[Track], rate_hz: float | None, channel: str, progress: Progress
) -> Recording:
    """The group that has `channel`. `tracks` is consumed only if the cache lacks the file."""
    opened = stamp(path)
    status = path.stat()
    key = repr((VERSION, str(path.resolve()), opened, status.st_ino, status.st_ctime_ns))
    cached = user_folder("cache") / "decoded" / f"{hashlib.sha256(key.encode()).hexdigest()}.f32"
    file = _open_cached(cached) or _store(path, cached, _serialise(path, tracks, progress))
    try:
        info, planes = _choose_group(path, _read_index(file), rate_hz, channel)
    except InputError:
        file.close()
        raise
    return StoredRecording(info, opened, file, planes)


def _open_cached(cached: Path) -> io.BufferedIOBase | None:
    with suppress(OSError, ValueError):
        with cached.open("rb") as file:
            _read_index(file)
        os.utime(cached)
        return cached.open("rb")
    return None


def _read_index(file: io.BufferedIOBase) -> list[Entry]:
    end = file.seek(-8, os.SEEK_END)
    length = int.from_bytes(file.read(8), "little")
    file.seek(end - length)
    return json.loads(file.read(length))


def _serialise(path: Path, tracks: Iterator[Track], progress: Progress) -> Iterator[bytes]:
    index: list[Entry] = []
    samples = 0
    try:
        for track in tracks:
            limits.check_channels(path, len(track.channels))
            limits.check_channels(path, len(index) + 1, limits.MAX_TRACKS)
            first = samples
            for block in track.blocks:
                progress.check()
                samples += block.size
                limits.check_decoded(path, samples)
                with np.errstate(over="ignore", invalid="ignore"):
                    data = block.astype("<f4", copy=False).tobytes()
                yield data
            where = {"offset": 4 * first, "frames": (samples - first) // len(track.channels)}
            channels = [astuple(channel) for channel in track.channels]
            index.append(vars(track) | where | {"channels": channels, "blocks": None})
    except (InputError, Cancelled):
        raise
    except Exception as error:  # the formats' libraries raise all kinds on a damaged file
        cause = " ".join(str(error).split())[:120] or type(error).__name__
        raise InputError(
            f"{path}: is damaged, or not the format that it seems ({cause}). Export it again."
        ) from error
    text = json.dumps(index).encode()
    yield text + len(text).to_bytes(8, "little")


def _store(path: Path, cached: Path, chunks: Iterator[bytes]) -> io.BufferedIOBase:
    memory = io.BytesIO()
    for chunk in chunks:
        memory.write(chunk)
        if memory.tell() > MAX_MEMORY_BYTES:
            break
    else:
        return memory
    cached.parent.mkdir(exist_ok=True)
    try:
        with atomic_write(cached) as partial, partial.open("wb") as file:
            file.write(memory.getbuffer())
            file.writelines(chunks)
    except InputError as error:
        if not isinstance(error.__cause__, OSError) or not str(error).startswith(str(cached)):
            raise
        # Windows refuses to replace the copy that another process has made and opened meanwhile.
        if other := _open_cached(cached):
            return other
        raise InputError(
            f"{path}: cannot be decoded into {cached.parent} ({error.__cause__.strerror}). "
            "Make room on that drive."
        ) from error
    opened = cached.open("rb")
    trim(cached.parent, MAX_CACHE_BYTES)
    return opened


def _choose_group(
    path: Path, index: list[Entry], rate_hz: float | None, channel: str
) -> tuple[RecordingInfo, list[Plane]]:
    groups = _grouped(index)
    if not groups:
        raise InputError(f"{path}: holds no samples that can be read. Record or export it again.")
    infos = _describe(path, groups, rate_hz)
    name = infos[0].channel_name(channel if channel.strip() else infos[0].channels[0].name)
    number = next(n for n, info in enumerate(infos) if name in [c.name for c in info.channels])
    if groups[number][0]["rate_hz"] is None and rate_hz is None:
        raise MissingRate(
            f"{path}: holds {infos[number].frames} values but states no sample rate. If it is a "
            "recording, give the rate (--rate, or a rate_hz column in the manifest)."
        )
    planes = [Plane(entry["offset"], len(entry["channels"])) for entry in groups[number]]
    return infos[number], planes


def _grouped(index: list[Entry]) -> list[list[Entry]]:
    groups: dict[tuple[Any, ...], list[Entry]] = {}
    for entry in index:
        if entry["frames"]:
            groups.setdefault((entry["group"], entry["rate_hz"], entry["frames"]), []).append(entry)
    return list(groups.values())


def _describe(path: Path, groups: list[list[Entry]], rate_hz: float | None) -> list[RecordingInfo]:
    """Each group's description, with channel names that differ across the whole file."""
    channels = iter(named(Channel(*c) for group in groups for e in group for c in e["channels"]))
    infos = [
        RecordingInfo(
            path,
            float(rate_hz or 0) if group[0]["rate_hz"] is None else group[0]["rate_hz"],
            group[0]["frames"],
            tuple(islice(channels, sum(len(entry["channels"]) for entry in group))),
            group[0]["format"],
            tuple(dict.fromkeys(note for entry in group for note in entry["notes"])),
            any(entry["truncated"] for entry in group),
        )
        for group in groups
    ]
    if len(infos) == 1:
        return infos
    every = tuple(info.channels for info in infos)
    note = f"It has {len(infos)} groups of channels, by rate and length. A channel opens its group."
    return [replace(info, groups=every, notes=(*info.notes, note)) for info in infos]
