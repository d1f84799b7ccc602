"""The CSV of a watch, which only ever gains rows."""

import csv
from pathlib import Path

from workbench.core.errors import InputError
from workbench.core.replacing import allow
from workbench.core.table import Cell, Table
from workbench.engine.check.result import Batch
from workbench.plots.check import COLUMNS, WRITTEN, verdict_table

_COLUMNS = (*COLUMNS, WRITTEN)


def add_to_log(path: Path, batch: Batch) -> None:
    """Add the verdicts that the file lacks, after those of any earlier watch."""
    rows = _rows_in(path)
    known = {*map(_identity, rows)}
    shown = verdict_table(batch, worst_first=False).rows
    for cells, verdict in zip(shown, batch.verdicts, strict=True):
        # The exact time tells takes apart.
        row = [len(rows) + 1, *cells[1 : len(COLUMNS)], verdict.written]
        if _identity(row) not in known:
            rows.append(row)
    allow(path)  # every row that it held is kept
    Table("Verdicts", _COLUMNS, rows).save_csv(path)


def _identity(row: list[Cell]) -> tuple[Cell, ...]:
    _, name, verdict, _, reason, _, _, written = row
    return str(name).lstrip("'"), verdict, str(reason).lstrip("'"), written


def _rows_in(path: Path) -> list[list[Cell]]:
    headings = [column.heading for column in _COLUMNS]
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = [*filter(any, csv.reader(file))] or [headings]
        if header not in (headings, headings[:-1]):  # a check that did not watch has no times
            raise ValueError(header)
        return [_cells(row + [""] * (len(headings) - len(row))) for row in rows]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read ({error.strerror}). Close it elsewhere."
        ) from None
    except (ValueError, csv.Error):
        raise InputError(
            f"{path}: is not a table of verdicts as a watch writes it, and would be lost. "
            "Move it, or give --csv another name."
        ) from None


def _cells(row: list[str]) -> list[Cell]:
    pairs = zip(_COLUMNS, row, strict=True)
    return [float(text) if text and c.number_format[-1] == "f" else text for c, text in pairs]
