"""A user's notes and arrows."""

import cmath

from workbench.drawing.layout.frame import Frame
from workbench.drawing.layout.layout import colour_bar
from workbench.drawing.layout.sheet import CENTRE, Rect, Sheet
from workbench.drawing.spec import Note, Role

_BARB_PX, _BARB_TURN = 7, 0.42


def draw_note(sheet: Sheet, frame: Frame, note: Note) -> None:
    """Its text is kept inside the plot. A note that is wholly out of view is left out."""
    rect, line, ink = frame.rect, sheet.lettering.line, frame.palette(Role.INK)
    ends = [complex(*map(float, frame.pixels(*each))) for each in (note.at, note.to or note.at)]
    if not all(map(cmath.isfinite, ends)) or not any(rect.holds(e.real, e.imag, 1) for e in ends):
        return
    lines = sheet.lettering.wrapped(note.text, rect.width - 8)
    width, height = max(map(sheet.lettering.width, lines), default=-6) + 6, line * len(lines)
    left = max(min(ends[0].real - width / 2, rect.right - width - 1), rect.left + 1)
    top = max(min(ends[0].imag - height / 2, rect.bottom - height - 1), rect.top + 1)
    middle, tip = complex(left + width / 2, top + height / 2), ends[1]
    way = tip - middle
    covered = min(width / 2 / (abs(way.real) or 1e-9), height / 2 / (abs(way.imag) or 1e-9))
    if note.to and covered < 1 and way:
        barbs = (tip - way / abs(way) * cmath.rect(_BARB_PX, s * _BARB_TURN) for s in (-1, 1))
        strokes = [(e.real, e.imag, tip.real, tip.imag) for e in (middle + covered * way, *barbs)]
        rim = [(sheet.paper, 3.0)] if colour_bar(frame.plot) else []
        for colour, thickness in (*rim, (ink, 1.1)):
            for stroke in strokes:
                sheet.line(stroke, colour, thickness)
    if lines:
        sheet.box(Rect(left, top, width, height), fill=sheet.paper, opacity=0.85)
    for row, text in enumerate(lines):
        sheet.text(middle.real, top + (row + 0.5) * line, text, ink, CENTRE)
