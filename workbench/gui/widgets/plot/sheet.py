"""A QPainter as a sheet to draw on."""

from functools import lru_cache

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPen, QTransform

from workbench.core.arrays import Array
from workbench.drawing.layout.sheet import LEFT, Lettering, Rect
from workbench.drawing.palette import colour_map
from workbench.drawing.spec import Dash, Symbol
from workbench.gui import theme

_SYMBOLS = {"circle": "o", "square": "s", "triangle": "t1", "cross": "x"}
_DASHES = {
    "solid": Qt.PenStyle.SolidLine,
    "dashed": Qt.PenStyle.DashLine,
    "dotted": Qt.PenStyle.DotLine,
    "dash-dotted": Qt.PenStyle.DashDotLine,
}


def pen(colour: QColor | str, width: float = 1.0, dash: Dash = "solid") -> QPen:
    """A pen whose width is in pixels at any zoom."""
    made = QPen(QColor(colour), width, _DASHES[dash])
    made.setCosmetic(True)
    return made


def tinted(colour: str, opacity: float) -> QColor:
    """The colour, partly transparent."""
    made = QColor(colour)
    made.setAlphaF(opacity)
    return made


def draw_symbols(
    painter: QPainter, x: Array, y: Array, symbol: Symbol, size: float, colour: QColor
) -> None:
    """Stamp a marker at each pixel."""
    stamp = _stamp(symbol, size, colour.rgba(), painter.device().devicePixelRatioF())
    half = stamp.deviceIndependentSize().width() / 2
    for left, top in zip((x - half).tolist(), (y - half).tolist(), strict=True):
        painter.drawImage(QPointF(left, top), stamp)


@lru_cache(512)
def _stamp(symbol: Symbol, size: float, rgba: int, scale: float) -> QImage:
    side = int(size * scale) + 2
    image = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    place = QTransform(size * scale, 0, 0, size * scale, side / 2, side / 2)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        shape = pg.graphicsItems.ScatterPlotItem.Symbols[_SYMBOLS[symbol]]
        painter.fillPath(place.map(shape), QColor.fromRgba(rgba))
    image.setDevicePixelRatio(scale)
    return image


def screen_lettering(font: QFont) -> Lettering:
    """The measures of a font."""
    metrics = QFontMetricsF(font)
    return Lettering(lru_cache(4096)(metrics.horizontalAdvance), round(metrics.height()) + 1)


class ScreenSheet:
    """Draws with a painter, in its font and the theme's colours."""

    def __init__(self, painter: QPainter, lettering: Lettering) -> None:
        self._painter, self.lettering = painter, lettering
        surfaces = theme.surfaces()
        self.paper, self.grid, self.border = surfaces.paper, surfaces.grid, surfaces.disabled
        self._to_baseline = painter.fontMetrics().capHeight() / 2

    def line(
        self,
        ends: tuple[float, float, float, float],
        colour: str,
        width: float = 1.0,
        dash: Dash = "solid",
    ) -> None:
        self._use_pen(colour, width, dash)
        self._painter.drawLine(QLineF(*ends))

    def box(
        self, rect: Rect, edge: str = "", fill: str = "", opacity: float = 1.0, hatch: str = ""
    ) -> None:
        if fill:
            self._painter.fillRect(QRectF(*rect), tinted(fill, opacity))
        if edge:
            self._use_pen(edge)
            self._painter.setBrush(Qt.BrushStyle.NoBrush)
            self._painter.drawRect(QRectF(*rect))

    def area(self, x: Array, y: Array, fill: str, opacity: float, edge: str = "") -> None:
        painter = self._painter
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(edge)) if edge else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(tinted(fill, opacity))
        painter.drawPolygon(list(map(QPointF, x.tolist(), y.tolist())))
        painter.restore()

    def picture(self, rect: Rect, pixels: Array) -> None:
        rows, columns, _ = pixels.shape
        content = np.ascontiguousarray(pixels, np.uint8)
        image = QImage(content.data, columns, rows, 3 * columns, QImage.Format.Format_RGB888)
        self._painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self._painter.drawImage(QRectF(*rect), image)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        colour: str,
        align: float = LEFT,
        upright: bool = False,
        bold: bool = False,
    ) -> None:
        painter = self._painter
        painter.save()
        painter.setPen(QColor(colour))
        if bold:
            font = painter.font()
            font.setWeight(QFont.Weight.DemiBold)
            painter.setFont(font)
        painter.translate(round(x), round(y))
        painter.rotate(-90 * upright)
        painter.drawText(QPointF(-align * self.lettering.width(text), self._to_baseline), text)
        painter.restore()

    def symbol(self, x: float, y: float, symbol: Symbol, colour: str, size: float = 6.0) -> None:
        draw_symbols(self._painter, np.array([x]), np.array([y]), symbol, size + 1, QColor(colour))

    def gradient(self, rect: Rect, colours: str) -> None:
        pixels = colour_map(colours)[::-1].tobytes()
        self._painter.drawImage(
            QRectF(*rect), QImage(pixels, 1, 256, 3, QImage.Format.Format_RGB888)
        )

    def _use_pen(self, colour: str, width: float = 1.0, dash: Dash = "solid") -> None:
        self._painter.setPen(QPen(QColor(colour), width, _DASHES[dash], Qt.PenCapStyle.FlatCap))
