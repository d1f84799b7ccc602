"""Writing that leaves either the old file or the whole new one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from workbench.core.errors import InputError


@contextmanager
def atomic_write(path: str | Path) -> Iterator[Path]:
    """Yield a hidden path beside `path`, with its suffix, that replaces it once written."""
    path = Path(path)
    partial = path.parent / f".partial-{uuid.uuid4().hex[:12]}{path.suffix}"
    try:
        partial.touch(exist_ok=False)
        try:
            yield partial
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror or error}). "
            "Choose a folder that exists and has room."
        ) from error
