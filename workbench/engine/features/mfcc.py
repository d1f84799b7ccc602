"""Mel-frequency cepstral coefficients."""

from typing import Annotated

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.cepstra import cepstra
from workbench.dsp.frames import Frames, floored_log, usable_band_hz
from workbench.dsp.mel import mel_bank
from workbench.engine.features.base import Feature
from workbench.engine.settings import about


class Mfcc(Feature, frozen=True):
    """Cepstra from the first on, then the frame's log energy."""

    filters: Annotated[int, about("Triangular mel filters", 4, 256)] = 70
    cepstra: Annotated[int, about("Coefficients kept, not counting the zeroth", 1, 64)] = 12
    energy: Annotated[bool, about("Add the frame's log energy")] = True

    def __post_init__(self) -> None:
        if self.cepstra >= self.filters:
            raise ValueError("`cepstra` must be fewer than `filters`")

    def names(self) -> list[str]:
        return [f"c{index + 1}" for index in range(self.cepstra)] + ["E"] * self.energy

    def per_frame(self, frames: Frames) -> Array:
        rate_hz = frames.rate_hz
        bank = mel_bank(self.filters, frames.fft_size, rate_hz, 0.0, usable_band_hz(rate_hz))
        values = cepstra(frames.power @ bank, self.cepstra + 1)[:, 1:]
        if not self.energy:
            return values
        power = np.einsum("ij,ij->i", frames.padded, frames.padded) / frames.samples.shape[1]
        return np.column_stack([values, floored_log(power)])
