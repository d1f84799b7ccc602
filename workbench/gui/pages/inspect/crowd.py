"""Labels and events that are too many for boxes, which would bury the sound under them."""

from collections.abc import Sequence

import numpy as np

from workbench.drawing.scales import to_position, to_value
from workbench.drawing.spec import Colour, Line, Mark, Plot, Points, Span

_BOX_PX = 55  # that a box and its name need
_FROM_TOP = 0.07  # of the plot's height


def is_crowd(count: int, width_px: int) -> bool:
    """Whether so many boxes would hide a plot of this width."""
    return count * _BOX_PX > width_px


def ticks(spans: Sequence[Span], plot: Plot) -> list[Mark]:
    """A dot at each span's start, and a line for its length, along the top of the plot."""
    if plot.y.limits is None:
        return []
    ends = to_position(plot.y, plot.y.limits)
    top, bottom = ends if plot.y.inverted else ends[::-1]
    y = float(to_value(plot.y, top + _FROM_TOP * (bottom - top)))
    by_colour: dict[Colour, list[Span]] = {}
    for span in spans:
        by_colour.setdefault(span.colour, []).append(span)
    marks: list[Mark] = []
    for colour, own in by_colour.items():
        x = np.array([(*span.x, np.nan) for span in own])
        tips = [span.label for span in own]
        marks.append(Line(x.ravel(), np.full(x.size, y), colour=colour, width=2.0))
        marks.append(Points(x[:, 0], np.full(len(x), y), colour=colour, size=6.0, tips=tips))
    return marks
