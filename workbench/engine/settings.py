"""Settings that check themselves and describe themselves to forms and the manual."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from workbench.core.errors import InputError
from workbench.core.text import read_text

S = TypeVar("S")

MAX_FILE_BYTES = 1 << 20


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of a recipe. Annotate each field with `about`."""


def about(description: str, low: float | None = None, high: float | None = None) -> msgspec.Meta:
    """A setting's one-line description and its allowed range."""
    return msgspec.Meta(description=description, ge=low, le=high)


def parse_settings(values: Any, kind: type[S], where: str) -> S:
    """Check a table. `where` starts the message, as in `recipe.toml: [audio]`."""
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        cause = str(error).replace("$.", "").replace("Object contains unknown field", "No setting")
        names = ", ".join(getattr(kind, "__struct_fields__", ())) or "none"
        raise InputError(f"{where}: {cause}. Its settings are: {names}.") from error


def read_settings(path: str | Path) -> dict[str, Any]:
    """A TOML file's tables, unchecked. With no `name` of its own, it takes the file's."""
    try:
        return {"name": Path(path).stem} | tomllib.loads(read_text(path, MAX_FILE_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: is not valid TOML: {error}. Correct that line.") from error
