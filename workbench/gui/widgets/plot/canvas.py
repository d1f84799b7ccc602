"""A figure's panels in a scrolling area."""

import time
from dataclasses import replace

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from workbench.drawing.layout.grid import Grid, Place, arrange
from workbench.drawing.palette import Palette
from workbench.drawing.scales import Range, figure_ranges
from workbench.drawing.spec import Figure, Plot, Role
from workbench.gui import theme
from workbench.gui.widgets.plot.panel import Panel
from workbench.gui.widgets.plot.sheet import ScreenSheet, screen_lettering

TURN_S = 0.025  # of building, before the window gets to answer the user again
ALWAYS_BUILT = 4


class _Paper(QWidget):
    """The paper under the panels, with the legend that they share."""

    def __init__(self) -> None:
        super().__init__()
        small = QFont(self.font())
        small.setPointSizeF(max(small.pointSizeF() - 1, 8))
        self.setFont(small)
        self.lettering = screen_lettering(small)
        self.grid: Grid | None = None
        self.hint = ""
        self.colours = Palette({})

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(theme.surfaces().paper))
            if self.grid:
                self.grid.draw_legend(ScreenSheet(painter, self.lettering), self.colours)
            else:
                painter.setPen(theme.colour(Role.MUTED))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.hint)


class Canvas(QScrollArea):
    """Keeps one panel for each plot, laid out, and in step when their x axes are linked."""

    panel_made = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.figure = Figure("", ())
        self.panels: list[Panel] = []
        self.zoomed: set[tuple[int, str]] = set()  # plots and axes that are not at their default
        self._places: list[Place] = []
        self._ranges: list[tuple[Range, Range]] | None = None
        self._waiting: list[int] = []
        self._paper = _Paper()
        self.setWidget(self._paper)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._later = QTimer(self, singleShot=True, interval=1)
        self._later.timeout.connect(self._build)

    @property
    def building(self) -> bool:
        """Whether some plots have yet to be drawn."""
        return bool(self._waiting)

    @property
    def hint(self) -> str:
        return self._paper.hint

    def set_hint(self, text: str) -> None:
        """Say this while there is no figure."""
        self._paper.hint = text
        self._paper.update()

    def show_figure(self, figure: Figure, keep_view: bool) -> None:
        """Draw the first plots now, and any others over the next turns of the event loop."""
        scales = [[(p.x.scale, p.y.scale) for p in f.plots] for f in (self.figure, figure)]
        dragging = any(panel.dragging for panel in self.panels)
        self.zoomed = {
            (index, side)
            for index, side in (self.zoomed if keep_view or dragging else ())
            if scales[0][index : index + 1] == scales[1][index : index + 1]
        }
        if not dragging or scales[0] != scales[1]:
            self._ranges = None
        self.figure, self._paper.colours = figure, Palette.of(figure, theme.look())
        while len(self.panels) > len(figure.plots):
            gone = self.panels.pop()
            gone.hide()
            gone.show_marks(replace(gone.plot, marks=()))  # its cycles may be frozen, and stay
            gone.deleteLater()
        self._waiting = list(range(len(figure.plots)))
        self._arrange()
        self._build()

    def replace_plot(self, index: int, plot: Plot) -> None:
        """Swap in a plot that differs only in its marks, leaving the layout and the view alone."""
        plots = [*self.figure.plots[:index], plot, *self.figure.plots[index + 1 :]]
        self.figure = replace(self.figure, plots=plots)
        place = self._places[index]
        self._places[index] = replace(place, surround=replace(place.surround, plot=plot))
        if index not in self._waiting:
            self.panels[index].show_marks(plot)

    def show_range(self, index: int, x: Range | None, y: Range | None) -> None:
        """Show these positions in one plot, and `x` in those linked to it."""
        self.finish()
        for other, panel in enumerate(self.panels):
            if x and (other == index or self.figure.link_x):
                panel.set_positions(x=x)
                self.zoomed.add((other, "x"))
        if y:
            self.panels[index].set_positions(y=y)
            self.zoomed.add((index, "y"))

    def own_range(self, index: int) -> tuple[Range, Range]:
        """The positions that a plot shows when it is not zoomed."""
        self._ranges = self._ranges or figure_ranges(self.figure)
        return self._ranges[index]

    def reset_zoom(self) -> None:
        """Show every plot's own range."""
        self.zoomed.clear()
        self._ranges = None
        for index in range(len(self.panels)):
            self._fit(index)

    def finish(self) -> None:
        """Draw now whatever is still waiting."""
        while self._waiting:
            self._build()

    def picture(self) -> QPixmap:
        """The whole figure, the part scrolled out of sight included."""
        self.finish()
        return self._paper.grab()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _arrange(self) -> None:
        room, paper = self.maximumViewportSize(), self._paper
        paper.grid, self._places = None, []
        if self.figure.plots:
            grid = arrange(self.figure, paper.lettering, room.width(), room.height())
            wide, tall = grid.width > room.width(), grid.height > room.height()
            if wide or tall:
                bar = self.verticalScrollBar().sizeHint().width()
                room -= QSize(bar * tall, bar * wide)
                grid = arrange(self.figure, paper.lettering, room.width(), room.height())
            paper.grid, self._places = grid, grid.places
            room = room.expandedTo(QSize(int(grid.width), int(grid.height)))
        paper.resize(room)
        for index, panel in enumerate(self.panels):
            if index not in self._waiting:
                self._place(panel, self._places[index])
        paper.update()

    def _place(self, panel: Panel, place: Place) -> None:
        panel.wheel_scrolls = self._paper.height() > self.maximumViewportSize().height()
        panel.show_plot(place.surround, self._paper.colours)
        panel.take(place)

    def _build(self) -> None:
        deadline = time.perf_counter() + TURN_S
        while self._waiting:
            index = self._waiting.pop(0)
            self._draw(index)
            if index >= ALWAYS_BUILT - 1 and time.perf_counter() > deadline:
                self._later.start()
                return

    def _draw(self, index: int) -> None:
        place, is_new = self._places[index], index == len(self.panels)
        if is_new:
            self.panels.append(Panel(place.surround, self._paper.colours, self._paper))
            self.panels[index].setFont(self._paper.font())
        panel = self.panels[index]
        self._place(panel, place)
        self._fit(index)
        if is_new:
            if self.figure.link_x and (0, "x") in self.zoomed:
                self.zoomed.add((index, "x"))
                panel.set_positions(x=self.panels[0].frame().x_range)
            panel.show()
            self.panel_made.emit(index)

    def _fit(self, index: int) -> None:
        free = [(index, side) not in self.zoomed for side in "xy"]
        if any(free):
            x, y = self.own_range(index)
            self.panels[index].set_positions(x if free[0] else None, y if free[1] else None)
