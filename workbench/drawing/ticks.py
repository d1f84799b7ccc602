"""Round, readable ticks for every scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.core.wording import with_minus
from workbench.drawing.scales import shown_factor, to_position, to_value
from workbench.drawing.spec import Axis

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_TINY = 0.99e-4  # smaller numbers are written as powers of ten
# Percentages, those most wanted first.
_PERCENTAGES = (
    *(1, 10, 0.1, 40, 0.01, 90, 99, 0.001, 99.9, 5, 20, 2, 0.5, 0.2, 60, 80, 95, 0.05, 0.02),
    *(0.0001, 99.99),
)


@dataclass(frozen=True)
class Ticks:
    """Labelled and unlabelled ticks, as positions."""

    positions: Sequence[float]
    labels: Sequence[str]
    minor: Sequence[float] = ()


def ticks(axis: Axis, low: float, high: float, room: float) -> Ticks:
    """Ticks between two positions, on an axis that has room for `room` labels end to end."""
    room = max(room, 2.0)
    if axis.categories:
        first, last = max(math.ceil(low), 0), min(math.floor(high), len(axis.categories) - 1)
        stride = max(math.ceil((high - low) / room), 1)
        shown = [index for index in range(first, last + 1) if index % stride == 0]
        return Ticks(shown, [axis.categories[index] for index in shown])
    if axis.scale != "linear":
        found = _uneven_ticks(axis, low, high, room)
        # Within about a decade, even steps give more to read by.
        wide = axis.scale != "mel" and high - low > 1
        if len(found.positions) >= (2 if wide else min(3, room - 1)):
            return found
    return _even_ticks(axis, low, high, room)


def _even_ticks(axis: Axis, low: float, high: float, room: float) -> Ticks:
    factor = shown_factor(axis)
    first, last = (to_value(axis, (low, high)) * factor).tolist()
    if not 0 < last - first < math.inf:
        return Ticks((), ())
    least = (last - first) / room
    decade = 10.0 ** math.floor(math.log10(least))
    steps = [decade * each for each in (10, 5, 2, 1, 0.5, 0.2)]
    # The closest steps that have room, or closer if there would be too few to read a scale from.
    for step in steps[sum(each >= least * (1 - 1e-9) for each in steps) - 1 :]:
        values = (
            np.arange(math.ceil(first / step - 1e-9), math.floor(last / step + 1e-9) + 1.0) * step
        )
        if len(values) >= (3 if room > 2.4 else 2):
            break
    decimals = max(-math.floor(math.log10(step) + 1e-9), 0)
    labels = [_label(axis, value, decimals, step >= 500) for value in values.tolist()]
    return Ticks(to_position(axis, values / factor).tolist(), labels)


def _uneven_ticks(axis: Axis, low: float, high: float, room: float) -> Ticks:
    """The roundest values that stay a label apart."""
    factor = shown_factor(axis)
    gap = (high - low) / room
    minor: Array = np.empty(0)
    if axis.scale == "probit":
        wanted = np.array(_PERCENTAGES)
    else:
        first, last = (to_value(axis, (low, high)) * factor).tolist()
        first = max(first, last / 1000) if axis.scale == "mel" else first
        if last <= 0:
            return Ticks((), ())
        powers = np.arange(math.floor(math.log10(first)), math.floor(math.log10(last)) + 1)
        if axis.scale == "mel":
            wanted = np.append(0, np.outer((1, 2, 5), 10.0 ** powers[::-1]))
        else:
            # All of a kind or none, so that every decade looks the same.
            multiples = (1, 2, 5) if gap <= math.log10(2) else (1, 3) if gap < 0.47 else (1,)
            spaced = powers[(powers - math.ceil(math.log10(first) - 1e-9)) % math.ceil(gap) == 0]
            wanted = np.outer(multiples, 10.0**spaced).ravel()
            if gap < 1:
                minor = np.log10(np.outer(range(1, 10), 10.0**powers) / factor).ravel()
    kept: dict[float, float] = {}
    slack = 1e-9 * (high - low)
    for value, at in zip(wanted.tolist(), to_position(axis, wanted / factor).tolist(), strict=True):
        if low - slack <= at <= high + slack and all(abs(at - k) >= gap - slack for k in kept):
            kept[at] = value
    positions = sorted(kept)
    # One notation along the whole axis.
    tiny = axis.scale == "log" and any(0 < value < _TINY for value in kept.values())
    labels = [_label(axis, kept[at], None, True, 0.99 if tiny else _TINY) for at in positions]
    return Ticks(positions, labels, minor[(minor >= low) & (minor <= high)].tolist())


def _label(
    axis: Axis, value: float, decimals: int | None, coarse: bool, tiny: float = _TINY
) -> str:
    if axis.unit == "Hz" and coarse and abs(value) >= 1000:
        text = f"{value / 1000:g}k"
    elif abs(value) >= 1e6 or 0 < abs(value) < tiny:
        digits, power = f"{value:.6e}".split("e")
        text = f"{float(digits):.7g}×10{str(int(power)).translate(_SUPERSCRIPTS)}"
        text = text.removeprefix("1×")
    elif decimals is None or value == 0:
        text = f"{value + 0.0:g}"
    else:
        text = f"{value:.{decimals}f}"
    return with_minus(text)
