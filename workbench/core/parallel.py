"""Spreading work on large arrays over the cores, on threads."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from workbench.core.progress import SILENT, Progress

T = TypeVar("T")
R = TypeVar("R")


class _Thread(threading.local):
    is_mapping = False


_thread = _Thread()


def core_count() -> int:
    """The cores that this thread may use: one, if it is doing its share of a map."""
    if _thread.is_mapping:
        return 1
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


@contextmanager
def one_core() -> Iterator[None]:
    """Maps run in place meanwhile, because the other cores are busy."""
    with one_blas_thread():
        before, _thread.is_mapping = _thread.is_mapping, True
        try:
            yield
        finally:
            _thread.is_mapping = before


def parallel_map(
    work: Callable[[T], R], items: Sequence[T], progress: Progress = SILENT, text: str = ""
) -> list[R]:
    """`work` on every item, in order, on one thread a core. A nested call runs in place.

    Decoding, FFTs and matrix products release the interpreter lock. On small arrays, though,
    passing it between threads can double the time, so batches of clips go to `process_map`.
    """
    threads = min(core_count(), len(items))
    pool = ThreadPoolExecutor(max(threads, 1), "map", setattr, (_thread, "is_mapping", True))
    results: list[R] = []
    progress.update(0, text)
    with one_blas_thread():
        try:
            for result in (pool.map if threads > 1 else map)(work, items):
                results.append(result)
                progress.update(len(results) / len(items), text)
        finally:
            pool.shutdown(cancel_futures=True)
    return results
