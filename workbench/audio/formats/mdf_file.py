"""Opening an MDF file with asammdf, which trusts its input more than we can."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from workbench.audio.formats.extras import import_extra
from workbench.core.errors import InputError

_HEADER_AT = 64
# By a block's kind, its links that start a list.
_LISTS_3 = {b"HD": (0,), b"DG": (1,), b"CG": (1,)}
_LISTS_4 = {b"HD": (0, 1, 3, 4), b"DG": (1, 2), b"CG": (1,), b"CN": (1,)}
_MODULES = ("mdf_v3", "mdf_v4", "v2_v3_blocks", "v4_blocks")


@contextmanager
def open_mdf(path: Path) -> Iterator[Any]:
    """The file, as an `asammdf.MDF`."""
    with guarded(path) as asammdf, path.open("rb") as stream, asammdf.MDF(stream) as file:
        yield file


@contextmanager
def guarded(path: Path) -> Iterator[Any]:
    """asammdf, for this file. Left alone, it may loop for ever, run a formula as code, or print."""
    asammdf = import_extra(path, "asammdf", "mdf", "MDF")
    logging.getLogger("asammdf").disabled = True
    # A formula that is more than arithmetic would go to SymPy, or be ignored. It gives no values.
    stand_ins = {"print": lambda *_, **__: None, "symbols": str, "lambdify": _no_formula}
    for name in _MODULES:
        vars(getattr(asammdf.blocks, name)).update(stand_ins)
    with path.open("rb") as stream:
        if _has_loop(stream):
            raise InputError(f"{path}: is damaged: its blocks lead in a circle. Export it again.")
    try:
        yield asammdf
    except Exception as error:
        # A file that is half open would print a traceback as it is collected.
        for frame, _ in traceback.walk_tb(error.__traceback__):
            if isinstance(half := frame.f_locals.get("self"), asammdf.blocks.mdf_common.MDF_Common):
                half.close = lambda: None
        raise


def _no_formula(*_: object, **__: object) -> Any:
    return lambda raw: np.full(np.shape(raw), np.nan)


def _has_loop(stream: BinaryIO) -> bool:
    """Whether a list of groups, channels, data, notes or events never ends."""
    stream.seek(_HEADER_AT)
    is_4 = stream.read(2) == b"##"
    (first, size), end = (24, 8) if is_4 else (4, 4), stream.seek(0, 2)
    lists = _LISTS_4 if is_4 else _LISTS_3
    above: set[int] = set()
    ended: set[int] = set()

    def read(at: int, count: int) -> bytes:
        stream.seek(at)
        return stream.read(count)

    def link(block: int, number: int) -> int:
        return int.from_bytes(read(block + first + size * number, size), "little")

    def loops_under(block: int, kind: bytes) -> bool:
        return any(loops(link(block, number), number == 2) for number in lists.get(kind, ()))

    def loops(block: int, may_be_samples: bool) -> bool:
        """A block's first link is to the next one."""
        own = []
        while 0 < block < end and block not in ended:
            kind = read(block + 2 * is_4, 2)
            if may_be_samples and kind not in (b"HL", b"DL", b"LD"):
                break
            if block in above:
                return True
            above.add(block)
            own.append(block)
            if loops_under(block, kind):
                return True
            block = link(block, 0)
        ended.update(own)
        return False

    return loops_under(_HEADER_AT, read(_HEADER_AT + 2 * is_4, 2))
