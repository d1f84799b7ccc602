"""The same view of several results, in one figure and one table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

from workbench.core.table import Column, Table
from workbench.drawing.editing.axes import with_axis, with_bar
from workbench.drawing.spec import (
    Axis,
    Band,
    Cells,
    Dash,
    Figure,
    Image,
    Line,
    Mark,
    Plot,
    Points,
    Role,
    Rule,
    Symbol,
    Text,
    title_of,
)

_DASHES, _SYMBOLS = get_args(Dash), get_args(Symbol)


def overlaid_figure(figures: Mapping[str, Figure]) -> Figure:
    """Curves share their axes. Other plots stand side by side, with equal scales."""
    first, names = next(iter(figures.values())), list(figures)
    places, note = _places([each.plots for each in figures.values()])
    title = _common([each.title for each in figures.values()])
    if all(map(_can_share, places)):
        return replace(first, title=title, plots=[_shared(p, names) for p in places], note=note)
    title = _common([title_of(each) for each in figures.values()])
    rows = (zip(_on_one_scale(plots), names, strict=True) for plots in places)
    plots = [_named(plot, name, title) for row in rows for plot, name in row]
    return Figure(title, plots, len(names), note, classes=first.classes)


def _places(figures: Sequence[Sequence[Plot]]) -> tuple[list[tuple[Plot, ...]], str]:
    """The plots that belong together, and a note if some have no counterpart."""
    if len(set(map(len, figures))) == 1:
        return list(zip(*figures, strict=True)), ""
    titled = [{plot.title: plot for plot in plots} for plots in figures]
    titles = [title for title in titled[0] if all(title in each for each in titled)]
    places = [tuple(each[title] for each in titled) for title in titles]
    return places or list(zip(*figures, strict=False)), "Panels that a result lacks are left out."


def _common(titles: Sequence[str]) -> str:
    """What follows a colon is often one result's own figure."""
    heads = {title.partition(":")[0] for title in titles}
    return titles[0] if len(set(titles)) == 1 else heads.pop() if len(heads) == 1 else ""


def _named(plot: Plot, name: str, said: str) -> Plot:
    own = plot.title.removeprefix(said).lstrip(": ")
    return replace(plot, title=f"{name}: {own}" if own else name, note="")


def _can_share(plots: Sequence[Plot]) -> bool:
    axes = {(p.title, *(_unlimited(axis) for axis in (p.x, p.y))) for p in plots}
    marks = (mark for plot in plots for mark in plot.marks)
    return len(axes) == 1 and all(isinstance(m, Line | Points | Band | Rule | Text) for m in marks)


def _unlimited(axis: Axis) -> Axis:
    return replace(axis, limits=None, categories=tuple(axis.categories))


def _widest(axes: Sequence[Axis]) -> Axis:
    """The first axis, with limits that take in those of all."""
    ends = [axis.limits for axis in axes if axis.limits]
    limits = (min(e[0] for e in ends), max(e[1] for e in ends)) if len(ends) == len(axes) else None
    return replace(axes[0], limits=limits)


def _shared(plots: Sequence[Plot], names: Sequence[str]) -> Plot:
    """A lone series takes its result's colour. Several keep theirs, and differ in their dashes."""
    marks: list[Mark] = []
    is_lone = all(sum(bool(getattr(m, "label", "")) for m in p.marks) <= 1 for p in plots)
    for at, (plot, name) in enumerate(zip(plots, names, strict=True)):
        is_named = False
        for mark in plot.marks:
            if not isinstance(mark, Line | Points | Band) or (
                mark.colour is Role.MUTED and not mark.label
            ):
                marks += [mark] * (at == 0 and not isinstance(mark, Text))  # guides are drawn once
                continue
            label = mark.label and f"{name}: {mark.label}"
            if not (is_named or any(getattr(each, "label", "") for each in plot.marks)):
                label, is_named = name, True
            mark = replace(mark, label=label, colour=at if is_lone else mark.colour)
            if isinstance(mark, Line) and not is_lone:
                mark = replace(mark, dash=_DASHES[at % len(_DASHES)], filled=False)
            elif isinstance(mark, Points):
                mark = replace(mark, symbol=_SYMBOLS[at % len(_SYMBOLS)])
            marks.append(mark)
    x, y = _widest([p.x for p in plots]), _widest([p.y for p in plots])
    return replace(plots[0], x=x, y=y, marks=marks, note="")


def _on_one_scale(plots: Sequence[Plot]) -> list[Plot]:
    """With the same limits of their colours, and of each axis that they have alike."""
    bars = [mark.bar for plot in plots for mark in plot.marks if isinstance(mark, Cells | Image)]
    if len({(bar.label, bar.unit) for bar in bars}) == 1:
        limits = min(bar.limits[0] for bar in bars), max(bar.limits[1] for bar in bars)
        plots = [with_bar(plot, replace(bars[0], limits=limits)) for plot in plots]
    for side in ("x", "y"):
        axes = [getattr(plot, side) for plot in plots]
        if len(set(map(_unlimited, axes))) == 1 and all(axis.limits for axis in axes):
            plots = [with_axis(plot, side, limits=_widest(axes).limits) for plot in plots]
    return list(plots)


def overlaid_table(tables: Mapping[str, Table]) -> Table:
    """Every table's rows, after their result's name. A cell is empty where one lacks a column."""
    columns: dict[tuple[str, int], Column] = {}
    records, clips = [], []
    for name, table in tables.items():
        headings = [column.heading for column in table.columns]
        keys = [(heading, headings[:at].count(heading)) for at, heading in enumerate(headings)]
        columns |= dict(zip(keys, table.columns, strict=True))
        records += [(name, dict(zip(keys, row, strict=True))) for row in table.rows]
        clips += list(table.clips) or [None] * len(table.rows)
    rows = [(name, *map(cells.get, columns)) for name, cells in records]
    title = next(iter(tables.values())).title
    return Table(title, [Column("Result"), *columns.values()], rows, clips)
