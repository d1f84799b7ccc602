"""Letting a batch go on past a bad input."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import Progress

T = TypeVar("T")


def attempt(work: Callable[[Clip], T]) -> Callable[[Clip], T | InputError]:
    """`work`, giving back the error of a bad clip so that a batch can go on."""

    def attempted(clip: Clip) -> T | InputError:
        try:
            return work(clip)
        except InputError as error:
            return error.with_traceback(None)

    return attempted


def usable(results: Sequence[T | InputError], progress: Progress) -> list[T]:
    """The good results, with a warning for each bad one. Raises the first error if none is good."""
    good = [each for each in results if not isinstance(each, InputError)]
    errors = [each for each in results if isinstance(each, InputError)]
    if errors and not good:
        raise errors[0]
    for error in errors:
        progress.warn(f"Left out {error}")
    return good
