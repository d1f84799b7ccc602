"""A table of text as it was read from a file."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from workbench.core.arrays import Array
from workbench.core.cells import clean, clock_seconds, heading_key, is_doubtful, parse_number
from workbench.core.errors import InputError
from workbench.core.plain_column import PlainColumn
from workbench.core.units import SECONDS

_FRACTION = re.compile(r"([+−-]?[\d., ]{0,30})([.,])\d+(?:[eE][+-]?\d+)?")


@dataclass(frozen=True)
class Sheet:
    """Cells by column. A column is found by its index or by its heading, however spelled."""

    path: Path
    header: tuple[str, ...]  # empty text where a column has no heading
    columns: Sequence[Sequence[str]] = ()
    lines: Sequence[int] = ()  # each row's line in the file, from 1
    above: tuple[str, ...] = ()  # the lines before the first row, with the header
    separator: str = ","
    units: tuple[str, ...] = ()  # the row of units under the header, if there is one

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, *names: str) -> int | None:
        """The index of the column with the first of these headings that exists."""
        keys = self._keys
        return next((keys.index(key) for key in map(heading_key, names) if key in keys), None)

    def sliced(self, rows: slice) -> "Sheet":
        """Some of the rows."""
        return replace(self, columns=[each[rows] for each in self.columns], lines=self.lines[rows])

    def where(self, row: int) -> str:
        """The start of a message about a row."""
        return f"{self.path}, line {self.lines[row]}"

    def unit(self, index: int) -> str:
        """A column's entry in the row of units."""
        return self.units[index].strip("[]() ") if index < len(self.units) else ""

    def texts(self, column: str | int) -> list[str]:
        """A column's cells, trimmed. All are empty if there is no such column.

        Cells that look the same are made the same, but for file names, which must stay exact.
        """
        cells, index = list(self._cells(column)), self._index(column)
        texts = {cell: clean(cell) for cell in set(cells)}
        if index is not None and heading_key(self.header[index]) != "file":
            for cell, text in texts.items():
                if not text.isascii():
                    texts[cell] = unicodedata.normalize("NFC", text).replace("\xa0", " ")
        return [texts[cell] for cell in cells]

    def kinds(self, column: str | int) -> tuple[list[str], Array]:
        """A column's different cells, trimmed, and each row's index among them."""
        cells = self._cells(column)
        if isinstance(cells, PlainColumn) and (few := cells.kinds()):
            return list(map(clean, few[0])), few[1]
        found: dict[str, int] = {}
        indices = [found.setdefault(text, len(found)) for text in self.texts(column)]
        return list(found), np.array(indices, np.intp)

    def numbers(self, column: str | int) -> Array:
        """A column as float64, NaN where a cell is empty or there is no such column."""
        cells = self._cells(column)
        if self._decimal_marks != {","}:
            with suppress(ValueError):
                plain = isinstance(cells, PlainColumn) and cells
                return plain.numbers() if plain else np.array(cells, dtype=np.float64)
        return self._parse(self.texts(column), column)

    def seconds(self, column: str | int, unit_s: float = 1.0) -> Array:
        """A column of times: numbers of `unit_s`, `250 ms`, or clock readings such as `1:02.5`."""
        index, cells = self._index(column), self.texts(column)
        unit_s = unit_s if index is None else SECONDS.get(self.unit(index), unit_s)
        scales = np.full(len(cells), unit_s)
        for row, cell in enumerate(cells):
            if (clock_s := clock_seconds(cell)) is not None:
                cells[row], scales[row] = f"{clock_s:.9e}", 1.0
            elif found := re.fullmatch(r"([\d.,]+) ?(s|ms|sec)", cell):
                cells[row], scales[row] = found[1], SECONDS[found[2]]
        return self._parse(cells, column) * scales

    def _parse(self, cells: list[str], column: str | int) -> Array:
        if (row := self._ambiguous_row(cells)) is not None:
            cell = cells[row]
            raise InputError(
                f"{self.where(row)}: {cell!r} could be {cell.replace(',', '.')} or "
                f"{re.sub('[.,]', '', cell)}. Write numbers with a decimal point and no grouping."
            )
        values = [parse_number(cell) for cell in cells]
        if None in values:
            row = values.index(None)
            heading = self.header[self._index(column) or 0]
            place = f" in the column {heading[:40]!r}" if heading else ""
            raise InputError(
                f"{self.where(row)}: {cells[row][:40]!r} is not a number. "
                f"Write one such as 1.5{place}."
            )
        return np.array(values, dtype=np.float64)

    def _ambiguous_row(self, cells: list[str]) -> int | None:
        """The first row with a number such as 1,234 whose mark may not be the decimal one."""
        doubtful = [cell for cell in cells if is_doubtful(cell)]
        if not doubtful:
            return None
        marks = _decimal_marks(cells) or self._decimal_marks
        if not marks:
            # Spreadsheets separate by semicolons where the comma is the decimal mark.
            commas = self.separator == ";" and not any("." in cell for cell in doubtful)
            marks = {"," if commas else "."}
        unsettled = (cell for cell in doubtful if {cell[-4]} != marks)
        return next(map(cells.index, unsettled), None)

    @cached_property
    def _keys(self) -> list[str]:
        return [heading_key(heading) for heading in self.header]

    @cached_property
    def _decimal_marks(self) -> set[str]:
        return _decimal_marks(cell.strip() for column in self.columns for cell in column[:50])

    def _index(self, column: str | int) -> int | None:
        index = self.find(column) if isinstance(column, str) else column
        return index if index is not None and index < len(self.header) else None

    def _cells(self, column: str | int) -> Sequence[str]:
        index = self._index(column)
        return [""] * len(self) if index is None else self.columns[index]


def _decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that these cells show to be decimal, as the comma is in 0,5 and in 1.234,5."""
    found = (_FRACTION.fullmatch(cell) for cell in cells if not is_doubtful(cell))
    return {each[2] for each in found if each and each[2] not in each[1]}
