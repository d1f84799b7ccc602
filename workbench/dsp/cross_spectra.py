"""Cross spectra between the channels of a stream."""

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.frames import frame
from workbench.dsp.windows import Windowing

_BATCH_VALUES = 2_000_000  # each product sums this many samples' segments at once


class CrossSpectra:
    """The mean of conj(X) Y for each pair of channels, over Welch's segments."""

    def __init__(self, channels: int, size: int, windowing: Windowing) -> None:
        self._size, self._hop, self._windowing = size, windowing.hop(size), windowing
        self._rest = np.empty((channels, 0), np.float32)
        self._total = np.zeros((size // 2 + 1, channels, channels), complex)
        self._batch = max(_BATCH_VALUES // (channels * size), 4)
        self.segments = 0

    def add(self, block: Array) -> None:
        """Take the next samples, [channels, frames]."""
        samples = np.concatenate([self._rest, block], axis=1)
        segments = frame(samples, self._size, self._hop)
        count = segments.shape[1]
        for at in range(0, count, self._batch):
            spectra = self._windowing.spectra(segments[:, at : at + self._batch])
            by_bin = np.ascontiguousarray(spectra.transpose(2, 0, 1))
            self._total += by_bin.conj() @ by_bin.transpose(0, 2, 1)
        self._rest, self.segments = samples[:, count * self._hop :], self.segments + count

    def densities(self, rate_hz: float) -> Array:
        """One-sided, [bins, X, Y]."""
        scale = 2 * self._size / (self._windowing.mean_square * rate_hz)
        return self._total * (scale / max(self.segments, 1))


def chance_coherence(averages: float, probability: float = 0.01) -> float:
    """The coherence that unrelated signals exceed with this probability."""
    return 1 - probability ** (1 / (averages - 1)) if averages > 1 else 1.0


def delay_s(cross: Array, coherence: Array, step_hz: float) -> float:
    """How much later Y has what X has, from bins that start at 0 Hz.

    It is the peak of the envelope of their correlation, in which each bin counts by its coherence.
    """
    finer = 16 * len(cross)
    envelope = np.abs(np.fft.ifft(coherence * np.exp(1j * np.angle(cross)), finer))
    at = int(envelope.argmax())
    return (at - finer * (at > finer // 2)) / (finer * step_hz)
