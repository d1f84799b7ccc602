"""One plot on the screen."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import QWidget

from workbench.drawing import spec
from workbench.drawing.layout import overlays
from workbench.drawing.layout.frame import Frame
from workbench.drawing.layout.grid import Place
from workbench.drawing.layout.sheet import Rect
from workbench.drawing.layout.surround import Surround
from workbench.drawing.palette import Palette
from workbench.drawing.scales import Range
from workbench.gui import theme
from workbench.gui.widgets.plot import handles, series
from workbench.gui.widgets.plot.drawn import Drawn, Hit
from workbench.gui.widgets.plot.heatmaps import DrawnHeatmap
from workbench.gui.widgets.plot.sheet import ScreenSheet

_KINDS: dict[type, type[Drawn[Any]]] = {
    spec.Line: series.DrawnLine,
    spec.Points: series.DrawnPoints,
    spec.Band: series.DrawnBand,
    spec.Boxes: series.DrawnBoxes,
    spec.Rule: Drawn,
    spec.Span: handles.DrawnSpan,
    spec.Text: Drawn,
    spec.Note: Drawn,
    spec.Shape: Drawn,
    spec.Picture: Drawn,
    spec.Image: DrawnHeatmap,
    spec.Cells: DrawnHeatmap,
}
_ZOOM_A_NOTCH = 0.8
_CLICK_PX = 4


def _kind(mark: spec.Mark) -> type[Drawn[Any]]:
    if isinstance(mark, spec.Rule | spec.Span) and mark.handle:
        return handles.DraggedRule if isinstance(mark, spec.Rule) else handles.DraggedSpan
    return _KINDS[type(mark)]


@contextmanager
def _clipped(painter: QPainter, frame: Frame) -> Iterator[None]:
    painter.save()
    painter.setClipRect(QRectF(*frame.rect), Qt.ClipOperation.IntersectClip)
    try:
        yield
    finally:
        painter.restore()


class _ViewBox(pg.ViewBox):
    """Pans on a drag, unless a tool takes the drag."""

    # Gets each pyqtgraph drag event first, and returns whether it dealt with it.
    drag_tool: Callable[[Any], bool] | None = None

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if self.drag_tool is not None and self.drag_tool(event):
            event.accept()
        elif event.button() != Qt.MouseButton.RightButton:
            super().mouseDragEvent(event, axis)


class Panel(pg.GraphicsView):
    """Draws a plot. Its `view_box` works in positions, and its scene in pixels."""

    moved = Signal()  # the user zoomed or panned
    pointed = Signal(object)  # the pixel under the pointer, or None once it leaves the data
    clicked = Signal(QPointF)
    handle_dragged = Signal(str, object, bool)

    def __init__(self, surround: Surround, palette: Palette, parent: QWidget) -> None:
        super().__init__(parent, background=None)
        self.surround, self._palette = surround, palette
        self.wheel_scrolls = False
        self._drawn: list[Drawn[Any]] = []
        self._inner = Rect(0, 0, 1, 1)
        self._followed: object = None
        self._unfollowed: set[Drawn[Any]] = set()
        self._pressed = QPointF()
        self.view_box = _ViewBox(enableMenu=False, defaultPadding=0.0)
        self.view_box.disableAutoRange()
        self.scene().addItem(self.view_box)
        self._layers = series.Layer(-2), series.Layer(-1)
        for layer in self._layers:
            self.view_box.addItem(layer, ignoreBounds=True)
        self.view_box.sigRangeChanged.connect(self._repaint)
        self.view_box.sigRangeChangedManually.connect(self.moved)
        self.setCacheMode(self.CacheModeFlag.CacheNone)  # the grid is part of the background
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    @property
    def plot(self) -> spec.Plot:
        return self.surround.plot

    @property
    def dragging(self) -> bool:
        """Whether a handle is being dragged."""
        return any(drawn.dragged for drawn in self._drawn)

    def frame(self) -> Frame:
        """Where the data falls on the screen now."""
        x, y = self.view_box.viewRange()
        return Frame(self.plot, self._palette, self._inner, tuple(x), tuple(y))

    def data_at(self, point: QPointF) -> tuple[float, float]:
        """The data values at a point of the scene."""
        return self.frame().data_at(point.x(), point.y())

    def hit(self, point: QPointF) -> Hit | None:
        """The mark nearest a pixel."""
        frame = self._follow()
        hits = [hit for drawn in self._drawn if (hit := drawn.hit(point.x(), point.y(), frame))]
        return min(hits, key=lambda hit: hit.distance_px, default=None)

    def show_plot(self, surround: Surround, palette: Palette) -> None:
        """Show another plot, reusing the items of marks of the same kind."""
        old, new = self.plot, surround.plot
        alike = (old.x.scale, old.y.scale, self._palette) == (new.x.scale, new.y.scale, palette)
        self.surround, self._palette = surround, palette
        self.view_box.invertX(new.x.inverted)
        self.view_box.invertY(new.y.inverted)
        self.view_box.setAspectLocked(new.to_scale)
        spare: dict[object, list[Drawn[Any]]] = {}
        for drawn in reversed(self._drawn):
            spare.setdefault((type(drawn), getattr(drawn.mark, "handle", "")), []).append(drawn)
        frame, self._drawn = self.frame(), []
        for mark in new.marks:
            reusable = spare.get((_kind(mark), getattr(mark, "handle", "")))
            drawn = reusable.pop() if reusable else self._make(_kind(mark))
            if not (alike and getattr(drawn, "mark", None) is mark):
                drawn.set(mark, frame)
                self._unfollowed.add(drawn)
            self._drawn.append(drawn)
        for drawn in (each for unused in spare.values() for each in unused):
            for item in drawn.items:
                self.view_box.removeItem(item)
        self._repaint()

    def show_marks(self, plot: spec.Plot) -> None:
        """Show a plot that differs from the last only in its marks."""
        self.show_plot(replace(self.surround, plot=plot), self._palette)

    def take(self, place: Place) -> None:
        """Move to a place in the grid."""
        outer, inner = place.outer, place.inner
        self._inner = inner._replace(left=inner.left - outer.left, top=inner.top - outer.top)
        self.setGeometry(QRectF(*outer).toRect())
        self.view_box.setGeometry(QRectF(*self._inner))
        self._repaint()

    def set_positions(self, x: Range | None = None, y: Range | None = None) -> None:
        """Show these ranges of positions."""
        if x or y:
            self.view_box.setRange(xRange=x, yRange=y, padding=0)

    def drawBackground(self, painter: QPainter, exposed: QRectF | QRect) -> None:
        painter.fillRect(exposed, QColor(theme.surfaces().paper))
        frame, sheet = self.frame(), ScreenSheet(painter, self.surround.lettering)
        with _clipped(painter, frame):
            self.surround.draw_grid(sheet, frame)
            overlays.draw_under(sheet, frame)

    def drawForeground(self, painter: QPainter, exposed: QRectF | QRect) -> None:
        painter.setFont(self.font())
        frame, sheet = self.frame(), ScreenSheet(painter, self.surround.lettering)
        with _clipped(painter, frame):
            overlays.draw_over(sheet, frame)
            for drawn in self._drawn:
                for x, y, sideways in drawn.grips(frame):
                    grip = Rect(x - 3, y - 11, 6, 22) if sideways else Rect(x - 11, y - 3, 22, 6)
                    sheet.box(grip, sheet.paper, frame.palette(drawn.mark.colour))
        self.surround.draw(sheet, frame, Rect(0, 0, self.width(), self.height()))

    def paintEvent(self, event: Any) -> None:
        self._follow()
        super().paintEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom about the pointer: along one axis when over its labels."""
        if self.wheel_scrolls and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            event.ignore()
            return
        frame, point = self.frame(), event.position()
        on_x, on_y = point.y() > frame.rect.bottom, point.x() < frame.rect.left
        if self.plot.to_scale:
            on_x = on_y = False
        free_x, free_y = self.view_box.mouseEnabled()
        factor = _ZOOM_A_NOTCH ** (event.angleDelta().y() / 120)
        factors = (
            factor if free_x and not on_y else 1,
            factor if on_y or (free_y and not on_x) else 1,
        )
        spans = frame.x_range[1] - frame.x_range[0], frame.y_range[1] - frame.y_range[0]
        if all(
            1e-9 < span * each < 1e12 or each == 1
            for span, each in zip(spans, factors, strict=True)
        ):
            self.view_box.scaleBy(factors, QPointF(*frame.positions_at(point.x(), point.y())))
            self.moved.emit()
        event.accept()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position()
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point = event.position()
        still = (point - self._pressed).manhattanLength() <= _CLICK_PX
        if (
            still
            and event.button() == Qt.MouseButton.LeftButton
            and self._inner.holds(point.x(), point.y())
        ):
            self.clicked.emit(point)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if not event.buttons():
            point = event.position()
            self.pointed.emit(point if self._inner.holds(point.x(), point.y()) else None)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.pointed.emit(None)

    def _make(self, kind: type[Drawn[Any]]) -> Drawn[Any]:
        drawn = kind(self.handle_dragged.emit)
        for item in drawn.items:
            self.view_box.addItem(item, ignoreBounds=True)
        return drawn

    def _follow(self) -> Frame:
        """Suit the items to the view, once for any number of changes to either."""
        frame = self.frame()
        state = frame.rect, frame.x_range, frame.y_range
        stale = set(self._drawn) if state != self._followed else self._unfollowed & set(self._drawn)
        for drawn in stale:
            drawn.follow(frame)
        # Points change more often than the lines under them, so they start a layer of their own.
        kinds = series.DrawnLine, series.DrawnBand, series.DrawnPoints
        marks = [each for each in self._drawn if isinstance(each, kinds)]
        cut = next((at for at, each in enumerate(marks) if isinstance(each, kinds[2])), len(marks))
        for layer, own in zip(self._layers, (marks[:cut], marks[cut:]), strict=True):
            layer.cover(frame, own, stale)
        self._followed = state
        self._unfollowed.clear()
        return frame

    def _repaint(self) -> None:
        self.viewport().update()
