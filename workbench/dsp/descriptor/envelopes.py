"""How a sound's band levels move over time, as statistics that ignore where in a clip it lies.

Every function takes a batch of sounds and returns [sounds, values].
"""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.features.cepstra import dct_basis
from workbench.dsp.frames import frame

REGISTERS = 4  # broad groups of neighbouring bands
FLOOR = 1e-2  # of the sound's own power: what is fainter than this hardly counts
MODULATION_EDGES_HZ = 2 ** np.r_[-1, 0, 1:4:0.5, 4:8]
PERIOD_EDGES_S = 2.0 ** np.arange(-8, 2)


@dataclass(frozen=True)
class Envelopes:
    """Band powers [sounds, bands, frames], freed of gain and set against their background."""

    power: Array  # 1 is the power of the foreground's louder frames
    floor: Array  # [sounds, bands, 1]: the steady background, and never under FLOOR
    level: Array  # log(power + floor)
    salience: Array  # [sounds, REGISTERS, frames]: power over floor
    weight: Array  # [sounds, frames], summing to 1 and following the amplitude
    peak_weight: Array  # the same, but nearly all on the loudest moments
    reference: Array  # [sounds, 1, 1]: what the power was divided by

    @property
    def register_level(self) -> Array:
        return np.log(pooled(self.power) + pooled(self.floor))


def envelopes(power: Array, background: Array | None = None) -> Envelopes:
    """The envelopes of band powers [sounds, bands, frames].

    `background` [sounds, bands, 1] is the noise's lower quartile, if it is known from elsewhere.
    """
    if background is None:
        quartile = power.shape[2] // 4
        background = np.partition(power, quartile)[..., quartile, None]
    # Four times the lower quartile is above most of a steady noise's own fluctuation.
    foreground = np.maximum(power - 4 * background, 0).sum(1) + 0.01 * power.sum(1)
    reference = np.vecdot(foreground, shares(foreground))[:, None, None] + 1e-30
    power = power / reference
    floor = background / reference + FLOOR / power.shape[1]
    salience = pooled(power / floor) + 1e-6
    total = salience.sum(1)
    weights = shares(np.sqrt(total)), shares(total**2)
    return Envelopes(power, floor, np.log(power + floor), salience, *weights, reference)


def shares(values: Array) -> Array:
    """Values scaled to sum to 1 along the last axis."""
    return values / (values.sum(-1, keepdims=True) + 1e-30)


def pooled(values: Array, groups: int = REGISTERS) -> Array:
    """Means over equal groups of neighbours along the second axis."""
    size = values.shape[1] // groups
    return values.reshape(len(values), groups, size, *values.shape[2:]).sum(2) / size


def averaged(values: Array, weight: Array) -> Array:
    """Weighted means over the frames of values [sounds, ..., frames]."""
    return np.vecdot(values, weight.reshape(len(weight), *[1] * (values.ndim - 2), -1))


def joined(*parts: Array) -> Array:
    """Arrays [sounds, ...] side by side, as [sounds, values]."""
    return np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1)


def _held(values: Array, frames: int) -> Array:
    """The values with their first and last frames repeated."""
    first, last = values[..., :1].repeat(frames, -1), values[..., -1:].repeat(frames, -1)
    return np.concatenate([first, values, last], axis=-1)


def timbre(sound: Envelopes) -> Array:
    """The spectrum's shape and spread, its shape at the peaks, and how far the peaks stand out."""
    cepstra = dct_basis(sound.level.shape[1], 12).T @ sound.level
    mean = averaged(cepstra, sound.weight)
    spread = np.log(averaged((cepstra - mean[..., None]) ** 2, sound.weight) + 1e-3)
    floor = sound.floor[..., 0]
    above = np.maximum(averaged(sound.power, sound.peak_weight) - 2 * floor, 0)
    peak = pooled(np.log(above + 0.1 * floor), 16)
    height = pooled(averaged(sound.level, sound.peak_weight) - np.log(floor), 8)
    return joined(mean[:, 1:], spread, peak - peak.mean(1, keepdims=True), np.log(height + 0.1))


