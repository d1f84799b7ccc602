"""A sound's loud moments as band powers, which can be added to those of any background.

A moment is one row of numbers: its broad bands over time, then its sharp ones. It has no phase
and no fine spectrum. Stored models hold such rows, so a change to them needs a new `VERSION`.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Array
from workbench.dsp.descriptor import envelopes as env
from workbench.dsp.descriptor.describe import BROAD, SHARP, movement, step_samples
from workbench.dsp.features.cepstra import dct_basis

BEFORE, FRAMES = 12, 40  # broad frames before a moment's peak, and in all: 0.19 and 0.64 s
STEPS = FRAMES * BROAD.hop
VALUES = BROAD.bands * FRAMES + SHARP.bands * STEPS
_FAINT = 1 / 30  # of the highest peak's power: a moment under this is not the sound
_MASKED = 0.1  # of the background's mean band: a quieter band counts as if it had this much more
_QUARTILE = 0.55  # of a steady noise's mean power in a band
_COLOUR_DB = np.array([3.0, 2.1, 1.8])  # deviations of the first cosines over the bands
_CUT_SHORT = 0.6  # the share of mixes whose sound is briefer than the example
_FLUTTER_CYCLES = np.array([4, 8, 16, 32, 64, 110])  # in a moment
_SHAPE_EDGES = np.array([0, 6, 9, 11, 12, 13, 14, 16, 19, 23, 30])  # frames, finest at the peak


def hop_samples(rate_hz: float) -> int:
    """The step of the broad frames."""
    return BROAD.hop * step_samples(rate_hz)


def track(samples: Array, rate_hz: float) -> Array:
    """Broad band powers [bands, frames], with frame i centred on the middle of hop i."""
    hop = hop_samples(rate_hz)
    return BROAD.powers(np.pad(samples - samples.mean(), (hop // 2, 3 * hop // 2)), rate_hz)


def peaks(power: Array, count: int) -> list[int]:
    """Up to `count` frames at which `power` [frames] peaks, from the highest down."""
    power, found = power.copy(), [int(power.argmax())]
    least = _FAINT * power.max()
    while len(found) < count:
        power[max(found[-1] - FRAMES // 2, 0) : found[-1] + FRAMES // 2] = 0
        if power.max() <= least:
            break
        found.append(int(power.argmax()))
    return found


def cut(samples: Array, frames: Sequence[int], rate_hz: float) -> Array:
    """The moments [frames, VALUES] whose peaks are at these frames of the `track`."""
    step, hop = step_samples(rate_hz), hop_samples(rate_hz)
    padded = np.pad(samples - samples.mean(), (BEFORE * hop + hop // 2, (FRAMES + 1) * hop))
    sounds = np.stack([padded[at * hop : (at + FRAMES + 1) * hop] for at in frames])
    inset = (hop - (SHARP.size - 1) * step) // 2
    sharp = SHARP.powers(sounds[:, inset:], rate_hz)[..., :STEPS]
    return env.joined(BROAD.powers(sounds, rate_hz), sharp)


def parts(moments: Array) -> tuple[Array, Array]:
    """Views of the broad and the sharp powers, each [moments, bands, frames]."""
    broad, sharp = np.split(moments, [BROAD.bands * FRAMES], axis=1)
    return broad.reshape(-1, BROAD.bands, FRAMES), sharp.reshape(-1, SHARP.bands, STEPS)


def steady(moments: Array, quantile: float | None = None) -> Array:
    """Each band's mean over time, or a quantile of it: [moments, broad and sharp bands]."""
    if quantile is None:
        return env.joined(*(part.mean(2) for part in parts(moments)))
    return env.joined(*(np.quantile(part, quantile, axis=2) for part in parts(moments)))


def evening(background: Array) -> Array:
    """Weights [..., bands] under which a background is even, but for its nearly empty bands."""
    floor = background + _MASKED * background.mean(-1, keepdims=True) + 1e-30
    return floor.min(-1, keepdims=True) / floor


def excess(power: Array, background: Array) -> Array:
    """What rises over the background's own fluctuation, in powers [..., bands, frames]."""
    return np.maximum(power - 2 * background[..., None], 0)


