"""Streaming filters that need only NumPy, since scipy.signal takes a second to import."""

from functools import lru_cache

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.frames import frame

_HIGH_PASS_ORDER = 4


class Convolver:
    """A causal filter by overlap-save, whose output does not depend on the block size."""

    def __init__(self, response: Array) -> None:
        self._history = np.zeros(len(response) - 1, np.float32)
        self._size = max(1 << (3 * len(response)).bit_length(), 1024)
        self._spectrum = np.fft.rfft(response, self._size).astype(np.complex64)

    def __call__(self, block: Array) -> Array:
        overlap = len(self._history)
        step = self._size - overlap
        filler = np.zeros(-len(block) % step, np.float32)
        samples = np.concatenate([self._history, block, filler])
        self._history = samples[len(block) : len(block) + overlap]
        spectra = np.fft.rfft(frame(samples, self._size, step), norm="ortho")
        spectra *= self._spectrum
        return np.fft.irfft(spectra, norm="ortho")[:, overlap:].ravel()[: len(block)]


@lru_cache(maxsize=16)
def high_pass_response(cutoff_hz: float, rate_hz: float) -> Array:
    """The impulse response of a fourth-order Butterworth high-pass, until it has died away."""
    warped = np.tan(np.pi * cutoff_hz / rate_hz)
    angles = np.pi * (np.arange(_HIGH_PASS_ORDER) + 0.5) / _HIGH_PASS_ORDER
    poles = 1j * np.exp(1j * angles) * warped
    slowest = np.abs((1 + poles) / (1 - poles)).max()
    length = int(np.log(1e-6) / np.log(slowest)) + _HIGH_PASS_ORDER
    # The bilinear transform, evaluated on the unit circle.
    s = 1j * np.tan(np.pi * np.fft.rfftfreq(2 * length))[:, None]
    return np.fft.irfft(np.prod(s / (s - poles), axis=1))[:length]


class PreEmphasis:
    """y[n] = x[n] - coefficient x[n - 1], across blocks."""

    def __init__(self, coefficient: float) -> None:
        self._coefficient = coefficient
        self._last = np.zeros(1, np.float32)

    def __call__(self, block: Array) -> Array:
        samples = np.concatenate([self._last, block])
        self._last = samples[-1:]
        return block - self._coefficient * samples[:-1]
