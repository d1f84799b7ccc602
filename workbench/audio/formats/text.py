"""Signals saved as CSV or plain text, and telling them from other tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from workbench.audio.formats import limits, makers, rates
from workbench.audio.formats.clock import Clock, within_range
from workbench.audio.formats.track import Request, Track, measured_channel
from workbench.core.arrays import Array
from workbench.core.cells import clock_seconds, heading_key, is_doubtful, is_number, parse_number
from workbench.core.delimited import Sheet, parse_parts
from workbench.core.errors import InputError
from workbench.core.text import read_decoded, read_start
from workbench.core.units import SECONDS, is_known_unit, is_unit

MIN_ROWS_IN_A_WALK = 100  # a shorter table that lies in a folder is no signal
MIN_RATE_IN_A_WALK_HZ = 1000  # nor is a slower one with no physical unit: it is a curve of results
MAX_LOG_RATE_HZ = 100  # a table with levels in dB that is no faster is a meter's log

_COUNTERS = {"", "n", "i", "no", "nr", "index", "sample", "samples", "sample_number", "sequence"}
_WIDE_BRACKETS = str.maketrans("（）［］", "()[]")
_CLOCK = re.compile(r"(?:[\d./-]{8,10}[T ]+)?(\d\d?:\d\d:[\d.,]+)(?:Z|[+-]\d\d:\d\d)?")
_LEVEL = re.compile(r"l[acz](eq|peak|pk|[fsi]).*|leq|spl|db[acz]?|[\d_]+k?hz")
_ABOVE = "a line above the table"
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
        start = read_start(path)
        sheet = next(_parts(path, start.rpartition("\n")[0] or start))  # the last line may be cut
        columns, clock = _layout(sheet)
        rate_hz = _stated(sheet, columns)[0] or _rate_of(sheet, clock)
    except InputError:
        return False
    if len(sheet) < MIN_ROWS_IN_A_WALK:
        return False
    if rate_hz:
        return rate_hz >= MIN_RATE_IN_A_WALK_HZ or any(is_known_unit(c.unit) for c in columns)
    used = {column.index for column in (*columns, clock) if column}
    return not any(any(cells[:5]) for n, cells in enumerate(sheet.columns) if n not in used)


def is_other_kind(path: Path, start: str) -> bool:
    """Whether the start of a file is that of a manifest, labels, levels, scores or a spectrum."""
    try:
        _layout(next(_parts(path, start)))
    except _OtherTable:
        return True
    except InputError:
        pass
    return bool(_kind_by_start(start))


def is_headed_as_take(start: str) -> bool:
    """Whether a line near the start heads just times and sensors, as `Time (s),Mic [Pa]` does."""
    for line in start.splitlines()[:30]:
        first, *rest = (name_and_unit(cell.strip('" ')) for cell in re.split("[,;\t]", line))
        if rates.time_unit(first[0]) is not None and any(is_known_unit(u) for _, u in rest):
            return True
    return False


class _OtherTable(InputError):
    """The table is of another kind that we know."""


def _kind_by_start(text: str) -> str:
    flags = re.MULTILINE | re.IGNORECASE
    return next(
        (what for start, what in _STARTS.items() if re.search(start, text[:8192], flags)), ""
    )


def _parts(path: Path, text: str) -> Iterator[Sheet]:
    known = [
        each.heading for each in makers.LAYOUTS if each.starts and text.startswith(each.starts)
    ]
    return parse_parts(path, text.replace("∞", "inf"), known, headless=True)


def tracks(path: Path, request: Request) -> Iterator[Track]:
    """The columns of numbers, at the rate of the time column or the one stated above them."""
    text, encoding, note = read_decoded(path, request.encoding)
    parts = _parts(path, text)
    try:
        first = next(parts)
        columns, clock = _layout(first, request.time_column)
        wanted = [*columns, clock] if clock and not request.rate_hz else columns
        values, lines = _read(chain([first], parts), wanted, clock, request)
    except InputError:
        if what := _kind_by_start(text):
            raise InputError(f"{path}: is not a recording but {what}.") from None
        if is_headed_as_take(text[:8192]) and not re.search(r"(?m)^\W*\d", text):
            raise InputError(f"{path}: has a header but no samples. Record it again.") from None
        raise
    is_cut = not text.endswith("\n") and len(lines) > 2
    if is_cut := is_cut and any(np.isnan(v[-1]) and not np.isnan(v[:-1]).any() for v in values):
        values, lines = [each[:-1] for each in values], lines[:-1]
    is_full = [not np.isnan(each).any() for each in values]
    for column, each in zip(wanted, values, strict=True):
        empty = np.isnan(each)
        # A logger leaves a slower signal's cells empty between its readings.
        is_slow = column is not clock and any(is_full[: len(columns)]) and empty.mean() >= 0.45
        if empty.any() and not is_slow:
            raise InputError(
                f"{path}, line {lines[np.argmax(empty)]}: column {column.index + 1} has no finite "
                "number. Fill the gap, or export the signal again."
            )
    times = values.pop() if len(wanted) > len(columns) else None
    rate_hz, source, said = _stated(first, columns)
    timing = None
    if clock and times is not None and len(times) > 1:
        timing = _clock(first, clock, times, lines)
        name = clock.name or f"column {clock.index + 1}"
        source = source if rate_hz or timing else rates.no_unit(name)
    is_near = timing and timing.even_hz and rate_hz and abs(timing.even_hz / rate_hz - 1) <= 0.01
    if timing and not (is_near and source == _ABOVE):
        rate_hz, source = timing.rate_hz, timing.source
    for column, maker, each in zip(columns, said, values, strict=True):
        if maker.is_spectrum:
            raise InputError(f"{path}: is not a recording but a spectrum. Export the time signal.")
        channel = measured_channel(column.name, column.unit or maker.unit)
        each, channel = within_range(each, channel)
        track = Track("Text", [channel], rate_hz, [each])
        start_s = float(timing.times_s[0]) if timing else 0.0
        if len(rows := np.flatnonzero(~np.isnan(each))) < len(each):
            at_s = timing.times_s[rows] if timing else rows / (request.rate_hz or rate_hz or 1)
            track = Track("Text", [channel], None, points=np.column_stack([at_s, each[rows]]))
        elif timing and not timing.even_hz:
            track = timing.track("Text", channel, each)
        track.start_s, track.rate_from, track.encoding = start_s, source, encoding
        track.time_column = (clock.name or str(clock.index + 1)) if clock else ""
        track.unit_from = "the header" if channel.unit != "FS" else ""
        track.notes += [note.removeprefix(f"{path}: ")] * bool(note)
        if is_cut:
            track.cut_short()
        yield track


def _read(
    parts: Iterator[Sheet], columns: list[_Column], clock: _Column | None, request: Request
) -> tuple[list[Array], Array]:
    """Each column's numbers, NaN where a cell is empty, and each row's line."""
    pieces, lines = [], []
    for part in parts:
        request.progress.check()
        with np.errstate(over="ignore"):
            pieces.append(
                [
                    _times(part, each) if each is clock else part.numbers(each.index).astype("f4")
                    for each in columns
                ]
            )
        lines.append(np.asarray(part.lines, np.int32))
    return [np.concatenate(each) for each in zip(*pieces, strict=True)], np.concatenate(lines)


def _clock(sheet: Sheet, column: _Column, times: Array, lines: Array) -> Clock | None:
    """The clock of a time column. None if its unit is in doubt."""
    unit = _time_unit(sheet, column)
    if (times_s := rates.in_seconds(times, unit)) is None:
        return None
    guess = "" if unit or times[0] > 1e11 else ", taken as seconds"
    clock = Clock(times_s, f"the times in {column.name or f'column {column.index + 1}'}{guess}")
    if not clock.rate_hz:
        raise InputError(
            f"{sheet.path}, line {lines[rates.first_uneven(times_s)]}: the times are not evenly "
            "spaced. Export every sample with more digits in the time column, or give the rate."
        )
    return clock


def _layout(sheet: Sheet, time_column: str = "") -> tuple[list[_Column], _Column | None]:
    """The columns that are channels, and the one that is time."""
    columns = _columns(sheet)
    cells = [[cell.strip() for cell in each[:2000] if cell.strip()][:20] for each in sheet.columns]
    numeric = [each for each in columns if any(map(is_number, cells[each.index]))]
    clocks = [each for each in columns if any(map(_CLOCK.fullmatch, cells[each.index]))]
    named = [c for c in numeric if rates.time_unit(c.name) is not None or c.unit in SECONDS]
    clock = next(iter(sorted(named, key=lambda c: not _time_unit(sheet, c)) + clocks), None)
    if what := _other_table(sheet, columns, numeric, clock):
        raise _OtherTable(f"{sheet.path}: is not a recording but {what}.")
    if time_column:
        clock = _chosen(sheet, numeric + clocks, time_column)
        named = [c for c in numeric if clock and (c in named or c.index == clock.index)]
    numeric = [each for each in numeric if each not in named]
    for each in numeric[1:]:  # a count of the samples may stand anywhere
        is_named = each.key and each.key in (*_COUNTERS, "x") and len(sheet) > 3
        if is_named and np.all(np.diff(sheet.numbers(each.index)) == 1):
            numeric.remove(each)
    if len(numeric) > 1 and numeric[0].key in (*_COUNTERS, "x"):
        steps = np.diff(sheet.numbers(numeric[0].index))
        if len(steps) and np.all(steps == 1):
            numeric.pop(0)
        elif not (clock or time_column) and len(steps) > 3 and np.all(steps >= 0) and steps.any():
            clock = numeric.pop(0)
    if not numeric:
        raise InputError(f"{sheet.path}: has no column of samples. Export the signal with it.")
    limits.check_channels(sheet.path, len(numeric))
    return numeric, clock


def _chosen(sheet: Sheet, columns: list[_Column], given: str) -> _Column | None:
    name, unit = rates.chosen_time(given)
    if name.casefold() == "none":
        return None
    for each in columns:
        known = (each.key, heading_key(sheet.header[each.index]), str(each.index + 1))
        if heading_key(name) in known:
            return replace(each, unit=unit or each.unit)
    raise InputError(
        f"{sheet.path}: has no column {name!r} of times. Give its heading, its number, or none."
    )


def _columns(sheet: Sheet) -> list[_Column]:
    """Names and units, from headings such as `Mic [Pa]` and `mic_pa` or from a row of units."""
    columns = []
    for index, heading in enumerate(sheet.header):
        name, unit = name_and_unit(heading.lstrip("#% ").translate(_WIDE_BRACKETS))
        unit = unit or sheet.unit(index)
        columns.append(_Column(index, name, unit.lower() if unit.lower() in SECONDS else unit))
    if sheet.above and sheet.above[0].startswith("AnsysSound_SoundSamples"):
        return [_Column(column.index, "", "Pa") for column in columns]
    return columns


def name_and_unit(heading: str) -> tuple[str, str]:
    """A heading's name, and its unit if it has one."""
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


