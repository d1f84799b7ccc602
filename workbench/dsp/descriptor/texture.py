"""What sets running machines apart: fine lines, periodic beats, and bands that move together.

The character looks only at what rises over a steady background. These look at all of the sound, so
they suit one that is heard about as cleanly as the examples were. Stored models hold these numbers.
"""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Array
from workbench.dsp.descriptor import envelopes as env
from workbench.dsp.descriptor.describe import BROAD, STEP_S, TOP, Spectra, ripple
from workbench.dsp.features.cepstra import dct_basis
from workbench.dsp.mel import mel_bank

TEXTURE_VALUES = 545
RIPPLE_VALUES, FLUX_VALUES = 175, 311  # the ripples come first in the flux, and that in the texture
_DEEPEST = 1e-5  # of the mean power
_RATE_EDGES_HZ = np.array([0.5, 2, 4, 8, 16])
_BEAT_EDGES_HZ = 2.0 ** np.arange(2, 8)
_REGIONS = 16


def texture(spectra: Spectra) -> Array:
    """[sounds, TEXTURE_VALUES]. It does not depend on gain."""
    parts = (
        flux(spectra.middle, spectra.rate_hz),
        _beats(spectra.sharp),
        _bursts(*_changes(spectra.sharp)),
        _lines(spectra.fine),
    )
    return env.joined(*parts).astype(np.float32)


def flux(middle: Array, rate_hz: float) -> Array:
    """[sounds, FLUX_VALUES]: how fast the spectrum moves, and which bands move together."""
    bank = mel_bank(64, 2 * (middle.shape[2] - 1), rate_hz, min(20.0, rate_hz / 160), TOP * rate_hz)
    broad = _changes((middle @ bank).mT)
    return env.joined(_ripples(*broad), env.covariance(*broad, 16))


def _changes(power: Array) -> tuple[Array, Array]:
    """Each band's level about its mean, and weights [sounds, frames] that leave out the pauses."""
    level = np.log(power + _DEEPEST * power.mean((1, 2), keepdims=True) + 1e-30)
    weight = env.shares(power.sum(1) ** 0.25)
    return level - env.averaged(level, weight)[..., None], weight


def _modulation(values: Array, least: int) -> tuple[Array, int]:
    """The spectrum over the frames, padded to a multiple of `least`, and that length."""
    size = least * -(-values.shape[-1] // least)
    return np.fft.rfft(values, size, norm="ortho"), size


def _ripples(level: Array, weight: Array) -> Array:
    """How much the spectrum moves, by region, by rate and by the fineness of its ripple."""
    spectrum, size = _modulation(level * np.sqrt(weight)[:, None], 128)
    regions = sliding_window_view(spectrum, 16, axis=1)[:, ::8]
    power = np.abs(regions @ dct_basis(16, 16)) ** 2
    starts = np.ceil(_RATE_EDGES_HZ * size * BROAD.hop * STEP_S).astype(int)
    return np.log(np.add.reduceat(np.add.reduceat(power, starts, 2), [0, 1, 2, 4, 8], 3) + 1e-4)


def _beats(power: Array) -> Array:
    """The share of each octave of a register's modulation that its strongest line holds."""
    amplitude = power**0.3
    spectrum, size = _modulation(amplitude / (amplitude.mean(2, keepdims=True) + 1e-9) - 1, 1024)
    lines = env.pooled(np.abs(spectrum) ** 2) + 1e-9
    starts = np.ceil(_BEAT_EDGES_HZ * size * STEP_S).astype(int)
    return np.log(np.maximum.reduceat(lines, starts, 2) / np.add.reduceat(lines, starts, 2))


def _bursts(level: Array, weight: Array) -> Array:
    """Whether modulation comes in bursts, and whether neighbouring bands and rates share them."""
    spectrum, size = _modulation(env.pooled(level, 8), 512)
    octaves = np.log(np.arange(1, spectrum.shape[2]) / (size * STEP_S * _BEAT_EDGES_HZ[:, None]))
    filters = np.exp(-0.5 * np.minimum((octaves / 0.4) ** 2, 30)).astype(np.float32)
    depth = np.abs(np.fft.ifft(spectrum[:, :, None, 1:] * filters, norm="ortho"))
    weight = env.shares(weight[:, :-1:2])
    depth = depth[..., : weight.shape[1]] + 1e-3
    swing = (depth / env.averaged(depth, weight)[..., None] - 1) * np.sqrt(weight)[:, None, None]
    variance = np.vecdot(swing, swing) + 0.01
    swing /= np.sqrt(variance)[..., None]
    across = np.vecdot(swing[:, 1:], swing[:, :-1]), np.vecdot(swing[:, :, 1:], swing[:, :, :-1])
    return env.joined(np.log(variance), *across)


def _lines(power: Array) -> Array:
    """How far lines stand out and how long they last, in regions that narrow towards the bass."""
    floor = _DEEPEST * 1e-2 * power.mean((1, 2), keepdims=True) + 1e-30
    starts, widths = _regions(power.shape[2] - 15)

    def by_region(values: Array) -> Array:
        return np.add.reduceat(values, starts, axis=1) / widths

    steady = ripple(np.log(power.mean(1, keepdims=True) + floor))[:, 0]
    moving = ripple(np.log(power + floor))
    weighted = moving * env.shares(power.sum(2) ** 0.25)[..., None]
    variance = by_region((weighted * moving).sum(1)) + 0.01
    lasting = (by_region((weighted[:, :-lag] * moving[:, lag:]).sum(1)) for lag in (1, 3))
    return env.joined(
        np.log(by_region(steady**2) + 1e-3),
        np.maximum.reduceat(steady, starts, axis=1),
        np.log(variance),
        *(np.arcsinh(5 * each / variance) for each in lasting),
    )


@lru_cache(maxsize=16)
def _regions(bins: int) -> tuple[Array, Array]:
    """The first bin of each region, and its width."""
    starts = np.round(np.geomspace(12, bins + 12, _REGIONS + 1)[:-1] - 12).astype(int)
    return starts, np.diff(starts, append=bins)
