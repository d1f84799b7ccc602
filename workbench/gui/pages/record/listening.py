"""Listening to one live channel, as with a mechanic's stethoscope."""

from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from workbench.core.arrays import Array
from workbench.core.child import Child
from workbench.engine.record.input import LiveInput
from workbench.gui.widgets import forms
from workbench.gui.widgets.playback.live import run_listener

BANDS_HZ = {
    "Over 300 Hz": (300, 1e6),
    "Everything": (20, 1e6),
    "100 Hz to 1 kHz": (100, 1000),
    "1 to 5 kHz": (1000, 5000),
    "Over 3 kHz": (3000, 1e6),
}
_CUT = (
    "The sound stayed loud, and has been turned down. Use headphones: a loudspeaker near the "
    "microphone howls, and is recorded too."
)


class Listening(QWidget):
    """It is always off when an input is opened."""

    said = Signal(str)  # a warning
    _reported = Signal(str, object)

    def __init__(self) -> None:
        super().__init__()
        self._live: LiveInput | None = None
        self._child: Child | None = None
        self._channel = 0
        tip = "Hear the chosen channel. Use headphones, since a loudspeaker would howl."
        self.button = forms.button("Listen on Headphones", self._switch, "stethoscope", tip)
        self.band = forms.Choice(BANDS_HZ)
        self.volume = QSlider(Qt.Orientation.Horizontal)
        self.volume.setRange(-30, 12)  # dB
        form = forms.form_layout(self)
        form.addRow(self.button)
        forms.add_row(form, "Band", self.band, "What you hear. The take is never filtered.")
        forms.add_row(form, "Volume", self.volume)
        self.band.changed.connect(self._tune)
        self.volume.valueChanged.connect(self._set_volume)
        self._reported.connect(self._report)
        self.set_source(None)

    def set_source(self, live: LiveInput | None, channel: int = 0) -> None:
        if live is not self._live:
            self._stop()
        self._live, self._channel = live, channel
        self.button.setEnabled(live is not None)
        self._tune()

    def _switch(self) -> None:
        if self._child:
            self._stop()
        elif self._live:
            self._child = Child(run_listener, self._receive)
            self._tune()
            self._live.follow(self._forward, from_now=True)
            self.button.setText("Stop Listening")

    def _stop(self) -> None:
        if self._child and self._live:
            self._live.unfollow(self._forward)
            self._child.end()
        self._child = None
        self.button.setText("Listen on Headphones")

    def _tune(self) -> None:
        if self._child and self._live:
            rate_hz = self._live.wait_open().rate_hz
            self._child.send("tune", (rate_hz, *self.band.value(), self.volume.value()))

    def _set_volume(self, volume_db: int) -> None:
        if self._child:
            self._child.send("volume", volume_db)

    def _forward(self, _first: int, block: Array) -> None:
        if (child := self._child) and child.backlog < 50:
            child.send("block", block[:, self._channel].copy())

    def _receive(self, kind: str, value: Any) -> None:
        if kind != "gone":
            self._reported.emit(kind, value)

    def _report(self, kind: str, value: Any) -> None:
        self.said.emit(_CUT if kind == "cut" else value)
        if kind == "error":
            self._stop()
