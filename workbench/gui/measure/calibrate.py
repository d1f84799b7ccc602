"""The dialog that calibrates recordings from a calibrator's tone, a sensitivity or a factor."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTabWidget, QVBoxLayout, QWidget

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.engine.calibration import (
    PA_PER_FS_RANGE,
    ToneCalibration,
    calibrate_from_sensitivity,
    calibrate_from_tone,
    describe_factor,
)
from workbench.gui import forms
from workbench.gui.jobs import Call
from workbench.gui.plot.view import FigureView
from workbench.gui.session import Session
from workbench.plots.measurement_views import calibration_plot

_TONE, _SENSITIVITY, _FACTOR, _FILE = range(4)
_MAX_OFFERED = 200


def calibration_state(session: Session, clips: Sequence[Clip]) -> str:
    """How these clips are calibrated, in a sentence or two."""
    factors = {clip.pa_per_fs for clip in clips if clip.pa_per_fs is not None}
    facts = [session.facts.get(clip.path) for clip in clips if clip.pa_per_fs is None]
    units = [each.unit if each and each.unit else "FS" for each in facts]
    raw = sum(unit in ("FS", "V", "mV") for unit in units)
    if raw == len(clips):
        return "Not calibrated: levels are relative, and there is no loudness." if raw else ""
    if raw:
        return f"{raw} of {len(clips)} are not calibrated, and have no loudness."
    if len(factors) == 1 and not units:
        return f"Calibrated. {describe_factor(min(factors))}"
    return (
        "Calibrated." if factors else f"Calibrated by the file, in {', '.join(sorted(set(units)))}."
    )


class CalibrateDialog(QDialog):
    """Sets `pa_per_fs` of the selected recordings, or of `clips`, as one step of Undo."""

    def __init__(
        self, session: Session, parent: QWidget | None = None, clips: Sequence[Clip] = ()
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Calibrate")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session = session
        self._found: ToneCalibration | None = None
        self._tone_text = "Choose a recording of the calibrator, made with the same gain."
        self.tabs = QTabWidget()
        self.tabs.addTab(self._tone_tab(), "Calibrator tone")
        self.tabs.addTab(self._sensitivity_tab(), "Sensitivity")
        self.tabs.addTab(self._factor_tab(), "Known factor")
        self.tabs.addTab(self._file_tab(), "File's own")
        self.targets = forms.Choice(self._targets(clips or session.selection))
        self.state, self.outcome = forms.label(role="muted"), forms.label()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.apply_button = buttons.addButton("Calibrate", QDialogButtonBox.ButtonRole.AcceptRole)
        self.apply_button.setProperty("primary", True)
        buttons.accepted.connect(self._apply)
        buttons.rejected.connect(self.reject)
        form = forms.form_layout()
        forms.add_row(form, "Apply to", self.targets, "The factor holds for all their microphones")
        layout = QVBoxLayout(self)
        layout.addWidget(self.tabs, 1)
        layout.addWidget(self.outcome)
        layout.addLayout(form)
        layout.addWidget(self.state)
        layout.addWidget(buttons)
        self.resize(560, 500)
        self.apply_button.setDefault(True)
        for box in (self.level, self.sensitivity, self.input_range, self.gain, self.factor):
            box.setKeyboardTracking(True)  # the factor that is shown follows the typing
        self.tabs.currentChanged.connect(self._update)
        self.targets.changed.connect(self._update)
        self.finished.connect(self._stop)
        self._update()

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
        self.figure = FigureView(toolbar=False)
        self.figure.setMinimumHeight(150)
        tab = _tab(
            ("Recording", forms.row(self.recording, forms.button("Open…", self._browse)), ""),
            ("Level", forms.row(self.level, *presets), "As printed on the calibrator"),
            ("", self.figure, ""),
        )
        self.recording.changed.connect(self._find_tone)
        self.level.valueChanged.connect(self._find_tone)
        return tab

    def _sensitivity_tab(self) -> QWidget:
        self.sensitivity = forms.number(50, 0.001, 1e4, "mV/Pa", 3)
        self.input_range = forms.number(1, 0.001, 1e3, "V peak", 3)
        self.gain = forms.number(0, -120, 120, "dB")
        for box in (self.sensitivity, self.input_range, self.gain):
            box.valueChanged.connect(self._update)
        return _tab(
            ("Sensitivity", self.sensitivity, "From the microphone's calibration chart"),
            ("Input range", self.input_range, "The voltage at full scale; 1 for a file in volts"),
            ("Gain", self.gain, "Of any amplifier between the microphone and the input"),
        )

    def _factor_tab(self) -> QWidget:
        self.factor = forms.number(1, *PA_PER_FS_RANGE, "Pa", 6)
        self.factor.valueChanged.connect(self._update)
        return _tab(("Full scale", self.factor, "The sound pressure that a sample of 1 stands for"))

    def _file_tab(self) -> QWidget:
        text = (
            "Removes a calibration that was set here. What is stored in the file then holds again, "
            "as from an NTi XL2, Ansys Sound, or the units of a UFF or TDMS file."
        )
        return _tab(("", forms.label(text), ""))

    def _targets(self, clips: Sequence[Clip]) -> dict[str, Sequence[Clip]]:
        """A calibration belongs to a whole recording, so a region stands for its own."""
        library, everything = self._session.library, tuple(self._session.recordings)
        chosen = tuple(dict.fromkeys(filter(None, map(library.recording_of, clips))))
        name = chosen[0].name if len(chosen) == 1 else f"The {len(chosen)} selected recordings"
        return ({name: chosen} if chosen else {}) | {
            f"All {len(everything)} in the library": everything
        }

    def _browse(self) -> None:
        if path := forms.ask_open_path(self, "Open the calibrator's recording"):
            self._offered[path.name] = Clip(path, str(path))
            self.recording.set_options(self._offered)
            self.recording.set_value(self._offered[path.name])

    def _find_tone(self) -> None:
        self._stop()
        clip = self.recording.value()
        self._show_tone(None, "Looking for the steady part…" if clip else "")
        if clip:
            self._session.jobs.run(
                Call(calibrate_from_tone, clip, self.level.value()),
                lambda found: self._show_tone(found, found.summary),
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

    def _pa_per_fs(self) -> float | None:
        """The factor that the current tab gives, or None for the file's own."""
        if self.tabs.currentIndex() == _SENSITIVITY:
            boxes = (self.sensitivity, self.input_range, self.gain)
            return calibrate_from_sensitivity(*(box.value() for box in boxes))
        if self.tabs.currentIndex() != _TONE:
            return self.factor.value() if self.tabs.currentIndex() == _FACTOR else None
        if self._found is None:
            raise InputError(self._tone_text)
        return self._found.pa_per_fs

    def _update(self) -> None:
        try:
            factor = self._pa_per_fs()
            text, ready = describe_factor(factor) if factor else "", bool(self.targets.value())
        except InputError as error:
            text, ready = str(error), False
        self.outcome.setText(self._tone_text if self.tabs.currentIndex() == _TONE else text)
        self.state.setText(calibration_state(self._session, self.targets.value()))
        self.apply_button.setText("Remove" if self.tabs.currentIndex() == _FILE else "Calibrate")
        self.apply_button.setEnabled(ready)

    def _apply(self) -> None:
        if self._session.edit_clips(self.targets.value(), "Calibrate", pa_per_fs=self._pa_per_fs()):
            self.accept()


def _tab(*rows: tuple[str, QWidget, str]) -> QWidget:
    tab = QWidget()
    form = forms.form_layout(tab)
    form.setContentsMargins(10, 10, 10, 10)
    for name, widget, tip in rows:
        forms.add_row(form, name, widget, tip)
    return tab
