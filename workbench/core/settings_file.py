"""Reading a recipe, a limit profile or a set-up."""

import tomllib
from pathlib import Path
from typing import Any

from workbench.core.errors import InputError
from workbench.core.text import read_text

MAX_FILE_BYTES = 1 << 20


def read_settings(path: str | Path, max_bytes: int = MAX_FILE_BYTES) -> dict[str, Any]:
    """A TOML file's tables, unchecked. With no `name` of its own, it takes the file's."""
    try:
        return {"name": Path(path).stem} | tomllib.loads(read_text(path, max_bytes))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: is not valid TOML: {error}. Correct that line.") from error