def height(moments: Array, backgrounds: Array) -> Array:
    """The power by which each moment's peak exceeds its `steady` background."""
    peak = parts(moments)[0][..., BEFORE - 1 : BEFORE + 2]
    return excess(peak, backgrounds[:, : BROAD.bands]).sum(1).max(1)


def packed(moments: Array) -> Array:
    """Moments in steps of half a decibel under their own highest power, a byte each."""
    shares = moments / (moments.max(1, keepdims=True) + 1e-30)
    return np.round(20 * np.log10(shares + 2e-13) + 127).astype(np.int8)


def unpacked(stored: Array) -> Array:
    return np.exp((stored.astype(np.float32) - 127) * np.float32(np.log(10) / 20))


def mixed(
    sounds: Array, noises: Array, heights: Array, rate_hz: float, random: np.random.Generator
) -> Array:
    """Each sound, a little recoloured and perhaps cut short, at a height in its noise."""
    count, time = len(sounds), np.arange(STEPS) / BROAD.hop - BEFORE
    rise = np.clip((time + random.uniform(2, BEFORE, (count, 1))) * 1.6, 0, 1)
    fall = np.clip((random.uniform(BEFORE, 31, (count, 1)) - time) * 0.8, 0, 1)
    gate = np.where(random.random((count, 1)) < _CUT_SHORT, rise * fall, 1).astype(np.float32)
    colours_db, shaped = random.normal(0, _COLOUR_DB, (count, len(_COLOUR_DB))), []
    for part in parts(sounds):
        _, bands, frames = part.shape
        cosines = np.cos(np.outer([1, 2, 3], np.arange(0.5, bands)) * np.pi / bands)
        gains = (10 ** (colours_db @ cosines / 10)).astype(np.float32)
        shaped.append(part * gains[..., None] * env.pooled(gate, frames)[:, None])
    scale = (heights / (shaped[0].sum(1).max(1) + 1e-30)).astype(np.float32)[:, None, None]
    sums = []
    for sound, noise, resolution in zip(shaped, parts(noises), (BROAD, SHARP), strict=True):
        sound *= scale
        # Two sounds in one band beat, and less so the more independent bins the band has.
        bank = resolution.bank(rate_hz)
        bins = np.maximum(bank.sum(1) ** 2 / (1.9 * (bank**2).sum(1) + 1e-30), 1)[:, None]
        beat = np.clip(random.standard_normal(sound.shape, np.float32) / np.sqrt(2 * bins), -1, 1)
        sums.append(sound + noise + 1.9 * beat * np.sqrt(sound) * np.sqrt(noise))
    return env.joined(*sums)


