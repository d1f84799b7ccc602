"""A report as A4 pages, with vector figures."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from pypdf import PageObject, PdfReader
from reportlab.lib.pagesizes import A4, landscape
from reportlab.lib.units import mm

from workbench.core.progress import Progress
from workbench.core.table import Table
from workbench.drawing.spec import Figure
from workbench.report.drawings import drawing, page_wide
from workbench.report.fonts import Fonts
from workbench.report.outline import PROGRAM, Outline, Section
from workbench.report.pdf_cover import HEADING, TITLE, draw_facts, draw_last_pages, draw_title_block
from workbench.report.pdf_sheets import Sheets, Style
from workbench.report.pdf_tables import CELL, PLACED_CELL, Cells, draw_row, row_height, table_parts
from workbench.report.tables import (
    ACCENT,
    MUTED,
    RULE,
    TINT,
    Part,
    first_rows,
)

MOST_ROWS = 200
_LABEL, _PAGE_HEADING, _NAME = Style(9.5, bold=True), Style(15, ACCENT, True), Style(9, bold=True)
_BODY, _NOTE, _BASIS = Style(9), Style(7.5, MUTED), Style(6.5, MUTED)
_GAP, _PLACED_GAP, _INDENT = 18.0, 6.0, 21 * mm
_LEAST_SQUEEZE = 0.75
_PLACED_SCALES = (0.7, 1.2)  # how far the figures of a composed page shrink and grow


def pdf_bytes(outline: Outline, progress: Progress) -> bytes:
    """The slide preset turns the pages on their side."""
    return paginated(outline, progress)[0]


def paginated(outline: Outline, progress: Progress) -> tuple[bytes, list[float]]:
    """The file, and where each section starts, counted in pages."""
    sections = [_shortened(each) for each in (*outline.sections, *outline.appendix)]
    size = landscape(A4) if outline.preset == "slide" else A4
    fonts = Fonts(_texts(outline, sections), progress)
    cover, starts, scale = outline.cover, [], 1.0
    footer = " · ".join(filter(None, (outline.title, cover.reference if cover else "")))
    sheets = Sheets(size, fonts, footer, outline.preset == "greyscale")
    if cover:
        draw_title_block(sheets, outline.title, cover)
    else:
        _front(sheets, outline)
    for at, section in enumerate(progress.each(sections, "Laying out")):
        placing, marked = section.placing, len(sheets.bookmarks)
        if cover and at == len(outline.sections):
            draw_last_pages(sheets, outline, cover)
        if placing and placing.new_page and at:
            sheets.new_page()
        if placing and (placing.new_page or not at):
            scale = _scale(sheets, sections[at:])
        if not section.is_for("pages"):
            starts.append(sheets.page + 1 - sheets.y / size[1])
            continue
        if isinstance(section.shown, Figure):
            _figure(sheets, section, section.shown, outline.preset, scale, progress)
        elif section.shown:
            _table(sheets, section, section.shown)
        else:
            _open(sheets, section, 0)
        sheets.paragraph(section.note, _NOTE, 1)
        sheets.paragraph(section.basis, _BASIS)
        sheets.y -= _PLACED_GAP if placing else _GAP
        _, page, y = sheets.bookmarks[-1]
        starts.append(page + 1 - y / size[1])
        if placing and section.shown:  # those of pages are enough
            del sheets.bookmarks[marked + placing.new_page :]
    if cover and not outline.appendix:
        draw_last_pages(sheets, outline, cover)
    metadata = {"/Title": outline.title, "/Author": outline.author, "/Creator": PROGRAM}
    return sheets.finished(metadata), starts


def _scale(sheets: Sheets, sections: Sequence[Section]) -> float:
    """What to multiply the heights of figures by, so that the first section's page holds them."""
    rest = takewhile(lambda each: each.placing and not each.placing.new_page, sections[1:])
    fixed = wanted = 0.0
    for each in filter(lambda each: each.is_for("pages"), (sections[0], *rest)):
        fixed += _above(sheets, each) + _below(sheets, each) + _PLACED_GAP + 3
        if isinstance(each.shown, Table):
            rows = (row for _, part in _parts(sheets, each, each.shown) for row in part)
            fixed += sum(map(row_height, rows)) + 5
        elif each.shown and each.placing and _is_rigid(each.shown):
            fixed += (each.placing.height_mm or 0) * mm
        elif each.shown and each.placing:
            wanted += (each.placing.height_mm or 0) * mm
    scale = (sheets.left - fixed - 4) / (wanted or 1)
    return min(scale, _PLACED_SCALES[1]) if scale >= _PLACED_SCALES[0] else 1.0


def _is_rigid(figure: Figure) -> bool:
    """A lower figure would lose the names of its rows."""
    return any(plot.y.categories for plot in figure.plots)


def _shortened(section: Section) -> Section:
    if not isinstance(section.shown, Table):
        return section
    table, cut = first_rows(section.shown, MOST_ROWS)
    return replace(section, shown=table, note=f"{cut} {section.note}".strip())


