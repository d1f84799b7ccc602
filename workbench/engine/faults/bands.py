"""The bands in which faults are measured, which are the same at any sample rate."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.dsp.events.tiles import FRAME_S, band_power, grid_for
from workbench.dsp.weighting import weighting_power
from workbench.engine.faults.result import Drive, Occurrence

# Third octaves, and below 355 Hz the bins of a frame.
EDGES_HZ = np.array([0, 94, 156, 219, 281, *10 ** (np.arange(25.5, 44) / 10)])
CENTRES_HZ = np.sqrt(np.maximum(EDGES_HZ[:-1], 40) * EDGES_HZ[1:])
A_WEIGHTS = weighting_power(CENTRES_HZ, "A").astype(np.float32)
TINY = 1e-30
MASKING_DB = -22.0  # from the whole background: what is fainter counts for little, as in a scan

_BINS = np.diff(EDGES_HZ) * FRAME_S


def chance(frames: Array | float) -> Array:
    """The share of the background by which a band's mean over some frames seldom rises."""
    return np.asarray(0.5 + 3 / np.sqrt(_BINS * frames), np.float32)


CHANCE = chance(1)


def _windows() -> Array:
    """[bands, windows] means over an octave and over two, in units of what a scan just finds."""
    band = np.arange(len(_BINS))
    inside = np.array([(band >= a) & (band < a + n) for n in (3, 6) for a in band[: 1 - n]])
    weights = inside * np.sqrt(_BINS)
    weights /= weights.sum(axis=1, keepdims=True)
    spreads = np.sqrt(1.3 * weights**2 @ (1 / _BINS)) / 3  # of the cube root of such a mean
    return (weights.T / ((1 + 6.5 * spreads) ** 3 - 1)).astype(np.float32)


_WINDOWS = _windows()


@lru_cache
def _shares(rate_hz: float) -> Array:
    """[bands, a scan's bands]. A band that is mostly beyond the rate gets nothing."""
    own = grid_for(rate_hz).edges_hz
    shared = np.minimum(EDGES_HZ[1:, None], own[1:]) - np.maximum(EDGES_HZ[:-1, None], own[:-1])
    reached = np.append(True, CENTRES_HZ[1:] < own[-1])
    return (np.maximum(shared, 0) / np.diff(own) * reached[:, None]).astype(np.float32)


def reached(rate_hz: float) -> Array:
    """Which bands a sensor of this rate has."""
    return np.asarray(_shares(rate_hz).any(axis=1))


def powers(samples: Array, rate_hz: float) -> Array:
    """Mean squares [sensors, bands, frames] of samples [frames, sensors]."""
    grid = grid_for(rate_hz)
    count = max((len(samples) - 1) // grid.hop - 1, 3)
    # End to end, the sensors need one transform. The frames across their joints are dropped.
    rows = np.zeros((samples.shape[1] + 1, (count + 2) * grid.hop), np.float32)
    rows[:-1, : len(samples)] = samples[: rows.shape[1]].T
    whole = band_power(rows.ravel()[: (len(rows) - 1) * rows.shape[1] + grid.size + 1], grid)
    power = (_shares(rate_hz) @ whole[:, :-1]).reshape(len(CENTRES_HZ), -1, count + 2)
    return np.moveaxis(power[..., :count], 0, 1)


def weights_of(sensors: Sequence[Channel]) -> Array:
    """[sensors, bands]: A-weighting for microphones, and none for the rest."""
    return np.array([A_WEIGHTS ** (each.role == "microphone") for each in sensors], np.float32)


def masked(under: Array, weights: Array) -> Array:
    """A background [..., sensors, bands], with a floor that its louder bands set."""
    whole = (under * weights).sum(axis=-1, keepdims=True)
    return under + 10 ** (MASKING_DB / 10) / len(_BINS) * whole / weights + TINY


def clear(power: Array, under: Array) -> Array:
    """Where a sound is more than the background's own wavering."""
    return (power > CHANCE * under) & (under > 0)


def margins_db(power: Array, under: Array, weights: Array) -> Array:
    """[..., sensors]: how much fainter a sound could be, and still be found in a background."""
    ratios = np.minimum(power / masked(under, weights).astype(np.float64), 1e12) * (under > 0)
    return decibels((ratios @ _WINDOWS).max(axis=-1))


def decibels(power: Array | float) -> Array:
    return np.asarray(10 * np.log10(np.maximum(power, TINY)))


def on_sensors(values: Array, drive: Drive, sensors: Sequence[Channel], axis: int = 0) -> Array:
    """Values for a drive's own sensors, arranged for these. Those that it lacks get zeros."""
    rows = {(each.name, each.unit): row for row, each in enumerate(drive.sensors)}
    wanted = [rows.get((each.name, each.unit), -1) for each in sensors]
    if wanted == [*range(len(rows))]:
        return values
    nothing = np.zeros_like(values.take([0], axis))
    return np.concatenate([values, nothing], axis).take(wanted, axis)


def spectra(occurrences: Sequence[Occurrence], sensors: Sequence[Channel]) -> tuple[Array, Array]:
    """The events' power and what they stood out from, each [events, sensors, bands]."""
    both = [on_sensors(np.array([e.power, e.under]), e.drive, sensors, 1) for e in occurrences]
    power, under = np.stack(both, axis=1)
    return power, under


def typical(values: Array, under: Array) -> Array:
    """The median [sensors, bands] over those events that had each sensor and band."""
    had = under > 0
    ordered = np.sort(np.where(had, values, np.inf), axis=0)
    counts = had.sum(axis=0, keepdims=True)
    low, high = (np.take_along_axis(ordered, at // 2, 0)[0] for at in (counts - 1, counts))
    return np.where(counts[0] > 0, (low + high) / 2, 0)
