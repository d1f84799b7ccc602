"""The one reader of delimited text: manifests, score lists, label tables and signals."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core.cells import clean, heading_key, is_number, parse_number
from workbench.core.errors import InputError
from workbench.core.plain_column import WIDEST, PlainColumn
from workbench.core.progress import SILENT, Progress
from workbench.core.sheet import Sheet
from workbench.core.text import read_noting
from workbench.core.units import is_unit
from workbench.core.workbook import is_workbook, sheet_texts

__all__ = ["Sheet", "heading_key", "parse_number", "parse_parts", "parse_table", "read_table"]

SEPARATORS = "\t;,| "  # the earlier wins a tie, so that `1,5;2,5` has decimal commas
HEAD_LINES = 200  # how far down the header may be
MAX_COLUMNS = 2000
MAX_PADDED_CELLS = 10_000_000  # that are added to fill short rows
PART_CHARACTERS = 1 << 21

_COMMENTS = ("# ", "```")
_TOTALS = {"total", "totals", "grand_total", "sum", "summe", "gesamt", "合计", "合計"}

Required = Collection[str | tuple[str, ...]]  # headings, each with its other spellings if any


def read_table(
    path: str | Path,
    required: Required = (),
    headless: bool = False,
    encoding: str = "",
    progress: Progress = SILENT,
) -> Sheet:
    """The table under the first line that has all the `required` headings.

    With `headless`, a file that has no such line is read from its first row of numbers, and the
    header is whatever stands above that row, if anything. A code page that had to be guessed is
    named in a warning.
    """
    if is_workbook(path := Path(path)):
        return _read_workbook(path, required, headless)
    return parse_table(path, read_noting(path, encoding, progress), required, headless)


def _read_workbook(path: Path, required: Required, headless: bool) -> Sheet:
    """The first sheet that has the headings, or else the first of all."""
    first = ""
    for text in sheet_texts(path):
        if _by_headings(path, _head(text), "\t", required) is not None:
            return parse_table(path, text, required, separators="\t")
        first = first or text
    return parse_table(path, first, required, headless, "\t")


def parse_table(
    path: Path,
    text: str,
    required: Required = (),
    headless: bool = False,
    separators: str = SEPARATORS,
) -> Sheet:
    """What `read_table` gives, from text that has been read."""
    return _whole(_layout(path, text, required, headless, separators), text)


def parse_words(path: Path, text: str, heading: tuple[str, ...]) -> Sheet:
    """A list that may hold no number. It has a header only if a line has that heading."""
    layout = _by_headings(path, _head(text)[:5], SEPARATORS, [heading])
    if layout is not None:
        return _whole(layout, text)
    head = [line for line in _head(text) if line.strip()]
    widths = {each: Counter(len(_split_line(line, each)) for line in head) for each in SEPARATORS}
    rows = [(n, each, width) for each in widths for width, n in widths[each].items() if width > 1]
    _, separator, width = max(rows, key=lambda each: each[0], default=(0, ",", 1))
    above = takewhile(lambda line: len(_split_line(line, separator)) != width, _head(text))
    return _whole(Sheet(path, ("",) * width, above=tuple(above), separator=separator), text)


def _whole(layout: Sheet, text: str) -> Sheet:
    plain = _split_plain(layout, text[_length_above(layout) :], len(layout.above) + 1)
    parts = [plain] if plain else list(_parts(layout, text))
    sheet = parts[0]
    if len(parts) > 1:
        columns = [list(chain(*each)) for each in zip(*(p.columns for p in parts), strict=True)]
        sheet = replace(sheet, columns=columns, lines=list(chain(*(p.lines for p in parts))))
    if len(sheet) and heading_key(sheet.columns[0][-1]) in _TOTALS:
        return sheet.sliced(slice(-1))
    return sheet


def parse_parts(
    path: Path, text: str, required: Required = (), headless: bool = False
) -> Iterator[Sheet]:
    """What `read_table` gives, from text and in parts of a few megabytes. There is at least one."""
    yield from _parts(_layout(path, text, required, headless, SEPARATORS), text)


def _head(text: str) -> list[str]:
    return text[:PART_CHARACTERS].split("\n", HEAD_LINES)[:HEAD_LINES]


def _layout(path: Path, text: str, required: Required, headless: bool, separators: str) -> Sheet:
    """An empty sheet with the table's header and separator."""
    if not text or text.isspace():
        raise InputError(f"{path}: is empty. Save or export it again.")
    head = _head(text)
    stated = re.match(r'"?sep=([^"])', head[0], re.IGNORECASE)
    separators = stated[1] if stated else separators
    layout = _by_headings(path, head, separators, required) if required else None
    if layout is None and headless:
        layout = _by_numbers(path, head, separators)
    if layout is None:
        wanted = " and ".join(repr(each if isinstance(each, str) else each[0]) for each in required)
        raise InputError(
            f"{path}: has no header naming {wanted}. Put the column names above the first row."
            if required
            else f"{path}: holds no table of numbers. Check that it is the right file."
        )
    if len(layout.header) > MAX_COLUMNS:
        raise InputError(f"{path}: has over {MAX_COLUMNS} columns. Put one record on each line.")
    return layout


