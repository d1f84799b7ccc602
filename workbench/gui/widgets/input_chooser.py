"""Choosing a sound input: the device, its inputs and the rate."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QToolButton, QWidget

from workbench.audio.capture.devices import NO_INPUT, InputDevice
from workbench.core.setup import Setup
from workbench.engine.record.input import list_devices
from workbench.engine.record.settings import InputSettings, parse_inputs
from workbench.gui import theme
from workbench.gui.settings import settings
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.plain import plain_tip

_RATES_HZ = (8000, 16000, 22050, 32000, 44100, 48000, 88200, 96000, 192000)
_DEFAULT = "The default input"


class InputChooser(QWidget):
    """Lists the devices whenever it is shown, and opens none.

    The choice belongs to the computer and not to a project, and is the same wherever it is made.
    """

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.devices: list[InputDevice] = []
        self.device = forms.Choice({_DEFAULT: ""})
        self.inputs = QLineEdit(placeholderText="Automatic")
        self.rate = forms.Choice({"Automatic": 0} | {f"{r / 1000:g} kHz": r for r in _RATES_HZ})
        self.note = forms.label(role="warning")
        again = QToolButton(autoRaise=True)
        again.setToolTip("Look for devices again")
        again.setIcon(theme.icon("refresh"))
        again.clicked.connect(self.look)
        self.form = form = forms.form_layout(self)
        forms.add_row(form, "Device", forms.row(self.device, again), "A sound card or interface")
        forms.add_row(
            form,
            "Inputs",
            self.inputs,
            "The device's inputs to record, such as 1-4, 7. They become channels 1, 2 and so on. "
            "Automatic is as many as the set-up has, or else all.",
        )
        forms.add_row(form, "Rate", self.rate, "Automatic is 48 kHz if the device has that rate")
        form.addRow(self.note)
        form.setRowVisible(self.note, False)
        self._restore()
        for signal in (self.device.activated, self.rate.activated, self.inputs.editingFinished):
            signal.connect(self._remember)

    def value(self, setup: Setup | None = None) -> InputSettings:
        """What is chosen. Raises InputError if the inputs that were typed are none."""
        inputs = parse_inputs(self.inputs.text())
        return InputSettings(self.device.value() or "", inputs, self.rate.value() or None, setup)

    def look(self) -> None:
        """List the devices that are connected now."""
        self._session.jobs.run(
            Call(list_devices), self._offer, key=self, quick=True, on_error=self.say
        )

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self.isEnabled() and not event.spontaneous():
            self._restore()
            self.look()

    def _offer(self, devices: list[InputDevice]) -> None:
        self.devices = devices
        self._fill(self.device.value() or "")
        self.say("" if devices else NO_INPUT)

    def _fill(self, chosen: str) -> None:
        # A device that is unplugged stays chosen, or another would be recorded in its place.
        names = [*(each.name for each in self.devices), *filter(None, [chosen])]
        self.device.set_options({_DEFAULT: ""} | {name: name for name in names})
        self.device.set_value(chosen)
        self.device.setToolTip(plain_tip(chosen))

    def say(self, text: str) -> None:
        """Show a warning under the fields, or none."""
        self.note.setText(text)
        self.form.setRowVisible(self.note, bool(text))

    def _restore(self) -> None:
        saved = settings()
        self._fill(str(saved.value("input/device", "")))
        self.inputs.setText(str(saved.value("input/inputs", "")))
        self.rate.setCurrentText(str(saved.value("input/rate", "Automatic")))

    def _remember(self) -> None:
        saved = settings()
        saved.setValue("input/device", self.device.value())
        saved.setValue("input/inputs", self.inputs.text())
        saved.setValue("input/rate", self.rate.currentText())
        self.device.setToolTip(plain_tip(self.device.value()))
        self.changed.emit()
