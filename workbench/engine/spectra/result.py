"""What the spectra of recordings are made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.wording import listed
from workbench.dsp.octaves import OctaveBands, octave_bands
from workbench.dsp.spectrum import (
    CELL_CENTRES_HZ,
    CELL_EDGES_HZ,
    CELLS_A_DECADE,
    Slope,
    decibels,
    fit_slope,
    usual_slope_band_hz,
)
from workbench.dsp.weighting import Weighting, weighting_power
from workbench.dsp.windows import HANN, Windowing
from workbench.engine.spectra.sensors import aligned
from workbench.project.model_file import ModelSensor
from workbench.project.result import Result

Band = tuple[float, float]

EQUALISED_UNIT = "dB re total"
LEAST_CHANGE_DB = 3.0
MOST_SPECTROGRAMS = 24  # rows of an overview
# A band centred on a lower bin is about two bins wide or less, and leaks into its neighbours.
LOWEST_BAND_BINS = {3: 10, 1: 6}


@dataclass(frozen=True, eq=False)
class History:
    """One recording's density over time, [columns, cells], in twelfth-octave cells."""

    clip: Clip
    start_s: float
    step_s: float
    cells: Array  # NaN in digital silence

    @property
    def edges_s(self) -> Array:
        return self.start_s + self.step_s * np.arange(len(self.cells) + 1)


@dataclass(frozen=True, eq=False)
class MeanSpectrum:
    """One sensor's density in a recording, or its mean in dB over several, as high as all reach.

    The deviation is across the recordings, or across the segments of a single one.
    """

    name: str
    group: str  # the name, without the sensor and unit that are added when a group has several
    sensor: ModelSensor
    unit: str  # of a level: the densities are per hertz
    clips: Sequence[Clip]
    rate_hz: float  # the lowest among the clips
    frequency_hz: Array
    density_db: Array
    middle_db: Array  # the mean of the levels whose deviation is given
    deviation_db: Array
    cells_db: Array  # [clips, cells], each clip's density in twelfth-octave cells
    durations_s: Array
    totals_db: dict[str, float]  # by weighting, the mean of the clips' overall levels
    gains_db: Array  # what was added to each clip's 10 log10 of power to give these levels
    history: History | None = None  # of the typical recording, sharp in time
    fine_history: History | None = None  # the same at the curve's resolution, for its slope
    channels: tuple[str, ...] = ()  # those used in files that have several, the commonest first
    windowing: Windowing = HANN

    @property
    def resolution_hz(self) -> float:
        return float(self.frequency_hz[1] - self.frequency_hz[0])

    @cached_property
    def mean_cells_db(self) -> Array:
        return np.asarray(self.cells_db.mean(axis=0, dtype=np.float64))

    @cached_property
    def typical(self) -> int:
        """The index of the recording nearest the mean."""
        return int(np.nansum((self.cells_db - self.mean_cells_db) ** 2, axis=1).argmin())

    def slopes(self, band_hz: Band) -> Slope:
        """A fit for each recording."""
        return fit_slope(self.cells_db, band_hz)

    def slope(self, band_hz: Band) -> Slope:
        """The fit to the mean, whose slope is also the mean of the recordings' slopes."""
        return fit_slope(self.mean_cells_db, band_hz)

    def bands(self, per_octave: int = 3) -> OctaveBands:
        """The standard bands that the resolution and the rate can measure."""
        if per_octave not in (1, 3):
            raise InputError(f"There are no bands of 1/{per_octave} octave here. Choose 1 or 3.")
        top_hz = CELL_EDGES_HZ[1:][np.isfinite(self.cells_db[0])].max(initial=1)
        lowest_hz = max(LOWEST_BAND_BINS[per_octave] * self.resolution_hz, 2.0)
        return octave_bands(lowest_hz, max(top_hz, lowest_hz), 3 if per_octave == 3 else 1)

    def band_levels_db(self, bands: OctaveBands, weighting: Weighting = "Z") -> Array:
        """Each recording's level in each band, [clips, bands]."""
        density = 10 ** (self.cells_db / 10) * weighting_power(CELL_CENTRES_HZ, weighting)
        return decibels(power_between(density, bands.edges_hz))


