"""A sound of any length as a fixed list of numbers: its character, and its mean spectrum.

Stored models hold these numbers, so a change to any of them needs a new `VERSION`.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.descriptor import envelopes as env
from workbench.dsp.mel import mel_bank, mel_edges_hz
from workbench.dsp.stft import stft

VERSION = 1
SPECTRUM_BANDS, CHARACTER_VALUES = 128, 426
STEP_S = 0.002  # of the finest frames; every other length is a multiple of it
RUMBLE_HZ = 300.0  # bands below this count less, as they do for the ear
TOP = 0.475  # of the sample rate: above it, recorders' and resamplers' filters differ
LINE_REGIONS = 5


def step_samples(rate_hz: float) -> int:
    """The step of the finest frames. Below 8 kHz it is longer than STEP_S, to keep every band."""
    return max(round(STEP_S * rate_hz), 16)


def rumble_weight(frequency_hz: Array) -> Array:
    """The share of power that counts at each frequency."""
    return (frequency_hz**2 / (frequency_hz**2 + RUMBLE_HZ**2)) ** 2


@dataclass(frozen=True)
class Resolution:
    """Mel bands from `low_hz` up, in frames whose size and hop are counted in steps."""

    bands: int
    low_hz: float
    size: int
    hop: int

    def spectra(self, sounds: Array, rate_hz: float) -> Array:
        """Power spectra [..., frames, bins]."""
        step = step_samples(rate_hz)
        return _power(sounds, self.size * step, self.hop * step)

    def bank(self, rate_hz: float) -> Array:
        """Weights [bands, bins]."""
        return _bank(self.bands, self.size * step_samples(rate_hz), self.low_hz, rate_hz)

    def powers(self, sounds: Array, rate_hz: float) -> Array:
        """Band powers [..., bands, frames]."""
        return self.bank(rate_hz) @ self.spectra(sounds, rate_hz).mT


SHARP, BROAD = Resolution(16, 100.0, 4, 1), Resolution(48, 40.0, 16, 8)


@dataclass(frozen=True, eq=False)
class Spectra:
    """Sounds in frames of 8, 32 and 128 ms, which show impacts, timbre and tones."""

    sharp: Array  # [sounds, bands, frames]
    middle: Array  # [sounds, frames, bins], as is the next
    fine: Array
    rate_hz: float

    @classmethod
    def of(cls, sounds: Array, rate_hz: float) -> Self:
        """From [sounds, samples], at any gain."""
        step = step_samples(rate_hz)
        sounds = prepared(sounds, step)
        fine = _power(sounds, 64 * step, 32 * step)
        return cls(SHARP.powers(sounds, rate_hz), BROAD.spectra(sounds, rate_hz), fine, rate_hz)


def describe(spectra: Spectra) -> tuple[Array, Array]:
    """The character [sounds, values] and the log spectrum [sounds, bands]."""
    middle, fine, rate_hz = spectra.middle, spectra.fine, spectra.rate_hz
    sharp, step = env.envelopes(spectra.sharp), step_samples(rate_hz)
    broad = env.envelopes(BROAD.bank(rate_hz) @ middle.mT)
    floor = broad.reference * (env.FLOOR / 256)
    # Frame i of the longest frames is centred between frames 4i + 2 and 4i + 4 of the middle ones.
    fine_weight = env.pooled(broad.weight[:, 2 : 2 + 4 * fine.shape[1]], fine.shape[1])
    character = env.joined(
        movement(sharp, broad),
        _lines(middle + floor, broad.weight, (1, 2, 4, 8), rate_hz),
        _lines(fine + floor / 4, env.shares(fine_weight), (1, 2, 8), rate_hz),
    )
    bank = mel_bank(SPECTRUM_BANDS, 64 * step, rate_hz, 20.0, TOP * rate_hz)
    spectrum = np.log(env.shares(fine.sum(1) @ bank) + 1e-9)
    return character.astype(np.float32), spectrum - spectrum.mean(1, keepdims=True)


def movement(sharp: env.Envelopes, broad: env.Envelopes) -> Array:
    """The part of the character that band powers alone decide."""
    return env.joined(
        env.timbre(broad),
        env.changes(sharp, (1, 2, 4, 8)),
        env.changes(broad, (1, 2, 4, 8, 16)),
        env.decay(sharp, (1, 2, 4, 8, 16)),
        env.decay(broad, (2, 4, 8, 16)),
        env.sparseness(broad),
        env.rhythm(sharp, STEP_S),
    )


def likeness(characters: Array, others: Array) -> Array:
    """How alike sounds are, with no model: [characters, others], 1 for the same sound."""
    squares = np.vecdot(characters, characters)[:, None] + np.vecdot(others, others)
    return np.exp(np.minimum(2 * characters @ others.T - squares, 0) / characters.shape[1])


def level_db(sounds: Array, rate_hz: float) -> Array:
    """The level of the louder moments, which silence does not lower, in dB re 1 unit."""
    size = min(16 * step_samples(rate_hz), sounds.shape[1])
    frames = sounds[:, : sounds.shape[1] // size * size].reshape(len(sounds), -1, size)
    power = frames.var(2, dtype=np.float64)
    return 10 * np.log10(np.vecdot(power, env.shares(power)) + 1e-30)


def ripple(level: Array) -> Array:
    """Levels [..., bins] over the mean of the 16 around each. The 15 at the ends are left out."""
    sums = level
    for width in (1, 2, 4, 8):
        sums = sums[..., width:] + sums[..., :-width]
    return level[..., 8:-7] - sums / 16


def prepared(sounds: Array, step: int) -> Array:
    """Centred, at a peak of 1, faded so that a cut is no click, and with room for every frame."""
    count, length = sounds.shape
    padded = np.zeros((count, max(length + 16 * step, 72 * step)), np.float32)
    start = (padded.shape[1] - length) // 2
    sound = padded[:, start : start + length]
    np.subtract(sounds, sounds.mean(1, keepdims=True), out=sound)
    sound /= np.abs(sound).max(1, keepdims=True) + 1e-30
    fade = np.linspace(0, 1, min(step, length // 2) + 1, endpoint=False)[1:]
    sound[:, : len(fade)] *= fade
    sound[:, length - len(fade) :] *= fade[::-1]
    return padded


def _power(sounds: Array, size: int, hop: int) -> Array:
    power = np.abs(stft(sounds, size, hop))
    return np.square(power, out=power)


@lru_cache(maxsize=16)
def _bank(count: int, size: int, low_hz: float, rate_hz: float) -> Array:
    bank = mel_bank(count, size, rate_hz, min(low_hz, rate_hz / 80), TOP * rate_hz).T
    centres_hz = env.shares(bank) @ np.fft.rfftfreq(size, 1 / rate_hz)
    return (bank * rumble_weight(centres_hz)[:, None]).astype(np.float32)


def _lines(power: Array, weight: Array, lags: tuple[int, ...], rate_hz: float) -> Array:
    """How far spectral lines stand out of their neighbours, and how long they last, by region."""
    lines = ripple(np.log(power, out=power))
    regions = _regions(lines.shape[2], rate_hz)
    weighted = lines * weight[..., None]
    square = weighted * lines
    variance = square.sum(1) @ regions + 1e-3
    skew = np.einsum("sfb,sfb->sb", square, lines) @ regions / variance**1.5
    lasting = [
        np.einsum("sfb,sfb->sb", weighted[:, :-lag], lines[:, lag:]) @ regions / variance
        for lag in lags
    ]
    return env.joined(np.log(variance), skew, np.arcsinh(10 * env.joined(*lasting)))


@lru_cache(maxsize=16)
def _regions(bins: int, rate_hz: float) -> Array:
    """Weights [bins, LINE_REGIONS] that average over regions of equal width in mel."""
    edges_hz = mel_edges_hz(0, TOP * rate_hz, LINE_REGIONS)
    region = np.digitize(np.linspace(0, rate_hz / 2, bins), edges_hz) - 1
    return env.shares(region == np.arange(LINE_REGIONS)[:, None]).T.astype(np.float32)
