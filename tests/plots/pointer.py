"""Using the mouse on a panel, in data units."""

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

PAUSE_MS = 12  # pyqtgraph ignores moves that come faster than 100 a second


def pixel(panel, x, y):
    return QPointF(*map(float, panel.frame().pixels(x, y))).toPoint()


def _move(panel, point, buttons):
    QTest.qWait(PAUSE_MS)
    at, on_screen = QPointF(point), QPointF(panel.mapToGlobal(point))
    event = QMouseEvent(QEvent.MouseMove, at, on_screen, Qt.NoButton, buttons, Qt.NoModifier)
    QApplication.sendEvent(panel.viewport(), event)


def hover(panel, x, y):
    _move(panel, pixel(panel, x, y), Qt.NoButton)


def click_at(panel, x, y):
    QTest.mouseClick(panel.viewport(), Qt.LeftButton, pos=pixel(panel, x, y))


def drag(panel, start, end, steps=4):
    panel.grab()  # handles take their places when they are painted
    hover(panel, *start)
    first, last = pixel(panel, *start), pixel(panel, *end)
    QTest.mousePress(panel.viewport(), Qt.LeftButton, pos=first)
    for step in range(1, steps + 1):
        _move(panel, first + (last - first) * (step / steps), Qt.LeftButton)
    QTest.mouseRelease(panel.viewport(), Qt.LeftButton, pos=last)


def click_row(qtbot, table, row):
    """Click the first cell of a `TableView`'s row."""
    view = table.view
    middle = view.visualRect(view.model().index(row, 0)).center()
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=middle)
