"""A figure on real matplotlib axes, in data units, for users who go on drawing in them."""

import io
from collections.abc import Sequence
from functools import partial
from typing import Any

import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Rectangle

from workbench.core.errors import InputError
from workbench.core.progress import SILENT
from workbench.drawing import spec
from workbench.drawing.layout import layout
from workbench.drawing.palette import Palette, colour_map, ink_on, ink_over
from workbench.drawing.paper.sheet import DASHES, MARKERS, font_families
from workbench.drawing.scales import Range, figure_ranges, heading, to_position, to_value
from workbench.drawing.ticks import ticks

_TICKS, _CATEGORIES = 8, 40  # the most that an axis labels


class InlineFigure(matplotlib.figure.Figure):
    """One that a notebook shows without pyplot, which would keep it for ever."""

    def _repr_png_(self) -> bytes:
        self.savefig(content := io.BytesIO(), format="png")
        return content.getvalue()


def to_matplotlib(
    figure: spec.Figure, ax: Axes | Sequence[Axes] | None
) -> matplotlib.figure.Figure:
    """Draw each plot in one of the axes, or in those of a new figure."""
    if not figure.plots:
        raise InputError("The figure has no plots. Make a result first.")
    given = _new_axes(figure) if ax is None else np.asarray(ax, dtype=object).ravel().tolist()
    if not given or not all(isinstance(each, Axes) for each in given):
        raise InputError("ax takes matplotlib Axes, or a list with one for each plot.")
    if len(given) < len(figure.plots):
        SILENT.warn(f"Drew {len(given)} of {len(figure.plots)} plots. Give an Axes for each.")
    palette = Palette.of(figure)
    for axes, plot, ranges in zip(given, figure.plots, figure_ranges(figure), strict=False):
        for mark in plot.marks:
            _draw(axes, plot, mark, palette)
        _set_axis(axes, "x", plot.x, ranges[0])
        _set_axis(axes, "y", plot.y, ranges[1])
        if plot.to_scale:
            axes.set_aspect("equal")
        axes.set_title(plot.title, **_lettering())
        keyed = {str(each.get_label()): each for each in axes.get_legend_handles_labels()[0]}
        listed = keyed if plot.legend is None else plot.legend
        if keyed := {label: keyed[label] for label in listed if label in keyed}:
            legend = axes.legend(keyed.values(), keyed, fontsize="small", ncols=1 + len(keyed) // 9)
            for text in legend.get_texts():
                text.set(**_lettering())
    page = given[0].get_figure(root=True)
    assert page is not None
    return page


def _lettering() -> dict[str, Any]:
    """Users' text is no formula, and may be in any script."""
    own = matplotlib.rcParams["font.family"]
    return {"parse_math": False, "fontfamily": [*own, *font_families()[1:]]}


def _new_axes(figure: spec.Figure) -> list[Axes]:
    count = len(figure.plots)
    columns = min(figure.columns, count)
    rows = -(-count // columns)
    page = InlineFigure((3.4 + 3.4 * columns, 1.6 + 2.6 * rows), layout="constrained")
    grid = page.add_gridspec(rows, columns, height_ratios=layout.row_shares(figure, rows))
    made: list[Axes] = []
    for index in range(count):
        linked = made[0] if made and figure.link_x else None
        made.append(page.add_subplot(grid[divmod(index, columns)], sharex=linked))
    if figure.title:
        page.suptitle(figure.title, **_lettering())
    return made


def _set_axis(axes: Axes, side: str, axis: spec.Axis, shown: Range) -> None:
    if axis.scale == "log":
        axes.set(**{f"{side}scale": "log"})
    elif axis.scale != "linear":
        functions = partial(to_position, axis), partial(to_value, axis)
        getattr(axes, f"set_{side}scale")("function", functions=functions)
    own = getattr(axes, f"{side}axis")
    if axis.categories or axis.percent or axis.scale in ("mel", "probit"):
        found = ticks(axis, *shown, _CATEGORIES if axis.categories else _TICKS)
        is_crowded = side == "x" and sum(map(len, found.labels)) > 50
        slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        own.set_ticks(to_value(axis, found.positions), found.labels, **_lettering(), **slant)
    own.set_label_text(heading(axis), **_lettering())
    axes.set(**{f"{side}lim": to_value(axis, shown[:: -1 if axis.inverted else 1])})


def _draw(axes: Axes, plot: spec.Plot, mark: spec.Mark, palette: Palette) -> None:
    if isinstance(mark, spec.Image | spec.Cells):
        _draw_heatmap(axes, plot, mark, palette.map_name(mark.bar))
        return
    if isinstance(mark, spec.Note):
        arrow = {"arrowstyle": "->"} if mark.to else None
        place: dict[str, Any] = {"ha": "center", "va": "center", "arrowprops": arrow}
        axes.annotate(mark.text, mark.to or mark.at, mark.at, **place, **_lettering())
        return
    if isinstance(mark, spec.Picture):
        axes.imshow(mark.pixels, extent=(*mark.x, *mark.y), origin="upper", aspect="auto")
        return
    ink = palette(mark.colour)
    match mark:
        case spec.Line():
            x, y = mark.x, mark.y
            if mark.steps:
                x, y = np.repeat(x, 2)[1:-1], np.repeat(y, 2)
            (line,) = axes.plot(x, y, c=ink, lw=mark.width, ls=DASHES[mark.dash], label=mark.label)
            if mark.symbol:
                line.set(marker=MARKERS[mark.symbol], markevery=0.1, markeredgewidth=0)
            if mark.filled:
                axes.fill_between(x, y, color=ink, alpha=layout.FILL_OPACITY, lw=0)
        case spec.Points():
            shape: dict[str, Any] = {"marker": MARKERS[mark.symbol], "ms": mark.size, "mew": 0}
            axes.plot(mark.x, mark.y, color=ink, ls="", label=mark.label, **shape)
            for at, text in enumerate(mark.texts):
                middle: dict[str, Any] = {"ha": "center", "va": "center_baseline"}
                axes.text(mark.x[at], mark.y[at], text, c=ink_over(ink), **middle, **_lettering())
        case spec.Shape():
            edge = ink if mark.edged else "none"
            for x, y in layout.shape_outlines(mark):
                axes.fill(x, y, facecolor=(ink, mark.opacity), edgecolor=edge, label=mark.label)
        case spec.Band():
            shade: dict[str, Any] = {"color": ink, "alpha": layout.band_opacity(plot), "lw": 0}
            axes.fill_between(mark.x, mark.low, mark.high, label=mark.label, **shade)
        case spec.Rule():
            rule = axes.axvline if mark.axis == "x" else axes.axhline
            rule(mark.value, color=ink, lw=1, ls=DASHES[mark.dash], label=mark.label)
        case spec.Span(y=None):
            axes.axvspan(*mark.x, color=ink, alpha=layout.SPAN_OPACITY, label=mark.label)
        case spec.Span(x=(left, right), y=(low, high)):
            box = Rectangle((left, low), right - left, high - low, fill=False, color=ink)
            axes.add_patch(box).set_label(mark.label)
        case spec.Boxes():
            keys = ("whislo", "q1", "med", "q3", "whishi")
            axes.bxp(
                [dict(zip(keys, row, strict=True)) for row in mark.stats],
                mark.x,
                widths=mark.width,
                patch_artist=True,
                showfliers=False,
                manage_ticks=False,
                boxprops={"facecolor": (ink, layout.BAND_OPACITY)},
                medianprops={"color": palette(spec.Role.INK)},
                label=mark.label or None,
            )
        case spec.Text():
            side = mark.align if mark.align in ("left", "right") else "center"
            level = "bottom" if mark.align == "above" else "center"
            axes.text(
                mark.x, mark.y, mark.text, c=ink, ha=side, va=level, size="small", **_lettering()
            )


def _draw_heatmap(axes: Axes, plot: spec.Plot, mark: spec.Image | spec.Cells, colours: str) -> None:
    left, right, bottom, top = layout.heatmap_extent(plot, mark)
    rows, columns = mark.values.shape
    low, high = layout.bar_limits(mark.bar)
    mesh = axes.pcolormesh(
        to_value(plot.x, np.linspace(left, right, columns + 1)),
        to_value(plot.y, np.linspace(bottom, top, rows + 1)),
        mark.values,
        cmap=ListedColormap(colour_map(colours) / 255),
        vmin=low,
        vmax=high,
        rasterized=isinstance(mark, spec.Image),
    )
    axes.figure.colorbar(mesh, ax=axes).set_label(heading(mark.bar), **_lettering())
    for row, texts in enumerate(getattr(mark, "texts", ())):
        for column, text in enumerate(texts):
            if text and np.isfinite(value := mark.values[row, column]):
                ink = ink_on(value, (low, high), colours)
                place: dict[str, Any] = {"ha": "center", "va": "center", "size": "small"}
                axes.text(column, row, text, c=ink, **place, **_lettering())
