"""A report's tables in full, as a workbook or as CSV."""

import io
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

import xlsxwriter

from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.core.table import Cell, Column, Table
from workbench.report.outline import Outline, Section
from workbench.report.tables import ACCENT, MUTED, TINT

_MOST_ROWS, _MOST_COLUMNS = 1_048_570, 16_384  # Excel's, less the lines above a table
_WIDEST = 70  # characters in a column
_FIXED = re.compile(r"(\+?),?\.(\d+)([f%])")


def _tables(outline: Outline) -> list[tuple[Section, Table]]:
    about = Section("", "About", "", outline.facts_table, outline.byline)
    sections = (*_summary(outline), *outline.sections, about, *outline.appendix)
    sections = tuple(each for each in sections if each.is_for("sheets"))
    return [(each, each.shown) for each in sections if isinstance(each.shown, Table)]


def _summary(outline: Outline) -> list[Section]:
    """The title block, and the text that a report with a template starts with."""
    if outline.cover is None:
        return []
    rows = list(outline.cover.fields)
    for each in takewhile(lambda each: each.shown is None, outline.sections):
        rows += [(name or each.title, text) for name, text in each.paragraphs if text]
    rows += [(each.role, each.name) for each in outline.cover.sign_off]
    return [Section("", "Summary", "", Table("", (Column("Report"), Column(outline.title)), rows))]


def _words(section: Section) -> list[str]:
    return list(filter(None, (section.heading, section.caption, section.note, section.basis)))


def stacked(outline: Outline) -> Table:
    """For CSV: the tables one under another, each below its heading and above an empty line."""
    rows: list[Sequence[Cell]] = [()]
    for section, table in _tables(outline):
        rows += [[line] for line in _words(section)]
        rows += [[column.heading for column in table.columns], *table.rows, ()]
    return Table("", [Column(outline.title)], rows)


def latex_bytes(outline: Outline, progress: Progress) -> bytes:
    """Each table under its title and caption, to be taken into a paper."""
    tables = [
        replace(each.shown, title=". ".join(filter(None, (each.title, each.caption))))
        for each in outline.sections
        if isinstance(each.shown, Table) and each.is_for("pages")
    ]
    if not tables:
        raise InputError("The report has no tables. Add one, or choose another format.")
    facts = "".join(f"% {name}: {' '.join(value.split())}\n" for name, value in outline.facts)
    return (facts + "\n".join(table.to_latex() for table in tables)).encode(errors="replace")


def xlsx_bytes(outline: Outline, progress: Progress) -> bytes:
    """A sheet for each table. Numbers are numbers at full precision, and text is only text."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"title": outline.title, "author": outline.author})
        for section, table in progress.each(_tables(outline), "Writing"):
            if len(table.rows) > _MOST_ROWS or len(table.columns) > _MOST_COLUMNS:
                raise InputError(f"{section.heading}: is too large for Excel. Export it as CSV.")
            name = re.sub(r"[\[\]:*?/\\\n]", " ", section.heading)[:31].strip("' ")
            taken = {sheet.name.casefold() for sheet in book.worksheets()}
            sheet = book.add_worksheet(None if name.casefold() in taken else name)
            _fill(book, sheet, _words(section), table, progress)
    return content.getvalue()


def _fill(book: Any, sheet: Any, words: list[str], table: Table, progress: Progress) -> None:
    title = book.add_format({"bold": True, "font_size": 13, "font_color": ACCENT})
    note = book.add_format({"font_color": MUTED})
    wrapping = book.add_format({"text_wrap": True})
    head = {"bold": True, "bg_color": TINT, "bottom": 1}
    for row, line in enumerate(words):
        sheet.write_string(row, 0, line, note if row else title)
    top = len(words) + 1
    for index, column in enumerate(table.columns):
        progress.check()
        cells = [row[index] for row in table.rows]
        numbers = book.add_format({"num_format": _excel_format(column.number_format)})
        sheet.write_string(top, index, column.heading, book.add_format(head))
        for row, cell in enumerate(cells, top + 1):
            if isinstance(cell, float) and math.isfinite(cell):
                sheet.write_number(row, index, cell, numbers)
            elif isinstance(cell, int):
                sheet.write_number(row, index, cell)
            elif text := column.show(cell):
                sheet.write_string(row, index, text, wrapping if len(text) > _WIDEST else None)
        longest = max(map(len, [column.heading + "  ", *map(column.show, cells[:500])]))
        sheet.set_column(index, index, min(max(longest + 2, 9), _WIDEST))
    sheet.freeze_panes(top + 1, 0)
    if len(table.rows) > 10:
        sheet.autofilter(top, 0, top + len(table.rows), len(table.columns) - 1)


def _excel_format(number_format: str) -> str:
    if not (found := _FIXED.fullmatch(number_format)):
        return "General"
    sign, decimals, kind = found.groups()
    digits = f"0.{'0' * int(decimals)}".rstrip(".") + ("%" if kind == "%" else "")
    return f"+{digits};-{digits};{digits}" if sign else digits
