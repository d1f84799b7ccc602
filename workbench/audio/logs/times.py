"""The clock of a table: seconds, Unix times, or dates and times of day in any spelling."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

import numpy as np
from dateutil import parser

from workbench.audio.logs.log import DAY_S, Start, unix_scale, unix_start
from workbench.audio.logs.meaning import name_and_unit
from workbench.core.arrays import Array
from workbench.core.cells import heading_key
from workbench.core.delimited import Sheet
from workbench.core.errors import InputError
from workbench.core.units import SECONDS

_UNITS = SECONDS | {"secs": 1.0, "msec": 1e-3, "millis": 1e-3, "milliseconds": 1e-3}
# The earlier is the better clock: Torque's GPS time has no fractions, and stops in a tunnel.
_NAMES = (
    *("seconds_elapsed", "device_time", "timestamp", "time_stamp", "time", "seconds", "t"),
    *("elapsed_time", "elapsed", "date_time", "datetime", "local_time", "utc_time", "utc"),
    *("unix_time", "gps_time", "session_time", "zeit", "temps", "tiempo", "tempo", "millis"),
)
HEADINGS = tuple(f"{name}_{unit}".strip("_") for name in _NAMES for unit in ("", *_UNITS, "utc"))
_TIME = re.compile(
    r"T?(?<![\d+:])(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?) ?([AP]M\b)? ?"
    r"(Z\b|UTC|GMT|[A-Z]{3,4}\b)?([+-]\d\d:?\d*)?",
    re.IGNORECASE,
)
_STARTED = re.compile(r"start ?time\W+(\d.{8,60})", re.IGNORECASE)  # as OBDLink writes it
_LATEST_ZERO_S = 600  # a clock that starts later than this tells the time of day
_SERIAL_DAYS = (36_000, 73_000)  # how a spreadsheet counts the days of this century
_MOST_DAYS = 1000
_NO_DATE = datetime(2000, 1, 1)  # for the parts of a date that are left out


class Clock(NamedTuple):
    times_s: Array  # of each row; NaN where it has none
    start: Start | None
    counts_seconds: bool


def is_clock(heading: str) -> bool:
    """Whether a column is a clock, and so no signal."""
    return heading_key(heading) in (*HEADINGS, "date")


def clock_of(sheet: Sheet) -> Clock:
    """The best clock of the table."""
    index = sheet.find(*HEADINGS)
    if index is None and sheet.header and name_and_unit(sheet.header[0])[1] in _UNITS:
        index = 0
    if index is None:
        raise InputError(f"{sheet.path}: has no column of times. Head it time_s or time.")
    cells = sheet.texts(index)
    if any(map(_TIME.search, cells[:50])):
        is_utc = "utc" in sheet.header[index].casefold()
        return of_texts([*map(" ".join, zip(sheet.texts("date"), cells, strict=True))], is_utc)
    key = heading_key(sheet.header[index])
    stated = [_UNITS[word] for word in (*key.split("_"), sheet.unit(index)) if word in _UNITS]
    times = sheet.seconds(index) / SECONDS.get(sheet.unit(index), 1.0)
    if not len(known := times[np.isfinite(times)]):
        return Clock(times, None, True)
    first = float(known.min())
    if (scale := unix_scale(first)) and (scale == 1 or not stated or stated[0] == scale):
        return Clock((times - first) * scale, unix_start(first * scale), False)
    if key == "seconds" and _LATEST_ZERO_S < first < DAY_S:  # Car Scanner counts from midnight
        return Clock(_unwrapped(times) - known[0], Start(float(known[0])), False)
    if not stated and _SERIAL_DAYS[0] < first < _SERIAL_DAYS[1] and known.max() - first < 1:
        start = Start.at(datetime(1899, 12, 30) + timedelta(seconds=round(first * DAY_S, 3)))
        return Clock(((times - first) * DAY_S).round(3), start, False)
    steps = np.diff(np.unique(known))
    if not stated and len(steps) and np.median(steps) >= 20:
        raise InputError(
            f"{sheet.path}: its times rise by {np.median(steps):g}, which may be seconds or "
            "milliseconds. Head that column time_s or time_ms."
        )
    times = times * (stated[0] if stated else 1.0)
    return Clock(times, _stated_start(sheet, times), True)


def of_texts(texts: Sequence[str], is_utc: bool = False) -> Clock:
    """Times of day, with or without dates. A date that cannot be read leaves the time of day."""
    times, dates = np.full(len(texts), np.nan), [""] * len(texts)
    for row, text in enumerate(texts):
        if found := _TIME.search(text[:80]):
            hour, half = int(found[1]), (found[4] or "").upper()
            hour = hour % 12 + 12 * (half == "PM") if half else hour
            times[row] = 3600 * hour + 60 * int(found[2]) + float(found[3].replace(",", "."))
            dates[row] = f"{text[: found.start()]} {text[found.end() : 80]}".strip()
            zone = (found[5] or "").upper() in ("Z", "UTC", "GMT", "") and (found[6] or found[5])
            is_utc = is_utc or bool(zone and not re.search("[1-9]", zone))
    if not len(rows := np.flatnonzero(np.isfinite(times))):
        return Clock(times, None, True)
    readings = _readings({dates[row] for row in rows})
    if readings:
        days = {text: day.toordinal() for text, day in readings[0].items()}
        times += DAY_S * np.array([days.get(each, np.nan) - days[dates[rows[0]]] for each in dates])
    else:
        times = _unwrapped(times)
    first = float(times[rows[0]])
    if not dates[rows[0]] and first < _LATEST_ZERO_S:
        return Clock(times, None, True)
    start = Start(first, tuple({each[dates[rows[0]]] for each in readings}))
    if is_utc and len(start.days) == 1:
        unix_s = (start.days[0] - date(1970, 1, 1)).days * DAY_S + first
        start = unix_start(unix_s) if unix_scale(unix_s) == 1 else start
    return Clock(times - first, start, False)


def _readings(texts: set[str]) -> list[dict[str, date]]:
    """Each text's date, with the day or the month first: whichever keeps the log shortest."""
    readings = []
    for day_first in (False, True) if len(texts) <= _MOST_DAYS else ():
        with suppress(ValueError, OverflowError):
            readings.append({text: _date(text, day_first) for text in texts})
    spans = [max(each.values()) - min(each.values()) for each in readings]
    return [each for each, span in zip(readings, spans, strict=True) if span == min(spans)]


def _date(text: str, day_first: bool) -> date:
    day_first = day_first and not text[:4].isdecimal()
    return parser.parse(text, default=_NO_DATE, dayfirst=day_first, ignoretz=True).date()


def _unwrapped(times_s: Array) -> Array:
    """Times of day that go on past midnight."""
    times_s, known = times_s.copy(), np.isfinite(times_s)
    times_s[known] = np.unwrap(times_s[known], period=DAY_S)
    return times_s


def _stated_start(sheet: Sheet, times_s: Array) -> Start | None:
    """When elapsed seconds began: by a line above the table, or a column of Unix times."""
    if found := _STARTED.search("\n".join(sheet.above[:-1])):
        return of_texts([found[1].strip(',;" \t')]).start
    with suppress(InputError):
        unix = float(sheet.sliced(slice(1)).numbers("time")[0])
        if (scale := unix_scale(unix)) and unix_scale(unix * scale - times_s[0]) == 1:
            return unix_start(unix * scale - times_s[0])
    return None
