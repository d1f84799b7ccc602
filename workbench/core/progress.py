"""The handle through which a job reports, warns and is cancelled."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from workbench.core.errors import Cancelled

T = TypeVar("T")
Block = TypeVar("Block", bound=Sized)


def _ignore(*_: Any) -> None:
    return None


@dataclass(frozen=True, repr=False)
class Progress:
    """Callbacks of whoever runs the job, and the share of the whole job that this handle covers.

    The callbacks may be called from any of the job's threads.
    """

    on_update: Callable[[float, str], None] = _ignore
    warn: Callable[[str], None] = logging.getLogger("workbench").warning
    publish: Callable[[Any], None] = _ignore  # a provisional result, to show while the job runs
    is_cancelled: Callable[[], bool | None] = _ignore
    start: float = 0.0
    stop: float = 1.0

    def check(self) -> None:
        """Raise `Cancelled` if the user asked to stop. Call it at least ten times a second."""
        if self.is_cancelled():
            raise Cancelled

    def update(self, fraction: float, text: str = "") -> None:
        """Report how much of this handle's share is done, and check for Cancel."""
        self.check()
        self.on_update(self._overall(fraction), text)

    def part(self, start: float, stop: float) -> Progress:
        """A handle for a step that covers `start` to `stop` of this one."""
        return replace(self, start=self._overall(start), stop=self._overall(stop))

    def quiet(self) -> Progress:
        """A handle that only cancels and warns, for steps that run side by side."""
        return replace(self, on_update=_ignore, publish=_ignore)

    def muted(self) -> Progress:
        """A handle that drops warnings, for trial fits that say nothing about the user's data."""
        return replace(self, warn=_ignore)

    def noting(self) -> tuple[Progress, list[str]]:
        """A handle that gives each warning once, and the list in which it keeps them."""
        notes: list[str] = []
        seen: set[str] = set()

        def warn(text: str) -> None:
            if text not in seen:
                seen.add(text)
                notes.append(text)
                self.warn(text)

        return replace(self, warn=warn), notes

    def each(self, items: Collection[T], text: str = "") -> Iterator[T]:
        """Yield the items, reporting as they go."""
        for index, item in enumerate(items):
            self.update(index / len(items), text)
            yield item

    def shares(self, items: Collection[T]) -> Iterator[tuple[T, Progress]]:
        """Yield each item with a handle for an equal share of this one."""
        for index, item in enumerate(items):
            yield item, self.part(index / len(items), (index + 1) / len(items))

    def batches(self, items: Sequence[T], size: int) -> Iterator[tuple[Sequence[T], Progress]]:
        """Yield the items `size` at a time, each batch with a handle for its share."""
        for first in range(0, len(items), size):
            batch = items[first : first + size]
            yield batch, self.part(first / len(items), (first + len(batch)) / len(items))

    def stream(self, blocks: Iterable[Block], total: float, text: str = "") -> Iterator[Block]:
        """Yield blocks whose lengths add up to `total`, reporting as they go."""
        done = 0
        for block in blocks:
            self.update(min(done / total, 1), text)
            done += len(block)
            yield block

    def _overall(self, fraction: float) -> float:
        return self.start + (self.stop - self.start) * fraction


SILENT = Progress()  # shows no progress, and logs warnings