def _other_table(
    sheet: Sheet, columns: list[_Column], numeric: list[_Column], clock: _Column | None
) -> str:
    """What the table is, with what to do, if it is not a signal."""
    keys = {column.key for column in columns}
    if "file" in keys:
        return _MANIFEST
    if not numeric:
        return "a table without numbers. Choose a recording"
    if numeric[0].key.startswith("freq") or numeric[0].unit.lower() in ("hz", "khz"):
        return "a spectrum. Export the time signal"
    levels = [c for c in numeric if c.unit.lower().startswith("db") or _LEVEL.fullmatch(c.key)]
    if levels:
        units = {column.unit for column in numeric if is_known_unit(column.unit)}
        # A meter logs its supply voltage too, and a phone its level beside an accelerometer.
        is_slow = (_rate_of(sheet, clock) or np.inf) <= MAX_LOG_RATE_HZ
        if not units or (is_slow and units <= {"V", "mV"}):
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


def _times(sheet: Sheet, clock: _Column) -> Array:
    if not len(sheet) or ":" not in sheet.columns[clock.index][0]:
        return sheet.numbers(clock.index)
    readings = map(_CLOCK.fullmatch, sheet.texts(clock.index))
    return np.array([found and clock_seconds(found[1]) for found in readings], np.float64)


