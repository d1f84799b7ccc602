"""Spreading array work over the cores."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import TypeVar

from threadpoolctl import threadpool_limits

from workbench.core.progress import SILENT, Progress

T = TypeVar("T")
R = TypeVar("R")

_THREAD_PREFIX = "workbench-parallel"
_REUSED_BYTES = 16 << 20


def core_count() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _in_pool() -> bool:
    return threading.current_thread().name.startswith(_THREAD_PREFIX)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Matrix products round alike on any number of cores, and do not compete with our threads."""
    with nullcontext() if _in_pool() else threadpool_limits(1, user_api="blas"):
        yield


def parallel_map(
    work: Callable[[T], R], items: Sequence[T], progress: Progress = SILENT, text: str = ""
) -> list[R]:
    """`work` on every item, in order, on one thread a core. A nested call runs in place.

    Threads suffice because decoding, FFTs and matrix products release the interpreter lock.
    """
    if _in_pool():
        return [work(item) for item in progress.each(items, text)]
    # Once glibc has freed a block this large, it reuses smaller ones instead of mapping new pages.
    bytes(_REUSED_BYTES)
    with one_blas_thread():
        pool = ThreadPoolExecutor(core_count(), _THREAD_PREFIX)
        try:
            futures = [pool.submit(work, item) for item in items]
            return [future.result() for future in progress.each(futures, text)]
        finally:
            pool.shutdown(cancel_futures=True)
