"""The rows of a table on a PDF's page."""

from dataclasses import replace

from workbench.core.table import Table
from workbench.report.pdf_sheets import Sheets, Style
from workbench.report.tables import RULE, VERDICT_COLOURS, Part, fitted

CELL, PLACED_CELL = Style(7), Style(7.8)
_PAD, _CELL_PAD = 4.0, 2.2
_MOST_CELL_LINES = 20

Cells = list[tuple[list[str], Style]]


def table_parts(sheets: Sheets, table: Table, style: Style) -> list[tuple[Part, list[Cells]]]:
    """The parts that fit across the page, each with the lines of its cells by row."""

    def measure(text: str) -> float:
        bold = text in VERDICT_COLOURS or any(text in each.heading for each in table.columns)
        return sheets.fonts.width(text, style.size, bold) + 2 * _PAD + 0.5

    return [
        (part, [_cells(sheets, part, index, style) for index in range(len(part.rows))])
        for part in fitted(table, sheets.width, measure)
    ]


def _cells(sheets: Sheets, part: Part, index: int, plain: Style) -> Cells:
    cells = []
    for text, width in zip(part.rows[index], part.widths, strict=True):
        style = replace(plain, bold=not index)
        if text in VERDICT_COLOURS:
            style = Style(plain.size, VERDICT_COLOURS[text], True)
        lines = sheets.lines(text, style, width - 2 * _PAD)
        if len(lines) > _MOST_CELL_LINES:
            lines[_MOST_CELL_LINES - 1 :] = ["…"]
        cells.append((lines, style))
    return cells


def row_height(cells: Cells) -> float:
    return max(1, *(len(lines) for lines, _ in cells)) * cells[0][1].leading + 2 * _CELL_PAD


def draw_row(sheets: Sheets, part: Part, cells: Cells, tint: str = "") -> None:
    height, left = row_height(cells), 0.0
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
