"""How the spectrum of a take of any length moves, in the stretch in which it is loudest."""

import numpy as np
import soxr

from workbench.core.arrays import Array
from workbench.dsp.descriptor.describe import BROAD, prepared, step_samples
from workbench.dsp.descriptor.texture import flux

EXCERPT_S = 2.0
HIGHEST_RATE_HZ = 16000.0
_BLOCKS = 20  # in an excerpt
_SILENT = 1e-4  # of the peak


def excerpt_flux(samples: Array, rate_hz: float) -> Array:
    """[FLUX_VALUES] of the loudest EXCERPT_S, without any silence around it."""
    excerpt = _loudest(samples, rate_hz)
    size = np.abs(excerpt)
    heard = size >= _SILENT * size.max()
    excerpt = excerpt[heard.argmax() : len(heard) - heard[::-1].argmax()]
    if rate_hz > HIGHEST_RATE_HZ:
        excerpt, rate_hz = soxr.resample(excerpt, rate_hz, HIGHEST_RATE_HZ), HIGHEST_RATE_HZ
    sounds = prepared(excerpt[None], step_samples(rate_hz))
    return flux(BROAD.spectra(sounds, rate_hz), rate_hz)[0]


def _loudest(samples: Array, rate_hz: float) -> Array:
    block = max(1, round(EXCERPT_S * rate_hz / _BLOCKS))
    if len(samples) <= (_BLOCKS + 1) * block:
        return samples
    # Differences, so that neither an offset nor rumble decides.
    sums = np.add.reduceat(np.abs(np.diff(samples)), np.arange(0, len(samples) - 1, block))
    start = block * int(np.convolve(sums, np.ones(_BLOCKS), "valid").argmax())
    return samples[start : start + _BLOCKS * block]
