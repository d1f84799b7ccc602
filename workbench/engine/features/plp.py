"""PLP and RASTA-PLP cepstra."""

from typing import Annotated, ClassVar

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.dsp.features.plp import RASTA_MEMORY_FRAMES, critical_bands, plp_cepstra, rasta
from workbench.dsp.frames import POWER_FLOOR, Frames
from workbench.engine.features.base import Feature
from workbench.engine.settings import about


class Plp(Feature, frozen=True):
    """Cepstra of an all-pole model of the loudness in critical bands."""

    prefix: ClassVar[str] = "p"

    order: Annotated[int, about("Poles of the model, and cepstra kept", 1, 24)] = 12
    energy: Annotated[bool, about("Add the zeroth cepstrum, which follows loudness")] = False

    @property
    def first(self) -> int:
        """The lowest cepstrum that is kept."""
        return 0 if self.energy else 1

    def names(self) -> list[str]:
        return [f"{self.prefix}{index}" for index in range(self.first, self.order + 1)]

    def per_frame(self, frames: Frames) -> Array:
        return np.maximum(critical_bands(frames.power, frames.rate_hz), POWER_FLOOR)

    def over_time(self, values: Array, rate_hz: float) -> Array:
        if self.order >= values.shape[1]:
            raise InputError(
                f"At {rate_hz:g} Hz there are {values.shape[1]} critical bands, too few for PLP "
                f"of order {self.order}. Lower the order to {values.shape[1] - 1}."
            )
        return plp_cepstra(values, rate_hz, self.order)[:, self.first :]


class RastaPlp(Plp, frozen=True):
    """PLP after each band is band-passed over time, which removes a fixed channel."""

    prefix: ClassVar[str] = "r"

    pole: Annotated[float, about("Pole of the RASTA filter", 0, 0.999)] = 0.98

    is_framewise: ClassVar[bool] = False  # its filter carries one sound into the next

    def filtered(self, values: Array) -> Array:
        """The natural logs of critical-band powers [frames, bands], after the RASTA filter."""
        log_bands = np.log(values)
        # Starting from the clip's mean spares a short clip the filter's start-up transient.
        before = np.tile(log_bands.mean(axis=0), (RASTA_MEMORY_FRAMES, 1))
        return rasta(log_bands, before, self.pole)

    def over_time(self, values: Array, rate_hz: float) -> Array:
        return super().over_time(np.exp(self.filtered(values)), rate_hz)
