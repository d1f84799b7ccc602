"""The widget that shows a plot or a figure."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QCursor, QGuiApplication
from PySide6.QtWidgets import QMenu, QToolTip

from workbench.core.clip import Clip
from workbench.drawing.export import save_figure
from workbench.drawing.scales import Range, reading, to_value
from workbench.drawing.spec import Figure, Mark, Plot, Rule, Span, as_figure, title_of
from workbench.gui import theme
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets.outputs import OutputView
from workbench.gui.widgets.plain import plain_tip
from workbench.gui.widgets.plot.canvas import Canvas
from workbench.gui.widgets.plot.export_dialog import ExportDialog
from workbench.gui.widgets.plot.panel import Panel

MOST_LISTED_CLIPS = 25


class FigureView(OutputView):
    """Shows a figure, with a read-out and a toolbar. Values in signals are in data units.

    Given a session, it exports, adds to the report, and opens the clip of a clicked mark.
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
        canvas.panel_made.connect(self._connect)
        add = self._add_action
        add("Reset zoom", "fit-to-screen-outline", self.reset_zoom, "Ctrl+0")
        add("Copy picture", "content-copy", self.copy, "Ctrl+C")
        if session:
            add("Save data as CSV…", "table-arrow-down", lambda: self._save("csv"))
            add("Export figure…", "export-variant", self._ask_export, "Ctrl+E")
            add(
                "Add to report",
                "file-document-plus-outline",
                lambda: session.add_to_report(self.figure_in_view(), self.origin),
            )
        theme.notifier.changed.connect(self._restyle)
        self.set_figure(None)

    @property
    def figure(self) -> Figure | None:
        """What is shown, with its handles where they are now."""
        return self.canvas.figure if self.canvas.figure.plots else None

    @property
    def panels(self) -> list[Panel]:
        """A panel for each plot that has been drawn so far."""
        return self.canvas.panels

    def set_figure(self, shown: Figure | Plot | None, keep_view: bool = False) -> None:
        """Show a figure, reusing what is on screen. `keep_view` keeps any zoom."""
        figure = Figure("", ()) if shown is None else as_figure(shown)
        self._describe(figure.title, figure.note, bool(figure.plots))
        classes = theme.classes() or figure.classes
        self.canvas.show_figure(replace(figure, classes=classes), keep_view)

    def clear(self) -> None:
        self.set_figure(None)

    def set_mark(self, plot_index: int, mark_index: int, mark: Mark) -> None:
        """Replace one mark, and leave the layout and the view as they are."""
        plot = self.canvas.figure.plots[plot_index]
        marks = list(plot.marks)
        marks[mark_index] = mark
        self.canvas.replace_plot(plot_index, replace(plot, marks=marks))

    def set_handle(self, name: str, value: Any) -> None:
        """Move every rule or span with this handle, without a signal."""
        for plot_index, plot in enumerate(self.canvas.figure.plots):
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

    def figure_in_view(self) -> Figure:
        """The figure as zoomed, which is what is exported and added to the report."""
        plots = list(self.canvas.figure.plots)
        for index, side in self.canvas.zoomed:
            axis = replace(getattr(plots[index], side), limits=self.range(index)[side == "y"])
            plots[index] = replace(plots[index], **{side: axis})
        return replace(self.canvas.figure, plots=plots)

    def copy(self) -> None:
        """Put a picture of the figure on the clipboard."""
        QGuiApplication.clipboard().setPixmap(self.canvas.picture())

    def _ask_export(self) -> None:
        dialog = ExportDialog(self)
        dialog.accepted.connect(lambda: self._save(dialog.kind.value(), **dialog.options()))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _save(self, kind: str, **options: Any) -> None:
        figure = self.figure_in_view()
        self._save_as(title_of(figure), kind, partial(Call, save_figure, figure, **options))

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
        if hit:
            parts = [] if panel.plot.x.categories and panel.plot.y.categories else parts
            parts += hit.text.splitlines()
        self.readout.setText("    ".join(dict.fromkeys(filter(None, parts))))
        tip = hit.text if hit and hit.pops_up else ""
        QToolTip.showText(panel.mapToGlobal(point.toPoint()), plain_tip(tip), panel)
        if hit and hit.clips:
            panel.setCursor(Qt.CursorShape.PointingHandCursor)
        else:
            panel.unsetCursor()
        self.hovered.emit(index, x, y)

    def _clicked(self, index: int, point: QPointF) -> None:
        panel = self.panels[index]
        hit = panel.hit(point)
        self.clicked.emit(index, *panel.data_at(point))
        if hit and len(hit.clips):
            self.clips_clicked.emit(list(hit.clips))
            if self.session and self.opens_clips:
                self._open(self.session, hit.clips)
        else:
            self.background_clicked.emit(index, *panel.data_at(point))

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
