"""Settings that check themselves and describe themselves to forms and the manual."""

from collections.abc import Callable, Mapping
from typing import Any, TypedDict, TypeVar, Unpack

import msgspec

from workbench.core.errors import InputError

S = TypeVar("S")


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of a recipe. Annotate each field with `about`."""


class Details(TypedDict, total=False):
    """How a setting is offered, where its name and type do not say enough."""

    flag: str  # on the command line
    metavar: str
    argument: str  # its name on the command line, where one path stands for all its recordings
    label: str  # in the window
    advanced: bool  # one fold deeper
    lowest: str  # what the window shows for its lowest value, or for an empty text
    options: Mapping[str, Any] | Callable[[Any], Mapping[str, Any]]  # by text; or from the result
    read: Callable[[Any], Any]  # makes a value of a name or a path
    implied_by: str  # a keyword that jobs share, which turns this on
    foreign: bool  # recordings that are from no rig of the user's, and so take no set-up


def about(
    description: str, low: float | None = None, high: float | None = None, **more: Unpack[Details]
) -> msgspec.Meta:
    """A setting's one-line description and its allowed range."""
    return msgspec.Meta(description=description, ge=low, le=high, extra=dict(more) or None)


def parse_settings(values: Any, kind: type[S], where: str) -> S:
    """Check a table. `where` starts the message, as in `recipe.toml: [audio]`."""
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        cause = str(error).replace("$.", "").replace("Object contains unknown field", "No setting")
        names = ", ".join(getattr(kind, "__struct_fields__", ())) or "none"
        raise InputError(f"{where}: {cause}. Its settings are: {names}.") from error
