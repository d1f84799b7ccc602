"""Dropping the points that would not show, so that millions draw at once."""

from collections.abc import Iterator

import numpy as np

from workbench.core.arrays import Array
from workbench.drawing.layout.frame import Frame
from workbench.dsp.series import runs

Curve = tuple[Array, Array]

MANY_POINTS = 2000


class Trace:
    """A line's positions, to be cut down to what a frame shows."""

    def __init__(self, x: Array, y: Array) -> None:
        if len(x) > 1 and np.isnan(x[0]):  # 0 Hz on a log axis
            x, y = x[1:], y[1:]
        self._x, self._y = (x[::-1], y[::-1]) if len(x) > 1 and x[0] > x[-1] else (x, y)
        self._rises = bool(np.all(self._x[1:] >= self._x[:-1]))

    def within(self, frame: Frame, columns_a_pixel: float = 1.0) -> Curve:
        """The line in view. One that doubles back is left whole."""
        if not self._rises:
            return self._x, self._y
        columns = max(int(frame.rect.width * columns_a_pixel), 16)
        return thin_line(self._x, self._y, *frame.x_range, columns)


def thin_line(x: Array, y: Array, low: float, high: float, columns: int) -> Curve:
    """The part of a line between `low` and `high`, for rising `x`.

    Each column keeps its first, lowest, highest and last point, so a click or a tone is as tall
    at every zoom.
    """
    first = max(int(np.searchsorted(x, low)) - 1, 0)
    stop = int(np.searchsorted(x, high, side="right")) + 1
    x, y = x[first:stop], y[first:stop]
    if len(x) <= 2 * columns:
        return x, y
    edges = np.searchsorted(x, np.linspace(low, high, columns + 1))
    starts = np.unique(np.append(0, edges[edges < len(x)]))
    lasts = np.append(starts[1:], len(x)) - 1
    lows, highs = np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)
    falling = y[lasts] < y[starts]
    heights = y[starts], np.where(falling, highs, lows), np.where(falling, lows, highs), y[lasts]
    places = x[starts], x[starts], x[lasts], x[lasts]
    x, y = np.stack(places, axis=1).ravel(), np.stack(heights, axis=1).ravel()
    moves = np.append(True, (x[1:] != x[:-1]) | (y[1:] != y[:-1]))
    return x[moves], y[moves]


def points_in_view(frame: Frame, x: Array, y: Array, cell_px: float) -> Array:
    """Indices of the points to draw: of many, one for each occupied square of the view."""
    if len(x) <= MANY_POINTS:
        return np.flatnonzero(np.isfinite(x + y))
    rect = frame.rect
    across, down = frame.across(x) - rect.left, frame.down(y) - rect.top
    seen = np.flatnonzero(
        (across >= 0) & (across <= rect.width) & (down >= 0) & (down <= rect.height)
    )
    grid = np.full((int(rect.width / cell_px) + 1, int(rect.height / cell_px) + 1), -1)
    grid[(across[seen] / cell_px).astype(int), (down[seen] / cell_px).astype(int)] = seen
    return grid[grid >= 0]


def outlines(upper: Curve, lower: Curve) -> Iterator[Curve]:
    """Closed shapes along one curve and back along another, one for each unbroken stretch."""
    (x, y), (back_x, back_y) = upper, lower
    for start, stop in runs(np.isfinite(x + y)).tolist():
        xs, ys = x[start:stop], y[start:stop]
        back = np.isfinite(back_y) & (back_x >= xs.min()) & (back_x <= xs.max())
        yield np.append(xs, back_x[back][::-1]), np.append(ys, back_y[back][::-1])
