"""The report's pages, one under another. Only those in view are drawn."""

import math

from cachetools import LRUCache
from PySide6.QtCore import QRect, Qt, QTimer
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from workbench.core.arrays import Array
from workbench.drawing.spec import Role
from workbench.gui import theme
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.report.preview import Layout, page_pictures

LAYING_OUT = "Laying out"
_GAP_PX, _WIDEST_PX, _KEPT_PAGES = 12, 1100, 8


class Preview(QAbstractScrollArea):
    """An old picture of a page stays until its new one arrives, so edits do not flicker."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.pages: Layout | None = None
        self.pictures: LRUCache[int, QImage] = LRUCache(_KEPT_PAGES)
        self._fresh: set[int] = set()
        self._soon = QTimer(self, singleShot=True, interval=30)
        self._soon.timeout.connect(self._fetch)
        session.jobs.changed.connect(self.viewport().update)
        self.setAccessibleName("Preview")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setSingleStep(40)

    def set_pages(self, pages: Layout | None) -> None:
        """Show a newly laid out report, or nothing."""
        if not (pages and self.pages and pages.size == self.pages.size):
            self.pictures.clear()
        self.pages = pages
        self._outdate()

    def go_to_item(self, row: int) -> None:
        """Scroll to where an item starts."""
        if self.pages and 0 <= row < len(self.pages.starts):
            above_px = 3 * _GAP_PX
            place_px = round(self.pages.starts[row] * self._pitch_px()) - above_px
            self.verticalScrollBar().setValue(place_px * bool(row))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.viewport().update()
        self._soon.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._outdate()

    def paintEvent(self, event: QPaintEvent) -> None:
        desk = theme.colour(Role.MUTED)
        desk.setAlpha(60)
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), desk)
            if not self.pages:
                busy = any(job.title == LAYING_OUT for job in self._session.jobs.running)
                painter.drawText(
                    self.viewport().rect(),
                    Qt.AlignmentFlag.AlignCenter,
                    f"{LAYING_OUT}…" if busy else "No preview",
                )
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for page in self._in_view():
                width = self._width_px()
                top = _GAP_PX + page * self._pitch_px() - self.verticalScrollBar().value()
                left = (self.viewport().width() - width) // 2
                paper = QRect(left, top, width, self._pitch_px() - _GAP_PX)
                painter.fillRect(paper, Qt.GlobalColor.white)
                if page in self.pictures:
                    painter.drawImage(paper, self.pictures[page])

    def _width_px(self) -> int:
        return max(min(self.viewport().width() - 2 * _GAP_PX, _WIDEST_PX), 60)

    def _pitch_px(self) -> int:
        width, height = self.pages.size if self.pages else (1, 1)
        return math.ceil(self._width_px() * height / width) + _GAP_PX

    def _in_view(self) -> range:
        top, pitch = self.verticalScrollBar().value(), self._pitch_px()
        last = (top + self.viewport().height()) // pitch
        return range(top // pitch, min(last + 1, self.pages.pages if self.pages else 0))

    def _outdate(self) -> None:
        self._session.jobs.drop(self)
        self._fresh.clear()
        total_px = self._pitch_px() * (self.pages.pages if self.pages else 0) + _GAP_PX
        self.verticalScrollBar().setRange(0, max(total_px - self.viewport().height(), 0))
        self.verticalScrollBar().setPageStep(self.viewport().height())
        self.scrollContentsBy(0, 0)

    def _fetch(self) -> None:
        self._fresh &= self.pictures.keys()
        wanted = [page for page in self._in_view() if page not in self._fresh]
        if wanted and self.pages:
            width_px = round(self._width_px() * self.devicePixelRatioF())
            work = Call(page_pictures, self.pages.pdf, wanted, width_px)
            self._session.jobs.run(work, key=self, quick=True, on_partial=self._take)

    def _take(self, drawn: tuple[int, Array]) -> None:
        page, pixels = drawn
        rows, columns, _ = pixels.shape
        image = QImage(pixels.data, columns, rows, 3 * columns, QImage.Format.Format_RGB888)
        self.pictures[page] = image.convertToFormat(QImage.Format.Format_RGB32)
        self._fresh.add(page)
        self.viewport().update()
