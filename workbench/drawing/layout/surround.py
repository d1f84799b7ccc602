"""Titles, axes, grids and colour bars, and the room that they need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from workbench.drawing.layout.frame import Frame
from workbench.drawing.layout.layout import Keyed, bar_limits, colour_bar
from workbench.drawing.layout.legend import Legend
from workbench.drawing.layout.sheet import CENTRE, RIGHT, Lettering, Rect, Sheet
from workbench.drawing.scales import heading, unit_of
from workbench.drawing.spec import Axis, ColourBar, Plot, Role
from workbench.drawing.ticks import Ticks, ticks

BOLD_WIDER = 1.15
_EDGE_PX = 5
_TICK_PX = 4
_BAR_GAP_PX, _BAR_PX = 10, 11
_LONG_HEADING_PX = 110
_WIDE_NUMBER = "−0.00"


@dataclass(frozen=True)
class Surround:
    """What stands round one plot's data."""

    plot: Plot
    lettering: Lettering
    legend: Sequence[Keyed] = ()
    bar: ColourBar | None = None
    labels_x: bool = True  # not when the plot below has the same axis
    low: bool = False  # one of several rows, so that a long upright heading takes two lines
    labels_y: bool = True  # not when the plot on the left has the same axis
    titles_x: bool = True
    titles_y: bool = True

    def left(self) -> float:
        """The pixels needed left of the data."""
        if not self.labels_y:
            return 3 * _TICK_PX  # so that two neighbours' last and first labels stay apart
        title = len(self._upright_heading(self.plot.y)) * self.lettering.line * self.titles_y
        return _EDGE_PX + title + 4 + self._label_width(self.plot.y) + _TICK_PX + 3

    def right(self) -> float:
        """The pixels needed right of the data."""
        if self.bar is None:
            return 16
        title = len(self._upright_heading(self.bar)) * self.lettering.line
        return self._bar_width(self.bar) + title + _EDGE_PX

    def top(self, width: float) -> float:
        """The pixels needed above data of this width."""
        title = len(self._title(width)) * self.lettering.line + 3 * bool(self.plot.title)
        return _EDGE_PX + 2 + title + Legend(self.legend, self.lettering, width).height

    def bottom(self, width: float) -> float:
        """The pixels needed below data of this width."""
        note = self.lettering.wrapped(self.plot.note, width)
        return self._x_height(width) + len(note) * self.lettering.line + _EDGE_PX + 2

    def draw_grid(self, sheet: Sheet, frame: Frame) -> None:
        """Draw faint lines at the ticks, unless a heatmap would hide them."""
        rect = frame.rect
        if colour_bar(self.plot):
            return
        if not self.plot.x.categories and self.plot.grid in ("both", "vertical"):
            across = self._x_ticks(frame)
            for x in map(frame.across, across.minor or across.positions):
                sheet.line((x, rect.top, x, rect.bottom), sheet.grid)
        if not self.plot.y.categories and self.plot.grid in ("both", "horizontal"):
            for y in map(frame.down, self._y_ticks(frame).positions):
                sheet.line((rect.left, y, rect.right, y), sheet.grid)

    def draw(self, sheet: Sheet, frame: Frame, outer: Rect, bar_bottom: float = 0.0) -> None:
        """Draw everything outside the data. A bar may reach down to other plots that it serves."""
        rect, line, ink = frame.rect, self.lettering.line, frame.palette(Role.INK)
        sheet.box(rect, sheet.border)
        self._draw_x(sheet, frame)
        self._draw_y(sheet, frame, outer)
        if self.bar:
            more = max(bar_bottom - rect.bottom, 0)
            tall = replace(frame, rect=rect._replace(height=rect.height + more))
            self._draw_bar(sheet, tall, self.bar, outer._replace(height=outer.height + more))
        legend = Legend(self.legend, self.lettering, rect.width)
        legend.draw(sheet, rect.left, rect.top - legend.height, frame.palette)
        for row, text in enumerate(self._title(rect.width)):
            sheet.text(rect.left, outer.top + _EDGE_PX + (row + 0.5) * line, text, ink, bold=True)
        top = rect.bottom + self._x_height(rect.width) + 3
        for row, text in enumerate(self.lettering.wrapped(self.plot.note, rect.width)):
            sheet.text(rect.left, top + (row + 0.5) * line, text, frame.palette(Role.MUTED))

    def _draw_x(self, sheet: Sheet, frame: Frame) -> None:
        found, rect, line = self._x_ticks(frame), frame.rect, self.lettering.line
        turned, ink = self._turned(rect.width), frame.palette(Role.INK)
        top = rect.bottom + _TICK_PX + 1
        for x, label in zip(map(frame.across, found.positions), found.labels, strict=True):
            sheet.line((x, rect.bottom, x, rect.bottom + _TICK_PX), sheet.border)
            if self.labels_x and turned:
                sheet.text(x, top + 2, self._name(label), ink, RIGHT, upright=True)
            elif self.labels_x:
                for row, text in enumerate(self._flat_label(label, rect.width)):
                    sheet.text(x, top + (row + 0.5) * line, text, ink, CENTRE)
        titles = self._x_heading(rect.width)
        top = rect.bottom + self._x_height(rect.width) - len(titles) * line
        for row, text in enumerate(titles):
            sheet.text(rect.left + rect.width / 2, top + (row + 0.5) * line, text, ink, CENTRE)

    def _draw_y(self, sheet: Sheet, frame: Frame, outer: Rect) -> None:
        found, left = self._y_ticks(frame), frame.rect.left
        for y, label in zip(map(frame.down, found.positions), found.labels, strict=True):
            sheet.line((left - _TICK_PX, y, left, y), sheet.border)
            if self.labels_y:
                sheet.text(
                    left - _TICK_PX - 3, y, self._name(label), frame.palette(Role.INK), RIGHT
                )
        # Long numbers, at deep zoom, take the heading's room.
        widest = max(map(self.lettering.width, map(self._name, found.labels)), default=0)
        start = left - self.left() + _EDGE_PX
        start -= max(widest - self._label_width(self.plot.y) - 3, 0)
        if start > outer.left - 3 and self.labels_y and self.titles_y:
            self._draw_upright_heading(sheet, frame, self.plot.y, start, outer)

    def _draw_bar(self, sheet: Sheet, frame: Frame, bar: ColourBar, outer: Rect) -> None:
        box = frame.rect._replace(left=frame.rect.right + _BAR_GAP_PX, width=_BAR_PX)
        sheet.gradient(box, frame.palette.map_name(bar))
        sheet.box(box, sheet.border)
        low, high = bar_limits(bar)
        found = ticks(Axis(), low, high, min(box.height / (1.8 * self.lettering.line), 10))
        for value, label in zip(found.positions, found.labels, strict=True):
            y = box.bottom - (value - low) / (high - low) * box.height
            sheet.line((box.right, y, box.right + _TICK_PX - 1, y), sheet.border)
            sheet.text(box.right + _TICK_PX + 2, y, label, frame.palette(Role.INK))
        self._draw_upright_heading(
            sheet, frame, bar, frame.rect.right + self._bar_width(bar), outer
        )

    def _draw_upright_heading(
        self, sheet: Sheet, frame: Frame, scale: Axis | ColourBar, left: float, outer: Rect
    ) -> None:
        lines = self._upright_heading(scale)
        if unit_of(scale) and max(map(self.lettering.width, lines)) > outer.height - 2:
            lines = [unit_of(scale)]
        for row, text in enumerate(lines):
            text = self.lettering.shortened(text, outer.height - 2)
            half = self.lettering.width(text) / 2 + 1
            y = frame.rect.top + frame.rect.height / 2
            y = min(max(y, outer.top + half), outer.bottom - half)
            x = left + (row + 0.5) * self.lettering.line
            sheet.text(x, y, text, frame.palette(Role.INK), CENTRE, upright=True)

    def _upright_heading(self, scale: Axis | ColourBar) -> list[str]:
        text = heading(scale)
        width = self.lettering.width(text)
        if width <= _LONG_HEADING_PX * (1 if self.low else 2) or " " not in text:
            return [text] if text else []
        if scale.label and unit_of(scale) and self.lettering.width(scale.label) < 0.75 * width:
            return [scale.label, f"({unit_of(scale)})"]
        spaces = (index for index, character in enumerate(text) if character == " ")
        cut = min(spaces, key=lambda index: abs(index - len(text) / 2))
        return [text[:cut], text[cut + 1 :]]

    def _title(self, width: float) -> list[str]:
        return self.lettering.wrapped(self.plot.title, (width + 12) / BOLD_WIDER)[:4]

    def _x_heading(self, width: float) -> list[str]:
        title = heading(self.plot.x) * (self.labels_x and self.titles_x)
        return self.lettering.wrapped(title, width + 24)

    def _x_ticks(self, frame: Frame) -> Ticks:
        axis, width = self.plot.x, frame.rect.width
        if axis.categories:
            room = width / (0.85 * self.lettering.line) if self._turned(width) else width
            return ticks(axis, *frame.x_range, room)
        each = self.lettering.width("0000") + 4
        found = ticks(axis, *frame.x_range, width / each / (2 if axis.scale == "linear" else 1))
        widest = max(map(self.lettering.width, found.labels), default=0)
        crowded = (widest + 6) * (len(found.labels) - 1) > width
        return ticks(axis, *frame.x_range, width / (widest + 12)) if crowded else found

    def _y_ticks(self, frame: Frame) -> Ticks:
        axis = self.plot.y
        lines = 0.85 if axis.categories else 1.8 if axis.scale == "linear" else 1.2
        room = frame.rect.height / (lines * self.lettering.line)
        return ticks(axis, *frame.y_range, room if lines < 1.8 else min(room, 12))

    def _name(self, text: str) -> str:
        return self.lettering.shortened(text, self.lettering.longest_name)

    def _label_width(self, axis: Axis) -> float:
        widest = max(map(self.lettering.width, axis.categories or [_WIDE_NUMBER]))
        return min(widest, self.lettering.longest_name)

    def _bar_width(self, bar: ColourBar) -> float:
        labels = ticks(Axis(), *bar_limits(bar), 10).labels
        widest = max(map(self.lettering.width, ("00", *labels)))
        return _BAR_GAP_PX + _BAR_PX + _TICK_PX + 5 + widest

    def _flat_label(self, label: str, width: float) -> list[str]:
        names = self.plot.x.categories
        return self.lettering.wrapped(label, width / len(names) - 5) if names else [label]

    def _turned(self, width: float) -> bool:
        """Whether the category names must be turned, as they do not fit in three short lines."""
        names = self.plot.x.categories
        words = (word for name in names for word in name.split())
        if any(self.lettering.width(word) > width / len(names) - 5 for word in words):
            return True
        return any(len(self._flat_label(name, width)) > 3 for name in names)

    def _x_height(self, width: float) -> float:
        if not self.labels_x:
            return 0
        if self._turned(width):
            labels = self._label_width(self.plot.x) + 4
        else:
            rows = (len(self._flat_label(name, width)) for name in self.plot.x.categories)
            labels = max(rows, default=1) * self.lettering.line
        return _TICK_PX + 3 + labels + len(self._x_heading(width)) * self.lettering.line