def _length_above(layout: Sheet) -> int:
    return sum(len(each) + 1 for each in layout.above)


def _parts(layout: Sheet, text: str) -> Iterator[Sheet]:
    start, line = _length_above(layout), len(layout.above) + 1
    while True:
        stop = text.find("\n", start + PART_CHARACTERS) + 1 or len(text)
        if text.count('"', start, stop) % 2:  # a quoted cell may go on past this line
            stop = len(text)
        part = text[start:stop]
        yield _split_plain(layout, part, line) or _parse_rows(layout, part, line)
        if stop >= len(text):
            return
        start, line = stop, line + text.count("\n", start, stop)


def _split_line(line: str, separator: str) -> list[str]:
    line = line.removeprefix("# ") if separator == " " else line  # as numpy writes a header
    try:
        return [clean(cell) for cell in next(_reader(line, separator), [])[: MAX_COLUMNS + 1]]
    except csv.Error:
        return []


def _reader(text: str, separator: str) -> Any:
    if separator == " ":
        text = "\n".join(line.strip() for line in text.replace("\t", " ").split("\n"))
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _by_headings(path: Path, head: list[str], separators: str, required: Required) -> Sheet | None:
    """An empty sheet laid out by the line that has the required headings."""
    wanted = [set(map(heading_key, [each] if isinstance(each, str) else each)) for each in required]
    # Spaces come last because a title such as "Test file list" would pass for a header.
    for group in (separators.replace(" ", ""), " " if " " in separators else ""):
        for index, line in enumerate(head):
            found = [(_split_line(line, separator), separator) for separator in group]
            found = [f for f in found if all(w & set(map(heading_key, f[0])) for w in wanted)]
            if not found:
                continue
            cells, separator = max(found, key=lambda each: len(each[0]))
            after = "".join(head[index + 1 : index + 2])
            below = [] if after.count('"') % 2 else _split_line(after, separator)
            units = tuple(below) if len(cells) > 1 and _are_units(below) else ()
            above = tuple(head[: index + 1 + bool(units)])
            return Sheet(path, tuple(cells), above=above, separator=separator, units=units)
    return None


def _are_units(row: list[str]) -> bool:
    return any(row) and all(re.fullmatch(r"|-|\[.*\]", cell) or is_unit(cell) for cell in row)


def _by_numbers(path: Path, head: list[str], separators: str) -> Sheet | None:
    """An empty sheet laid out by the separator that gives the most rows of numbers alike."""
    best, layout = (0, 0), None
    for separator in "," if "," in separators and _are_whole_numbers(path, head) else separators:
        rows = [_split_line(line, separator) for line in head]
        shapes = [tuple(map(is_number, row)) for row in rows]
        for shape, count in Counter(filter(any, shapes)).most_common(1):
            first = shapes.index(shape)
            filled = sum(map(bool, rows[first]))
            while first and _could_be(rows[first - 1], shape):
                first -= 1
            if (score := (count, round(sum(shape) / filled))) > best:
                header, units = _header_in(rows[:first], filled)
                header = (*header, *[""] * len(shape))[: len(shape)]
                best = score
                layout = Sheet(path, header, (), (), tuple(head[:first]), separator, units)
    return layout


