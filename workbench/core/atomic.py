"""Writing that leaves either the old file or the whole new one, even if the process is killed.

Each unfinished file has a note in the cache folder, which its writer holds locked. A note that
nobody holds names what a killed process left behind.
"""

import os
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO, TypeVar

from workbench.core.errors import InputError
from workbench.core.folders import user_folder
from workbench.core.replacing import check_replaceable, note_output

_PREFIX = ".partial-"
_PAUSES_S = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)
T = TypeVar("T")


@contextmanager
def atomic_write(path: str | Path) -> Iterator[Path]:
    """Yield a hidden path beside `path`, with its suffix, that replaces it once written.

    A file of the user's that is already there is refused: see `core.replacing`.
    """
    path = Path(path)
    try:
        with scratch(path.parent, path.suffix) as partial:
            partial.touch(exist_ok=False)
            yield partial
            with patiently(lambda: partial.open("rb+")) as written:
                os.fsync(written.fileno())
            try:
                patiently(lambda: check_replaceable(path, partial))
                note_output(path, partial)
                patiently(lambda: partial.replace(path))
            except PermissionError as error:
                raise InputError(
                    f"{path}: cannot be written, as another program has it open or it is "
                    "read-only. Close it there, or write to another name."
                ) from error
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror or error}). "
            "Choose a folder that exists and has room."
        ) from error


def patiently(action: Callable[[], T]) -> T:
    """Try for a moment: Windows refuses to touch a file while a virus scanner reads it."""
    for pause_s in _PAUSES_S:
        with suppress(PermissionError):
            return action()
        time.sleep(pause_s)
    return action()


@contextmanager
def scratch(folder: Path, suffix: str = "") -> Iterator[Path]:
    """Yield a hidden name in `folder`, for a file or a folder that is removed afterwards."""
    _sweep_once()
    name = f"{_PREFIX}{uuid.uuid4().hex[:12]}"
    partial = folder / f"{name}{suffix}"
    with ExitStack() as stack:
        with suppress(OSError):  # a full or read-only cache must not stop an export
            note = _notes() / name
            stack.callback(_remove, note)
            held = stack.enter_context(note.open("wb", buffering=0))
            _lock(held)
            held.write(os.fsencode(partial.absolute()))
        stack.callback(_remove, partial)
        yield partial


def sweep() -> None:
    """Remove the unfinished files of processes that were killed, wherever they were writing."""
    with suppress(OSError):
        for note in _notes().iterdir():
            with suppress(OSError):
                with note.open("rb+") as held:
                    _lock(held)
                    partial = Path(os.fsdecode(held.read()))
                note.unlink()
                if partial.name.startswith(_PREFIX):
                    _remove(partial)
                    _remove(Path(f"{partial}-journal"))  # SQLite's, during Save As


_sweep_once = cache(sweep)


def _notes() -> Path:
    folder = user_folder("cache") / "unfinished"
    folder.mkdir(exist_ok=True)
    return folder


def _lock(file: BinaryIO) -> None:
    if sys.platform != "win32":  # where a file that is open cannot be deleted
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
