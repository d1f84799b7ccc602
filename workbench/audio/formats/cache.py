"""Formats that cannot be read in place are decoded once: to memory if short, else to disk.

A decoded file is each track's float32 samples, a JSON index of them, and the index's length.
"""

import hashlib
import io
import json
import os
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from workbench.audio.formats import limits
from workbench.audio.formats.stored import Plane, StoredRecording
from workbench.audio.formats.track import Request, Track, named
from workbench.audio.recording import (
    Channel,
    MissingRate,
    Recording,
    RecordingInfo,
    Timed,
    gap_note,
)
from workbench.core.atomic import atomic_write
from workbench.core.errors import Cancelled, InputError
from workbench.core.fingerprint import Stamp, stamp
from workbench.core.folders import trim, user_folder
from workbench.core.progress import Progress
from workbench.core.version import VERSION

MAX_CACHE_BYTES = 10 << 30
MAX_MEMORY_BYTES = 2 << 20

Entry = dict[str, Any]  # one track in the index


_LAYOUT = 3  # of the index


class _Decoded(StoredRecording):
    """One group of a decoded file, which can also read the signals of the others."""

    def __init__(
        self, path: Path, opened: Stamp, file: io.BufferedIOBase, request: Request, channel: str
    ) -> None:
        self._index = _read_index(file)
        info, group = _choose_group(path, self._index, request.rate_hz, channel)
        super().__init__(
            info, opened, file, [Plane(e["offset"], len(e["channels"])) for e in group]
        )
        self._first, self._request = group[0], request

    @property
    def key(self) -> Hashable:
        return (super().key, repr(self._request))

    def signal(self, channel: str) -> Timed:
        info, entries = self.info, _in_order(self._index)
        name = next((c.name for c in info.timed if c.is_called(channel)), "")
        every = [*info.all_channels, *info.timed]
        number = [each.name for each in every].index(name or info.channel_name(channel))
        entry, column = [(e, n) for e in entries for n in range(len(e["channels"]))][number]
        if entry["points"]:
            offset, count = entry["points"]
            self._file.seek(offset)
            times_s, values = np.frombuffer(self._file.read(16 * count), "<f8").reshape(-1, 2).T
        else:
            plane = Plane(entry["offset"], len(entry["channels"]))
            values = plane.read(self._file, 0, entry["frames"])[:, column].astype(np.float64)
            is_open = every[number] in info.channels
            rate_hz = info.rate_hz if is_open else entry["rate_hz"] or self._request.rate_hz
            if not rate_hz:
                raise MissingRate(f"{info.path}: states no rate for {channel}. Give the rate.")
            times_s = entry["start_s"] + np.arange(len(values)) / rate_hz
        return Timed(times_s - self._first["start_s"], values * every[number].scale)


def decoded_path(path: Path, request: Request) -> Path:
    """Where the cache keeps the file as it is now."""
    status = path.stat()
    state = stamp(path), status.st_ino, status.st_ctime_ns
    key = repr((VERSION, _LAYOUT, request, str(path.resolve()), *state))
    return user_folder("cache") / "decoded" / f"{hashlib.sha256(key.encode()).hexdigest()}.f32"


def open_decoded(path: Path, tracks: Iterator[Track], request: Request, channel: str) -> Recording:
    """The group that has `channel`. `tracks` is consumed only if the cache lacks the file."""
    opened, cached = stamp(path), decoded_path(path, request)
    file = _open_cached(cached) or _store(path, cached, _serialise(path, tracks, request.progress))
    try:
        return _Decoded(path, opened, file, request, channel)
    except InputError:
        file.close()
        raise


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
            points = None
            if track.points is not None:
                points = (4 * samples, len(track.points))
                samples += 2 * track.points.size
                limits.check_decoded(path, samples)
                yield track.points.astype("<f8").tobytes()
            channels = [asdict(channel) for channel in track.channels]
            index.append(
                vars(track) | where | {"channels": channels, "blocks": None, "points": points}
            )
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
) -> tuple[RecordingInfo, list[Entry]]:
    groups = _grouped(index)
    if not groups and any(entry["points"] for entry in index):
        raise InputError(f"{path}: its times are not evenly spaced. Export it at a fixed rate.")
    if not groups:
        raise InputError(f"{path}: holds no samples that can be read. Record or export it again.")
    infos = _describe(path, index, rate_hz)
    every = infos[0].all_channels
    first = next((each for each in every if each.unit == "Pa"), every[0])
    if any(each.is_called(channel) for each in infos[0].timed if channel.strip()):
        raise InputError(f"{path}: {channel} has no fixed rate, and is no sound. Choose a sensor.")
    name = infos[0].channel_name(channel if channel.strip() else first.name)
    number = next(n for n, info in enumerate(infos) if name in [c.name for c in info.channels])
    if groups[number][0]["rate_hz"] is None and rate_hz is None:
        why = f" ({infos[number].rate_from})" if infos[number].rate_from else ""
        raise MissingRate(
            f"{path}: holds {infos[number].frames} values but states no sample rate{why}. If it is "
            "a recording, give the rate (--rate, or a rate_hz column in the manifest)."
        )
    return infos[number], groups[number]


def _grouped(index: list[Entry]) -> list[list[Entry]]:
    groups: dict[tuple[Any, ...], list[Entry]] = {}
    for entry in index:
        if entry["frames"]:
            groups.setdefault((entry["group"], entry["rate_hz"], entry["frames"]), []).append(entry)
    return list(groups.values())


def _in_order(index: list[Entry]) -> list[Entry]:
    """The groups' tracks, and then those that have only their own times."""
    timed = [entry for entry in index if entry["points"] and not entry["frames"]]
    return [entry for group in _grouped(index) for entry in group] + timed


def _describe(path: Path, index: list[Entry], rate_hz: float | None) -> list[RecordingInfo]:
    """Each group's description, with channel names that differ across the whole file."""
    stored = [each for entry in _in_order(index) for each in entry["channels"]]
    channels = iter(named(msgspec.convert(stored, list[Channel])))
    infos = []
    for group in _grouped(index):
        own = tuple(islice(channels, sum(len(entry["channels"]) for entry in group)))
        own_hz = float(rate_hz or group[0]["rate_hz"] or 0)
        notes = [note for entry in group for note in entry["notes"]]
        notes += [gap_note(each, own_hz) for each in own if each.gaps and own_hz][:4]
        info = RecordingInfo(
            path,
            own_hz,
            group[0]["frames"],
            own,
            group[0]["format"],
            tuple(dict.fromkeys(notes)),
            any(entry["truncated"] for entry in group),
            start_s=group[0]["start_s"],
            rate_from=group[0]["rate_from"],
            time_column=group[0]["time_column"],
            unit_from=max(entry["unit_from"] for entry in group),
            encoding=group[0]["encoding"],
        )
        infos.append(info)
    every = tuple(info.channels for info in infos) if len(infos) > 1 else ()
    note = f"It has {len(infos)} groups of channels, by rate and length. A channel opens its group."
    timed, more = tuple(channels), (note,) if every else ()
    return [replace(each, groups=every, timed=timed, notes=each.notes + more) for each in infos]
