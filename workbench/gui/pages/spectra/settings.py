"""The Spectra page's controls."""

import re

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from workbench.dsp.spectrum import RESOLUTION_HZ
from workbench.engine.spectra.result import Band
from workbench.gui.pages.page import Page
from workbench.gui.pages.spectra.overlay import CurveList, overlay_choice
from workbench.gui.widgets import forms
from workbench.plots.spectra import MOST_HARMONICS, SpectrumStyle

SPECTRUM, BANDS, SLOPE, SLOPE_OVER_TIME, OVERVIEW, DIFFERENCE = VIEWS = (
    *("Spectrum", "Octave bands", "Slope", "Slope over time", "Overview", "Difference"),
)
_RESOLUTIONS_HZ = (0.1, 0.5, 1.0, 2.0, 5.0, 10.0, 25.0, 50.0)
_TOP_HZ = 500_000
_TIPS = {
    "Reference": "The good part, or the state before.",
    "Compared": "The suspect part, or the state after.",
    "Scaling": "Density suits noise. As amplitude, a tone reads its RMS level.",
    "Bands": "The base-ten bands of IEC 61260-1.",
    "Weighting": "A follows the ear at moderate levels, and C at high ones.",
    "Frequency": "The scale of the frequency axis.",
    "Deviation": "Shade one standard deviation above and below.",
    "Peaks": "Mark this many of each curve's clearest peaks.",
    "Cursor": "Click beside a curve to place it. When dropped, it finds the nearest peak.",
    "Harmonics": "Also read at multiples of the cursor, up to this one.",
    "Fit from": "Where the slope's band starts. You can also drag its edges.",
    "Fit to": "Where the slope's band ends. You can also drag its edges.",
}


class Settings(QObject):
    """Adds the controls to the page, and shows those that the chosen view uses."""

    analysis_changed = Signal()  # the spectra must be worked out again
    display_changed = Signal()
    kept = Signal()
    released = Signal()

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._page = page
        self._views: dict[QWidget, tuple[str, ...]] = {}
        self.band_hz: Band | None = None  # until the user sets one, the usual band
        self.view = page.add_setting("Show", forms.Choice(VIEWS))
        self.view.changed.connect(self._show_rows)
        self.view.changed.connect(self.display_changed)
        self._add_overlay()
        self._add_display()
        self._add_analysis()
        self._show_rows()
        self.list_curves([], [])

    def style(self) -> SpectrumStyle:
        """How spectra and bands are to look."""
        return SpectrumStyle(
            scaling=self.scaling.value(),
            weighting=self.weighting.value(),
            scale=self.scale.value(),
            deviation=self.deviation.value(),
            peaks=self.peaks.value(),
            cursor_hz=self.cursor.value() or None,
            harmonics=self.harmonics.value(),
        )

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
        scalings = {"Density": "density", "Amplitude": "amplitude"}
        weightings = {"Z (none)": "Z", "A": "A", "C": "C"}
        self.reference, self.other = forms.Choice(), forms.Choice()
        self.scaling, self.weighting = forms.Choice(scalings), forms.Choice(weightings)
        self.per_octave = forms.Choice({"Third octaves": 3, "Octaves": 1})
        self.scale = forms.Choice({"Logarithmic": "log", "Linear": "linear", "Mel": "mel"})
        self.deviation = forms.Choice({"Up to four curves": None, "Always": True, "Never": False})
        self.peaks = forms.integer(0, 0, 50)
        self.cursor = forms.number(0, 0, _TOP_HZ, "Hz")
        self.harmonics = forms.integer(1, 1, MOST_HARMONICS)
        self.low, self.high = (forms.number(1, 0.1, _TOP_HZ, "Hz") for _ in range(2))
        for box in (self.peaks, self.cursor):
            box.setSpecialValueText("Off")
        fits = SLOPE, SLOPE_OVER_TIME, OVERVIEW
        for name, widget, views in (
            ("Reference", self.reference, (DIFFERENCE,)),
            ("Compared", self.other, (DIFFERENCE,)),
            ("Scaling", self.scaling, (SPECTRUM,)),
            ("Bands", self.per_octave, (BANDS,)),
            ("Weighting", self.weighting, (SPECTRUM, BANDS)),
            ("Frequency", self.scale, (SPECTRUM,)),
            ("Deviation", self.deviation, (SPECTRUM, BANDS)),
            ("Peaks", self.peaks, (SPECTRUM,)),
            ("Cursor", self.cursor, (SPECTRUM,)),
            ("Harmonics", self.harmonics, (SPECTRUM,)),
            ("Fit from", self.low, fits),
            ("Fit to", self.high, fits),
        ):
            self._views[self._page.add_setting(name, widget, _TIPS[name])] = views
            signal = widget.changed if isinstance(widget, forms.Choice) else widget.valueChanged
            signal.connect(self._band_typed if views is fits else self.display_changed)

    def _add_analysis(self) -> None:
        choices = {f"{each:g} Hz": each for each in _RESOLUTIONS_HZ}
        tip = "Between spectral lines. A finer one parts close tones and reaches lower bands."
        self.resolution = self._page.add_setting(
            "Resolution", forms.Choice(choices, RESOLUTION_HZ), tip, True
        )
        tip = (
            "Scale each recording to a total of 0 dB, to compare shapes whatever the gain or unit."
        )
        self.equalise = self._page.add_setting("", QCheckBox("Equalise levels"), tip, True)
        self.resolution.changed.connect(self.analysis_changed)
        self.equalise.toggled.connect(self.analysis_changed)

    def _band_typed(self) -> None:
        low_hz, high_hz = sorted((self.low.value(), self.high.value()))
        self.band_hz = low_hz, high_hz
        self.display_changed.emit()

    def _show_rows(self) -> None:
        for widget, views in self._views.items():
            self._page.form.setRowVisible(widget, self.view.value() in views)