def _time_unit(sheet: Sheet, clock: _Column) -> str:
    if len(sheet) and ":" in sheet.columns[clock.index][0]:
        return "s"
    return clock.unit if clock.unit in SECONDS else rates.time_unit(clock.name) or ""


def _rate_of(sheet: Sheet, clock: _Column | None) -> float | None:
    times_s = rates.in_seconds(_times(sheet, clock), _time_unit(sheet, clock)) if clock else None
    return None if times_s is None else Clock(times_s, "").rate_hz


def _stated(sheet: Sheet, columns: list[_Column]) -> tuple[float | None, str, list[makers.Stated]]:
    """The rate that the header states and where, and what a maker's layout says of each column."""
    rows = [[cell.strip('" ') for cell in line.split(sheet.separator)] for line in sheet.above]
    cells = {f"{row[0]}.{n}": cell for row in rows for n, cell in enumerate(row) if cell}
    for upper, lower in pairwise(rows):
        cells |= {f"{head}.below": cell for head, cell in zip(upper, lower, strict=False)}
    cells = {name.lower(): cell for name, cell in cells.items()}
    said = [makers.stated(f"{c.index}.{c.name}".lower(), cells) or makers.Stated() for c in columns]
    if said[0].rate_hz:
        return said[0].rate_hz, said[0].rate_from, said
    rate_hz = _stated_rate(sheet, rates.RATE_NAMES) or _stated_rate(sheet, "rate")
    return rate_hz, _ABOVE if rate_hz else "", said


def _stated_rate(sheet: Sheet, rate_names: str) -> float | None:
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
            if any(re.fullmatch(rate_names, name) for name in names):
                if unit in ("khz", "ks"):
                    return round(value * 1000, 6)
                # 48,000 Hz could be 48 Hz: ask.
                return None if is_doubtful(found[2]) else value
    return None
