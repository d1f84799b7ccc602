"""A table of results, described once for the terminal, the window, CSV and reports."""

import csv
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.core.atomic import atomic_write
from workbench.core.clip import Clip
from workbench.core.wording import with_minus

Cell = str | float | int | None


@dataclass(frozen=True)
class Column:
    """A heading, with its unit, and the format specification of the numbers under it."""

    heading: str
    number_format: str = ".4g"
    tip: str = ""

    def show(self, cell: Cell) -> str:
        """The cell as plain text. What rounds to zero has no sign."""
        if cell is None or (isinstance(cell, float) and math.isnan(cell)):
            return ""
        if not isinstance(cell, float):
            return str(cell)
        text = format(cell, self.number_format)
        return text if text.strip("+-0.%") else text.lstrip("+-")

    def typeset(self, cell: Cell) -> str:
        """The cell as it stands in the window or on a page."""
        return cell if isinstance(cell, str) else with_minus(self.show(cell))


@dataclass(frozen=True)
class Table:
    """Rows of plain values. `clips`, when given, holds the sound behind each row."""

    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    clips: Sequence[Clip | None] = ()
    note: str = ""

    def shown_rows(self, show: Callable[[Column, Cell], str] = Column.show) -> list[list[str]]:
        """Every cell as text."""
        return [
            [show(column, cell) for column, cell in zip(self.columns, row, strict=True)]
            for row in self.rows
        ]

    def records(self) -> list[dict[str, Cell]]:
        """Each row's cells by their headings."""
        headings = [column.heading for column in self.columns]
        return [dict(zip(headings, row, strict=True)) for row in self.rows]

    def only(self, places: Iterable[int]) -> "Table":
        """The table with only the columns at these places."""
        kept = list(places)
        rows = [tuple(row[at] for at in kept) for row in self.rows]
        return replace(self, columns=[self.columns[at] for at in kept], rows=rows)

    def save_csv(self, path: str | Path) -> None:
        """Write numbers at full precision, and text so that a spreadsheet does not run it."""
        # The byte order mark is what makes Excel read UTF-8.
        with (
            atomic_write(path) as partial,
            partial.open("w", encoding="utf-8-sig", errors="replace", newline="") as f,
        ):
            writer = csv.writer(f)
            writer.writerow(_as_text(column.heading) for column in self.columns)
            writer.writerows([_as_text(cell) for cell in row] for row in self.rows)


FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _as_text(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
