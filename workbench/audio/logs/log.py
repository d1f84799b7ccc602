"""What every log's reader gives."""

from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.signals import Signal

DAY_S = 86_400
MAX_VALUES = 50_000_000
_GAP_STEPS, _LEAST_GAP_S = 5, 3.0  # a longer wait for a value is not bridged
_RESTART_S = 5.0
_UNIX_S = (1e8, 1e10)  # from 1973 to 2286


@dataclass(frozen=True)
class Start:
    """When a clock read zero, in local time."""

    time_of_day_s: float
    days: tuple[date, ...] = ()  # none if it is not stated, and two for 01/02/2026

    @classmethod
    def at(cls, moment: datetime) -> "Start":
        """A moment in UTC is taken to this computer's time zone, as recorders state no zone."""
        if moment.tzinfo and not moment.utcoffset():
            moment = moment.astimezone()
        midnight = moment.replace(hour=0, minute=0, second=0, microsecond=0)
        return cls((moment - midnight).total_seconds(), (moment.date(),))

    def after(self, other: "Start") -> list[float]:
        """The seconds by which this may be later than the other."""
        days = [(own - day).days for own in self.days for day in other.days] or [0, -1, 1]
        return [self.time_of_day_s - other.time_of_day_s + DAY_S * each for each in days]


@dataclass(frozen=True, eq=False)
class Logged:
    """One signal of a log."""

    name: str
    unit: str
    signal: Signal


@dataclass(frozen=True, eq=False)
class Log:
    """Signals on one clock. If that tells the date or the time of day, the first row is at zero."""

    signals: tuple[Logged, ...]
    start: Start | None = None
    counts_seconds: bool = True  # its clock was started at zero, as a recording's is


def in_order(path: Path, name: str, times_s: Array, values: Array) -> Signal:
    """Values as a logger left them, sorted, with one for each time and gaps where it paused."""
    kept = np.isfinite(times_s) & np.isfinite(values)
    times_s, values = times_s[kept], values[kept]
    steps = np.diff(times_s)
    if (steps < -_RESTART_S).any() and (steps > 0).any():
        raise InputError(
            f"{path}: the clock of {name!r} goes back by {-steps.min():,.0f} s. "
            "If the log holds several drives, save each as a file of its own."
        )
    times_s, which, counts = np.unique(times_s, return_inverse=True, return_counts=True)
    signal = Signal(times_s, np.bincount(which, values, len(counts)) / counts)
    usual_s = np.median(np.diff(times_s)) if len(times_s) > 1 else 0
    return signal.with_gaps(max(_GAP_STEPS * usual_s, _LEAST_GAP_S))


def unix_scale(time: float) -> float | None:
    """The seconds in one count of a Unix time in s, ms, µs or ns. None if it is no such time."""
    return next((s for s in (1, 1e-3, 1e-6, 1e-9) if _UNIX_S[0] < time * s < _UNIX_S[1]), None)


def unix_start(time_s: float) -> Start:
    """A Unix time, in this computer's time zone."""
    return Start.at(datetime.fromtimestamp(time_s))


def check_size(path: Path, values: int) -> None:
    """Refuse a log that would not fit in memory."""
    if values > MAX_VALUES:
        raise InputError(
            f"{path}: holds over the limit of {MAX_VALUES:,} values. "
            "Export only the signals that you need."
        )
