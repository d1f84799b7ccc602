"""The numbers, text and structures in a MAT file of version 5 to 7.

scipy's reader of these versions crashes the whole process on some damaged files.
"""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from workbench.audio.formats import limits
from workbench.core.arrays import Array

MAX_DEPTH = 4  # of structures within structures

_CODINGS = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8"}
_CODINGS |= {12: "i8", 13: "u8", 16: "u1", 17: "u2", 18: "u4"}
_MATRIX, _COMPRESSED, _UTF8 = 14, 15, 16
_STRUCTURE, _TEXT, _NUMERIC = 2, 4, range(6, 16)
_COMPLEX = 0x800

Element = tuple[int, memoryview]  # its type and its bytes


def variables(path: Path) -> Iterator[tuple[str, Any]]:
    """Each real array and text, by its dotted name."""
    limits.check_loaded(path, path.stat().st_size)
    data = memoryview(path.read_bytes())
    order, unpacked = "<" if data[126:128] == b"IM" else ">", 0
    for kind, body in _elements(data[128:], order):
        if kind == _COMPRESSED:
            # Its first bytes state the size, so that a file past the limit is refused at once.
            kind, size = struct.unpack(
                f"{order}II", zlib.decompressobj().decompress(body[:4096], 8)
            )
            limits.check_loaded(path, unpacked := unpacked + size)
            body = memoryview(zlib.decompressobj().decompress(body, size + 8))[8:]
        if kind == _MATRIX:
            yield from _matrix(body, order)


def _elements(data: memoryview, order: str) -> Iterator[Element]:
    at = 0
    while at + 8 <= len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        if kind >> 16:  # up to four bytes share the tag's eight
            yield kind & 0xFFFF, data[at + 4 : at + 8][: kind >> 16]
            at += 8
        elif not kind or at + 8 + size > len(data):
            raise ValueError("it is cut short")
        else:
            yield kind, data[at + 8 : at + 8 + size]
            at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)


def _matrix(body: memoryview, order: str, name: str = "") -> Iterator[tuple[str, Any]]:
    parts = _elements(body, order)
    flags = int(_values(next(parts), order)[0]) if len(body) else 0
    form = flags & 0xFF
    if flags & _COMPLEX or form not in (_STRUCTURE, _TEXT, *_NUMERIC):
        return
    shape, own_name = _values(next(parts), order).tolist(), bytes(next(parts)[1])
    name = name or own_name.decode("latin-1")
    if not name:  # MATLAB's private store of objects
        return
    if form in _NUMERIC:
        yield name, _values(next(parts), order).reshape(shape, order="F")
    elif form == _TEXT:
        kind, text = next(parts)
        codes = _values((kind, text), order)[:100]
        if kind == _UTF8:
            yield name, bytes(codes).decode(errors="replace")
        else:
            yield name, "".join(map(chr, codes))
    elif shape == [1, 1] and name.count(".") < MAX_DEPTH:
        width, fields = int(_values(next(parts), order)[0]), bytes(next(parts)[1])
        for at, (_, member) in zip(range(0, len(fields), width or 1), parts, strict=False):
            field = fields[at : at + width].partition(b"\0")[0].decode("latin-1")
            yield from _matrix(member, order, f"{name}.{field}")


def _values(element: Element, order: str) -> Array:
    return np.frombuffer(element[1], order + _CODINGS[element[0]])
