"""The figure as it will be printed, on which notes and arrows are placed and moved."""

import math
import uuid
from collections.abc import Iterator
from typing import Literal

from msgspec import structs
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from workbench.drawing.editing.apply import shown_places
from workbench.drawing.editing.edits import Edits, NoteEdits
from workbench.drawing.export import preset_for
from workbench.drawing.layout.frame import Frame
from workbench.drawing.proof import Proof, proof_of, without_sounds
from workbench.drawing.spec import Role
from workbench.gui import theme
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets.plot.editor.draft import Draft
from workbench.gui.widgets.plot.sheet import tinted

Tool = Literal["", "note", "arrow"]
Grip = tuple[str, int, str]  # a plot's name, a note's index, and its end: "at" or "to"

FIT = 0.0  # as a zoom
_DESK_PX, _REACH_PX = 16, 14


class Paper(QWidget):
    """The picture in the middle of a desk."""

    note_chosen = Signal(str, int)
    placed = Signal()  # the tool has done its work

    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self._draft = draft
        self.image = QImage()
        self.frames: dict[str, Frame] = {}  # by the plot's name, in the picture's pixels
        self.tool: Tool = ""
        self.chosen: tuple[str, int] | None = None
        self._held: Grip | None = None
        self._gesture = object()
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAccessibleName("Preview")

    def sheet(self) -> QRectF:
        """Where the picture is."""
        sheet = QRectF(QPointF(), self.image.deviceIndependentSize())
        sheet.moveCenter(QRectF(self.rect()).center())
        return QRectF(QPointF(sheet.topLeft().toPoint()), sheet.size())

    def point_of(self, plot: str, at: tuple[float, float]) -> QPointF:
        """Where a plot's data is in this widget."""
        pixel = QPointF(*map(float, self.frames[plot].pixels(*at)))
        return pixel / self.image.devicePixelRatio() + self.sheet().topLeft()

    def paintEvent(self, event: QPaintEvent) -> None:
        desk = theme.colour(Role.MUTED)
        desk.setAlpha(60)
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), desk)
            if self.image.isNull():
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Drawing…")
            painter.drawImage(self.sheet().topLeft(), self.image)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme.colour(Role.ACCENT), 1.5))
            ends = [point for grip, point in self._grips() if grip[:2] == self.chosen]
            if self._held and len(ends) == 2:
                painter.drawLine(*ends)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(tinted(theme.colour(Role.ACCENT).name(), 0.3))
            for point in ends:
                painter.drawEllipse(point, 9, 9)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        point, self._gesture = event.position(), object()
        pixel = self._pixel(point)
        plot = next((name for name, f in self.frames.items() if f.rect.holds(*pixel)), None)
        if self.tool and plot is not None:
            at, index = self._data(plot, point), len(self._draft.notes(plot))
            note = NoteEdits(at, "Note") if self.tool == "note" else NoteEdits(at, "", at)
            self._held = plot, index, "at" if self.tool == "note" else "to"
            self._draft.set_note(plot, index, note, self._gesture)
        else:
            self._held = self._grip_at(point)
        self.chosen = self._held and self._held[:2]
        if self.chosen:
            self.note_chosen.emit(*self.chosen)
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        shapes = Qt.CursorShape
        if self._held:
            self._move(self._held, event.position())
        elif self.tool:
            self.setCursor(shapes.CrossCursor)
        else:
            self.setCursor(
                shapes.SizeAllCursor if self._grip_at(event.position()) else shapes.ArrowCursor
            )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        held, self._held = self._held, None
        if held and self.tool:
            if self.tool == "arrow":  # a click marks its tip, and its tail goes up to the right
                points = dict(self._grips())
                tail, tip = (points.get((*held[:2], end), QPointF()) for end in ("at", "to"))
                if QLineF(tail, tip).length() < 4:
                    self._move((*held[:2], "at"), tip + QPointF(30, -24))
            self.placed.emit()
        self.update()

    def _move(self, grip: Grip, point: QPointF) -> None:
        plot, index, end = grip
        for note in self._draft.notes(plot)[index : index + 1] if plot in self.frames else ():
            moved = structs.replace(note, **{end: self._data(plot, point)})
            self._draft.set_note(plot, index, moved, self._gesture)
        self.update()

    def _pixel(self, point: QPointF) -> tuple[float, float]:
        inside = (point - self.sheet().topLeft()) * self.image.devicePixelRatio()
        return inside.x(), inside.y()

    def _data(self, plot: str, point: QPointF) -> tuple[float, float]:
        """The data at a point, or at the nearest edge of the plot."""
        frame, (x, y) = self.frames[plot], self._pixel(point)
        rect = frame.rect
        x, y = frame.data_at(min(max(x, rect.left), rect.right), min(max(y, rect.top), rect.bottom))
        return float(f"{x:.7g}"), float(f"{y:.7g}")

    def _grips(self) -> Iterator[tuple[Grip, QPointF]]:
        for plot in self.frames:
            for index, note in enumerate(self._draft.notes(plot)):
                for end in ("at", "to") if note.to else ("at",):
                    point = self.point_of(plot, getattr(note, end))
                    if math.isfinite(point.x() + point.y()):
                        yield (plot, index, end), point

    def _grip_at(self, point: QPointF) -> Grip | None:
        distances = {grip: QLineF(point, at).length() for grip, at in self._grips()}
        near = [grip for grip, distance in distances.items() if distance <= _REACH_PX]
        return min(near, key=distances.__getitem__, default=None)


