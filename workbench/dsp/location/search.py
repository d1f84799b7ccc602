"""The place whose delays best fit the correlations of all pairs, and the places that nearly do."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.location.pairs import LAG_S, LAGS, correlations
from workbench.dsp.location.paths import directness, responses

SOUND_M_S = 343.0
LAG_M = LAG_S * SOUND_M_S
REACH_M = 1.6  # the search goes this far beyond the microphones
NEAR_M = 0.25  # a fault is as likely this far outside them as among them
SLACK_M = 0.04  # a path may be wrong by this, from the tape measure and the temperature
FLAT_M = 0.015  # microphones this close to a line or a plane lie in it
DOUBT = 1.0  # in standard deviations of what noise and echoes add to a fit
MARGIN_M = 0.1  # a part has a size, and the surface beside it shifts its sound
CLEAR = 3.0  # a best fit of fewer is chance
RIVAL = 0.7  # a peak with this share of the best fit may be the direct sound
TRUST = 1.25  # the exponent of `directness`, where the fit has 1
_MOST_RIVALS = 16
_FIRST_CELLS = 30_000
_KEPT_CELLS = 1500
_FINEST_M = 0.02
_STEPS = 12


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
        np.maximum(
            found, near * np.float32(np.exp(-0.5 * (shift * LAG_M / SLACK_M) ** 2)), out=found
        )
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


def _likelihood(points_m: Array, microphones_m: Array) -> Array:
    """Less than 1 well outside microphones that enclose a space, where the walls' images lie."""
    beyond_m = np.maximum(
        microphones_m.min(axis=0) - points_m, points_m - microphones_m.max(axis=0)
    )
    away_m = np.sqrt(np.square(np.maximum(beyond_m, 0)).sum(axis=1))
    return 1 / (1 + np.maximum(away_m - NEAR_M, 0) ** 2)


def _lattice(lines: list[Array], axes: Array) -> Array:
    return np.stack(np.meshgrid(*lines), -1).reshape(-1, len(axes)) @ axes


def rivals(points_m: Array, fits: Array) -> list[int]:
    """The best point, and the best of those that nearly fit as well and are apart from it."""
    found: list[int] = []
    left = np.flatnonzero(fits >= RIVAL * fits.max())
    while len(left) and len(found) < _MOST_RIVALS:
        found.append(int(left[fits[left].argmax()]))
        left = left[np.square(points_m[left] - points_m[found[-1]]).sum(axis=1) > MARGIN_M**2]
    return found


