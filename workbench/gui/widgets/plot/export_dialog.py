"""Asking for an exported figure's size and format."""

from msgspec import structs
from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QFormLayout, QWidget

from workbench.drawing.data import has_cells
from workbench.drawing.editing.edits import NO_EDITS, Edits
from workbench.drawing.export import preset_for
from workbench.drawing.presets import DPI_LIMITS, FORMATS, PRESETS, SIZE_LIMITS_MM
from workbench.drawing.spec import Figure
from workbench.gui.settings import settings
from workbench.gui.widgets import forms


def format_choice(figure: Figure) -> forms.Choice:
    """The formats that a figure can take, starting from the one that was used last."""
    kinds = {kind.upper(): kind for kind in FORMATS}
    kinds |= {"LaTeX grid": "tex"} if has_cells(figure) else {}
    return forms.Choice(kinds, settings().value("figure/format", "pdf"))


class ExportDialog(QDialog):
    """Starts from the figure's edits, or else from what was used last."""

    def __init__(self, parent: QWidget, figure: Figure) -> None:
        super().__init__(parent)
        edits = self._edits = figure.edits or NO_EDITS
        self._own_preset = edits.preset or (
            "page" if edits.width_mm or edits.height_mm or edits.font_pt else None
        )
        self.setWindowTitle("Export Figure")
        presets = {preset.title: name for name, preset in PRESETS.items()}
        self.preset = forms.Choice(
            presets, self._own_preset or settings().value("figure/preset", "page")
        )
        self.kind = format_choice(figure)
        self.width_mm = forms.number(170, *SIZE_LIMITS_MM, "mm")
        self.height_mm = forms.number(110, *SIZE_LIMITS_MM, "mm")
        self.suited = QCheckBox("Choose the height to suit the plots")
        self.dpi = forms.integer(300, *DPI_LIMITS, "dpi")
        self.bare = QCheckBox("Leave out the title and notes")
        self.bare.setToolTip("For a caption of your own")
        self.bare.setChecked(bool(edits.bare or settings().value("figure/bare", False, bool)))
        self.grey = QCheckBox("Greyscale")
        form = QFormLayout(self)
        forms.add_row(form, "Preset", self.preset, "Sets the size, the type size and the colours.")
        forms.add_row(form, "Format", self.kind, "PDF, SVG and EPS stay sharp at any size.")
        forms.add_row(form, "Width", self.width_mm)
        forms.add_row(form, "Height", self.height_mm)
        form.addRow("", self.suited)
        forms.add_row(form, "Resolution", self.dpi, "Of PNG and TIFF, and of any spectrogram.")
        form.addRow("", self.grey)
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

    def edits(self) -> Edits:
        """The figure's edits, with what was chosen here."""
        return structs.replace(
            self._edits,
            preset=self.preset.value(),
            width_mm=self.width_mm.value(),
            height_mm=None if self.suited.isChecked() else self.height_mm.value(),
            dpi=self.dpi.value(),
            font_pt=self._sizes().font_pt,
            grey=self.grey.isChecked(),
            bare=self.bare.isChecked(),
        )

    def accept(self) -> None:
        settings().setValue("figure/preset", self.preset.value())
        settings().setValue("figure/format", self.kind.value())
        settings().setValue("figure/bare", self.bare.isChecked())
        super().accept()

    def _sizes(self) -> Edits:
        """The edits' sizes go with their own preset."""
        return self._edits if self.preset.value() == self._own_preset else NO_EDITS

    def _follow_preset(self) -> None:
        name = self.preset.value()
        preset = preset_for(self._sizes(), name)
        self.grey.setChecked(preset.grey or bool(self._edits.grey))
        self.grey.setEnabled(not PRESETS[name].grey)
        self.width_mm.setValue(preset.width_mm)
        self.height_mm.setValue(preset.height_mm or round(preset.width_mm * 0.65))
        self.suited.setChecked(preset.height_mm is None)
        self.suited.setEnabled(PRESETS[name].height_mm is None)
        self.dpi.setValue(preset.dpi)