@dataclass(frozen=True, eq=False)
class Spectra(Result):
    """Curves to overlay, and a message for each recording that had to be left out."""

    curves: Sequence[MeanSpectrum]
    errors: Sequence[str] = ()

    @cached_property
    def by_sensor(self) -> dict[str, list[MeanSpectrum]]:
        """The curves that may be compared, under the name of the sensor that they share."""
        groups: dict[str, dict[ModelSensor, None]] = {}
        for curve in self.curves:
            groups.setdefault(curve.group, {})[curve.sensor] = None
        layouts = [tuple(each) for each in groups.values()]
        places = {
            (group, sensor): place
            for group, layout, found in zip(groups, layouts, aligned(layouts), strict=True)
            for sensor, place in zip(layout, found, strict=True)
        }
        alike: dict[int, list[MeanSpectrum]] = {}
        for curve in self.curves:
            alike.setdefault(places[curve.group, curve.sensor], []).append(curve)
        named: dict[str, list[MeanSpectrum]] = {}
        for curves in alike.values():
            # A real name says more than a number.
            name = max((each.sensor for each in curves), key=lambda s: s.title != s.name).name
            while name in named:
                name = f"{name} ({curves[0].sensor.role or curves[0].sensor.number})"
            named[name] = curves
        return named

    @property
    def channel_note(self) -> str:
        """Which channels the curves are of, or "" if no file has several or each curve says so."""
        used = {curve.name: listed(curve.channels) for curve in self.curves if curve.channels}
        if not used or len(self.by_sensor) > 1:
            return ""
        if len(distinct := set(used.values())) == 1:
            return f"Measured on {distinct.pop()}."
        parts = [f"{name}: {each}" for name, each in used.items()]
        shown = parts if len(parts) <= 6 else [*parts[:6], "…"]
        return f"The channels differ ({'; '.join(shown)})."

    @property
    def has_histories(self) -> bool:
        """Whether there is all that slope over time and the overview draw."""
        drawn = self.curves[:MOST_SPECTROGRAMS]
        return all(c.fine_history for c in self.curves) and all(c.history for c in drawn)

    def slope_band_hz(self, band_hz: Band | None = None) -> Band:
        """The band asked for, or the usual one, cut to what every curve holds."""
        rate_hz = min(curve.rate_hz for curve in self.curves)
        low_hz, high_hz = band_hz or usual_slope_band_hz(rate_hz)
        return low_hz, min(high_hz, rate_hz / 2)


@dataclass(frozen=True)
class Change:
    """Neighbouring bands that differ in the same direction, named by their nominal centres."""

    band_hz: Band  # the outer edges
    nominal_hz: Band
    most_db: float
    most_hz: float


@dataclass(frozen=True, eq=False)
class Timing:
    """When one side's recording is the louder, in one band. No spans means throughout."""

    band_hz: Band
    louder: int  # 0 for the reference, 1 for the other
    histories: tuple[History, History]
    levels_db: tuple[Array, Array]  # over each history's columns
    spans_s: Sequence[tuple[float, float]]
    rise_db: float


@dataclass(frozen=True, eq=False)
class Difference(Result):
    """How one spectrum differs from a reference, in third-octave bands.

    With several sensors, it is that of the one that changed most, and `sensors` has them all.
    """

    reference: MeanSpectrum
    other: MeanSpectrum
    bands: OctaveBands
    difference_db: Array  # the other's level minus the reference's
    margin_db: Array  # half of the 99% interval
    changes: Sequence[Change]  # the largest first
    timing: Timing | None
    sentence: str  # of all the sensors
    errors: Sequence[str] = ()
    sensor: str = ""
    several: Sequence["Difference"] = ()

    @property
    def sensors(self) -> Sequence["Difference"]:
        """The difference on each sensor that both sides have."""
        return self.several or [self]

    @property
    def sides(self) -> tuple[MeanSpectrum, MeanSpectrum]:
        """The reference, then the other."""
        return self.reference, self.other

    @property
    def rise_db(self) -> float:
        """How far the louder side stands out at its most."""
        return self.timing.rise_db if self.timing else 0.0


def power_between(cells: Array, edges_hz: Array) -> Array:
    """The power between adjacent standard band edges, from densities [..., cells]."""
    at = np.round(CELLS_A_DECADE * np.log10(edges_hz)).astype(int)
    return np.add.reduceat(cells * np.diff(CELL_EDGES_HZ), at, axis=-1)[..., :-1]