class Preview(QScrollArea):
    """Draws one proof at a time, then the latest edits, so quick typing never builds a queue."""

    shown = Signal(object)  # a Proof
    failed = Signal(str)

    def __init__(self, session: Session, draft: Draft) -> None:
        super().__init__(widgetResizable=True)
        self._session, self._draft = session, draft
        self._figure, self._token = without_sounds(draft.figure), uuid.uuid4().hex
        self._asked: tuple[Edits, float] | None = None
        self.zoom = 1.0
        self.paper = Paper(draft)
        self.setWidget(self.paper)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        draft.changed.connect(self.refresh)

    def set_zoom(self, zoom: float) -> None:
        self.zoom = zoom
        self.refresh()

    def stop(self) -> None:
        self._session.jobs.drop(self._token)

    def refresh(self) -> None:
        wanted = self._draft.edits, self._dpi()
        if (
            wanted != self._asked
            and self.isVisible()
            and not self._session.jobs.is_running(self._token)
        ):
            self._ask(*wanted, is_first=self._asked is None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.refresh()

    def _dpi(self) -> float:
        if self.zoom != FIT:
            return self.zoom * self.screen().physicalDotsPerInchX() * self.devicePixelRatioF()
        room_px = self.width() - 2 * _DESK_PX - self.verticalScrollBar().sizeHint().width() - 8
        width_mm = preset_for(self._draft.edits, self._draft.preset).width_mm
        return room_px * self.devicePixelRatioF() / width_mm * 25.4 // 1

    def _ask(self, edits: Edits, dpi: float, is_first: bool) -> None:
        self._asked = edits, dpi

        def take(proof: Proof | None) -> None:
            if proof is None:  # another process took the job
                self._ask(edits, dpi, is_first=True)
            else:
                self._show(proof, edits)
                self.refresh()

        def fail(text: str) -> None:
            self.failed.emit(text)
            self.refresh()

        figure = self._figure if is_first else None
        work = Call(proof_of, self._token, figure, edits, self._draft.preset, dpi)
        self._session.jobs.run(work, take, key=self._token, quick=True, on_error=fail)

    def _show(self, proof: Proof, edits: Edits) -> None:
        paper, (rows, columns, _) = self.paper, proof.pixels.shape
        image = QImage(proof.pixels.data, columns, rows, QImage.Format.Format_RGBA8888)
        paper.image = image.convertToFormat(QImage.Format.Format_RGB32)
        paper.image.setDevicePixelRatio(self.devicePixelRatioF())
        names = list(self._draft.plots)
        places = shown_places(self._draft.figure, edits)
        paper.frames = {names[at]: frame for at, frame in zip(places, proof.frames, strict=True)}
        desk = QSizeF(2 * _DESK_PX, 2 * _DESK_PX)
        paper.setMinimumSize((paper.image.deviceIndependentSize() + desk).toSize())
        paper.update()
        self.shown.emit(proof)
