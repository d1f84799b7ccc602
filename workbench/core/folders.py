"""Where the program keeps its own files. WORKBENCH_HOME moves the user's folders."""

import os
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
