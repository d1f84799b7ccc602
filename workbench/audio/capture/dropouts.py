"""Noticing samples that a device lost, also where its driver does not say so."""

from collections import deque
from typing import NamedTuple

LATE_S = 0.15  # more than a driver's own buffering changes by
SETTLE_S = 2.0  # blocks that were only held up have caught up by then
_LEVEL_S = 0.03


class Dropout(NamedTuple):
    """Samples are missing before `frame`: about `lost_s` of them, or 0 if too few to tell."""

    frame: int
    lost_s: float


class DropoutWatch:
    """Sets the frames that arrive against the computer's clock, which may drift from them."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz, self._span = rate_hz, SETTLE_S * rate_hz
        self._timely: deque[tuple[int, float]] = deque()  # recent blocks' first frames and lags
        self._late: list[tuple[int, float, float]] = []  # and when these arrived

    def see(self, first: int, frames: int, arrived_s: float, overflowed: bool) -> Dropout | None:
        """Take each block in turn. `overflowed` is the driver's own word that it lost some."""
        lag_s = arrived_s - (first + frames) / self._rate_hz
        least_s = min((lag for _, lag in self._timely), default=lag_s)
        if overflowed and first:
            return self._restart(first, lag_s, least_s)
        if lag_s < least_s + LATE_S or first < self._span / 2:  # devices start unevenly
            self._late.clear()
            if first < self._span / 2:
                self._timely.clear()
            self._timely.append((first, lag_s))
            while self._timely[0][0] < first - self._span:
                self._timely.popleft()
            return None
        self._late.append((first, lag_s, arrived_s))
        recent = [lag for _, lag, at_s in self._late if at_s > arrived_s - SETTLE_S / 2]
        earlier = [lag for _, lag, at_s in self._late if at_s <= arrived_s - SETTLE_S / 2]
        if arrived_s < self._late[0][2] + SETTLE_S or len(recent) < 10:
            return None
        if min(earlier) > min(recent) + _LEVEL_S:  # it is still catching up
            return None
        # What a buffer held comes before the gap.
        level_s = min(recent)
        frame = next(at for at, lag, _ in self._late if lag <= level_s + _LEVEL_S)
        return self._restart(frame, level_s, least_s)

    def _restart(self, frame: int, lag_s: float, least_s: float) -> Dropout:
        self._timely, self._late = deque([(frame, lag_s)]), []
        return Dropout(frame, round(max(lag_s - least_s, 0), 2))