def _texts(outline: Outline, sections: list[Section]) -> Iterator[str]:
    yield from (outline.title, outline.byline, *(value for _, value in outline.facts))
    if cover := outline.cover:
        yield from (text for field in cover.fields for text in field)
        yield from (each.caption for each in cover.photos)
        yield from (each.role + each.name for each in cover.sign_off)
    for each in sections:
        yield from (each.title, each.caption, each.note, each.basis)
        if isinstance(each.shown, Table):
            yield from (column.heading for column in each.shown.columns)
            yield from (cell for row in each.shown.rows for cell in row if isinstance(cell, str))


def _front(sheets: Sheets, outline: Outline) -> None:
    sheets.paragraph(outline.title, TITLE, 2)
    sheets.paragraph(outline.byline, replace(_BODY, colour=MUTED), 6)
    sheets.band(sheets.y, 1.5, ACCENT)
    sheets.y -= 9
    draw_facts(sheets, outline)
    sheets.band(sheets.y - 4, 0.4, RULE)
    sheets.y -= _GAP + 4


def _height(sheets: Sheets, text: str, style: Style, after: float, indent: float = 0) -> float:
    return len(sheets.lines(text, style, sheets.width - indent)) * style.leading + after * bool(
        text
    )


def _heading_style(section: Section) -> Style:
    if section.placing and section.placing.new_page:
        return _PAGE_HEADING
    return _LABEL if section.number or (section.placing and section.shown) else HEADING


def _above(sheets: Sheets, section: Section) -> float:
    """The height of the heading and the caption."""
    texts = (_height(sheets, text, _BODY, 4, _INDENT * bool(n)) for n, text in section.paragraphs)
    return _height(sheets, section.heading, _heading_style(section), 3) + sum(texts)


def _below(sheets: Sheets, section: Section) -> float:
    return _height(sheets, section.note, _NOTE, 1) + _height(sheets, section.basis, _BASIS, 7)


def _open(sheets: Sheets, section: Section, following: float) -> None:
    """The heading and the caption, on one page with what follows them."""
    sheets.need(min(_above(sheets, section), sheets.height / 3) + following)
    sheets.bookmarks.append((section.heading or "Text", sheets.page, sheets.y))
    sheets.paragraph(section.heading, _heading_style(section), 3)
    for name, text in section.paragraphs:
        if name:
            sheets.named(name, text, _BODY, _NAME, _INDENT)
            sheets.y -= 4
        else:
            sheets.paragraph(text, _BODY, 4)


def _figure(
    sheets: Sheets, section: Section, figure: Figure, preset: str, scale: float, progress: Progress
) -> None:
    def drawn(height_mm: float | None = None) -> PageObject:
        own_mm = figure.edits and figure.edits.width_mm
        width_mm = min(own_mm, sheets.width / mm) if own_mm else None
        content = drawing(figure, "pdf", preset, progress, width_mm, height_mm)
        return PdfReader(io.BytesIO(content)).pages[0]

    above, below = _above(sheets, section), _below(sheets, section)
    room = max(sheets.height - above - below - 14, 0.6 * sheets.height)
    left = sheets.left - above - below - 14
    if section.placing and section.placing.height_mm:
        preset = page_wide(preset)
        page = drawn(max(int(section.placing.height_mm * (1 if _is_rigid(figure) else scale)), 30))
    else:
        height = (page := drawn()).mediabox.height
        if _LEAST_SQUEEZE * height < left < height and preset != "slide":
            page = drawn(max(left // mm, 30))  # better a little lower than half a page left empty
        elif height > room:
            page = drawn(room // mm)
    _open(sheets, section, float(page.mediabox.height) + below)
    sheets.figure(page)
    sheets.y -= 3


def _parts(sheets: Sheets, section: Section, table: Table) -> list[tuple[Part, list[Cells]]]:
    return table_parts(sheets, table, PLACED_CELL if section.placing else CELL)


def _table(sheets: Sheets, section: Section, table: Table) -> None:
    below = _below(sheets, section)
    for place, (part, (head, *rows)) in enumerate(_parts(sheets, section, table)):
        whole = sum(map(row_height, [head, *rows])) + below
        # A short table stays in one piece, and a long one leaves no lone row behind.
        start = whole if whole < sheets.height / 3 else sum(map(row_height, [head, *rows[:3]]))
        if place:
            sheets.need(start)
        else:
            _open(sheets, section, start)
        draw_row(sheets, part, head, TINT)
        for row in rows:
            needed = row_height(row) + (below if row is rows[-1] else 0)
            if not sheets.fits(needed):
                sheets.need(needed)
                sheets.paragraph(f"{section.number or section.title}, continued", _NOTE, 3)
                draw_row(sheets, part, head, TINT)
            draw_row(sheets, part, row)
        sheets.y -= 5
