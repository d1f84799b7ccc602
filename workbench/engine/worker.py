"""Warm, killable worker processes. Each has a thread here that does its pickling and pipe I/O."""

import multiprocessing
import pickle
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from workbench.engine.worker_process import Call, serve, warm_up

__all__ = ["FINAL_KINDS", "Call", "Lane", "Task", "Workers"]

FINAL_KINDS = ("done", "error", "fault", "cancelled")
CANCEL_GRACE_S = 0.3
POLL_S = 0.02
STOPPED = (
    "The worker process stopped unexpectedly, perhaps for lack of memory. "
    "It has been restarted and the project is unharmed. Try again."
)


@dataclass(eq=False)
class Task:
    """A job, and where its (kind, value) reports go. They come from another thread.

    The kinds are `progress` (fraction, text), `warning` and `partial`, then exactly one of
    `done` (the result), `error` (a line for the user), `fault` (a traceback) and `cancelled`.
    """

    work: Callable[..., Any]
    report: Callable[[str, Any], None]
    kill_at: float | None = None

    def cancel(self, grace_s: float = CANCEL_GRACE_S) -> None:
        """Ask the job to stop, and kill its process if it has not after `grace_s`."""
        self.kill_at = min(self.kill_at or float("inf"), time.monotonic() + grace_s)


class _Process:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        their_requests, self.requests = context.Pipe(duplex=False)
        self.replies, their_replies = context.Pipe(duplex=False)
        self.process = context.Process(
            target=serve, args=(their_requests, their_replies), name="worker", daemon=True
        )
        self.process.start()
        their_requests.close()
        their_replies.close()

    def run(self, task: Task) -> tuple[str, Any]:
        """The task's final report. Raises TimeoutError if it does not stop when asked."""
        message = pickle.dumps(task.work, pickle.HIGHEST_PROTOCOL)
        if task.kill_at is not None:
            return "cancelled", None
        self.requests.send_bytes(message)
        del message
        asked = False
        while True:
            if task.kill_at is not None:
                if time.monotonic() > task.kill_at:
                    raise TimeoutError
                if not asked:
                    self.requests.send_bytes(b"")  # an empty message cancels
                    asked = True
            if self.replies.poll(POLL_S):
                kind, value = self.replies.recv()
                if kind in FINAL_KINDS:
                    return kind, value
                task.report(kind, value)

    def kill(self) -> None:
        self.process.kill()
        self.process.join()
        self.requests.close()
        self.replies.close()


class Lane:
    """A queue served by up to `width` processes. One starts only when the others are busy."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._waiting: deque[Task] = deque()
        self._running: dict[int, Task | None] = {}
        self._processes: dict[int, _Process] = {}
        self._threads: list[threading.Thread] = []
        self._changed = threading.Condition()
        self._closed = False

    def submit(self, task: Task) -> None:
        """Queue a task."""
        with self._changed:
            self._waiting.append(task)
            idle = list(self._running.values()).count(None)
            if len(self._waiting) > idle and len(self._threads) < self._width:
                slot = len(self._threads)
                self._running[slot] = None
                self._threads.append(threading.Thread(target=self._serve, args=[slot], daemon=True))
                self._threads[slot].start()
            self._changed.notify_all()

    def pids(self) -> list[int]:
        """The running processes."""
        return [each.process.pid or 0 for each in list(self._processes.values())]

    def close(self) -> None:
        """Stop every job and process."""
        with self._changed:
            self._closed = True
            for task in filter(None, self._running.values()):
                task.cancel()
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _serve(self, slot: int) -> None:
        while task := self._next(slot):
            outcome = self._run(slot, task) if task.kill_at is None else ("cancelled", None)
            with self._changed:
                self._running[slot] = None
            task.report(*(outcome if task.kill_at is None else ("cancelled", None)))
            del task, outcome  # an idle worker holds no result in memory
        self._discard(slot)

    def _next(self, slot: int) -> Task | None:
        def my_turn() -> bool:
            # The first idle process takes the job, as it is the warmest.
            first_idle = min(each for each, task in self._running.items() if task is None)
            return self._closed or (bool(self._waiting) and slot == first_idle)

        with self._changed:
            self._changed.wait_for(my_turn)
            if not self._closed:
                self._running[slot] = self._waiting.popleft()
                self._changed.notify_all()
            return self._running[slot]

    def _run(self, slot: int, task: Task) -> tuple[str, Any]:
        try:
            if slot not in self._processes or not self._processes[slot].process.is_alive():
                self._restart(slot)
            try:
                return self._processes[slot].run(task)
            except (EOFError, OSError):  # it died, or must be killed
                self._restart(slot)
                return "error", STOPPED
        except Exception:
            self._discard(slot)  # it may still be running the job
            return "fault", traceback.format_exc()

    def _restart(self, slot: int) -> None:
        self._discard(slot)
        if not self._closed:
            self._processes[slot] = _Process()

    def _discard(self, slot: int) -> None:
        if process := self._processes.pop(slot, None):
            process.kill()


class Workers:
    """A lane for long jobs and a lane for quick ones, which therefore never wait for them."""

    def __init__(self) -> None:
        self.long = Lane(width=3)
        self.quick = Lane(width=2)

    def warm_up(self) -> None:
        """Start a process in each lane, ahead of the first job."""
        for lane in (self.quick, self.long):
            if not lane.pids():
                lane.submit(Task(warm_up, lambda *_: None))

    def pids(self) -> list[int]:
        """The running processes."""
        return self.long.pids() + self.quick.pids()

    def close(self) -> None:
        """Stop every job and process."""
        self.long.close()
        self.quick.close()
