"""Which bands differ between two spectra, by how much, and when."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.wording import listed
from workbench.dsp.frames import usable_band_hz
from workbench.dsp.octaves import OctaveBands, octave_bands
from workbench.dsp.series import running_median, runs
from workbench.dsp.spectrum import decibels
from workbench.engine.spectra.history import HISTORY_RESOLUTION_HZ, Take, histories
from workbench.engine.spectra.result import (
    LEAST_CHANGE_DB,
    LOWEST_BAND_BINS,
    Band,
    Change,
    Difference,
    History,
    MeanSpectrum,
    Spectra,
    Timing,
    power_between,
)
from workbench.engine.spectra.wording import JOIN_S, headline, sentence

LEAST_BURST_DB = 8.0  # over the other side's highest moment
CONFIDENCE = 0.99
EMPTY_BAND_DB = 90.0  # this far below the loudest band lies only rounding noise
_COMPARED_TAKES = 8
_LEAST_GROUPS = 3  # of two, the interval would be 64 standard errors wide


def compare(
    reference: Sequence[MeanSpectrum], other: Sequence[MeanSpectrum], progress: Progress = SILENT
) -> Difference:
    """How two groups' curves differ, on each sensor that both have.

    A band differs when it does so by 3 dB or more and by more than its 99% interval.
    """
    pairs, left_out = _pairs(reference, other)
    sensors = _timed([_on_average(*pair) for pair in pairs.items()], progress)
    sensors = [replace(each, sentence=sentence(each)) for each in sensors]
    if len(sensors) == 1:
        found = sensors[0]
        named = len(reference) > 1 or len(other) > 1
        said = found.sentence
        notes = [f"Measured on {found.sensor}." if named else Spectra(found.sides).channel_note]
    else:
        found = replace(max(sensors, key=_size), several=sensors)
        said, notes = headline(sensors), []
    notes += [f"Not compared: {listed(left_out)}."] if left_out else []
    return replace(found, sentence=" ".join(filter(None, [said, *notes])))


def _pairs(
    reference: Sequence[MeanSpectrum], other: Sequence[MeanSpectrum]
) -> tuple[dict[str, list[MeanSpectrum]], list[str]]:
    """Both sides of each sensor that can be compared, and each other sensor with the cause."""
    names = reference[0].group, other[0].group
    if names[0] == names[1]:
        raise InputError(f"Both sides are called {names[0]}. Give them different names.")
    pairs, left_out, refusal = {}, [], ""
    for sensor, curves in Spectra([*reference, *other]).by_sensor.items():
        units = [[each.unit for each in curves if each.group == name] for name in names]
        if not all(units):
            left_out.append(f"{sensor} (only in {curves[0].group})")
        elif len(curves) == 2 and units[0] == units[1]:
            pairs[sensor] = curves
        else:
            left_out.append(f"{sensor} (in different units)")
            refusal = _unlike_units(names, units)
    if pairs:
        return pairs, left_out
    first, second = (
        listed([f"{each.sensor.name} ({each.sensor.role or each.unit})" for each in side])
        for side in (reference, other)
    )
    raise InputError(
        refusal
        or f"{names[0]} has {first} and {names[1]} has {second}, so no sensor is in both. "
        "Give the sensors the same names and roles in a set-up, or choose a channel of each."
    )


def _unlike_units(names: Sequence[str], units: Sequence[Sequence[str]]) -> str:
    for name, own in zip(names, units, strict=True):
        if len(own) > 1:
            return f"{name} mixes {' and '.join(own)}. Calibrate all of it, or equalise the levels."
    return (
        f"{names[0]} is in {units[0][0]} and {names[1]} is in {units[1][0]}, so "
        "their levels cannot be compared. Calibrate both, or equalise the levels."
    )


def _on_average(sensor: str, sides: Sequence[MeanSpectrum]) -> Difference:
    bands = _shared_bands(sides)
    levels = [side.band_levels_db(bands) for side in sides]
    means = np.array([each.mean(axis=0) for each in levels])
    difference_db, margin_db = means[1] - means[0], _margins_db(sides, levels, bands)
    differs = np.abs(difference_db) >= np.maximum(margin_db, LEAST_CHANGE_DB)
    differs &= means.max(axis=0) > means.max() - EMPTY_BAND_DB
    changes = _changes(bands, difference_db, differs)
    return Difference(
        sides[0], sides[1], bands, difference_db, margin_db, changes, None, "", sensor=sensor
    )


def _size(found: Difference) -> tuple[float, float]:
    return abs(found.changes[0].most_db) if found.changes else 0.0, found.rise_db


def _timed(sensors: Sequence[Difference], progress: Progress) -> list[Difference]:
    """Each with the course of its largest change, or else with any brief sound."""
    wanted: dict[float, list[Take]] = defaultdict(list)
    for each in sensors:
        wanted[_resolution_hz(each)] += [t for side in each.sides for t in _followed(each, side)]
    made = {
        take: found
        for (resolution_hz, takes), part in progress.shares(wanted.items())
        for take, found in zip(takes, histories(takes, resolution_hz, True, part), strict=True)
    }
    timed = []
    for each in sensors:
        found = [[made[take] for take in _followed(each, side)] for side in each.sides]
        if each.changes:
            timing = _when(found[0][0], found[1][0], each.changes[0])
        else:
            timing = _burst(found, each.bands)
        timed.append(replace(each, timing=timing))
    return timed


def _followed(found: Difference, side: MeanSpectrum) -> list[Take]:
    """The typical recording, and for a brief sound some others too."""
    chosen = [*dict.fromkeys([side.typical, *range(len(side.clips))])]
    return [(side, index) for index in chosen[: 1 if found.changes else _COMPARED_TAKES]]


def _resolution_hz(found: Difference) -> float:
    lowest_hz = _octave_hz(found.changes[0])[0] if found.changes else np.inf
    return min(HISTORY_RESOLUTION_HZ, lowest_hz / 6)


def _shared_bands(sides: Sequence[MeanSpectrum]) -> OctaveBands:
    low_rate_hz, high_rate_hz = sorted(side.rate_hz for side in sides)
    # Near its limit, the slower recording shows its converter's filter and not the sound.
    top_hz = usable_band_hz(low_rate_hz) if low_rate_hz < high_rate_hz else np.inf
    bands = min((side.bands() for side in sides), key=lambda each: len(each.centres_hz))
    if not len(bands.centres_hz):
        raise InputError("The resolution is too coarse for any band. Choose a finer one.")
    return octave_bands(bands.centres_hz[0], min(top_hz, bands.edges_hz[-1]))


def _margins_db(
    sides: Sequence[MeanSpectrum], levels: Sequence[Array], bands: OctaveBands
) -> Array:
    """Welch's t interval over recordings. No level is surer than one of noise of its length."""
    from scipy.special import stdtrit

    levels = [_independent(*pair) for pair in zip(sides, levels, strict=True)]
    counts = np.array([[len(each)] for each in levels])
    widths_hz = np.diff(bands.edges_hz)
    used_s = [side.durations_s.mean() * side.windowing.used_share for side in sides]
    least = (10 / np.log(10)) ** 2 / np.outer(used_s, widths_hz)
    variances = np.array([each.var(axis=0, ddof=int(len(each) > 1)) for each in levels])
    degrees: Array | int = counts.max() - 1 or 1000
    if counts.min() == 1:  # the single recording may stray as far as the others do
        variances[:] = variances.max(axis=0)
    variances = np.maximum(variances, least) / counts
    if counts.min() > 1:
        degrees = variances.sum(axis=0) ** 2 / (variances**2 / (counts - 1)).sum(axis=0)
    return np.asarray(stdtrit(degrees, (1 + CONFIDENCE) / 2) * np.sqrt(variances.sum(axis=0)))


