"""Which bands differ between two spectra, by how much, and when."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.wording import joined
from workbench.dsp.frames import usable_band_hz
from workbench.dsp.octaves import OctaveBands, octave_bands
from workbench.dsp.series import running_median, runs
from workbench.dsp.spectrum import decibels
from workbench.engine.spectra.job import HISTORY_RESOLUTION_HZ, history, mean_spectra
from workbench.engine.spectra.result import (
    EQUALISED_UNIT,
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

LEAST_CHANGE_DB = 3.0
LEAST_BURST_DB = 8.0  # over the other side's highest moment
CONFIDENCE = 0.99
EMPTY_BAND_DB = 90.0  # this far below the loudest band lies only rounding noise
JOIN_S = 0.25
_COMPARED_TAKES = 8
_LISTED = 3


def compare(
    reference: MeanSpectrum, other: MeanSpectrum, progress: Progress = SILENT
) -> Difference:
    """A band differs when it does so by 3 dB or more and by more than its 99% interval."""
    if reference.unit != other.unit:
        raise InputError(
            f"{reference.name} is in {reference.unit} and {other.name} is in {other.unit}, so "
            "their levels cannot be compared. Calibrate both, or equalise the levels."
        )
    sides = _on_one_channel((reference, other), progress)
    bands = _shared_bands(sides)
    levels = [side.band_levels_db(bands) for side in sides]
    means = np.array([each.mean(axis=0) for each in levels])
    difference_db, margin_db = means[1] - means[0], _margins_db(sides, levels, bands)
    differs = np.abs(difference_db) >= np.maximum(margin_db, LEAST_CHANGE_DB)
    differs &= means.max(axis=0) > means.max() - EMPTY_BAND_DB
    changes = _changes(bands, difference_db, differs)
    timing = _when(sides, changes[0], progress) if changes else _burst(sides, bands, progress)
    sentence = _sentence(sides, changes, timing, len(bands.centres_hz) == differs.sum())
    sentence = f"{sentence} {Spectra(sides).channel_note}".strip()
    return Difference(*sides, bands, difference_db, margin_db, changes, timing, sentence)


def _on_one_channel(
    sides: tuple[MeanSpectrum, MeanSpectrum], progress: Progress
) -> tuple[MeanSpectrum, MeanSpectrum]:
    """Both sides on the louder one's channel, lest the difference be that of two microphones."""
    used = {name for side in sides for name in side.channels}
    if len(used) < 2 or any(not s.channels or any(c.channel for c in s.clips) for s in sides):
        return sides
    louder = max(sides, key=lambda side: side.totals_db["A"])
    groups = {
        str(place): [replace(clip, channel=louder.channels[0]) for clip in side.clips]
        for place, side in enumerate(sides)
    }
    settings = round(louder.resolution_hz, 6), louder.unit == EQUALISED_UNIT
    again = mean_spectra(groups, *settings, progress.quiet())
    if again.errors or [curve.unit for curve in again.curves] != [louder.unit] * 2:
        return sides
    first, second = (
        replace(curve, name=side.name, group=side.group)
        for curve, side in zip(again.curves, sides, strict=True)
    )
    return first, second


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

    counts = np.array([[len(each)] for each in levels])
    widths_hz = np.diff(bands.edges_hz)
    least = np.array([(10 / np.log(10)) ** 2 / (widths_hz * s.durations_s.mean()) for s in sides])
    variances = np.array([each.var(axis=0, ddof=int(len(each) > 1)) for each in levels])
    degrees: Array | int = counts.max() - 1 or 1000
    if counts.min() == 1:  # the single recording may stray as far as the others do
        variances[:] = variances.max(axis=0)
    variances = np.maximum(variances, least) / counts
    if counts.min() > 1:
        degrees = variances.sum(axis=0) ** 2 / (variances**2 / (counts - 1)).sum(axis=0)
    return np.asarray(stdtrit(degrees, (1 + CONFIDENCE) / 2) * np.sqrt(variances.sum(axis=0)))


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


def _when(sides: Sequence[MeanSpectrum], change: Change, progress: Progress) -> Timing | None:
    """Follow the octave round the largest change through each side's typical recording."""
    edges_hz = octave_bands(change.most_hz / 1.26, change.most_hz * 1.45).edges_hz
    band_hz = max(edges_hz[0], change.band_hz[0]), min(edges_hz[-1], change.band_hz[1])
    resolution_hz = min(HISTORY_RESOLUTION_HZ, band_hz[0] / 6)
    first, second = (
        history(side, side.typical, resolution_hz, True, step)
        for side, step in progress.shares(sides)
    )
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