def covariance(level: Array, weight: Array, count: int) -> Array:
    """How the first `count` cepstra of levels vary together, as the logarithm of that matrix."""
    cepstra = dct_basis(level.shape[1], count).T @ level
    cepstra -= averaged(cepstra, weight)[..., None]
    values, vectors = np.linalg.eigh(
        (cepstra * weight[:, None]) @ cepstra.mT + 0.05 * np.eye(count)
    )
    return ((vectors * np.log(values)[:, None]) @ vectors.mT)[:, *np.triu_indices(count)]


def changes(sound: Envelopes, lags: tuple[int, ...]) -> Array:
    """Size, skew and spikiness of level changes over each lag, and whether bands move together."""
    level, weight = _held(sound.level, lags[-1]), _held(sound.weight, lags[-1])
    weight[:, : lags[-1]] = weight[:, -lags[-1] :] = 0
    moments, products = [], []
    for lag in lags:
        step = level[..., lag:] - level[..., :-lag]
        either = shares(np.maximum(weight[:, lag:], weight[:, :-lag]))[:, None]
        square = step * step
        weighted = square * either
        sums = np.abs(step), square
        moments.append(
            [np.vecdot(each, either) for each in sums]
            + [np.vecdot(weighted, step), np.vecdot(weighted, square)]
        )
        broad = pooled(step)
        products.append((broad * either) @ broad.mT)
    size, power, third, fourth = np.moveaxis(pooled(np.transpose(moments, (2, 3, 0, 1))), 3, 0)
    power = power + 1e-5
    together = np.transpose(products, (1, 2, 3, 0))
    variance = together[:, range(REGISTERS), range(REGISTERS)] + 1e-7
    low, high = [0, 1, 2, 0], [1, 2, 3, 3]
    return joined(
        np.log(size + 1e-3),
        np.arcsinh(third / power**1.5),
        np.log((fourth + 1e-9) / power**2),
        together[:, low, high] / np.sqrt(variance[:, low] * variance[:, high]),
        np.log(variance / power),
    )


def decay(sound: Envelopes, lags: tuple[int, ...]) -> Array:
    """How far the level has fallen at each lag after a peak, and how far it rose before."""
    reach, frames = lags[-1], sound.level.shape[2]
    level = frame(_held(sound.register_level, reach), frames, 1)
    around = averaged(level, sound.peak_weight)
    fall = around[..., reach, None] - around
    after, before = fall[..., reach + np.array(lags)], fall[..., reach - np.array(lags)].mean(1)
    return np.log(np.abs(joined(after, before)) + 0.05)


def sparseness(sound: Envelopes) -> Array:
    """How much of the time the sound is loud: ratios of its moments, and gaps between quantiles."""
    salience = sound.salience
    first, second, fourth = (each.mean(2) for each in (np.sqrt(salience), salience, salience**2))
    ranks = np.array([0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1]) * (salience.shape[2] - 1)
    quantiles = np.sort(sound.register_level)[..., ranks.astype(int)]
    ratios = joined(second / first**2, fourth / second**2)
    return joined(np.log(ratios - 0.999), np.log(np.diff(quantiles) + 0.05))


def rhythm(sound: Envelopes, step_s: float) -> Array:
    """The modulation spectrum of each register, and how well the envelope repeats, by period."""
    amplitude = np.sqrt(sound.salience)
    amplitude -= amplitude.mean(2, keepdims=True)
    periods = np.round(PERIOD_EDGES_S / step_s).astype(int)
    size = 1 << int(max(amplitude.shape[2], periods[-1]) + periods[-1]).bit_length()
    power = np.abs(np.fft.rfft(amplitude, size, norm="ortho")) ** 2
    starts = np.ceil(MODULATION_EDGES_HZ * size * step_s).astype(int)
    modulation = np.add.reduceat(shares(power), starts, axis=2)
    likeness = np.fft.irfft(power.sum(1), norm="ortho")[:, : periods[-1]]
    likeness /= likeness[:, :1] + 1e-30
    recovery = np.sqrt(likeness - np.minimum.accumulate(likeness, axis=1))
    return joined(
        np.log(modulation + 1e-4),
        np.maximum.reduceat(recovery, periods[:-1], axis=1),
        recovery.max(1),
        likeness[:, periods[:-1]],
    )
