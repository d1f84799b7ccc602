"""The place whose delays best fit the correlations of all pairs, and the places that nearly do."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.location.pairs import LAG_S, LAGS, correlations

SOUND_M_S = 343.0
LAG_M = LAG_S * SOUND_M_S
REACH_M = 1.6  # the search goes this far beyond the microphones
SLACK_M = 0.03  # a path may be wrong by this, from the tape measure and the temperature
FLAT_M = 0.015  # microphones this close to a line or a plane lie in it
DOUBT = 1.0  # in standard deviations of what noise and echoes add to a fit
CLEAR = 3.0
_FIRST_CELLS = 30_000
_KEPT_CELLS = 1500
_FINEST_M = 0.02


@dataclass(frozen=True, eq=False)
class Fix:
    """A position, and its region of doubt as cubes. Where there is a choice, `region_m` has one."""

    position_m: Array
    region_m: Array
    cell_m: float
    clarity: float  # of the best fit, in standard deviations of noise and echoes


@dataclass(frozen=True, eq=False)
class Frame:
    """Axes along the microphones. Those after the first `rank` lead away from all of them."""

    centre_m: Array
    axes: Array
    rank: int

    @classmethod
    def of(cls, microphones_m: Array) -> "Frame":
        centre_m = microphones_m.mean(axis=0)
        axes = np.linalg.svd(microphones_m - centre_m)[2]
        rank = int((np.abs((microphones_m - centre_m) @ axes.T).max(axis=0) > FLAT_M).sum())
        if rank == 3:
            return cls(centre_m, np.eye(3), rank)
        # Of places that fit alike, take one level with a line, and one below a plane.
        wishes = np.array([[1.0, 0, 0], [0, 1, 0], [0, 0, -1]])
        if rank == 1:
            level = np.cross(axes[0], wishes[2])
            axes[1] = level / np.linalg.norm(level) if level.any() else wishes[0]
            axes[2] = np.cross(axes[0], axes[1])
        leaning = wishes @ axes[rank]
        axes[rank] *= np.sign(leaning[np.abs(leaning).argmax()])
        return cls(centre_m, axes, rank)

    def alike(self, points_m: Array, cell_m: float) -> Array:
        """The points, with all that the microphones cannot tell from them."""
        if self.rank == 3:
            return points_m
        local = (points_m - self.centre_m) @ self.axes.T
        if self.rank == 2:
            local = np.vstack([local, local * (1, 1, -1)])
        else:
            counts = np.ceil(2 * np.pi * local[:, 1] / cell_m).astype(int) + 1
            along, away, _ = np.repeat(local, counts, axis=0).T
            angles = 2 * np.pi * np.arange(len(away)) / np.repeat(counts, counts)
            local = np.column_stack([along, away * np.cos(angles), away * np.sin(angles)])
        return self.centre_m + local @ self.axes


def tolerant(curves: Array) -> Array:
    """Correlations in which a delay that is a little wrong still counts, though for less."""
    found = curves.copy()
    for shift in range(1, round(2 * SLACK_M / LAG_M)):
        near = np.maximum(np.roll(curves, shift, axis=1), np.roll(curves, -shift, axis=1))
        np.maximum(found, near * np.float32(np.exp(-0.5 * (shift * LAG_M / SLACK_M) ** 2)), found)
    return found


def steered(curves: Array, pairs: Array, microphones_m: Array, points_m: Array) -> Array:
    """The sum of the correlations at the delays that each point would give."""
    points = np.ascontiguousarray(points_m.T / LAG_M, np.float32)
    paths = [
        np.sqrt(np.square(points - each[:, None]).sum(axis=0)).round().astype(np.intp)
        for each in (microphones_m / LAG_M).astype(np.float32)
    ]
    fits = np.zeros(len(points_m), np.float32)
    for (first, second), curve in zip(pairs.tolist(), curves, strict=True):
        fits += curve.take(paths[first] - paths[second] + LAGS // 2, mode="clip")
    return fits


def _widened(curves: Array, by_m: float) -> Array:
    """The highest value within a distance, so that a coarse cell misses no peak within it."""
    done, reach = 0, round(by_m / LAG_M)
    while done < reach:
        shift = min(done + 1, reach - done)
        near = np.maximum(np.roll(curves, shift, axis=1), np.roll(curves, -shift, axis=1))
        curves, done = np.maximum(curves, near), done + shift
    return curves


def _clutter(curves: Array, pairs: Array, microphones_m: Array) -> float:
    """The standard deviation of a fit away from the source."""
    apart_m = np.linalg.norm(np.subtract(*microphones_m[pairs.T]), axis=1)
    near = np.abs(np.arange(LAGS) - LAGS // 2) * LAG_M < apart_m[:, None] + 1
    return float(np.sqrt(np.sum((curves**2 * near).sum(axis=1) / near.sum(axis=1))))


def find_place(cross: Array, pairs: Array, microphones_m: Array, frame: Frame) -> Fix:
    """Search a coarse grid, and then ever finer cells within the best."""
    sharp = correlations(cross)
    curves, clutter = tolerant(sharp), _clutter(sharp, pairs, microphones_m) + 1e-30
    axes = frame.axes[: frame.rank + 1]
    local = (microphones_m - frame.centre_m) @ axes.T
    low, high = local.min(axis=0) - REACH_M, local.max(axis=0) + REACH_M
    low[frame.rank :] = 0
    cell_m = max(float(np.prod(high - low) / _FIRST_CELLS) ** (1 / len(axes)), _FINEST_M)
    lines = [np.arange(a + cell_m / 2, b, cell_m) for a, b in zip(low, high, strict=True)]
    points = frame.centre_m + np.stack(np.meshgrid(*lines), -1).reshape(-1, len(axes)) @ axes
    corners = np.array(list(product((-0.25, 0.25), repeat=len(axes)))) @ axes
    levels = []
    while True:
        fits = steered(
            _widened(curves, 0.5 * cell_m * (cell_m > _FINEST_M)), pairs, microphones_m, points
        )
        levels.append((points, fits, cell_m))
        if cell_m <= _FINEST_M:
            break
        best = np.argpartition(-fits, min(_KEPT_CELLS, len(fits) - 1))[:_KEPT_CELLS]
        points, cell_m = (points[best, None] + cell_m * corners).reshape(-1, 3), cell_m / 2
    position_m, top = points[fits.argmax()], float(fits.max())
    # The region is that of the finest grid from which none of it had been dropped.
    for points, fits, cell_m in levels:
        inside = fits >= min(top - DOUBT * clutter, fits.max())
        if inside.sum() > _KEPT_CELLS:
            break
    return Fix(position_m, points[inside], cell_m, top / clutter)
