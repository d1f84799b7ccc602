"""What both renderers decide alike: legends, colour bars and the shapes of marks."""

from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Array
from workbench.drawing import spec
from workbench.drawing.scales import Side, heading, to_position
from workbench.drawing.spec import ColourBar, Figure, Plot

Keyed = spec.Line | spec.Points | spec.Band | spec.Boxes | spec.Shape

BAND_OPACITY = 0.2
SPAN_OPACITY = 0.14
FILL_OPACITY = 0.3
SYMBOL_PX = 4.5  # on a curve
_MOST_SYMBOLS = 6
_HEATMAPS = spec.Image, spec.Cells


@dataclass(frozen=True)
class Legends:
    """The marks that the whole figure's legend lists, and those that each plot's own lists."""

    shared: list[Keyed]
    own: list[list[Keyed]]


def legends(figure: Figure) -> Legends:
    """One legend serves a figure when one plot's entries include every other plot's."""
    each = [_keyed(plot) for plot in figure.plots]
    names = [{(mark.label, mark.colour) for mark in marks} for marks in each]
    if sum(map(bool, each)) > 1 or (figure.columns > 1 and len(each) > 1 and len(each[0]) > 3):
        for marks, fullest in zip(each, names, strict=True):
            if all(other <= fullest for other in names):
                return Legends(marks, [[] for _ in each])
    return Legends([], each)


def _keyed(plot: Plot) -> list[Keyed]:
    first: dict[str, Keyed] = {}
    for mark in plot.marks:
        if isinstance(mark, Keyed) and mark.label:
            first.setdefault(mark.label, mark)
    # A curve that is drawn through points has their symbol in its key.
    through = {
        m.colour: m.symbol for m in plot.marks if isinstance(m, spec.Points) and len(m.x) > 1
    }
    listed = dict.fromkeys(first if plot.legend is None else plot.legend)
    return [
        replace(mark, symbol=mark.symbol or through.get(mark.colour))
        if isinstance(mark, spec.Line) and not isinstance(mark.colour, spec.Role)
        else mark
        for mark in filter(None, map(first.get, listed))
    ]


def colour_bar(plot: Plot) -> ColourBar | None:
    """The bar of the plot's heatmap, if it has one."""
    return next((m.bar for m in plot.marks if isinstance(m, _HEATMAPS)), None)


def shown_bars(figure: Figure, columns: int) -> list[ColourBar | None]:
    """The bar to draw beside each plot: none where the next or the one above has the same."""
    bars = [colour_bar(plot) for plot in figure.plots]
    shown = [
        None
        if ((at + 1) % columns and bars[at + 1 : at + 2] == [bar])
        or (at >= columns and bars[at - columns] == bar)
        else bar
        for at, bar in enumerate(bars)
    ]
    for at, (bar, following) in enumerate(zip(shown, figure.plots[1:], strict=False)):
        if bar and (at + 1) % columns and heading(bar) == heading(following.y):
            shown[at] = replace(bar, label="", unit="")  # the next plot's title stands right there
    return shown


def repeats(figure: Figure, side: Side, index: int, columns: int) -> tuple[bool, bool]:
    """Whether the plot below, or that on the left, has this axis's title; and its labels too."""
    other = index + columns if side == "x" else index - 1
    if other >= len(figure.plots) or (side == "y" and index % columns == 0):
        return False, False
    own, beside = figure.plots[index], figure.plots[other]
    if own.to_scale or (side == "x" and own.note) or (side == "y" and _bar_between(beside, own)):
        return False, False
    axis, its = getattr(own, side), getattr(beside, side)
    is_fixed = axis.limits is not None or bool(axis.categories)
    return heading(axis) == heading(its), is_fixed and axis == its


def _bar_between(left: Plot, right: Plot) -> bool:
    return colour_bar(left) not in (None, colour_bar(right))


def symbol_places(x: Array, y: Array, rank: int) -> Array:
    """Indices of the few points of a curve, in pixels, that get its symbol. Ranks take turns."""
    shown = np.flatnonzero(np.isfinite(x + y))
    if len(shown) <= _MOST_SYMBOLS + 4:
        return shown
    x, y = x[shown], y[shown]
    along = np.abs(x - x[0]) + np.abs(y - y[0]) * (np.ptp(np.sign(np.diff(y))) < 2)
    turns = (np.arange(_MOST_SYMBOLS) + (0.3 + 0.382 * rank) % 1) / _MOST_SYMBOLS
    return shown[np.abs(along - along.max() * turns[:, None]).argmin(axis=1)]


def bar_limits(bar: ColourBar) -> tuple[float, float]:
    """The ends of a colour bar, finite and apart."""
    low, high = map(float, bar.limits)
    if not np.isfinite(high - low):
        return 0.0, 1.0
    return (low, high) if high > low else (low - 0.5, low + 0.5)


def labels_x(figure: Figure, index: int, columns: int) -> bool:
    """Whether a plot labels its x axis: not when a linked plot below does it for both."""
    return not figure.link_x or index + columns >= len(figure.plots)


def row_shares(figure: Figure, rows: int) -> list[float]:
    """The relative height of each row."""
    return list(figure.row_heights) if len(figure.row_heights) == rows else [1.0] * rows


def line_positions(plot: Plot, line: spec.Line) -> tuple[Array, Array]:
    """The corners of a line."""
    x, y = to_position(plot.x, line.x), to_position(plot.y, line.y)
    return (np.repeat(x, 2)[1:-1], np.repeat(y, 2)) if line.steps else (x, y)


def shape_outlines(shape: spec.Shape) -> list[tuple[Array, Array]]:
    """The x and y of each closed outline."""
    corners = np.column_stack([shape.x, shape.y])
    parts = np.split(corners, np.flatnonzero(np.isnan(corners).any(axis=1)))
    parts = [part[np.isfinite(part).all(axis=1)] for part in parts]
    return [(part[:, 0], part[:, 1]) for part in parts if len(part) > 2]


def baseline(plot: Plot, x: Array) -> tuple[Array, Array]:
    """The line that a filled line is filled down to. Far below all data on a log axis."""
    return x, np.full(len(x), np.nan_to_num(to_position(plot.y, 0.0), nan=-30.0))


def heatmap_extent(plot: Plot, mark: spec.Image | spec.Cells) -> tuple[float, float, float, float]:
    """The positions of a heatmap's first and last column's edges, then of its rows'."""
    if isinstance(mark, spec.Cells):
        return -0.5, mark.values.shape[1] - 0.5, -0.5, mark.values.shape[0] - 0.5
    left, right = to_position(plot.x, mark.x).tolist()
    bottom, top = to_position(plot.y, mark.y).tolist()
    return left, right, bottom, top


def band_opacity(plot: Plot) -> float:
    """Fainter when there are several bands, or their overlap would drown the curves."""
    return BAND_OPACITY * 2 / min(max(sum(isinstance(m, spec.Band) for m in plot.marks), 2), 4)
