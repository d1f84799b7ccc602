"""Typed values as bytes: an archive of JSON and arrays, so that reading one runs no code.

An archive names its classes, but a name is only looked up among the classes that the reader's own
annotations lead to. It can thus make nothing that the reader did not ask for.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.source import Source

MOST_BYTES = 500 * 10**6

_PLAIN = (str, int, float, bool, type(None))
_HOLDERS: dict[str, type] = {each.__name__: each for each in (list, set, frozenset, dict)}
_DAMAGE = (
    *(ValueError, TypeError, LookupError, OSError, EOFError, MemoryError, RuntimeError),
    *(AttributeError, zipfile.BadZipFile, zlib.error, msgspec.MsgspecError),
)


class Damaged(Exception):
    """The bytes are not those that were written."""


class Outdated(Exception):
    """A class has gone, or has other fields than when the archive was written."""


@dataclass(frozen=True)
class Form:
    """How a class is stored, if not by its fields: as what `write` gives, which `read` takes."""

    write: Callable[[Any], Any]
    read: Callable[[Any], Any]


class Codec:
    """For values of these types, and of all that their fields are annotated with.

    They may be dataclasses, structs, named tuples, enums, paths, arrays and plain containers.
    A field that has since been added takes its default. One that has gone makes the whole outdated.
    """

    def __init__(self, hints: Iterable[Any], forms: Mapping[type, Form] | None = None) -> None:
        self._forms = forms or {}
        self._names: dict[type, str] = {}
        for hint in (*self._forms, *hints):
            self._admit(hint)
        self._classes = {name: kind for kind, name in self._names.items()}

    def _admit(self, hint: Any) -> None:
        kind = get_origin(hint) or hint
        if isinstance(kind, type) and kind not in self._names and self._is_record(kind):
            is_taken = kind.__name__ in self._names.values()
            self._names[kind] = f"{kind.__module__}." * is_taken + kind.__name__
            if kind not in self._forms:
                inner = [*get_type_hints(kind).values(), *getattr(kind, "__orig_bases__", ())]
                inner += get_type_hints(kind.__init__).values() if issubclass(kind, list) else []
                for each in inner:
                    self._admit(each)
        for each in get_args(hint):
            self._admit(each)

    def _is_record(self, kind: type) -> bool:
        is_named = hasattr(kind, "_fields") or (kind is not list and issubclass(kind, list))
        is_typed = is_dataclass(kind) or issubclass(kind, msgspec.Struct | Enum)
        return kind in self._forms or is_named or is_typed

    def to_bytes(self, value: Any, place: Callable[[Path], Any] = str) -> bytes:
        """The archive. Equal values give equal bytes. `place` says how a path is stored."""
        writer = _Writer(self._names, self._forms, place)
        content = {"value": writer.written(value), "shared": writer.shared}
        text = np.frombuffer(json.dumps(content, separators=(",", ":")).encode(), np.uint8)
        if text.nbytes + sum(each.nbytes for each in writer.arrays.values()) > MOST_BYTES:
            raise InputError(f"It takes over {MOST_BYTES // 10**6} MB. Export what you need of it.")
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, json=text, **writer.arrays)
        return buffer.getvalue()

    def from_bytes(self, content: bytes, locate: Callable[[Any], Path] = Path) -> Any:
        """The inverse. Raises Damaged or Outdated. `locate` takes what `place` gave."""
        try:
            with np.load(io.BytesIO(content), allow_pickle=False) as archive:
                if sum(entry.file_size for entry in archive.zip.infolist()) > 2 * MOST_BYTES:
                    raise ValueError("too large")
                if archive.zip.testzip():  # NumPy may stop reading before an entry's checksum
                    raise ValueError("changed since it was stored")
                arrays = dict(archive)
            stored = json.loads(arrays["json"].tobytes())
            reader = _Reader(self._classes, self._forms, locate, arrays)
            for each in stored["shared"]:
                reader.shared.append(reader.read(each))
            return reader.read(stored["value"])
        except _DAMAGE as error:
            raise Damaged from error


class _Writer:
    def __init__(
        self, names: Mapping[type, str], forms: Mapping[type, Form], place: Callable[[Path], Any]
    ) -> None:
        self._names, self._forms, self._place = names, forms, place
        self.arrays: dict[str, Any] = {}
        self.shared: list[Any] = []  # a study names each clip, file and set-up many times
        self._numbers: dict[Any, int] = {}

    def written(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        # What is equal only to itself must come back as one object, however many refer to it.
        is_unique = is_dataclass(value) and type(value).__eq__ is object.__eq__
        if is_unique or isinstance(value, Clip | Path | msgspec.Struct):
            with suppress(KeyError, TypeError):  # a struct that holds a list has no hash
                return {"is": "shared", "value": self._numbers[value]}
            self.shared.append(self._whole(value))
            with suppress(TypeError):
                self._numbers[value] = len(self.shared) - 1
            return {"is": "shared", "value": len(self.shared) - 1}
        return self._whole(value)

    def _whole(self, value: Any) -> Any:
        kind = type(value)
        if kind in self._names:
            return {"is": self._names[kind]} | self._parts(value)
        if isinstance(value, np.ndarray) and value.dtype.hasobject:
            return {"is": "objects", "value": self.written((value.shape, tuple(value.flat)))}
        if isinstance(value, np.ndarray):
            self.arrays[name := f"a{len(self.arrays)}"] = value
            return {"is": "array", "value": name}
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Path):
            return {"is": "path", "value": self._place(value)}
        if isinstance(value, Mapping):
            return {"is": "dict", "value": self.written(tuple(value.items()))}
        if kind in (list, set, frozenset):
            return {"is": kind.__name__, "value": self.written(tuple(value))}
        if kind in (tuple, range):
            return [self.written(each) for each in value]
        if isinstance(value, Source):
            raise InputError(f"{value.path}: is in memory. Save it as a file, and use that.")
        raise TypeError(f"No annotation leads to {kind}, so it could not be read back.")

    def _parts(self, value: Any) -> dict[str, Any]:
        if form := self._forms.get(type(value)):
            parts = {"value": form.write(value)}
        elif isinstance(value, Enum):
            parts = {"value": value.value}
        elif isinstance(value, list):
            taken = get_type_hints(type(value).__init__).keys() & vars(value).keys()
            parts = {"items": tuple(value)} | {name: vars(value)[name] for name in sorted(taken)}
        elif isinstance(value, tuple):
            parts = value._asdict()  # type: ignore[attr-defined]
        elif isinstance(value, msgspec.Struct):
            parts = msgspec.structs.asdict(value)
        else:  # any other default is stored, in case a later version changes it
            given = ((each, getattr(value, each.name)) for each in fields(value) if each.init)
            parts = {f.name: part for f, part in given if part is not f.default or part}
        return {name: self.written(part) for name, part in parts.items()}


class _Reader:
    def __init__(
        self,
        classes: Mapping[str, type],
        forms: Mapping[type, Form],
        locate: Callable[[Any], Path],
        arrays: Mapping[str, Array],
    ) -> None:
        self._classes, self._forms, self._locate, self._arrays = classes, forms, locate, arrays
        self.shared: list[Any] = []

    def read(self, stored: Any) -> Any:
        if type(stored) is list:
            return tuple(map(self.read, stored))
        if type(stored) is not dict:
            return stored
        name = stored.pop("is")
        if name == "shared":
            return self.shared[stored["value"]]
        if name == "array":
            return self._arrays[stored["value"]]
        if name == "path":
            return self._locate(stored["value"])
        parts = {field: self.read(part) for field, part in stored.items()}
        if name == "objects":
            shape, items = parts["value"]
            return np.fromiter(items, object).reshape(shape)
        if name in _HOLDERS:
            return _HOLDERS[name](parts["value"])
        if (kind := self._classes.get(name)) is None:
            raise Outdated(name)
        if form := self._forms.get(kind):
            return form.read(parts["value"])
        try:
            return kind(parts.pop("items"), **parts) if issubclass(kind, list) else kind(**parts)
        except TypeError as error:
            raise Outdated(name) from error
