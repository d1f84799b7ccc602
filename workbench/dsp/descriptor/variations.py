"""A sound as it might be met again: cut short, and in synthetic noise of many colours."""

from functools import lru_cache

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.descriptor.describe import rumble_weight, step_samples
from workbench.dsp.descriptor.envelopes import shares
from workbench.dsp.stft import stft

NOISE_COLOURS = 48
# Each batch: its length in seconds, and each member's range of peak-to-noise ratio in dB.
PASSAGE = (3.0, [(5, 25)])
MOMENTS = ((0.35, [(3, 12), (10, 22), (20, 50)]), (0.7, [(3, 12), (6, 18), (12, 30)]))


def variations(samples: Array, rate_hz: float) -> list[Array]:
    """Batches [sounds, samples] of noisy excerpts round the loud moments of a trimmed sound."""
    size = 8 * step_samples(rate_hz)
    scale = np.abs(samples).max()
    samples = np.pad((samples - samples.mean()) / scale, (0, max(2 * size - len(samples), 0)))
    frequency_hz = np.fft.rfftfreq(2 * size, 1 / rate_hz)
    power = np.abs(stft(samples, 2 * size, size)) ** 2 @ rumble_weight(frequency_hz) * (16 / 3)
    # Seeded by the sound, so that its name, gain and padding change nothing.
    random = np.random.default_rng([len(samples), power.argmax()])
    odds = shares((power / power.max()) ** 3) if power.any() else None
    batches = []
    for length_s, ranges_db in (PASSAGE, *MOMENTS):
        length = round(length_s * rate_hz)
        peaks = random.choice(len(power), len(ranges_db), p=odds)
        ratios = 10 ** (random.uniform(*np.transpose(ranges_db)) / 10)
        batch = noises(len(peaks), length, rate_hz, random)
        batch *= np.sqrt(power[peaks] / ratios)[:, None]
        for sound, peak in zip(batch, peaks, strict=True):
            start = (peak + 1) * size - round(random.uniform(0.1, 0.45) * length)
            if length_s == PASSAGE[0]:
                start = min(max(start, -length // 10), max(len(samples) - length, -length // 10))
            excerpt = samples[max(start, 0) : start + length]
            sound[max(-start, 0) :][: len(excerpt)] += excerpt
        batches.append(batch * scale)
    return batches


def noise_alone(rate_hz: float) -> list[Array]:
    """Batches like those of `variations`, with no sound in the noise."""
    random = np.random.default_rng(0)
    lengths = (round(length_s * rate_hz) for length_s, _ in (PASSAGE, *MOMENTS))
    return [noises(12, length, rate_hz, random) for length in lengths]


def noises(count: int, length: int, rate_hz: float, random: np.random.Generator) -> Array:
    """Steady noises [count, length] of random colours, each with a weighted power of 1."""
    stock = _noise_stock(rate_hz)
    starts = random.integers(stock.shape[1] - length + 1, size=count)
    colours = random.integers(len(stock), size=count)
    return np.stack([stock[c, s : s + length] for c, s in zip(colours, starts, strict=True)])


@lru_cache(maxsize=1)
def _noise_stock(rate_hz: float) -> Array:
    """Noises from hiss to rumble, each with its own bumps an octave wide."""
    random = np.random.default_rng(0)
    size = 1 << round(PASSAGE[0] * rate_hz).bit_length()
    frequency_hz = np.fft.rfftfreq(size, 1 / rate_hz)
    octaves = np.log2(np.maximum(frequency_hz, 30) / 1000)
    white, weight = np.fft.rfft(random.standard_normal(size)), rumble_weight(frequency_hz)
    stock = np.empty((NOISE_COLOURS, size), np.float32)
    for noise, slope_db in zip(stock, np.linspace(-10, 1, NOISE_COLOURS), strict=True):
        knots = np.arange(-6, 8)
        gain = np.interp(octaves, knots, slope_db * knots + random.normal(0, 4, len(knots)))
        gain = np.exp(gain * (np.log(10) / 20))
        noise[:] = np.fft.irfft(white * gain / np.sqrt(np.mean(gain**2 * weight)), size)
    return stock