def _independent(side: MeanSpectrum, levels_db: Array) -> Array:
    """The mean levels of each group or file, whose clips vary less than takes do."""
    _, at = np.unique([clip.group or str(clip.path) for clip in side.clips], return_inverse=True)
    if at.max() + 1 < _LEAST_GROUPS:
        return levels_db
    return np.array([levels_db[at == group].mean(axis=0) for group in range(at.max() + 1)])


def _changes(bands: OctaveBands, difference_db: Array, differs: Array) -> list[Change]:
    changes = []
    directions = np.sign(difference_db) * differs
    for direction, indices in groupby(range(len(differs)), directions.__getitem__):
        run = list(indices)
        if direction:
            most = run[int(np.abs(difference_db[run]).argmax())]
            edges_hz = float(bands.edges_hz[run[0]]), float(bands.edges_hz[run[-1] + 1])
            nominal_hz = float(bands.nominal_hz[run[0]]), float(bands.nominal_hz[run[-1]])
            changes.append(
                Change(
                    edges_hz, nominal_hz, float(difference_db[most]), float(bands.nominal_hz[most])
                )
            )
    return sorted(changes, key=lambda change: -abs(change.most_db))


def _level_db(found: History, band_hz: Band) -> Array:
    return decibels(power_between(found.cells, np.array(band_hz))[:, 0])


