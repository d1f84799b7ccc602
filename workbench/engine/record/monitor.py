"""A live input's events, and the user's marks, which snap to them."""

import threading
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from workbench.audio.formats.markers import HEARD, Marker
from workbench.core.arrays import Array
from workbench.core.child import Child
from workbench.engine.record.input import LiveInput
from workbench.engine.record.scanner import SETTLED_S, WINDOW_S, Searching, Update, run_scanner
from workbench.engine.record.settings import channel_names
from workbench.engine.scan.result import SPEECH, Event
from workbench.project.model_file import Model

REACTION_S = (0.15, 3.0)  # anything later is the key's own click
_ENDED_S = 0.4  # an event that has been over for this long no longer grows
_WAIT_S = 1.5  # at most, for the scan to reach a mark before the take ends
_MOST_BACKLOG = 1500  # blocks


def snapped(pressed_s: float, events: Sequence[Event]) -> Marker:
    """The last noise before the key was pressed, or else that moment. Events are in order."""
    before = bisect_left(events, pressed_s - REACTION_S[0], key=lambda each: each.start_s)
    for event in reversed(events[max(before - 20, 0) : before]):
        if event.kind != SPEECH and event.end_s >= pressed_s - REACTION_S[1]:
            return Marker(event.start_s, event.end_s, HEARD)
    return Marker(pressed_s, pressed_s, HEARD)


class Monitor:
    """Follows an input that is open. Seconds count from its opening.

    The scan has a process of its own, and recording goes on whatever becomes of it.
    """

    def __init__(
        self, live: LiveInput, model: Model | None = None, sensitivity: str = "normal"
    ) -> None:
        self.events: tuple[Event, ...] = ()
        self.marks: tuple[Marker, ...] = ()
        self.until_s = 0.0  # how far the scan has come
        self.problem = ""  # why there are no events, or no names
        self._live, self._lock = live, threading.Lock()
        self._presses_s: list[float] = []
        self._stop_s: float | None = None
        self._told_s = {False: 0.0, True: 0.0}  # by `is_long`: a long event ends after those in it
        self._child = Child(run_scanner, self._receive)
        self.search(model, sensitivity)
        live.follow(self._forward)

    def search(self, model: Model | None, sensitivity: str) -> None:
        """Scan in this way from now on, and with the input's present set-up."""
        form, setup = self._live.wait_open(), self._live.setup
        names = channel_names(form.inputs, setup)
        self._child.send("search", Searching(form.rate_hz, names, setup, model, sensitivity))

    def newly_ended(self) -> Iterator[Event]:
        """Each event of the take once, in seconds of its file, as soon as it is over."""
        first_s, until_s, events = self._live.first_s, self.until_s, self.events
        from_s = max(self._told_s.values()) - WINDOW_S  # no live event is longer
        for event in events[bisect_left(events, from_s, key=lambda each: each.start_s) :]:
            if (
                first_s is not None
                and max(first_s, self._told_s[event.is_long]) <= event.start_s
                and event.end_s < until_s - _ENDED_S
            ):
                self._told_s[event.is_long] = event.end_s
                start_s, end_s = round(event.start_s - first_s, 4), round(event.end_s - first_s, 4)
                yield replace(event, start_s=start_s, end_s=end_s)

    def mark(self) -> None:
        """The user has just heard it."""
        with self._lock:
            self._presses_s.append(self._live.now_s)
            self._snap()

    def stop(self) -> None:
        """End the take, once the scan has reached the last mark."""
        if self._stop_s is None:
            self._stop_s = self._live.now_s + _WAIT_S
        self._stop_if_ready()

    def close(self) -> None:
        self._live.unfollow(self._forward)
        self._child.end()

    def _forward(self, first: int, block: Array) -> None:
        if self._child.backlog < _MOST_BACKLOG:
            self._child.send("block", (first, block))
        self._stop_if_ready()

    def _stop_if_ready(self) -> None:
        if (stop_s := self._stop_s) is not None:
            is_reached = not self._presses_s or self.until_s > self._presses_s[-1]
            if is_reached or self._live.now_s > stop_s:
                self._stop_s = None
                self._live.stop()

    def _receive(self, kind: str, value: Any) -> None:
        if kind == "update":
            self._update(value)
        elif kind == "error":
            self.problem = value
        elif kind == "gone":
            self.problem = self.problem or "The live events have stopped. Recording goes on."

    def _update(self, update: Update) -> None:
        with self._lock:
            kept = bisect_left(self.events, update.from_s, key=lambda each: each.start_s)
            if self.events[kept:] != update.events:
                self.events = self.events[:kept] + update.events
                if self._presses_s and self._presses_s[-1] > update.from_s - SETTLED_S:
                    self._snap()
            self.until_s, self.problem = update.until_s, update.problem

    def _snap(self) -> None:
        marks = tuple(dict.fromkeys(snapped(each, self.events) for each in self._presses_s))
        if marks != self.marks:
            self.marks = marks
            self._live.set_marks(marks)
