"""Telling a text take that was aborted from the other short files in a folder."""

import re
import time
from functools import lru_cache
from itertools import islice
from pathlib import Path

from workbench.audio.formats import text
from workbench.core.errors import InputError
from workbench.core.text import open_bytes, read_start

_MOST_NEIGHBOURS = 50


def is_take(path: Path, sound_suffixes: frozenset[str]) -> bool:
    """Whether a text file is a signal, or was to be one: it starts as its neighbours do."""
    if path.name.lower().endswith(".log.csv"):
        return False
    if text.is_signal(path):
        return True
    try:
        start = _start(path)
        # A folder that is being recorded into is looked at again every two seconds.
        when = (path.parent.stat().st_mtime_ns, time.monotonic() // 2)
        shapes, sounds = _neighbours(path.parent, path.suffix.lower(), sound_suffixes, when)
    except (InputError, OSError):
        return False
    if path.stem in sounds or text.is_other_kind(path, start):
        return False
    if shapes:
        return not start or any(each.startswith(_shape(start)) for each in shapes)
    if sounds:
        return False
    return text.is_headed_as_take(start) if start else path.suffix.lower() != ".txt"


def _start(path: Path) -> str:
    with open_bytes(path) as file:
        if not file.read(4096).strip(b"\0"):  # as a loss of power leaves it
            return ""
    return read_start(path, 4096).strip()


def _shape(start: str) -> str:
    """The first line, whatever its numbers."""
    return re.sub(r"[-+]?\d[\d.]*(e[-+]?\d+)?", "0", start.partition("\n")[0].strip().lower())


@lru_cache(16)
def _neighbours(
    folder: Path, suffix: str, sound_suffixes: frozenset[str], _when: object
) -> tuple[set[str], set[str]]:
    """How the signals with this suffix start, and the stems of the other formats' recordings."""
    paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    sounds = {path.stem for path in paths if path.suffix.lower() in sound_suffixes}
    alike = (p for p in paths if p.suffix.lower() == suffix and p.stem not in sounds)
    takes = (p for p in alike if not p.name.lower().endswith(".log.csv") and p.is_file())
    return {_shape(_start(p)) for p in islice(takes, _MOST_NEIGHBOURS) if text.is_signal(p)}, sounds