def _octave_hz(change: Change) -> Band:
    edges_hz = octave_bands(change.most_hz / 1.26, change.most_hz * 1.45).edges_hz
    return max(edges_hz[0], change.band_hz[0]), min(edges_hz[-1], change.band_hz[1])


def _when(first: History, second: History, change: Change) -> Timing | None:
    """Follow the octave round the largest change through each side's typical recording."""
    band_hz = _octave_hz(change)
    levels = _level_db(first, band_hz), _level_db(second, band_hz)
    louder = int(change.most_db > 0)
    if any(np.isnan(each).all() for each in levels):
        return None
    rise_db = levels[louder] - np.nanmedian(levels[1 - louder])
    smoothed = running_median(rise_db[np.isfinite(rise_db)], 7, "edge")
    highest_db = float(np.nanmax(rise_db))
    spans: list[tuple[float, float]] = []
    if np.percentile(smoothed, 10) < abs(change.most_db) / 3:
        if highest_db < LEAST_CHANGE_DB:
            return None
        found = second if louder else first
        spans = _spans_s(found, rise_db >= min(highest_db / 2, 10))
        if sum(end - start for start, end in spans) > 0.85 * np.ptp(found.edges_s):
            spans = []
    return Timing(band_hz, louder, (first, second), levels, spans, highest_db)


def _burst(sides: Sequence[Sequence[History]], bands: OctaveBands) -> Timing | None:
    """A sound too brief to move the mean, that no compared recording of the other side has."""
    edges_hz = bands.edges_hz[bands.edges_hz > 0.85 * LOWEST_BAND_BINS[3] * HISTORY_RESOLUTION_HZ]
    if len(edges_hz) < 2:
        return None
    pair = sides[0][0], sides[1][0]
    highest = [
        [np.fmax.reduce(decibels(power_between(each.cells, edges_hz))) for each in side]
        for side in sides
    ]
    ceilings = [np.fmax.reduce(each) for each in highest]
    # With several recordings a side, the burst must be in most of them.
    rises = np.nan_to_num([np.median(highest[at], axis=0) - ceilings[1 - at] for at in (0, 1)])
    louder, band = map(int, np.unravel_index(rises.argmax(), rises.shape))
    band_hz = float(edges_hz[band]), float(edges_hz[band + 1])
    levels = _level_db(pair[0], band_hz), _level_db(pair[1], band_hz)
    rise_db = levels[louder] - ceilings[1 - louder][band]
    spans = _spans_s(pair[louder], rise_db >= LEAST_BURST_DB / 2)
    if rises.max() < LEAST_BURST_DB or not spans:
        return None
    return Timing(band_hz, louder, pair, levels, spans, float(np.nanmax(rise_db)))


def _spans_s(found: History, active: Array) -> list[tuple[float, float]]:
    spans: list[tuple[float, float]] = []
    for start_s, end_s in found.edges_s[runs(active)].tolist():
        if spans and start_s - spans[-1][1] < JOIN_S:
            start_s = spans.pop()[0]
        spans.append((start_s, end_s))
    return spans
