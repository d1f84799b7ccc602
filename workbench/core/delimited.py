"""The one reader of delimited text: manifests, score lists, label tables and signals."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.table import FORMULA_STARTS
from workbench.core.text import read_text

SEPARATORS = "\t;,| "  # the earlier wins a tie, so that `1,5;2,5` has decimal commas
HEAD_LINES = 200  # how far down the header may be
MAX_COLUMNS = 2000
PART_CHARACTERS = 1 << 21

_MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-", "–"}
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")  # 1,234: a decimal comma, or thousands
_ESCAPED = tuple(f"'{start}" for start in FORMULA_STARTS)
_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)")

Required = Collection[str | tuple[str, ...]]  # headings, each with its other spellings if any


@dataclass(frozen=True)
class Sheet:
    """A table of text, by column. Columns are found by index or by heading, however spelled."""

    path: Path
    header: tuple[str, ...]  # empty text where a column has no heading
    columns: Sequence[Sequence[str]]
    lines: Sequence[int]  # each row's line in the file, from 1
    above: tuple[str, ...] = ()  # the lines before the first row, with the header
    separator: str = ","

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, *names: str) -> int | None:
        """The index of the column with the first of these headings that exists."""
        keys = [heading_key(heading) for heading in self.header]
        return next((keys.index(key) for key in map(heading_key, names) if key in keys), None)

    def where(self, row: int) -> str:
        """The start of a message about a row."""
        return f"{self.path}, line {self.lines[row]}"

    def texts(self, column: str | int) -> list[str]:
        """A column's cells, trimmed. All are empty if there is no such column."""
        cells = self._cells(column)
        clean = {cell: _clean(cell) for cell in set(cells)}
        return [clean[cell] for cell in cells]

    def numbers(self, column: str | int) -> Array:
        """A column as float64, NaN where a cell is empty or there is no such column."""
        cells = self._cells(column)
        try:
            return np.array(cells, dtype=np.float64)
        except ValueError:
            cells = self.texts(column)
        commas = [row for row, cell in enumerate(cells) if "," in cell]
        if commas and self._commas_are_ambiguous(cells, commas):
            cell = cells[commas[0]]
            raise InputError(
                f"{self.where(commas[0])}: {cell!r} could be {cell.replace(',', '.')} or "
                f"{cell.replace(',', '')}. Write numbers with a decimal point and no grouping."
            )
        values = [parse_number(cell) for cell in cells]
        if None in values:
            row = values.index(None)
            raise InputError(
                f"{self.where(row)}: {cells[row][:40]!r} is not a number. Write one such as 1.5."
            )
        return np.array(values, dtype=np.float64)

    def seconds(self, column: str | int) -> Array:
        """A column of times: numbers, or clock readings such as `1:02.5` and `0:01:02.5`."""
        cells = self.texts(column)
        for row, cell in enumerate(cells):
            if ":" in cell and (clock := _CLOCK.fullmatch(cell)):
                minutes = 60 * int(clock[1] or 0) + int(clock[2])
                cells[row] = repr(60 * minutes + float(clock[3].replace(",", ".")))
        return replace(self, columns=[cells]).numbers(0)

    def _commas_are_ambiguous(self, cells: list[str], commas: list[int]) -> bool:
        if not all(_GROUPED.fullmatch(cells[row]) for row in commas):
            return False
        # Spreadsheets separate by semicolons where the comma is the decimal mark.
        return self.separator != ";" or any("." in cell for cell in cells)

    def _cells(self, column: str | int) -> Sequence[str]:
        index = self.find(column) if isinstance(column, str) else column
        return [""] * len(self) if index is None else self.columns[index]


def heading_key(heading: str) -> str:
    """A heading without case or punctuation: `Start (s)` and `start_s` give `start_s`."""
    return "_".join(re.findall(r"[^\W_]+", heading.casefold()))


def parse_number(text: str) -> float | None:
    """The number in a cell, with either decimal mark. NaN if it is empty, None if it is words."""
    text = text.strip().replace("−", "-")
    if text.lower() in _MISSING:
        return math.nan
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def read_table(path: str | Path, required: Required = (), headless: bool = False) -> Sheet:
    """The table under the first line that has all the `required` headings.

    With `headless`, a file that has no such line is read from its first row of numbers, and the
    header is whatever stands above that row, if anything.
    """
    return parse_table(Path(path), read_text(path), required, headless)


def parse_table(path: Path, text: str, required: Required = (), headless: bool = False) -> Sheet:
    """What `read_table` gives, from text that has been read."""
    first, *rest = parse_parts(path, text, required, headless)
    if not rest:
        return first
    parts = [first, *rest]
    columns = [list(chain(*each)) for each in zip(*(p.columns for p in parts), strict=True)]
    return replace(first, columns=columns, lines=list(chain(*(p.lines for p in parts))))


