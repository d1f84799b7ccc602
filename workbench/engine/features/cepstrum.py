"""The vehicle paper's cepstrum: the DCT of the log power spectrum, with no mel bank."""

from typing import Annotated

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.dsp.features.cepstra import cepstra
from workbench.dsp.frames import Frames
from workbench.engine.features.base import Feature
from workbench.engine.settings import about


class Cepstrum(Feature, frozen=True):
    """Coefficients from the zeroth on. The zeroth follows the gain."""

    coefficients: Annotated[int, about("Coefficients kept, counting the zeroth", 1, 128)] = 9

    def names(self) -> list[str]:
        return [f"q{index}" for index in range(self.coefficients)]

    def per_frame(self, frames: Frames) -> Array:
        # Unpadded: the number of bins sets the zeroth coefficient's size, and so CORR's scores.
        power = np.abs(np.fft.rfft(frames.windowed)) ** 2
        if self.coefficients > power.shape[1]:
            raise InputError(
                f"Frames this short have only {power.shape[1]} cepstral coefficients. "
                "Keep fewer, or raise audio.frame_ms."
            )
        return cepstra(power, self.coefficients)
