"""An open sound input, as the program that opened it sees it."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Self

import numpy as np

from workbench.audio.capture.devices import InputDevice, send_devices
from workbench.audio.capture.recorder import PRE_TRIGGER_S, Order, Written, run_recorder
from workbench.audio.formats import wav
from workbench.audio.formats.markers import Marker
from workbench.core.arrays import Array
from workbench.core.child import Child, Message
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.setup import Setup
from workbench.engine.record.result import Take
from workbench.engine.record.settings import InputSettings, channel_names

POLL_S = 0.05
_ANSWER_S = 30.0  # a driver that takes longer hangs
_NO_ANSWER = "The sound system does not answer. Connect the device again, and try again."
_KILLED = "The recorder was ended by another program. Open the input again."


def list_devices(progress: Progress = SILENT) -> list[InputDevice]:
    """The sound inputs that are connected now, with the default one first. None is opened."""
    answers: SimpleQueue[Message] = SimpleQueue()
    child = Child(send_devices, lambda *message: answers.put(message))
    try:
        for _ in range(round(_ANSWER_S / POLL_S)):
            progress.check()
            try:
                kind, value = answers.get(timeout=POLL_S)
            except Empty:
                continue
            if kind == "devices":
                return value
            raise InputError(value or _NO_ANSWER)
        raise InputError(_NO_ANSWER)
    finally:
        child.end()


@dataclass(frozen=True)
class Format:
    """What an open input gives."""

    device: str
    inputs: tuple[int, ...]
    rate_hz: int


class LiveInput:
    """Opens an input without waiting for it. Its attributes follow the recorder's reports.

    It keeps only the last half minute. Frames and seconds count from its opening.
    """

    def __init__(self, settings: InputSettings) -> None:
        self.settings = settings
        self.format: Format | None = None  # once it is open
        self.frames = 0
        self.problem = ""  # why it closed by itself
        self.is_closed = False
        self.written: Written | None = None  # while a take is being recorded
        self._followers: list[Callable[[int, Array], None]] = []
        self._order: Order | None = None
        self._outcome: Take | InputError | None = None
        self._blocks: deque[tuple[int, Array]] = deque()
        self._arrived_s = self._asked_s = time.monotonic()
        self._changed = threading.Condition()
        inputs = settings.checked_inputs()
        self._child = Child(run_recorder, self._receive)
        self._child.send("open", (settings.device, inputs, settings.rate_hz))

    @property
    def setup(self) -> Setup | None:
        return self.settings.setup

    def can_take(self, setup: Setup | None) -> bool:
        """Whether another set-up would need no other inputs than those that are open."""
        with suppress(InputError):
            inputs = replace(self.settings, setup=setup).checked_inputs()
            return self.format is not None and inputs in ((), self.format.inputs)
        return False

    def use(self, setup: Setup | None) -> None:
        """Change the set-up, also that of the take that is being recorded."""
        self.settings = replace(self.settings, setup=setup)

    @property
    def is_recording(self) -> bool:
        """From `start` until the file is finished."""
        return self._order is not None

    @property
    def now_s(self) -> float:
        """The present moment, which is a little after the last block."""
        since_s = time.monotonic() - self._arrived_s
        return self.frames / self.format.rate_hz + since_s if self.format else 0.0

    @property
    def first_s(self) -> float | None:
        """When the take that is being recorded starts."""
        written, form = self.written, self.format
        return written.first / form.rate_hz if written and form else None

    @property
    def recorded_s(self) -> float:
        """The length of the take so far."""
        written, form = self.written, self.format
        return max(self.frames - written.first, 0) / form.rate_hz if written and form else 0.0

    def is_open(self) -> bool:
        """False while it is opening. Raises InputError if it did not open, or has been lost."""
        if not self.format and time.monotonic() > self._asked_s + _ANSWER_S:
            self.problem = self.problem or _NO_ANSWER
        if self.problem:
            raise InputError(self.problem)
        return self.format is not None

    def wait_open(self, progress: Progress = SILENT) -> Format:
        while not self.is_open():
            progress.check()
            self.wait()
        assert self.format
        return self.format

    def wait(self) -> None:
        """Until there is news other than a block, or for a moment."""
        with self._changed:
            self._changed.wait(POLL_S)

    def follow(self, follower: Callable[[int, Array], None], from_now: bool = False) -> None:
        """Have each block, with its first frame, passed to a quick function on another thread."""
        with self._changed:
            for first, block in () if from_now else self._blocks:
                follower(first, block)
            self._followers.append(follower)

    def unfollow(self, follower: Callable[[int, Array], None]) -> None:
        with self._changed:
            self._followers.remove(follower)

    def read(self, start: int, channels: slice = slice(None)) -> tuple[int, Array]:
        """What is still kept from this frame on, [frames, channels], and its first frame."""
        found: list[Array] = []
        with self._changed:
            first = self.frames
            for at, block in reversed(self._blocks):
                if at + len(block) <= start or at + len(block) != first:
                    break
                found.append(block[max(start - at, 0) :, channels])
                first = max(at, start)
        width = len(self.format.inputs) if self.format else 0
        return first, np.concatenate([np.zeros((0, width), np.float32)[:, channels], *found[::-1]])

    def start(self, path: Path, before_s: float = 0.0, seconds: float | None = None) -> None:
        """Begin a take, with up to `before_s` of what came before. `outcome` tells how it ends."""
        with self._changed:
            if not self.is_open() or not self.format or self._order:
                raise RuntimeError("The input is not ready for a take")
            names = channel_names(self.format.inputs, self.setup)
            self._order, self._outcome = Order(path.absolute(), names, before_s, seconds), None
        self._child.send("start", self._order)

    def set_marks(self, marks: Sequence[Marker]) -> None:
        """Replace all the marks. A take gets those that fall within it."""
        self._child.send("marks", tuple(marks))

    def stop(self) -> None:
        """End the take. The input stays open."""
        self._child.send("stop")

    def outcome(self) -> Take | None:
        """The take, once, when it has ended. Raises InputError if it could not begin."""
        with self._changed:
            outcome, self._outcome = self._outcome, None
        if isinstance(outcome, InputError):
            raise outcome
        return outcome

    def close(self) -> None:
        """Finish any take, and release the device."""
        self.is_closed = True
        self._child.end(_ANSWER_S if self._order else 0)
        while self._order:
            self.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _receive(self, kind: str, value: Any) -> None:
        if kind == "block":
            self._keep(*value)
            return
        with self._changed:
            if kind == "opened":
                self.format, self._arrived_s = Format(*value), time.monotonic()
            elif kind in ("started", "marked"):
                self.written = value
            elif kind == "stopped":
                self._end(value)
            elif kind == "refused":
                self._order, self._outcome = None, InputError(value)
            elif kind == "error":
                self.problem = value
            elif kind == "gone":
                self._lose()
            self._changed.notify_all()

    def _keep(self, first: int, block: Array, arrived_s: float) -> None:
        assert self.format
        with self._changed:
            self._blocks.append((first, block))
            self.frames, self._arrived_s = first + len(block), arrived_s
            while self._blocks[0][0] < first - PRE_TRIGGER_S * self.format.rate_hz:
                self._blocks.popleft()
            for follower in self._followers:
                follower(first, block)

    def _lose(self) -> None:
        self.problem = self.problem or ("" if self.is_closed else _KILLED)
        if (written := self.written) and self._order:
            frames = max(self.frames - written.first, 1)
            with suppress(InputError, OSError):
                frames = wav.read_chunks(self._order.path)[0].frames
            self._end(replace(written, frames=frames, problem=self.problem or _KILLED))
        elif self._order:
            self._order, self._outcome = None, InputError(self.problem or _KILLED)

    def _end(self, written: Written) -> None:
        assert self._order and self.format
        path, form = self._order.path, self.format
        if written.frames:
            self._outcome = Take(
                path,
                written.frames,
                form.rate_hz,
                form.device,
                form.inputs,
                tuple(sorted(written.markers)),
                self.setup,
                written.problem,
                written.peaks,
            )
        else:
            with suppress(OSError):
                path.unlink()
            self._outcome = InputError(
                written.problem or "Nothing was recorded. Record for longer."
            )
        self._order = self.written = None