def parse_parts(
    path: Path, text: str, required: Required = (), headless: bool = False
) -> Iterator[Sheet]:
    """What `read_table` gives, from text and in parts of a few megabytes. There is at least one."""
    head = text[:PART_CHARACTERS].split("\n")[:HEAD_LINES]
    stated = re.match(r'"?sep=(.)', head[0], re.IGNORECASE)
    separators = stated[1] if stated else SEPARATORS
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
    start, line = sum(len(each) + 1 for each in layout.above), len(layout.above) + 1
    while True:
        stop = text.find("\n", start + PART_CHARACTERS) + 1 or len(text)
        if text.count('"', start, stop) % 2:  # a quoted cell may go on past this line
            stop = len(text)
        part = text[start:stop]
        yield _split_plain(layout, part, line) or _parse_rows(layout, part, line)
        if stop >= len(text):
            return
        start, line = stop, line + text.count("\n", start, stop)


def split_line(line: str, separator: str) -> list[str]:
    """The trimmed cells of one line."""
    try:
        return [_clean(cell) for cell in next(_reader(line, separator), [])]
    except csv.Error:
        return []


def _reader(text: str, separator: str) -> Any:
    if separator == " ":
        text = "\n".join(line.strip() for line in text.replace("\t", " ").split("\n"))
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _clean(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith(_ESCAPED) else cell


def _by_headings(path: Path, head: list[str], separators: str, required: Required) -> Sheet | None:
    """An empty sheet laid out by the line that has the required headings."""
    wanted = [set(map(heading_key, [each] if isinstance(each, str) else each)) for each in required]
    # Spaces come last because a title such as "Test file list" would pass for a header.
    for group in (separators.replace(" ", ""), " " * (" " in separators)):
        for index, line in enumerate(head):
            found = [(split_line(line, separator), separator) for separator in group]
            found = [
                each for each in found if all(w & {*map(heading_key, each[0])} for w in wanted)
            ]
            if found:
                cells, separator = max(found, key=lambda each: len(each[0]))
                return Sheet(path, tuple(cells), (), (), tuple(head[: index + 1]), separator)
    return None


def _by_numbers(path: Path, head: list[str], separators: str) -> Sheet | None:
    """An empty sheet laid out by the separator that gives the most rows of numbers alike."""
    best, layout = (0, 0.0), None
    for separator in separators:
        rows = [split_line(line, separator) for line in head]
        shapes = [tuple(_is_number(cell) for cell in row) for row in rows]
        counts = Counter(shape for shape in shapes if any(shape))
        for shape, count in counts.most_common(1):
            first = shapes.index(shape)
            while first and _could_be(rows[first - 1], shape):
                first -= 1
            filled = sum(map(bool, rows[shapes.index(shape)]))
            score = (count, round(sum(shape) / filled))
            if score > best:
                names = (row for row in rows[:first] if sum(map(bool, row)) >= filled)
                header = (*next(names, ()), *[""] * len(shape))[: len(shape)]
                best, layout = score, Sheet(path, header, (), (), tuple(head[:first]), separator)
    return layout


def _is_number(cell: str) -> bool:
    return cell.lower() not in _MISSING and parse_number(cell) is not None


def _could_be(row: list[str], shape: tuple[bool, ...]) -> bool:
    """Whether a row has numbers or gaps wherever the rows of this shape have numbers."""
    cells = [cell for cell, numeric in zip(row, shape, strict=False) if numeric]
    return len(row) == len(shape) and None not in map(parse_number, cells)


def _split_plain(layout: Sheet, text: str, first_line: int) -> Sheet | None:
    """The quick way, for text with no quotation marks and a full row on every line."""
    separator, width = layout.separator, len(layout.header)
    if '"' in text or not separator.isascii():
        return None
    text = text.rstrip("\n")
    codes = np.frombuffer(f"{text}\n".encode(), np.uint8)
    marks = codes[(codes == ord(separator)) | (codes == ord("\n"))].tobytes()
    rows = len(marks) // width
    if marks != f"{separator * (width - 1)}\n".encode() * rows:
        return None
    cells = text.replace("\n", separator).split(separator)
    columns = [cells[index::width] for index in range(width)]
    padded = separator == " " and ("\t" in text or "" in cells)
    if padded or "# " in text or not all(map(str.strip, columns[0])):
        return None
    return replace(layout, columns=columns, lines=range(first_line, first_line + rows))


def _parse_rows(layout: Sheet, text: str, first_line: int) -> Sheet:
    width, rows, lines = len(layout.header), [], []
    reader, line = _reader(text, layout.separator), first_line
    try:
        for row in reader:
            if "".join(row).strip() and not row[0].startswith("# "):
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
            "Put quotation marks around a cell that holds the separator."
        )
    return (row + [""] * width)[:width]
