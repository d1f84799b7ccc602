"""The widget that shows a plot or a figure."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QCursor, QGuiApplication
from PySide6.QtWidgets import QMenu, QToolTip

from workbench.core.clip import Clip
from workbench.drawing.data import grid_table, has_cells
from workbench.drawing.editing.apply import place_before_hiding, with_edited_plots, with_limits
from workbench.drawing.editing.edits import NO_EDITS, Edits
from workbench.drawing.export import save_figure
from workbench.drawing.scales import Range, named, reading, to_value
from workbench.drawing.spec import Figure, Mark, Plot, Role, Rule, Span, as_figure, title_of
from workbench.gui import theme
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import actions
from workbench.gui.widgets.outputs import OutputView
from workbench.gui.widgets.plain import plain_tip
from workbench.gui.widgets.plot.canvas import Canvas
from workbench.gui.widgets.plot.export_dialog import ExportDialog
from workbench.gui.widgets.plot.kept import KeptEdits
from workbench.gui.widgets.plot.panel import Panel

MOST_LISTED_CLIPS = 25


class FigureView(OutputView):
    """Shows a figure, with a read-out and a toolbar. Values in signals are in data units.

    Given a session, it edits, exports, adds to the report, and opens the clip of a clicked mark.
    """

    clips_clicked = Signal(list)
    clicked = Signal(int, float, float)  # the plot's index, x and y
    background_clicked = Signal(int, float, float)  # where no mark leads to a sound
    hovered = Signal(int, float, float)
    handle_moved = Signal(str, object)  # its name, and a rule's value or a span's two
    handle_released = Signal(str, object)
    range_changed = Signal(int, object, object)  # by the user: the plot's index, x and y ranges
    zoom_reset = Signal()

    def __init__(self, session: Session | None = None, toolbar: bool = True) -> None:
        super().__init__(canvas := Canvas(), session, toolbar)
        self.canvas = canvas
        self.shows_edits = True  # or they are only for the editor, exports and reports
        self._given, self._edits = Figure("", ()), NO_EDITS
        self._kept = KeptEdits(session, self) if session else None
        canvas.panel_made.connect(self._connect)
        add = self._add_action
        add("Reset zoom", "fit-to-screen-outline", self.reset_zoom, "Ctrl+0")
        add("Copy picture", "content-copy", self.copy, "Ctrl+C")
        if session and self._kept:
            self._kept.changed.connect(self._follow_edits)
            add("Edit figure…", "pencil-outline", self.edit)
            self._pencil, self._is_marked = self._own_actions[-1], False
            add("Save data as CSV…", "table-arrow-down", lambda: self._save("csv"))
            add("Export figure…", "export-variant", self.export)
            add(
                "Add to report",
                "file-document-plus-outline",
                lambda: session.add_to_report(self.figure_in_view(), self.origin),
            )
            self._grid = actions.action(
                self,
                "Add to report as a table",
                lambda: session.add_to_report(grid_table(self.figure_in_view()), self.origin),
                icon="table-plus",
            )
            self.addAction(self._grid)
        theme.notifier.changed.connect(self._restyle)
        self.set_figure(None)

    @property
    def figure(self) -> Figure | None:
        """What is shown, without its edits, and with its handles where they are now."""
        return self._given if self._given.plots else None

    @property
    def panels(self) -> list[Panel]:
        """A panel for each plot that has been drawn so far."""
        return self.canvas.panels

    def set_figure(self, shown: Figure | Plot | None, keep_view: bool = False) -> None:
        """Show a figure, reusing what is on screen. `keep_view` keeps any zoom."""
        figure = Figure("", ()) if shown is None else as_figure(shown)
        self._given = replace(figure, classes=theme.classes() or figure.classes)
        self._edits = self._kept.of(figure) if self._kept and figure.plots else NO_EDITS
        figure = self._edited()
        self._describe(figure.title, figure.note, bool(figure.plots))
        if self._kept:
            self._grid.setVisible(has_cells(figure))
            self._mark_edited(self._edits not in (NO_EDITS, self._kept.house))
        self.canvas.show_figure(figure, keep_view)

    def clear(self) -> None:
        self.set_figure(None)

    def set_mark(self, plot_index: int, mark_index: int, mark: Mark) -> None:
        """Replace one mark, and leave the layout and the view as they are."""
        plots, marks = list(self._given.plots), list(self._given.plots[plot_index].marks)
        marks[mark_index] = mark
        plots[plot_index] = replace(plots[plot_index], marks=marks)
        self._given = replace(self._given, plots=plots)
        self.canvas.replace_plot(plot_index, self._edited().plots[plot_index])

    def set_handle(self, name: str, value: Any) -> None:
        """Move every rule or span with this handle, without a signal."""
        for plot_index, plot in enumerate(self._given.plots):
            for index, mark in enumerate(plot.marks):
                if isinstance(mark, Rule) and mark.handle == name:
                    self.set_mark(plot_index, index, replace(mark, value=value))
                elif isinstance(mark, Span) and mark.handle == name:
                    self.set_mark(plot_index, index, replace(mark, x=value))

    def range(self, plot_index: int = 0) -> tuple[Range, Range]:
        """The x and y values in view."""
        self.canvas.finish()
        frame = self.panels[plot_index].frame()
        x, y = to_value(frame.plot.x, frame.x_range), to_value(frame.plot.y, frame.y_range)
        return tuple(x.tolist()), tuple(y.tolist())

    def reset_zoom(self) -> None:
        """Show all of every plot."""
        self.canvas.reset_zoom()
        self.zoom_reset.emit()

    def edits_in_view(self) -> Edits:
        """The figure's edits, with any zoom as its limits."""
        edits = self._edits
        for index, side in sorted(self.canvas.zoomed):
            ends = self.range(index)[side == "y"]
            edits = with_limits(self._given, edits, index, "y" if side == "y" else "x", ends)
        return edits

    def figure_in_view(self) -> Figure:
        """The figure as edited and zoomed, which is what is exported and added to the report."""
        edits = self.edits_in_view()
        return replace(self._given, edits=None if edits == NO_EDITS else edits)

    def copy(self) -> None:
        """Put a picture of the figure on the clipboard."""
        QGuiApplication.clipboard().setPixmap(self.canvas.picture())

    def edit(self) -> None:
        """Open the figure editor."""
        from workbench.gui.widgets.plot.editor.dialog import FigureEditor

        if self.session and self._kept and self.figure:
            editor = FigureEditor(self, self.session, self.figure_in_view())
            editor.edited.connect(partial(self._kept.keep, self._given))
            editor.open()

    def export(self) -> None:
        """Ask for a size, a format and a file."""
        dialog = ExportDialog(self, self.figure_in_view())
        dialog.accepted.connect(lambda: self._save(dialog.kind.value(), dialog.edits()))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _save(self, kind: str, edits: Edits | None = None) -> None:
        figure = replace(self._given, edits=edits or self.edits_in_view())
        self._save_as(title_of(figure), kind, lambda path: Call(save_figure, figure, path))

    def _edited(self) -> Figure:
        if self.shows_edits and self._edits != NO_EDITS:
            return with_edited_plots(self._given, self._edits)
        return replace(self._given, edits=None)

    def _mark_edited(self, is_edited: bool) -> None:
        """Typed limits or a hidden curve would otherwise be a riddle on a later day."""
        if is_edited != self._is_marked:
            self._is_marked = is_edited
            icon = theme.icon("pencil", Role.ACCENT) if is_edited else theme.icon("pencil-outline")
            self._pencil.setIcon(icon)

    def _follow_edits(self) -> None:
        if self._kept and self.figure and self._kept.of(self.figure) != self._edits:
            self.set_figure(self.figure)

    def _restyle(self) -> None:
        self.set_figure(self.figure, keep_view=True)

    def _connect(self, index: int) -> None:
        panel = self.panels[index]
        panel.moved.connect(partial(self._moved, index))
        panel.pointed.connect(partial(self._pointed, index))
        panel.clicked.connect(partial(self._clicked, index))
        panel.handle_dragged.connect(self._dragged)

    def _moved(self, index: int) -> None:
        frame = self.panels[index].frame()
        self.canvas.show_range(index, frame.x_range, None)
        if frame.y_range != self.canvas.own_range(index)[1]:
            self.canvas.zoomed.add((index, "y"))
        self.range_changed.emit(index, *self.range(index))

    def _dragged(self, name: str, value: Any, ended: bool) -> None:
        self.set_handle(name, value)
        (self.handle_released if ended else self.handle_moved).emit(name, value)

    def _pointed(self, index: int, point: QPointF | None) -> None:
        if point is None or index >= len(self.panels):
            self.readout.clear()
            QToolTip.hideText()
            return
        panel = self.panels[index]
        (x, y), hit = panel.data_at(point), panel.hit(point)
        parts = [reading(panel.plot.x, x, _digits(self.range(index)[0])), reading(panel.plot.y, y)]
        parts = [named(panel.plot.x.label, parts[0]), named(panel.plot.y.label, parts[1])]
        if hit:
            parts = [] if panel.plot.x.categories and panel.plot.y.categories else parts
            parts += hit.text.splitlines()
        parts = list(dict.fromkeys(filter(None, parts)))
        self.readout.setText("    ".join(parts))
        tip = hit.text if hit and hit.pops_up else ""
        if self.readout.isVisible() and self.readout.sizeHint().width() > self.readout.width():
            tip = tip or "\n".join(parts)
        QToolTip.showText(panel.mapToGlobal(point.toPoint()), plain_tip(tip), panel)
        if hit and hit.clips:
            panel.setCursor(Qt.CursorShape.PointingHandCursor)
        else:
            panel.unsetCursor()
        self.hovered.emit(index, x, y)

    def _clicked(self, index: int, point: QPointF) -> None:
        panel = self.panels[index]
        hit = panel.hit(point)
        x, y = panel.data_at(point)
        if self.shows_edits and self._edits != NO_EDITS:  # a page knows cells by their places
            x = place_before_hiding(self._given, self._edits, index, "x", x)
            y = place_before_hiding(self._given, self._edits, index, "y", y)
        self.clicked.emit(index, x, y)
        if hit and len(hit.clips):
            self.clips_clicked.emit(list(hit.clips))
            if self.session and self.opens_clips:
                self._open(self.session, hit.clips)
        else:
            self.background_clicked.emit(index, x, y)

    def _open(self, session: Session, clips: Sequence[Clip]) -> None:
        """Open the one clip, or offer a choice of several."""
        if len(clips) == 1:
            session.open_clip(clips[0])
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for clip in clips[:MOST_LISTED_CLIPS]:
            action = menu.addAction(theme.icon("play"), clip.name.replace("&", "&&"))
            action.triggered.connect(lambda _=False, clip=clip: session.open_clip(clip))
        menu.addSeparator()
        menu.addAction(f"Select all {len(clips)} in the library", lambda: session.select(clips))
        menu.popup(QCursor.pos())


def _digits(shown: Range) -> int:
    """Enough figures to tell neighbouring pixels apart, an hour into a recording too."""
    ratio = max(map(abs, shown)) / (abs(shown[1] - shown[0]) or 1)
    return 3 + len(str(int(ratio)))
