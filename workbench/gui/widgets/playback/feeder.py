"""The thread that reads, shapes and writes sound, and knows what is being heard."""

import atexit
import queue
import threading
from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.dsp.audition import ramp
from workbench.engine.inspect.listening import Hearing, Listening
from workbench.engine.inspect.reader import Reader
from workbench.gui.widgets.playback.device import Device, DeviceError

CHUNK_FRAMES = 1024
LINGER_S = 3.0  # the device stays open this long after a sound, ready for the next
_FADE_OUT = 1 - ramp(np.arange(CHUNK_FRAMES), 0, np.inf, 256)[:, None]
_SILENCE = np.zeros((CHUNK_FRAMES, 2), np.float32)

Blocks = Generator[tuple[Array, float], None, None]  # each with its place in the recording


@dataclass(frozen=True, eq=False)
class Order:
    """A sound to play. With no `from_s`, it takes over at the place that the last one reached."""

    clip: Clip
    listening: Listening
    from_s: float | None = 0.0


@dataclass(frozen=True)
class Heard:
    """What comes out of the device now. `at_s` is None once the order has ended."""

    order: Order
    at_s: float | None
    channels: str = ""


class Feeder:
    """Plays one order at a time. `on_error` is called from its thread."""

    def __init__(self, on_error: Callable[[Order, Exception], None]) -> None:
        self.loop = False
        self._on_error = on_error
        self._orders: queue.SimpleQueue[Order | None] = queue.SimpleQueue()
        self._device: Device | None = None
        self._marks: deque[tuple[int, Heard]] = deque(maxlen=512)  # by the device's frame
        self._order: Order | None = None
        self._blocks: Blocks | None = None
        self._rest = _SILENCE[:0]  # of the block that is being written
        self._names = ""
        self._reached_s = 0.0
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="workbench-playback", daemon=True)
        self._thread.start()

    def send(self, order: Order | None) -> None:
        """Fade from what is playing to this order, or to silence."""
        self._orders.put(order)

    def heard(self) -> Heard | None:
        """The place in the recording, by the device's own clock."""
        if (device := self._device) is None:
            return None
        now = device.heard()
        for frame, mark in reversed(self._marks.copy()):
            if frame <= now:
                if mark.at_s is None:
                    return mark
                since_s = (now - frame) / device.rate_hz * mark.order.listening.speed
                return replace(mark, at_s=mark.at_s + since_s)
        return None

    def close(self) -> None:
        self._closed = True
        self.send(None)
        self._thread.join(2)

    def _run(self) -> None:
        while not self._closed:
            self._order = self._orders.get()
            if self._order is not None:
                self._serve(self._order.from_s)

    def _serve(self, from_s: float | None) -> None:
        """Feed a device until it falls idle. If it fails, go on with whichever is there now."""
        last_failure_s = None
        while self._order is not None and not self._closed:
            order = self._order
            try:
                self._device = Device()
                atexit.register(self.close)  # runs before sounddevice's handler frees the stream
                self._begin(order, from_s, self._device)
                self._feed(self._device)
            except DeviceError as error:
                from_s = self._reached_s
                stuck = last_failure_s is not None and abs(from_s - last_failure_s) < 1
                if self._order is not None and (self._device is None or stuck):
                    self._on_error(self._order, error)
                    self._order = None
                last_failure_s = from_s
            finally:
                self._release()

    def _feed(self, device: Device) -> None:
        quiet_since = device.written
        while not self._closed and device.written - quiet_since < LINGER_S * device.rate_hz:
            fading = _SILENCE
            if not self._orders.empty():
                reached_s, fading = self._reached_s, self._next_chunk(device) * _FADE_OUT
                self._reached_s = reached_s
                while not self._orders.empty():
                    order = self._orders.get()
                    if order is not None and order.from_s is not None:
                        self._reached_s = order.from_s
                self._begin(order, None, device)
            device.write(np.clip(self._next_chunk(device) + fading, -1, 1))
            if self._order is not None:
                quiet_since = device.written

    def _begin(self, order: Order | None, from_s: float | None, device: Device) -> None:
        self._stop_reading()
        self._reached_s = self._reached_s if from_s is None else from_s
        self._order = order
        if order is not None:
            self._blocks = self._read(order, self._reached_s, device.rate_hz)

    def _next_chunk(self, device: Device) -> Array:
        """The next frames of the order, made up with silence where it ends."""
        chunk, filled = _SILENCE.copy(), 0
        while self._order is not None and filled < CHUNK_FRAMES:
            order = self._order
            if not len(self._rest) and not self._refill(order):
                self._marks.append((device.written + filled, Heard(order, None)))
                self._order = None
                break
            piece, self._rest = np.split(self._rest, [CHUNK_FRAMES - filled])
            self._marks.append(
                (device.written + filled, Heard(order, self._reached_s, self._names))
            )
            chunk[filled : filled + len(piece)] = piece
            filled += len(piece)
            self._reached_s += len(piece) / device.rate_hz * order.listening.speed
        return chunk

    def _refill(self, order: Order) -> bool:
        assert self._blocks is not None
        try:
            self._rest, self._reached_s = next(self._blocks)
        except StopIteration:
            return False
        except Exception as error:  # the thread must outlive any one file
            self._on_error(order, error)
            return False
        return True

    def _read(self, order: Order, from_s: float, rate_hz: float) -> Blocks:
        with Reader(order.clip) as reader:
            hearing = Hearing(reader, order.clip, order.listening)
            self._names = " and ".join(reader.channels[each].name for each in hearing.channels)
            start_s, end_s = (at / reader.info.rate_hz for at in (hearing.start, hearing.stop))
            at_s = from_s if start_s <= from_s < end_s else start_s
            while True:
                for block in hearing.blocks(rate_hz, at_s):
                    yield block, at_s
                    at_s += len(block) / rate_hz * order.listening.speed
                if not self.loop or at_s == start_s:
                    return
                at_s = start_s

    def _stop_reading(self) -> None:
        if self._blocks is not None:
            self._blocks.close()
        self._blocks, self._rest = None, _SILENCE[:0]

    def _release(self) -> None:
        atexit.unregister(self.close)
        self._stop_reading()
        device, self._device = self._device, None
        self._marks.clear()
        if device is not None:
            device.close()
