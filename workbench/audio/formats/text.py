"""Signals saved as CSV or plain text, and telling them from other tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from workbench.audio.formats import limits, rates
from workbench.audio.formats.track import Track, measured_channel
from workbench.core.arrays import Array
from workbench.core.cells import clock_seconds, heading_key, is_doubtful, is_number, parse_number
from workbench.core.delimited import Sheet, parse_parts
from workbench.core.errors import InputError
from workbench.core.text import read_start, read_text
from workbench.core.units import SECONDS, is_known_unit, is_unit

MIN_ROWS_IN_A_WALK = 100  # a shorter table that lies in a folder is no signal
MIN_RATE_IN_A_WALK_HZ = 1000  # nor is a slower one with no physical unit: it is a curve of results

_COUNTERS = {"", "n", "i", "no", "nr", "index", "sample", "samples", "sample_number", "sequence"}
_WIDE_BRACKETS = str.maketrans("（）［］", "()[]")
_CLOCK = re.compile(r"(?:[\d./-]{8,10}[T ])?(\d\d?:\d\d:[\d.,]+)(?:Z|[+-]\d\d:\d\d)?")
_LEVEL = re.compile(r"l[acz](eq|peak|pk|[fsi]).*|leq|spl|db[acz]?|[\d_]+k?hz")
_MANIFEST = "a manifest. Give it where a list of recordings is expected"
_LABELS = "a label file. Import it as labels"
_LEVELS = "a log of levels in dB, with no waveform. Use the meter's audio recording"
# What a file that cannot be read as a signal is, by a line near its start.
_STARTS = {
    r'\A"?file"?([,;\t]|$)': _MANIFEST,
    r"^\\\t|Begin Time \(s\)": _LABELS,
    r"\[dB\]\s+\[dB\]": _LEVELS,
}


@dataclass(frozen=True)
class _Column:
    index: int
    name: str
    unit: str

    @property
    def key(self) -> str:
        return heading_key(self.name)


def is_signal(path: Path) -> bool:
    """Whether the start of the file is a long table of numbers, and of no other kind we know."""
    try:
        sheet = next(parse_parts(path, read_start(path), headless=True))
        columns, clock = _layout(sheet)
        rate_hz = _stated_rate(sheet) or (clock and rates.rate_of_times(_times_s(sheet, clock)))
    except InputError:
        return False
    if len(sheet) < MIN_ROWS_IN_A_WALK:
        return False
    if rate_hz:
        return rate_hz >= MIN_RATE_IN_A_WALK_HZ or any(is_known_unit(c.unit) for c in columns)
    used = {column.index for column in (*columns, clock) if column}
    return not any(any(cells[:5]) for n, cells in enumerate(sheet.columns) if n not in used)


def tracks(path: Path) -> Iterator[Track]:
    """The columns of numbers, at the rate of the time column or the one stated above them."""
    text = read_text(path)
    parts = parse_parts(path, text, headless=True)
    try:
        first = next(parts)
        columns, clock = _layout(first)
        channels = [measured_channel(column.name, column.unit) for column in columns]
        track = Track("Text", channels, _stated_rate(first))
        blocks = _blocks(chain([first], parts), columns, clock, track)
        track.blocks = chain([next(blocks)], blocks)
    except InputError:
        for start, what in _STARTS.items():
            if re.search(start, text[:8192], re.MULTILINE | re.IGNORECASE):
                raise InputError(f"{path}: is not a recording but {what}.") from None
        raise
    yield track


def _blocks(
    parts: Iterator[Sheet], columns: list[_Column], clock: _Column | None, track: Track
) -> Iterator[Array]:
    """The samples. Once all the times have been seen, they settle the track's rate."""
    times, lines = [], []
    for part in parts:
        if clock:
            times.append(_times_s(part, clock))
            lines.append(part.lines)
        yield np.column_stack([_numbers(part, each) for each in columns])
    if len(times_s := np.concatenate([[], *times])) < 2:
        return
    rate_hz = rates.rate_of_times(times_s)
    if rate_hz is None:
        line = int(np.concatenate(lines)[rates.first_uneven(times_s)])
        raise InputError(
            f"{part.path}, line {line}: the times are not evenly spaced. Export every sample, "
            "with more digits in the time column."
        )
    if not track.rate_hz or abs(rate_hz / track.rate_hz - 1) > 0.01:
        track.rate_hz = rate_hz


def _layout(sheet: Sheet) -> tuple[list[_Column], _Column | None]:
    """The columns that are channels, and the one that is time."""
    columns = _columns(sheet)
    cells = [[cell.strip() for cell in each[:20] if cell.strip()] for each in sheet.columns]
    numeric = [each for each in columns if any(map(is_number, cells[each.index]))]
    clocks = [each for each in columns if any(map(_CLOCK.fullmatch, cells[each.index]))]
    if what := _other_table(sheet, columns, numeric):
        raise InputError(f"{sheet.path}: is not a recording but {what}.")
    named = [each for each in numeric if each.key in rates.TIME_NAMES or each.unit in SECONDS]
    clock = next(iter(named + clocks), None)
    numeric = [each for each in numeric if each not in named]
    if len(numeric) > 1 and numeric[0].key in (*_COUNTERS, "x"):
        steps = np.diff(_numbers(sheet, numeric[0], np.float64))
        if len(steps) and np.all(steps == 1):
            numeric.pop(0)
        elif clock is None and len(steps) > 3 and np.all(steps >= 0) and steps.any():
            clock = numeric.pop(0)
    if not numeric:
        raise InputError(f"{sheet.path}: has no column of samples. Export the signal with it.")
    limits.check_channels(sheet.path, len(numeric))
    return numeric, clock


