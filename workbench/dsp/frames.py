"""Cutting samples into frames, and their spectra."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.lib.stride_tricks import as_strided

from workbench.core.arrays import Array

# Fixed, not relative to the loudest frame, so that one passage never changes another's features.
POWER_FLOOR = 1e-12


def usable_band_hz(rate_hz: float) -> float:
    """The top of the audible band that converters and resamplers leave flat at this rate."""
    return min(0.45 * rate_hz, 19_800.0)


def frame(samples: Array, length: int, step: int) -> Array:
    """A view [..., frames, length] of every whole frame of samples [..., time]."""
    *others, stride = samples.strides
    shape = (*samples.shape[:-1], max((samples.shape[-1] - length) // step + 1, 0), length)
    # On a short clip, the checks of `sliding_window_view` take longer than the transform.
    return as_strided(samples, shape, (*others, step * stride, stride), writeable=False)


class Framer:
    """Frames a stream, giving the same frames however it is cut into blocks."""

    def __init__(self, length: int, step: int) -> None:
        self._length, self._step = length, step
        self._rest = np.empty(0, np.float32)
        self._skip = 0  # samples still to drop, when the step is longer than the frame

    def __call__(self, block: Array) -> Array:
        samples = np.concatenate([self._rest, block[self._skip :]])
        frames = frame(samples, self._length, self._step)
        used = len(frames) * self._step
        self._rest = samples[used:]
        self._skip = max(self._skip - len(block), 0) + max(used - len(samples), 0)
        return frames


@lru_cache(maxsize=32)
def hamming(length: int) -> Array:
    """The periodic Hamming window."""
    return np.hamming(length + 1)[:-1].astype(np.float32)


def floored_log(power: Array) -> Array:
    """The natural log, finite in silence."""
    return np.log(np.maximum(power, POWER_FLOOR))


@dataclass(frozen=True)
class Frames:
    """Frames [frames, length], with what several features need computed once."""

    samples: Array
    rate_hz: float

    @property
    def fft_size(self) -> int:
        """The next power of two."""
        return 1 << (self.samples.shape[1] - 1).bit_length()

    @cached_property
    def padded(self) -> Array:
        """Hamming-windowed frames followed by zeros, [frames, fft_size]."""
        count, length = self.samples.shape
        padded = np.zeros((count, self.fft_size), self.samples.dtype)
        np.multiply(self.samples, hamming(length), out=padded[:, :length])
        return padded

    @property
    def windowed(self) -> Array:
        """Hamming-windowed frames, [frames, length]."""
        return self.padded[:, : self.samples.shape[1]]

    @cached_property
    def power(self) -> Array:
        """Unscaled power spectra, [frames, fft_size / 2 + 1]."""
        # NumPy computes float32 input in float64 unless a scale factor is given.
        power = np.abs(np.fft.rfft(self.padded, norm="ortho"))
        power *= power
        power *= self.fft_size
        return power
