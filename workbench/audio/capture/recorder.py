"""The process that holds the sound input and writes the file. It does nothing else.

Its parent gets a copy of each block, but is never waited for. If the parent is killed, the file
is finished as if Stop had been pressed. Frames count from the opening of the input.
"""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from workbench.audio.capture.devices import BLOCK_S, find_device, input_devices, open_stream
from workbench.audio.capture.dropouts import Dropout, DropoutWatch
from workbench.audio.capture.growing_wav import MOST_FRAMES, GrowingWav
from workbench.audio.formats.markers import DROPOUT, Marker
from workbench.core.arrays import Array
from workbench.core.child import Link, Message
from workbench.core.errors import InputError

PRE_TRIGGER_S = 30.0
_SILENT_S = 5.0  # with no block for this long, the device is gone
_POLL_S = 0.25
_MOST_BACKLOG = round(PRE_TRIGGER_S / BLOCK_S)


@dataclass(frozen=True)
class Order:
    """A take to begin. Its marks follow as `marks`, in seconds from the opening of the input."""

    path: Path
    names: Sequence[str]
    before_s: float = 0.0
    seconds: float | None = None  # from now


@dataclass(frozen=True)
class Written:
    """A take so far. `problem` says why it ended early, and is otherwise empty."""

    first: int
    frames: int = 0
    markers: tuple[Marker, ...] = ()  # with the dropouts, in seconds of the file
    problem: str = ""
    peaks: tuple[float, ...] = ()


def run_recorder(link: Link, inbox: SimpleQueue[Message]) -> None:
    """The child's main function. Its first message is `open`."""
    kind, wanted = inbox.get()
    if kind != "open":
        return
    name, inputs, rate_hz = wanted
    device = find_device(input_devices(), name)
    inputs = inputs or tuple(range(1, device.usual_inputs + 1))

    def arrived(data: Any, _frames: int, _times: Any, status: Any) -> None:
        inbox.put(("block", (bytes(data), time.monotonic(), status.input_overflow)))

    stream = open_stream(device, max(inputs), rate_hz, arrived)
    recorder = _Recorder(link, inputs, round(stream.samplerate))
    link.send("opened", (device.name, inputs, recorder.rate_hz))
    problem, silent_s = "The recorder failed.", 0.0
    try:
        # Polls are counted, since the clock also runs while the whole process is held up.
        while silent_s < _SILENT_S and (not silent_s or stream.active):
            try:
                kind, value = inbox.get(timeout=_POLL_S)
            except Empty:
                silent_s += _POLL_S
                continue
            if kind == "gone":
                problem = ""
                return
            silent_s = 0.0
            getattr(recorder, kind)(value)
        problem = f"{device.name}: has stopped giving sound. Check that it is connected."
        raise InputError(problem)
    finally:
        recorder.stop(problem)


class _Recorder:
    """Each public method takes the message of its name."""

    def __init__(self, link: Link, inputs: Sequence[int], rate_hz: int) -> None:
        self.rate_hz, self._link = rate_hz, link
        self._columns = [number - 1 for number in inputs]
        self._frames = 0
        self._recent: deque[tuple[int, Array]] = deque(maxlen=_MOST_BACKLOG + 2)
        self._watch = DropoutWatch(rate_hz)
        self._dropouts: deque[Dropout] = deque(maxlen=1 << 16)
        self._marks: Sequence[Marker] = ()
        self._file: GrowingWav | None = None
        self._path, self._first, self._most = Path(), 0, 0
        self._peaks = np.zeros(len(inputs), np.float32)

    def block(self, arrival: tuple[bytes, float, bool]) -> None:
        data, arrived_s, overflowed = arrival
        block = np.frombuffer(data, np.float32).reshape(-1, max(self._columns) + 1)
        first, block = self._frames, block.take(self._columns, axis=1)
        self._frames += len(block)
        self._recent.append((first, block))
        self._write(block)
        if self._link.backlog < _MOST_BACKLOG:
            self._link.send("block", (first, block, arrived_s))
        if dropout := self._watch.see(first, len(block), arrived_s, overflowed):
            self._dropouts.append(dropout)
            self.marks(self._marks)

    def start(self, order: Order) -> None:
        try:
            self._file = GrowingWav(order.path, self.rate_hz, order.names)
        except InputError as error:
            self._link.send("refused", str(error))
            return
        oldest = self._recent[0][0] if self._recent else 0
        self._first = max(self._frames - round(order.before_s * self.rate_hz), oldest)
        wanted = MOST_FRAMES if order.seconds is None else round(order.seconds * self.rate_hz)
        self._path, self._most = order.path, min(self._frames - self._first + wanted, MOST_FRAMES)
        self._peaks[:] = 0
        self._link.send("started", Written(self._first))
        for first, block in self._recent:
            if first + len(block) > self._first:
                self._write(block[max(self._first - first, 0) :])
        self.marks(self._marks)

    def marks(self, marks: Sequence[Marker]) -> None:
        self._marks = marks
        if self._file:
            written = self._written(self._file)
            try:
                self._file.set_markers(written.markers)
            except OSError as error:
                self._fail(error)
            else:
                self._link.send("marked", written)

    def stop(self, problem: str | None) -> None:
        file, self._file = self._file, None
        if file:
            written = self._written(file, problem or "")
            file.close()
            self._link.send("stopped", written)

    def _write(self, block: Array) -> None:
        if file := self._file:
            block = block[: self._most - file.frames]
            self._peaks = np.fmax(self._peaks, np.abs(block).max(axis=0, initial=0))
            try:
                file.append(block)
            except OSError as error:
                self._fail(error)
            if file.frames == self._most:
                longest = f"{self._path}: is as long as a take can be. Start another."
                self.stop(longest if self._most == MOST_FRAMES else "")

    def _fail(self, error: OSError) -> None:
        self.stop(
            f"{self._path}: cannot grow ({error.strerror or error}). "
            "Make room, or record to another drive."
        )

    def _written(self, file: GrowingWav, problem: str = "") -> Written:
        rate_hz, first = self.rate_hz, self._first
        lost = [
            Marker(frame / rate_hz, frame / rate_hz, DROPOUT + f" of {lost_s:g} s" * bool(lost_s))
            for frame, lost_s in self._dropouts
            if frame > first
        ]
        first_s, last_s = first / rate_hz, max(file.frames - 1, 0) / rate_hz

        def in_file(at_s: float) -> float:
            return min(max(at_s - first_s, 0), last_s)

        # The user's marks come first, should there be too many for the file.
        markers = tuple(
            Marker(in_file(start_s), in_file(end_s), label)
            for start_s, end_s, label in (*self._marks, *lost)
            if end_s >= first_s
        )
        return Written(first, file.frames, markers, problem, tuple(self._peaks.tolist()))
