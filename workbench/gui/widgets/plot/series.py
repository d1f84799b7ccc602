"""Lines, bands, points and boxes on the screen."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPainterPath, QPixmapCache
from PySide6.QtWidgets import QGraphicsItem, QGraphicsRectItem

from workbench.drawing import spec
from workbench.drawing.layout import layout
from workbench.drawing.layout.frame import Frame
from workbench.drawing.layout.overlays import box_shapes
from workbench.drawing.layout.thinning import Curve, Trace, outlines, points_in_view
from workbench.drawing.scales import named, reading, to_position
from workbench.gui.widgets.plot.drawn import REACH_PX, Drawn, Hit, OnDrag, lines_of, sounds
from workbench.gui.widgets.plot.sheet import draw_symbols, pen, tinted

# Past this many plot heights of ink, a line is a solid mass that smoothing only slows.
DENSE_HEIGHTS = 40
MANY_MARKS = 80
CACHE_KB = 48_000  # Qt's own limit is less than one large plot at 200% scale


def _area(upper: Curve, lower: Curve) -> QPainterPath:
    path = QPainterPath()
    for outline in outlines(upper, lower):
        path.addPath(pg.arrayToQPath(*outline))
    return path


class Layer(QGraphicsRectItem):
    """Some of a plot's marks as one cached picture, so that a drag only copies pixels."""

    def __init__(self, depth: int) -> None:
        super().__init__()
        self._drawn: Sequence[Any] = []
        self.setPen(pg.mkPen(None))
        self.setZValue(depth)
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        QPixmapCache.setCacheLimit(CACHE_KB)

    def cover(self, frame: Frame, own: Sequence[Drawn[Any]], changed: set[Drawn[Any]]) -> None:
        """Draw again, over the range in view, if any of this layer's marks has changed."""
        if own == self._drawn and changed.isdisjoint(own):
            return
        self._drawn = own
        (left, right), (bottom, top) = frame.x_range, frame.y_range
        self.setRect(left, bottom, right - left, top - bottom)
        self.setVisible(bool(own))
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        for each in self._drawn:
            painter.save()
            each.paint(painter)
            painter.restore()


class DrawnLine(Drawn[spec.Line]):
    def __init__(self, on_drag: OnDrag) -> None:
        super().__init__(on_drag)
        self._curve = pg.PlotCurveItem()

    def set(self, mark: spec.Line, frame: Frame) -> None:
        self.mark = mark
        self._trace = Trace(*layout.line_positions(frame.plot, mark))
        self._tint = tinted(frame.palette(mark.colour), layout.FILL_OPACITY)

    def follow(self, frame: Frame) -> None:
        mark, crowded = self.mark, len(frame.plot.marks) > MANY_MARKS
        x, y = self._shown = self._trace.within(frame, 0.5 if crowded else 1)
        dense = crowded or np.nansum(np.abs(np.diff(y))) > DENSE_HEIGHTS * np.ptp(frame.y_range)
        self._dense = dense
        # Qt strokes a wide path in quadratic time, but separate segments would lose their dashes.
        self._curve.setSegmentedLineMode("on" if mark.dash == "solid" and not dense else "off")
        line = pen(frame.palette(mark.colour), min(mark.width, 1.0), mark.dash)
        line.setCapStyle(Qt.PenCapStyle.FlatCap if len(x) < 50 else Qt.PenCapStyle.SquareCap)
        self._curve.setData(x, y, pen=line, connect="finite", antialias=not dense)
        if mark.filled:
            self._fill = _area((x, y), layout.baseline(frame.plot, x))

    def paint(self, painter: QPainter) -> None:
        if self.mark.filled:
            painter.fillPath(self._fill, self._tint)
        ratio = painter.device().devicePixelRatioF()
        if not self._dense:  # a cosmetic pen counts the screen's own pixels, whatever its scale
            self._curve.opts["pen"].setWidthF(self.mark.width * ratio)
        # A dense line keeps its quick thin pen, so copies fill the gaps of a scaled screen.
        for _ in range(int(np.ceil(ratio)) + 1 if self._dense and ratio > 1 else 1):
            self._curve.paint(painter, None, None)
            painter.translate(1 / (ratio * painter.transform().m11()), 0)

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
    def set(self, mark: spec.Band, frame: Frame) -> None:
        self.mark = mark
        x = to_position(frame.plot.x, mark.x)
        self._edges = [Trace(x, to_position(frame.plot.y, y)) for y in (mark.high, mark.low)]
        self._tint = tinted(frame.palette(mark.colour), layout.band_opacity(frame.plot))

    def follow(self, frame: Frame) -> None:
        high, low = (edge.within(frame, 0.5) for edge in self._edges)
        self._fill = _area(high, low)

    def paint(self, painter: QPainter) -> None:
        painter.fillPath(self._fill, self._tint)


class DrawnPoints(Drawn[spec.Points]):
    def set(self, mark: spec.Points, frame: Frame) -> None:
        self.mark = mark
        self._x, self._y = to_position(frame.plot.x, mark.x), to_position(frame.plot.y, mark.y)
        self._x, self._y = np.atleast_1d(self._x, self._y)
        self._tint = tinted(frame.palette(mark.colour), 0.85)

    def follow(self, frame: Frame) -> None:
        self._shown = points_in_view(frame, self._x, self._y, max(self.mark.size * 0.7, 2))

    def paint(self, painter: QPainter) -> None:
        to_pixels, size = painter.transform(), self.mark.size + 1
        x = to_pixels.m11() * self._x[self._shown] + to_pixels.dx()
        y = to_pixels.m22() * self._y[self._shown] + to_pixels.dy()
        painter.resetTransform()
        draw_symbols(painter, x, y, self.mark.symbol, size, self._tint)

    def hit(self, x: float, y: float, frame: Frame) -> Hit | None:
        mark = self.mark
        distances = np.hypot(frame.across(self._x) - x, frame.down(self._y) - y)
        if not np.any(distances <= REACH_PX):
            return None
        index = int(np.nanargmin(distances))
        clip = mark.clips[index] if len(mark.clips) else None
        at = (frame.plot.x, mark.x[index]), (frame.plot.y, mark.y[index])
        where = [named(axis.label, reading(axis, value)) for axis, value in at]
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
