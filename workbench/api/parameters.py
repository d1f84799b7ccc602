"""A job's or a view's parameters, read from its signature for every way of calling it."""

import inspect
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, cast, get_args, get_origin, get_type_hints

import numpy as np

from workbench.core.errors import InputError
from workbench.engine.settings import Details, about

REQUIRED = inspect.Parameter.empty

_UNITS = {"_hz": "Hz", "_ms": "ms", "_db": "dB", "_s": "s"}
_NUMBERS = {int: (Integral, "a whole number"), float: (Real, "a number")}
# Every job that takes these has them under these names, so none need describe them.
_USUAL = {
    "seed": about("Seed of every random choice", 0, 2**32 - 1, advanced=True),
    "test": about("Test on these, not by cross-validation"),
    "unknown": about("Unrelated audio, to be rejected", foreign=True),
    "recipe": about("A name or a TOML file"),
    "recipes": about("A name or a TOML file", flag="--recipe"),
}


@dataclass(frozen=True)
class Parameter:
    """It holds `count` values of `kind`, or any number of them if `count` is None."""

    name: str
    kind: Any
    count: int | None
    default: Any
    is_keyword: bool
    is_optional: bool
    takes_mapping: bool
    choices: tuple[Any, ...]
    help: str  # empty if it is for programs alone, and so has no option and no control
    low: float | None
    high: float | None
    details: Details

    @property
    def unit(self) -> str:
        return next((unit for end, unit in _UNITS.items() if self.name.endswith(end)), "")

    @property
    def words(self) -> list[str]:
        """Its name, without the unit."""
        return self.name.split("_")[: -1 if self.unit else None]

    @property
    def is_argument(self) -> bool:
        """Whether a command takes it by its place. What has no default is so, but for a flag."""
        details = self.details
        return "argument" in details or (self.default is REQUIRED and "flag" not in details)

    @property
    def flag(self) -> str:
        """Its option, as `--on/--off` if it has two. Empty if it has none."""
        flag = self.details.get("flag") or f"--{'-'.join(self.words)}"
        if self.kind is bool and "/" not in flag and self.default is not False:
            flag = f"{flag}/--no-{flag[2:]}"
        return flag if self.help or self.default is REQUIRED else ""

    def each(self, value: Any, change: Callable[[Any], Any]) -> Any:
        """The value after `change` of each of its items. One alone may stand for several."""
        if value is None and self.is_optional:
            return None
        if self.count == 1:
            return change(value)
        is_one = isinstance(value, str) or not isinstance(value, Iterable)
        items = tuple(map(change, [value] if is_one else value))
        if self.count not in (None, len(items)):
            raise InputError(f"{self.name} takes {self.count} values, not {len(items)}.")
        return items

    def checked(self, value: Any) -> Any:
        """A setting as its job takes it. Raises InputError if its type or range is wrong."""
        is_plain = self.choices or self.kind in (bool, int, float, str)
        return self.each(value, self._checked) if is_plain else value

    def _checked(self, value: Any) -> Any:
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        if self.choices:
            fits, wanted = value in self.choices, f"one of {', '.join(map(str, self.choices))}"
        elif self.kind is bool:
            fits, wanted = isinstance(value, bool | np.bool_), "true or false"
        elif self.kind is str:
            fits, wanted = isinstance(value, str | Integral), "text"
        else:
            number, wanted = _NUMBERS[self.kind]
            fits = (
                isinstance(value, number) and math.isfinite(value) and low <= float(value) <= high
            )
            wanted += "" if self.low is None else f" from {low:,}"
            wanted += "" if self.high is None else f" up to {high:,}"
        if not fits:
            raise InputError(f"{self.name} cannot be {value!r:.60}. Give {wanted}.")
        return self.kind(value)


@cache
def parameters_of(function: Callable[..., Any]) -> tuple[Parameter, ...]:
    """All of a function's parameters but `progress`."""
    hints = get_type_hints(function, include_extras=True)
    given = inspect.signature(function).parameters.values()
    return tuple(
        _parameter(each, hints.get(each.name)) for each in given if each.name != "progress"
    )


def with_defaults(parameters: Sequence[Parameter], **defaults: Any) -> tuple[Parameter, ...]:
    """The parameters, with these defaults in place of their own."""
    return tuple(
        replace(each, default=defaults.get(each.name, each.default)) for each in parameters
    )


def _parameter(given: inspect.Parameter, hint: Any) -> Parameter:
    meta = _USUAL.get(given.name, about(""))
    if get_origin(hint) is Annotated:
        hint, meta = get_args(hint)
    kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    # Recordings that may also come as a mapping of names to recordings are still recordings.
    usual = [each for each in kinds if each is not NoneType and get_origin(each) is not Mapping]
    kind, count = _one_of(usual), cast(int | None, 1)
    if get_origin(kind) in (Sequence, Collection, list, tuple):
        items = get_args(kind)
        count = len(items) if get_origin(kind) is tuple and ... not in items else None
        kind = _one_of(get_args(items[0]) if get_origin(items[0]) is UnionType else items[:1])
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    return Parameter(
        given.name,
        type(choices[0]) if choices else kind,
        count,
        given.default,
        given.kind is given.KEYWORD_ONLY,
        NoneType in kinds,
        any(get_origin(each) is Mapping for each in kinds),
        choices,
        meta.description or "",
        meta.ge,
        meta.le,
        cast(Details, meta.extra or {}),
    )


def _one_of(kinds: Sequence[Any]) -> Any:
    return kinds[0] if len(kinds) == 1 else Path if Path in kinds else Any
