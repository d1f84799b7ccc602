"""The forms for a figure's parts: axes, series and notes."""

import math
from functools import partial
from itertools import islice
from typing import Any

from msgspec import structs
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLineEdit, QListWidget

from workbench.drawing import spec
from workbench.drawing.editing.apply import in_order
from workbench.drawing.editing.axes import can_hide_categories
from workbench.drawing.editing.edits import WIDTH_LIMITS
from workbench.drawing.editing.names import scales_of, series_of, text_of
from workbench.drawing.palette import Palette
from workbench.drawing.scales import shown_factor
from workbench.drawing.spec import Axis, ColourBar
from workbench.gui.widgets import forms
from workbench.gui.widgets.plot.editor.draft import Draft, Key
from workbench.gui.widgets.plot.editor.form import ColourButton, Form, Limit, Names
from workbench.gui.widgets.plot.editor.page_forms import choice_of
from workbench.gui.widgets.plot.editor.preview import Paper

MOST_LISTED = 300
_PARTS = {"x": "Horizontal", "y": "Vertical", "bar": "Colour bar"}
_SCALES = {"linear": "Linear", "log": "Logarithmic", "mel": "Mel", "probit": "Normal deviate"}


class AxesForm(Form):
    """One axis or colour bar at a time, in every plot that has it or in one of them."""

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self._found: dict[str, dict[str, Axis | ColourBar]] = {}  # by its name, then the plot's
        captions: dict[str, str] = {}
        for plot_name, plot in draft.plots.items():
            for part, (name, scale) in scales_of(plot).items():
                self._found.setdefault(name, {})[plot_name] = scale
                captions.setdefault(
                    name, ": ".join(filter(None, (_PARTS[part], scale.label or scale.unit)))
                )
        self.axis = forms.Choice({text: name for name, text in captions.items()})
        self.plot = forms.Choice()
        forms.add_row(self.rows, "Axis", self.axis)
        forms.add_row(self.rows, "In", self.plot)
        add = self.add
        add("label", "Label", QLineEdit())
        add("unit", "Unit", QLineEdit(), "Only its name: the numbers are not converted")
        add("scale", "Scale", forms.Choice())
        tip = "Leave it empty for the usual limit. A logarithmic axis needs a number above 0"
        add("low", "From", Limit(), tip)
        add("high", "To", Limit(), tip)
        self.names = Names("Categories", ordered=False)
        self.rows.addRow(self.names)
        add("name", "Name", QLineEdit(), "Of the item that is chosen in the list")
        self.axis.changed.connect(self._offer)
        self.plot.changed.connect(self.follow)
        self.names.chosen.connect(self.follow)
        self.names.ticked.connect(self._tick)
        self._offer()

    @property
    def _scale(self) -> Axis | ColourBar:
        found = self._found[self.axis.value()]
        return found.get(self.plot.value()) or next(iter(found.values()))

    def key(self, field: str) -> Key:
        within = ("plots", self.plot.value()) if self.plot.value() else ()
        rest = ("names", self.names.current) if field == "name" else (field,)
        return (*within, "axes", self.axis.value(), *rest)

    def usual(self, field: str) -> Any:
        shared = self.draft.get(self.key(field)[2:]) if self.plot.value() else None
        own = self.names.current if field == "name" else getattr(self._scale, field, None)
        return own if shared is None else shared

    def store(self, field: str, value: Any, gesture: object) -> None:
        """What is set for all plots takes the place of what any had of its own."""
        edits, key = self.draft.edits, self.key(field)
        for plot in () if self.plot.value() else edits.plots:
            edits = edits.changed(("plots", plot, *key), None)
        self.draft.take(edits.changed(key, value), gesture)

    def follow(self) -> None:
        scale, get = self._scale, self.draft.get
        categories = getattr(scale, "categories", ())
        hidden, names = self._hidden(), get(self.key("names")) or {}
        self.names.fill({n: (names.get(n, n), n not in hidden) for n in categories[:MOST_LISTED]})
        is_axis = isinstance(scale, Axis)
        is_percent = isinstance(scale, Axis) and shown_factor(scale) > 1
        shown = {"unit": not (categories or is_percent), "scale": is_axis and not categories}
        shown |= {end: not categories or get(self.key(end)) is not None for end in ("low", "high")}
        self.show_only(shown | {"name": bool(categories)})
        self.rows.setRowVisible(self.names, bool(categories))
        for end, limit in zip(
            ("low", "high"), sorted(scale.limits or ()) or (math.nan, math.nan), strict=True
        ):
            usual = limit * (100 if is_percent else 1)
            self.fields[end].setPlaceholderText(
                "Automatic" if math.isnan(usual) else f"{usual:.4g}"
            )
        super().follow()

    def _hidden(self) -> tuple[str, ...]:
        return self.draft.get(self.key("hidden")) or self.usual("hidden") or ()

    def _offer(self) -> None:
        plots = self._found[self.axis.value()]
        kinds = dict.fromkeys(
            [getattr(next(iter(plots.values())), "scale", "linear"), "linear", "log"]
        )
        with QSignalBlocker(self.plot), QSignalBlocker(self.fields["scale"]):
            own = {name: name for name in plots if len(self.draft.plots) > 1}
            self.plot.set_options({"All plots that have it": ""} | own)
            self.fields["scale"].set_options({_SCALES[kind]: kind for kind in kinds})
        self.rows.setRowVisible(self.plot, len(self.draft.plots) > 1)
        self.follow()

    def _tick(self, names: list[str], is_shown: bool) -> None:
        if all(
            can_hide_categories(self.draft.plots[each]) for each in self._found[self.axis.value()]
        ):
            others = [each for each in self._hidden() if each not in names]
            self.store("hidden", others if is_shown else [*others, *names], None)
        else:
            self.follow()


