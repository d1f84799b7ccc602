"""Spreading a batch over helper processes, since short clips keep Python's lock busy.

The caller works through the batch itself, and helpers take items off its hands. It never waits
for one, so a helper that starts slowly, fails or dies loses nothing, and errors are the caller's.
Helpers are plain subprocesses: `multiprocessing` would run a user's script again in each, and
loky starts neither in a frozen program nor from the window's workers.
"""

import io
import os
import pickle
import subprocess
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NoReturn, TypeVar

from workbench.core.child import start_program, take_pipes
from workbench.core.errors import Cancelled
from workbench.core.parallel import core_count, one_core, parallel_map
from workbench.core.progress import SILENT, Progress

T = TypeVar("T")
R = TypeVar("R")
Noted = tuple[Any, list[str]]  # a result, and the warnings that came with it

MANY = 24  # items; fewer are either soon done, or long enough for threads
MOST_PROCESSES = 8  # as each takes about 100 MB
_MOST_AT_ONCE = 16  # items in one message
_MOST_BYTES = 4 << 20  # of an array, since every message that needs it has a copy
_START_AFTER_S = 0.1  # for each further helper, so that a short job starts few or none
_IDLE_S = 60  # after which a helper ends
_MARK = "WORKBENCH_HELPER"  # makes `workbench.__main__` call `serve`
_PROTOCOL = 5  # which keeps arrays read-only
_LIBRARIES = {"workbench", "numpy", "msgspec", *sys.stdlib_module_names}


def process_map(
    work: Callable[[T, Progress], R], items: Sequence[T], progress: Progress, text: str = ""
) -> list[R]:
    """`work(item, progress)` on every item, with results and warnings in the items' order.

    `work` is a module's function or a `partial` of one. It may run twice, so it changes nothing.
    """
    count = min(core_count(), MOST_PROCESSES)
    if count > 1 and len(items) >= MANY and _MARK not in os.environ and _can_leave((work, items)):
        noted = _Batch(work, items).run(count - 1, progress, text)
    else:
        own = progress if len(items) == 1 else progress.quiet()
        noted = parallel_map(partial(_noted, work, own), items, progress, text)
    for warning in chain.from_iterable(warnings for _, warnings in noted):
        progress.warn(warning)
    return [result for result, _ in noted]


def _noted(work: Callable[[T, Progress], Any], progress: Progress, item: T) -> Noted:
    warnings: list[str] = []
    return work(item, replace(progress, warn=warnings.append)), warnings


def _can_leave(job: object) -> bool:
    """Not with a user's own code, whose present state only this process has, or a long array."""

    class Ours(pickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if (getattr(value, "__module__", None) or "builtins").split(".")[0] not in _LIBRARIES:
                raise pickle.PicklingError
            return NotImplemented

    arrays: list[pickle.PickleBuffer] = []
    with suppress(pickle.PicklingError, AttributeError, TypeError):
        Ours(io.BytesIO(), _PROTOCOL, buffer_callback=arrays.append).dump(job)
        return all(each.raw().nbytes <= _MOST_BYTES for each in arrays)
    return False


class _Batch:
    def __init__(self, work: Callable[[Any, Progress], Any], items: Sequence[Any]) -> None:
        self.work, self.items = work, items
        self.waiting = deque(range(len(items)))
        self.done: dict[int, Noted] = {}
        self.ended = threading.Event()

    def take(self, most: int) -> Iterator[int]:
        with suppress(IndexError):
            for _ in range(most):
                yield self.waiting.popleft()

    def run(self, count: int, progress: Progress, text: str) -> list[Noted]:
        helpers = [_helper(os.getpid(), rank) for rank in range(1, count + 1)]
        for helper in helpers:
            threading.Thread(target=helper.join, args=[self, count + 1], daemon=True).start()
        size = len(self.items)
        try:
            with one_core():
                # When none is waiting, go back over those that helpers have not yet returned.
                for index in chain(self.take(size), reversed(range(size))):
                    if index not in self.done:
                        self._do(index, progress, text)
        except BaseException:
            self.ended.set()
            for helper in helpers:
                helper.stop(self)
            raise
        self.ended.set()
        return [self.done[index] for index in range(size)]

    def _do(self, index: int, progress: Progress, text: str) -> None:
        share = progress.part(*((len(self.done) + end) / len(self.items) for end in (0, 1)))
        share.update(0, text)
        own = replace(share, is_cancelled=lambda: index in self.done or progress.is_cancelled())
        with suppress(Cancelled):  # when a helper was first
            self.done[index] = _noted(self.work, own, self.items[index])
        progress.check()


class _Helper:
    def __init__(self, rank: int) -> None:
        self._rank, self._lock = rank, threading.Lock()
        self._process: Any = None
        self._end: Callable[[], object] = lambda: None
        self._batch: _Batch | None = None

    def join(self, batch: _Batch, cores: int) -> None:
        """Have the process do the batch's items, a few at a time, and fewer towards the end."""
        with self._lock:
            is_cold = self._process is None or self._process.poll() is not None
            if batch.ended.wait(is_cold * self._rank * _START_AFTER_S):
                return
            self._batch = batch
            try:
                if is_cold:
                    self._start()
                while not batch.ended.is_set() and batch.waiting:
                    some = [*batch.take(min(len(batch.waiting) // (4 * cores) + 1, _MOST_AT_ONCE))]
                    noted = self._ask(batch.work, [batch.items[index] for index in some])
                    batch.done.update(zip(some, noted, strict=True))
            except Exception:  # the caller does those items, and meets any error of theirs itself
                self.stop(batch)
            self._batch = None

    def stop(self, batch: _Batch) -> None:
        if self._batch is batch:
            self._end()

    def _start(self) -> None:
        self._end()
        self._process = start_program({_MARK: "1"})
        self._end = weakref.finalize(self, _kill, self._process)  # at exit, if not before

    def _ask(self, work: object, items: list[Any]) -> list[Noted]:
        request = pickle.dumps((Path.cwd(), dict(os.environ), work, items), _PROTOCOL)
        pickle.dump(request, self._process.stdin, _PROTOCOL)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()


@cache
def _helper(_owner: int, rank: int) -> _Helper:
    """A forked process must not talk to its parent's helpers."""
    return _Helper(rank)


def serve() -> NoReturn:
    """Be a helper, until an error, a long silence, or the end of the parent however it comes."""
    requests, replies = take_pipes()
    waiting: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                waiting.put(pickle.load(requests))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    try:
        while True:
            folder, variables, work, items = pickle.loads(waiting.get(timeout=_IDLE_S))
            os.chdir(folder)
            os.environ.update(variables)
            with one_core():
                pickle.dump([_noted(work, SILENT, item) for item in items], replies, _PROTOCOL)
            replies.flush()
    finally:
        os._exit(0)
