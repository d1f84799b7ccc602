"""What runs inside a worker process. It never imports Qt and never writes the project."""

import os
import pickle
import queue
import signal
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Generic, ParamSpec, TypeVar

from workbench.core.atomic import sweep
from workbench.core.errors import Cancelled, InputError
from workbench.core.progress import Progress

P = ParamSpec("P")
R = TypeVar("R")

UPDATE_INTERVAL_S = 0.05


class Call(Generic[R]):
    """A job and its arguments, but for `progress`, which the worker adds."""

    def __init__(self, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> None:
        self.function: Callable[..., R] = function
        self.args, self.kwargs = args, kwargs

    def __call__(self, progress: Progress) -> R:
        return self.function(*self.args, **self.kwargs, progress=progress)


def warm_up(progress: Progress) -> None:
    """A job that loads what most first jobs need."""
    import workbench.engine.clips.intake  # noqa: F401


def serve(requests: Connection, replies: Connection) -> None:
    """Run each job that arrives, and send (kind, value) pairs back."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in a terminal is for the parent
    sweep()  # after the last run of the program, or the worker that this one replaces
    jobs: queue.SimpleQueue[tuple[bytes, threading.Event]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()
    replier = _Replier(replies)
    while True:
        _run(*jobs.get(), replier)


def _listen(requests: Connection, jobs: queue.SimpleQueue[tuple[bytes, threading.Event]]) -> None:
    cancelled = threading.Event()
    with suppress(EOFError, OSError):
        while True:
            if message := requests.recv_bytes():
                cancelled = threading.Event()
                jobs.put((message, cancelled))
            else:
                cancelled.set()
    # The pipe closes however the parent ends. A job gets a moment to remove its partial files.
    cancelled.set()
    time.sleep(0.3)
    os._exit(0)


class _Replier:
    def __init__(self, replies: Connection) -> None:
        self._replies = replies
        self._lock = threading.Lock()
        self._last_update = (0.0, "")

    def send(self, kind: str, value: Any) -> None:
        message = pickle.dumps((kind, value), pickle.HIGHEST_PROTOCOL)
        with self._lock, suppress(OSError):
            self._replies.send_bytes(message)

    def update(self, fraction: float, text: str) -> None:
        now, (then, last_text) = time.monotonic(), self._last_update
        if now - then > UPDATE_INTERVAL_S / (1 if text == last_text else 5):
            self._last_update = (now, text)
            self.send("progress", (fraction, text))


def _run(job: bytes, cancelled: threading.Event, replier: _Replier) -> None:
    progress = Progress(
        on_update=replier.update,
        warn=lambda text: replier.send("warning", text),
        publish=lambda value: replier.send("partial", value),
        is_cancelled=cancelled.is_set,
    )
    try:
        replier.send("done", pickle.loads(job)(progress=progress))
    except Cancelled:
        replier.send("cancelled", None)
    except InputError as error:
        replier.send("error", str(error))
    except MemoryError:
        replier.send("error", "There is not enough memory for this. Use fewer or shorter clips.")
    except Exception:
        replier.send("fault", traceback.format_exc())
