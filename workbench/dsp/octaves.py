"""The octave and third-octave bands of IEC 61260-1, in base ten."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from workbench.core.arrays import Array

# What the ten third-octave bands of a decade are called.
_NOMINAL = np.array([100, 125, 160, 200, 250, 315, 400, 500, 630, 800])


@dataclass(frozen=True)
class OctaveBands:
    """Adjacent bands. `edges_hz` has one entry more than the exact `centres_hz`."""

    centres_hz: Array
    nominal_hz: Array
    edges_hz: Array

    @property
    def names(self) -> list[str]:
        """The nominal centres as a meter prints them: 31.5, 630, 1.25k."""
        return [f"{hz / 1000:g}k" if hz >= 1000 else f"{hz:g}" for hz in self.nominal_hz]


def octave_bands(low_hz: float, high_hz: float, per_octave: Literal[1, 3] = 3) -> OctaveBands:
    """The bands from the one that holds `low_hz` to the last that ends at or below `high_hz`."""
    step = 3 // per_octave  # in tenths of a decade, counted from 1 Hz
    first = round(10 * np.log10(low_hz) / step)
    last = int(np.floor(10 * np.log10(high_hz) / step - 0.5 + 1e-9))
    numbers = np.arange(first, last + 1) * step
    return OctaveBands(
        centres_hz=10 ** (numbers / 10),
        nominal_hz=np.round(_NOMINAL[numbers % 10] * 10.0 ** (numbers // 10 - 2), 6),
        edges_hz=10 ** ((first + np.arange(len(numbers) + 1) - 0.5) * step / 10),
    )


def band_powers(frequency_hz: Array, density: Array, edges_hz: Array) -> Array:
    """The power between adjacent edges, [..., bands], of an evenly spaced density [..., bins].

    A bin that straddles an edge is shared between the two bands.
    """
    half_hz = (frequency_hz[1] - frequency_hz[0]) / 2
    top_hz = np.minimum(frequency_hz[:, None] + half_hz, edges_hz[1:])
    bottom_hz = np.maximum(frequency_hz[:, None] - half_hz, edges_hz[:-1])
    return density @ np.maximum(top_hz - bottom_hz, 0)
