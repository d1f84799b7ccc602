"""A report as A4 pages, with vector figures."""

import io
from collections.abc import Iterator
from dataclasses import replace

from pypdf import PageObject, PdfReader
from reportlab.lib.pagesizes import A4, landscape
from reportlab.lib.units import mm

from workbench.core.progress import Progress
from workbench.core.table import Table
from workbench.drawing.spec import Figure
from workbench.report.drawings import drawing
from workbench.report.fonts import Fonts
from workbench.report.outline import PROGRAM, Outline, Section
from workbench.report.pdf_sheets import Sheets, Style
from workbench.report.tables import (
    ACCENT,
    MUTED,
    RULE,
    TINT,
    VERDICT_COLOURS,
    Part,
    first_rows,
    fitted,
)

MOST_ROWS = 200
_TITLE, _HEADING, _LABEL = Style(20, bold=True), Style(12, ACCENT, True), Style(9.5, bold=True)
_BODY, _NOTE, _BASIS = Style(9), Style(7.5, MUTED), Style(6.5, MUTED)
_CELL, _HEAD = Style(7), Style(7, bold=True)
_GAP, _PAD, _CELL_PAD = 18.0, 4.0, 2.2
_MOST_CELL_LINES = 20
_LEAST_SQUEEZE = 0.75


def pdf_bytes(outline: Outline, progress: Progress) -> bytes:
    """The slide preset turns the pages on their side."""
    return paginated(outline, progress)[0]


def paginated(outline: Outline, progress: Progress) -> tuple[bytes, list[float]]:
    """The file, and where each section starts, counted in pages."""
    sections = [_shortened(each) for each in (*outline.sections, *outline.appendix)]
    size = landscape(A4) if outline.preset == "slide" else A4
    fonts = Fonts(_texts(outline, sections), progress)
    sheets = Sheets(size, fonts, outline.title, outline.preset == "greyscale")
    _front(sheets, outline)
    for section in progress.each(sections, "Laying out"):
        if isinstance(section.shown, Figure):
            _figure(sheets, section, section.shown, outline.preset, progress)
        elif section.shown:
            _table(sheets, section, section.shown)
        else:
            _open(sheets, section, 0)
        sheets.paragraph(section.note, _NOTE, 1)
        sheets.paragraph(section.basis, _BASIS)
        sheets.y -= _GAP
    metadata = {"/Title": outline.title, "/Author": outline.author, "/Creator": PROGRAM}
    return sheets.finished(metadata), [page + 1 - y / size[1] for _, page, y in sheets.bookmarks]


def _shortened(section: Section) -> Section:
    if not isinstance(section.shown, Table):
        return section
    table, cut = first_rows(section.shown, MOST_ROWS)
    return replace(section, shown=table, note=f"{cut} {section.note}".strip())


def _texts(outline: Outline, sections: list[Section]) -> Iterator[str]:
    yield from (outline.title, outline.byline, *(value for _, value in outline.facts))
    for each in sections:
        yield from (each.title, each.caption, each.note, each.basis)
        if isinstance(each.shown, Table):
            yield from (column.heading for column in each.shown.columns)
            yield from (cell for row in each.shown.rows for cell in row if isinstance(cell, str))


def _front(sheets: Sheets, outline: Outline) -> None:
    sheets.paragraph(outline.title, _TITLE, 2)
    sheets.paragraph(outline.byline, replace(_BODY, colour=MUTED), 6)
    sheets.band(sheets.y, 1.5, ACCENT)
    sheets.y -= 9
    style, indent = Style(8), 24 * mm
    for name, value in outline.facts:
        sheets.write(name, 0, sheets.y, replace(style, colour=MUTED))
        for line in sheets.lines(value, style, sheets.width - indent):
            sheets.need(style.leading)
            sheets.write(line, indent, sheets.y, style)
            sheets.y -= style.leading
        sheets.y -= 2
    sheets.band(sheets.y - 4, 0.4, RULE)
    sheets.y -= _GAP + 4


def _height(sheets: Sheets, *texts: tuple[str, Style]) -> float:
    return sum(len(sheets.lines(text, style)) * style.leading + 4 for text, style in texts)


