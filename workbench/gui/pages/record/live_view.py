"""The moving spectrogram, with its events and marks. It is repainted whole, and so kept plain."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from workbench.audio.formats.markers import HEARD, Marker
from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.units import reference
from workbench.core.wording import with_minus
from workbench.drawing.palette import colour_map, ink_over
from workbench.drawing.spec import Role
from workbench.engine.record.job import clock
from workbench.engine.record.picture import LivePicture
from workbench.engine.scan.result import Event
from workbench.gui import theme

_TICKS_HZ = (50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000)
_COLOURS = [QColor(*rgb).rgb() for rgb in colour_map("spectrogram").tolist()]
_CENTRE = Qt.AlignmentFlag.AlignCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class LiveView(QWidget):
    """Times are on the input's clock. `first_s` is where the take starts, if there is one."""

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumHeight(150)
        self.picture: LivePicture | None = None
        self.events: Sequence[Event] = ()
        self.marks: Sequence[Marker] = ()
        self.first_s: float | None = None
        self._channel = Channel("")
        self._limits_db: tuple[float, float] | None = None

    def show_channel(self, picture: LivePicture | None, channel: Channel) -> None:
        self.picture, self._channel, self._limits_db = picture, channel, None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.surfaces().paper))
            if not (picture := self.picture):
                return
            line = self.fontMetrics().height()
            self._area = QRectF(self.rect()).adjusted(
                3.4 * line, 1.7 * line, -5 * line, -2.6 * line
            )
            self._span_s, self._band_hz = picture.span_s, picture.band_hz
            self._limits_db = low_db, high_db = picture.limits_db(self._limits_db)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            _draw(painter, self._area, (picture.levels_db.T[::-1] - low_db) / (high_db - low_db))
            painter.setPen(theme.colour(Role.MUTED))
            self._paint_axes(painter, line)
            self._paint_bar(painter, line, low_db, high_db)
            painter.setClipRect(self._area.adjusted(0, -1.7 * line, 0, 0))
            self._paint_events(painter, line)
            self._paint_marks(painter, line)

    def _x(self, at_s: float) -> float:
        from_s, to_s = self._span_s
        return self._area.left() + (at_s - from_s) / (to_s - from_s) * self._area.width()

    def _y(self, hz: float) -> float:
        low_hz, high_hz = self._band_hz
        share = math.log(min(max(hz, low_hz), high_hz) / low_hz) / math.log(high_hz / low_hz)
        return self._area.bottom() - share * self._area.height()

    def _paint_axes(self, painter: QPainter, line: int) -> None:
        area, (from_s, to_s), first_s = self._area, self._span_s, self.first_s
        ticks_hz = _TICKS_HZ if area.height() > 11 * line else _TICKS_HZ[1::3]
        for hz in (each for each in ticks_hz if each <= self._band_hz[1]):
            text = f"{hz / 1000:g}k" if hz >= 1000 else str(hz)
            painter.drawText(QRectF(0, self._y(hz) - line, area.left() - 5, 2 * line), _RIGHT, text)
        _upright(painter, 0.8 * line, area, "Frequency (Hz)")
        zero_s = to_s if first_s is None else first_s
        for step in range(math.ceil((from_s - zero_s) / 5), math.floor((to_s - zero_s) / 5) + 1):
            x = self._x(zero_s + 5 * step)
            text = with_minus(str(5 * step)) if first_s is None else clock(5 * step) * (step >= 0)
            painter.drawLine(QPointF(x, area.bottom()), QPointF(x, area.bottom() + 3))
            painter.drawText(QRectF(x - 40, area.bottom() + 3, 80, line), _CENTRE, text)
        title = "Time before now (s)" if first_s is None else "Time in the take (min:s)"
        below = QRectF(area.left(), area.bottom() + 1.3 * line, area.width(), line)
        painter.drawText(below, _CENTRE, f"{self._channel.name} · {title}")
        if first_s is not None:
            left = max(self._x(first_s), area.left())
            kept = QRectF(left, area.bottom() - 3, max(area.right() - left, 0), 3)
            painter.fillRect(kept, theme.colour(Role.BAD))

    def _paint_bar(self, painter: QPainter, line: int, low_db: float, high_db: float) -> None:
        area, unit = self._area, reference(self._channel.unit)
        bar = QRectF(area.right() + 0.5 * line, area.top(), 0.7 * line, area.height())
        _draw(painter, bar, np.linspace(1, 0, 256)[:, None])
        offset_db = 20 * math.log10(self._channel.scale) + unit.offset_db
        for level_db in range(
            math.ceil((low_db + offset_db) / 20) * 20, int(high_db + offset_db), 20
        ):
            y = bar.bottom() - (level_db - offset_db - low_db) / (high_db - low_db) * bar.height()
            place = QRectF(bar.right() + 4, y - line, 3 * line, 2 * line)
            painter.drawText(place, _LEFT, with_minus(str(level_db)))
        _upright(painter, self.width() - 0.8 * line, area, unit.level_unit)

    def _paint_events(self, painter: QPainter, line: int) -> None:
        """The newest event keeps its name in view, and older ones where there is room."""
        free = self._area.right()
        for event in reversed(self.events[-120:]):
            if event.end_s < self._span_s[0]:
                continue
            left, right = self._x(event.start_s) - 2, self._x(event.end_s) + 2
            top = self._y(event.high_hz)
            painter.setPen(QPen(QColor(255, 255, 255, 190), 1))
            painter.drawRect(QRectF(left, top, right - left, self._y(event.low_hz) - top))
            tint = theme.colour(event.label or Role.MUTED)
            painter.fillRect(QRectF(left, self._area.top() - 4, right - left, 3), tint)
            name = event.label or event.plain_name
            width = min(self.fontMetrics().horizontalAdvance(name), 10 * line)
            x = min(left, self._area.right() - width)
            if self._area.left() <= x <= free - width:
                painter.setPen(theme.colour(Role.INK if event.label else Role.MUTED))
                painter.drawText(
                    QRectF(x, self._area.top() - line - 5, width + 1, line), _LEFT, name
                )
                free = x - 6

    def _paint_marks(self, painter: QPainter, line: int) -> None:
        for start_s, _, label in (each for each in self.marks if each.end_s > self._span_s[0]):
            x, tint = self._x(start_s), theme.colour(Role.ACCENT if label == HEARD else Role.BAD)
            painter.fillRect(QRectF(x - 1, self._area.top(), 2, self._area.height()), tint)
            width = self.fontMetrics().horizontalAdvance(label) + 8
            flag = QRectF(x - width, self._area.bottom() - line - 8, width, line + 2)
            painter.fillRect(flag, tint)
            painter.setPen(QColor(ink_over(tint.name())))
            painter.drawText(flag, _CENTRE, label)


def _draw(painter: QPainter, place: QRectF, shares: Array) -> None:
    """[rows from the top, columns] from 0 to 1, in the colours of every spectrogram."""
    codes = np.ascontiguousarray(np.clip(shares, 0, 1) * 255, np.uint8)
    rows, columns = codes.shape
    image = QImage(codes.tobytes(), columns, rows, columns, QImage.Format.Format_Indexed8)
    image.setColorTable(_COLOURS)
    painter.drawImage(place, image.convertToFormat(QImage.Format.Format_RGB32))


def _upright(painter: QPainter, x: float, area: QRectF, text: str) -> None:
    painter.save()
    painter.translate(x, area.center().y())
    painter.rotate(-90)
    painter.drawText(QRectF(-200, -20, 400, 40), _CENTRE, text)
    painter.restore()
