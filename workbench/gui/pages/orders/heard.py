"""Taking a recording's rpm from its sound, and correcting it. Each change is an edit to undo."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox

from workbench.core.clip import Clip
from workbench.core.signal_settings import SignalSettings
from workbench.dsp.rotation.heard import firing_order
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.logs import set_signals

SAME_POINT_S = 0.3  # a click this near to a point replaces it
_CYLINDERS = (1, 2, 3, 4, 5, 6, 8, 10, 12)


class HeardBox(forms.Fold):
    """It acts on `clips`, the page's recordings. Points go to the first."""

    found = Signal()  # the user has asked for the rpm from the sound

    def __init__(self, session: Session) -> None:
        super().__init__("rpm from the sound")
        self._session = session
        self.clips: Sequence[Clip] = ()
        engines = {f"{count} cylinder{'s' * (count > 1)}": count for count in _CYLINDERS}
        self.engine = forms.Choice(engines | {"Other": 0}, 4)
        self.order = forms.number(2, 0.1, 500, decimals=2)
        self.engine.activated.connect(self._take_firing)
        self.order.valueChanged.connect(self._show_engine)
        forms.add_row(self.form, "Engine", self.engine, "A four-stroke, whose firing is followed")
        forms.add_row(self.form, "Strongest order", self.order, "The order to follow")
        self.find_button = forms.button("Find rpm", lambda: self.listen(self.clips))
        tip = "Go back to the rpm of a tacho, a channel or a log"
        self.forget = forms.button("Forget It", self._forget, tip=tip)
        self.correcting = QCheckBox("Correct by clicking")
        self.clear_points = forms.button(
            "Clear Points",
            lambda: self._edit("Clear rpm Points", self.clips[:1], rpm_at=()),
        )
        forms.add_row(self.form, "", forms.row(self.find_button, self.forget))
        tip = "Click the rpm track's map where the line should pass. Undo takes a point back"
        forms.add_row(self.form, "", self.correcting, tip)
        forms.add_row(self.form, "", self.clear_points)

    def follow(self, clips: Sequence[Clip]) -> None:
        """Show what has been said of these recordings."""
        first, is_other = clips[0], list(clips[:1]) != list(self.clips[:1])
        self.clips, said = clips, self._said(first)
        firing = first.setup and first.setup.vehicle and first.setup.vehicle.firing_order
        order = said.rpm_from_sound if isinstance(said.rpm_from_sound, float | int) else firing
        if order and is_other:
            self.order.setValue(order)
        self.forget.setEnabled(any(self._said(each).rpm_from_sound for each in clips))
        self.correcting.setEnabled(said.rpm_from_sound is not None)
        self.correcting.setChecked(self.correcting.isChecked() and self.correcting.isEnabled())
        self.clear_points.setEnabled(bool(said.rpm_at))

    def listen(self, clips: Sequence[Clip]) -> None:
        """Make the order that is set the source of these recordings' rpm."""
        self.set_open(True)
        self._edit("Take rpm from the Sound", clips, rpm_from_sound=self.order.value())
        self.found.emit()

    def add_point(self, time_s: float, rpm: float) -> None:
        """Have the track pass through this point."""
        old = self._said(self.clips[0]).rpm_at
        points = [each for each in old if abs(each[0] - time_s) > SAME_POINT_S]
        points.append((round(time_s, 2), float(round(rpm))))
        self._edit("Correct rpm", self.clips[:1], rpm_at=tuple(sorted(points)))

    def _forget(self) -> None:
        self._edit("Forget rpm from the Sound", self.clips, rpm_from_sound=None, rpm_at=())

    def _edit(self, text: str, clips: Sequence[Clip], **values: Any) -> None:
        with self._session.undo_step(text):
            for clip in clips:
                set_signals(self._session, clip, text, **values)

    def _take_firing(self) -> None:
        if cylinders := self.engine.value():
            self.order.setValue(firing_order(cylinders))

    def _show_engine(self, order: float) -> None:
        self.engine.set_value(next((n for n in _CYLINDERS if firing_order(n) == order), 0))

    @staticmethod
    def _said(clip: Clip) -> SignalSettings:
        return clip.signals or SignalSettings()
