"""Logs as tables: a column for each signal, or a row for each value."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from workbench.audio.logs.log import Log, Logged, in_order
from workbench.audio.logs.meaning import name_and_unit
from workbench.audio.logs.times import HEADINGS, clock_of, is_clock
from workbench.core.arrays import Array
from workbench.core.delimited import Sheet, heading_key, parse_number, parse_table
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.core.text import read_text

MAX_BYTES = 128 << 20
_MOST_HEADERS = 1000
_SETTING = re.compile(r'^"?time"?[,;\t] ?"?\d.*', re.IGNORECASE | re.MULTILINE)  # is no header
_NAMES = ("pid", "signal", "name", "parameter", "channel")

Key = tuple[str, str]  # a name and a unit


def read(path: Path, encoding: str, progress: Progress) -> Log:
    """Every column of numbers. Blank cells, and words such as `NO DATA`, are passed over."""
    text = _SETTING.sub("", read_text(path, MAX_BYTES, encoding))
    whole, _, last = text.rpartition("\n")
    text = whole if last.count('"') % 2 else text  # the logger was stopped within a line
    parts: dict[Key, list[tuple[Array, Array]]] = defaultdict(list)
    first = None
    for section in _sections(path, text):
        sheet = _under_header(parse_table(path, section, [HEADINGS], headless=True))
        if not len(sheet):
            continue
        clock = clock_of(sheet)
        first = first or clock
        later_s = min(clock.start.after(first.start), key=abs) if clock.start and first.start else 0
        for key, rows, values in _signals(sheet):
            progress.check()
            if (known := np.isfinite(values)).any():
                parts[key].append((clock.times_s[rows][known] + later_s, values[known]))
    signals = tuple(
        Logged(name, unit, in_order(path, name, *map(np.concatenate, zip(*each, strict=True))))
        for (name, unit), each in parts.items()
    )
    return Log(signals, first.start, first.counts_seconds) if first else Log(())


def _sections(path: Path, text: str) -> list[str]:
    """Torque writes its header again when it restarts, perhaps with other columns."""
    starts = [found.start() for found in re.finditer(r'(?mi)^[ "]*GPS Time\b', text)][1:]
    if len(starts) > _MOST_HEADERS:
        raise InputError(f"{path}: has over {_MOST_HEADERS:,} headers. Split it.")
    return [text[start:stop] for start, stop in pairwise([0, *starts, len(text)])]


def _under_header(sheet: Sheet) -> Sheet:
    """Without the rows that have no time, such as a repeated header or RaceChrono's units."""
    index = sheet.find(*HEADINGS) or 0
    is_timed = [bool(re.search(r"\d", cell)) for cell in sheet.columns[index]]
    if all(is_timed):
        return sheet
    top = tuple(column[0].strip() for column in sheet.columns)
    if not (sheet.units or is_timed[0] or any(re.fullmatch(r"[-\d.,]+", cell) for cell in top)):
        sheet = replace(sheet, units=top)
    rows = np.flatnonzero(is_timed).tolist()
    columns = [[cells[row] for row in rows] for cells in map(list, sheet.columns)]
    return replace(sheet, columns=columns, lines=[sheet.lines[row] for row in rows])


def _signals(sheet: Sheet) -> Iterator[tuple[Key, Array | slice, Array]]:
    """Each signal, with its rows and its values in them."""
    names, values = sheet.find(*_NAMES), sheet.find("value")
    if names is not None and values is not None:
        rows: dict[Key, list[int]] = defaultdict(list)
        units = sheet.texts("unit" if sheet.find("units") is None else "units")
        keys, spellings = list(zip(sheet.texts(names), units, strict=True)), dict[str, Key]()
        usual = {k: spellings.setdefault(heading_key(" ".join(k)), k) for k in dict.fromkeys(keys)}
        for row, key in enumerate(keys):
            rows[usual[key]].append(row)
        numbers = _numbers(sheet, values)
        for (name, unit), own in rows.items():
            yield _key(name, unit), np.array(own), numbers[own]
        return
    seen: set[Key] = set()
    for index, heading in enumerate(sheet.header):
        name, unit = _key(heading, sheet.unit(index))
        if name == "speed" and not unit and sheet.find("seconds_elapsed") is not None:
            unit = "m/s"  # Sensor Logger states no units
        if name and not is_clock(heading):
            key = (f"{name} ({index + 1})", unit) if (name, unit) in seen else (name, unit)
            seen.add(key)
            yield key, slice(None), _numbers(sheet, index)


def _key(heading: str, unit: str) -> Key:
    if unit in ("", "-"):
        return name_and_unit(heading)
    return " ".join(heading.split())[:200], unit[:40]


def _numbers(sheet: Sheet, index: int) -> Array:
    try:
        return sheet.numbers(index)
    except InputError:  # a number that could mean two things is refused again below
        columns = list(sheet.columns)
        columns[index] = ["" if parse_number(cell) is None else cell for cell in sheet.texts(index)]
        return replace(sheet, columns=columns).numbers(index)
