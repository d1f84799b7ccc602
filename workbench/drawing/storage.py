"""Figures and tables as bytes: JSON and arrays, so that opening them runs no code."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, get_args

import msgspec
import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip, Sensor
from workbench.core.errors import InputError
from workbench.core.setup import Setup
from workbench.core.signal_settings import SignalSettings
from workbench.core.source import Source
from workbench.core.table import Column, Table
from workbench.drawing.editing.edits import Edits
from workbench.drawing.spec import Axis, ColourBar, Figure, Ink, Mark, Plot, Role

FORMAT_VERSION = 1
MOST_BYTES = 1 << 30

_CLASSES = Figure, Plot, Axis, ColourBar, Ink, *get_args(Mark), Table, Column, Clip, Sensor
_MAKERS: dict[str, Callable[..., Any]] = {each.__name__: each for each in _CLASSES}
_MAKERS |= {"Role": Role, "Path": lambda value: Path(value), "dict": lambda value: dict(value)}
_MAKERS["SignalSettings"] = SignalSettings
_MAKERS["Setup"] = lambda value: msgspec.json.decode(value, type=Setup)
_MAKERS["Edits"] = lambda value: msgspec.json.decode(value, type=Edits)
_PLAIN = (str, int, float, bool, type(None))


def to_bytes(item: Figure | Plot | Table) -> bytes:
    """The item as a NumPy archive, whose entry `json` describes it."""
    arrays: dict[str, Any] = {}
    content = {"version": FORMAT_VERSION, "item": _encoded(item, arrays)}
    text = json.dumps(content)
    arrays = {"json": np.frombuffer(text.encode(), np.uint8), **arrays}
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays, digest=np.array(_digest(arrays)))
    return buffer.getvalue()


def from_bytes(content: bytes) -> Figure | Plot | Table:
    """The inverse of `to_bytes`, with tuples for all sequences."""
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            if sum(entry.file_size for entry in archive.zip.infolist()) > MOST_BYTES:
                raise ValueError("too large")
            stored = json.loads(archive["json"].tobytes())
            if stored["version"] > FORMAT_VERSION:
                raise InputError("A stored figure is from a newer version. Update the program.")
            arrays = dict(archive)
        if arrays.pop("digest").tolist() != _digest(arrays):
            raise ValueError("changed since it was stored")
        item = _decoded(stored["item"], arrays)
        if not isinstance(item, Figure | Plot | Table):
            raise TypeError(type(item))
    except (
        *(ValueError, TypeError, LookupError, OSError, EOFError, MemoryError, RuntimeError),
        *(zipfile.BadZipFile, zlib.error, msgspec.MsgspecError),
    ) as error:
        raise InputError("A stored figure or table is damaged. Add it again.") from error
    return item


def _digest(arrays: Mapping[str, Array]) -> int:
    digest = 0
    for name, array in arrays.items():
        digest = zlib.crc32(f"{name}{array.dtype}{array.shape}".encode(), digest)
        digest = zlib.crc32(array.ravel().data, digest)
    return digest


def _encoded(value: Any, arrays: dict[str, Array]) -> Any:
    if type(value) in _PLAIN:
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays[name := f"a{len(arrays)}"] = value
        return {"is": "array", "value": name}
    if isinstance(value, np.generic):
        return value.item()
    if is_dataclass(value):
        given = ((each, getattr(value, each.name)) for each in fields(value))
        parts = {f.name: _encoded(part, arrays) for f, part in given if part is not f.default}
        return {"is": type(value).__name__} | parts
    if isinstance(value, Role):
        return {"is": "Role", "value": value.value}
    if isinstance(value, Setup | Edits):
        return {"is": type(value).__name__, "value": msgspec.json.encode(value).decode()}
    if isinstance(value, Source):
        return None  # a stored figure holds no audio
    if isinstance(value, Path):
        return {"is": "Path", "value": str(value)}
    if isinstance(value, dict):
        return {"is": "dict", "value": list(value.items())}
    if isinstance(value, str):
        return str(value)
    assert isinstance(value, Sequence | np.ndarray)
    return [_encoded(each, arrays) for each in value]


def _decoded(value: Any, arrays: Mapping[str, Array]) -> Any:
    if isinstance(value, list):
        return tuple(_decoded(each, arrays) for each in value)
    if not isinstance(value, dict):
        return value
    if (kind := value.pop("is")) == "array":
        return arrays[value["value"]]
    return _MAKERS[kind](**{name: _decoded(part, arrays) for name, part in value.items()})
