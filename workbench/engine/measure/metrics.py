"""The single numbers of a measurement, named once for JSON, tables, plots and limit profiles."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from workbench.core.arrays import Array
from workbench.core.wording import with_minus
from workbench.dsp.meters.levels import PERCENTS, BandLevels, Levels
from workbench.dsp.meters.prominence import Tone
from workbench.dsp.weighting import WEIGHTINGS, Weighting
from workbench.engine.measure.result import Details, decibels

_KURTOSIS_RANGE = 1e-6  # a band 60 dB under the strongest holds little but rounding


@dataclass(frozen=True)
class Metric:
    """One number. `read` takes it from the field of `Details` that `analysis` names."""

    key: str
    name: str
    unit: str
    analysis: str
    about: str
    read: Callable[[Any], float | None]
    background: str = "laf90_db"  # the metric that stands for the background under this one
    is_level: bool = False  # in dB over the reference of the channel's unit

    @property
    def heading(self) -> str:
        """The name with its unit."""
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def needs_sound(self) -> bool:
        """Whether only a calibrated sound pressure has it."""
        return self.analysis in ("loudness", "roughness")

    @property
    def number_format(self) -> str:
        """As many decimals as mean something."""
        return "z.2f" if self.unit in ("sone", "acum", "asper") else "z.1f"

    def number(self, value: float) -> str:
        """A value as a reader sees it."""
        return format(value, "g" if self.key == "events" else self.number_format)

    def show(self, value: float) -> str:
        """A value with its unit."""
        return f"{self.number(value)} {self.unit}".strip()

    def typeset(self, value: float) -> str:
        """The same, as it stands in a plot."""
        return with_minus(self.show(value))


def _level(weighting: Weighting, kind: str, about: str, read: Callable[[Levels], float]) -> Metric:
    return Metric(
        key=f"l{weighting}{kind}_db".lower(),
        name=f"L{weighting}{kind}",
        unit="dB",
        analysis="levels",
        about=f"{about}, {weighting}-weighted",
        read=lambda levels: decibels(read(levels[weighting])),
        background=f"l{weighting.lower()}f90_db",
        is_level=True,
    )


def _exceeded(percent: int) -> Callable[[Any], float]:
    return lambda result: result.exceeded[percent]


def _levels() -> Iterator[Metric]:
    for w in WEIGHTINGS:
        yield _level(w, "eq", "Equivalent continuous level", attrgetter("equivalent"))
        yield _level(w, "Fmax", "Highest Fast (125 ms) level", attrgetter("fast_max"))
        yield _level(w, "Smax", "Highest Slow (1 s) level", attrgetter("slow_max"))
        yield _level(w, "peak", "Level of the true peak", attrgetter("peak"))
        for p in PERCENTS:
            yield _level(w, f"F{p}", f"Fast level exceeded {p}% of the time", _exceeded(p))


def _sone(key: str, name: str, about: str, read: Callable[[Any], float]) -> Metric:
    return Metric(key, name, "sone", "loudness", f"{about} (ISO 532-1)", read, "n90_sone")


def _crest_db(levels: dict[Weighting, Levels]) -> float | None:
    flat = levels["Z"]
    return decibels(flat.peak / flat.equivalent) if decibels(flat.equivalent) is not None else None


def telling_kurtosis(found: BandLevels) -> Array:
    """Each band's kurtosis, or NaN where the band holds next to nothing."""
    holds = found.power > max(_KURTOSIS_RANGE * found.power.max(), 1e-20)
    return np.where(holds, found.kurtosis, np.nan)


def _at_peak_kurtosis(read: Callable[[BandLevels], Array]) -> Callable[[BandLevels], float | None]:
    def value(found: BandLevels) -> float | None:
        kurtosis = telling_kurtosis(found)
        return None if np.isnan(kurtosis).all() else float(read(found)[np.nanargmax(kurtosis)])

    return value


def _of_top_tone(name: str) -> Callable[[Collection[Tone]], float | None]:
    return lambda tones: getattr(max(tones, key=attrgetter("ratio_db"), default=None), name, None)


# fmt: off
METRICS = {metric.key: metric for metric in (
    *_levels(),
    Metric("crest_db", "Crest factor", "dB", "levels",
           "The peak over the RMS: 3 dB for a tone, about 13 for noise, more for impacts",
           _crest_db),
    Metric("slope_db_per_octave", "Slope", "dB/oct", "slope",
           "Slope of the spectral density: 0 for white noise, −3 for pink", float),
    _sone("n_max_sone", "Nmax", "Highest loudness", attrgetter("highest")),
    *(_sone(f"n{p}_sone", f"N{p}", f"Loudness exceeded {p}% of the time", _exceeded(p))
      for p in (5, 10, 50, 90)),
    _sone("n_sone", "N", "Stationary loudness, for steady sounds", attrgetter("steady.sone")),
    Metric("loudness_level_phon", "Loudness level", "phon", "loudness",
           "Stationary loudness level (ISO 532-1)", attrgetter("steady.phon"), "n90_sone"),
    Metric("sharpness_acum", "Sharpness", "acum", "loudness",
           "Sharpness of the stationary loudness (DIN 45692)",
           attrgetter("steady.sharpness_acum")),
    Metric("events", "Events", "", "events",
           "Sounds that stand out from the background. N10 barely moves for a few short ones", int),
    Metric("roughness_asper", "Roughness", "asper", "roughness",
           "Mean roughness (Daniel and Weber), for buzz", attrgetter("mean")),
    Metric("prominence_db", "Prominence", "dB", "tones",
           "Highest prominence ratio of a tone (ECMA-418-1), for squeal", _of_top_tone("ratio_db")),
    Metric("tone_hz", "Tone", "Hz", "tones",
           "Frequency of the tone with the highest prominence ratio", _of_top_tone("frequency_hz")),
    Metric("repetition_hz", "Repetition", "Hz", "envelope",
           "Rate at which a rattle repeats, from the envelope spectrum",
           attrgetter("repetition_hz")),
    Metric("kurtosis", "Band kurtosis", "", "bands",
           "Highest kurtosis of a third-octave band: 3 for noise, far more for impacts",
           _at_peak_kurtosis(attrgetter("kurtosis"))),
    Metric("kurtosis_band_hz", "Kurtosis band", "Hz", "bands",
           "The third-octave band with the highest kurtosis",
           _at_peak_kurtosis(attrgetter("bands.nominal_hz"))),
)}
# fmt: on


def read_values(details: Details, analyses: Collection[str]) -> dict[str, float | None]:
    """Every metric of these analyses."""
    results = {name: getattr(details, name) for name in analyses}
    return {
        key: None if results[metric.analysis] is None else metric.read(results[metric.analysis])
        for key, metric in METRICS.items()
        if metric.analysis in results
    }
