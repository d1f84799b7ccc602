"""Perceptual linear prediction and RASTA filtering, after Hermansky."""

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.features.lpc import all_pole_cepstra, levinson

RASTA_MEMORY_FRAMES = 4


def band_centres_bark(rate_hz: float) -> Array:
    """Centres at most 1 Bark apart, from 0 Hz to half the rate."""
    top = _bark(rate_hz / 2)
    return np.linspace(0, top, int(np.ceil(top)) + 1)


def critical_bands(power: Array, rate_hz: float) -> Array:
    """Power spectra [frames, bins], from 0 Hz to half the rate, summed into [frames, bands]."""
    bins_bark = _bark(np.linspace(0, rate_hz / 2, power.shape[1]))
    offset = bins_bark[:, None] - band_centres_bark(rate_hz)
    # Flat for 1 Bark, with skirts of 10 dB a Bark below and 25 dB a Bark above.
    exponent = np.minimum(0, np.minimum(offset + 0.5, -2.5 * (offset - 0.5)))
    # Skirts stop at -120 dB, since denormal weights would make the product very slow.
    return power @ np.where(exponent > -12, 10**exponent, 0).astype(power.dtype)


def rasta(log_bands: Array, before: Array, pole: float) -> Array:
    """Band-pass each column of [frames, bands] over time, which removes a fixed channel.

    `before` [4, bands] holds the frames taken to precede the first.
    """
    x = np.vstack([before, log_bands])
    y = 0.2 * (x[4:] - x[:-4]) + 0.1 * (x[3:-1] - x[1:-3])
    # The one-pole recursion as a sum whose reach doubles in each pass.
    reach = 1
    while reach < len(y) and pole**reach > 1e-9:
        y[reach:] += pole**reach * y[:-reach]
        reach *= 2
    return y


def plp_cepstra(bands: Array, rate_hz: float, order: int) -> Array:
    """Cepstra [frames, order + 1] of the loudness spectrum of critical-band powers."""
    squared_hz = (600 * np.sinh(band_centres_bark(rate_hz) / 6)) ** 2
    equal_loudness = (
        (squared_hz / (squared_hz + 1.6e5)) ** 2 * (squared_hz + 1.44e6) / (squared_hz + 9.61e6)
    )
    loudness = np.cbrt(bands * equal_loudness.astype(bands.dtype))
    # Half of each outer band lies outside the spectrum, so its neighbour stands in for it.
    loudness[:, [0, -1]] = loudness[:, [1, -2]]
    inverse_dft = np.fft.irfft(np.eye(len(squared_hz)))[:, : order + 1]
    return all_pole_cepstra(*levinson(loudness @ inverse_dft))


def _bark(frequency_hz: Array | float) -> Array:
    return 6 * np.arcsinh(np.asarray(frequency_hz) / 600)
