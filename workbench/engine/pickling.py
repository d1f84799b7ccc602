"""Sending values through a pipe in pieces, so that the window's thread runs meanwhile.

`pickle` keeps Python's lock until it calls Python code, as it must here for every piece.
"""

import io
import pickle
import time
from collections import deque
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from workbench.core.errors import Cancelled

Pieces = deque[memoryview]

_PIECE_BYTES = 1 << 18
_FRAME_BYTES = 1 << 16  # of small objects, which `pickle` writes at once
_REST_S = 0.002


def pickled(value: Any) -> Pieces:
    """A value's pickle. Its arrays are not copied."""
    pickle.dump(value, file := _File(deque()), pickle.HIGHEST_PROTOCOL)
    return file.pieces


def pickled_gently(value: Any, is_cancelled: Callable[[], bool]) -> Pieces:
    """For the window's process. The value has no cycle, and a repeated part arrives as copies."""
    pickler = pickle.Pickler(file := _RestingFile(is_cancelled), pickle.HIGHEST_PROTOCOL)
    pickler.fast = True  # a table of every object would take tens of milliseconds to enlarge
    pickler.dump(value)
    return file.pieces


def unpickled(pieces: Pieces) -> Any:
    """The value, which uses the pieces up."""
    return pickle.load(io.BufferedReader(_File(pieces)))


def send(pipe: Connection, pieces: Pieces) -> None:
    """Send one message, which may be empty."""
    while pieces:
        pipe.send_bytes(pieces.popleft())
    pipe.send_bytes(b"")


def receive(pipe: Connection) -> Pieces:
    """Wait for one message."""
    return deque(memoryview(piece) for piece in iter(pipe.recv_bytes, b""))


class _File(io.RawIOBase):
    def __init__(self, pieces: Pieces) -> None:
        self.pieces = pieces

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        if not self.pieces:
            return 0
        piece = self.pieces.popleft()
        count = min(len(piece), len(buffer))
        buffer[:count] = piece[:count]
        if count < len(piece):
            self.pieces.appendleft(piece[count:])
        return count

    def write(self, buffer: Any, /) -> int:
        whole = pickle.PickleBuffer(buffer).raw()  # flat, for an array in either order
        self.pieces += (whole[at : at + _PIECE_BYTES] for at in range(0, len(whole), _PIECE_BYTES))
        return len(whole)


class _RestingFile(_File):
    """Rests after each piece, or this thread would hold the lock three quarters of the time."""

    def __init__(self, is_cancelled: Callable[[], bool]) -> None:
        super().__init__(deque())
        self._is_cancelled = is_cancelled

    def write(self, buffer: Any, /) -> int:
        if self._is_cancelled():
            raise Cancelled
        if self.pieces and isinstance(buffer, bytes) and len(buffer) >= _FRAME_BYTES:
            time.sleep(_REST_S)
        return super().write(buffer)
