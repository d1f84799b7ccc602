"""Edits of a plot's axes and colour bar."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from workbench.core.arrays import Array
from workbench.drawing import spec
from workbench.drawing.editing.edits import AxisEdits
from workbench.drawing.layout.layout import bar_limits
from workbench.drawing.scales import Side, shown_factor, to_position, to_value, view_range
from workbench.drawing.spec import Axis, ColourBar, ColourMap, Mark, Plot

_LEAST_PIXELS = 1024  # of a picture that is put on another scale, whose one end is stretched


def with_axis(plot: Plot, side: Side, **changes: Any) -> Plot:
    """The plot with these fields of one axis replaced."""
    axis: Any = {side: replace(getattr(plot, side), **changes)}
    return replace(plot, **axis)


def with_bar(plot: Plot, bar: ColourBar) -> Plot:
    """The plot with its heatmaps on another colour bar."""
    marks = [
        replace(m, bar=bar) if isinstance(m, spec.Image | spec.Cells) else m for m in plot.marks
    ]
    return replace(plot, marks=marks)


def edited_bar(bar: ColourBar, edits: AxisEdits, colour_map: ColourMap | None) -> ColourBar:
    low, high = bar_limits(bar)
    low, high = sorted((_or(edits.low, low), _or(edits.high, high)))
    words = _or(edits.label, bar.label), _or(edits.unit, bar.unit)
    return replace(
        bar, label=words[0], unit=words[1], limits=(low, high), map=colour_map or bar.map
    )


def edited_axis(plot: Plot, side: Side, edits: AxisEdits) -> Plot:
    axis: Axis = getattr(plot, side)
    plot = with_axis(
        plot, side, label=_or(edits.label, axis.label), unit=_or(edits.unit, axis.unit)
    )
    if axis.categories:
        plot = _with_categories(plot, side, edits)
    elif edits.scale and edits.scale != axis.scale:
        plot = with_axis(plot, side, scale=edits.scale, percent=shown_factor(axis) > 1)
        plot = replace(
            plot, marks=[_rescaled(m, side, axis, getattr(plot, side)) for m in plot.marks]
        )
    elif edits.low is None and edits.high is None:
        return plot
    return _limited(plot, side, edits)


def can_hide_categories(plot: Plot) -> bool:
    """A dense picture's lanes cannot be taken out of it."""
    return not any(isinstance(mark, spec.Image) for mark in plot.marks)


def _or(value: Any, default: Any) -> Any:
    return default if value is None else value


def _limited(plot: Plot, side: Side, edits: AxisEdits) -> Plot:
    """Each end is as typed, else as it was, else the data's: the first that the scale can show."""
    axis: Axis = getattr(plot, side)
    typed = np.array([edits.low, edits.high], float) / shown_factor(axis)
    if axis.limits is None and np.isnan(typed).all():
        return plot
    ends = np.where(np.isnan(to_position(axis, typed)), sorted(axis.limits or typed), typed)
    if (unset := np.isnan(to_position(axis, ends))).any():
        own = to_value(axis, view_range(with_axis(plot, side, limits=None), side))
        ends = np.where(unset, own, ends)
    return with_axis(plot, side, limits=tuple(ends.tolist()))


def _rescaled(mark: Mark, side: Side, old: Axis, new: Axis) -> Mark:
    """A picture's pixels are even on its axis's scale, so another scale needs other pixels."""
    if not isinstance(mark, spec.Image) or not mark.values.size:
        return mark
    along = int(side == "x")
    count = mark.values.shape[along]
    first, last = to_position(old, getattr(mark, side)).tolist()
    edges = to_value(old, np.linspace(first, last, count + 1))
    usable = edges[np.isfinite(to_position(new, edges))]
    if len(usable) < 2:
        return replace(mark, values=mark.values[:0, :0], unscaled=None)
    ends = float(usable[0]), float(usable[-1])
    low, high = to_position(new, ends).tolist()
    wanted = to_value(new, np.linspace(low, high, max(count, _LEAST_PIXELS) + 1))
    starts = (to_position(old, wanted[:-1]) - first) / (last - first) * count
    starts = (starts + 1e-6).astype(int).clip(0, count - 1)
    extent: Any = {side: ends}
    return replace(mark, values=highest_of(mark.values, starts, along), unscaled=None, **extent)


def highest_of(values: Array, starts: Array, axis: int) -> Array:
    """`np.fmax.reduceat`, which is ten times slower down the columns of a large picture."""
    if axis == 1 or values.strides[1] > values.strides[0]:
        return np.asarray(np.fmax.reduceat(values, starts, axis=axis))
    stops = np.maximum(np.append(starts[1:], len(values)), starts + 1)
    return np.array([np.fmax.reduce(values[a:b]) for a, b in zip(starts, stops, strict=True)])


def _with_categories(plot: Plot, side: Side, edits: AxisEdits) -> Plot:
    old: Sequence[str] = getattr(plot, side).categories
    plot = with_axis(plot, side, categories=[edits.names.get(name, name) for name in old])
    kept = np.array([name not in edits.hidden for name in old])
    if kept.all() or not kept.any() or not can_hide_categories(plot):
        return plot
    names = list(compress(getattr(plot, side).categories, kept))
    marks = [each for mark in plot.marks if (each := _closed_up(mark, side, kept))]
    return replace(with_axis(plot, side, categories=names, limits=None), marks=marks)


def _closed_up(mark: Mark, side: Side, kept: Array) -> Mark | None:
    """A mark without its parts in hidden categories, and with the others moved together."""
    borders, closed = np.arange(len(kept) + 1) - 0.5, np.append(0, np.cumsum(kept)) - 0.5

    def moved(at: Any) -> Any:
        return np.interp(at, borders, closed)

    def stays(at: Any) -> Any:
        return np.isnan(at) | kept[np.nan_to_num(at).round().astype(int).clip(0, len(kept) - 1)]

    changes: dict[str, Any] = {}
    match mark:
        case spec.Cells():
            changes["values"] = mark.values.compress(kept, axis=int(side == "x"))
            for name in ("texts", "clips"):
                rows = getattr(mark, name)
                cut = (list(compress(row, kept)) for row in rows)
                changes[name] = list(cut if side == "x" else compress(rows, kept))
        case spec.Line(steps=True) if side == "x":
            middles = (mark.x[1:] + mark.x[:-1]) / 2
            changes = {"x": moved(mark.x), "y": np.where(stays(middles), mark.y, np.nan)}
        case spec.Line() | spec.Points() | spec.Band() | spec.Boxes() if hasattr(mark, side):
            shown = stays(getattr(mark, side))
            for name in ("x", "y", "low", "high", "stats", "tips", "clips", "texts"):
                if len(each := getattr(mark, name, ())) == len(shown):
                    is_array = isinstance(each, np.ndarray)
                    changes[name] = each[shown] if is_array else list(compress(each, shown))
            changes[side] = moved(changes[side])
        case spec.Rule() if mark.axis == side:
            changes["value"] = float(moved(mark.value))
        case spec.Text() | spec.Span() if (at := getattr(mark, side)) is not None:
            if not stays(np.mean(at)):
                return None
            changes[side] = tuple(moved(at).tolist()) if np.ndim(at) else float(moved(at))
    return replace(mark, **changes)
