"""A figure as its edits make it."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from msgspec import structs

from workbench.core.errors import InputError
from workbench.drawing import spec
from workbench.drawing.editing import axes, names
from workbench.drawing.editing.edits import (
    NO_EDITS,
    AxisEdits,
    Edits,
    PlotEdits,
    SeriesEdits,
    Style,
    load_style,
)
from workbench.drawing.layout.layout import Keyed, bar_limits, colour_bar
from workbench.drawing.scales import (
    Range,
    Side,
    figure_ranges,
    shown_factor,
    to_value,
    unit_of,
    view_range,
)
from workbench.drawing.spec import ColourBar, Figure, Ink, Mark, Plot, as_figure

T = TypeVar("T")

_SIDES: tuple[Side, Side] = "x", "y"
_FOR_PAPER = "preset", "width_mm", "height_mm", "dpi", "font", "font_pt", "grey"
_FOR_LAYOUT = "columns", "share_x", "share_y"


def edit_figure(shown: Figure | Plot, style: Style | None) -> Figure:
    """The figure with more edits, which win over any that it has. They show when it is drawn.

    `style` is a style file's path, a dictionary of the same keys, or a list of those.
    """
    figure = as_figure(shown)
    edits = load_style([figure.edits or NO_EDITS, load_style(style)])
    return replace(figure, edits=None if edits == NO_EDITS else edits)


def combine_figures(figures: Sequence[Figure | Plot], title: str = "") -> Figure:
    """One figure of all the plots of several, as they were edited, with panel letters."""
    if not figures:
        raise InputError("There is nothing to combine. Give two figures or more.")
    alone = dict.fromkeys((*_FOR_LAYOUT, "height_mm"))
    parts = [finished(edit_figure(each, {"letters": False})) for each in figures]
    plots: list[Plot] = []
    for part in parts:
        for plot, (across, _) in zip(part.plots, figure_ranges(part), strict=True):
            if part.link_x:
                plot = axes.with_axis(plot, "x", limits=tuple(to_value(plot.x, across).tolist()))
            plots.append(replace(plot, title=plot.title or part.title * (len(part.plots) == 1)))
    sentences = (each for part in parts for each in re.split(r"(?<=\.) ", part.note) if each)
    return Figure(
        title,
        plots,
        min(len(plots), 2),
        " ".join(dict.fromkeys(sentences)),
        classes=list(dict.fromkeys(name for part in parts for name in part.classes)),
        hidden=[name for part in parts for name in part.hidden],
        edits=structs.replace(parts[0].edits or NO_EDITS, letters=True, **alone),
    )


def finished(figure: Figure) -> Figure:
    """The figure with its edits made. Those that remain are for the renderer: size and type."""
    if (edits := figure.edits) is None:
        return figure
    made = with_edited_plots(figure, edits)
    places = shown_places(figure, edits)
    plots = _shared([made.plots[place] for place in places], edits)
    if edits.bare:  # panels keep the titles that tell them apart
        plots = [replace(plot, title=plot.title * (len(plots) > 1), note="") for plot in plots]
        made = replace(made, title="", note="")
    if edits.letters and len(plots) > 1:
        plots = [replace(p, title=f"({_letter(n)}) {p.title}".strip()) for n, p in enumerate(plots)]
    columns = edits.columns or figure.columns
    heights = figure.row_heights if columns == figure.columns else ()
    if columns == 1 and len(heights) == len(figure.plots):
        heights = [heights[place] for place in places]
    kept = {name: getattr(edits, name) for name in (*_FOR_PAPER, *_FOR_LAYOUT)}
    return replace(made, plots=plots, columns=columns, row_heights=heights, edits=Edits(**kept))


def with_edited_plots(figure: Figure, edits: Edits) -> Figure:
    """The edits that leave every plot in its place, which are those that a page shows."""
    plots = [
        _edited_plot(plot, edits, edits.plots.get(name, PlotEdits()))
        for name, plot in zip(names.plot_names(figure), figure.plots, strict=True)
    ]
    colours = {getattr(mark, "colour", None) for plot in figure.plots for mark in plot.marks}
    classes = sorted(each for each in colours if isinstance(each, str))
    words = _given(title=edits.title, note=edits.note)
    return replace(figure, plots=plots, hidden=[*figure.hidden, *classes], edits=None, **words)


def shown_places(figure: Figure, edits: Edits) -> list[int]:
    """The indices of the plots that are printed, in their order. One always is."""
    places = {name: place for place, name in enumerate(names.plot_names(figure))}
    ordered = in_order(places, edits.plot_order)
    shown = [name for name in ordered if not edits.plots.get(name, PlotEdits()).hidden]
    return [places[name] for name in shown or ordered]


def edited_title(figure: Figure, edits: Edits) -> str:
    """What `title_of` gives once the edits are made."""
    title = figure.title if edits.title is None else edits.title
    if title or not figure.plots:
        return title
    own = edits.plots.get(names.plot_names(figure)[0], PlotEdits())
    return figure.plots[0].title if own.title is None else own.title


def with_limits(figure: Figure, edits: Edits, index: int, side: Side, ends: Range) -> Edits:
    """The edits with one plot zoomed to these values, along with any that are linked to it."""
    plot = figure.plots[index]
    is_common = len(figure.plots) == 1 or (figure.link_x and side == "x")
    within = () if is_common else ("plots", names.plot_names(figure)[index])
    key = *within, "axes", names.scales_of(plot)[side][0]
    for end, value in zip(("low", "high"), ends, strict=True):
        shown = min(max(value * shown_factor(getattr(plot, side)), -1e100), 1e100)
        edits = edits.changed((*key, end), float(f"{shown:.10g}"))
    return edits


def in_order(found: Iterable[str], order: Sequence[str]) -> list[str]:
    """The names that an order lists, then the others."""
    places = {name: place for place, name in enumerate(order)}
    return sorted(found, key=lambda name: places.get(name, len(places)))


def axis_edits(name: str, edits: Edits, own: PlotEdits) -> AxisEdits:
    """A plot's own edits of an axis, over the figure's."""
    both = Edits(axes={name: edits.axes.get(name, AxisEdits())}), Edits(axes=own.axes)
    return load_style(both).axes[name] if name in own.axes else both[0].axes[name]


def place_before_hiding(figure: Figure, edits: Edits, index: int, side: Side, at: float) -> float:
    """Where a point of an edited plot lies in the plot as it was, with all its categories."""
    plot = figure.plots[index]
    own = edits.plots.get(names.plot_names(figure)[index], PlotEdits())
    hidden = axis_edits(names.scales_of(plot)[side][0], edits, own).hidden
    kept = [n for n, name in enumerate(getattr(plot, side).categories) if name not in hidden]
    is_moved = 0 <= round(at) < len(kept) and axes.can_hide_categories(plot)
    return at + kept[round(at)] - round(at) if is_moved else at


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _letter(number: int) -> str:
    return chr(ord("a") + number % 26) * (number // 26 + 1)


def _edited_plot(plot: Plot, edits: Edits, own: PlotEdits) -> Plot:
    scales = names.scales_of(plot)
    plot = _with_series(plot, edits)
    for side in _SIDES:
        if (changes := axis_edits(scales[side][0], edits, own)) != AxisEdits():
            plot = axes.edited_axis(plot, side, changes)
    if bar := colour_bar(plot):
        changes = axis_edits(scales["bar"][0], edits, own)
        if changes != AxisEdits() or edits.colour_map:
            plot = axes.with_bar(plot, axes.edited_bar(bar, changes, edits.colour_map))
    notes = [spec.Note(each.at, each.text, each.to) for each in own.notes]
    words = _given(title=own.title, note=own.note, grid=edits.grid)
    return replace(plot, marks=[*plot.marks, *notes], **words)


def _with_series(plot: Plot, edits: Edits) -> Plot:
    if not (edits.series or edits.series_order or edits.legend or edits.line_scale):
        return plot
    marks, labels = [], dict[str, str]()
    for name, mark in zip(names.series_names(plot), plot.marks, strict=True):
        own = edits.series.get(name, SeriesEdits())
        if not own.hidden:
            marks.append(_edited_mark(mark, name, own, edits))
            labels[name] = labels.get(name) or names.text_of(marks[-1])
    order = [labels[name] for name in in_order(labels, edits.series_order)]
    return replace(plot, marks=marks, legend=() if edits.legend == "none" else order)


def _edited_mark(mark: Mark, name: str, own: SeriesEdits, edits: Edits) -> Mark:
    changes = _given(colour=own.colour and Ink(own.colour))
    if text := names.text_of(mark):
        is_short = own.name == "" or (edits.legend == "names" and isinstance(mark, Keyed))
        findings = "" if is_short else text[len(name) :]
        key = "text" if isinstance(mark, spec.Text) else "label"
        changes[key] = (name if own.name is None else own.name) + findings
    if isinstance(mark, spec.Line):
        # A line that goes with another, such as its fit, keeps what sets it apart.
        is_main = bool(text) or mark.dash == "solid"
        changes |= _given(dash=own.dash, symbol=own.symbol) if is_main else {}
        changes["styled"] = bool(own.dash or own.symbol)
        changes["width"] = (own.width or mark.width) * (edits.line_scale or 1)
    elif isinstance(mark, spec.Rule):
        changes |= _given(dash=own.dash)
    elif isinstance(mark, spec.Points):
        changes |= _given(symbol=own.symbol)
    return replace(mark, **changes) if changes else mark


def _shared(plots: list[Plot], edits: Edits) -> list[Plot]:
    """Axes and colour bars of one unit get the limits that cover them all."""
    for side in (side for side in _SIDES if getattr(edits, f"share_{side}")):
        scales = [getattr(plot, side) for plot in plots]
        for group in _groups(scales, lambda axis: (axis.scale, unit_of(axis) or axis.label)):
            if not any(scales[at].categories for at in group):
                ends = [end for at in group for end in view_range(plots[at], side)]
                limits = tuple(to_value(scales[group[0]], (min(ends), max(ends))).tolist())
                for at in group:
                    plots[at] = axes.with_axis(plots[at], side, limits=limits)
    if edits.one_bar:
        bars: dict[int, ColourBar] = {n: b for n, p in enumerate(plots) if (b := colour_bar(p))}
        places, found = list(bars), list(bars.values())
        for group in _groups(found, lambda bar: bar.unit or bar.label):
            ends = [end for at in group for end in bar_limits(found[at])]
            bar = replace(found[group[0]], limits=(min(ends), max(ends)))
            for at in group:
                plots[places[at]] = axes.with_bar(plots[places[at]], bar)
    return plots


def _groups(items: Sequence[T], kind: Callable[[T], Hashable]) -> list[list[int]]:
    groups: dict[Hashable, list[int]] = {}
    for place, item in enumerate(items):
        groups.setdefault(kind(item), []).append(place)
    return list(groups.values())
