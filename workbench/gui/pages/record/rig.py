"""The set-up that a take is recorded with, and calibrating it from a live tone."""

from functools import partial
from typing import Any

import msgspec
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QToolButton, QWidget

from workbench.audio.recording import Channel
from workbench.core.errors import InputError
from workbench.core.setup import Setup
from workbench.engine.measure.calibration import describe_factor
from workbench.engine.record.input import LiveInput
from workbench.engine.record.sensors import TONE_S, calibrate_live, pascals, with_factor
from workbench.gui import theme
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.project.setup_file import checked, load_setup, save_setup

_KINDS = "Set-ups (*.toml)"


class SetupChoice(QWidget):
    """No set-up, one that the project's recordings have, or one from a file."""

    edited = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._own: Setup | None = None
        self.choice = forms.Choice(self._options())
        self.choice.setMinimumContentsLength(4)
        buttons = []
        for icon, tip, action in (
            ("folder-open-outline", "Import a set-up", self._import),
            ("content-save-outline", "Export the set-up, with its calibrations", self._export),
        ):
            buttons.append(button := QToolButton(autoRaise=True))
            button.setToolTip(tip)
            button.setIcon(theme.icon(icon))
            button.clicked.connect(partial(self._attempt, action))
        forms.form_layout(self).addRow(forms.row(self.choice, *buttons))
        self.choice.activated.connect(lambda: self.set_value(self.choice.value()))

    def value(self) -> Setup | None:
        return self._own

    def set_value(self, setup: Setup | None) -> None:
        self._own = setup
        self.refill()
        self.edited.emit()

    def state(self) -> Any:
        return msgspec.to_builtins(self._own)

    def set_state(self, state: Any) -> None:
        try:
            self.set_value(state and checked(msgspec.convert(state, Setup)))
        except (msgspec.ValidationError, InputError):  # the project may hold anything
            self.set_value(None)

    def refill(self) -> None:
        self.choice.set_options(self._options())
        self.choice.set_value(self._own)

    def _options(self) -> dict[str, Setup | None]:
        options: dict[str, Setup | None] = {"None": None}
        users = {clip.setup: clip.name for clip in self._session.recordings if clip.setup}
        for setup in filter(None, dict.fromkeys([self._own, *users])):
            name = setup.name or "The set-up"
            options[f"{name} of {users.get(setup, 'this take')}" if name in options else name] = (
                setup
            )
        return options

    def _attempt(self, action: Any, *_: object) -> None:
        self._session.attempt(action)

    def _import(self) -> None:
        if path := forms.ask_open_path(self, "Import a set-up", _KINDS):
            self.set_value(load_setup(path))

    def _export(self) -> None:
        if not (setup := self._own):
            raise InputError("There is no set-up to export. Calibrate a channel, or choose one.")
        if path := forms.ask_save_path(self, "Export the set-up", "setup.toml", _KINDS):
            save_setup(setup, path)


class Calibrator(QWidget):
    """Takes the chosen channel's tone of the last seconds to have the level that is typed."""

    calibrated = Signal(object)  # the new Setup

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._live: LiveInput | None = None
        self._at, self._channel = 0, Channel("")
        self.kind = forms.Choice({"Sound calibrator": "Pa", "Shaker": "m/s²"})
        self.level = forms.number(94, 40, 180, "dB", 2)
        self.acceleration = forms.number(10, 0.01, 1000, "m/s² RMS", 2)
        tip = f"Put the calibrator on this sensor, wait {TONE_S:g} s, and press"
        self.button = forms.button("Calibrate", self._calibrate, "tune-vertical", tip)
        self.result = forms.label(role="muted")
        self._form = form = forms.form_layout(self)
        forms.add_row(form, "Source", self.kind, "What gives the tone")
        forms.add_row(form, "Level", self.level, "Most calibrators give 94 or 114 dB")
        forms.add_row(form, "Level", self.acceleration, "Most shakers give 10 or 9.81 m/s²")
        form.addRow(self.button)
        form.addRow(self.result)
        self.kind.changed.connect(self._show_level)
        self._show_level()
        self.set_source(None, 0, self._channel)

    def set_source(self, live: LiveInput | None, at: int, channel: Channel) -> None:
        if live is not self._live:
            self._session.jobs.drop(self)
            self._say("", "muted")
        self._live, self._at, self._channel = live, at, channel
        self.button.setEnabled(live is not None and channel.is_sensor)
        name = channel.name if len(channel.name) < 17 else f"{channel.name[:15]}…"
        self.button.setText(f"Calibrate {name}".strip().replace("&", "&&"))
        if channel.role_from and channel.is_sensor:
            self.kind.set_value("Pa" if channel.role == "microphone" else "m/s²")

    def _show_level(self) -> None:
        self._form.setRowVisible(self.level, self.kind.value() == "Pa")
        self._form.setRowVisible(self.acceleration, self.kind.value() != "Pa")

    def _calibrate(self) -> None:
        if not (live := self._live):
            return
        form, at, name, unit = live.wait_open(), self._at, self._channel.name, self.kind.value()
        _, samples = live.read(live.frames - round(TONE_S * form.rate_hz), slice(at, at + 1))
        rms = pascals(self.level.value()) if unit == "Pa" else self.acceleration.value()

        def apply(found: tuple[float, float]) -> None:
            per_fs, tone_hz = found
            self.calibrated.emit(with_factor(live.setup, len(form.inputs), at + 1, unit, per_fs))
            self._say(f"{name}: {tone_hz:.0f} Hz. {describe_factor(per_fs, unit)}", "good")

        work = Call(calibrate_live, samples, form.rate_hz, name, rms)
        refuse = partial(self._say, role="error")
        self._session.jobs.run(work, apply, key=self, quick=True, on_error=refuse)

    def _say(self, text: str, role: str) -> None:
        self.result.setText(text)
        self.result.setProperty("role", role)
        self.result.style().polish(self.result)
        self._form.setRowVisible(self.result, bool(text))
