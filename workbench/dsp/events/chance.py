"""How high a background's own fluctuations reach, whether or not it is Gaussian."""

from statistics import NormalDist

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.events.tiles import TILE_FRAMES

SLOW_SPREAD = 0.05  # of the longest tile, so that a swell must reach 3 dB to be more than drift
CLATTER_FRAMES = 32  # about a quarter of a second
CALM_SHARE = 0.25  # of such blocks must be free of events; peaks that leave fewer are background
FEWEST_BLOCKS = 20  # a shorter recording may be all event


def chance_limits(
    means: Array, length: int, noise: Array, deviations: Array, plain: float
) -> tuple[Array, Array, Array]:
    """The centre and spread of each tile's cube root, and the mean that chance seldom passes.

    `means` [tiles, frames] are over `length` frames, and Gaussian noise spreads their roots by
    `noise`. Its limit lies `deviations` spreads up. A heavier tail raises that, to `plain` at most.
    """
    if means.shape[1] < CLATTER_FRAMES:
        return np.ones_like(noise), noise, (1 + deviations * noise) ** 3
    roots = np.cbrt(means[:, :: max(4, length // 3)])
    middle = roots.shape[1] // 2
    centres = np.sort(roots, axis=1)[:, middle]
    scale = np.maximum(centres, 0.8)
    least = np.maximum(noise * scale, SLOW_SPREAD * (length == TILE_FRAMES[-1]))
    spreads = np.maximum(1.4826 * np.sort(np.abs(roots - centres[:, None]))[:, middle], least)
    tails = np.maximum(_tail_spreads(means, length, centres), spreads)
    # The variance beyond Gaussian noise's is a wavering level, whose tail is log-normal.
    bend = np.maximum(1 - (1.1 * least / tails) ** 2, 1e-3) * tails / scale
    far = (centres + tails * np.expm1(np.minimum(bend * deviations, 9)) / bend) ** 3
    limits = np.maximum((centres + deviations * spreads) ** 3, np.minimum(far, plain))
    # A dying sound lies mostly under its background, but no event does.
    return centres, spreads, np.maximum(limits, 1).astype(np.float32)


def _tail_spreads(means: Array, length: int, centres: Array) -> Array:
    """The spreads at which Gaussian noise would peak as high as the calmer blocks do."""
    blocks = means.shape[1] // CLATTER_FRAMES
    if blocks < FEWEST_BLOCKS:
        return np.zeros_like(centres)
    peaks = means[:, : blocks * CLATTER_FRAMES].reshape(len(means), blocks, -1).max(axis=2)
    calm = np.cbrt(np.sort(peaks)[:, int(CALM_SHARE * blocks)])
    draws = min(CLATTER_FRAMES, 1 + 2 * CLATTER_FRAMES / length)  # sliding means overlap
    return (calm - centres) / NormalDist().inv_cdf(CALM_SHARE ** (1 / draws))
