"""Telling talk, voiced or whispered, from a vehicle's noises, with no training.

A part rings at its own resonances, however hard it is struck. A mouth moves its resonances several
times a second, in smooth syllables. Pitch is no cue here: whispers have none, and creaks have one.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from workbench.core.arrays import Array
from workbench.dsp.frames import frame
from workbench.dsp.series import neighbours, running_median, runs
from workbench.dsp.stft import hann

MARGIN_S = 0.6  # of background, to be given on each side of the sound
LOWEST_RATE_HZ = 7000.0
HOP_S, FRAME_HOPS = 0.01, 4
EDGES_HZ = (250, 450, 650, 850, 1100, 1400, 1750, 2150, 2600, 3100, 3700, 4500, 5500, 7200)
DEEPEST = 1e4  # the background is raised to 40 dB under the sound, as a rig may be silent
HEARD_DB = 3.5
CLEAR_DB = 6.0  # of variety: beyond it, the road no longer smooths the edges of syllables
FEWEST_HOPS = 20
NEAR_HOPS = 50  # spectra are compared within a word or so
# Each cue's usual limit, and its weight by logistic regression: negative if talk lies under it.
CUES = {
    "change_db": (2.4, 4.3),
    "variety_db": (3.0, 2.8),
    "crackle_db": (1.8, -7.2),
    "held_s": (0.45, -4.5),
    "depth": (0.5, 0.5),
    "attack": (2.5, -1.4),
    "tonality": (0.4, -3.9),
}
LEAST_MARGIN, MOST_MARGIN, ENOUGH = -0.4, 0.7, 10.7  # margins are natural logarithms of ratios


@dataclass(frozen=True)
class Cues:
    """What sets talk apart."""

    change_db: float  # from moment to moment, one band rises by this much as another falls
    variety_db: float  # the same among three moments: two parts that take turns have only two
    crackle_db: float  # how far the level of each 10 ms lies from that around it
    held_s: float  # the longest stretch at nearly full level
    depth: float  # of the dips between syllables, as a share of the rise over the background
    attack: float  # the steepest rises over the steepest falls
    tonality: float  # 0.1 for noise, 0.2 for a voice and more for a squeak's few lines

    @property
    def is_speech(self) -> bool:
        """Clear cues make up for one that just fails, but not for one that fails by far."""
        values = np.array([getattr(self, name) for name in CUES])
        limits, weights = np.transpose([*CUES.values()])
        margins = np.log((np.maximum(values, 0) + 1e-3) / limits) * np.sign(weights)
        evidence = np.minimum(margins, MOST_MARGIN) @ np.abs(weights)
        return bool(margins.min() > LEAST_MARGIN and evidence > ENOUGH)


def is_speech(samples: Array, rate_hz: float, span_s: tuple[float, float]) -> bool:
    """Whether the sound in `span_s` of the samples, a few seconds at most, is talk."""
    found = cues(samples, rate_hz, span_s)
    return found is not None and found.is_speech


def cues(samples: Array, rate_hz: float, span_s: tuple[float, float]) -> Cues | None:
    """The cues, or None if too little is heard."""
    hop = round(HOP_S * rate_hz)
    size = FRAME_HOPS * hop
    if rate_hz < LOWEST_RATE_HZ or len(samples) < size + 2 * FEWEST_HOPS * hop:
        return None
    edges = np.array([round(hz * size / rate_hz) for hz in EDGES_HZ if hz < 0.47 * rate_hz])
    tilted = np.diff(samples) / (np.abs(samples).max() + 1e-30)
    spectra = scipy.fft.rfft(frame(tilted, size, hop) * hann(size))[:, edges[0] : edges[-1]]
    power = spectra.real**2 + spectra.imag**2
    blocks = power[: len(power) // 9 * 9].reshape(-1, 9, power.shape[1]).mean(axis=1)
    under = 1.6 * np.quantile(blocks, 0.2, axis=0) + 1e-7 * blocks.max() + 1e-20
    ratios = power / under
    bands = np.add.reduceat(ratios, edges[:-1] - edges[0], axis=1).T / np.diff(edges)[:, None]
    # The median takes out clicks.
    bands = neighbours(running_median(bands, 3), 1).mean(axis=2)
    floor = max(1.0, bands.max() / DEEPEST)
    bands_db = 10 * np.log10((bands + floor) / (1 + floor))
    times_s = (np.arange(len(power)) + FRAME_HOPS / 2) * hop / rate_hz
    outside_s = np.maximum(span_s[0] - times_s, times_s - span_s[1])
    heard = (bands_db.max(axis=0) > HEARD_DB) & (outside_s < MARGIN_S / 2)
    if heard.sum() < FEWEST_HOPS or not (outside_s <= 0).any():
        return None
    level = _level(tilted, under, edges[0] + np.arange(len(under)), hop)[FRAME_HOPS // 2 :]
    level = level[: len(heard)] + (floor - 1) * np.quantile(level, 0.2)
    level_db = 10 * np.log10(level + 1e-6 * level.max() + 1e-30)
    smooth_db = running_median(level_db, 3)
    rise_db = smooth_db - np.quantile(smooth_db, 0.1)
    full_db = np.quantile(rise_db[heard], 0.9) + 0.1
    fall_db, climb_db = np.quantile((level_db[2:] - level_db[:-2])[heard[1:-1]], [0.03, 0.97])
    change_db, variety_db = _changes_db(bands_db, np.flatnonzero(heard)[::3])
    crackle_db = float(np.abs(level_db - smooth_db)[heard].mean())
    return Cues(
        change_db,
        variety_db,
        crackle_db=crackle_db / max(variety_db / CLEAR_DB, 1),
        held_s=HOP_S * float(np.diff(runs(rise_db > 0.6 * full_db)).max(initial=0)),
        depth=float(np.ptp(np.quantile(rise_db[outside_s <= 0], [0.1, 0.9])) / max(full_db, 0.1)),
        attack=float(climb_db / max(-fall_db, 0.1)),
        tonality=_tonality(ratios[heard][::3] + floor - 1 + 1e-6),
    )


def _level(samples: Array, under: Array, bins: Array, hop: int) -> Array:
    """The power of each hop, with the background made white."""
    size = scipy.fft.next_fast_len(len(samples), real=True)
    places = np.arange(size // 2 + 1) * (FRAME_HOPS * hop / size)
    gains = np.interp(places, bins, neighbours(under, 4).mean(axis=1) ** -0.5, left=0, right=0)
    white = scipy.fft.irfft(scipy.fft.rfft(samples, size) * gains.astype(np.float32), size)
    return np.square(frame(white[: len(samples)], hop, hop)).mean(axis=1)


def _changes_db(bands_db: Array, hops: Array) -> tuple[float, float]:
    """How much two moments differ, and three. A change of level alone counts for nothing."""
    chosen = bands_db[:, hops].astype(np.float32)
    ahead = (chosen[:, :, None] - chosen[:, None]).max(axis=0)
    pairs, apart = np.minimum(ahead, ahead.T), np.abs(hops[:, None] - hops)
    threes = [np.minimum(np.minimum(row, row[:, None]), pairs).max() for row in pairs[::2]]
    return float(np.quantile(pairs[apart <= NEAR_HOPS], 0.8)), float(np.median(threes))


def _tonality(ratios: Array) -> float:
    """How unevenly a usual frame's power lies within 800 Hz, blurring a voice's harmonics."""
    near, wide = (neighbours(ratios, reach).mean(axis=2) for reach in (3, 16))
    return float(np.median((near * np.log(near / wide)).sum(axis=1) / near.sum(axis=1)))
