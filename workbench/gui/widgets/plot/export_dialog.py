"""Asking for an exported figure's size and format."""

from typing import Any

from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QFormLayout, QWidget

from workbench.drawing.presets import DPI_LIMITS, FORMATS, PRESETS, SIZE_LIMITS_MM
from workbench.gui.settings import settings
from workbench.gui.widgets import forms


class ExportDialog(QDialog):
    """Starts from the preset and format that were used last."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export Figure")
        presets = {preset.title: name for name, preset in PRESETS.items()}
        self.preset = forms.Choice(presets, settings().value("figure/preset", "page"))
        kinds = {kind.upper(): kind for kind in FORMATS}
        self.kind = forms.Choice(kinds, settings().value("figure/format", "pdf"))
        self.width_mm = forms.number(170, *SIZE_LIMITS_MM, "mm")
        self.height_mm = forms.number(110, *SIZE_LIMITS_MM, "mm")
        self.suited = QCheckBox("Choose the height to suit the plots")
        self.dpi = forms.integer(300, *DPI_LIMITS, "dpi")
        self.bare = QCheckBox("Leave out the title and notes")
        self.bare.setToolTip("For a caption of your own")
        self.bare.setChecked(bool(settings().value("figure/bare", False, bool)))
        form = QFormLayout(self)
        forms.add_row(form, "Preset", self.preset, "Sets the size, the type size and the colours.")
        forms.add_row(form, "Format", self.kind, "PDF and SVG stay sharp at any size.")
        forms.add_row(form, "Width", self.width_mm)
        forms.add_row(form, "Height", self.height_mm)
        form.addRow("", self.suited)
        forms.add_row(form, "Resolution", self.dpi, "Of a PNG, and of spectrograms in PDF and SVG.")
        form.addRow("", self.bare)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        export = buttons.addButton("Export…", QDialogButtonBox.ButtonRole.AcceptRole)
        export.setProperty("primary", True)
        form.addRow(buttons)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.suited.toggled.connect(self.height_mm.setDisabled)
        self.preset.changed.connect(self._follow_preset)
        self._follow_preset()

    def options(self) -> dict[str, Any]:
        """Keywords for `save_figure`."""
        return {
            "preset": self.preset.value(),
            "width_mm": self.width_mm.value(),
            "height_mm": None if self.suited.isChecked() else self.height_mm.value(),
            "dpi": self.dpi.value(),
            "bare": self.bare.isChecked(),
        }

    def accept(self) -> None:
        settings().setValue("figure/preset", self.preset.value())
        settings().setValue("figure/format", self.kind.value())
        settings().setValue("figure/bare", self.bare.isChecked())
        super().accept()

    def _follow_preset(self) -> None:
        preset = PRESETS[self.preset.value()]
        self.width_mm.setValue(preset.width_mm)
        self.height_mm.setValue(preset.height_mm or round(preset.width_mm * 0.65))
        self.suited.setChecked(preset.height_mm is None)
        self.suited.setEnabled(preset.height_mm is None)
        self.dpi.setValue(preset.dpi)
