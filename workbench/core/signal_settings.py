"""What the user has said of a recording's rpm and log."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from workbench.core.errors import InputError
from workbench.core.wording import shown


@dataclass(frozen=True)
class SignalSettings:
    """None of it changes how the sound is read. Times are those of the whole recording."""

    log: Path | None = None  # in place of the `NAME.log.csv` beside the recording
    dbc: Path | None = None  # if the log holds CAN frames
    # Where in the sound the log's zero lies. `auto` finds that by the rpm, and None by the clocks.
    log_offset: float | Literal["auto"] | None = None
    # The strongest order, to follow in place of any measured rpm. `firing` is the vehicle's.
    rpm_from_sound: float | Literal["firing"] | None = None
    rpm_at: tuple[tuple[float, float], ...] = ()  # times and speeds through which that track goes


def amended(old: SignalSettings | None, **given: Any) -> SignalSettings | None:
    """The settings, with those that a user has typed in their place. None says nothing."""
    given = {name: value for name, value in given.items() if value is not None and str(value)}
    said = {name: _READERS[name](value) for name, value in given.items()}
    if old and "log" in said and said["log"] != old.log:
        old = replace(old, log_offset=None)  # it was that of another log
    return replace(old or SignalSettings(), **said) if said else old


def _number_or(word: str, name: str, low: float, high: float, value: Any) -> float | str:
    if isinstance(value, str) and value.strip().casefold() == word:
        return word
    try:
        number = float(str(value).replace(",", "."))
    except ValueError:
        number = math.nan
    if not low < number <= high:
        within = f" above {low:g} and up to {high:g}" if high < 1e9 else ""
        raise InputError(f"{name} cannot be {shown(value)}. Give a number{within}, or {word}.")
    return number


def _path(value: Any) -> Path:
    return Path(value).absolute()


_READERS: dict[str, Callable[[Any], Any]] = {
    "log": _path,
    "dbc": _path,
    "log_offset": partial(_number_or, "auto", "A log's offset", -1e10, 1e10),
    "rpm_from_sound": partial(_number_or, "firing", "The strongest order", 0, 500),
    "rpm_at": lambda points: tuple(sorted((float(s), float(rpm)) for s, rpm in points)),
}
