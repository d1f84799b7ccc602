"""Spans under the pointer, and the handles by which rules and spans are dragged."""

from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker, Qt

from workbench.drawing import spec
from workbench.drawing.layout.frame import Frame
from workbench.drawing.layout.overlays import rule_ends, span_rect
from workbench.drawing.scales import to_position, to_value
from workbench.gui.widgets.plot.drawn import Drawn, Hit, OnDrag, lines_of, sounds
from workbench.gui.widgets.plot.sheet import pen


class _Handle(pg.InfiniteLine):
    """An unseen strip that takes drags; its mark does the painting."""

    def __init__(self, report: Callable[[bool], None]) -> None:
        super().__init__(movable=True, pen=pen("#00000000", 8), hoverPen=pen("#30808080", 8))
        self._report = report
        # Qt would keep a lambda, and so this handle, alive for good.
        self.sigDragged.connect(self._moved)
        self.sigPositionChangeFinished.connect(self._dropped)

    def _moved(self) -> None:
        self._report(False)

    def _dropped(self) -> None:
        self._report(True)

    def place(self, axis: str, position: float, bounds: tuple[float, float]) -> None:
        if self.moving or not np.isfinite(position):
            return
        with QSignalBlocker(self):
            self.setAngle(90 if axis == "x" else 0)
            self.setCursor(
                Qt.CursorShape.SizeHorCursor if axis == "x" else Qt.CursorShape.SizeVerCursor
            )
            self.setBounds((min(bounds[0], position), max(bounds[1], position)))
            self.setValue(position)


class DraggedRule(Drawn[spec.Rule]):
    def __init__(self, on_drag: OnDrag) -> None:
        super().__init__(on_drag)
        self._handle = _Handle(self._report)
        self.items.append(self._handle)

    def follow(self, frame: Frame) -> None:
        across = self.mark.axis == "x"
        self._axis = frame.plot.x if across else frame.plot.y
        position = float(to_position(self._axis, self.mark.value))
        self._handle.place(self.mark.axis, position, frame.x_range if across else frame.y_range)

    def grips(self, frame: Frame) -> list[tuple[float, float, bool]]:
        if (ends := rule_ends(frame, self.mark)) is None:
            return []
        return [(sum(ends[::2]) / 2, sum(ends[1::2]) / 2, self.mark.axis == "x")]

    @property
    def dragged(self) -> bool:
        return bool(self._handle.moving)

    def _report(self, ended: bool) -> None:
        self.on_drag(self.mark.handle, float(to_value(self._axis, self._handle.value())), ended)


class DrawnSpan(Drawn[spec.Span]):
    def hit(self, x: float, y: float, frame: Frame) -> Hit | None:
        mark = self.mark
        rect = span_rect(frame, mark) if mark.label or mark.clip else None
        if rect is None or not rect.holds(x, y, 2):
            return None
        text = lines_of(mark.label, mark.clip.name if mark.clip else "")
        # Of nested spans, the narrowest wins.
        return Hit(100 + rect.width / 1e4, text, sounds(mark.clip))


class DraggedSpan(Drawn[spec.Span]):
    def __init__(self, on_drag: OnDrag) -> None:
        super().__init__(on_drag)
        self._edges = _Handle(self._report), _Handle(self._report)
        self.items += self._edges

    def follow(self, frame: Frame) -> None:
        self._axis = frame.plot.x
        if not self.dragged:
            positions = to_position(self._axis, self.mark.x).tolist()
            for edge, position in zip(self._edges, positions, strict=True):
                edge.place("x", position, frame.x_range)

    def grips(self, frame: Frame) -> list[tuple[float, float, bool]]:
        rect = span_rect(frame, self.mark)
        return (
            [(x, rect.top + rect.height / 2, True) for x in (rect.left, rect.right)] if rect else []
        )

    @property
    def dragged(self) -> bool:
        return any(edge.moving for edge in self._edges)

    def _report(self, ended: bool) -> None:
        ends = to_value(self._axis, sorted(edge.value() for edge in self._edges))
        self.on_drag(self.mark.handle, tuple(ends.tolist()), ended)
