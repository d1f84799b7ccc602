"""What the keyboard does while the plots have the focus."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from workbench.drawing.scales import to_position, to_value
from workbench.gui.pages.inspect.state import Box, Inspection
from workbench.gui.widgets.actions import bind

STEPS_ACROSS, STEPS_UP = 100, 32  # key presses from one side of the view to the other


class Keys:
    """Moves the view, the cursor and the selection's edges. `tools` are for a toolbar."""

    def __init__(self, state: Inspection, widget: QWidget) -> None:
        self._state = state

        def add(text: str, keys: str, act: Callable[[], Any], icon_name: str = "") -> QAction:
            return bind(widget, text, keys, lambda: state.opened and act(), icon_name)

        self.tools = [
            add("Zoom in", "+ =", partial(self._zoom, 0.5), "magnify-plus-outline"),
            add("Zoom out", "-", partial(self._zoom, 2.0), "magnify-minus-outline"),
            add("Zoom to the selection", "Z", self._zoom_to_selection, "magnify-scan"),
        ]
        add("Show all", "0", state.show_all)
        add("Page back", "PgUp", partial(state.pan, -0.9))
        add("Page on", "PgDown", partial(state.pan, 0.9))
        add("Go to the start", "Home", lambda: self._go(0.0))
        add("Go to the end", "End", lambda: self._go(state.duration_s))
        add("Clear the selection", "Esc", lambda: state.select(None))
        add("Start the selection here", "[ I", partial(self._mark, 0))
        add("End the selection here", "] O", partial(self._mark, 1))
        add("Next label", "N", partial(self._next_region, 1))
        add("Previous label", "P", partial(self._next_region, -1))
        for key, step in (("Left", -1), ("Right", 1)):
            add("Move the cursor", key, partial(self._move_cursor, step))
            add("Move the end", f"Shift+{key}", partial(self._move_time, 1, step))
            add("Move the start", f"Ctrl+Shift+{key}", partial(self._move_time, 0, step))
        for key, step in (("Down", -1), ("Up", 1)):
            add("Move the top", f"Shift+{key}", partial(self._move_band, 1, step))
            add("Move the bottom", f"Ctrl+Shift+{key}", partial(self._move_band, 0, step))

    @property
    def _step_s(self) -> float:
        start_s, end_s = self._state.time_s
        return max((end_s - start_s) / STEPS_ACROSS, 1 / self._state.rate_hz)

    def _zoom(self, factor: float) -> None:
        box = self._state.box
        self._state.zoom(factor, sum(box.time_s) / 2 if box else self._state.player.position_s)

    def _zoom_to_selection(self) -> None:
        if box := self._state.box:
            margin_s = (box.time_s[1] - box.time_s[0]) / 10 or 0.5
            self._state.show_time(box.time_s[0] - margin_s, box.time_s[1] + margin_s)

    def _move_cursor(self, step: int) -> None:
        self._go(self._state.player.position_s + step * self._step_s)

    def _go(self, at_s: float) -> None:
        state, (start_s, end_s) = self._state, self._state.time_s
        state.seek(at_s)
        if not start_s <= at_s <= end_s:
            state.show_time(at_s - (end_s - start_s) / 2, at_s + (end_s - start_s) / 2)

    def _mark(self, end: int) -> None:
        """Put an end of a new selection at the cursor. What is playing goes on."""
        state, at_s = self._state, self._state.player.position_s
        box = None if state.selection in state.session.library.numbers else state.box
        start_s, end_s = box.time_s if box else (0.0, state.duration_s)
        if end:
            time_s = (start_s if start_s < at_s else 0.0, at_s)
        else:
            time_s = (at_s, end_s if at_s < end_s else state.duration_s)
        clip = state.boxed(state.whole(), Box(time_s, box.band_hz if box else None))
        state.session.set_region(clip) if state.player.is_playing else state.select(clip)

    def _move_time(self, end: int, step: int) -> None:
        state, at_s = self._state, self._state.player.position_s
        box = state.box or Box((at_s, at_s))
        ends = list(box.time_s)
        ends[end] += step * self._step_s
        self._change(Box((ends[0], ends[1]), box.band_hz))

    def _move_band(self, end: int, step: int) -> None:
        axis, box = self._state.frequency_axis, self._state.box
        if box is None or axis.limits is None:
            return
        low, high = to_position(axis, axis.limits)
        ends = list(box.band_hz or (0.0, self._state.rate_hz / 2))
        position = (
            to_position(axis, max(ends[end], axis.limits[0])) + step * (high - low) / STEPS_UP
        )
        ends[end] = float(to_value(axis, position))
        self._change(Box(box.time_s, (ends[0], ends[1])))

    def _change(self, box: Box) -> None:
        state = self._state
        if old := state.selection:
            state.reshape(old, state.boxed(old, box))
        else:
            state.select(state.boxed(state.whole(), box))

    def _next_region(self, step: int) -> None:
        state, regions = self._state, self._state.regions
        if (row := state.selected_row()) is not None:
            index = row + step
        else:
            before = state.regions_before(state.player.position_s)
            index = before if step > 0 else before - 1
        if 0 <= index < len(regions):
            state.select(regions[index])
            state.reveal(regions[index])
