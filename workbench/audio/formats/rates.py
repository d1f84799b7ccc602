"""Sample rates from the rounded steps and time columns that files hold."""

import math
import re

import numpy as np

from workbench.core.arrays import Array
from workbench.core.cells import heading_key
from workbench.core.units import SECONDS

STEP_PRECISION = 6e-6  # of a step that is written with six digits
MAX_JITTER = 0.3  # in steps; one lost sample shifts the times by at least 0.5

# As `heading_key` spells them.
TIME_NAMES = {"t", "time", "times", "timestamp", "time_stamp", "elapsed", "elapsed_time", "seconds"}
TIME_NAMES |= {"relative_time", "x_value", "zeit", "temps", "tiempo", "tempo"}
TIME_NAMES |= {"seconds_elapsed", "date_time", "datetime", "millis", "micros"}
# A bare `rate` may be a shaft's or a serial line's, and counts only where none of these is.
RATE_NAMES = (
    r"fs|sr|f_?sample|(sampl(e|ing)|data|scan)_?rate|sampl(e|ing)_?freq(uency)?"
    r"|abtast(rate|frequenz)"
)
STEP_NAMES = r"dt|delta_?[tx]|time_?step|(x_?)?increment|sampl(e|ing)_?(interval|period)"


_NAMED_UNITS = {"seconds": "s", "seconds_elapsed": "s", "millis": "ms", "micros": "us"}


def time_unit(name: str) -> str | None:
    """The unit that a name such as `time_ms` gives: empty if none, None if it names no time."""
    key = heading_key(name)
    stem, _, unit = key.rpartition("_")
    if key in TIME_NAMES:
        return _NAMED_UNITS.get(key, "")
    return unit if stem in TIME_NAMES and unit in SECONDS else None


def chosen_time(given: str) -> tuple[str, str]:
    """The name and the unit in the user's `stamp [ms]`."""
    found = re.fullmatch(r"(.*?) ?[\[(](\w+)[\])]", given.strip())
    return (found[1], found[2]) if found and found[2] in SECONDS else (given.strip(), "")


def in_seconds(times: Array, unit: str) -> Array | None:
    """Times in seconds. None if they state no unit, and seconds would be too slow for a signal."""
    times = np.asarray(times, np.float64)
    if unit.lower() in SECONDS or len(times) < 2:
        return times * SECONDS.get(unit.lower(), 1.0)
    for size in (1e-9, 1e-6, 1e-3):  # a date, counted from 1970
        if 1e9 < times[0] * size < 4e9:
            return (times - times[0]) * size
    return None if times[-1] - times[0] > 0.5 * (len(times) - 1) else times


def no_unit(name: str) -> str:
    """Why a time column gives no rate."""
    return f"{name} has no unit, and may not be in seconds; --time-column '{name} [ms]' gives one"


def nominal_rate(step_s: float, precision: float = STEP_PRECISION) -> float | None:
    """The roundest rate that the step could be a rounding of: 1.95312e-5 s gives 51200 Hz."""
    if not 1e-30 < step_s < 1e30:
        return None
    rate_hz = 1 / step_s
    rounded = [float(f"{rate_hz:.{digits}g}") for digits in range(1, 6)]
    candidates = (*rounded[:3], 2.0 ** round(math.log2(rate_hz)), *rounded[3:])
    return next((each for each in candidates if abs(each / rate_hz - 1) <= precision), rate_hz)


def rate_of_times(times_s: Array) -> float | None:
    """The nominal rate of evenly spaced times. None if they are uneven, or fewer than two."""
    times_s = np.asarray(times_s, np.float64)
    if len(times_s) < 2 or not np.all(np.abs(times_s) < 1e15) or times_s[-1] <= times_s[0]:
        return None
    span_s = float(times_s[-1] - times_s[0])
    step_s = span_s / (len(times_s) - 1)
    error_s = float(np.abs(np.linspace(times_s[0], times_s[-1], len(times_s)) - times_s).max())
    if error_s > max(MAX_JITTER * step_s, _rounding_s(times_s[-200:])):
        return None
    return nominal_rate(step_s, min(max(2 * error_s / span_s, STEP_PRECISION), 1e-3))


def first_uneven(times_s: Array) -> int:
    """The index of the time that departs most from the usual step."""
    with np.errstate(all="ignore"):
        steps = np.diff(times_s)
        return int(np.argmax(np.abs(steps - np.median(steps)))) + 1 if len(steps) else 0


def _rounding_s(times_s: Array) -> float:
    """How far writing the times with few digits has moved them."""
    for decimals in range(1, 10):
        counts = times_s * 10.0**decimals
        if np.abs(counts - np.round(counts)).max() < 1e-4:
            # Rounding makes many steps differ. A few among equal ones are lost samples.
            steps = np.diff(np.round(counts))
            usual = np.median(steps)
            return 0.0 if usual and np.mean(steps != usual) < 0.05 else 10.0**-decimals
    return 0.0
