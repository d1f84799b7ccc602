"""Lines, bands, points and boxes on the screen."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainterPath
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem

from workbench.gui.plot.drawn import REACH_PX, Drawn, Hit, OnDrag, lines_of, sounds
from workbench.gui.plot.sheet import SYMBOLS, pen, tinted
from workbench.plots import spec
from workbench.plots.drawing import layout
from workbench.plots.drawing.frame import Frame
from workbench.plots.drawing.overlays import box_shapes
from workbench.plots.drawing.thinning import MANY_POINTS, Curve, Trace, outlines, points_in_view
from workbench.plots.scales import reading, to_position

# Past this many plot heights of ink, a line is a solid mass that smoothing only slows.
DENSE_HEIGHTS = 40
# Dragging a handle then copies pixels, and does not draw the data again.
_CACHED = QGraphicsItem.CacheMode.DeviceCoordinateCache


def _area(upper: Curve, lower: Curve) -> QPainterPath:
    path = QPainterPath()
    for outline in outlines(upper, lower):
        path.addPath(pg.arrayToQPath(*outline))
    return path


def _area_item() -> QGraphicsPathItem:
    item = QGraphicsPathItem()
    item.setPen(pg.mkPen(None))
    item.setCacheMode(_CACHED)
    return item


class DrawnLine(Drawn[spec.Line]):
    def __init__(self, on_drag: OnDrag) -> None:
        super().__init__(on_drag)
        self._fill, self._curve = _area_item(), pg.PlotCurveItem()
        self._curve.setCacheMode(_CACHED)
        self.items += [self._fill, self._curve]

    def set(self, mark: spec.Line, frame: Frame) -> None:
        self.mark = mark
        self._trace = Trace(*layout.line_positions(frame.plot, mark))
        self._fill.setBrush(tinted(frame.palette(mark.colour), layout.FILL_OPACITY))
        self._fill.setVisible(mark.filled)

    def follow(self, frame: Frame) -> None:
        x, y = self._shown = self._trace.within(frame)
        mark = self.mark
        dense = np.nansum(np.abs(np.diff(y))) > DENSE_HEIGHTS * np.ptp(frame.y_range)
        # Qt strokes a wide path in quadratic time, but separate segments would lose their dashes.
        self._curve.setSegmentedLineMode("on" if mark.dash == "solid" and not dense else "off")
        width = min(mark.width, 1.0) if dense else mark.width
        line = pen(frame.palette(mark.colour), width, mark.dash)
        line.setCapStyle(Qt.PenCapStyle.FlatCap if len(x) < 50 else Qt.PenCapStyle.SquareCap)
        self._curve.setData(x, y, pen=line, connect="finite", antialias=not dense)
        if mark.filled:
            self._fill.setPath(_area((x, y), layout.baseline(frame.plot, x)))

    def hit(self, x: float, y: float, frame: Frame) -> Hit | None:
        if not (self.mark.label or self.mark.clip):
            return None
        corners = frame.across(self._shown[0]) + 1j * frame.down(self._shown[1])
        steps, offsets = np.diff(corners), complex(x, y) - corners[:-1]
        along = (offsets * steps.conj()).real / np.maximum(np.abs(steps) ** 2, 1e-12)
        distance = np.fmin.reduce(np.abs(offsets - along.clip(0, 1) * steps), initial=np.inf)
        if distance > REACH_PX:
            return None
        text = lines_of(self.mark.label, self.mark.clip.name if self.mark.clip else "")
        return Hit(REACH_PX + distance, text, sounds(self.mark.clip))


class DrawnBand(Drawn[spec.Band]):
    def __init__(self, on_drag: OnDrag) -> None:
        super().__init__(on_drag)
        self._area = _area_item()
        self.items.append(self._area)

    def set(self, mark: spec.Band, frame: Frame) -> None:
        self.mark = mark
        x = to_position(frame.plot.x, mark.x)
        self._edges = [Trace(x, to_position(frame.plot.y, y)) for y in (mark.high, mark.low)]
        self._area.setBrush(tinted(frame.palette(mark.colour), layout.BAND_OPACITY))

    def follow(self, frame: Frame) -> None:
        high, low = (edge.within(frame, 0.5) for edge in self._edges)
        self._area.setPath(_area(high, low))


class DrawnPoints(Drawn[spec.Points]):
    def __init__(self, on_drag: OnDrag) -> None:
        super().__init__(on_drag)
        self._scatter = pg.ScatterPlotItem(pen=None, antialias=True)
        self._scatter.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.items.append(self._scatter)

    def set(self, mark: spec.Points, frame: Frame) -> None:
        self.mark = mark
        self._x, self._y = to_position(frame.plot.x, mark.x), to_position(frame.plot.y, mark.y)
        self._x, self._y = np.atleast_1d(self._x, self._y)
        self._whole = False

    def follow(self, frame: Frame) -> None:
        if self._whole:
            return
        self._whole = len(self._x) <= MANY_POINTS
        shown = points_in_view(frame, self._x, self._y, max(self.mark.size * 0.6, 2))
        self._scatter.setData(x=self._x[shown], y=self._y[shown])
        self._scatter.setSymbol(SYMBOLS[self.mark.symbol], update=False)
        self._scatter.setSize(self.mark.size + 1, update=False)
        self._scatter.setBrush(tinted(frame.palette(self.mark.colour), 0.85))

    def hit(self, x: float, y: float, frame: Frame) -> Hit | None:
        mark = self.mark
        distances = np.hypot(frame.across(self._x) - x, frame.down(self._y) - y)
        if not np.any(distances <= REACH_PX):
            return None
        index = int(np.nanargmin(distances))
        clip = mark.clips[index] if len(mark.clips) else None
        where = reading(frame.plot.x, mark.x[index]), reading(frame.plot.y, mark.y[index])
        tip = mark.tips[index] if len(mark.tips) else clip.name if clip else ""
        text = lines_of(mark.label, tip, ", ".join(filter(None, where)))
        return Hit(distances[index], text, sounds(clip))


class DrawnBoxes(Drawn[spec.Boxes]):
    def hit(self, x: float, y: float, frame: Frame) -> Hit | None:
        for index, left, right, *rows in box_shapes(frame, self.mark):
            if left <= x <= right and min(rows) <= y <= max(rows):
                _, first, median, third, _ = (
                    reading(frame.plot.y, value) for value in self.mark.stats[int(index)]
                )
                name = reading(frame.plot.x, self.mark.x[int(index)])
                summary = f"Median {median}, quartiles {first} and {third}"
                return Hit(50, lines_of(self.mark.label, name, summary))
        return None
