"""The windows of a spectrum's segments, and how far the segments overlap."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from workbench.core.arrays import Array

Window = Literal["hann", "hamming", "blackman-harris", "flat-top", "rectangular"]

# Each is a sum of cosines, with these weights.
_TERMS: dict[Window, tuple[float, ...]] = {
    "hann": (0.5, 0.5),
    "hamming": (0.54, 0.46),
    "blackman-harris": (0.35875, 0.48829, 0.14128, 0.01168),
    "flat-top": (0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368),
    "rectangular": (1.0,),
}
NAMES: dict[str, Window] = {
    "Hann": "hann",
    "Hamming": "hamming",
    "Blackman-Harris": "blackman-harris",
    "Flat top": "flat-top",
    "Rectangular": "rectangular",
}


@dataclass(frozen=True)
class Windowing:
    """With no overlap given, it is the least at which every moment counts alike."""

    window: Window = "hann"
    overlap_percent: float | None = None

    def __str__(self) -> str:
        name = next(name for name, window in NAMES.items() if window == self.window)
        return f"{name} window, {100 - 100 / self.cover:.0f}% overlap"

    @property
    def cover(self) -> float:
        """How many segments hold each sample."""
        if self.overlap_percent is None:
            return 2 * len(_TERMS[self.window]) - 1
        return 100 / (100 - self.overlap_percent)

    @property
    def mean_square(self) -> float:
        first, *others = _TERMS[self.window]
        return first**2 + sum(each**2 for each in others) / 2

    @property
    def noise_bins(self) -> float:
        """The equivalent noise bandwidth."""
        return self.mean_square / _TERMS[self.window][0] ** 2

    @property
    def lobe_bins(self) -> int:
        """How far a tone spreads to each side. With no taper, that is far."""
        return 10 if self.window == "rectangular" else len(_TERMS[self.window])

    @property
    def used_share(self) -> float:
        """The share of a recording's length that counts towards the level of a wide band."""
        size = 2520
        hop, squares = self.hop(size), _weights(self.window, size) ** 2
        weight = np.bincount(np.arange(size) % hop, squares)
        return float(weight.mean() ** 2 / np.mean(weight**2))

    def hop(self, size: int) -> int:
        return max(int(size / self.cover + 1e-9), 1)

    def averages(self, segments: int, size: int) -> float:
        """How many independent segments these overlapping ones are worth, by Welch's formula."""
        weights, hop = _weights(self.window, size).astype(float), self.hop(size)
        lags = np.arange(1, min(-(-size // hop), segments))
        shared = np.array([weights[lag * hop :] @ weights[: size - lag * hop] for lag in lags])
        shared = (shared / (weights @ weights)) ** 2
        return float(segments / (1 + 2 * (1 - lags / segments) @ shared))

    def spectra(self, segments: Array) -> Array:
        """The transforms of windowed segments [..., size], divided by their size."""
        weights = _weights(self.window, segments.shape[-1])
        if len(_TERMS[self.window]) > 2:  # or an offset would spread into the bins that are shown
            segments = segments - (segments @ weights / weights.sum())[..., None]
        return np.fft.rfft(segments * weights, norm="forward")


HANN = Windowing()


@lru_cache(maxsize=16)
def _weights(window: Window, size: int) -> Array:
    """The periodic form."""
    angles = np.linspace(-np.pi, np.pi, size, endpoint=False)
    terms = (each * np.cos(k * angles) for k, each in enumerate(_TERMS[window]))
    return np.sum(list(terms), axis=0).astype(np.float32)