def shuffled(noises: Array, random: np.random.Generator) -> Array:
    """Moments of a background as new ones: each register turned round in time by its own amount."""
    shifts = random.integers(FRAMES, size=(len(noises), env.REGISTERS))
    turned = []
    for part in parts(noises):
        _, bands, frames = part.shape
        starts = shifts.repeat(bands // env.REGISTERS, axis=1) * (frames // FRAMES)
        windows = sliding_window_view(np.tile(part, 2), frames, axis=2)
        turned.append(windows[np.arange(len(part))[:, None], np.arange(bands), starts])
    return env.joined(*turned)


def ticks(count: int, rate_hz: float, random: np.random.Generator) -> Array:
    """Moments of stray clicks: one or two bare impulses, with no body that rings on."""
    hop, found = hop_samples(rate_hz), []
    for _ in range(count):
        samples = np.zeros(FRAMES * hop, np.float32)
        samples[BEFORE * hop + random.integers(hop)] = 1
        samples[random.integers(4 * hop, 24 * hop)] += random.choice([0, random.random()])
        found.append(cut(np.diff(samples, int(random.integers(4))), [BEFORE], rate_hz))
    return np.concatenate(found)


def describe_moments(moments: Array, backgrounds: Array, usual: Array) -> Array:
    """Descriptors [moments, values], given each one's `steady` background and the usual one."""
    scale = 1 / (moments.max(1)[:, None, None] + 1e-30)
    broad, sharp = (
        env.envelopes(
            power * (weights := scale * evening(spectrum)[:, None]),
            _QUARTILE * own[..., None] * weights,
        )
        for power, own, spectrum in zip(
            parts(moments),
            np.split(backgrounds, [BROAD.bands], axis=1),
            np.split(usual, [BROAD.bands]),
            strict=True,
        )
    )
    rises = [np.log(each.power / each.floor + 3) for each in (broad, sharp)]
    return env.joined(
        movement(sharp, broad),
        _ripple(broad),
        _shape(broad),
        _flutter(sharp),
        _patterns(rises[0], _filters(48, 8, 6), 5, 1),
        _patterns(rises[1], _filters(32, 4, 16), 6, 2),
        env.covariance(rises[0], broad.weight, 10),
    ).astype(np.float32)


def colour_db(moments: Array, bands: int) -> Array:
    """The level at each moment's peak, in so many bands: [moments, bands]."""
    power = parts(moments)[0][..., BEFORE - 1 : BEFORE + 3].mean(2)
    level_db = 10 * np.log10(env.shares(power) + 1e-5)
    return level_db[:, np.linspace(0, BROAD.bands - 1, bands).round().astype(int)]


def _patterns(level: Array, filters: Array, band_hop: int, frame_hop: int) -> Array:
    """How much of each pattern a moment holds in three registers, and its best fit either way up.

    They add little to telling the classes apart, but much to telling other sounds from them.
    """
    level = (level - np.log(4)) / (level.std((1, 2), keepdims=True) + 1e-6)
    patches = sliding_window_view(level, filters.shape[1:], (1, 2))[:, ::band_hop, ::frame_hop]
    fits = patches.reshape(*patches.shape[:3], -1) @ env.joined(filters).T
    usual = env.pooled(np.maximum(fits, 0).mean(2), 3)
    return np.log(np.maximum(env.joined(usual, fits.max((1, 2)), -fits.min((1, 2))), 0) + 0.05)


@cache
def _filters(count: int, bands: int, frames: int) -> Array:
    """Patterns [count, bands, frames], each a few cosines drawn at random, mostly slow ones."""
    random, shape = np.random.default_rng(0), (count, bands, frames)
    slowness = np.outer(np.arange(1, bands + 1), np.arange(1, frames + 1)) ** -0.5
    terms = random.standard_normal(shape) * slowness * (random.random(shape) < 0.2)
    terms[:, 0, 0] *= 0.3
    terms[:, 1, 1] += 1e-3
    filters = dct_basis(bands, bands) @ terms @ dct_basis(frames, frames).T
    return (filters / np.linalg.norm(filters, axis=(1, 2), keepdims=True)).astype(np.float32)


def _flutter(sound: env.Envelopes) -> Array:
    """How deeply each register is modulated at each rate, and whether evenly or in bursts."""
    amplitude = np.sqrt(sound.salience)
    cycles = np.arange(1, STEPS // 2 + 1)
    filters = np.exp(-0.5 * (np.log(cycles / _FLUTTER_CYCLES[:, None]) / 0.4) ** 2)
    spectrum = np.fft.rfft(amplitude, norm="ortho")[:, :, None, 1:]
    depth = np.abs(np.fft.ifft(spectrum * filters.astype(np.float32), norm="ortho")) + 1e-4
    mean = depth.mean(3)
    ratios = mean / amplitude.mean(2)[..., None], depth.max(3) / mean, depth.var(3) / mean**2 + 1
    return np.log(env.joined(*ratios))


def _ripple(sound: env.Envelopes) -> Array:
    """How far bands stand out of their neighbours and for how long, which shows resonances."""
    level = sound.level
    ripple = level[:, 2:-2] - sum(level[:, at : level.shape[1] - 4 + at] for at in range(5)) / 5
    weighted = ripple * sound.weight[:, None]
    variance = env.pooled(np.vecdot(weighted, ripple)) + 1e-3
    lasting = (np.vecdot(weighted[..., :-lag], ripple[..., lag:]) for lag in (1, 2, 4, 8))
    return env.joined(np.log(variance), *(env.pooled(each) / variance for each in lasting))


def _shape(sound: env.Envelopes) -> Array:
    """A coarse picture of the level before, at and after the peak."""
    sums = np.add.reduceat(env.pooled(sound.power, 6), _SHAPE_EDGES, axis=2)
    return np.log(sums / np.diff(_SHAPE_EDGES, append=FRAMES) + env.pooled(sound.floor, 6))
