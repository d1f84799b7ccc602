"""What a user passes to a public function, held against its type annotations."""

import inspect
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, wraps
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, Unpack, get_args, get_origin, get_type_hints

import numpy as np

from workbench import api
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.wording import joined, shown
from workbench.drawing.spec import Figure
from workbench.project.result import Result

# What may stand for each plain type, and its name in a message.
_PLAIN: dict[Any, tuple[Any, str]] = {
    NoneType: (NoneType, "None"),
    bool: (Integral | np.bool_, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
    Path: (str | os.PathLike, "a path"),
    os.PathLike: (str | os.PathLike, "a path"),
}
_LOADERS = {"Model": "load_model", "Setup": "load_setup", "LimitProfile": "load_profile"}


@cache
def guarded(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, raising InputError for a call that its signature does not allow."""
    signature, name = inspect.signature(function), function.__name__

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        given, hints = bound(name, signature, args, kwargs), hints_of(function)
        for key, value in given.arguments.items():
            kind, hint = signature.parameters[key].kind, hints.get(key, Any)
            if get_origin(hint) is Unpack:
                known = hints_of(get_args(hint)[0])
                for word in value.keys() - known:
                    raise InputError(f"{name}: has no {word!r}. See help(workbench.{name}).")
                given.arguments[key] = {k: conformed(k, v, known[k]) for k, v in value.items()}
            elif kind not in (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD):
                given.arguments[key] = conformed(key, value, hint)
        return function(*given.args, **given.kwargs)

    call.__module__ = "workbench"  # where pickle finds it
    return call


@cache
def hints_of(annotated: Any) -> dict[str, Any]:
    """The types of a function's parameters, or of a class's fields."""
    return get_type_hints(annotated)


def bound(
    name: str, signature: inspect.Signature, args: Any, kwargs: Any
) -> inspect.BoundArguments:
    """A call's arguments by name, if none is missing or unknown."""
    try:
        return signature.bind(*args, **kwargs)
    except TypeError as error:
        raise InputError(f"{name}: {error}. See help(workbench.{name}).") from None


def conformed(name: str, value: Any, hint: Any) -> Any:
    """The value, or what it names: a path's clip, model or set-up, or a result's figure."""
    if _fits(value, hint):
        _check_fields(value)
        return value.tidied() if isinstance(value, Clip) else value
    kinds = _alternatives(hint)
    if Clip in kinds:  # `gather` also says how an array becomes a clip
        from workbench.api.arguments import only_clip
        from workbench.engine.clips.dataset import gather

        return gather(value) if any(map(_is_list, kinds)) else only_clip(gather(value), name)
    if isinstance(value, str | os.PathLike):
        for loader in filter(None, (_LOADERS.get(getattr(k, "__name__", "")) for k in kinds)):
            return api.load(loader)(value)
    if Figure in kinds and isinstance(value, Result):
        return value.figure()
    raise _refusal(name, value, hint)


def _check_fields(value: Any) -> None:
    """Those of what a user builds, such as a `Region` or a `Report`. `gather` checks clips."""
    for each in value if isinstance(value, list | tuple) else [value]:
        kind: Any = type(each)
        if kind is not Clip and kind.__name__ in api.MODULES:
            for name, hint in hints_of(kind).items():
                if not _fits(field := getattr(each, name), hint):
                    raise _refusal(f"A {kind.__name__}'s {name}", field, hint)


def _refusal(name: str, value: Any, hint: Any) -> InputError:
    return InputError(f"{name} cannot be {shown(value)}. Give {_any_of(hint)}.")


def _alternatives(hint: Any) -> tuple[Any, ...]:
    if get_origin(hint) is Annotated:
        return _alternatives(get_args(hint)[0])
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _fits(value: Any, hint: Any) -> bool:
    return any(_is(value, kind) for kind in _alternatives(hint))


def _is(value: Any, hint: Any) -> bool:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in _PLAIN:
        return isinstance(value, _PLAIN[kind][0]) and value == value  # NaN is no number
    if kind is Literal:
        return isinstance(value, str | Real) and value in parts
    if kind is Any or not isinstance(kind, type) or getattr(kind, "_is_protocol", False):
        return True
    if parts and issubclass(kind, Mapping):
        return isinstance(value, Mapping) and all(_fits(v, parts[1]) for v in value.values())
    if not _is_list(hint):
        return isinstance(value, kind)
    if isinstance(value, Iterator):  # to look would use it up
        return kind is Iterable
    is_list = isinstance(value, Collection) and getattr(value, "ndim", 1) > 0
    if not is_list or isinstance(value, str | bytes):
        return parts[0] is str and isinstance(value, str)
    if kind is tuple and ... not in parts:
        return len(value) == len(parts) and all(map(_fits, value, parts))
    return all(_fits(each, parts[0]) for each in value)


def _is_list(hint: Any) -> bool:
    kind = get_origin(hint)
    is_iterable = isinstance(kind, type) and issubclass(kind, Iterable)
    return is_iterable and bool(get_args(hint)) and kind is not np.ndarray


def _any_of(hint: Any) -> str:
    return joined(list(dict.fromkeys(map(_in_words, _alternatives(hint)))), " or ")


def _in_words(hint: Any) -> str:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind is Literal:
        return f"one of {', '.join(map(str, parts))}"
    if _is_list(hint):
        is_mapping = issubclass(kind, Mapping)
        items = _any_of(parts[is_mapping])
        return f"{'a dictionary' if is_mapping else 'a list'} (each item {items})"
    name = getattr(kind, "__name__", str(kind))
    return _PLAIN[kind][1] if kind in _PLAIN else f"{'an' if name[0] in 'AEIO' else 'a'} {name}"
