"""A closer look at the selection: constant-Q and reassigned spectrograms, and the pitch."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QMenu

from workbench.core.clip import Clip
from workbench.core.wording import capital
from workbench.drawing.spec import Plot
from workbench.engine.inspect import short_sounds
from workbench.gui.pages.inspect.panes import Pane, closer_pane
from workbench.gui.pages.inspect.state import Box, Inspection
from workbench.gui.state.jobs import Call
from workbench.plots.short_sounds import pitch_plot, sharp_plot

_REST_MS = 300


class _Look(NamedTuple):
    job: Callable[..., Any]
    draw: Callable[[Any], Plot]
    about: str


_LOOKS = {
    "Constant-Q": _Look(
        short_sounds.constant_q, sharp_plot, "Sharp in frequency below, and in time above."
    ),
    "Reassigned": _Look(
        short_sounds.reassigned, sharp_plot, "Tones, glides and clicks as thin lines."
    ),
    "Pitch": _Look(
        short_sounds.pitch, pitch_plot, "Of a squeak or a voice. A box leaves other sounds out."
    ),
}


class CloserLook(QObject):
    """Adds its choices to a menu. They show the selection, or else the part in view."""

    changed = Signal()

    def __init__(self, state: Inspection, menu: QMenu) -> None:
        super().__init__(menu)
        self._state, self._jobs = state, state.session.jobs
        self._drawn: dict[str, Plot | str] = {}  # or what is said in its place
        self._is_loaded = False
        menu.addSeparator()
        self.choices = {name: menu.addAction(f"{name} of the selection") for name in _LOOKS}
        for name, action in self.choices.items():
            action.setCheckable(True)
            action.setToolTip(_LOOKS[name].about)
            action.toggled.connect(self._toggled)
        self._wanted: dict[str, tuple[Clip, dict[str, int]]] = {}
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._follow)
        for signal in (state.view_changed, state.session.region_changed):
            signal.connect(self._rest.start)
        state.recording_changed.connect(self._forget)

    @property
    def panes(self) -> list[Pane]:
        return [closer_pane(name, self._drawn[name]) for name in _LOOKS if name in self._drawn]

    def _toggled(self, is_on: bool) -> None:
        if is_on and (box := self._state.box):
            start_s, end_s = box.time_s
            self._state.show_time(start_s - (end_s - start_s) / 10, end_s + (end_s - start_s) / 10)
        self._follow()

    def _follow(self) -> None:
        state = self._state
        for name, action in self.choices.items():
            if not (action.isChecked() and state.opened and state.recording):
                self._drop(name)
                continue
            # To stop a job would also stop the compiling that its first use waits for.
            if self._jobs.is_running((self, name)):
                continue
            clip = state.selection or state.boxed(state.whole(), Box(state.time_s, state.band_hz))
            more = {"fft_size": state.display.fft_size} if name == "Reassigned" else {}
            if clip is None or self._wanted.get(name) == (
                wanted := (replace(clip, label=""), more)
            ):
                continue
            self._wanted[name] = wanted
            start_s, end_s = (state.box or Box(state.time_s)).time_s
            if end_s - start_s > (longest_s := short_sounds.longest_s(state.rate_hz)):
                self._show(name, f"Select {longest_s:.3g} s or less.")
                continue
            if not isinstance(self._drawn.get(name), Plot):
                wait = "" if self._is_loaded else f" {short_sounds.FIRST_USE}."
                self._show(name, f"Working…{wait}")
            self._jobs.run(
                Call(_LOOKS[name].job, clip, **more),
                partial(self._done, name),
                title=name,
                key=(self, name),
                on_error=partial(self._failed, name),
                on_cancel=partial(action.setChecked, False),
            )

    def _done(self, name: str, found: Any) -> None:
        self._is_loaded = True
        self._show(name, _LOOKS[name].draw(found))

    def _failed(self, name: str, error: str) -> None:
        cause = error.removeprefix(f"{self._wanted[name][0].path}: ")
        self._show(name, capital(cause))

    def _show(self, name: str, shown: Plot | str) -> None:
        self._drawn[name] = shown
        self.changed.emit()
        self._rest.start()  # the selection may have moved meanwhile

    def _forget(self) -> None:
        for name in _LOOKS:
            self._drop(name)

    def _drop(self, name: str) -> None:
        self._jobs.drop((self, name))
        self._wanted.pop(name, None)
        if self._drawn.pop(name, None):
            self.changed.emit()
