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
    """Whether a list of groups, channels, notes or events never ends."""
    stream.seek(_HEADER_AT)
    is_4 = (kind := stream.read(4)) == b"##HD"
    if not is_4 and kind[:2] != b"HD":
        return False
    (first, size), end = (24, 8) if is_4 else (4, 4), stream.seek(0, 2)

    def link(block: int, number: int) -> int:
        stream.seek(block + first + size * number)
        return int.from_bytes(stream.read(size), "little")

    def loops(block: int, levels: int) -> bool:
        """A block's first link is to the next one, and its second to the list under it."""
        seen = set()
        while 0 < block < end:
            if block in seen or (levels and loops(link(block, 1), levels - 1)):
                return True
            seen.add(block)
            block = link(block, 0)
        return False

    lists = {0: 2, 1: 0, 3: 0, 4: 0} if is_4 else {0: 2}
    return any(loops(link(_HEADER_AT, number), levels) for number, levels in lists.items())
