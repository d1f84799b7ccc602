"""The numbers behind a figure, as one long table with a row for each point or cell."""

import math
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.table import Cell, Column, Table
from workbench.drawing import spec
from workbench.drawing.editing.apply import finished
from workbench.drawing.layout.layout import heatmap_extent
from workbench.drawing.scales import heading, shown_factor, to_value
from workbench.drawing.spec import Axis, Figure, Plot, as_figure

_BOX_PARTS = ("low whisker", "lower quartile", "median", "upper quartile", "high whisker")

# One mark's columns by heading. Text stands for a whole column of that text.
Block = dict[str, str | Sequence[Cell]]


def data_table(shown: Figure | Plot) -> Table:
    """Every plotted value under its axis's heading, with the plot and series that it is from."""
    figure = finished(as_figure(shown))
    blocks: list[Block] = []
    for number, plot in enumerate(figure.plots, 1):
        name = (plot.title or f"Plot {number}") if len(figure.plots) > 1 else ""
        blocks += [{"Plot": name} | block for mark in plot.marks for block in _blocks(plot, mark)]
    used = {head for block in blocks for head, column in block.items() if len(column)}
    order = dict.fromkeys(["Plot", "Series", "Part", *(head for b in blocks for head in b)])
    heads = [head for head in order if head in used]
    rows: list[tuple[Cell, ...]] = []
    for block in blocks:
        columns = (block.get(head) or "" for head in heads)
        if any(len(column) for column in block.values() if not isinstance(column, str)):
            rows += zip(*(repeat(c) if isinstance(c, str) else c for c in columns), strict=False)
    return Table(spec.title_of(figure), [Column(head) for head in heads], rows, note=figure.note)


def has_cells(figure: Figure) -> bool:
    """Whether `grid_table` has something to show."""
    return any(isinstance(mark, spec.Cells) for plot in figure.plots for mark in plot.marks)


def grid_table(shown: Figure | Plot) -> Table:
    """A heatmap's cells as papers print them: a row for each row, and a column for each column.

    A cell is the first line that is written in it, or else its value. Panels follow one another.
    """
    figure = finished(as_figure(shown))
    grids = [(p, mark) for p in figure.plots for mark in p.marks if isinstance(mark, spec.Cells)]
    if not grids:
        raise InputError("This figure has no grid of cells. Save its table instead.")
    first, cells = grids[0]
    names = first.x.categories or [str(n + 1) for n in range(cells.values.shape[1])]
    alike = [(plot, mark) for plot, mark in grids if plot.x.categories == first.x.categories]
    left_out = "Panels with other columns are left out." * (len(alike) < len(grids))
    rows: list[list[Cell]] = []
    for plot, mark in alike:
        for index, values in enumerate(mark.values.tolist()):
            texts = [each.split("\n")[0] for row in mark.texts[index : index + 1] for each in row]
            name = plot.y.categories[index] if plot.y.categories else index + 1
            rows.append([*[plot.title] * (len(alike) > 1), name, *(texts or values)])
    corner = " / ".join(filter(None, (heading(first.y), heading(first.x))))
    heads = [""] * (len(alike) > 1) + [corner, *names]
    title = ": ".join(filter(None, (spec.title_of(figure), heading(cells.bar))))
    note = " ".join(filter(None, (first.note, figure.note, left_out)))
    return Table(title, [Column(head, ".3g") for head in heads], rows, note=note)


def _blocks(plot: Plot, mark: spec.Mark) -> Iterator[Block]:
    x_head, y_head = heading(plot.x) or "x", heading(plot.y) or "y"
    y_head += " (y)" if x_head == y_head else ""
    colour = getattr(mark, "colour", None)
    series = getattr(mark, "label", "") or (colour if isinstance(colour, str) else "")

    def block(x: ArrayLike, y: ArrayLike, part: str = "") -> Block:
        xs, ys = _cells(plot.x, x), _cells(plot.y, y)
        return {"Series": series, "Part": part, x_head: xs, y_head: ys}

    match mark:
        case spec.Line(steps=True):
            ends = {f"{x_head} to": _cells(plot.x, mark.x[1:])}
            yield block(mark.x[:-1], mark.y) | ends
        case spec.Line():
            yield block(mark.x, mark.y) | {"Recording": _name(mark.clip)}
        case spec.Points():
            names: Block = {"Recording": [_name(clip) for clip in mark.clips]}
            yield block(mark.x, mark.y) | names | {"Note": list(mark.tips)}
        case spec.Shape() if mark.label:
            yield block(mark.x, mark.y, "outline")
        case spec.Band():
            yield block(mark.x, mark.low, "low")
            yield block(mark.x, mark.high, "high")
        case spec.Boxes():
            for part, values in zip(_BOX_PARTS, mark.stats.T, strict=True):
                yield block(mark.x, values, part)
        case spec.Rule():
            x, y = ([mark.value], []) if mark.axis == "x" else ([], [mark.value])
            yield block(x, y, "rule")
        case spec.Span():
            for index, part in enumerate(("start", "end")):
                yield block([mark.x[index]], [mark.y[index]] if mark.y else [], part)
        case spec.Image() | spec.Cells():
            left, right, bottom, top = heatmap_extent(plot, mark)
            rows, columns = mark.values.shape
            across = to_value(plot.x, np.linspace(left, right, 2 * columns + 1)[1::2])
            up = to_value(plot.y, np.linspace(bottom, top, 2 * rows + 1)[1::2])
            value_head = heading(mark.bar) or "Value"
            value_head += " (colour)" if value_head in (x_head, y_head) else ""
            cells = {value_head: _cells(Axis(), mark.values.ravel())}
            if isinstance(mark, spec.Image) and mark.unscaled is not None:
                cells["Value"] = _cells(Axis(), mark.unscaled.ravel())
            yield block(np.tile(across, rows), np.repeat(up, columns)) | cells


def _cells(axis: Axis, values: ArrayLike) -> list[Any]:
    numbers = (np.asarray(values, dtype=float) * shown_factor(axis)).tolist()
    if axis.categories:
        names = dict(enumerate(axis.categories))
        return [None if math.isnan(each) else names.get(round(each)) for each in numbers]
    return [None if math.isnan(each) else each for each in numbers]


def _name(clip: Clip | None) -> str:
    return clip.name if clip else ""