class SeriesForm(Form):
    """Which curves show, their order in the legend, and how each is named and drawn."""

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self._marks: dict[str, Any] = dict(islice(series_of(draft.figure).items(), MOST_LISTED))
        self._palette = Palette.of(draft.figure)
        self.names = Names("Curves")
        self.rows.addRow(self.names)
        add = self.add
        add(
            "name", "Name", QLineEdit(), "Empty keeps it out of the legend. Figures follow the name"
        )
        add("colour", "Colour", ColourButton())
        add("dash", "Line", choice_of(spec.Dash))
        add("width", "Width", forms.number(1.5, *WIDTH_LIMITS)).setSingleStep(0.25)
        self.fields["width"].setDecimals(2)
        add("symbol", "Symbol", choice_of(spec.Symbol, "None"))
        self.names.chosen.connect(self.follow)
        self.names.ticked.connect(partial(draft.show, "series"))
        self.names.moved.connect(lambda names: draft.set(("series_order",), names))
        self.follow()

    @property
    def is_empty(self) -> bool:
        return not self._marks

    def key(self, field: str) -> Key:
        return "series", self.names.current, field

    def usual(self, field: str) -> Any:
        name = self.names.current
        if field == "colour" and name:
            return self._palette(self._marks[name].colour)
        return name if field == "name" else getattr(self._marks.get(name), field, None)

    def follow(self) -> None:
        get, names = self.draft.get, in_order(self._marks, self.draft.edits.series_order)
        rows = {
            n: (get(("series", n, "name")) or n, not get(("series", n, "hidden"))) for n in names
        }
        inks = [get(("series", n, "colour")) or self._palette(self._marks[n].colour) for n in names]
        self.names.fill(rows, inks)
        mark = self._marks.get(self.names.current)
        shown = {"name": mark and text_of(mark), "width": isinstance(mark, spec.Line)}
        self.show_only(shown | {field: hasattr(mark, field) for field in ("dash", "symbol")})
        super().follow()


class NotesForm(Form):
    """The notes and arrows that were placed on the preview."""

    def __init__(self, draft: Draft, paper: Paper) -> None:
        super().__init__(draft)
        self._paper = paper
        self._places: list[tuple[str, int]] = []
        about = "Choose Note above and click in a plot, or Arrow and drag. Drag an end to move it."
        self.rows.addRow(forms.label(about, "muted"))
        self.list, self.text = QListWidget(), QLineEdit()
        self.list.setAccessibleName("Notes")
        self.list.setFixedHeight(7 * (self.fontMetrics().height() + 4))
        self.remove_button = forms.button("Remove", self.remove, "delete-outline")
        self.rows.addRow(self.list)
        forms.add_row(self.rows, "Text", self.text)
        self.rows.addRow(self.remove_button)
        self.list.currentRowChanged.connect(lambda row: self.choose(*self._places[row]))
        self.text.textEdited.connect(self._reword)
        self.follow()

    def choose(self, plot: str, index: int) -> None:
        self._paper.chosen = plot, index
        self.follow()

    def remove(self) -> None:
        if chosen := self._paper.chosen:
            self._paper.chosen = None
            self.draft.set_note(*chosen, None)

    def follow(self) -> None:
        draft, paper = self.draft, self._paper
        notes = {
            (plot, n): note for plot in draft.plots for n, note in enumerate(draft.notes(plot))
        }
        self._places = list(notes)
        paper.chosen = paper.chosen if paper.chosen in notes else None
        with QSignalBlocker(self.list):
            self.list.clear()
            self.list.addItems([note.text or "Arrow" for note in notes.values()])
            self.list.setCurrentRow(self._places.index(paper.chosen) if paper.chosen else -1)
        if (text := notes[paper.chosen].text if paper.chosen else "") != self.text.text():
            self.text.setText(text)
        for widget in (self.text, self.remove_button):
            widget.setEnabled(paper.chosen is not None)
        paper.update()

    def _reword(self, text: str) -> None:
        if chosen := self._paper.chosen:
            note = structs.replace(self.draft.notes(chosen[0])[chosen[1]], text=text)
            self.draft.set_note(*chosen, note, chosen)
