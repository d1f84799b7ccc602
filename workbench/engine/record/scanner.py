"""The process that scans the last seconds of a live input, again and again, with `scan`'s code.

A new event is reported at once, and may change or go as more is heard. Then it is settled.
"""

import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from queue import SimpleQueue

import numpy as np

from workbench.audio.memory import ArraySource
from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.child import Link, Message
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.parallel import one_core
from workbench.core.progress import SILENT, Progress
from workbench.core.setup import Setup
from workbench.dsp.events.tiles import BLOCK_FRAMES, grid_for
from workbench.engine.recognition.in_noise import Heard, InNoise
from workbench.engine.scan.job import find_events
from workbench.engine.scan.naming import name_events
from workbench.engine.scan.result import Event, Scan
from workbench.project.model_file import Model

WINDOW_S = 10.0
STEP_S = 0.4
SETTLED_S = 3.0  # an event this old has all the background and neighbours that shape it
SHORTEST_S = 1.0
_EDGE_S = 0.15  # what starts this near the end cannot yet be told from a change of road
_APART_S = 0.3
_KEPT_S = 30.0
_USUAL_TAKE_S = 120.0  # chance must give no more events live than in the file
_RELEARN_S = 30.0
_LEARNED_FROM = 64
_QUIET = SILENT.muted()


@dataclass(frozen=True)
class Searching:
    """How a live input is scanned."""

    rate_hz: float
    names: Sequence[str]
    setup: Setup | None = None
    model: Model | None = None
    sensitivity: str = "normal"


@dataclass(frozen=True)
class Update:
    """The events that start from `from_s` on, in place of any reported before."""

    from_s: float
    until_s: float
    events: tuple[Event, ...]
    problem: str = ""


def run_scanner(link: Link, inbox: SimpleQueue[Message]) -> None:
    """The child's main function. It takes `search` first, then blocks."""
    scanner: Scanner | None = None
    with one_core():  # the recorder and the window need the others
        while True:
            if inbox.empty() and scanner and scanner.is_due:
                link.send("update", scanner.scan())
                continue
            kind, value = inbox.get()
            if kind == "gone":
                return
            if kind == "search":
                scanner = scanner or Scanner()
                scanner.use(value)
            elif scanner:
                scanner.take(*value)


