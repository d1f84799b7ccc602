"""Settings that check themselves and describe themselves to forms and the manual."""

from typing import Any, TypeVar

import msgspec

from workbench.core.errors import InputError

S = TypeVar("S")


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