def _open(sheets: Sheets, section: Section, following: float) -> None:
    """The heading and the caption, on one page with what follows them."""
    style = _LABEL if section.number else _HEADING
    above = _height(sheets, (section.heading, style), (section.caption, _BODY))
    sheets.need(min(above, sheets.height / 3) + following)
    sheets.bookmarks.append((section.heading or "Text", sheets.page, sheets.y))
    sheets.paragraph(section.heading, style, 3)
    for paragraph in section.caption.split("\n"):
        sheets.paragraph(paragraph, _BODY, 4)


def _figure(
    sheets: Sheets, section: Section, figure: Figure, preset: str, progress: Progress
) -> None:
    def drawn(height_mm: float | None = None) -> PageObject:
        content = drawing(figure, "pdf", preset, progress, height_mm=height_mm)
        return PdfReader(io.BytesIO(content)).pages[0]

    above = _height(sheets, (section.heading, _LABEL), (section.caption, _BODY))
    below = _height(sheets, (section.note, _NOTE), (section.basis, _BASIS))
    room = max(sheets.height - above - below - 6, 0.6 * sheets.height)
    page = drawn()
    left = sheets.left - above - below - 6
    if _LEAST_SQUEEZE * page.mediabox.height < left < page.mediabox.height and preset != "slide":
        page = drawn(max(left // mm, 30))  # better a little lower than half a page left empty
    elif page.mediabox.height > room:
        page = drawn(room // mm)
    _open(sheets, section, float(page.mediabox.height) + below)
    sheets.figure(page)
    sheets.y -= 3


def _table(sheets: Sheets, section: Section, table: Table) -> None:
    def measure(text: str) -> float:
        bold = text in VERDICT_COLOURS or any(text in each.heading for each in table.columns)
        return sheets.fonts.width(text, _CELL.size, bold) + 2 * _PAD + 0.5

    below = _height(sheets, (section.note, _NOTE), (section.basis, _BASIS))
    for place, part in enumerate(fitted(table, sheets.width, measure)):
        head, *rows = [_cells(sheets, part, index) for index in range(len(part.rows))]
        whole = sum(map(_row_height, [head, *rows])) + below
        # A short table stays in one piece, and a long one leaves no lone row behind.
        start = whole if whole < sheets.height / 3 else sum(map(_row_height, [head, *rows[:3]]))
        if place:
            sheets.need(start)
        else:
            _open(sheets, section, start)
        _row(sheets, part, head, TINT)
        for row in rows:
            needed = _row_height(row) + (below if row is rows[-1] else 0)
            if not sheets.fits(needed):
                sheets.need(needed)
                sheets.paragraph(f"{section.number or section.title}, continued", _NOTE, 3)
                _row(sheets, part, head, TINT)
            _row(sheets, part, row)
        sheets.y -= 5


_Cells = list[tuple[list[str], Style]]


def _cells(sheets: Sheets, part: Part, index: int) -> _Cells:
    cells = []
    for text, width in zip(part.rows[index], part.widths, strict=True):
        style = _CELL if index else _HEAD
        if text in VERDICT_COLOURS:
            style = replace(_HEAD, colour=VERDICT_COLOURS[text])
        lines = sheets.lines(text, style, width - 2 * _PAD)
        if len(lines) > _MOST_CELL_LINES:
            lines[_MOST_CELL_LINES - 1 :] = ["…"]
        cells.append((lines, style))
    return cells


def _row_height(cells: _Cells) -> float:
    return max(1, *(len(lines) for lines, _ in cells)) * _CELL.leading + 2 * _CELL_PAD


def _row(sheets: Sheets, part: Part, cells: _Cells, tint: str = "") -> None:
    height, left = _row_height(cells), 0.0
    if tint:
        sheets.band(sheets.y, height, tint)
    for index, (lines, style) in enumerate(cells):
        width, numeric = part.widths[index], part.numeric[index]
        x = left + (width - _PAD if numeric else _PAD + part.indents[index])
        for place, line in enumerate(lines):
            sheets.write(line, x, sheets.y - _CELL_PAD - place * style.leading, style, numeric)
        left += width
    sheets.y -= height
    sheets.band(sheets.y, 0.3, RULE)
