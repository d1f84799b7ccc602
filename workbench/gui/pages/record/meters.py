"""A level meter for each channel, which also chooses the one that is shown and heard."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.units import reference
from workbench.core.wording import with_minus
from workbench.drawing.spec import Role
from workbench.engine.record.job import CLIPPING
from workbench.gui import theme

FLOOR_DB, HOT_DB = -72.0, -6.0
_FALL_DB_S = 20.0
_FAST_S = 0.125
_ROW_PX = (16, 26)
_COLUMN_PX = 330
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Meters(QWidget):
    """The bar is the peak against full scale. The number is the RMS level, Fast and unweighted."""

    chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("Level meters")
        self.setToolTip(
            "The bar is the peak, from −72 dB to full scale. The number is the unweighted level.\n"
            "Click a channel to see, hear or calibrate it. That also clears its CLIP sign."
        )
        self.current = 0
        self.channels: Sequence[Channel] = ()
        self.set_channels(())

    def set_channels(self, channels: Sequence[Channel]) -> None:
        if len(channels) != len(self.channels) or not channels:
            self.current = next((at for at, each in enumerate(channels) if each.is_sensor), 0)
            self._peaks_db = np.full(len(channels), FLOOR_DB)
            self._squares = np.zeros(len(channels))
            self.clipped = np.zeros(len(channels), bool)
        self.channels = channels
        self._fit()

    def take(self, block: Array, rate_hz: float) -> None:
        """Follow the samples [frames, channels] that have come since the last call."""
        if len(block):
            rows, seconds = np.nan_to_num(np.ascontiguousarray(block.T)), len(block) / rate_hz
            peaks = np.abs(rows).max(axis=1)
            self.clipped |= (peaks >= CLIPPING) & [each.is_sensor for each in self.channels]
            fallen_db = self._peaks_db - _FALL_DB_S * seconds
            self._peaks_db = np.maximum(20 * np.log10(peaks + 1e-12), fallen_db)
            squares = np.square(rows, dtype=float).mean(axis=1)
            self._squares += (squares - self._squares) * -np.expm1(-seconds / _FAST_S)
            self.update()

    def reading(self, at: int) -> str:
        """A channel's level, or its role if it is no sensor."""
        channel = self.channels[at]
        if not channel.is_sensor:
            return channel.role or ""
        if self._squares[at] < 1e-20:
            return "silent"
        square, unit = self._squares[at] * channel.scale**2, reference(channel.unit)
        if unit.quantity not in ("", "Sound pressure"):
            return f"{np.sqrt(square):.3g} {channel.unit}"
        level_db = 10 * np.log10(square) + unit.offset_db
        return with_minus(f"{level_db:.0f}") + (" dB SPL" if unit.quantity else " dBFS")

    def choose(self, at: int) -> None:
        if 0 <= at < len(self.channels):
            self.clipped[at] = False
            if at != self.current:
                self.current = at
                self.chosen.emit()
            self.update()

    def cell(self, at: int) -> QRectF:
        columns, rows, height = self._grid()
        width = self.width() / columns
        return QRectF(at // rows * width, at % rows * height, width, height).adjusted(2, 1, -2, -1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for at in range(len(self.channels)):
            if self.cell(at).contains(event.position()):
                self.choose(at)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key())):
            self.choose(self.current + step)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: object) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for at in range(len(self.channels)):
                self._paint(painter, at, self.cell(at))

    def _grid(self) -> tuple[int, int, int]:
        count = max(len(self.channels), 1)
        columns = max(min(self.width() // _COLUMN_PX, -(-count // 2)), 1, -(-count // 16))
        rows = -(-count // columns)
        return columns, rows, _ROW_PX[rows <= 4]

    def _fit(self) -> None:
        _, rows, height = self._grid()
        self.setFixedHeight(rows * height)
        self.update()

    def _paint(self, painter: QPainter, at: int, cell: QRectF) -> None:
        channel, surfaces, metrics = self.channels[at], theme.surfaces(), self.fontMetrics()
        if at == self.current:
            painter.fillRect(cell, QColor(surfaces.selection))
        name_px, level_px = 0.28 * cell.width(), metrics.horizontalAdvance(" 120 dB SPL")
        inner = cell.adjusted(6, 0, -6, 0)
        painter.setPen(theme.colour(Role.INK if channel.is_sensor else Role.MUTED))
        name = metrics.elidedText(channel.name, Qt.TextElideMode.ElideRight, int(name_px) - 4)
        painter.drawText(inner, _LEFT, name)
        painter.drawText(inner, _RIGHT, self.reading(at))
        margin = cell.height() / 5
        bar = inner.adjusted(name_px, margin, -level_px - 2, -margin)
        painter.fillRect(bar, QColor(surfaces.border))
        share = float(np.clip(1 - self._peaks_db[at] / FLOOR_DB, 0, 1))
        role = Role.WARNING if self._peaks_db[at] > HOT_DB else Role.GOOD
        filled = bar.adjusted(0, 0, -(1 - share) * bar.width(), 0)
        painter.fillRect(filled, theme.colour(role if channel.is_sensor else Role.MUTED))
        for tick in range(1, 6):  # every 12 dB
            x = bar.left() + tick * bar.width() / 6
            painter.fillRect(QRectF(x, bar.top(), 1, bar.height()), QColor(surfaces.window))
        if self.clipped[at]:
            sign = QRectF(cell)
            sign.setLeft(bar.right() - metrics.horizontalAdvance(" CLIP "))
            sign.setRight(bar.right())
            painter.fillRect(sign, theme.colour(Role.BAD))
            painter.setPen(QColor(surfaces.paper))
            painter.drawText(sign, Qt.AlignmentFlag.AlignCenter, "CLIP")
