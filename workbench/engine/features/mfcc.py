"""Mel-frequency cepstral coefficients."""

from functools import lru_cache
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.dsp.features.cepstra import cepstra
from workbench.dsp.frames import Frames, floored_log, usable_band_hz
from workbench.dsp.mel import mel_bank
from workbench.engine.features.base import Feature
from workbench.engine.settings import about

_FILTERS_AT_ONCE = 16


class Mfcc(Feature, frozen=True):
    """Cepstra from the first on, then the frame's log energy."""

    filters: Annotated[int, about("Triangular mel filters", 4, 256)] = 70
    cepstra: Annotated[int, about("Coefficients kept, not counting the zeroth", 1, 64)] = 12
    energy: Annotated[bool, about("Add the frame's log energy")] = True
    low_hz: Annotated[float, about("Lower edge of the lowest filter", 0, 20_000)] = 0.0
    high_hz: Annotated[float, about("Upper edge of the highest, or 0 for all", 0, 192_000)] = 0.0

    def __post_init__(self) -> None:
        if self.cepstra >= self.filters:
            raise ValueError("`cepstra` must be fewer than `filters`")

    def names(self) -> list[str]:
        names = [f"c{index + 1}" for index in range(self.cepstra)]
        return [*names, "E"] if self.energy else names

    def band_hz(self, rate_hz: float) -> tuple[float, float]:
        """The edges of the filter bank at this rate."""
        high_hz = min(self.high_hz, rate_hz / 2) or usable_band_hz(rate_hz)
        if self.low_hz >= high_hz:
            raise InputError(f"The filters' low_hz is above their top, {high_hz:g} Hz. Lower it.")
        return self.low_hz, high_hz

    def bank(self, fft_size: int, rate_hz: float) -> Array:
        """The filters' weights, [bins, filters]."""
        return mel_bank(self.filters, fft_size, rate_hz, *self.band_hz(rate_hz))

    def per_frame(self, frames: Frames) -> Array:
        parts = _bank_parts(self, frames.fft_size, frames.rate_hz)
        bands = np.hstack([frames.power[:, bins] @ weights for bins, weights in parts])
        values = cepstra(bands, self.cepstra + 1)[:, 1:]
        if not self.energy:
            return values
        power = np.vecdot(frames.windowed, frames.windowed) / frames.samples.shape[1]
        return np.column_stack([values, floored_log(power)])


@lru_cache(maxsize=64)
def _bank_parts(feature: Mfcc, fft_size: int, rate_hz: float) -> list[tuple[slice, Array]]:
    """Runs of filters, each with only the bins that it covers: a bank is nearly all zeros."""
    bank, parts = feature.bank(fft_size, rate_hz), []
    for first in range(0, feature.filters, _FILTERS_AT_ONCE):
        weights = bank[:, first : first + _FILTERS_AT_ONCE]
        covered = weights.sum(axis=1) > 0
        bins = slice(covered.argmax(), len(covered) - covered[::-1].argmax())
        parts.append((bins, weights[bins].copy()))
    return parts
