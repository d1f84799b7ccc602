"""What the mouse does on the plots."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QWheelEvent

from workbench.core.clip import Clip
from workbench.engine.inspect.regions import span_s
from workbench.gui.pages.inspect.stage import Pane, Stage
from workbench.gui.pages.inspect.state import Box, Inspection
from workbench.gui.widgets.plot.panel import Panel

GRIP_PX = 5
_FLAT_PX = 6  # a box that is lower than this selects every frequency
_SHIFT = Qt.KeyboardModifier.ShiftModifier

Grip = tuple[int | None, int | None]  # which end of the time range and of the band is held


class Pointer(QObject):
    """Drag to select or to move an edge, click to pick or seek, Shift-drag to pan."""

    log_dragged = Signal(float, bool)  # by how many seconds, and whether it has been let go

    def __init__(self, state: Inspection, stage: Stage) -> None:
        super().__init__(stage)
        self._state, self._stage = state, stage
        self._grip: Grip = (None, None)
        self._held: Box | None = None
        self._holds_log = False
        stage.panel_added.connect(self._adopt)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QWheelEvent):
            turn = event.angleDelta()
            if abs(turn.x()) > abs(turn.y()) or event.modifiers() & _SHIFT:
                self._state.pan(-(turn.x() or turn.y()) / 1200)
                return True
        return False

    def _adopt(self, panel: Panel) -> None:
        panel.view_box.drag_tool = partial(self._drag, panel)
        panel.clicked.connect(partial(self._click, panel))
        panel.pointed.connect(partial(self._hover, panel))
        panel.viewport().installEventFilter(self)

    def _pane(self, panel: Panel) -> Pane:
        return self._stage.panes[self._stage.view.panels.index(panel)]

    def _drag(self, panel: Panel, event: Any) -> bool:
        if event.button() != Qt.MouseButton.LeftButton or event.modifiers() & _SHIFT:
            return False
        state, stage = self._state, self._stage
        if not stage.panes:
            return True
        pressed, now = event.buttonDownScenePos(), event.scenePos()
        if event.isStart():
            self._holds_log = self._is_on_log(panel, pressed)
        if self._holds_log:
            by_s = panel.data_at(now)[0] - panel.data_at(pressed)[0]
            self.log_dragged.emit(by_s, event.isFinish())
            return True
        if event.isStart():
            self._grip = self._grip_at(panel, pressed)
            self._held = state.box if self._grip != (None, None) else None
        box = (
            self._moved(panel, self._held, now) if self._held else self._drawn(panel, pressed, now)
        )
        stage.draft = None if event.isFinish() else box
        stage.redraw()
        if not event.isFinish():
            return True
        if self._held and (old := state.selection):
            state.reshape(old, state.boxed(old, box))
        else:
            channel = self._channel_at(panel, pressed, box.band_hz is not None)
            state.select(state.boxed(state.whole(channel), box))
        return True

    def _is_on_log(self, panel: Panel, point: QPointF) -> bool:
        """Whether the pointer is on a log's curve. Beside it, a drag selects as anywhere else."""
        trace = self._pane(panel).trace
        if trace is None or trace.source != "log":
            return False
        times_s = [panel.data_at(point + QPointF(px, 0))[0] for px in range(-GRIP_PX, GRIP_PX + 1)]
        down = panel.frame().pixels(times_s, trace.signal.at(times_s))[1]
        return bool(np.fmin.reduce(down) - GRIP_PX <= point.y() <= np.fmax.reduce(down) + GRIP_PX)

    def _drawn(self, panel: Panel, pressed: QPointF, now: QPointF) -> Box:
        (first_s, first_hz), (last_s, last_hz) = panel.data_at(pressed), panel.data_at(now)
        is_box = self._pane(panel).kind == "spectrogram" and abs(now.y() - pressed.y()) >= _FLAT_PX
        return Box((first_s, last_s), (first_hz, last_hz) if is_box else None)

    def _moved(self, panel: Panel, box: Box, now: QPointF) -> Box:
        (at_s, at_hz), (time_end, band_end) = panel.data_at(now), self._grip
        time_s = box.time_s if time_end is None else (box.time_s[1 - time_end], at_s)
        if band_end is None or box.band_hz is None:
            return Box(time_s, box.band_hz)
        return Box(time_s, (box.band_hz[1 - band_end], at_hz))

    def _grip_at(self, panel: Panel, point: QPointF) -> Grip:
        """The selection's edges that lie under the pointer."""
        box, chosen, pane = self._state.box, self._state.selection, self._pane(panel)
        if box is None or chosen is None or not self._stage.heights_of(chosen, pane):
            return None, None
        band_hz = box.band_hz if pane.kind == "spectrogram" else None
        frame = panel.frame()
        across, down = frame.pixels(box.time_s, band_hz or (1, 1))
        down = np.nan_to_num(down, nan=frame.rect.bottom)  # 0 Hz is off a log axis
        beside = not band_hz or min(down) - GRIP_PX <= point.y() <= max(down) + GRIP_PX
        above = bool(band_hz) and min(across) - GRIP_PX <= point.x() <= max(across) + GRIP_PX
        return (
            _near(across, point.x()) if beside else None,
            _near(down, point.y()) if above else None,
        )

    def _channel_at(self, panel: Panel, point: QPointF, one_only: bool = False) -> int | None:
        """The channel under the pointer. None for a stereo pair, unless `one_only`."""
        state, pane = self._state, self._pane(panel)
        assert state.opened is not None
        if not pane.channels or (state.channels == state.opened.usual and not one_only):
            return None
        lane = round(panel.data_at(point)[1]) if len(pane.channels) > 1 else 0
        return pane.channels[min(max(lane, 0), len(pane.channels) - 1)]

    def _click(self, panel: Panel, point: QPointF) -> None:
        state = self._state
        if not self._stage.panes:
            return
        region = self._region_at(panel, point)
        if region is None or region == state.selection:
            state.seek(panel.data_at(point)[0], self._channel_at(panel, point))
        else:
            state.select(region)

    def _region_at(self, panel: Panel, point: QPointF) -> Clip | None:
        """The shortest labelled region under the pointer."""
        pane, (at_s, y) = self._pane(panel), panel.data_at(point)
        slack_s = panel.data_at(point + QPointF(2, 0))[0] - at_s
        found: dict[Clip, float] = {}
        for each in self._stage.regions_in_view():
            start_s, end_s = span_s(each, self._state.duration_s)
            if start_s - slack_s <= at_s <= end_s + slack_s and any(
                ends is None or ends[0] <= y <= ends[1]
                for ends in self._stage.heights_of(each, pane)
            ):
                found[each] = end_s - start_s
        return min(found, key=found.__getitem__, default=None)

    def _hover(self, panel: Panel, point: QPointF | None) -> None:
        time_end, band_end = (
            self._grip_at(panel, point) if point and self._stage.panes else (None, None)
        )
        shapes = Qt.CursorShape
        if point and self._stage.panes and self._is_on_log(panel, point):
            shape = shapes.OpenHandCursor
        elif time_end is not None and band_end is not None:
            shape = shapes.SizeBDiagCursor if time_end == band_end else shapes.SizeFDiagCursor
        elif time_end is not None or band_end is not None:
            shape = shapes.SizeVerCursor if time_end is None else shapes.SizeHorCursor
        else:
            shape = shapes.CrossCursor if point else shapes.ArrowCursor
        panel.viewport().setCursor(shape)


def _near(ends: Any, at: float) -> int | None:
    nearest = int(abs(ends[1] - at) <= abs(ends[0] - at))
    return nearest if abs(ends[nearest] - at) <= GRIP_PX else None
