"""Cross-spectra of pairs of microphones, and the delays and likenesses that they give."""

from collections.abc import Iterable
from functools import cache
from itertools import combinations

import numpy as np
import scipy

from workbench.core.arrays import Array
from workbench.dsp.frames import frame
from workbench.dsp.stft import hann

FRAME_S = 0.024  # delays of up to half of this can be told, which is 4 m of air
BIN_HZ = 1 / FRAME_S
LAGS = 2304
LAG_S = FRAME_S / LAGS
MOST_PAIRS = 66
SHARED_BAND = 0.05  # sounds whose spectra overlap by less have no phases to compare
OVER = 2.0  # a cell counts if it is this much over the background
_SHARED_BINS = 5  # a single blow has one frame, so coherence is also averaged over frequency
_OVERLAP = 1.6  # by how much the overlap of frames and of bins adds to chance coherence


@cache
def pairs_of(count: int) -> Array:
    """Indices [pairs, 2]: every pair, or for many microphones a spread of them."""
    pairs = np.array(list(combinations(range(count), 2)), int).reshape(-1, 2)
    if len(pairs) <= MOST_PAIRS:
        return pairs
    steps = np.geomspace(1, count // 2, max(MOST_PAIRS // count, 2)).round()
    apart = pairs[:, 1] - pairs[:, 0]
    return pairs[np.isin(np.minimum(apart, count - apart), steps)]


def long_spectra(samples: Array, rate_hz: float, frame_s: float = FRAME_S) -> Array:
    """Spectra [sensors, frames, bins] in which all samples count alike."""
    size = round(frame_s * rate_hz)
    padded = np.zeros((len(samples), samples.shape[1] + 3 * size // 2), np.float32)
    padded[:, size // 2 : -size] = samples
    frames = frame(padded, size, size // 2) * np.sqrt(hann(size))
    return np.fft.rfft(frames, norm="ortho")[..., :-1]


def cross_spectra(spectra: Array) -> Array:
    """[pairs, bins] of the microphones' `long_spectra`."""
    first, second = pairs_of(len(spectra)).T
    by_bin = np.ascontiguousarray(spectra.transpose(2, 0, 1))
    return (by_bin @ by_bin.conj().transpose(0, 2, 1))[:, first, second].T


def background_power(quiet: Array, rate_hz: float) -> Array:
    """The mean power [sensors, bins] of the `long_spectra` of a piece of background."""
    power = np.square(np.abs(long_spectra(quiet, rate_hz))).mean(axis=1)
    return scipy.ndimage.uniform_filter1d(power, 5)


def flattening(power: Array, least: Array) -> Array:
    """Gains that bring the cells well over `least` to one size, and silence those under it."""
    power = power + np.float32(1e-30)
    around = power.copy()
    around[..., 1:] += power[..., :-1]
    around[..., :-1] += power[..., 1:]
    return np.maximum(around - 3 * least, 0) / around / np.sqrt(power)


def phases(spectra: Array, background: Array, weights: Array) -> Array:
    """Cross-spectra of the cells that stand over the background, echoes and all.

    Echoes mislead a search, but they are the same for each sound from one place.
    """
    power = np.square(np.abs(spectra))
    cross = cross_spectra(spectra * flattening(power, OVER * background[:, None]))
    return cross * weights.astype(np.float32)


def correlations(cross: Array) -> Array:
    """[pairs, LAGS], by how much later the first of a pair hears it. The middle is no delay."""
    return np.fft.fftshift(np.fft.irfft(cross, LAGS, norm="forward"), axes=-1) / 2


def delays_s(cross: Array, pairs: Array, count: int) -> Array:
    """Each microphone's arrival, such that all pairs agree best. NaN if it shares no sound."""
    curves = correlations(cross)
    peaks = curves.max(axis=1)
    clarity = peaks / (np.sqrt(np.vecdot(curves, curves) / LAGS) + 1e-30)
    links: list[list[tuple[int, Array]]] = [[] for _ in range(count)]
    twice = np.hstack([curves, curves, curves[:, :1]])  # so that any rotation is a slice
    for (first, second), curve in zip(pairs.tolist(), twice, strict=True):
        links[first].append((second, curve))
        links[second].append((first, curve[::-1]))
    strengths = np.bincount(pairs.ravel(), np.repeat(peaks, 2), count)
    is_clear = np.bincount(pairs.ravel(), np.repeat(clarity > 3.5, 2), count) > 0
    order = [each for each in np.argsort(-strengths).tolist() if is_clear[each]]
    lags = dict.fromkeys(order[:1], 0)
    for each in order[1:] + order:
        if known := [c[-lags[other] % LAGS :][:LAGS] for other, c in links[each] if other in lags]:
            lags[each] = int(np.add.reduce(known).argmax()) - LAGS // 2
    return np.array([lags.get(each, np.nan) * LAG_S for each in range(count)])


def coherences(spectra: Array, reference: int, late_s: Array, weights: Array) -> Array:
    """Each sensor's squared coherence with one, less chance, as a mean by `weights` of bins."""
    turns = np.outer(late_s, np.arange(spectra.shape[2]) * BIN_HZ).astype(np.float32)
    power = np.square(np.abs(spectra))

    def bands(values: Array) -> Array:
        return np.add.reduceat(values, np.arange(0, values.shape[-1], _SHARED_BINS), axis=-1)

    cross = (spectra * spectra[reference].conj()).sum(axis=1) * np.exp(2j * np.pi * turns)
    own = bands(power.sum(axis=1, dtype=float))
    whole = own * own[reference] + 1e-300
    chance = _OVERLAP * bands(np.einsum("sfb,fb->sb", power, power[reference], dtype=float)) / whole
    shared = np.abs(bands(cross).astype(complex)) ** 2 / whole
    weights = bands(weights)
    most = np.maximum(np.vecdot(1 - chance, weights), 1e-30)
    return np.clip(np.vecdot(shared - chance, weights) / most, 0, 1)


def likeness(pairs: Iterable[Array]) -> Array:
    """[events, events] from each pair's `phases` [events, bins]: 1 for one place, 0 for others.

    It is the cosine between two events' cross-spectra, as a mean over the frequencies that both
    have, so that it does not depend on how they sound. With too few of those it is NaN.
    """
    agreement = power = np.zeros((), np.float32)
    for cross in pairs:
        parts = cross.view(np.float32)
        agreement, power = agreement + parts @ parts.T, power + np.square(np.abs(cross))
    sizes = np.sqrt(power)
    weights, totals = sizes @ sizes.T, np.linalg.norm(sizes, axis=1)
    weights[weights <= SHARED_BAND * np.outer(totals, totals)] = np.nan
    return np.clip(agreement / weights, 0, 1)
