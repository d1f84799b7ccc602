"""The marks that are only a few strokes: rules, spans, boxes, text and the text in cells."""

import math
from collections.abc import Iterable

import numpy as np

from workbench.drawing import spec
from workbench.drawing.layout.frame import Frame
from workbench.drawing.layout.layout import (
    BAND_OPACITY,
    SPAN_OPACITY,
    SYMBOL_PX,
    bar_limits,
    colour_bar,
    line_positions,
    shape_outlines,
    symbol_places,
)
from workbench.drawing.layout.notes import draw_note
from workbench.drawing.layout.sheet import CENTRE, LEFT, RIGHT, Rect, Sheet
from workbench.drawing.palette import ink_on, ink_over
from workbench.drawing.scales import Range, to_position

MOST_CAPTIONS = 100

_STEPS = (0, 1, -1, 2, 3)  # lines by which a caption may move out of another's way


def draw_under(sheet: Sheet, frame: Frame) -> None:
    """Draw what lies below the plot's lines and points."""
    covered = colour_bar(frame.plot) is not None
    for mark in frame.plot.marks:
        if isinstance(mark, spec.Boxes):
            _draw_boxes(sheet, frame, mark)
        elif isinstance(mark, spec.Span) and not covered:
            _draw_span(sheet, frame, mark, covered)
        elif isinstance(mark, spec.Picture):
            (left, right), (bottom, top) = frame.pixels(mark.x, mark.y)
            sheet.picture(Rect(left, top, right - left, bottom - top), mark.pixels)
        elif isinstance(mark, spec.Shape):
            ink = frame.palette(mark.colour)
            for x, y in shape_outlines(mark):
                sheet.area(*frame.pixels(x, y), ink, mark.opacity, ink if mark.edged else "")


def draw_over(sheet: Sheet, frame: Frame) -> None:
    """Draw what lies above the plot's lines, points and heatmaps."""
    covered = colour_bar(frame.plot) is not None
    for mark in frame.plot.marks:  # first, or a span would be drawn over its neighbour's name
        if covered and isinstance(mark, spec.Span):
            _draw_span(sheet, frame, mark, covered)
    for mark in frame.plot.marks:
        match mark:
            case spec.Rule():
                _draw_rule(sheet, frame, mark)
            case spec.Boxes():
                _draw_box_outlines(sheet, frame, mark)
            case spec.Span() if mark.label and len(frame.captions) < MOST_CAPTIONS:
                _name_span(sheet, frame, mark, covered)
            case spec.Text():
                x, y = map(float, frame.pixels(mark.x, mark.y))
                if frame.rect.holds(x, y, 1):
                    align = {"left": LEFT, "right": RIGHT}.get(mark.align, CENTRE)
                    y -= (sheet.lettering.line / 2 + 4) * (mark.align == "above")
                    _caption(sheet, frame, x, y, mark.text, mark.colour, align)
            case spec.Cells() if len(mark.texts):
                _draw_cell_texts(sheet, frame, mark)
            case spec.Points() if len(mark.texts):
                _draw_point_texts(sheet, frame, mark)
            case spec.Line() if symbol := mark.symbol:
                _draw_line_symbols(sheet, frame, mark, symbol)
            case spec.Note():
                draw_note(sheet, frame, mark)


def _draw_line_symbols(sheet: Sheet, frame: Frame, mark: spec.Line, symbol: spec.Symbol) -> None:
    x, y = line_positions(frame.plot, mark)
    (left, right), (bottom, top) = frame.x_range, frame.y_range
    seen = (left <= x) & (x <= right) & (bottom <= y) & (y <= top)
    across, down = frame.across(x[seen]), frame.down(y[seen])
    rank = frame.palette.ranks.get(mark.colour, frame.palette.place(mark.colour))
    ink = frame.palette(mark.colour)
    for at in symbol_places(across, down, rank):
        sheet.symbol(across[at], down[at], symbol, ink, SYMBOL_PX)


def _draw_point_texts(sheet: Sheet, frame: Frame, points: spec.Points) -> None:
    """Captions that come later keep clear of these markers."""
    ink, half = ink_over(frame.palette(points.colour)), points.size / 2
    for x, y, text in zip(*frame.pixels(points.x, points.y), points.texts, strict=True):
        if frame.rect.holds(x, y):
            sheet.text(x, y, text, ink, CENTRE, bold=True)
            frame.captions.append(Rect(x - half, y - half, 2 * half, 2 * half))


