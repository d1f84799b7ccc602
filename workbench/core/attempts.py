"""Letting a batch go on past a bad input."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import Progress

P = ParamSpec("P")
T = TypeVar("T")


def attempt(
    work: Callable[Concatenate[Clip, P], T],
) -> Callable[Concatenate[Clip, P], T | InputError]:
    """`work`, giving back the error of a bad clip so that a batch can go on."""
    return partial(_attempted, work)  # unlike a closure, it can go to another process


def _attempted(work: Callable[..., T], /, *args: Any, **kwargs: Any) -> T | InputError:
    try:
        return work(*args, **kwargs)
    except InputError as error:
        return error.with_traceback(None)


def usable(results: Sequence[T | InputError], progress: Progress) -> list[T]:
    """The good results, with a warning for each bad one. Raises the first error if none is good."""
    good = [each for each in results if not isinstance(each, InputError)]
    errors = [each for each in results if isinstance(each, InputError)]
    if errors and not good:
        raise errors[0]
    for error in errors:
        progress.warn(f"Left out {error}")
    return good
