"""The strip that shows the whole recording, and where the view is in it."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap, QWheelEvent
from PySide6.QtWidgets import QWidget

from workbench.drawing.spec import Role, Span
from workbench.engine.inspect.picture import Picture
from workbench.gui import theme
from workbench.gui.pages.inspect.state import Inspection
from workbench.gui.widgets.plot.sheet import tinted

T = TypeVar("T")

CURSOR_INK = "#00b8a9"  # stands out from both papers and from every colour of the spectrogram
_MARGIN_PX, _TICK_PX = 6, 4


class Overview(QWidget):
    """Click or drag to move the view; turn the wheel to zoom."""

    def __init__(self, state: Inspection) -> None:
        super().__init__()
        self._state = state
        self.picture: Picture | None = None
        self._events: Sequence[Span] = ()
        self._ground: QPixmap | None = None
        self._grip_s = 0.0
        self._cursor_px: int | None = None
        self.setFixedHeight(36)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setAccessibleName("Overview")
        self.setToolTip("The whole recording. Click or drag to move the view.")
        state.view_changed.connect(self.update)
        state.recording_changed.connect(self._forget)
        state.regions_changed.connect(self._outdate)
        theme.notifier.changed.connect(self._outdate)

    def set_picture(self, picture: Picture | None) -> None:
        self.picture = picture
        self._outdate()

    def set_events(self, events: Sequence[Span]) -> None:
        self._events = sorted(events, key=lambda each: each.x[0])
        self._outdate()

    def set_cursor(self, at_s: float | None) -> None:
        column = None if at_s is None else round(self._across(at_s))
        if column != self._cursor_px:
            self._cursor_px = column
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._ground is None or self._ground.size() != self.size() * self.devicePixelRatioF():
            self._ground = self._paint_ground()
        left, right = map(self._across, self._state.time_s)
        accent = theme.colour(Role.ACCENT)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._ground)
            painter.setPen(accent)
            painter.setBrush(tinted(accent.name(), 0.15))
            painter.drawRect(QRectF(left, 1, max(right - left, 2), self.height() - 3))
            if self._cursor_px is not None:
                painter.setPen(QColor(CURSOR_INK))
                painter.drawLine(self._cursor_px, 0, self._cursor_px, self.height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at_s, (start_s, end_s) = self._time_at(event.position().x()), self._state.time_s
        self._grip_s = at_s - start_s if start_s <= at_s <= end_s else (end_s - start_s) / 2
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        start_s, end_s = self._state.time_s
        new_s = self._time_at(event.position().x()) - self._grip_s
        self._state.show_time(new_s, new_s + end_s - start_s)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._state.zoom(0.8 ** (event.angleDelta().y() / 120), self._time_at(event.position().x()))

    def _across(self, at_s: Any) -> Any:
        return _MARGIN_PX + at_s / self._state.duration_s * (self.width() - 2 * _MARGIN_PX)

    def _time_at(self, x: float) -> float:
        return (x - _MARGIN_PX) / (self.width() - 2 * _MARGIN_PX) * self._state.duration_s

    def _forget(self) -> None:
        self.set_picture(None)

    def _outdate(self) -> None:
        self._ground = None
        self.update()

    def _paint_ground(self) -> QPixmap:
        ground = QPixmap(self.size() * self.devicePixelRatioF())
        ground.setDevicePixelRatio(self.devicePixelRatioF())
        ground.fill(QColor(theme.surfaces().paper))
        with QPainter(ground) as painter:
            if self.picture is not None:
                self._paint_peaks(painter, self.picture)
            bottom, regions = self.height() - _TICK_PX - 2, self._state.regions
            for x, region in self._ticks(regions, lambda each: each.start_s or 0.0):
                colour = theme.colour(region.label or Role.MUTED)
                painter.fillRect(x - 1, bottom, 3, _TICK_PX, colour)
            for x, event in self._ticks(self._events, lambda each: each.x[0]):
                painter.fillRect(x - 1, 2, 3, _TICK_PX, theme.colour(event.colour))
        return ground

    def _paint_peaks(self, painter: QPainter, picture: Picture) -> None:
        wave = picture.waveform
        middles = np.median(wave.high + wave.low, axis=1, keepdims=True) / 2
        peaks = np.maximum(wave.high - middles, middles - wave.low)
        shares = (peaks / np.maximum(peaks.max(axis=1, keepdims=True), 1e-30)).max(axis=0)
        middle = self.height() / 2
        ends = zip(map(self._across, wave.times_s.tolist()), shares * (middle - 5), strict=True)
        painter.setPen(theme.colour(Role.MUTED))
        painter.drawLines([QLineF(x, middle - up, x, middle + up) for x, up in ends])

    def _ticks(self, items: Sequence[T], start_s: Callable[[T], float]) -> Iterator[tuple[int, T]]:
        """Each pixel column's first item, found in sorted items without visiting the others."""
        index = 0
        while index < len(items):
            x = round(self._across(start_s(items[index])))
            yield x, items[index]
            index = bisect_left(items, self._time_at(x + 0.5), index + 1, key=start_s)
