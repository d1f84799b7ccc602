"""The paths from a fault to the microphones, echoes and all, and a test of delays against them.

An echo can be predicted from what the microphones have already heard, but the direct sound cannot.
So when the channels are aligned on the direct sound, what a linear prediction leaves is the same
in all of them. When they are aligned on an echo, the early channels give the sound away.
"""

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.location import pairs as paired

FRAME_S = 2 * paired.FRAME_S  # long enough to hold the echoes
RATE_HZ = 16_000  # of the prediction
BINS = round(FRAME_S * RATE_HZ / 2)
BAND_HZ = (100, 7400)
OVER = 2.5  # a cell counts if it is this much over the background
PAST = 96  # samples from which each is predicted, which is 6 ms
MOST_MICROPHONES = 12  # more are not all paired, and outvote an echo anyway
NEAREST_M = 0.2  # closer than this, a part is no point whose sound falls with distance
_WEAK = 0.1  # a frequency with this share of the best one's evidence counts half
_NOISE = 0.02  # assumed at each microphone, or the prediction would trust every detail
_STEPS, _DAMPING = 12, 0.1
_SMOOTHED = 16  # bins
_BINS_HZ = np.arange(BINS) / FRAME_S


def path_spectra(pieces: list[Array], background: Array, rate_hz: float) -> Array:
    """Cross-spectra [pairs, bins] that keep the microphones' levels against one another.

    `background` is the power [microphones, bins] of the background's `long_spectra`.
    """
    spectra = np.hstack([paired.long_spectra(one, rate_hz, FRAME_S)[..., :BINS] for one in pieces])
    power = np.square(np.abs(spectra)).mean(axis=0)
    noise = background.mean(axis=0).repeat(2)[:BINS]
    return paired.cross_spectra(spectra * paired.flattening(power, OVER * noise))


def responses(cross: Array, pairs: Array, count: int) -> Array:
    """The one source's spectra [bins, microphones] that best explain pooled `path_spectra`.

    Each bin's phase is arbitrary, and its size says how far it can be trusted.
    """
    matrices = np.zeros((BINS, count, count), np.complex64)
    matrices[:, pairs[:, 0], pairs[:, 1]] = cross.T
    matrices += matrices.conj().mT
    values, vectors = np.linalg.eigh(matrices)
    found = vectors[..., -1] * np.sqrt(np.abs(values[:, -1:]))
    # A microphone's own power holds its own noise, so only the pairs are fitted.
    for _ in range(_STEPS):
        power = np.square(np.abs(found))
        others = power.sum(axis=1, keepdims=True) * (1 + _DAMPING) - power + 1e-20
        found = (found + np.matvec(matrices, found) / others) / 2
    power = np.square(np.abs(found)).sum(axis=1)
    half = _WEAK * np.convolve(power, np.ones(_SMOOTHED) / _SMOOTHED).max() + 1e-20
    is_used = np.clip(_BINS_HZ, *BAND_HZ) == _BINS_HZ
    return found * np.sqrt(count * is_used / (power + half))[:, None]


def directness(spectra: Array, arrivals_s: Array, paths_m: Array) -> Array:
    """The power of the direct sound in `responses`, for each guess [guesses, microphones]."""
    turns = arrivals_s[..., None] * _BINS_HZ
    aligned = (spectra.T * np.exp(2j * np.pi * turns)).astype(np.complex64)
    lagged = np.fft.irfft(aligned[:, :, None] * aligned[:, None].conj(), 2 * BINS)
    lagged = np.moveaxis(lagged[..., : PAST + 1], -1, 1)
    lagged[:, 0] += _NOISE * np.eye(spectra.shape[1])
    gains = 1 / np.maximum(paths_m, NEAREST_M)
    return np.vecdot(gains, np.matvec(unpredicted(lagged), gains)) / np.vecdot(gains, gains)


def unpredicted(lagged: Array) -> Array:
    """The covariance of what linear prediction leaves, by Whittle's recursion.

    `lagged` [guesses, lags, channels, channels] is the mean of x(t + lag) times x(t) transposed.
    """
    guesses, lags, count, _ = lagged.shape
    column = lagged[:, ::-1].reshape(guesses, -1, count)
    forward, backward = np.zeros((2, guesses, count, lags * count), lagged.dtype)
    forward[..., :count] = backward[..., -count:] = np.eye(count)
    ahead = behind = lagged[:, 0]
    for size in range(2 * count, lags * count + 1, count):
        early, late = forward[..., :size], backward[..., -size:]
        shared = early @ column[:, -size:]
        first, second = shared @ np.linalg.inv(behind), shared.mT @ np.linalg.inv(ahead)
        early[:], late[:] = early - first @ late, late - second @ early
        ahead, behind = ahead - first @ shared.mT, behind - second @ shared
    return ahead
