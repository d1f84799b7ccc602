"""Spreading array work over the cores."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from time import perf_counter
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from workbench.core.progress import SILENT, Progress

T = TypeVar("T")
R = TypeVar("R")

_REUSED_BYTES = 16 << 20
_TRIAL_S = 0.01
_FEW_A_CORE = 4  # items, of which none can be spared for a trial
_LEAST_RUN, _TRIALS_A_RUN = 64, 30


class _Thread(threading.local):
    is_mapping = False


_thread = _Thread()


def core_count() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _libraries() -> ThreadpoolController:
    """Finding them takes milliseconds, and only NumPy's multiplies our matrices."""
    import_module("numpy")
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Matrix products round alike on any number of cores, and do not compete with our threads."""
    if _thread.is_mapping:
        yield
    else:
        with _libraries().limit(limits=1, user_api="blas"):
            yield


def parallel_map(
    work: Callable[[T], R], items: Sequence[T], progress: Progress = SILENT, text: str = ""
) -> list[R]:
    """`work` on every item, in order, on one thread a core. A nested call runs in place.

    Decoding, FFTs and matrix products release the interpreter lock. On small arrays, though,
    passing it between threads can double the time, so short trials choose between one and all.
    """
    if _thread.is_mapping:
        return [work(item) for item in progress.each(items, text)]
    # Once glibc has freed a block this large, it reuses smaller ones instead of mapping new pages.
    bytes(_REUSED_BYTES)
    results: list[R] = []

    def run(mapper: Callable[..., Iterator[R]], count: int, most_s: float = float("inf")) -> float:
        """Do the next items, and give the seconds that each took."""
        first, began = len(results), perf_counter()
        progress.update(first / len(items), text)
        for result in mapper(work, items[first : first + count]):
            results.append(result)
            progress.update(len(results) / len(items), text)
            if perf_counter() - began > most_s:
                break
        return (perf_counter() - began) / max(len(results) - first, 1)

    cores = core_count()
    with _pool(cores) as pool:
        while len(items) - len(results) > _FEW_A_CORE * cores:
            alone_s = run(map, len(items), _TRIAL_S)
            count = int(_TRIAL_S / alone_s) + 1
            is_faster = alone_s > _TRIAL_S or run(pool.map, max(count, 2 * cores)) < alone_s
            run(pool.map if is_faster else map, _TRIALS_A_RUN * count + _LEAST_RUN * cores)
        if len(results) < len(items):
            run(pool.map, len(items))
    return results


@contextmanager
def _pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    with one_blas_thread():
        pool = ThreadPoolExecutor(
            threads, initializer=setattr, initargs=(_thread, "is_mapping", True)
        )
        _thread.is_mapping = True
        try:
            yield pool
        finally:
            _thread.is_mapping = False
            pool.shutdown(cancel_futures=True)
