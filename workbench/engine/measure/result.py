"""What measuring gives. Mean squares are relative to the reference of the channel's unit."""

import math
from dataclasses import dataclass, field
from typing import Literal

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.speeds import AtSpeed
from workbench.core.units import Reference, reference
from workbench.dsp.meters.levels import BandLevels, Levels
from workbench.dsp.meters.loudness import Field, Loudness
from workbench.dsp.meters.prominence import Tone
from workbench.dsp.meters.roughness import Roughness
from workbench.dsp.weighting import Weighting

Outcome = Literal["pass", "fail", "background", "invalid"]

_SILENCE = 1e-20


def decibels(mean_square: float) -> float | None:
    """The level of a mean square. Digital silence has none."""
    return 10 * math.log10(mean_square) if mean_square > _SILENCE else None


@dataclass(frozen=True)
class EnvelopeSpectrum:
    """How deeply the sound above `low_hz` is modulated at each rate: 1 is fully."""

    frequency_hz: Array
    depth: Array
    low_hz: float
    repetition_hz: float | None


@dataclass(frozen=True)
class Details:
    """Each analysis's whole result, or None if it was not asked for or does not apply."""

    levels: dict[Weighting, Levels] | None = None
    slope: float | None = None
    loudness: Loudness | None = None
    events: int | None = None
    bands: BandLevels | None = None
    envelope: EnvelopeSpectrum | None = None
    roughness: Roughness | None = None
    tones: tuple[Tone, ...] | None = None


@dataclass(frozen=True)
class Judgement:
    """A measurement against a limit profile. `background` as an outcome means it is too high."""

    outcome: Outcome
    reason: str
    value: float | None = None
    background: float | None = None
    unit: str = ""
    channel: str = ""


@dataclass(frozen=True)
class Measurement(AtSpeed):
    """One channel of one clip. `values` has the keys of METRICS, for the analyses that were run."""

    clip: Clip
    unit: str = ""
    start_s: float = 0.0
    file_channels: int = 1
    sound_field: Field = "free"
    values: dict[str, float | None] = field(default_factory=dict)
    analysed: tuple[str, ...] = ()  # the analyses that applied and had enough sound
    # A batch keeps these for its first rows only.
    details: Details | None = field(default=None, repr=False)
    problems: tuple[str, ...] = ()  # silent, clipped, truncated, or past a method's range
    judgement: Judgement | None = None  # a profile gives none to another kind of sensor
    error: str = ""
    role: str = ""
    rate_hz: float = 0.0

    @property
    def reference(self) -> Reference:
        """What 0 dB is."""
        return reference(self.unit)

    @property
    def is_calibrated(self) -> bool:
        """Whether levels are of sound or vibration, not of a sensor's raw output."""
        return self.reference.is_calibrated

    @property
    def is_sound(self) -> bool:
        """Whether the channel is a calibrated sound pressure, and so has a loudness."""
        return self.reference.quantity == reference("Pa").quantity
