"""Short-time Fourier transforms with a Hann window, along the last axis."""

from functools import cache, reduce

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.frames import frame

OVERLAP = 4  # frames that cover each sample, where sound is put together again


@cache
def hann(size: int) -> Array:
    """The periodic Hann window."""
    return np.hanning(size + 1)[:-1].astype(np.float32)


def stft(samples: Array, size: int, hop: int) -> Array:
    """Spectra [..., frames, bins] of every whole frame of `samples` [..., time]."""
    return spectra(frame(samples, size, hop))


def spectra(frames: Array) -> Array:
    """Spectra of `frames` [..., size], scaled so that a constant 1 gives 0.5."""
    # Without a `norm`, numpy transforms float32 in double precision, three times as slowly.
    return np.fft.rfft(frames * hann(frames.shape[-1]), norm="forward")


def overlap_add(spectrum: Array) -> Array:
    """Undo `stft` at a hop of size / OVERLAP, for the samples that OVERLAP frames cover.

    The result begins OVERLAP - 1 hops after the first frame does.
    """
    frames = np.fft.irfft(spectrum, norm="forward")
    window = hann(frames.shape[-1])
    frames *= window / (OVERLAP * np.mean(window**2))
    *channels, count, _ = frames.shape
    hops = frames.reshape(*channels, count, OVERLAP, -1)
    total = reduce(np.add, (hops[..., OVERLAP - 1 - k : count - k, k, :] for k in range(OVERLAP)))
    return total.reshape(*channels, -1)
