"""The prominence ratio of ECMA-418-1: a tone's critical band over the two beside it."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.octaves import band_powers
from workbench.dsp.series import local_peaks

LOWEST_HZ, HIGHEST_HZ = 89.1, 11200.0
_LINE_OVER_FLOOR = 10.0  # in power, over the median of the tone's critical band


@dataclass(frozen=True)
class Tone:
    """A spectral line and its prominence ratio."""

    frequency_hz: float
    ratio_db: float

    @property
    def prominent(self) -> bool:
        """Whether the standard calls it prominent."""
        return bool(self.ratio_db >= criterion_db(self.frequency_hz))


def criterion_db(frequency_hz: Array | float) -> Array:
    """The ratio from which a tone is prominent."""
    return 9 + 10 * np.log10(1000 / np.minimum(frequency_hz, 1000))


def critical_band_hz(tone_hz: float) -> tuple[float, float]:
    """The edges of the critical band that is centred on a tone."""
    width = 25 + 75 * (1 + 1.4 * (tone_hz / 1000) ** 2) ** 0.69
    middle = tone_hz if tone_hz <= 500 else np.hypot(tone_hz, width / 2)
    return middle - width / 2, middle + width / 2


def prominence_ratio_db(frequency_hz: Array, density: Array, tone_hz: float) -> float:
    """The ratio at one frequency of a power spectral density."""
    edges_hz = _edges_hz(tone_hz)
    lower, middle, upper = band_powers(frequency_hz, density, edges_hz)
    if tone_hz <= 171.4:  # the lower band is cut off at 20 Hz, and scaled up to 100 Hz
        lower *= 100 / (edges_hz[1] - edges_hz[0])
    return float(10 * np.log10(2 * middle / (lower + upper)))


def find_tones(frequency_hz: Array, density: Array) -> tuple[Tone, ...]:
    """Each line that is the highest in its critical band and has a ratio above 0 dB."""
    density = np.maximum(density, density.max() * 1e-20)
    tones = []
    for peak in local_peaks(density):
        tone_hz = float(frequency_hz[peak])
        if not LOWEST_HZ <= tone_hz <= HIGHEST_HZ:
            continue
        band = density[slice(*np.searchsorted(frequency_hz, critical_band_hz(tone_hz)))]
        if (
            density[peak] == band.max()
            and density[peak] > _LINE_OVER_FLOOR * np.median(band)
            and _edges_hz(tone_hz)[-1] <= frequency_hz[-1]
        ):
            tones.append(Tone(tone_hz, prominence_ratio_db(frequency_hz, density, tone_hz)))
    return tuple(tone for tone in tones if tone.ratio_db > 0)


def _edges_hz(tone_hz: float) -> Array:
    """The four edges of the lower, middle and upper bands."""
    if tone_hz > 1600:
        lowest, highest = (-8.2e-6, 0.806, 6.8), (2.16e-5, 1.215, 3.3)
    else:
        lowest, highest = (-6.9e-5, 1.001, -149.5), (7.7e-5, 1.035, 149.5)
    low_hz = np.polyval(lowest, tone_hz) if tone_hz > 171.4 else 20.0
    return np.array([low_hz, *critical_band_hz(tone_hz), np.polyval(highest, tone_hz)])
