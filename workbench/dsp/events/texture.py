"""How a long sound differs from the smooth noise of road, wind and blower."""

from dataclasses import dataclass

import numpy as np
import scipy

from workbench.core.arrays import Array
from workbench.dsp.events.tiles import Grid
from workbench.dsp.frames import frame
from workbench.dsp.series import running_median

PIECE_FRAMES = 16  # about a quarter of a second
PLAIN_KURTOSIS = 0.35  # over that of Gaussian noise's envelope
PLAIN_LINES = 0.2  # of the power
LINE_RATIO = 12.0  # over the median of the bins around it; noise has 0.2% of its power there
LINE_REACH = 15


@dataclass(frozen=True)
class Texture:
    """Both are near 0 for Gaussian noise, and pass 1 where they are plain."""

    pulses: float  # of the envelope, as when a part strikes another
    lines: float  # in the spectrum. Echoes blur a fast buzz's pulses, but not its harmonics


def texture(samples: Array, gains: Array, grid: Grid) -> Texture:
    """The texture of the usual piece of the samples, heard through `gains` [bands].

    One knock among the pieces does not change it.
    """
    size = PIECE_FRAMES * grid.size
    pieces = frame(np.diff(samples), size, size)
    if not len(pieces) or not gains.any():
        return Texture(0.0, 0.0)
    used = np.flatnonzero(gains)
    low, high = PIECE_FRAMES * grid.edges[[used[0], used[-1] + 1]] - PIECE_FRAMES // 2
    untilted = gains / np.sin(np.pi * grid.centres_hz / grid.rate_hz)
    weights = np.interp(np.arange(low, high) * grid.rate_hz / size, grid.centres_hz, untilted)
    steps = np.arange(size)
    taper = np.sin(np.pi / 2 * np.minimum(1, np.minimum(steps, steps[::-1]) / grid.size)) ** 2
    spectra = scipy.fft.rfft(pieces * taper.astype(np.float32))[:, low:high] * weights
    spectra /= np.abs(spectra).max(axis=1, keepdims=True) + 1e-300
    envelope = np.abs(scipy.fft.ifft(spectra, scipy.fft.next_fast_len(int(high - low)))) ** 2
    edge = envelope.shape[1] // PIECE_FRAMES
    envelope = envelope[:, edge:-edge] + 1e-30
    kurtosis = np.mean(envelope**2, axis=1) / np.mean(envelope, axis=1) ** 2 - 2
    power = (np.abs(spectra) ** 2 + 1e-30).astype(np.float32)
    in_lines = power * (power > LINE_RATIO * running_median(power, LINE_REACH))
    return Texture(
        max(0.0, float(np.median(kurtosis))) / PLAIN_KURTOSIS,
        float(np.median(in_lines.sum(axis=1) / power.sum(axis=1))) / PLAIN_LINES,
    )
