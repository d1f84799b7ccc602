"""What is new in a sound. An echo comes after the direct sound, so onsets tell the place."""

import numpy as np
import scipy.fft

from workbench.core.arrays import Array
from workbench.dsp.stft import OVERLAP, overlap_add, stft

FRAME_S = 0.008
MEMORY_FRAMES = 12  # a cell is new if it stands over this many earlier ones
LEAD_S = 0.04  # what is needed before an onset, to know that it is one
STEADY = 0.1  # the weight of a cell that stands over the background but is not new
OVER = 2.0
ENVELOPE_HZ = 8000
_RISE, _BEFORE = 8, 64  # in steps of the envelope


def frame_size(rate_hz: float) -> int:
    return round(FRAME_S * rate_hz)


def emphasised(samples: Array) -> Array:
    """The first difference, which keeps road rumble from leaking into the bins above it."""
    return np.diff(samples, prepend=samples[..., :1])


def emphasis_power(frequencies_hz: Array, rate_hz: float) -> Array:
    """The factor by which `emphasised` multiplies power."""
    return 4 * np.sin(np.pi * frequencies_hz / rate_hz) ** 2


def cells_of(samples: Array, rate_hz: float) -> Array:
    """Short spectra [sensors, frames, bins] of samples [sensors, time]."""
    size = frame_size(rate_hz)
    return stft(samples, size, size // OVERLAP)


def power_of(cells: Array) -> Array:
    return np.square(np.abs(cells))


def background_of(samples: Array, rate_hz: float) -> Array:
    """The mean power [sensors, bins] of a cell, leaving out frames that hold a click."""
    size = frame_size(rate_hz)
    power = power_of(stft(samples, size, size // 2)) + np.float32(1e-30)
    loudness = (power / power.mean(axis=1, keepdims=True)).mean(axis=2)
    usual = loudness <= 2 * np.median(loudness, axis=1, keepdims=True)
    return np.einsum("sf,sfb->sb", usual, power) / usual.sum(axis=1, dtype=np.float32)[:, None]


def direct_sound(cells: Array, ratios: Array) -> Array:
    """Samples [sensors, time] of the onsets alone, whitened. `ratios` are over the background."""
    smooth = ratios.copy()
    smooth[..., 1:-1] += 0.5 * (ratios[..., :-2] + ratios[..., 2:])
    smooth *= 0.5
    smooth += np.float32(1e-9)
    # Overlapping frames share their samples, so the nearest one is left out of the past.
    count = smooth.shape[1]
    ago = np.subtract.outer(np.arange(count), np.arange(count))
    mean = ((ago >= 2) & (ago < 2 + MEMORY_FRAMES)).astype(np.float32)
    mean[:2, 0] = 1
    past = np.maximum(mean / mean.sum(axis=1, keepdims=True) @ smooth, 1)
    weights = np.maximum(1 - OVER * past / smooth, 0) + STEADY * np.maximum(1 - OVER / smooth, 0)
    weights /= np.abs(cells) + np.float32(1e-30)
    return overlap_add(cells * weights)


def rises(samples: Array, rate_hz: float) -> Array:
    """How steeply the power rises at each moment, [sensors, steps at ENVELOPE_HZ]."""
    step = round(rate_hz / ENVELOPE_HZ)
    steps = samples[:, : samples.shape[1] // step * step].reshape(len(samples), -1, step)
    total = np.cumsum(np.einsum("stk,stk->st", steps, steps), axis=1, dtype=float)
    now = total[:, _BEFORE:-_RISE]
    after = (total[:, _BEFORE + _RISE :] - now) / _RISE
    before = (now - total[:, : -_BEFORE - _RISE]) / _BEFORE
    floor = 0.01 * after.max(axis=1, keepdims=True) + 1e-30  # filters ring before a sharp onset
    return np.maximum(after / (before + floor) - 2, 0) ** 2


def rise_agreement(rising: Array, reference: int, reach: int) -> Array:
    """The correlation [sensors, 2 reach + 1] of `rises` with a sensor's, latest last."""
    size = scipy.fft.next_fast_len(rising.shape[1] + 2 * reach, real=True)
    spectra = np.fft.rfft(rising, size)
    circular = np.fft.irfft(spectra * spectra[reference].conj(), size)
    return circular[:, np.arange(-reach, reach + 1)]
