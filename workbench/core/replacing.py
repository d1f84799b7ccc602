"""Which files an output may take the place of.

A user's labels look just like the labels that a scan wrote, and a manifest much like a table of
results. So each output leaves two marks in the cache folder: one for its content and one for its
place. A file whose place is marked and whose content is not has been edited since.
"""

import codecs
import hashlib
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from workbench.core.errors import InputError
from workbench.core.fingerprint import fingerprint
from workbench.core.folders import trim, user_folder

MARKS_KEPT = 10_000
TABLE, MODEL, TEXT = "a table", "a model", "a text file"
_FIGURE = "a figure or a report"
# What a file is, by its start. The first that fits counts.
_KINDS = {
    rb"\A(RIFF|RF64|fLaC|OggS)": "a recording",
    rb"\ASQLite format": "a project",
    rb"\A(%PDF|%!PS|\x89PNG|II\*\x00)|\A(<\?xml[^>]*>\s*)?<(!DOCTYPE )?(html|svg)": _FIGURE,
    rb"^\[\[criterion\]\]": "a procedure",
    rb"^\[\[channel\]\]": "a set-up",
    rb"^\[(model|features)[].]": "a recipe",
    rb"^metric *=": "a limit profile",
    rb"\A\xef\xbb\xbf": TABLE,
}
_PACKED = {".pptx": _FIGURE, ".xlsx": "a workbook"}
# Only a request to save that very kind of thing makes one of these, whoever made the last.
_BY_KIND = (_FIGURE, MODEL, "a project", "a set-up", "a limit profile", "a procedure")


def kind_of(path: Path) -> str:
    """What a file holds, in the words of a message."""
    start = _start(path)
    if start.startswith(b"PK\x03\x04"):
        return _PACKED.get(path.suffix.lower(), MODEL if b"model.json" in start else "an archive")
    return next((kind for sign, kind in _KINDS.items() if re.search(sign, start, re.M)), TEXT)


def is_output(path: Path) -> bool:
    """Whether a command or a script wrote this very content."""
    return _is_marked("content", path)


def was_written(path: Path) -> bool:
    """Whether this program has ever put a file at this place."""
    return _is_marked("place", path)


def check_replaceable(path: Path, new: Path | None = None) -> None:
    """Raise InputError if putting `new` at `path` would destroy something of the user's.

    Without `new`, it is raised only if that is so of anything that could be written.
    """
    if not _holds_something(path) or _is_in_cache(path) or _is_marked("allowed", path):
        return
    kind, is_unedited = kind_of(path), is_output(path)
    if new and kind != kind_of(new):
        raise refusal(path, f"is {kind}" if is_unedited or kind in _BY_KIND else "")
    if is_unedited or kind in _BY_KIND:
        return
    if was_written(path):
        raise refusal(path, "has been edited, added to or saved by hand")
    # It may be a table from another computer, or from before there were marks.
    if not (kind == TABLE and (new is None or _are_headed_alike(path, new))):
        raise refusal(path)


def refusal(path: Path, cause: str = "") -> InputError:
    """The error for an output that would destroy a file."""
    cause = cause or "is not an earlier output of this kind"
    return InputError(f"{path}: {cause}. Write to another name, or delete it first.")


def allow(path: Path) -> None:
    """Let the next output replace whatever is at `path`, and then count as the user's own."""
    with suppress(OSError):
        _mark("allowed", path).write_bytes(b"1")


def note_output(path: Path, new: Path) -> None:
    """Remember that `new` is about to be put at `path`."""
    with suppress(OSError):  # a full or read-only cache must not stop an export
        if not _is_in_cache(path):
            _trim_once()
            if _is_marked("allowed", path):
                _mark("allowed", path).unlink()
            else:
                _mark("content", new).write_bytes(b"1")
            _mark("place", path).write_bytes(b"1")


def _mark(what: str, path: Path) -> Path:
    key = b"" if what == "content" else os.fsencode(os.path.realpath(path))
    if what != "place" and _holds_something(path):
        key += fingerprint(path).encode()
    return _folder() / f"{what}-{hashlib.sha256(key).hexdigest()[:32]}"


def _is_marked(what: str, path: Path) -> bool:
    try:
        return _mark(what, path).exists()
    except OSError:
        return False


def _holds_something(path: Path) -> bool:
    return os.path.isfile(path) and path.stat().st_size > 0  # noqa: PTH113 (any name will do)


def _is_in_cache(path: Path) -> bool:
    try:
        return path.is_relative_to(user_folder("cache"))
    except OSError:
        return False


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1 << 14)


def _are_headed_alike(*tables: Path) -> bool:
    lines = (_start(each).removeprefix(codecs.BOM_UTF8).split(b"\r\n")[0] for each in tables)
    one, other = (set(line.split(b",")) for line in lines)
    return len(one & other) > len(one | other) / 2


def _folder() -> Path:
    folder = user_folder("cache") / "outputs"
    folder.mkdir(exist_ok=True)
    return folder


@cache
def _trim_once() -> None:
    trim(_folder(), MARKS_KEPT)  # a mark is one byte
