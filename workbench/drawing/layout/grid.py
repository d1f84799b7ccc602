"""Where each plot of a figure goes: as large as fits, and never too small to read."""

from dataclasses import dataclass, replace

from workbench.drawing.layout import layout
from workbench.drawing.layout.legend import Legend
from workbench.drawing.layout.sheet import Lettering, Rect, Sheet
from workbench.drawing.layout.surround import Surround
from workbench.drawing.palette import Palette
from workbench.drawing.scales import view_range
from workbench.drawing.spec import Cells, Figure, Plot

USUAL_DATA_PX = 140
LEAST_DATA_PX = 90  # when that lets the whole figure be seen at once
LEAST_PRINTED_PX = 110  # 25 mm, with type of 7 pt
LEAST_STACKED_PX = 60  # of the height of plots that each have the whole width
LEAST_STRIP_PX = 44  # of plots stacked on one time axis


@dataclass(frozen=True)
class Place:
    """A plot's share of the sheet, and its data's."""

    surround: Surround
    outer: Rect
    inner: Rect
    bar_bottom: float = 0.0  # of the lowest plot that its colour bar serves


@dataclass(frozen=True)
class Grid:
    """The plots' places, the legend that they share, and the size of the whole."""

    places: list[Place]
    legend: Legend
    legend_corner: tuple[float, float]
    width: float
    height: float

    def fits(self, width: float, height: float | None) -> bool:
        """Whether it needs no more room than this."""
        return self.width <= width and (height is None or self.height <= height)

    def draw_legend(self, sheet: Sheet, palette: Palette) -> None:
        """Draw the legend that the plots share."""
        self.legend.draw(sheet, *self.legend_corner, palette)


def arrange(
    figure: Figure, lettering: Lettering, room: float, height: float | None, top: float = 0.0
) -> Grid:
    """Lay the plots out below `top`, in a width and height, or in more if they need more.

    Plots of one kind wrap into fewer columns. Without a height, they take one that suits them.
    """
    roomy = _arranged(figure, lettering, room, height, top, USUAL_DATA_PX)
    if roomy.fits(room, height) and not _is_tower(figure, roomy):
        return roomy
    tight = _arranged(figure, lettering, room, height, top, LEAST_DATA_PX)
    if _may_stack(figure) and not (tight.fits(room, height) and _is_wide_enough(tight)):
        stack = replace(figure, columns=1, row_heights=())
        if (stacked := _arranged(stack, lettering, room, height, top, LEAST_STACKED_PX)).fits(
            room, height
        ):
            return stacked
    return tight if tight.fits(room, height) else roomy


def _may_stack(figure: Figure) -> bool:
    """On paper, plots of different kinds go under one another rather than become slivers."""
    is_mixed = len(set(map(_kind, figure.plots))) > 1
    return figure.edits is not None and not figure.edits.columns and is_mixed


def _is_wide_enough(grid: Grid) -> bool:
    return max(place.inner.width for place in grid.places) >= LEAST_PRINTED_PX


def _is_tower(figure: Figure, grid: Grid) -> bool:
    """Whether squares have wrapped into one column on paper, where two would take far less room."""
    is_stacked = len({place.outer.top for place in grid.places}) == len(figure.plots) > 2
    squares = all(plot.square for plot in figure.plots)
    return figure.edits is not None and figure.columns > 1 and is_stacked and squares


def _arranged(
    figure: Figure, lettering: Lettering, room: float, height: float | None, top: float, least: int
) -> Grid:
    rows, lefts, rights, width = _columns(figure, lettering, room, least)
    legend = Legend(layout.legends(figure).shared, lettering, room - lefts[0] - 16)
    corner = lefts[0], top + 4
    top += legend.height
    free = None if height is None else height - top
    heights = _heights(figure, rows, (width, side := width), free, least)
    if all(plot.square for plot in figure.plots):
        # Once it must scroll anyway, the plots may as well fill the width.
        scrolls = len(rows) > 1 and len(lefts) > 1 and min(heights) <= least
        for _ in range(0 if scrolls or height is None else 2):  # narrower titles may wrap
            width = min(width, *heights)
            heights = _heights(figure, rows, (width, width), free, least)
        width = side = width if scrolls else min(width, *heights)
        heights = [width] * len(rows)
    squares = [at for at, row in enumerate(rows) if any(each.plot.square for each in row)]
    while (lowest := min((heights[at] for at in squares), default=side)) < side:
        heights = _heights(figure, rows, (width, side := lowest), free, least)
    used = len(lefts) * width + sum(lefts) + sum(rights)
    places = []
    for row, high in zip(rows, heights, strict=True):
        above, below = _above_and_below(row, width, side)
        x = max(room - used, 0) // 2
        # A last plot of another kind, alone in its row, takes the whole row.
        alone = len(row) == 1 and _kind(row[0].plot) != _kind(figure.plots[0])
        for surround, left, right in zip(row, lefts, rights, strict=False):
            wide = used - left - right if alone else width
            size = (min(wide, high),) * 2 if surround.plot.square else (wide, high)
            outer = Rect(x, top, left + wide + right, above + high + below)
            places.append(Place(surround, outer, Rect(x + left, top + above, size[0], size[1])))
            x = outer.right
        top += above + high + below
    return Grid(_with_long_bars(places, len(lefts)), legend, corner, used, top)