class Scanner:
    """Takes blocks, and keeps only the last half minute. Times count from the first frame."""

    def __init__(self) -> None:
        self._blocks: deque[tuple[int, Array]] = deque()
        self._frames = self._scanned = 0
        self._settled_s = 0.0
        self._names: dict[tuple[object, ...], Event] = {}

    def use(self, searching: Searching) -> None:
        """Search in this way from now on."""
        self._searching, self._background = searching, _Background()
        self._names.clear()
        # The first scan loads libraries, and must not keep a real event waiting.
        noise = np.random.default_rng(0).normal(size=round(2 * searching.rate_hz))
        noise[len(noise) // 2 :][: len(noise) // 100] *= 30
        with suppress(InputError):
            samples = np.tile(noise[:, None] / 1000, len(searching.names))
            found = find_events(self._clip(samples), None, searching.sensitivity, _QUIET)
            if searching.model:
                name_events(found, searching.model, _QUIET, lambda *_: None)

    def take(self, first: int, block: Array) -> None:
        if first != self._frames:  # blocks were left out while this process was behind
            self._blocks.clear()
        self._blocks.append((first, block))
        self._frames = first + len(block)
        while self._blocks[0][0] < first - _KEPT_S * self._searching.rate_hz:
            self._blocks.popleft()

    @property
    def is_due(self) -> bool:
        rate_hz, oldest = self._searching.rate_hz, self._blocks[0][0] if self._blocks else 0
        return self._frames >= max(self._scanned + STEP_S * rate_hz, oldest + SHORTEST_S * rate_hz)

    def scan(self) -> Update:
        """Scan up to the newest frame, or as far as one window reaches if it has fallen behind."""
        rate_hz, oldest = self._searching.rate_hz, self._blocks[0][0]
        self._settled_s = from_s = max(self._settled_s, oldest / rate_hz)
        stop = min(self._frames, round((from_s + WINDOW_S - SHORTEST_S) * rate_hz))
        # Each window is cut into the same frames as the last, so an event keeps its times.
        step = grid_for(rate_hz).hop * BLOCK_FRAMES
        start = max((stop - round(WINDOW_S * rate_hz)) // step * step, oldest)
        parts = (block[max(start - at, 0) : max(stop - at, 0)] for at, block in self._blocks)
        start_s, until_s, self._scanned = start / rate_hz, stop / rate_hz, stop
        events, problem = self._events(np.concatenate([*parts]), start_s, from_s)
        events = [each for each in events if from_s <= each.start_s < until_s - _EDGE_S]
        self._settled_s = max(_settled_until(events, until_s), from_s)
        return Update(from_s, until_s, tuple(events), problem)

    def _clip(self, samples: Array) -> Clip:
        searching = self._searching
        source = ArraySource(samples, searching.rate_hz, [*map(Channel, searching.names)], "input")
        return Clip(source.path, source=source, setup=searching.setup)

    def _events(self, samples: Array, start_s: float, from_s: float) -> tuple[list[Event], str]:
        clip, found, problem = self._clip(samples), None, ""
        try:
            whole_s = max(start_s, _USUAL_TAKE_S)
            found = find_events(clip, None, self._searching.sensitivity, _QUIET, whole_s=whole_s)
            if model := self._searching.model:
                found = self._named(found, model, start_s, from_s)
        except InputError as error:
            problem = str(error).replace(f"{clip.path}:", "The input")
        return [_placed(each, start_s) for each in (found.events if found else ())], problem

    def _named(self, found: Scan, model: Model, start_s: float, from_s: float) -> Scan:
        """Only what has changed since the last window is named again."""

        def key(event: Event) -> tuple[object, ...]:
            times_s = (event.start_s, event.end_s, event.clip.end_s or 0)
            place = (round(start_s + each, 2) for each in times_s)
            return *place, event.channel, event.kind, self._background.learned is None

        recent = [each for each in found.events if start_s + each.start_s >= from_s]
        keys = [*map(key, recent)]
        names = {each: self._names[each] for each in keys if each in self._names}
        if new := {k: each for k, each in zip(keys, recent, strict=True) if k not in names}:
            fresh = replace(found, events=tuple(new.values()))
            named = name_events(fresh, model, _QUIET, self._background.learn)
            names |= zip(new, named.events, strict=True)
        self._names = names
        events = (
            replace(
                each, label=it.label, best=it.best, probability=it.probability, ignored=it.ignored
            )
            for each, it in zip(recent, map(names.__getitem__, keys), strict=True)
        )
        return replace(found, events=tuple(events))


class _Background:
    """Learns the model's classes in the road's noise on a thread, as that takes a second."""

    def __init__(self) -> None:
        self._latest: InNoise | None = None
        self._heard: deque[Heard] = deque(maxlen=_LEARNED_FROM)
        self._fitting: Future[InNoise] | None = None
        self._due_s = self._pause_s = 0.0
        self._thread = ThreadPoolExecutor(1)

    @property
    def learned(self) -> InNoise | None:
        if self._fitting and self._fitting.done():
            self._latest, self._fitting = self._fitting.result(), None
        return self._latest

    def learn(
        self, model: Model, heard: Sequence[Heard], reject: float, _: Progress
    ) -> InNoise | None:
        self._heard += heard
        if not self._fitting and time.monotonic() >= self._due_s:
            self._pause_s = min(2 * self._pause_s + 5, _RELEARN_S)
            self._due_s = time.monotonic() + self._pause_s
            self._fitting = self._thread.submit(InNoise.fit, model, [*self._heard], reject, _QUIET)
        return self.learned


def _placed(event: Event, start_s: float) -> Event:
    """The event on the input's clock, without the window's samples."""
    times_s = round(start_s + event.start_s, 4), round(start_s + event.end_s, 4)
    return replace(event, clip=Clip(Path()), start_s=times_s[0], end_s=times_s[1])


def _settled_until(events: Sequence[Event], until_s: float) -> float:
    """A moment between two events, so that none is reported twice as its edges move."""
    usual_s = at_s = until_s - SETTLED_S
    for event in sorted(events, key=lambda each: -each.start_s):
        if event.start_s - _APART_S < at_s < event.end_s + _APART_S:
            at_s = event.start_s - _APART_S
    return at_s if at_s > until_s - WINDOW_S + 2 * SHORTEST_S else usual_s
