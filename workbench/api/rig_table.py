"""The table of results beside a procedure's certificates, which only ever gains rows."""

import csv
import datetime
import io
import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from workbench.core.atomic import patiently
from workbench.core.progress import Progress
from workbench.core.table import FORMULA_STARTS, Cell
from workbench.engine.rig import filing
from workbench.engine.rig.procedure import Procedure
from workbench.engine.rig.result import Record
from workbench.plots.rig import results_table

_BOM = "\ufeff".encode()  # which makes Excel read UTF-8
_MONTH = r"(jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
# What a spreadsheet would take for a number, a date or a truth, and so change.
_CONVERTED = re.compile(
    rf"(?![1-9]\d{{0,10}}$)(?=.*\d)([\d .,:/%$€£()+-]|e(?=[\d+-])|[ap]m?$|{_MONTH})+|true|false",
    re.IGNORECASE,
)
_AFTER_SEMICOLON = re.compile(r';(?=[\s"]*[=+@-])')  # where some countries' Excel starts a cell
_PATIENCE_S = 600


def add_to_table(folder: Path, procedure: Procedure, progress: Progress) -> None:
    """Add the rows that the table lacks. While Excel holds it, they wait for the next test."""
    headings = _lines([[each.heading for each in results_table([], procedure).columns]])
    titles = [each.title for each in procedure.criteria]
    try:
        path, content = _table_of(folder, _BOM + headings)
        listed = set(map(int, re.findall(rb"^(\d{1,9}),", content, re.MULTILINE)))
        filed = filing.read_records(folder)
        retested = {number for each in filed for number, _ in each.earlier}
        records = [
            each
            for each in filed
            if each.number not in listed
            and (each.number in retested or _has_ended(each))
            and [criterion.title for criterion in each.procedure.criteria] == titles
        ]
        table = results_table(records, procedure)
        is_date = [each.heading == "Date" for each in table.columns]
        rows = [map(_guarded, row, is_date) for row in table.rows]
        start = b"\r\n" * (not content.endswith(b"\n")) if content else _BOM + headings
        with patiently(lambda: path.open("ab")) as file:
            file.write(start + _lines(rows))
    except OSError as error:
        progress.warn(
            f"The table of results cannot be written ({error.strerror or error}). Close it in "
            "other programs. Its rows are kept, and are added with the next test."
        )


def _table_of(folder: Path, start: bytes) -> tuple[Path, bytes]:
    """The first table that has these columns. One that has been reshaped is left as it is."""
    for count in itertools.count(1):
        path = folder / ("results.csv" if count == 1 else f"results-{count}.csv")
        content = path.read_bytes() if path.exists() else b""
        if not content or content.startswith(start):
            break
    return path, content


def _has_ended(record: Record) -> bool:
    """Another station's test may still be running."""
    longest = datetime.timedelta(seconds=_PATIENCE_S + 4 * record.procedure.duration_s)
    return record.is_finished or record.date < (filing.now() - longest).isoformat()


def _guarded(cell: Cell, is_date: bool) -> Cell:
    if not isinstance(cell, str) or is_date:
        return cell
    is_changed = cell.startswith(FORMULA_STARTS) or _CONVERTED.fullmatch(cell)
    return "'" * bool(is_changed) + _AFTER_SEMICOLON.sub(";'", cell)


def _lines(rows: Sequence[Iterable[Cell]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode(errors="replace")
