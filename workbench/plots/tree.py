"""The tree of conditions as a figure."""

import numpy as np

from workbench.core.table import Table
from workbench.drawing.spec import Axis, Line, Mark, Plot, Points, Role, Text
from workbench.engine.studies.tree import DrawnTree


def tree_plot(drawn: DrawnTree) -> Plot:
    """Draw the tree of conditions, from the most general at the top down to its leaves."""
    tree, nodes = drawn.tree, drawn.tree.nodes()
    rows = {name: len(tree.path(name)) - 1 for name in nodes} | {"": -1}
    branches = set(tree.parents.values())
    leaves = [name for name in nodes if name not in branches]
    places = {name: float(place) for place, name in enumerate(leaves)}
    for name in ("", *nodes)[::-1]:  # children first
        if below := [places[each] for each in nodes if tree.parents[each] == name]:
            places[name] = (min(below) + max(below)) / 2
    last = max(*rows.values(), 0)
    x, y, names = list[float](), list[float](), list[Mark]()
    for name in nodes:
        above, at, row = tree.parents[name], places[name], rows[name]
        x += [places[above], places[above], at, at, np.nan]
        y += [row - 0.78, row - 0.5, row - 0.5, row - 0.22 if name in branches else last, np.nan]
        if name in branches:
            names.append(Text(at, row, name, align="centre"))
    lines = Line(np.array(x), np.array(y), colour=Role.INK, width=1.2)
    ends = Points(np.arange(len(leaves)), np.full(len(leaves), last), colour=Role.INK, tips=leaves)
    levels = [str(level + 1) for level in range(last + 1)]
    down = Axis("Level", limits=(-0.9, last + 0.2), categories=levels, inverted=True)
    return Plot("Condition tree", Axis("Condition", categories=leaves), down, [lines, ends, *names])


def tree_table(drawn: DrawnTree) -> Table:
    return drawn.tree.table()
