"""When a fault was heard, and when it could have been."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.dsp.series import neighbours
from workbench.engine.faults import bands
from workbench.engine.faults.result import PROBE_STEPS, STEP_S, Drive, Occurrence

BOUT_S = 1.0  # events closer than this are one chance, not two
WINDOW_STEPS = 40  # within which events may come in clumps
LEEWAY_DB = 1.0  # the background is not known more closely


@dataclass(frozen=True, eq=False)
class Exposure:
    """One fault over the steps of some drives, which are laid end to end."""

    signals: Mapping[str, Array]
    open_s: Array  # the time that was free of talk
    seconds: Array  # that, times the share of its events that would have stood out then
    hits: Array  # its bouts that start in each step; for a lasting noise, the seconds it sounds
    counts: Array  # its events that start in each step
    is_lasting: bool
    points: Array  # the step of each event, or of each piece of a long one, in their order

    def dispersion(self, inside: Array, unit: float = 1.0) -> float:
        """How many hits, each of this `unit`, come as one clump within some steps. At least 1."""
        windows = np.flatnonzero(inside) // WINDOW_STEPS
        seconds = np.bincount(windows, self.seconds[inside])
        hits = np.bincount(windows, self.hits[inside] / unit)
        if not hits.any() or (used := seconds > 0).sum() < 2:
            return 1.0
        expected = seconds[used] * hits.sum() / seconds.sum()
        free = expected.sum() - (expected**2).sum() / expected.sum()
        return max(float(((hits[used] - expected) ** 2).sum() / max(free, 1e-9)), 1.0)


def is_lasting(occurrences: Sequence[Occurrence]) -> bool:
    """Whether most of its time is in long events, so that time and not count measures it."""
    lengths_s = np.array([each.event.end_s - each.event.start_s for each in occurrences])
    return bool(2 * (lengths_s @ [each.event.is_long for each in occurrences]) > lengths_s.sum())


def exposure_of(
    occurrences: Sequence[Occurrence], drives: Sequence[Drive], sensors: Sequence[Channel]
) -> Exposure:
    """Of a fault with some events, as far as these sensors would hear it."""
    sizes = [len(each.is_open) for each in drives]
    firsts = dict(zip(drives, np.cumsum([0, *sizes]).tolist(), strict=False))
    lasting, (hits, counts), points = is_lasting(occurrences), np.zeros((2, sum(sizes))), []
    sounding, latest = np.zeros(sum(sizes), bool), -np.inf
    for each in occurrences:
        own, first = each.drive.steps(each.event), firsts[each.drive]
        sounding[first + own.start : first + own.stop] = True
        steps = ((each.times_s - each.drive.scan.span_s[0]) / STEP_S).astype(int)
        points.append(first + np.clip(steps, own.start, own.stop - 1))
        counts[at := points[-1][0]] += 1
        if (at - latest) * STEP_S >= BOUT_S:
            hits[at], latest = 1, at
    is_open = np.concatenate([each.is_open for each in drives])
    if lasting and (sounding & is_open).any():
        sounding &= is_open  # under talk, nobody can say where it ends
    open_s = STEP_S * (is_open | sounding)
    # For a moment around a lasting noise, the background that was measured is that noise itself.
    near = neighbours(sounding, 2 * PROBE_STEPS, "edge").any(axis=1) if lasting else 0.1 * sounding
    audible = np.maximum(_audible(occurrences, drives, sensors), near)
    names = dict.fromkeys(name for each in drives for name in each.signals)
    signals = {
        name: np.concatenate([d.signals.get(name, np.full(len(d.is_open), np.nan)) for d in drives])
        for name in names
    }
    hits = STEP_S * sounding if lasting else hits
    return Exposure(
        signals, open_s, open_s * audible, hits, counts, lasting, np.concatenate(points)
    )


def _audible(
    occurrences: Sequence[Occurrence], drives: Sequence[Drive], sensors: Sequence[Channel]
) -> Array:
    """For each step, the share of the events that would have stood out from its background."""
    power, under = bands.spectra(occurrences, sensors)
    weights = bands.weights_of(sensors)
    usual = bands.typical(power * bands.clear(power, under), under)
    usual = usual if usual.any() else bands.typical(power, under)
    own_db, usual_db = (bands.margins_db(e, under, weights).max(axis=1) for e in (power, usual))
    # An event is the usual sound with a gain. One that was found is found again in such noise.
    needed_db = np.sort(usual_db - np.maximum(own_db, 0) - LEEWAY_DB)
    shares = []
    for drive in drives:
        background = bands.on_sensors(drive.background, drive, sensors, 1)
        margins_db = bands.margins_db(usual, background, weights).max(axis=1)
        found = np.searchsorted(needed_db, margins_db) / len(needed_db)
        shares.append(found.repeat(PROBE_STEPS)[: len(drive.is_open)])
    return np.concatenate(shares)
