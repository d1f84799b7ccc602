"""A clip as a project stores it."""

import json
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import msgspec

from workbench.core.clip import NUMBERS, TEXTS, Clip, Sensor
from workbench.core.errors import InputError
from workbench.core.setup import Setup
from workbench.core.signal_settings import SignalSettings


def clip_to_json(clip: Clip, setups: Mapping[Setup, int]) -> dict[str, Any]:
    """All that a clip says but its path. Its set-up, which many share, goes by a number."""
    if clip.source:
        raise InputError(
            f"{clip.path}: is in memory, and a project holds only the names of files. "
            "Save it as a file, and add that."
        )
    said: dict[str, Any] = {n: text for n in (*TEXTS, "extra") if (text := getattr(clip, n))}
    if clip.sensors:
        said["sensors"] = [astuple(each) for each in clip.sensors]
    if clip.setup:
        said["setup"] = setups[clip.setup]
    if clip.signals:
        said["signals"] = msgspec.to_builtins(clip.signals, enc_hook=partial(_place, clip.path))
    return said | {n: float(value) for n in NUMBERS if (value := getattr(clip, n)) is not None}


def clip_from_json(path: Path, said: Any, setups: Mapping[int, Setup]) -> Clip:
    """The clip that `clip_to_json` described. Raises ValueError, TypeError or KeyError if none."""
    values = dict(said)
    for name, value in values.items():
        if name == "extra":
            values[name] = {head: str(text) for head, text in dict(value).items()}
        elif name == "sensors":
            values[name] = tuple(
                Sensor(str(channel), str(unit), float(per_fs), *map(str, per))
                for channel, unit, per_fs, *per in value
            )
        elif name == "setup":
            values[name] = setups[value]
        elif name == "signals":
            values[name] = msgspec.convert(value, SignalSettings, dec_hook=partial(_locate, path))
        elif not isinstance(value, float if name in NUMBERS else str):
            raise ValueError(name)
    return Clip(path, **values)


def _place(recording: Path, file: Path) -> list[str]:
    """A log's way from its recording, with which it usually moves, and its whole path."""
    with suppress(ValueError):  # there is no relative path to another Windows drive
        return [Path(os.path.relpath(file, recording.parent)).as_posix(), str(file)]
    return [str(file)] * 2


def _locate(recording: Path, _: type, place: list[str]) -> Path:
    relative, absolute = place
    beside = os.path.normpath(recording.parent / relative)
    return Path(beside if os.path.lexists(beside) else absolute)


def setup_to_text(setup: Setup) -> str:
    """The set-up as JSON."""
    return json.dumps(msgspec.to_builtins(setup))


def setup_from_text(text: str) -> Setup:
    """The set-up that `setup_to_text` described."""
    return msgspec.convert(json.loads(text), Setup)


def layout_stamp(clip: Clip, placed: bool = False) -> int:
    """Stands for what the user has said of the file's columns and channels. 0 for nothing.

    The sensors' positions change no sample. They count if `placed`, as they did in format 2.
    """
    return _layout_stamp(clip.setup, placed, clip.time_column, clip.encoding, clip.unit)


@lru_cache(4096)
def _layout_stamp(setup: Setup | None, placed: bool, *texts: str) -> int:
    setup = setup if placed or not setup else setup.without_positions()
    rig = Setup(setup.channels, setup.name) if setup and setup.channels else None  # no vehicle
    said = (rig and setup_to_text(rig), *texts)
    return zlib.crc32(ascii(said).encode()) if any(said) else 0
