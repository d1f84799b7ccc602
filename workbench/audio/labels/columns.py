"""The columns that label tables and manifests share: the file, and the span of time in it."""

import re
from dataclasses import replace

import numpy as np

from workbench.audio.formats import SUFFIXES
from workbench.core.arrays import Array
from workbench.core.cells import clock_seconds, heading_key, is_number
from workbench.core.errors import InputError
from workbench.core.sheet import Sheet
from workbench.core.units import SECONDS

Names = tuple[str, ...]

FILES: Names = ("file", "path", "file_path", "filepath", "filename", "file_name", "fname")
FILES += ("audio_file", "audio_filename", "audio_path", "audio_filepath", "source_file")
LABELS = ("label", "class", "event_label", "scene_label", "class_name", "label_name")
STARTS: Names = ("start", "start_time", "begin_time", "begin", "onset", "onset_time")
STARTS += ("tmin", "t_start", "time_start", "t0", "from")
ENDS: Names = ("end", "end_time", "stop", "stop_time", "offset", "offset_time")
ENDS += ("tmax", "t_end", "time_end", "t1", "to")
DURATIONS = ("duration", "dur", "delta_time", "length")
TIME_UNITS = {"_s": 1.0, "": 1.0, "_secs": 1.0, "_msec": 1e-3}
TIME_UNITS |= {f"_{heading_key(unit)}": size for unit, size in SECONDS.items()}
_COUNTED = r"_(in_)?(samples?|frames?|idx|index)"


def find(sheet: Sheet, names: Names, units: dict[str, float]) -> tuple[int, str] | None:
    """The first column with one of these names and one of these units, and that unit."""
    found = ((sheet.find(name + unit), unit) for name in names for unit in units)
    return next(((index, unit) for index, unit in found if index is not None), None)


def span_s(sheet: Sheet, start_names: Names = STARTS) -> tuple[Array, Array]:
    """Each row's start and end, with NaN for one that is not given. A duration gives the end."""
    start, end, duration = (
        find(sheet, each, TIME_UNITS) for each in (start_names, ENDS, DURATIONS)
    )
    if not start and end and duration and heading_key(sheet.header[end[0]]).startswith("offset"):
        start, end = end, None  # beside a duration, an offset is into the file
    if not start:
        _refuse_counts(sheet, start_names)
    if not end and not (start and duration):
        _refuse_counts(sheet, ENDS + (DURATIONS if start else ()))
    starts, ends = _seconds(sheet, start), _seconds(sheet, end)
    if start and duration and (open_ended := np.isnan(ends)).any():
        ends = np.where(open_ended, np.nan_to_num(starts) + _seconds(sheet, duration), ends)
    return starts, ends


def _seconds(sheet: Sheet, column: tuple[int, str] | None) -> Array:
    if column is None:
        return np.full(len(sheet), np.nan)
    return sheet.seconds(column[0], TIME_UNITS[column[1]])


def _refuse_counts(sheet: Sheet, names: Names) -> None:
    for heading in sheet.header:
        if re.fullmatch(f"({'|'.join(names)}){_COUNTED}", heading_key(heading)):
            raise InputError(
                f"{sheet.path}: the column {heading!r} does not count seconds. "
                "Give the span in seconds, under start_s and end_s."
            )


def names_files(sheet: Sheet, index: int) -> bool:
    """Whether a column's first cells are the names of recordings."""
    cells = [cell.strip().lower() for cell in sheet.columns[index][:50] if cell.strip()]
    return bool(cells) and all(cell.endswith(SUFFIXES) for cell in cells)


def headed(sheet: Sheet) -> Sheet:
    """A table with no header, read as `start end label` or as DCASE's `file start end label`."""
    if any(sheet.header) or not len(sheet):
        return sheet
    first, *others = (cells[0].strip() for cells in sheet.columns)
    if not any(others) and not first.lower().endswith(SUFFIXES) and not is_number(first):
        sheet = sheet.sliced(slice(1, None))  # a title, with the separators that a spreadsheet adds
    header = [""] * len(sheet.header)
    if len(header) > 2 and names_files(sheet, 0):
        timed = [_holds_times(sheet, index) for index in range(len(header))]
        at = next((n for n in range(1, len(header)) if timed[n : n + 2] == [True, True]), None)
        if at is not None:
            header[0], header[at : at + 3] = "file", ["start_s", "end_s", "label"]
    elif len(header) == 3:
        header = ["start_s", "end_s", "label"]
    return replace(sheet, header=tuple(header[: len(sheet.header)]))


def _holds_times(sheet: Sheet, index: int) -> bool:
    cells = (cell.strip() for cell in sheet.columns[index][:50])
    return any(is_number(cell) or clock_seconds(cell) is not None for cell in cells)
