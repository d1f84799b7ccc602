"""The way from a model file to its training recordings, without the names of the folders on it.

Each folder is written as one byte of its name's checksum. That is too little to tell the name,
and enough to pick the folder from among its neighbours.
"""

import os
import re
import unicodedata
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

from workbench.core.fingerprint import fingerprint
from workbench.core.source import was_in_memory
from workbench.core.wording import as_text

_MARK = re.compile(r"~[0-9a-f]{2}")
_MOST_CANDIDATES = 64


def relative(path: Path, folder: Path) -> Path:
    """The path from a folder, or the whole path if it is on another drive."""
    if was_in_memory(path):
        return Path(path.name)
    same_drive = path.absolute().anchor == folder.absolute().anchor
    return Path(os.path.relpath(path, folder)) if same_drive else path


def unnamed(path: Path, label: str, folder: Path) -> Path:
    """The file's path with its folders marked, but for a class's, or one beside the model."""
    way = relative(path, folder)
    *folders, name = way.parts[bool(way.anchor) :]
    is_plain = bool(folders) and (len(folders) == 1 or folders[-1] == label)
    marked = [*map(_mark, folders[: len(folders) - is_plain]), *folders[len(folders) - is_plain :]]
    drive = way.anchor if way.drive.endswith(":") else ""  # a network share has a name
    return Path(drive or folder, *marked, name)


def finder() -> Callable[[Path, str], Path]:
    """A function from a marked path and a fingerprint to the file, if it is there."""

    @cache
    def by_mark(folder: Path) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if not entry.is_file(follow_symlinks=False):
                        found.setdefault(_mark(entry.name), []).append(folder / entry.name)
        except (OSError, ValueError):
            return {}
        return found

    @cache
    def candidates(marked: Path) -> list[Path]:
        folders = [Path()]
        for part in marked.parts:
            if _MARK.fullmatch(part):
                folders = [each for above in folders for each in by_mark(above).get(part, ())]
                del folders[_MOST_CANDIDATES:]
            else:
                folders = [above / part for above in folders]
        return folders

    def find(path: Path, mark: str) -> Path:
        files = [folder / path.name for folder in candidates(path.parent)]
        if len(files) == 1:
            return files[0]
        return next((each for each in files if _fingerprint(each) == mark), path)

    return find


def _mark(name: str) -> str:
    if name == ".." or _MARK.fullmatch(name):
        return name
    spelled = unicodedata.normalize("NFC", as_text(name)).casefold()
    return f"~{zlib.crc32(spelled.encode()) & 0xFF:02x}"


def _fingerprint(path: Path) -> str:
    try:
        return fingerprint(path)
    except (OSError, ValueError):
        return ""