def _arrivals_s(curves: Array, pairs: Array, paths_m: Array) -> Array:
    """The times [points, microphones] of paths, each moved within its slack to fit the pairs."""
    count, reach = paths_m.shape[1], round(1.25 * SLACK_M / LAG_M)
    table = np.zeros((count, count, LAGS), np.float32)
    table[pairs[:, 0], pairs[:, 1]] = curves
    table[pairs[:, 1], pairs[:, 0]] = np.roll(curves[:, ::-1], 1, axis=1)
    stated, shifts = np.round(paths_m / LAG_M).astype(int), np.arange(-reach, reach + 1)
    lags, weights = stated.copy(), np.exp(-0.5 * (shifts * LAG_M / SLACK_M) ** 2)
    for each in [*range(count)] * 3:
        at = ((stated[:, [each]] - lags)[..., None] + shifts + LAGS // 2).clip(0, LAGS - 1)
        fits = table[each, np.arange(count)[:, None], at].sum(axis=1)
        lags[:, each] = stated[:, each] + shifts[(fits * weights).argmax(axis=1)]
    return lags * LAG_S


def direct_weights(
    curves: Array, paths: Array, pairs: Array, microphones_m: Array, points_m: Array
) -> Array:
    """By how much each point's fit counts, since it may be that of an echo."""
    paths_m = np.linalg.norm(points_m[:, None] - microphones_m, axis=2)
    spectra = responses(paths, pairs, len(microphones_m))
    return directness(spectra, _arrivals_s(curves, pairs, paths_m), paths_m) ** TRUST


def find_place(cross: Array, paths: Array, pairs: Array, microphones_m: Array, frame: Frame) -> Fix:
    """Search a coarse grid with the onsets' `cross`, and then ever finer cells within the best.

    Where several peaks fit nearly alike, `paths` tells the direct sound from its echoes.
    """
    sharp = correlations(cross)
    curves, clutter = tolerant(sharp), _clutter(sharp, pairs, microphones_m) + 1e-30

    def fit(points_m: Array, cell_m: float) -> Array:
        widened = _widened(curves, cell_m / 2) if cell_m > _FINEST_M else curves
        fits = steered(widened, pairs, microphones_m, points_m)
        return fits * _likelihood(points_m, microphones_m) if frame.rank == 3 else fits

    axes = frame.axes[: frame.rank + 1]
    local = (microphones_m - frame.centre_m) @ axes.T
    low, high = local.min(axis=0) - REACH_M, local.max(axis=0) + REACH_M
    low[frame.rank :] = 0
    cell_m = max(float(np.prod(high - low) / _FIRST_CELLS) ** (1 / len(axes)), _FINEST_M)
    lines = [np.arange(a + cell_m / 2, b, cell_m) for a, b in zip(low, high, strict=True)]
    points_m = frame.centre_m + _lattice(lines, axes)
    corners = _lattice([np.array([-0.25, 0.25])] * len(axes), axes)
    levels = [(points_m, fits := fit(points_m, cell_m), cell_m)]
    while cell_m > _FINEST_M:
        best = np.argpartition(-fits, min(_KEPT_CELLS, len(fits) - 1))[:_KEPT_CELLS]
        points_m, cell_m = (points_m[best, None] + cell_m * corners).reshape(-1, 3), cell_m / 2
        levels.append((points_m, fits := fit(points_m, cell_m), cell_m))
    peak, reach_m = int(fits.argmax()), 2 * MARGIN_M
    if frame.rank == 3 and paths.any() and len(found := rivals(points_m, fits)) > 1:
        direct = direct_weights(sharp, paths, pairs, microphones_m, points_m[found])
        peak, reach_m = found[np.argmax(fits[found] * direct)], MARGIN_M
    # The best cell may lie anywhere along a ridge, whose middle is the better guess.
    near = np.linalg.norm(points_m - points_m[peak], axis=1) < reach_m
    weights = np.exp((fits[near] - fits[near].max()) / (0.4 * clutter))
    position_m = np.average(points_m[near], axis=0, weights=weights)
    # Far outside, the likelihood chooses among peaks, but should hardly move one.
    if frame.rank == 3 and _likelihood(position_m[None], microphones_m)[0] < 0.95:
        steps_m = _lattice([_FINEST_M * np.array([0, -1, 1, -2, 2, -3, 3])] * 3, axes)
        for _ in range(_STEPS):
            heights = steered(curves, pairs, microphones_m, position_m + steps_m)
            heights *= _likelihood(position_m + steps_m, microphones_m) ** 0.25
            position_m = position_m + steps_m[heights.argmax()]
    top = float(fit(position_m[None], 0)[0])
    # The region is that of the finest grid from which none of it had been dropped.
    least = top - DOUBT * clutter
    points_m, fits, cell_m = next(
        (each for each in levels if (each[1] >= least).sum() > _KEPT_CELLS), levels[-1]
    )
    return Fix(position_m, np.vstack([position_m, points_m[fits >= least]]), cell_m, top / clutter)


def whole_region(fix: Fix, frame: Frame) -> tuple[Array, float]:
    """The centres and the side of cubes that hold the region, its margin, and all that is alike."""
    cell_m = max(fix.cell_m, MARGIN_M / 3, float(np.ptp(fix.region_m, axis=0).max()) / 40)
    cells = np.round(frame.alike(fix.region_m, cell_m) / cell_m).astype(int)
    reach = max(round(MARGIN_M / cell_m), 1)
    low = cells.min(axis=0)
    inside = np.zeros(cells.max(axis=0) + 1 - low, bool)
    inside[tuple((cells - low).T)] = True
    # By hand, since the window calls this and does not wait for SciPy to load.
    ball = np.square(np.indices((2 * reach + 1,) * 3) - reach).sum(axis=0) <= reach * (reach + 1)
    grown, (nx, ny, nz) = np.zeros(np.add(inside.shape, 2 * reach), bool), inside.shape
    for x, y, z in np.argwhere(ball).tolist():
        grown[x : x + nx, y : y + ny, z : z + nz] |= inside
    return (np.argwhere(grown) + low - reach) * cell_m, cell_m
