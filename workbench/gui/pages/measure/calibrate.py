"""The dialog that calibrates recordings from a calibrator's tone, a sensitivity or a factor."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from workbench.audio.recording import Channel
from workbench.core.clip import Clip, Sensor
from workbench.core.errors import InputError
from workbench.core.units import reference
from workbench.core.wording import counted
from workbench.engine.clips.calibrating import PA_PER_FS_RANGE, takes, with_pa_per_fs
from workbench.engine.measure.calibration import (
    Sensitivity,
    ToneCalibration,
    describe,
    describe_factor,
    stored_sensors,
    tone_for_channel,
)
from workbench.gui.state.arrangement import flags
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.plot.view import FigureView
from workbench.plots.measurement_views import calibration_plot

_TONE, _SENSITIVITY, _FACTOR, _FILE, _COPY = range(5)
_MAX_OFFERED = 200
_SENSORS = {"Microphone": "Pa", "Accelerometer": "m/s²"}
_ALL_CHANNELS = {"All microphones alike": ""}
_NO_TONE = "Choose a recording of the calibrator, made with the same gain."


def calibration_state(session: Session, clips: Sequence[Clip]) -> str:
    """How these clips are calibrated, in a sentence or two."""
    if len({(c.pa_per_fs, c.sensors) for c in clips}) == 1 and (sensors := clips[0].sensors):
        lead = "Calibrated. Full scale is" if all(not s.per for s in sensors) else "Calibrated:"
        return f"{lead} {', '.join(map(_factor_text, sensors))}."
    factors = {clip.pa_per_fs for clip in clips if clip.pa_per_fs is not None}
    by_channel = any(clip.sensors for clip in clips)
    facts = [session.facts.get(c.path) for c in clips if not (c.pa_per_fs or c.sensors)]
    units = [each.unit if each and each.unit else "FS" for each in facts]
    raw = sum(unit in ("FS", "V", "mV") for unit in units)
    if raw == len(clips):
        return "Not calibrated: levels are relative, and there is no loudness." if raw else ""
    if raw:
        return f"{raw} of {len(clips)} are not calibrated, and have no loudness."
    if len(factors) == 1 and not (units or by_channel):
        return f"Calibrated. {describe_factor(min(factors))}"
    if factors or by_channel:
        return "Calibrated."
    by_setup = any(row.unit for clip in clips if clip.setup for row in clip.setup.channels)
    source = "the set-up" if by_setup else "the file"
    return f"Calibrated by {source}, in {', '.join(sorted(set(units)))}."


def _factor_text(sensor: Sensor) -> str:
    unit = f"{sensor.unit} per {sensor.per}" if sensor.per else sensor.unit
    return f"{sensor.per_fs:.4g} {unit} on {sensor.channel or 'any channel'}"


def _recalibrated(clip: Clip, channel: str, factors: Sequence[Sensor]) -> Clip:
    """The clip with factors for one channel or for all its microphones."""
    if not channel and not factors[0].per:
        return with_pa_per_fs(clip, factors[0].per_fs)
    kept = [s for s in clip.sensors if (s.channel != channel if channel else s.unit != "Pa")]
    sensors = [*kept, *(replace(each, channel=channel) for each in factors)]
    return replace(clip, sensors=tuple(sorted(sensors, key=lambda each: each.channel)))


class CalibrateDialog(QDialog):
    """Calibrates the selected recordings, or `clips`. It steps through several channels."""

    def __init__(
        self, session: Session, parent: QWidget | None = None, clips: Sequence[Clip] = ()
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Calibrate")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session = session
        self._found: ToneCalibration | None = None
        self._tone_text = _NO_TONE
        self._stored: list[Channel] = []  # the sensors of the target that has the most
        self.channel, self.sensor = forms.Choice(_ALL_CHANNELS), forms.Choice(_SENSORS)
        self.tabs = QTabWidget()
        self.tabs.addTab(self._tone_tab(), "Calibrator tone")
        self.tabs.addTab(self._sensitivity_tab(), "Sensitivity")
        self.tabs.addTab(self._factor_tab(), "Known factor")
        self.tabs.addTab(self._file_tab(), "File's own")
        self.tabs.addTab(self._copy_tab(), "Copy")
        self.tabs.setTabEnabled(_COPY, self.source.count() > 0)
        self.targets = forms.Choice(self._targets(clips or session.selection))
        self.state, self.outcome = forms.label(role="muted"), forms.label()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.apply_button = buttons.addButton("Calibrate", QDialogButtonBox.ButtonRole.AcceptRole)
        self.apply_button.setProperty("primary", True)
        buttons.accepted.connect(self._apply)
        buttons.rejected.connect(self.reject)
        form = forms.form_layout()
        forms.add_row(form, "Apply to", self.targets, "Recordings made with the same set-up")
        tip = "Each channel has a factor of its own"
        forms.add_row(form, "Channel", forms.row(self.channel, self.sensor), tip)
        layout = QVBoxLayout(self)
        layout.addLayout(form)
        layout.addWidget(self.tabs, 1)
        layout.addWidget(self.outcome)
        layout.addWidget(self.state)
        layout.addWidget(buttons)
        self.resize(560, 470)
        self.apply_button.setDefault(True)
        for box in self.tabs.findChildren(QDoubleSpinBox):
            box.setKeyboardTracking(True)  # the factor that is shown follows the typing
        self.tabs.currentChanged.connect(self._update)
        self.source.changed.connect(self._update)
        self.targets.changed.connect(self._read_channels)
        self.channel.changed.connect(self._follow_channel)
        self.sensor.changed.connect(self._follow_sensor)
        self.finished.connect(self._stop)
        self._follow_sensor()
        self._read_channels()

    def _tone_tab(self) -> QWidget:
        offered: dict[str, Clip | None] = {"Choose a recording…": None}
        if region := self._session.region:
            offered[f"The box in Inspect: {region.name}"] = region
        recordings = sorted(
            self._session.recordings, key=lambda clip: "cal" not in clip.path.name.casefold()
        )
        offered |= {f"{c.path.parent.name}/{c.name}": c for c in recordings[:_MAX_OFFERED]}
        self._offered, self.recording = offered, forms.Choice(offered)
        self.level = forms.number(94, 40, 180, "dB", 2)
        presets = [forms.button(f"{db} dB", partial(self.level.setValue, db)) for db in (94, 114)]
        self._sound_level = forms.row(self.level, *presets)
        self.acceleration = forms.number(10, 0.001, 1000, "m/s² RMS", 3)
        self.figure = FigureView(toolbar=False)
        self.figure.setMinimumHeight(150)
        browse = forms.button("Open…", self._browse)
        browse.setFixedWidth(browse.sizeHint().width())
        levels = forms.row(self._sound_level, self.acceleration)
        tab = _tab(
            ("Recording", forms.row(self.recording, browse), ""),
            ("Level", levels, "As printed on the calibrator"),
            ("", self.figure, ""),
        )
        self.recording.changed.connect(self._find_tone)
        self.level.valueChanged.connect(self._find_tone)
        self.acceleration.valueChanged.connect(self._find_tone)
        return tab

    def _sensitivity_tab(self) -> QWidget:
        self.sensitivity = forms.number(50, 0.001, 1e4, "mV/Pa", 3)
        self.input_range = forms.number(1, 0.001, 1e3, "V peak", 3)
        self.gain = forms.number(0, -120, 120, "dB")
        for box in (self.sensitivity, self.input_range, self.gain):
            box.valueChanged.connect(self._update)
        return _tab(
            ("Sensitivity", self.sensitivity, "From the sensor's calibration chart"),
            ("Input range", self.input_range, "The voltage at full scale. Volts need none"),
            ("Gain", self.gain, "Of any amplifier between the sensor and the input"),
        )

    def _factor_tab(self) -> QWidget:
        self.factor = forms.number(1, *PA_PER_FS_RANGE, "Pa", 6)
        self.factor.valueChanged.connect(self._update)
        return _tab(("Full scale", self.factor, "What a sample of 1 stands for"))

    def _file_tab(self) -> QWidget:
        text = (
            "Removes a calibration that was set here. What is stored in the file then holds again, "
            "as from an NTi XL2, Ansys Sound, or the units of a UFF or TDMS file."
        )
        return _tab(("", forms.label(text), ""))

    def _copy_tab(self) -> QWidget:
        done = (clip for clip in self._session.recordings if clip.pa_per_fs or clip.sensors)
        distinct = list({(clip.pa_per_fs, clip.sensors): clip for clip in done}.values())
        self.source = forms.Choice(
            {f"{c.path.parent.name}/{c.name}": c for c in distinct[:_MAX_OFFERED]}
        )
        return _tab(("Same as", self.source, "A recording made with the same sensors and gains"))

    def _targets(self, clips: Sequence[Clip]) -> dict[str, Sequence[Clip]]:
        """A calibration belongs to a whole recording, so a region stands for its own."""
        library, everything = self._session.library, tuple(self._session.recordings)
        chosen = tuple(dict.fromkeys(filter(None, map(library.recording_of, clips))))
        name = chosen[0].name if len(chosen) == 1 else f"The {len(chosen)} selected recordings"
        targets: dict[str, Sequence[Clip]] = {name: chosen} if chosen else {}
        facts = self._session.facts
        raw = [c for c in everything if "calibrated" not in flags(c, facts.get(c.path))]
        if 0 < len(raw) < len(everything):  # before All, which would override the others
            targets[f"The {len(raw)} not yet calibrated"] = raw
        return targets | {f"All {len(everything)} in the library": everything}

    def _browse(self) -> None:
        if path := forms.ask_open_path(self, "Open the calibrator's recording"):
            self._offered[path.name] = Clip(path, str(path))
            self.recording.set_options(self._offered)
            self.recording.set_value(self._offered[path.name])

    def _clips(self) -> list[Clip]:
        """The targets as they are now, after the channels that have been done."""
        return list(filter(None, map(self._session.library.recording_of, self.targets.value())))

    def _read_channels(self) -> None:
        """Offer the sensors of the target that has the most."""

        def offer(sensors: list[Channel]) -> None:
            self._stored, names = sensors, [each.name for each in sensors]
            self.channel.set_options({name: name for name in names} | _ALL_CHANNELS)
            self.channel.set_value(names[0] if len(names) > 1 else "")
            if [each.role for each in sensors] == ["vibration"]:
                self.sensor.set_value("m/s²")
            self._update()

        facts, jobs = self._session.facts, self._session.jobs
        if clips := self._session.readable(self.targets.value()):
            widest = max(clips, key=lambda c: facts[c.path].channels if c.path in facts else 0)
            work = Call(stored_sensors, widest)
            jobs.run(work, offer, key=self.channel, quick=True, on_error=self.outcome.setText)
        self._update()

    def _follow_channel(self) -> None:
        for each in self._stored:
            if each.name == self.channel.value() and each.role_from:
                self.sensor.set_value("Pa" if each.role == "microphone" else "m/s²")
        self._follow_sensor()

    def _follow_sensor(self) -> None:
        is_sound = self.sensor.value() == "Pa"
        self._sound_level.setVisible(is_sound)
        self.acceleration.setVisible(not is_sound)
        self.sensitivity.setSuffix(" mV/Pa" if is_sound else " mV/g")
        self.factor.setSuffix(f" {self.sensor.value()}")
        if self.channel.count() == 2:  # one channel, which only an accelerometer needs named
            self.channel.setCurrentIndex(int(is_sound))
        self._find_tone()

    def _find_tone(self) -> None:
        self._session.jobs.drop(self)
        clip, unit, level_db = self.recording.value(), self.sensor.value(), self.level.value()
        if unit != "Pa":
            level_db = 20 * math.log10(self.acceleration.value()) + reference(unit).offset_db
        self._show_tone(None, "Looking for the steady part…" if clip else _NO_TONE)
        if clip:
            self._session.jobs.run(
                Call(tone_for_channel, clip, level_db, self.channel.value()),
                lambda found: self._show_tone(found, f"{found.place}.\n"),
                key=self,
                quick=True,
                on_error=lambda error: self._show_tone(None, error),
            )

    def _show_tone(self, found: ToneCalibration | None, text: str) -> None:
        self._found, self._tone_text = found, text
        self.figure.set_figure(calibration_plot(found) if found else None)
        self._update()

    def _stop(self) -> None:
        self._session.jobs.drop(self)
        self._session.jobs.drop(self.channel)

    def _units(self, clip: Clip) -> set[str]:
        """The units in which a target may hold the chosen channel, or its microphones."""
        facts, name = self._session.facts.get(clip.path), self.channel.value()
        if facts and facts.channels == 1 and not clip.setup:
            return {facts.unit}
        chosen = (c for c in self._stored if (c.name == name if name else c.role == "microphone"))
        return {each.unit for each in chosen} or {"FS"}

    def _factors(self) -> Sequence[Sensor]:
        """What the current tab gives."""
        unit = self.sensor.value()
        if unit != "Pa" and not self.channel.value():
            raise InputError("Choose the accelerometer's channel.")
        if self.tabs.currentIndex() == _SENSITIVITY:
            boxes = (self.sensitivity, self.input_range, self.gain)
            return Sensitivity(*(box.value() for box in boxes)).factors(unit)
        if self.tabs.currentIndex() == _FACTOR:
            return [Sensor("", unit, self.factor.value())]
        if self._found is None:
            raise InputError(self._tone_text)
        return self._found.factors(unit)

    def _changes(self) -> list[tuple[Clip, list[Sensor]]]:
        """The targets that the factors hold for, each with its own. Pascals are left alone."""
        factors, changes, everywhere = self._factors(), [], set()
        for clip in self._clips():
            units = self._units(clip)
            everywhere |= units
            fit = [each for each in factors if any(takes(unit, each) for unit in units)]
            if units == {"FS"}:
                fit = [replace(each, per="") for each in fit]
            if fit:
                changes.append((clip, fit))
        if everywhere and not changes:
            raise InputError(
                f"This holds for values in {' or '.join(each.per for each in factors)}, "
                f"and these are in {' or '.join(sorted(everywhere))}."
            )
        return changes

    def _update(self) -> None:
        tab, ready = self.tabs.currentIndex(), bool(self.targets.value())
        for choice in (self.channel, self.sensor):
            choice.setEnabled(tab < _FILE)
        units = {unit for clip in self._clips() for unit in self._units(clip)}
        self.input_range.setEnabled(not all(reference(unit).quantity for unit in units))
        try:
            if tab < _FILE:
                changes = self._changes()
                text = describe(changes[0][1] if changes else self._factors())
                if left := len(self._clips()) - len(changes):
                    text += f" Left alone, in another unit: {counted(left, 'recording')}."
                text = (self._tone_text if tab == _TONE else "") + text
            else:
                copied = [self.source.value()] if tab == _COPY else []
                text = calibration_state(self._session, copied)
        except InputError as error:
            text, ready = str(error), False
        self.outcome.setText(text)
        state = calibration_state(self._session, self._clips())
        self.state.setText(state and f"At present, {state[0].lower()}{state[1:]}")
        self.apply_button.setText("Remove" if tab == _FILE else "Calibrate")
        self.apply_button.setEnabled(ready)

    def _apply(self) -> None:
        if (tab := self.tabs.currentIndex()) >= _FILE:
            like = self.source.value() if tab == _COPY else None
            values = {"pa_per_fs": like and like.pa_per_fs, "sensors": like.sensors if like else ()}
            if self._session.edit_clips(self._clips(), "Calibrate", **values):
                self.accept()
            return
        channel = self.channel.value()
        pairs = [(clip, _recalibrated(clip, channel, fit)) for clip, fit in self._changes()]
        if not self._session.edit("Calibrate", swap=pairs):
            return
        following = self.channel.currentIndex() + 1
        if self.channel.itemText(following) in ("", *_ALL_CHANNELS):
            self.accept()
        else:
            self.channel.setCurrentIndex(following)


def _tab(*rows: tuple[str, QWidget, str]) -> QWidget:
    tab = QWidget()
    form = forms.form_layout(tab)
    form.setContentsMargins(10, 10, 10, 10)
    for name, widget, tip in rows:
        forms.add_row(form, name, widget, tip)
    return tab