def rule_ends(frame: Frame, rule: spec.Rule) -> tuple[float, float, float, float] | None:
    """The pixels at a rule's two ends, if it is in view."""
    rect, (x, y) = frame.rect, map(float, frame.pixels(rule.value, rule.value))
    ends = (x, rect.top, x, rect.bottom) if rule.axis == "x" else (rect.left, y, rect.right, y)
    return ends if rect.holds(*ends[:2], 1) else None


def span_rect(frame: Frame, span: spec.Span) -> Rect | None:
    """A span's pixels, cut off just outside the plot, if it is in view."""
    rect = frame.rect
    x = map(frame.across, _positions(frame.plot.x, span.x))
    left, right = _cut(x, rect.left - 4, rect.right + 4, rect.left - 4)
    top, bottom = rect.top - 4, rect.bottom + 4
    if span.y is not None:
        top, bottom = _cut(map(frame.down, _positions(frame.plot.y, span.y)), top, bottom, bottom)
    if left > right or top > bottom:
        return None
    return Rect(left, top, max(right - left, 1), bottom - top)


def _positions(axis: spec.Axis, ends: Range) -> Iterable[float]:
    # A recording may have thousands of spans, and NumPy is slow on pairs.
    return ends if axis.scale == "linear" else to_position(axis, ends).tolist()


def _cut(ends: Iterable[float], low: float, high: float, for_zero: float) -> tuple[float, float]:
    first, last = ends
    first = for_zero if math.isnan(first) else first  # 0 on a log axis
    last = for_zero if math.isnan(last) else last
    if first > last:
        first, last = last, first
    return low if first < low else first, high if last > high else last


def box_shapes(frame: Frame, boxes: spec.Boxes) -> list[list[float]]:
    """For each box: its index, its left and right pixel, and the rows of its five numbers."""
    sides = np.add.outer(boxes.x, (-boxes.width / 2, boxes.width / 2))
    columns, rows = frame.pixels(sides, boxes.stats)
    rows = np.where(np.isnan(rows) & np.isfinite(boxes.stats), frame.rect.bottom + 4, rows)
    shapes = np.column_stack([np.arange(len(rows)), np.sort(columns), rows.clip(-1e5, 1e5)])
    return shapes[np.isfinite(shapes).all(axis=1)].tolist()


def _draw_boxes(sheet: Sheet, frame: Frame, boxes: spec.Boxes) -> None:
    ink = frame.palette(boxes.colour)
    for _, left, right, low, first, _, third, high in box_shapes(frame, boxes):
        middle, cap = (left + right) / 2, min((right - left) / 5, 12)
        body = Rect(left, min(first, third), right - left, abs(first - third))
        sheet.box(body, "", ink, *frame.palette.filling(boxes.colour, BAND_OPACITY))
        for end, edge in ((low, first), (high, third)):
            sheet.line((middle, end, middle, edge), ink)
            sheet.line((middle - cap, end, middle + cap, end), ink)


def _draw_box_outlines(sheet: Sheet, frame: Frame, boxes: spec.Boxes) -> None:
    """In ink and on top, since the points of a box's own colour would bury them."""
    ink = frame.palette(spec.Role.INK)
    for _, left, right, _, first, median, third, _ in box_shapes(frame, boxes):
        sheet.box(Rect(left, min(first, third), right - left, abs(first - third)), ink)
        sheet.line((left, median, right, median), ink, 1.8)


def _draw_rule(sheet: Sheet, frame: Frame, rule: spec.Rule) -> None:
    if (ends := rule_ends(frame, rule)) is None:
        return
    sheet.line(ends, frame.palette(rule.colour), 1.4 if rule.handle else 1.0, rule.dash)
    gap = sheet.lettering.line / 2 + 3
    y = ends[1] + (gap if rule.axis == "x" else -gap)
    fits = ends[2] + sheet.lettering.width(rule.label) + 9 < frame.rect.right
    x, align = (ends[2] + 3, LEFT) if fits else (ends[2] - 3, RIGHT)
    _caption(sheet, frame, x, y, rule.label, rule.colour, align)


