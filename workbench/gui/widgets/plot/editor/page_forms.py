"""The forms for the whole figure: its page, and its plots."""

from functools import partial
from typing import Any, get_args

from msgspec import structs
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QLineEdit

from workbench.drawing.editing import edits as limits
from workbench.drawing.editing.apply import in_order
from workbench.drawing.export import preset_for
from workbench.drawing.layout.layout import colour_bar
from workbench.drawing.presets import DPI_LIMITS, PRESETS, SIZE_LIMITS_MM, USUAL_FONT
from workbench.drawing.spec import ColourMap, GridLines
from workbench.gui.widgets import forms
from workbench.gui.widgets.plot.editor.draft import Draft, Key
from workbench.gui.widgets.plot.editor.form import Form, Names


def choice_of(literal: Any, unset: str = "") -> forms.Choice:
    """A choice of a type's values, after one for None if that is named."""
    options = {each.capitalize(): each for each in get_args(literal)}
    return forms.Choice(({unset: None} if unset else {}) | options)


class PageForm(Form):
    """Size, type and what holds for every plot."""

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        add = self.add
        presets = forms.Choice({preset.title: name for name, preset in PRESETS.items()})
        tip = "That of the report's figures" if draft.preset else "Sets the size and the type size"
        add("preset", "Preset", presets, tip).setEnabled(draft.preset is None)
        add("width_mm", "Width", forms.number(170, *SIZE_LIMITS_MM, "mm"))
        height = forms.number(0, SIZE_LIMITS_MM[0] - 0.1, SIZE_LIMITS_MM[1], "mm")
        add("height_mm", "Height", height).setSpecialValueText("To suit the plots")
        add(
            "dpi",
            "Resolution",
            forms.integer(300, *DPI_LIMITS, "dpi"),
            "Of PNG, TIFF and spectrograms",
        )
        add("font", "Font", forms.Choice([USUAL_FONT]), "STIXGeneral is like Times")
        size = add("font_pt", "Type size", forms.number(8, *limits.FONT_LIMITS_PT, "pt"))
        size.setSingleStep(0.5)
        add("grey", "", QCheckBox("Greyscale"), "Dashes, symbols and hatching replace colours")
        self.add_heading("In every plot")
        add("grid", "Grid", choice_of(GridLines))
        legends = {"Names and figures": "full", "Names only": "names", "None": "none"}
        add("legend", "Legend", forms.Choice(legends), "Figures are such as an EER")
        scale = add("line_scale", "Line widths", forms.number(1, *limits.WIDTH_LIMITS, "×"))
        scale.setSingleStep(0.1)
        add("colour_map", "Colour map", choice_of(ColourMap, "Usual"))
        for field in ("width_mm", "height_mm", "dpi", "font_pt"):
            self.fields[field].setEnabled(draft.preset != "slide")  # which has sizes of its own
        self.show_only({"colour_map": any(map(colour_bar, draft.figure.plots))})
        self.follow()

    def offer_fonts(self, fonts: list[str]) -> None:
        """Offer those that are installed, and the style's own if it is not."""
        with QSignalBlocker(self.fields["font"]):
            self.fields["font"].set_options(sorted({*fonts, self.draft.edits.font or USUAL_FONT}))
        self.follow()

    def usual(self, field: str) -> Any:
        name = self.draft.preset or self.draft.edits.preset
        plain = {"preset": self.draft.preset, "grid": "both", "legend": "full", "line_scale": 1}
        return plain.get(field, getattr(preset_for(None, name), field, None))

    def follow(self) -> None:
        super().follow()
        with QSignalBlocker(self.fields["preset"]):
            self.fields["preset"].set_value(self.draft.preset or self.draft.edits.preset or "page")

    def store(self, field: str, value: Any, gesture: object) -> None:
        edits = self.draft.edits
        if field == "preset":
            edits = structs.replace(edits, width_mm=None, height_mm=None, dpi=None, font_pt=None)
        elif field == "height_mm" and not edits.height_mm and 30 < (value or 0) < 31:
            value = round(0.65 * preset_for(edits, self.draft.preset).width_mm + 15)  # a first step
        self.draft.take(edits.changed((field,), value))


class PlotsForm(Form):
    """Titles and notes, which plots show, and how they stand together."""

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        add, several = self.add, len(draft.plots) > 1
        add("title", "Title", QLineEdit())
        add("note", "Note", QLineEdit())
        add("bare", "", QCheckBox("Leave out the title and notes"), "For a caption of your own")
        self.add_heading("Plots" if several else "Plot")
        self.names = Names("Plots")
        if several:
            self.rows.addRow(self.names)
        else:
            self.names.setParent(self)
            self.names.hide()
        add("plot title", "Title", QLineEdit())
        add("plot note", "Note", QLineEdit())
        if several:
            self.add_heading("Panels")
            columns = add("columns", "Columns", forms.integer(0, 0, limits.MOST_COLUMNS))
            columns.setSpecialValueText("Automatic")
            add("letters", "", QCheckBox("Letters: (a), (b), (c)"))
            tip = "Shared axes of one unit get the same limits, and neighbours label them once"
            sharing = {"Shared where equal": None, "Shared": True, "Separate": False}
            add("share_x", "Horizontal axes", forms.Choice(sharing), tip)
            add("share_y", "Vertical axes", forms.Choice(sharing), tip)
            add("one_bar", "", QCheckBox("One colour bar"), "For heatmaps of one unit")
            self.show_only({"one_bar": sum(map(bool, map(colour_bar, draft.figure.plots))) > 1})
        self.names.chosen.connect(self.follow)
        self.names.ticked.connect(partial(draft.show, "plots"))
        self.names.moved.connect(lambda names: draft.set(("plot_order",), names))
        self.follow()

    def key(self, field: str) -> Key:
        own = field.removeprefix("plot ")
        return (field,) if own == field else ("plots", self.names.current, own)

    def usual(self, field: str) -> Any:
        if field.startswith("plot "):
            return getattr(self.draft.plots[self.names.current], field.removeprefix("plot "))
        if field in ("title", "note"):
            return getattr(self.draft.figure, field)
        return False if isinstance(self.fields[field], QCheckBox) else None

    def follow(self) -> None:
        draft = self.draft
        rows = {
            name: (
                draft.get(("plots", name, "title")) or draft.plots[name].title or name,
                not draft.get(("plots", name, "hidden")),
            )
            for name in in_order(draft.plots, draft.edits.plot_order)
        }
        self.names.fill(rows)
        super().follow()
