"""Legends, which sit above the data and never on it."""

from collections.abc import Sequence

from workbench.drawing import spec
from workbench.drawing.layout.layout import FILL_OPACITY, SYMBOL_PX, Keyed
from workbench.drawing.layout.sheet import Lettering, Rect, Sheet
from workbench.drawing.palette import Palette

_KEY_PX = 26
_GAP_PX = 14


class Legend:
    """Entries flowed into rows of a given width. Those that do not fit are counted."""

    def __init__(self, marks: Sequence[Keyed], lettering: Lettering, width: float) -> None:
        self._entries: list[tuple[float, int, str, Keyed | None]] = []
        x, row = 0.0, 0
        pitch = _column_pitch([_KEY_PX + lettering.width(mark.label) for mark in marks], width)
        for index, mark in enumerate(marks):
            text = mark.label
            if lettering.width(text) > width - _KEY_PX and text.endswith("%)"):
                text = text.rsplit(" (", 1)[0]  # an interval matters less than its figure
            text = lettering.shortened(text, width - _KEY_PX)
            needed = _KEY_PX + lettering.width(text)
            if x and x + needed > width:
                x, row = 0.0, row + 1
            if row == lettering.most_legend_rows:
                x, row, *_ = self._entries.pop()
                self._entries.append((x, row, f"+{len(marks) - index + 1} more", None))
                break
            self._entries.append((x, row, text, mark))
            x += pitch or needed + _GAP_PX
        self.height = (row + 1) * lettering.line + 4 if marks else 0

    def draw(self, sheet: Sheet, left: float, top: float, palette: Palette) -> None:
        """Draw with the top left corner at a point."""
        for x, row, text, mark in self._entries:
            y = top + (row + 0.5) * sheet.lettering.line
            if mark is None:
                sheet.text(left + x, y, text, palette(spec.Role.MUTED))
            else:
                _draw_key(sheet, left + x, y, mark, palette)
                sheet.text(left + x + _KEY_PX, y, text, palette(spec.Role.INK))


def _column_pitch(widths: Sequence[float], room: float) -> float:
    """The spacing that lines several rows up in columns, or 0 if that would cost another row."""
    pitch = max(widths, default=0) + _GAP_PX

    def rows(steps: Sequence[float]) -> int:
        x, count = 0.0, 1
        for width, step in zip(widths, steps, strict=True):
            if x and x + width > room:
                x, count = 0.0, count + 1
            x += step
        return count

    flowed = rows([width + _GAP_PX for width in widths])
    if (flowed, len(widths)) == (3, 4):  # one pair among single entries would look ragged
        return room
    return pitch if 1 < flowed == rows([pitch] * len(widths)) else 0


def _draw_key(sheet: Sheet, x: float, y: float, mark: Keyed, palette: Palette) -> None:
    colour = palette(mark.colour)
    if isinstance(mark, spec.Points):
        sheet.symbol(x + 14, y, mark.symbol, colour)
    elif isinstance(mark, spec.Line) and not mark.filled:
        sheet.line((x, y, x + 21, y), colour, 1.8 if mark.dash == "solid" else 1.2, mark.dash)
        if mark.symbol:
            sheet.symbol(x + 10.5, y, mark.symbol, colour, SYMBOL_PX)
    else:
        is_band = isinstance(mark, spec.Band)
        filling = (FILL_OPACITY, "") if is_band else palette.filling(mark.colour, FILL_OPACITY)
        sheet.box(Rect(x + 6, y - 4.5, 15, 9), colour, colour, *filling)
