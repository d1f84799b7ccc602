"""Spectral information entropy."""

from typing import Annotated

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.dsp.features.cues import band_entropies
from workbench.dsp.frames import Frames
from workbench.engine.features.base import Feature
from workbench.engine.settings import about


class Entropy(Feature, frozen=True):
    """How evenly power is spread within each of several bands. Gain does not change it."""

    bands: Annotated[int, about("Bands of equal width", 1, 32)] = 4

    def names(self) -> list[str]:
        return [f"H{index + 1}" for index in range(self.bands)]

    def per_frame(self, frames: Frames) -> Array:
        if 4 * self.bands > frames.fft_size:
            raise InputError(
                f"Frames this short cannot fill {self.bands} entropy bands. "
                "Raise audio.frame_ms, or lower features.entropy.bands."
            )
        return band_entropies(frames.power, self.bands)
