"""Axis scales and limits. Both renderers draw in positions, on which every scale is even."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Array
from workbench.core.wording import with_minus
from workbench.drawing import spec
from workbench.drawing.spec import Axis, ColourBar, Figure, Mark, Plot
from workbench.dsp.mel import hz_to_mel, mel_to_hz

Side = Literal["x", "y"]
Range = tuple[float, float]

MARGIN = 0.05
# A table of the normal distribution, since scipy would take too long to load in the window.
_DEVIATES = np.linspace(-6, 6, 4801)
_FRACTIONS = np.array([math.erfc(-z / math.sqrt(2)) / 2 for z in _DEVIATES.tolist()])


def to_position(axis: Axis, values: ArrayLike) -> Array:
    """Where values lie on the axis. NaN for those that it cannot show."""
    values = np.asarray(values, dtype=float)
    with np.errstate(divide="ignore", invalid="ignore"):
        if axis.scale == "log":
            values = np.log10(values)
        elif axis.scale == "mel":
            values = hz_to_mel(values)
        elif axis.scale == "probit":
            values = np.interp(values, _FRACTIONS, _DEVIATES)
    return np.where(np.isfinite(values), values, np.nan)


def to_value(axis: Axis, positions: ArrayLike) -> Array:
    """The inverse of `to_position`."""
    positions = np.asarray(positions, dtype=float)
    if axis.scale == "log":
        return np.asarray(10 ** np.clip(positions, -300, 300))
    if axis.scale == "mel":
        return mel_to_hz(np.clip(positions, -1e5, 1e5))
    if axis.scale == "probit":
        return np.asarray(np.interp(positions, _DEVIATES, _FRACTIONS))
    return positions


def heading(scale: Axis | ColourBar) -> str:
    """The label with its unit."""
    unit = unit_of(scale)
    if scale.label and "(A)" in unit:  # brackets within brackets are hard to read
        return f"{scale.label}, {unit}"
    return f"{scale.label} ({unit})" if scale.label and unit else scale.label or unit


def unit_of(scale: Axis | ColourBar) -> str:
    """The unit of the numbers that a reader sees."""
    return "%" if isinstance(scale, Axis) and shown_factor(scale) > 1 else scale.unit


def shown_factor(axis: Axis) -> int:
    """What turns data into the numbers that a reader sees."""
    return 100 if axis.percent or axis.scale == "probit" else 1


def reading(axis: Axis, value: float, digits: int = 4) -> str:
    """A value as the cursor reads it out: a category's name, or a number with its unit."""
    if axis.categories:
        index = round(value) if math.isfinite(value) else -1
        return axis.categories[index] if 0 <= index < len(axis.categories) else ""
    return quantity(value * shown_factor(axis), unit_of(axis), digits)


def named(label: str, text: str) -> str:
    """A reading after the name of what was read."""
    return f"{label}: {text}" if label and text else text


def quantity(value: float, unit: str, digits: int = 4) -> str:
    """A number to about `digits` figures, with its unit."""
    number = f"{value:.0f}" if 10**digits <= abs(value) < 1e9 else f"{value:.{digits}g}"
    return f"{with_minus(number)} {unit}".strip()


def view_range(plot: Plot, side: Side) -> Range:
    """The lowest and highest position to show: the axis's limits, else all of the marks."""
    axis = plot.x if side == "x" else plot.y
    if axis.limits is not None and np.isfinite(ends := to_position(axis, axis.limits)).all():
        return _widened(float(ends.min()), float(ends.max()))
    if axis.categories:
        return -0.5, len(axis.categories) - 0.5
    found: list[float] = []
    for values, wants_margin in _all_extents(plot, side):
        positions = to_position(axis, values)
        if axis.scale == "probit":  # rates of 0 and 1 lie at infinity
            positions = positions[np.abs(positions) < _DEVIATES[-1]]
        low = np.fmin.reduce(positions, axis=None, initial=np.inf)
        if low < np.inf:
            found += [low, np.fmax.reduce(positions, axis=None), float(wants_margin)]
    if not found:
        return (-3.0, 0.0) if axis.scale == "probit" else (0.0, 1.0)
    extents = np.reshape(found, (-1, 3))
    low, high = _widened(extents[:, 0].min(), extents[:, 1].max())
    margins = extents[:, 2] * MARGIN * (high - low)
    return _widened((extents[:, 0] - margins).min(), (extents[:, 1] + margins).max(), low, high)


def figure_ranges(figure: Figure) -> list[tuple[Range, Range]]:
    """Each plot's x and y range. Linked plots all get the x range that covers them all."""
    across = [view_range(plot, "x") for plot in figure.plots]
    if figure.link_x:
        drawn = [x for x, plot in zip(across, figure.plots, strict=True) if plot.marks] or across
        across = [(min(x[0] for x in drawn), max(x[1] for x in drawn)) for _ in across]
    return [(x, view_range(plot, "y")) for x, plot in zip(across, figure.plots, strict=True)]


def to_scale(ranges: tuple[Range, Range], width: float, height: float) -> tuple[Range, Range]:
    """The ranges, one of them widened so that a unit takes as many pixels on both axes."""
    (left, right), (bottom, top) = ranges
    half = max((right - left) / width, (top - bottom) / height) / 2
    x, y = (left + right) / 2, (bottom + top) / 2
    return (x - half * width, x + half * width), (y - half * height, y + half * height)


def _widened(*ends: float) -> Range:
    low, high = float(min(ends)), float(max(ends))
    room = 0.0 if high - low > 1e-12 * abs(high) else max(abs(high) * MARGIN, 0.5)
    return low - room, high + room


def _all_extents(plot: Plot, side: Side) -> Iterator[tuple[ArrayLike, bool]]:
    spans = [mark for mark in plot.marks if isinstance(mark, spec.Span)]  # there may be thousands
    yield [end for span in spans for end in getattr(span, side) or ()], False
    for mark in plot.marks:
        yield from _extents(mark, side)


def _extents(mark: Mark, side: Side) -> Iterator[tuple[ArrayLike, bool]]:
    """Values that must be in view, and whether they need room beyond them."""
    across = side == "x"
    match mark:
        case spec.Line(filled=True) if not across:
            heights = np.asarray(mark.y)
            yield heights[heights != 0], True
            yield 0.0, False
        case spec.Line():
            yield (mark.x, False) if across else (mark.y, True)
        case spec.Points() | spec.Text() | spec.Shape():
            yield (mark.x if across else mark.y), True
        case spec.Band():
            yield (mark.x, False) if across else (np.append(mark.low, mark.high), True)
        case spec.Boxes():
            sides = np.add.outer(mark.x, (-mark.width / 2, mark.width / 2))
            yield (sides if across else mark.stats), True
        case spec.Rule() if mark.axis == side:
            yield mark.value, True
        case spec.Image() | spec.Picture():
            yield (mark.x if across else mark.y), False
        case spec.Cells():
            yield (-0.5, mark.values.shape[1 if across else 0] - 0.5), False