def _draw_span(sheet: Sheet, frame: Frame, span: spec.Span, on_heatmap: bool) -> None:
    if (rect := span_rect(frame, span)) is None:
        return
    ink = frame.palette(span.colour)
    if span.y is not None and not on_heatmap and min(rect.width, rect.height) < 2:
        # There is no room for an inside, and a long recording has thousands of these.
        sheet.box(Rect(rect.left, rect.top, max(rect.width, 2), max(rect.height, 2)), fill=ink)
        return
    if span.y is not None:  # a rim keeps the box visible on any heatmap
        sheet.box(Rect(rect.left - 1, rect.top - 1, rect.width + 2, rect.height + 2), sheet.paper)
    edged = span.y is not None or span.handle or on_heatmap
    strength = 0.4 if span.handle else 3 if rect.width < 4 else 1
    sheet.box(rect, ink if edged else "", ink, SPAN_OPACITY * strength)


def name_rows(height: float, line: float) -> int:
    """How many rows the names of spans may take in a plot of this height."""
    return 2 if height > 12 * line else 1


def _name_span(sheet: Sheet, frame: Frame, span: spec.Span, on_heatmap: bool) -> None:
    """Names keep to the top, or stand above a box on a heatmap, so as not to hide the sound."""
    if (rect := span_rect(frame, span)) is None:
        return
    gap = sheet.lettering.line / 2 + 2
    y = rect.top + (-gap if on_heatmap else gap)
    steps = (0, -1) if on_heatmap else (0, 1)[: name_rows(frame.rect.height, sheet.lettering.line)]
    box = _caption(sheet, frame, rect.left, y, span.label, spec.Role.INK, LEFT, steps)
    if box and box.left <= rect.left < box.right - rect.width:  # it reaches over its neighbours
        ends = (rect.left, box.bottom, rect.right, box.bottom)
        sheet.line(ends, frame.palette(span.colour), 3)


def _caption(
    sheet: Sheet,
    frame: Frame,
    x: float,
    y: float,
    text: str,
    colour: spec.Colour,
    align: float,
    steps: tuple[int, ...] = _STEPS,
) -> Rect | None:
    """Write text near a pixel: inside the plot, and below any caption that is in its way."""
    if not text or len(frame.captions) >= MOST_CAPTIONS:
        return None
    rect, line = frame.rect, sheet.lettering.line
    lines = [sheet.lettering.shortened(each, rect.width - 8) for each in text.splitlines()]
    width, height = max(map(sheet.lettering.width, lines)) + 6, line * len(lines)
    left = max(min(x - align * width, rect.right - width - 1), rect.left + 1)
    top = max(min(y - height / 2, rect.bottom - height - 1), rect.top + 1)
    near = [other for other in frame.captions if left < other.right and other.left < left + width]
    for step in steps:
        box = Rect(left, top + step * line, width, height)
        inside = rect.top <= box.top and box.bottom <= rect.bottom
        if inside and not any(box.meets(other) for other in near):
            frame.captions.append(box)
            sheet.box(box, fill=sheet.paper, opacity=0.75)
            for row, each in enumerate(lines):
                sheet.text(left + 3, box.top + (row + 0.5) * line, each, frame.palette(colour))
            return box
    return None


def _draw_cell_texts(sheet: Sheet, frame: Frame, cells: spec.Cells) -> None:
    """Print in every cell, or in none if some text would not fit."""
    width, height = abs(frame.across(1) - frame.across(0)), abs(frame.down(1) - frame.down(0))
    line = sheet.lettering.line
    if height < 0.7 * line:
        return
    shown = [
        (row, column, lines)
        for row in _in_view(frame.y_range, len(cells.texts))
        for column in _in_view(frame.x_range, len(cells.texts[row]))
        if (lines := cells.texts[row][column].splitlines())
    ]
    if any(sheet.lettering.width(lines[0]) > width - 1 for *_, lines in shown):
        return
    limits, colours = bar_limits(cells.bar), frame.palette.map_name(cells.bar)
    for row, column, lines in shown:
        value = float(cells.values[row, column])
        ink = (
            frame.palette(spec.Role.MUTED) if math.isnan(value) else ink_on(value, limits, colours)
        )
        if len(lines) * line > height or max(map(sheet.lettering.width, lines)) > width:
            lines = lines[:1]
        for index, text in enumerate(lines):
            y = frame.down(row) + (index - (len(lines) - 1) / 2) * line
            sheet.text(frame.across(column), y, text, ink, CENTRE)


def _in_view(positions: Range, count: int) -> range:
    return range(max(round(positions[0]), 0), min(round(positions[1]) + 1, count))
