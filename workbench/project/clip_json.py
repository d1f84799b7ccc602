"""A clip as a project stores it."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import astuple
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from workbench.core.clip import NUMBERS, TEXTS, Clip, Sensor
from workbench.core.errors import InputError
from workbench.core.setup import Setup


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
        elif not isinstance(value, float if name in NUMBERS else str):
            raise ValueError(name)
    return Clip(path, **values)


def setup_to_text(setup: Setup) -> str:
    """The set-up as JSON."""
    return json.dumps(msgspec.to_builtins(setup))


def setup_from_text(text: str) -> Setup:
    """The set-up that `setup_to_text` described."""
    return msgspec.convert(json.loads(text), Setup)


def layout_stamp(clip: Clip) -> int:
    """Stands for what the user has said of the file's columns and channels. 0 for nothing."""
    return _layout_stamp(clip.setup, clip.time_column, clip.encoding, clip.unit)


@lru_cache(4096)
def _layout_stamp(setup: Setup | None, *texts: str) -> int:
    said = (setup and setup_to_text(setup), *texts)
    return zlib.crc32(ascii(said).encode()) if any(said) else 0
