"""A mid-size car as outlines, in metres.

The axes are those of ISO 8855: x forwards, y to the left and z up. The origin is on the floor,
midway between the front headrests.
"""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Array

LENGTH_M = (-2.2, 2.3)
HALF_WIDTH_M = 0.9
HEIGHT_M = (-0.3, 1.15)
_AXLES_M = (1.42, -1.3)
_TYRE_M = 0.32

Corners = Sequence[tuple[float, float]]
Part = tuple[list[Array], float]  # closed outlines [corners, 2], and the opacity of their inside


def from_above(driver_left: bool = True) -> list[Part]:
    """The parts in x and y, the lowest first."""
    body = _symmetric(
        [(2.3, 0.3), (2.24, 0.62), (2.0, 0.86), (1.5, 0.9), (-1.4, 0.9), (-2.0, 0.85), (-2.2, 0.6)]
    )
    tyres = _pair([_box(x - _TYRE_M, x + _TYRE_M, 0.86, 0.96, 0.04) for x in _AXLES_M])
    mirrors = _pair([_rounded([(0.92, 0.9), (0.84, 1.07), (0.74, 1.07), (0.78, 0.9)], 0.03)])
    lamps = _pair([_rounded([(2.23, 0.42), (2.18, 0.61), (1.99, 0.8), (2.07, 0.5)], 0.03)])
    cabin = _symmetric([(1.25, 0.3), (1.05, 0.78), (-1.3, 0.78), (-1.62, 0.66), (-1.7, 0.3)])
    dashboard = cabin[cabin[:, 0] > 0.79]
    console = _box(0.0, 0.78, -0.09, 0.09, 0.04)
    cushions = [*_pair([_box(0.04, 0.54, 0.14, 0.64)]), _box(-0.92, -0.44, -0.68, 0.68)]
    backs = [*_pair([_box(-0.12, 0.04, 0.15, 0.63)]), _box(-1.08, -0.92, -0.68, 0.68)]
    wheel = _box(0.6, 0.66, 0.21, 0.57, 0.03) * (1, 1 if driver_left else -1)
    return [
        ([body], 0.07),
        ([cabin, *lamps], 0.0),
        ([dashboard, console, *cushions, *mirrors], 0.1),
        ([*backs, wheel], 0.22),
        (tyres, 0.45),
    ]


def from_the_side() -> list[Part]:
    """The parts in x and z, seen from the right, the furthest first."""
    roof = [(2.3, 0.3), (2.15, 0.5), (1.25, 0.68), (0.45, 1.14), (-0.95, 1.15), (-1.68, 0.76)]
    body = _rounded([(2.27, -0.1), *roof, (-2.15, 0.72), (-2.2, 0.2), (-2.1, -0.1)], 0.2)
    front = _rounded([(1.0, 0.69), (0.4, 1.06), (-0.16, 1.07), (-0.16, 0.7)], 0.05)
    rear = _rounded([(-0.24, 0.7), (-0.24, 1.07), (-0.92, 1.07), (-1.4, 0.76), (-1.3, 0.72)], 0.05)
    seat = np.array([(0.54, 0.3), (0.08, 0.24), (-0.06, 0.98), (-0.17, 0.96), (-0.06, 0.1)])
    seats = [_rounded([*np.add(seat, (x, 0)), (0.52 + x, 0.16)], 0.05) for x in (0, -0.92)]
    turn = np.linspace(0, 2 * np.pi, 48)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    hubs = [(x, HEIGHT_M[0] + _TYRE_M) for x in _AXLES_M]
    return [
        ([body], 0.07),
        ([front, rear], 0.0),
        (seats, 0.14),
        ([radius * circle + hub for hub in hubs for radius in (_TYRE_M, 0.2)], 0.14),
    ]


def _rounded(corners: Corners | Array, radius: float) -> Array:
    """A polygon whose corners are curves that start `radius` before them."""
    at = np.asarray(corners, dtype=float)
    ends = []
    for shift in (1, -1):
        edge = np.roll(at, shift, axis=0) - at
        ends.append(at + edge * np.minimum(radius / np.hypot(*edge.T), 0.5)[:, None])
    along = np.linspace(0, 1, 7)[:, None, None]
    curves = (1 - along) ** 2 * ends[0] + 2 * along * (1 - along) * at + along**2 * ends[1]
    return np.asarray(curves.transpose(1, 0, 2).reshape(-1, 2))


def _box(x0: float, x1: float, y0: float, y1: float, radius: float = 0.08) -> Array:
    return _rounded([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], radius)


def _symmetric(left_half: Corners, radius: float = 0.25) -> Array:
    return _rounded([*left_half, *((x, -y) for x, y in reversed(left_half))], radius)


def _pair(left: list[Array]) -> list[Array]:
    return [*left, *(each * (1, -1) for each in left)]
