"""Reading a list of recordings, or of parts of them."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from workbench.audio.labels import columns
from workbench.core.arrays import Array
from workbench.core.clip import DESCRIPTIVE_COLUMNS, Clip, Sensor
from workbench.core.delimited import Sheet, heading_key, read_table
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.signal_settings import SignalSettings, amended
from workbench.core.units import is_known_unit, standard_unit
from workbench.project.setup_file import load_setup

MAX_CLIPS = 1_000_000
TEXT_COLUMNS = (*DESCRIPTIVE_COLUMNS, "channel", "setup", "time_column", "encoding")
_NUMBER_COLUMNS = ("start_s", "end_s", "rate_hz", "pa_per_fs")
_SIGNAL_COLUMNS = ("log", "dbc", "log_offset", "rpm_from_sound")
_OTHER_HEADINGS = {"file": columns.FILES, "label": columns.LABELS}
_NO_TIME = re.compile(r"\D*|.*\d+([-/.])\d+\1\d+.*")  # words, or a date


def read_manifest(path: Path, encoding: str = "", progress: Progress = SILENT) -> list[Clip]:
    """The clips that a manifest lists."""
    written = _read_sheet(path, encoding, progress)
    sheet = _with_usual_headings(written)
    if not 0 < len(sheet) <= MAX_CLIPS:
        raise InputError(f"{path}: lists {len(sheet):,} recordings. List from 1 to {MAX_CLIPS:,}.")
    texts = {name: sheet.texts(name) for name in TEXT_COLUMNS}
    for name in ("group", "fold", "channel"):
        texts[name] = [_identifier(text) for text in texts[name]]
    texts["label"], texts["condition"] = (
        _one_spelling(texts["label"]),
        _one_spelling(texts["condition"]),
    )
    numbers = {name: sheet.numbers(name).tolist() for name in ("rate_hz", "pa_per_fs")}
    numbers["start_s"], numbers["end_s"] = (each.tolist() for each in _span_s(sheet))
    units = _sensor_units(sheet)
    numbers |= {heading: sheet.numbers(heading).tolist() for heading in units}
    signals = _signal_columns(sheet)
    extras = {
        heading: sheet.texts(index)
        for index, heading in enumerate(written.header)
        if heading
        and heading_key(heading) not in ("file", *TEXT_COLUMNS, *_NUMBER_COLUMNS, *signals)
    }
    setups = cache(lambda name: load_setup(path.parent / name.replace("\\", "/")) if name else None)
    clips = []
    for row, file in enumerate(sheet.texts("file")):
        if not file:
            raise InputError(f"{sheet.where(row)}: names no file. Fill in or delete the row.")
        values = {
            name: column[row] for name, column in numbers.items() if not math.isnan(column[row])
        }
        for name, value in values.items():
            if not 0 <= value < math.inf or (value == 0 and name != "start_s"):
                raise InputError(
                    f"{sheet.where(row)}: {name} is {value:g}. Give a positive number."
                )
        if values.get("end_s", math.inf) < values.get("start_s", 0):
            raise InputError(f"{sheet.where(row)}: ends before it starts. Correct its times.")
        sensors = tuple(
            Sensor("", units[name], values.pop(name)) for name in units if name in values
        )
        if len(sensors) + ("pa_per_fs" in values) > 1:
            raise InputError(f"{sheet.where(row)}: has two calibrations. Give each channel a row.")
        values["sensors"] = sensors
        values |= {name: column[row] for name, column in texts.items()}
        values["setup"] = setups(values["setup"])
        values["signals"] = _signals_in(sheet, signals, row) if signals else None
        values["extra"] = {heading: column[row] for heading, column in extras.items()}
        clips.append(Clip(path.absolute().parent / file.replace("\\", "/"), file, **values))
    return clips


def _signal_columns(sheet: Sheet) -> dict[str, list[str]]:
    """Those that the manifest has. A `log` column that names no file holds the user's notes."""
    found = {name: sheet.texts(name) for name in _SIGNAL_COLUMNS if sheet.find(name) is not None}
    if not any(re.search(r"\.[a-z]\w{1,2}$", cell, re.IGNORECASE) for cell in found.get("log", ())):
        found.pop("log", None)
    return found


def _signals_in(sheet: Sheet, columns: dict[str, list[str]], row: int) -> SignalSettings | None:
    said: dict[str, object] = {name: column[row] for name, column in columns.items()}
    for name in {"log", "dbc"} & columns.keys():
        said[name] = said[name] and sheet.path.parent / columns[name][row].replace("\\", "/")
    try:
        return amended(None, **said)
    except InputError as error:
        raise InputError(f"{sheet.where(row)}: {error}") from error


def _read_sheet(path: Path, encoding: str, progress: Progress) -> Sheet:
    try:
        return read_table(path, [columns.FILES], False, encoding, progress)
    except InputError:
        with suppress(InputError):  # DCASE's lists have no header
            sheet = columns.headed(read_table(path, (), True, encoding, progress.muted()))
            if sheet.header[0] == "file":
                return sheet
        raise


def _with_usual_headings(sheet: Sheet) -> Sheet:
    usual = {sheet.find(*names): name for name, names in _OTHER_HEADINGS.items()}
    return replace(sheet, header=tuple(usual.get(n, each) for n, each in enumerate(sheet.header)))


def _sensor_units(sheet: Sheet) -> dict[str, str]:
    """The unit of each heading such as `g_per_fs`, which calibrates what is no microphone."""
    found = (re.fullmatch(r"(.+?)[ _]per[ _]fs", each, re.IGNORECASE) for each in sheet.header)
    return {
        each[0]: standard_unit(each[1])
        for each in found
        if each and is_known_unit(each[1]) and heading_key(each[0]) != "pa_per_fs"
    }


def _span_s(sheet: Sheet) -> tuple[Array, Array]:
    """Each row's start and end. A heading with no unit, such as `start`, may mean other things."""
    names = (*columns.STARTS, *columns.ENDS, *columns.DURATIONS)
    bare = [n for n, heading in enumerate(sheet.header) if heading_key(heading) in names]
    sheet = _hiding(sheet, [n for n in bare if all(map(_NO_TIME.fullmatch, sheet.texts(n)))])
    start, end, duration = (
        columns.find(sheet, each, columns.TIME_UNITS)
        for each in (columns.STARTS, columns.ENDS, columns.DURATIONS)
    )
    spans = columns.span_s(sheet)
    paired = start and (end or duration) and heading_key(sheet.header[start[0]]) != "from"
    first = start or (None if duration and not np.isnan(spans[0]).all() else end)
    if first and first[0] in bare and not paired:
        raise InputError(
            f"{sheet.path}: the column {sheet.header[first[0]]!r} may or may not be a time in the "
            f"recording. If it is, head it {'start_s' if start else 'end_s'}. If not, rename it."
        )
    return spans


def _hiding(sheet: Sheet, hidden: list[int]) -> Sheet:
    header = ("" if n in hidden else heading for n, heading in enumerate(sheet.header))
    return replace(sheet, header=tuple(header))


def _identifier(text: str) -> str:
    """Spreadsheets and pandas write 1 as 1.0, and nothing as N/A or nan."""
    if text.casefold() in ("n/a", "#n/a", "nan", "-"):
        return ""
    whole, _, fraction = text.replace(",", ".").partition(".")
    return whole if whole.isdecimal() and not fraction.strip("0") else text


def _one_spelling(names: list[str]) -> list[str]:
    """`Rattle` and `rattle` are one name, spelled as it first appears."""
    spellings: dict[str, str] = {}
    return [spellings.setdefault(name.casefold(), name) for name in names]
