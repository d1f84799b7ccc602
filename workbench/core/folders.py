"""Where the program keeps its own files. WORKBENCH_HOME moves the user's folders."""

import os
from collections.abc import Collection
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Literal

import platformdirs


def user_folder(kind: Literal["cache", "config", "data", "log"]) -> Path:
    """The user's folder of this kind, made if need be."""
    if home := os.environ.get("WORKBENCH_HOME"):
        folder = Path(home) / kind
    else:
        folder = getattr(platformdirs.PlatformDirs("noise-workbench", False), f"user_{kind}_path")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def resource(name: str) -> Path:
    """A file or folder under `resources/`."""
    return Path(str(files("workbench.resources") / name))


def trim(folder: Path, limit_bytes: int, keep: Collection[Path] = ()) -> None:
    """Delete the files that were used longest ago until the rest fit."""
    with suppress(OSError):  # another process is trimming too
        files = sorted(
            ((path, path.stat()) for path in folder.iterdir()), key=lambda each: each[1].st_mtime
        )
        excess = sum(status.st_size for _, status in files) - limit_bytes
        for path, status in files:
            # A hidden file is still being written.
            if excess > 0 and path not in keep and not path.name.startswith("."):
                with suppress(OSError):  # Windows keeps a file that is open
                    path.unlink()
                    excess -= status.st_size
