"""What is new in a sound. An echo comes after the direct sound, so onsets tell the place."""

import numpy as np
import scipy

from workbench.core.arrays import Array
from workbench.dsp.stft import stft

FRAME_S = 0.032
LEAD_S = 0.04  # what is needed before an onset, to know that it is one
NOW_S, PAST_S = 0.0002, 0.002  # a sample is new if the power at it is over that just before it
OVER = 1.5  # a frequency counts where the sound is this much over the background
ENVELOPE_HZ = 8000
_RISE, _BEFORE = 8, 64  # in steps of the envelope


def frame_powers(samples: Array, size: int) -> Array:
    """Power spectra [sensors, frames, bins] of samples [sensors, time], overlapping by half."""
    return np.square(np.abs(stft(samples, size, size // 2)))


def whitening(
    pieces: list[Array], quiet: Array, rate_hz: float, band_hz: tuple[float, float]
) -> Array:
    """For each microphone, the taps of a causal filter that flattens the sound where it stands out.

    A filter of minimum phase also undoes the ringing of the part, and the echoes that are weaker
    than the direct sound. Dividing by the magnitude, as PHAT does, would leave both in the phase.
    """
    size = round(FRAME_S * rate_hz)
    frequencies_hz = np.fft.rfftfreq(size, 1 / rate_hz)
    band = np.where((band_hz[0] < frequencies_hz) & (frequencies_hz < band_hz[1]), 1, 0.01)
    powers = np.concatenate([frame_powers(each, size) for each in pieces], axis=1)
    floor = 1e-9 * powers.max(axis=(1, 2))[:, None] + np.float32(1e-30)
    background = scipy.ndimage.uniform_filter1d(frame_powers(quiet, size).mean(axis=1), 5)
    background = np.maximum(background, floor)
    excess = (powers @ (band / background).astype(np.float32)[..., None]).mean(axis=(0, 2))
    excess = np.maximum(excess / band.sum() - 1, 1e-3)
    shares = np.minimum(4 * excess / excess.max(), 1)
    power = (shares / shares.sum()).astype(np.float32) @ powers + floor
    # All microphones have the same weights, whose phase therefore delays none against another.
    ratio = np.maximum(scipy.ndimage.uniform_filter1d(power / background, 5).mean(axis=0), OVER)
    weights = np.maximum(1 - OVER / ratio, 0.02) * band
    cepstra = scipy.fft.irfft(np.log(weights / np.sqrt(power)).astype(np.float32))
    cepstra[:, 1 : size // 2] *= 2
    cepstra[:, size // 2 :] = 0
    return scipy.fft.irfft(np.exp(scipy.fft.rfft(cepstra)))[:, : size // 2]


def direct_sound(samples: Array, taps: Array, rate_hz: float) -> Array:
    """The whitened samples [microphones, time] with only their onsets left, all of one size."""
    count, now, past = samples.shape[1], round(NOW_S * rate_hz), round(PAST_S * rate_hz)
    size = scipy.fft.next_fast_len(count + taps.shape[1], real=True)
    spectra = scipy.fft.rfft(samples, size) * scipy.fft.rfft(taps, size)
    white = scipy.fft.irfft(spectra, size)[:, taps.shape[1] // 2 : count]  # once it has settled
    power = np.abs(scipy.ndimage.uniform_filter1d(white * white, now)) + np.float32(1e-20)
    before = scipy.ndimage.uniform_filter1d(power, past)[:, past // 2 : -now - (past + 1) // 2]
    white, power = white[:, now + past :], power[:, now + past :]
    before += 0.003 * power.max(axis=1, keepdims=True)
    newness = np.square(np.square(np.maximum(1 - before / power, 0)))
    return white * newness / np.sqrt(power)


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


def rise_agreement(rising: Array, reach: int) -> Array:
    """The correlation [sensors, 2 reach + 1] of `rises` with the first's, latest last."""
    size = scipy.fft.next_fast_len(rising.shape[1] + 2 * reach, real=True)
    spectra = np.fft.rfft(rising, size)
    circular = np.fft.irfft(spectra * spectra[0].conj(), size)
    return circular[:, np.arange(-reach, reach + 1)]