def _burst(sides: Sequence[MeanSpectrum], bands: OctaveBands, progress: Progress) -> Timing | None:
    """A sound too brief to move the mean, that no compared recording of the other side has."""
    edges_hz = bands.edges_hz[bands.edges_hz > 0.85 * LOWEST_BAND_BINS[3] * HISTORY_RESOLUTION_HZ]
    if len(edges_hz) < 2:
        return None
    histories, highest = [], []
    for side, part in progress.shares(sides):
        chosen = [*dict.fromkeys([side.typical, *range(len(side.clips))])][:_COMPARED_TAKES]
        found = [history(side, i, peaks=True, progress=part.quiet()) for i in part.each(chosen)]
        histories.append(found[0])
        highest.append([np.fmax.reduce(decibels(power_between(h.cells, edges_hz))) for h in found])
    ceilings = [np.fmax.reduce(each) for each in highest]
    # With several recordings a side, the burst must be in most of them.
    rises = np.nan_to_num([np.median(highest[at], axis=0) - ceilings[1 - at] for at in (0, 1)])
    louder, band = map(int, np.unravel_index(rises.argmax(), rises.shape))
    band_hz = float(edges_hz[band]), float(edges_hz[band + 1])
    levels = _level_db(histories[0], band_hz), _level_db(histories[1], band_hz)
    rise_db = levels[louder] - ceilings[1 - louder][band]
    spans = _spans_s(histories[louder], rise_db >= LEAST_BURST_DB / 2)
    if rises.max() < LEAST_BURST_DB or not spans:
        return None
    pair = histories[0], histories[1]
    return Timing(band_hz, louder, pair, levels, spans, float(np.nanmax(rise_db)))


def _spans_s(found: History, active: Array) -> list[tuple[float, float]]:
    spans: list[tuple[float, float]] = []
    for start_s, end_s in found.edges_s[runs(active)].tolist():
        if spans and start_s - spans[-1][1] < JOIN_S:
            start_s = spans.pop()[0]
        spans.append((start_s, end_s))
    return spans


def _sentence(
    sides: Sequence[MeanSpectrum],
    changes: Sequence[Change],
    timing: Timing | None,
    everywhere: bool,
) -> str:
    reference, other = sides
    if not changes:
        text = (
            f"No third-octave band of {other.name} differs clearly, and by {LEAST_CHANGE_DB:g} dB "
            f"or more, from {reference.name} on average."
        )
        if timing:
            clip, quieter = timing.histories[timing.louder].clip, sides[1 - timing.louder]
            text += (
                f" But {clip.name} rises {timing.rise_db:.0f} dB above the highest moment of "
                f"{quieter.name}, {_between(timing.band_hz)}, {_times(timing.spans_s)}."
            )
        return text
    parts = [_describe(change, everywhere and len(changes) == 1) for change in changes[:_LISTED]]
    text = f"Compared with {reference.name}, {other.name} is {joined(parts, ', and ')}."
    if timing and timing.spans_s:
        clip = timing.histories[timing.louder].clip
        band = _between(timing.band_hz).capitalize().replace("hz", "Hz")
        text += f" {band}, {clip.name} stands out {_times(timing.spans_s)}."
    elif timing:
        subject = "The largest difference" if len(changes) > 1 else "The difference"
        text += f" {subject} lasts throughout."
    return text


def _describe(change: Change, everywhere: bool) -> str:
    amount = f"{abs(change.most_db):.1f} dB {'higher' if change.most_db > 0 else 'lower'}"
    low_hz, high_hz = change.nominal_hz
    if low_hz == high_hz:
        return f"{amount} in the {_hertz(low_hz)} band"
    where = "in every band" if everywhere else f"from {_hertz(low_hz)} to {_hertz(high_hz)}"
    return f"up to {amount} {where} (most at {_hertz(change.most_hz)})"


def _times(spans_s: Sequence[tuple[float, float]]) -> str:
    parts = [
        f"at {(start + end) / 2:.2f} s"
        if end - start < JOIN_S
        else f"from {start:.1f} to {end:.1f} s"
        for start, end in spans_s[:_LISTED]
    ]
    if (more := len(spans_s) - _LISTED) > 0:
        parts.append("1 more time" if more == 1 else f"{more} more times")
    return joined(parts)


def _between(band_hz: Band) -> str:
    low, high = (_hertz(float(f"{edge:.2g}")) for edge in band_hz)
    return f"between {low} and {high}"


def _hertz(value: float) -> str:
    return f"{value / 1000:g} kHz" if value >= 1000 else f"{value:g} Hz"
