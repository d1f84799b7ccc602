"""The editor's window."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QDialog,
    QHBoxLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QScrollArea,
    QTabWidget,
    QToolBar,
    QVBoxLayout,
    QWidget,
)
from shiboken6 import isValid

from workbench.core.errors import InputError
from workbench.drawing.editing.edits import NO_EDITS, Edits, load_style, save_style
from workbench.drawing.export import preset_for, save_figure
from workbench.drawing.proof import Proof
from workbench.drawing.spec import Figure, title_of
from workbench.gui.settings import settings
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import actions, forms
from workbench.gui.widgets.notices import Banner
from workbench.gui.widgets.outputs import file_name
from workbench.gui.widgets.plot.editor.draft import Draft
from workbench.gui.widgets.plot.editor.page_forms import PageForm, PlotsForm
from workbench.gui.widgets.plot.editor.part_forms import AxesForm, NotesForm, SeriesForm
from workbench.gui.widgets.plot.editor.preview import FIT, Preview, Tool
from workbench.gui.widgets.plot.export_dialog import format_choice
from workbench.gui.widgets.plot.kept import set_house_style

_STYLES = "Figure styles (*.toml)"
_ZOOMS = {"Printed size": 1.0, "150%": 1.5, "200%": 2.0, "300%": 3.0, "Fit the width": FIT}
_SIZE = QSize(1180, 700)
_FORMS_PX = 340


class FigureEditor(QDialog):
    """However it is closed, its edits are kept. `preset` is that of a report's figures."""

    edited = Signal(object)  # the new Edits, as it closes, if they have changed

    def __init__(
        self, parent: QWidget, session: Session, figure: Figure, preset: str | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Edit Figure")
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self._session, self._first = session, figure.edits or NO_EDITS
        draft = self.draft = Draft(replace(figure, edits=None), self._first, preset, self)
        self.preview, self.banner = Preview(session, draft), Banner()
        self.size_label = forms.Elided("muted", Qt.AlignmentFlag.AlignRight)
        self.page, self.plots, self.axes = PageForm(draft), PlotsForm(draft), AxesForm(draft)
        self.series, self.notes = SeriesForm(draft), NotesForm(draft, self.preview.paper)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.setFixedWidth(_FORMS_PX)
        shown = {"Page": self.page, "Plots": self.plots, "Axes": self.axes, "Curves": self.series}
        for name, form in (shown | {"Notes": self.notes}).items():
            self.tabs.addTab(scroller := QScrollArea(widgetResizable=True), name)
            scroller.setWidget(form)
        self.tabs.setTabVisible(list(shown).index("Curves"), not self.series.is_empty)
        self._lay_out()
        for field in (*self.findChildren(QLineEdit), *self.findChildren(QAbstractSpinBox)):
            field.installEventFilter(self)
        paper = self.preview.paper
        actions.bind(paper, "Remove Note", "Del Backspace", self.notes.remove)
        paper.note_chosen.connect(self._show_note)
        paper.placed.connect(self._type_note)
        self.preview.shown.connect(self._describe)
        self.preview.failed.connect(lambda text: self.banner.say(text, "error"))
        draft.changed.connect(self._follow)
        session.project_closing.connect(self.accept)
        self.finished.connect(self.deleteLater)
        self._follow()
        self.resize(_SIZE.boundedTo(self.screen().availableSize() - QSize(40, 60)))

    def export(self) -> None:
        """Ask for a file, and write the figure as it is shown."""
        self.setFocus()  # which takes in a number that is still being typed
        figure, kind = replace(self.draft.figure, edits=self.draft.edits), self.kind.value()
        settings().setValue("figure/format", kind)
        name = file_name(title_of(figure), f".{kind}")
        if path := forms.ask_save_path(self, "Export", name, f"{kind.upper()} (*.{kind})"):
            work = Call(save_figure, figure, path, self.draft.preset)
            self._session.jobs.run(
                work,
                partial(_tell, self._session, self.banner, f"Saved {path.name}.", "info"),
                title="Exporting",
                on_error=lambda text: _tell(self._session, self.banner, text, "error"),
            )

    def done(self, result: int) -> None:
        self.setFocus()
        self.preview.stop()
        if self.draft.edits != self._first:
            self._first = self.draft.edits
            self.edited.emit(self.draft.edits)
        super().done(result)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.preview.refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Return ends a field and not the dialog. Escape first puts down a tool."""
        if event.key() == Qt.Key.Key_Escape and self.preview.paper.tool:
            self._use("")
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A field would take these keys for itself, and Ctrl+E on Linux moves to a line's end."""
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            keys = QKeySequence(event.keyCombination())
            return any(keys in action.shortcuts() for action in self.actions())
        return False

    def _lay_out(self) -> None:
        self.kind = format_choice(self.draft.figure)
        self.kind.setAccessibleName("Format")
        self.reset = forms.button("Reset All", lambda: self.draft.take(NO_EDITS))
        export = forms.button("Export…", self.export, "export-variant", "Export (Ctrl+E)")
        actions.bind(self, "Export", "Ctrl+E", self.export)
        foot, middle, left = QHBoxLayout(), QHBoxLayout(), QVBoxLayout()
        for widget in (self._style_button(), self.reset):
            foot.addWidget(widget)
        foot.addStretch()
        for other in (self.kind, export, forms.button("Done", self.accept, primary=True)):
            foot.addWidget(other)
        top = QHBoxLayout()
        top.addWidget(self._toolbar())
        top.addWidget(self.size_label, 1)
        left.addLayout(top)
        left.addWidget(self.preview, 1)
        left.addWidget(self.banner)
        middle.addLayout(left, 1)
        middle.addWidget(self.tabs)
        whole = QVBoxLayout(self)
        whole.addLayout(middle, 1)
        whole.addLayout(foot)

    def _toolbar(self) -> QToolBar:
        bar = QToolBar(iconSize=QSize(16, 16))
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.undo = actions.bind(self, "Undo", "Ctrl+Z", self.draft.undo, "undo")
        self.redo = actions.bind(self, "Redo", "Ctrl+Shift+Z Ctrl+Y", self.draft.redo, "redo")
        bar.addActions([self.undo, self.redo])
        bar.addSeparator()
        self._tools: dict[Tool, QAction] = {}
        tools: dict[Tool, tuple[str, str]] = {
            "note": ("format-text", "Click in a plot to write there"),
            "arrow": ("arrow-top-right", "Drag in a plot, from the tail to the tip"),
        }
        for tool, (icon, tip) in tools.items():
            action = actions.action(self, tool.capitalize(), partial(self._use, tool), icon=icon)
            action.setCheckable(True)
            action.setToolTip(tip)
            bar.addAction(action)
            self._tools[tool] = action
        bar.addSeparator()
        self.zoom = forms.Choice(_ZOOMS, settings().value("figure/zoom", 1.0, float))
        self.zoom.setMinimumContentsLength(11)
        self.zoom.setAccessibleName("Zoom")
        self.zoom.changed.connect(self._follow_zoom)
        self.preview.zoom = self.zoom.value()
        bar.addWidget(self.zoom)
        return bar

    def _style_button(self) -> QPushButton:
        button = QPushButton("Style")
        button.setMenu(menu := QMenu(button))
        self.style_menu = menu
        choices = {
            "Apply a Style…": self._apply_style,
            "Save as House Style…": lambda: self._save_style(
                self.draft.edits.house_style(), "house"
            ),
            "Save All Edits…": lambda: self._save_style(
                self.draft.edits, title_of(self.draft.figure)
            ),
            "Use as This Project's House Style": self._adopt_style,
        }
        for text, run in choices.items():
            menu.addAction(actions.action(menu, text, partial(self._trying, run)))
        return button

    def _trying(self, run: Any) -> None:
        try:
            run()
        except InputError as error:
            self.banner.say(str(error), "error")

    def _apply_style(self) -> None:
        if path := forms.ask_open_path(self, "Apply a Style", _STYLES):
            self.draft.take(load_style([self.draft.edits, path]))

    def _save_style(self, edits: Edits, title: str) -> None:
        name = file_name(f"{title} style", ".toml")
        if path := forms.ask_save_path(self, "Save the Style", name, _STYLES):
            save_style(edits, path)
            self.banner.say(f"Saved {path.name}.", "info")

    def _adopt_style(self) -> None:
        if set_house_style(self._session, self.draft.edits.house_style()):
            self.banner.say("Every figure takes this style, and keeps its own edits.", "info")

    def _use(self, tool: Tool) -> None:
        paper = self.preview.paper
        paper.tool = "" if paper.tool == tool else tool
        for name, action in self._tools.items():
            action.setChecked(name == paper.tool)

    def _show_note(self, plot: str, index: int) -> None:
        self.tabs.setCurrentIndex(self.tabs.count() - 1)
        self.notes.choose(plot, index)

    def _type_note(self) -> None:
        self._use("")
        self.notes.text.setFocus()
        self.notes.text.selectAll()

    def _follow(self) -> None:
        self.undo.setEnabled(bool(self.draft.past))
        self.redo.setEnabled(bool(self.draft.future))
        self.reset.setEnabled(self.draft.edits != NO_EDITS)

    def _follow_zoom(self) -> None:
        settings().setValue("figure/zoom", self.zoom.value())
        self.preview.set_zoom(self.zoom.value())

    def _describe(self, proof: Proof) -> None:
        asked_pt = preset_for(self.draft.edits, self.draft.preset).font_pt
        shrunk = ", shrunk to fit" * (proof.font_pt < asked_pt - 0.05)
        size = "{:.0f} × {:.0f} mm".format(*proof.size_mm)
        self.size_label.setText(f"{size}, type of {round(proof.font_pt, 1):g} pt{shrunk}")
        self.page.offer_fonts(proof.fonts)
        if proof.warnings:
            self.banner.say(" ".join(proof.warnings), "warning")
        else:
            self.banner.clear()


def _tell(session: Session, banner: Banner, text: str, level: str, *_: object) -> None:
    """Say it in the editor, or in the window if the editor has been closed meanwhile."""
    (banner.say if isValid(banner) else session.notify)(text, level)
