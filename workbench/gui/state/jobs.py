"""Running jobs in the worker processes, with their callbacks on the GUI thread."""

import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from workbench.core.faults import report_fault
from workbench.engine.worker import FINAL_KINDS, Call, Task, Workers

__all__ = ["Call", "Job", "Jobs"]

R = TypeVar("R")

# Nobody waits for a superseded job, so its process gets longer to stop and stay warm.
SUPERSEDED_GRACE_S = 5.0


@dataclass(eq=False)
class Job:
    """A job that has been started. Stop it with `Jobs.cancel`."""

    title: str
    key: Hashable
    quick: bool
    callbacks: dict[str, Callable[..., Any] | None]
    fraction: float = 0.0
    text: str = ""
    started: float = field(default_factory=time.monotonic)
    task: Task = field(init=False)

    def seconds_left(self) -> float | None:
        """An estimate, once the job has run long enough for one."""
        spent_s = time.monotonic() - self.started
        if spent_s < 1.5 or self.fraction < 0.03:
            return None
        return spent_s * max(0.0, 1 - self.fraction) / self.fraction


class Jobs(QObject):
    """The session's running jobs. The status bar shows their progress and a Cancel button."""

    changed = Signal()  # a job started, advanced or ended
    message = Signal(str, str)  # text, and "warning" or "error"
    _arrived = Signal()

    def __init__(self, workers: Workers, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.workers = workers
        self.running: list[Job] = []
        self.holds = 0
        self._reports: deque[tuple[Job, str, Any]] = deque()
        # One report for each turn of the event loop, so that a backlog does not stall the window.
        self._next_turn = QTimer(self, singleShot=True, interval=0)
        self._next_turn.timeout.connect(self._deliver)
        self._arrived.connect(self._next_turn.start)

    def run(
        self,
        work: Call[R],
        on_done: Callable[[R], Any] | None = None,
        *,
        title: str = "",
        key: Hashable = None,
        quick: bool = False,
        on_partial: Callable[[Any], Any] | None = None,
        on_error: Callable[[str], Any] | None = None,
        on_warning: Callable[[str], Any] | None = None,
        on_cancel: Callable[[], Any] | None = None,
    ) -> Job:
        """Run `work(progress=...)` in a worker, as in `run(Call(train, clips, seed=1), show)`.

        `title` ("Training") is for the status bar, which does not show a job without one.
        A job supersedes the running one with the same `key`, which then calls nothing back.
        `quick` is for work of a second or so that the user waits for.
        `on_partial` gets what the job passes to `progress.publish`. Errors and warnings go to
        the message bar unless they have a callback. Changing project cancels every job.
        """
        if key is not None:
            self.drop(key)
        callbacks = {
            "done": on_done,
            "partial": on_partial,
            "error": on_error or (lambda text: self.message.emit(text, "error")),
            "warning": on_warning or (lambda text: self.message.emit(text, "warning")),
            "cancelled": on_cancel,
        }
        job = Job(title, key, quick, callbacks)
        job.task = Task(work, partial(self._report, job))
        self.running.append(job)
        (self.workers.quick if quick else self.workers.long).submit(job.task)
        self.changed.emit()
        return job

    def is_running(self, key: Hashable) -> bool:
        """Whether a job with this key has yet to end."""
        return any(job.key == key for job in self.running)

    def cancel(self, job: Job) -> None:
        """Stop a job, and call its `on_cancel` at once."""
        if self._forget(job):
            job.task.cancel()
            if on_cancel := job.callbacks["cancelled"]:
                on_cancel()
            self.changed.emit()

    def cancel_all(self) -> None:
        """Stop every job."""
        for job in list(self.running):
            self.cancel(job)

    def drop(self, key: Hashable) -> None:
        """Stop the job with this key, if there is one, and call nothing back."""
        for job in [job for job in self.running if job.key == key]:
            self._forget(job)
            job.task.cancel(SUPERSEDED_GRACE_S if job.quick else 1.0)
            self.changed.emit()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep callbacks back until the end of a `with` block."""
        self.holds += 1
        try:
            yield
        finally:
            self.holds -= 1
            self._arrived.emit()

    def _forget(self, job: Job) -> bool:
        if job not in self.running:
            return False
        self.running.remove(job)
        job.task.report = lambda *_: None  # a cycle would keep its arguments until a collection
        return True

    def _report(self, job: Job, kind: str, value: Any) -> None:
        if job.task.kill_at is None:
            self._reports.append((job, kind, value))
            self._arrived.emit()

    def _deliver(self) -> None:
        if self.holds or not self._reports:
            return
        job, kind, value = self._reports.popleft()
        if self._reports:
            self._arrived.emit()
        if job not in self.running:
            return
        if kind in FINAL_KINDS:
            self._forget(job)
        if kind == "fault":
            kind, value = "error", report_fault(value)
        elif kind == "progress":
            job.fraction, job.text = value
        try:
            if callback := job.callbacks.get(kind):
                callback() if kind == "cancelled" else callback(value)
        finally:
            self.changed.emit()
