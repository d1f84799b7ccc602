"""Each step's latest results, so that moving a log reads neither the tacho nor the log again."""

import threading
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np
from cachetools import LRUCache, cached

from workbench.core.clip import Clip
from workbench.core.fingerprint import stamp
from workbench.core.progress import Progress

P = ParamSpec("P")
T = TypeVar("T")

MAX_BYTES = 256 << 20
_LEAST_BYTES = 4096


def whole(clip: Clip) -> Clip:
    """The recording, which all its parts and labels share. Its channel tells which clock."""
    return Clip(clip.path, channel=clip.channel, source=clip.source).read_like(clip)


def _size(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    if is_dataclass(value):
        return sum(_size(getattr(value, each.name)) for each in fields(value))
    return sum(map(_size, value)) if isinstance(value, tuple) else 0


def _identity(value: Any) -> Any:
    """A file counts with the time at which it was written. An array's samples are not held."""
    try:
        if isinstance(value, Clip):
            return replace(value, source=None), value.source and value.source.key, value.stamp()
        return (value, stamp(value)) if isinstance(value, Path) else value
    except (OSError, ValueError):  # the step itself says what is wrong
        return object()


_CACHE: LRUCache[Any, Any] = LRUCache(MAX_BYTES, lambda value: _size(value) + _LEAST_BYTES)
_LOCK = threading.Lock()


def kept(step: Callable[P, T]) -> Callable[P, T]:
    """The step, done once for the same files and positional arguments."""

    def key(*values: Any) -> Any:
        return step, *(_identity(each) for each in values if not isinstance(each, Progress))

    return cached(_CACHE, key, _LOCK)(step)