def _with_long_bars(places: list[Place], columns: int) -> list[Place]:
    bars = [layout.colour_bar(place.surround.plot) for place in places]
    for index, place in enumerate(places):
        last = index
        while place.surround.bar and bars[last + columns : last + columns + 1] == [bars[index]]:
            last += columns
        places[index] = replace(place, bar_bottom=places[last].inner.bottom)
    return places


def _surround(figure: Figure, index: int, columns: int, plains: list[Surround]) -> Surround:
    """Neighbours give an axis's title once. On paper, which has no zoom, its labels too."""
    edits, plain = figure.edits, plains[index]
    title_x, labels_x = layout.repeats(figure, "x", index, columns)
    if title_x and plains[index + columns].legend and not (edits and edits.share_x):
        title_x = labels_x = False  # a legend stands between the two
    title_y, labels_y = layout.repeats(figure, "y", index, columns)
    shares_x, shares_y = (
        (not edits or edits.share_x is not False),
        (not edits or edits.share_y is not False),
    )
    is_paper = edits is not None
    return replace(
        plain,
        labels_x=plain.labels_x and not (labels_x and shares_x and is_paper),
        labels_y=not (labels_y and shares_y and is_paper),
        titles_x=not (title_x and shares_x),
        titles_y=not (title_y and shares_y),
    )


def _columns(
    figure: Figure, lettering: Lettering, room: float, least: int
) -> tuple[list[list[Surround]], list[int], list[int], float]:
    """The rows of plots, each column's left and right margin, and the width of the data."""
    plots = figure.plots
    count = max(min(figure.columns, len(plots)), 1)
    may_wrap = len(set(map(_kind, plots))) == 1 or count == len(plots)
    may_wrap &= not (figure.edits and figure.edits.columns)
    count = min(count, max(int(room // least), 1)) if may_wrap else count
    legends = layout.legends(figure).own
    while True:
        bars, low = layout.shown_bars(figure, count), len(plots) > count
        surrounds = [
            Surround(plot, lettering, legends[i], bars[i], layout.labels_x(figure, i, count), low)
            for i, plot in enumerate(plots)
        ]
        surrounds = [_surround(figure, i, count, surrounds) for i in range(len(plots))]
        lefts = [round(max(each.left() for each in surrounds[c::count])) for c in range(count)]
        rights = [round(max(each.right() for each in surrounds[c::count])) for c in range(count)]
        width = (room - sum(lefts) - sum(rights)) // count
        if width >= least or count == 1 or not may_wrap:
            rows = [surrounds[start : start + count] for start in range(0, len(plots), count)]
            return rows, lefts, rights, max(width, least)
        count -= 1


def _kind(plot: Plot) -> object:
    return plot.x.label, plot.y.label, layout.colour_bar(plot)


def _above_and_below(row: list[Surround], width: float, side: float) -> tuple[int, int]:
    """A square plot's text wraps at its `side`, which may be less than the others' width."""
    sized = [(each, side if each.plot.square else width) for each in row]
    return round(max(s.top(w) for s, w in sized)), round(max(s.bottom(w) for s, w in sized))


def _heights(
    figure: Figure,
    rows: list[list[Surround]],
    widths: tuple[float, float],
    room: float | None,
    least: int,
) -> list[float]:
    width, shares = widths[0], layout.row_shares(figure, len(rows))
    shares = [share / max(shares) for share in shares]
    strips = len(rows) > 1 and figure.link_x and len(rows[0]) == 1
    if room is None:
        usual = max(
            width
            * (0.3 if strips else 0.75 if len(rows[0]) > 1 else 0.45 if len(rows) > 1 else 0.55),
            LEAST_DATA_PX,
        )
        return [
            max(_suited_height(each, width, max(usual * share, 70)) for each in row)
            for row, share in zip(rows, shares, strict=True)
        ]
    free = room - sum(sum(_above_and_below(row, *widths)) for row in rows)
    least = LEAST_STRIP_PX if strips else least if len(rows) > 1 else 2 * LEAST_STRIP_PX
    # Short rows take their least first, so that the tall ones give way to them.
    heights, left = [0.0] * len(rows), sum(shares)
    for index in sorted(range(len(rows)), key=shares.__getitem__):
        heights[index] = (
            max(free * shares[index] / left, least * shares[index], LEAST_STRIP_PX) // 1
        )
        free, left = free - heights[index], left - shares[index]
    return heights


def _suited_height(surround: Surround, width: float, usual: float) -> float:
    plot: Plot = surround.plot
    if plot.square:
        return width
    if plot.to_scale:
        (left, right), (bottom, top) = view_range(plot, "x"), view_range(plot, "y")
        return min(width * (top - bottom) / (right - left), max(usual, 0.55 * width))
    if rows := len(plot.y.categories):
        line = surround.lettering.line
        cells = (mark.texts for mark in plot.marks if isinstance(mark, Cells))
        has_two_lines = any("\n" in text for texts in cells for row in texts for text in row)
        wanted = rows * line * (3 if has_two_lines else 1)
        return min(max(usual, min(wanted, 1.2 * width)), max(rows * 3 * line, 70))
    return usual
