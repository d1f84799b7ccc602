"""Linear prediction coefficients, and their cepstra."""

from typing import Annotated

from workbench.core.arrays import Array
from workbench.dsp.features.lpc import all_pole_cepstra, autocorrelation, levinson
from workbench.dsp.frames import Frames
from workbench.engine.features.base import Feature
from workbench.engine.settings import about


class Lpc(Feature, frozen=True):
    """An all-pole model of each frame. Gain does not change it."""

    order: Annotated[int, about("Past samples that predict each sample", 1, 64)] = 16
    cepstral: Annotated[bool, about("Give the model's cepstra, not its coefficients")] = False

    def names(self) -> list[str]:
        return [f"{'lc' if self.cepstral else 'a'}{index + 1}" for index in range(self.order)]

    def per_frame(self, frames: Frames) -> Array:
        predictors, error = levinson(autocorrelation(frames.windowed, self.order))
        return all_pole_cepstra(predictors, error)[:, 1:] if self.cepstral else predictors