def _columns(sheet: Sheet) -> list[_Column]:
    """Names and units, from headings such as `Mic [Pa]` and `mic_pa` or from a row of units."""
    columns = []
    for index, heading in enumerate(sheet.header):
        name, unit = _name_and_unit(heading.lstrip("#% ").translate(_WIDE_BRACKETS))
        unit = unit or sheet.unit(index)
        columns.append(_Column(index, name, unit.lower() if unit.lower() in SECONDS else unit))
    if sheet.above and sheet.above[0].startswith("AnsysSound_SoundSamples"):
        return [_Column(column.index, "", "Pa") for column in columns]
    return columns


def _name_and_unit(heading: str) -> tuple[str, str]:
    bracketed = re.fullmatch(r"(.*?) ?(?:\[(.*)\]|\(((?:[^()]|\([^()]*\))*)\))", heading[:200])
    if bracketed and (bracketed[2] or is_unit(bracketed[3] or "")):
        return bracketed[1], bracketed[2] or bracketed[3]
    ending = re.fullmatch(r"(.+?)(?:_| in | ?/ ?| )([^_ ]+)", heading[:200])
    if ending and heading_key(ending[1]) in rates.TIME_NAMES and ending[2].lower() in SECONDS:
        return ending[1], ending[2]
    # Most lone letters are part of a name: `mic_n`, `mic_s`.
    if ending and is_unit(ending[2]) and ending[2].lower() not in ("m", "n", "fs", *SECONDS):
        return heading, ending[2]
    return heading, ""


def _other_table(sheet: Sheet, columns: list[_Column], numeric: list[_Column]) -> str:
    """What the table is, with what to do, if it is not a signal."""
    keys = {column.key for column in columns}
    if "file" in keys:
        return _MANIFEST
    if not numeric:
        return "a table without numbers. Choose a recording"
    if numeric[0].key.startswith("freq") or numeric[0].unit.lower() in ("hz", "khz"):
        return "a spectrum. Export the time signal"
    levels = [c for c in numeric if c.unit.lower().startswith("db") or _LEVEL.fullmatch(c.key)]
    if levels and not any(is_known_unit(column.unit) for column in numeric):
        return _LEVELS
    spans = (
        {"start", "end"} <= keys
        or {"begin_time", "end_time"} <= keys
        or {"start_s", "end_s"} <= keys
    )
    if spans or (not any(keys) and _are_spans(sheet)):
        return _LABELS
    bare = not any(keys) and len(columns) == 2 and len(sheet) > 2
    if {"label", "score"} <= keys or (bare and set(sheet.texts(0)) in ({"1", "0"}, {"1", "-1"})):
        return "a list of scores. Give it to the det command"
    return ""


def _are_spans(sheet: Sheet) -> bool:
    """Whether the rows are Audacity's: a start, an end no earlier, and a label."""
    if len(sheet.columns) != 3 or sheet.separator != "\t":
        return False
    rows = zip(*(sheet.texts(n)[:200] for n in range(2)), strict=True)
    spans = [(parse_number(start), parse_number(end)) for start, end in rows if start != "\\"]
    ordered = all(a is not None and b is not None and 0 <= a <= b for a, b in spans)
    return ordered and not any("." in label for label in sheet.texts(2) if is_number(label))


def _numbers(sheet: Sheet, column: _Column, dtype: type = np.float32) -> Array:
    with np.errstate(over="ignore"):
        values: Array = sheet.numbers(column.index).astype(dtype)
    if len(bad := np.flatnonzero(~np.isfinite(values))):
        raise InputError(
            f"{sheet.where(int(bad[0]))}: column {column.index + 1} has no finite number. "
            "Fill the gap, or export the signal again."
        )
    return values


def _times_s(sheet: Sheet, clock: _Column) -> Array:
    if not len(sheet) or ":" not in sheet.columns[clock.index][0]:
        return _numbers(sheet, clock, np.float64) * SECONDS.get(clock.unit, 1.0)
    readings = map(_CLOCK.fullmatch, sheet.texts(clock.index))
    return np.array([found and clock_seconds(found[1]) for found in readings], np.float64)


def _stated_rate(sheet: Sheet) -> float | None:
    """The rate in a line above the table, such as `FS 44100` or `dt;0,001`."""
    for line in sheet.above:
        for found in re.finditer(
            r"([^\d]{1,60})(\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)\W*(\w*)", line.lower()
        ):
            words = heading_key(found[1]).split("_")
            unit = found[3]
            if words[-1] in (*SECONDS, "hz", "khz"):
                unit = words.pop()
            names = ["_".join(words[-count:]) for count in (1, 2)]
            value = float(found[2].replace(",", "."))
            if any(re.fullmatch(rates.STEP_NAMES, name) for name in names):
                return rates.nominal_rate(value * SECONDS.get(unit, 1.0))
            if any(re.fullmatch(rates.RATE_NAMES, name) for name in names):
                if unit in ("khz", "ks"):
                    return round(value * 1000, 6)
                # 48,000 Hz could be 48 Hz: ask.
                return None if is_doubtful(found[2]) else value
    return None
