"""A table of results, described once for the terminal, the window, CSV and reports."""

import csv
import html
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from workbench.core.atomic import atomic_write
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.latex import latex_table
from workbench.core.wording import counted, with_minus

Cell = str | float | int | None

_INLINE_ROWS = 30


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


@dataclass(frozen=True, repr=False)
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

    def to_pandas(self) -> Any:
        """The table as a pandas DataFrame, with numbers at full precision."""
        try:
            import pandas
        except ImportError:
            raise InputError("This needs pandas. Install it, or use the table's rows.") from None
        return pandas.DataFrame(list(self.rows), columns=[each.heading for each in self.columns])

    def __repr__(self) -> str:
        size = f"{counted(len(self.rows), 'row')}, {counted(len(self.columns), 'column')}"
        return f"<Table {self.title!r}: {size}>"

    def _repr_html_(self) -> str:
        from tabulate import tabulate

        first = replace(self, rows=self.rows[:_INLINE_ROWS]).shown_rows(Column.typeset)
        headings = [each.heading for each in self.columns]
        body = tabulate(first, headings, "html", disable_numparse=True)  # which escapes them
        cut = f"The first {len(first)} of {len(self.rows):,} rows." * (len(first) < len(self.rows))
        title, note = html.escape(self.title), html.escape(f"{cut} {self.note}".strip())
        # Without these classes, a notebook would typeset what stands between two dollar signs.
        plain = "tex2jax_ignore mathjax_ignore"
        return f'<div class="{plain}"><b>{title}</b>{body}<small>{note}</small></div>'

    def only(self, places: Iterable[int]) -> "Table":
        """The table with only the columns at these places."""
        kept = list(places)
        rows = [tuple(row[at] for at in kept) for row in self.rows]
        return replace(self, columns=[self.columns[at] for at in kept], rows=rows)

    def to_latex(self) -> str:
        """A `table` for the booktabs package, with numbers as they are shown."""
        headings = [column.heading for column in self.columns]
        return latex_table(self.title, headings, self.shown_rows(Column.typeset), self.note)

    def save(self, path: str | Path) -> None:
        """Write LaTeX if the name ends in .tex, and else CSV."""
        (self.save_latex if Path(path).suffix.lower() == ".tex" else self.save_csv)(path)

    def save_latex(self, path: str | Path) -> None:
        with atomic_write(path) as partial:
            partial.write_text(self.to_latex(), encoding="utf-8", errors="replace")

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
