"""A sound's features as parts that can be subtracted, leaving plain background in their place."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Array
from workbench.dsp.mel import hz_to_mel
from workbench.dsp.stft import OVERLAP, overlap_add, stft

_FRAME_S = 0.032
_DEEPEST = 1e-7  # of the highest power: the background of a sound that has none
_STANDS_OUT = 4.0  # times the background's power


class Eraser:
    """Splits what stands out of one short sound, by time or by band."""

    def __init__(self, samples: Array, rate_hz: float) -> None:
        self._length, self._hop = len(samples), max(round(_FRAME_S * rate_hz / OVERLAP), 16)
        size = OVERLAP * self._hop
        padded = np.pad(samples - samples.mean(), (size - self._hop, size), mode="reflect")
        self._spectra = stft(padded, size, self._hop)
        self._frequency_hz = np.fft.rfftfreq(size, 1 / rate_hz)
        nearby = sliding_window_view(np.pad(np.abs(self._spectra) ** 2, 1, mode="edge"), (3, 3))
        self._power = nearby.mean(axis=(2, 3))
        # The lower quartile of such a mean is about two thirds of a steady noise's power.
        self._steady = 1.5 * np.quantile(self._power, 0.25, axis=0) + _DEEPEST * self._power.max()

    def by_time(self, count: int) -> Array:
        """[count, samples]: what rises above the steady sound, in each of `count` equal spans."""
        rising = self._sound(self._excess(self._steady))
        edges = np.linspace(0, self._length, count + 1)
        edges[[0, -1]] = -np.inf, np.inf
        ramp = min(self._hop / 2, self._length / count)
        passed = np.clip((np.arange(self._length) - edges[:, None]) / ramp + 0.5, 0, 1)
        return (passed[:-1] - passed[1:]).astype(np.float32) * rising

    def by_band(self, edges_hz: Array) -> Array:
        """[bands, samples]: what rises above a smooth spectrum, steady tones included."""
        mel, level = hz_to_mel(self._frequency_hz), np.log(self._steady + 1e-30)
        smooth = np.polynomial.Polynomial.fit(mel, level, 2)(mel)
        excess = self._excess(np.exp(np.minimum(smooth, level)))
        band = np.digitize(self._frequency_hz, edges_hz[1:-1])
        return np.stack([self._sound(excess * (band == at)) for at in range(len(edges_hz) - 1)])

    def _excess(self, background: Array) -> Array:
        """What to subtract from the spectra to put noise in place of all that stands out."""
        pairs = np.random.default_rng(0).standard_normal(2 * self._spectra.size, np.float32)
        noise = pairs.view(np.complex64).reshape(self._spectra.shape)
        # Unrelated frames add up to a quarter of their power, and each part has a power of 1.
        filling = noise * np.sqrt(background * OVERLAP / 2).astype(np.float32)
        return (self._spectra - filling) * (self._power > _STANDS_OUT * background)

    def _sound(self, spectra: Array) -> Array:
        return overlap_add(spectra)[: self._length].astype(np.float32)


def balanced_choices(count: int) -> Array:
    """Trials [trials, count] of true and false, in which every three columns are independent.

    So a column's mean effect is not confused with that of any other column, or pair of columns.
    """
    rows = np.arange(1 << (count - 1).bit_length())
    half = np.bitwise_count(rows[:, None] & rows[:count]) % 2 == 1
    return np.concatenate([half, ~half])
