"""The spectrum of a signal's envelope, and the rate at which it repeats."""

from collections.abc import Iterable, Iterator

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.blocks import rechunk
from workbench.dsp.meters.filter_bank import FilterBank, pass_band
from workbench.dsp.series import local_peaks, running_median
from workbench.dsp.spectrum import FIRST_BIN, NOISE_BINS, welch

HIGHEST_HZ = 400.0
_RATE_HZ = 2000.0
_LINE_OVER_FLOOR = 4.5  # noise passes this multiple of its median once in a million bins
_FLOOR_REACH_BINS = 20
_LEAST_DEPTH = 0.01
_LEAST_BIN = 4  # about as many repeats in a frame


def envelope_spectrum(
    blocks: Iterable[Array], rate_hz: float, resolution_hz: float
) -> tuple[Array, Array]:
    """Frequencies, and the amplitude of the envelope at each over its mean: 1 for full AM."""
    step = max(1, int(rate_hz / _RATE_HZ))
    smooth = FilterBank([pass_band(None, 1.5 * HIGHEST_HZ, rate_hz)])
    total, count = 0.0, 0

    def envelope() -> Iterator[Array]:
        nonlocal total, count
        for chunk in rechunk(blocks, 2048 * step):
            values = smooth(np.abs(chunk))[::step, 0]
            total, count = total + float(values.sum()), count + len(values)
            yield values

    found = welch(envelope(), rate_hz / step, resolution_hz)
    shown = found.frequency_hz <= HIGHEST_HZ
    amplitude = np.sqrt(2 * NOISE_BINS * found.frequency_hz[1] * found.density[shown])
    amplitude[:FIRST_BIN] = 0  # the mean itself
    return found.frequency_hz[shown], amplitude * count / total


def repetition_hz(frequency_hz: Array, depth: Array) -> float | None:
    """The fundamental of the strongest line in an envelope spectrum, if any line stands out."""
    least = np.maximum(_LINE_OVER_FLOOR * running_median(depth, _FLOOR_REACH_BINS), _LEAST_DEPTH)
    peaks = local_peaks(depth)
    lines = peaks[(peaks >= _LEAST_BIN) & (depth[peaks] > least[peaks])]
    if not len(lines):
        return None
    strongest = lines[np.argmax(depth[lines])]
    # Between three bins of a Hann window, this ratio gives the line's place exactly.
    before, at, after = depth[strongest - 1 : strongest + 2]
    place = strongest + 2 * (after - before) / (before + 2 * at + after)
    # Short impacts give harmonics as strong as their fundamental.
    for line in lines[depth[lines] > 0.5 * at]:
        harmonic = max(1, round(place / line))
        if abs(place / harmonic - line) <= 0.75:
            return float(place / harmonic * frequency_hz[1])
    return float(place * frequency_hz[1])
