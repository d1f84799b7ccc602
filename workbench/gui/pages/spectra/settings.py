"""The Spectra page's controls."""

import re
from typing import Any

from PySide6.QtCore import QObject, QSignalBlocker, Signal

from workbench.api.spectra import spectra
from workbench.engine.spectra.result import Band
from workbench.gui.pages.page import Page
from workbench.gui.pages.spectra.overlay import CurveList, overlay_choice
from workbench.gui.widgets import forms
from workbench.gui.widgets.fields import fields_of, values_of

SPECTRUM, BANDS, SLOPE, SLOPE_OVER_TIME, OVERVIEW, DIFFERENCE = VIEWS = (
    *("Spectrum", "Octave bands", "Slope", "Slope over time", "Overview", "Difference"),
)
_DECLARED = {  # the view of `spectra` that each is
    SPECTRUM: "spectrum",
    BANDS: "bands",
    SLOPE: "slope",
    SLOPE_OVER_TIME: "slope",
    OVERVIEW: "by-condition",
}
_TOP_HZ = 500_000


class Settings(QObject):
    """Adds the controls to the page, and shows those that the chosen view uses."""

    analysis_changed = Signal()  # the spectra must be worked out again
    display_changed = Signal()
    kept = Signal()
    released = Signal()

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._page = page
        self.band_hz: Band | None = None  # until the user sets one, the usual band
        self.view = page.add_setting("Show", forms.Choice(VIEWS))
        self.view.changed.connect(self._show_rows)
        self.view.changed.connect(self.display_changed)
        self._add_overlay()
        self._add_display()
        self._add_analysis()
        self._show_rows()
        self.list_curves([], [])

    def shown(self) -> tuple[str, dict[str, Any]]:
        """The chosen view of `spectra`, and its options."""
        view = _DECLARED[self.view.value()]
        options = values_of(self.options) | {"band_hz": self.band_hz}
        options["over_time"] = self.view.value() == SLOPE_OVER_TIME
        return view, {name: options[name] for name in spectra.options(view)}

    def show_band(self, band_hz: Band) -> None:
        """Put a band in the two boxes, without a signal."""
        for box, value in zip((self.low, self.high), band_hz, strict=True):
            with QSignalBlocker(box):
                box.setValue(value)

    def show_cursor(self, at_hz: float) -> None:
        """Put a frequency in the cursor's box, without a signal."""
        with QSignalBlocker(self.cursor):
            self.cursor.setValue(at_hz)

    def list_curves(self, groups: list[str], sensors: list[str]) -> None:
        """Offer the groups, and the sensors if there is a choice."""
        self.curves.set_names(groups)
        self.sensors.set_names(sensors)
        self._page.form.setRowVisible(self.sensors, len(sensors) > 1)

    def offer_sides(self, names: list[str]) -> None:
        """List the curves of which a difference can be taken, and keep the two apart."""
        # In the library's order, "after" would be the reference for "before".
        names = sorted(names, key=lambda name: not re.search("before|good", name, re.IGNORECASE))
        with QSignalBlocker(self):
            self.reference.set_options(names)
            self.other.set_options([name for name in names if name != self.reference.value()])

    def _add_overlay(self) -> None:
        add = self._page.add_setting
        tip = "What each curve stands for. Choosing several rows in the library narrows it to them."
        self.overlay = add("Overlay", overlay_choice(self._page.session), tip)
        self.overlay.changed.connect(self.analysis_changed)
        self.curves = add("", CurveList())
        self.curves.changed.connect(self.display_changed)
        self.sensors = add("Sensors", CurveList(), "Each is compared only with itself.")
        self.sensors.changed.connect(self.display_changed)
        self.keep = forms.button(
            "Keep", self.kept.emit, "pin-outline", "Keep these curves while you choose others."
        )
        self.release = forms.button(
            "Release", self.released.emit, "pin-off-outline", "Drop the curves that were kept."
        )
        add("", forms.row(self.keep, self.release))

    def _add_display(self) -> None:
        add = self._page.add_setting
        self.reference = add("Reference", forms.Choice(), "The good part, or the state before.")
        self.other = add("Compared", forms.Choice(), "The suspect part, or the state after.")
        for side in (self.reference, self.other):
            side.changed.connect(self.display_changed)
        declared = spectra.options("bands") | spectra.options()
        linear = spectra.options("by-condition")["linear_hz"]
        self.options = fields_of([*declared.values(), linear])
        for field in self.options.values():
            add(field.caption, field.widget, field.help)
            field.changed.connect(self.display_changed)
        self.cursor = self.options["cursor_hz"].widget
        self.cursor.setMinimum(0)
        self.cursor.setToolTip("Click beside a curve to place it. When dropped, it finds a peak.")
        tip = "Where the slope's band {}. You can also drag its edges."
        self.low = add("Fit from", forms.number(1, 0.1, _TOP_HZ, "Hz"), tip.format("starts"))
        self.high = add("Fit to", forms.number(1, 0.1, _TOP_HZ, "Hz"), tip.format("ends"))
        for box in (self.low, self.high):
            box.valueChanged.connect(self._band_typed)

    def _add_analysis(self) -> None:
        self.fields = fields_of([each for each in spectra.parameters if each.name != "by"])
        for field in self.fields.values():
            self._page.add_setting(field.caption, field.widget, field.help, advanced=True)
            field.changed.connect(self.analysis_changed)

    def _band_typed(self) -> None:
        low_hz, high_hz = sorted((self.low.value(), self.high.value()))
        self.band_hz = low_hz, high_hz
        self.display_changed.emit()

    def _show_rows(self) -> None:
        is_difference = self.view.value() == DIFFERENCE
        taken = {} if is_difference else spectra.options(_DECLARED[self.view.value()])
        rows = {field.widget: name in taken for name, field in self.options.items()}
        rows |= dict.fromkeys((self.low, self.high), "band_hz" in taken)
        rows |= dict.fromkeys((self.reference, self.other), is_difference)
        for widget, is_shown in rows.items():
            self._page.form.setRowVisible(widget, is_shown)
