"""How bad a fault is, and the order of a list of faults."""

from collections.abc import Sequence

import numpy as np

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.units import reference
from workbench.engine.clips.channels import leading
from workbench.engine.faults import bands
from workbench.engine.faults.result import KINDS, MOST_EXAMPLES, Drive, Fault, Occurrence, Severity

SHORTEST_S = 0.2  # the ear gathers a sound over about this long
UNRATED = 5.5
RULE = (
    "Faults are ranked by their level over the background, with 3 dB more for each doubling of "
    f"their share of the time. An event counts for at least {SHORTEST_S:g} s. A rating comes "
    "first: faults rated 1 to 5 stand above the unrated ones, and those rated 6 to 10 below. "
    "Faults that no microphone hears follow those that one does."
)


def best_sensor(occurrences: Sequence[Occurrence], sensors: Sequence[Channel]) -> Channel:
    """The microphone where it is loudest, or if none hears it, the sensor where it is clearest."""
    power, under = bands.spectra(occurrences, sensors)
    usual, road = bands.typical(power, under), bands.typical(under, under)
    weights = bands.weights_of(sensors)
    margins_db = bands.margins_db(usual, road, weights)
    hears = (margins_db >= -3) | (margins_db == margins_db.max())
    rivals = leading([each for each, it in zip(sensors, hears, strict=True) if it])
    is_comparable = len({each.unit for each in rivals}) == 1
    levels = (usual * weights * bands.clear(usual, road)).sum(axis=1)
    sizes = levels if is_comparable and levels.any() else margins_db
    return max(rivals, key=lambda each: sizes[sensors.index(each)])


def levels_db(occurrence: Occurrence, sensor: Channel) -> Array:
    """[pieces] its level at a sensor. NaN if its drive lacks that one, or it was lost there."""
    peaks = bands.on_sensors(occurrence.peaks, occurrence.drive, [sensor], 1)[:, 0]
    return np.where(peaks > 0, bands.decibels(peaks) + reference(sensor.unit).offset_db, np.nan)


def margins_db(occurrences: Sequence[Occurrence], sensor: Channel) -> Array:
    """[events] by how much each stands out at a sensor."""
    power, under = bands.spectra(occurrences, [sensor])
    return bands.margins_db(power, under, bands.weights_of([sensor]))[:, 0]


def severity_of(
    occurrences: Sequence[Occurrence], drives: Sequence[Drive], sensor: Channel
) -> Severity | None:
    """None if the sensor has no level for any of its events."""
    levels = [levels_db(each, sensor) for each in occurrences]
    level_db = np.concatenate(levels)
    if not (known := np.isfinite(level_db)).any():
        return None
    under = (bands.spectra(occurrences, [sensor])[1] * bands.weights_of([sensor])).sum(axis=(1, 2))
    road_db = bands.decibels(under).repeat([len(each) for each in levels])
    road_db += reference(sensor.unit).offset_db
    median_db = float(np.median(level_db[known]))
    excess_db = min(float(np.median((level_db - road_db)[known])), 96.0)
    lengths_s = np.array([each.event.end_s - each.event.start_s for each in occurrences])
    total_s = sum(each.duration_s for each in drives)
    sones = [each.loudness_sone for each in occurrences if each.loudness_sone is not None]
    share = min(np.maximum(lengths_s, SHORTEST_S).sum() / total_s, 1)
    return Severity(
        level_db=median_db,
        background_db=median_db - excess_db,
        unit=sensor.unit,
        is_weighted=sensor.role == "microphone",
        loudness_sone=float(np.median(sones)) if sones and hears_pascals(sensor) else None,
        share=min(float(lengths_s.sum() / total_s), 1.0),
        per_minute=60 * len(occurrences) / total_s,
        score_db=excess_db + float(10 * np.log10(share)),
    )


def hears_pascals(sensor: Channel) -> bool:
    return sensor.role == "microphone" and sensor.unit == "Pa"


def clearest(occurrences: Sequence[Occurrence], margins: Array) -> tuple[Occurrence, ...]:
    """Those that stand out most, with no talk. Those that talk cuts short come last."""
    order = sorted(
        (each.shareable != each.event.clip, -margin, row)
        for row, (each, margin) in enumerate(zip(occurrences, margins.tolist(), strict=True))
        if each.shareable
    )
    return tuple(occurrences[row] for *_, row in order[:MOST_EXAMPLES])


def rank(fault: Fault) -> tuple[float, ...]:
    """A key that puts the worst fault first, and what is set apart last."""
    bad = fault.severity
    measured = (not bad.is_weighted, -bad.score_db) if bad else (2, 0)
    return KINDS.index(fault.kind), fault.rating or UNRATED, *measured
