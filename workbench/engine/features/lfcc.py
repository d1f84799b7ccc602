"""Linear-frequency cepstral coefficients."""

import numpy as np

from workbench.core.arrays import Array
from workbench.engine.features.mfcc import Mfcc


class Lfcc(Mfcc, frozen=True):
    """As MFCC, with evenly spaced filters: they resolve the upper formants that mark a voice."""

    def names(self) -> list[str]:
        return [f"l{name}" for name in super().names()]

    def bank(self, fft_size: int, rate_hz: float) -> Array:
        edges_hz, step_hz = np.linspace(*self.band_hz(rate_hz), self.filters + 2, retstep=True)
        offsets_hz = np.fft.rfftfreq(fft_size, 1 / rate_hz)[:, None] - edges_hz[1:-1]
        return np.maximum(1 - np.abs(offsets_hz) / step_hz, 0).astype(np.float32)