def _are_whole_numbers(path: Path, head: list[str]) -> bool:
    """Whether lines such as `1,25` are two cells. A line such as `1,05` shows a decimal comma."""
    bare = [line for line in head if re.fullmatch(r" *-?\d+(,-?\d+)++ *", line)]
    if len(bare) <= len(head) // 3:
        return False
    decimal = next((line for line in bare if re.search(r",0\d", line)), "")
    if decimal.count(",") > 1:
        raise InputError(
            f"{path}, line {head.index(decimal) + 1}: in {decimal[:40]!r} commas are both decimal "
            "marks and separators. Save it with decimal points, or with semicolons."
        )
    return not decimal


def _could_be(row: list[str], shape: tuple[bool, ...]) -> bool:
    """Whether a row is one of those of this shape, though with a gap or a mistyped number."""
    cells = [cell for cell, numeric in zip(row, shape, strict=False) if numeric]
    words = [cell for cell in cells if parse_number(cell) is None]
    mistyped = all(re.search(r"^#[A-Z]{3}|\d[.,]\d", word) for word in words)
    return len(row) == len(shape) and mistyped and (not words or any(map(is_number, cells)))


def _is_setting(row: list[str]) -> bool:
    if len(row) == 1:
        return bool(re.search(r"[:= ]\d{3}|[:=] ?\d", row[0]))
    return any(is_number(cell) and len(cell) > 2 for cell in row)


def _header_in(rows: list[list[str]], filled: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The header and the row of units, of the rows above a table with `filled` columns."""
    # An index column may have no heading. A setting such as `FS 44100` is no header.
    rows = [row for row in rows if sum(map(bool, row)) >= max(filled - 1, 1) and len(row) >= filled]
    rows = [row for row in rows if not _is_setting(row)]
    if len(rows) > 1 and (_are_units(rows[-1]) or is_unit(rows[-1][0])):
        return tuple(rows[-2]), tuple(rows[-1])
    return tuple(rows[-1]) if rows else (), ()


def _split_plain(layout: Sheet, text: str, first_line: int) -> Sheet | None:
    """The quick way, for text with no quotation marks and a full row on every line."""
    separator, width = layout.separator, len(layout.header)
    if '"' in text or not separator.isascii():
        return None
    if separator == " " and "\t" in text:
        return None
    if any(mark[0] in text and mark in text for mark in _COMMENTS):  # one letter is found faster
        return None
    data = text.encode().rstrip(b"\n") + b"\n" + bytes(WIDEST)
    codes = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero((codes == ord(separator)) | (codes == ord("\n")))
    rows = len(ends) // width
    if codes[ends].tobytes() != f"{separator * (width - 1)}\n".encode() * rows:
        return None
    starts = np.concatenate([[-1], ends[:-1]])
    starts += 1
    columns = [PlainColumn(data, starts[n::width], ends[n::width]) for n in range(width)]
    if columns[0].has_blank() or (separator == " " and (starts == ends).any()):
        return None
    return replace(layout, columns=columns, lines=range(first_line, first_line + rows))


def _parse_rows(layout: Sheet, text: str, first_line: int) -> Sheet:
    width, rows, lines = len(layout.header), [], []
    if width * text.count("\n") > len(text) + MAX_PADDED_CELLS:
        raise InputError(
            f"{layout.path}: most rows are far shorter than its header. Save it again."
        )
    reader, line = _reader(text, layout.separator), first_line
    last_line = first_line + text.count("\n")
    try:
        for row in reader:
            # The csv module would take all the rest of the file for one cell.
            if first_line + reader.line_num >= last_line > line + 1 and text.count('"') % 2:
                raise csv.Error
            if "".join(row).strip() and not row[0].startswith(_COMMENTS):
                if len(row) != width:
                    row = _fit(row, width, f"{layout.path}, line {line}")
                rows.append(row)
                lines.append(line)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{layout.path}, line {line}: a cell does not end. Close its quotation mark."
        ) from error
    return replace(layout, columns=list(zip(*rows, strict=True)) or [()] * width, lines=lines)


def _fit(row: list[str], width: int, where: str) -> list[str]:
    if "".join(row[width:]).strip():
        raise InputError(
            f"{where}: has {len(row)} cells where {width} are expected. "
            "Use decimal points, and put quotation marks around text that holds the separator."
        )
    return (row + [""] * width)[:width]
