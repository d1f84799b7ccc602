"""The A, C and Z frequency weightings of IEC 61672-1."""

from typing import Literal

import numpy as np

from workbench.core.arrays import Array

Weighting = Literal["A", "C", "Z"]
WEIGHTINGS: tuple[Weighting, ...] = ("A", "C", "Z")

# Corner frequencies of the first-order sections in Annex E of the standard.
HIGH_PASS_HZ = {"A": (20.598997, 20.598997, 107.65265, 737.86223), "C": (20.598997, 20.598997)}
LOW_PASS_HZ = (12194.217, 12194.217)
UNITY_HZ = 1000.0


def weighting_power(frequency_hz: Array | float, weighting: Weighting) -> Array:
    """The factor by which a weighting multiplies power at each frequency: 1 at 1 kHz."""
    frequency_hz = np.asarray(frequency_hz, dtype=np.float64)
    if weighting == "Z":
        return np.ones_like(frequency_hz)
    return _power(frequency_hz, weighting) / _power(np.asarray(UNITY_HZ), weighting)


def weighting_db(frequency_hz: Array | float, weighting: Weighting) -> Array:
    """The weighting in dB at each frequency. A and C are minus infinity at 0 Hz."""
    with np.errstate(divide="ignore"):
        return 10 * np.log10(weighting_power(frequency_hz, weighting))


def _power(frequency_hz: Array, weighting: Weighting) -> Array:
    squared = frequency_hz**2
    power = np.ones_like(squared)
    for corner_hz in HIGH_PASS_HZ[weighting]:
        power = power * squared / (squared + corner_hz**2)
    for corner_hz in LOW_PASS_HZ:
        power = power / (1 + squared / corner_hz**2)
    return power
