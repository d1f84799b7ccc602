"""The sheets of an Excel or OpenDocument workbook, as delimited text."""

import csv
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

from workbench.core.errors import InputError
from workbench.core.text import MAX_TEXT_BYTES, open_bytes

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_CELLS = 20_000_000


def is_workbook(path: Path) -> bool:
    """Whether the name is a workbook's."""
    return path.suffix.lower() in WORKBOOK_SUFFIXES


def sheet_texts(path: Path) -> Iterator[str]:
    """Each sheet that is shown and not empty, with a line for each row and tabs between cells."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with open_bytes(path) as file:
            _check_size(path, file)
            book = CalamineWorkbook.from_filelike(file)
        for index, about in enumerate(book.sheets_metadata):
            if about.visible != SheetVisibleEnum.Visible:
                continue
            sheet = book.get_sheet_by_index(index, load_merged_cells=False)
            if sheet.height * sheet.width > MAX_CELLS:
                raise InputError(f"{path}: spans over {MAX_CELLS:,} cells. Save it as CSV.")
            if sheet.start is not None:
                text = io.StringIO()
                text.write("\n" * sheet.start[0])  # so that a line's number is its row's
                rows = (map(_as_text, row) for row in sheet.to_python())
                csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
                yield text.getvalue()
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path}: cannot be read as a workbook ({error}). "
            "Save it again with no password, or as CSV."
        ) from error


def _check_size(path: Path, file: io.BufferedIOBase) -> None:
    size = path.stat().st_size
    if zipfile.is_zipfile(file):
        size = max(size, sum(each.file_size for each in zipfile.ZipFile(file).infolist()))
    if size > MAX_TEXT_BYTES:
        raise InputError(f"{path}: unpacks to over {MAX_TEXT_BYTES >> 20} MB. Save it as CSV.")
    file.seek(0)


def _as_text(cell: object) -> str:
    """Workbooks store 1 as 1.0."""
    text = " ".join(str(cell).splitlines())
    return text.removesuffix(".0") if isinstance(cell, float) else text
