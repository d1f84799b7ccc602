"""Recursive filters for measurement, as second-order sections: rows of b0, b1, b2, a1, a2."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.blocks import rechunk
from workbench.dsp.features.lpc import autocorrelation, levinson
from workbench.dsp.weighting import HIGH_PASS_HZ, LOW_PASS_HZ, Weighting, weighting_power

LEAD_IN_S = 0.4
_LEAD_IN_ORDER = 32
_CORRECTION_ORDER = 12
_STEEPER_FROM = (0.25, 0.48)  # of the rate, at a band's upper edge
_PASS = np.array([1.0, 0, 0, 0, 0])


class FilterBank:
    """Filters that run side by side and keep their state from one block to the next."""

    def __init__(self, filters: Sequence[Array]) -> None:
        depth = max(len(each) for each in filters)
        padded = [np.vstack([each, *[_PASS] * (depth - len(each))]) for each in filters]
        self._sections = np.stack(padded, axis=-1)
        self._state = np.zeros((depth, 2, len(filters)))

    def __call__(self, samples: Array) -> Array:
        """Each filter's output [frames, filters], for one input [frames] or one each."""
        lanes = np.empty((len(samples), self._state.shape[-1]))
        lanes[:] = samples[:, None] if samples.ndim == 1 else samples
        return self.in_place(lanes)

    def in_place(self, lanes: Array) -> Array:
        """Overwrite float64 inputs [frames, filters] with the outputs."""
        from workbench.dsp.meters.compiled import run_sections

        run_sections(self._sections, self._state, lanes)
        return lanes


def settled(
    filters: Sequence[Array], blocks: Iterable[Array], rate_hz: float, chunk_frames: int
) -> Iterator[Array]:
    """The outputs [frames, filters], in chunks, of filters that were already running.

    A recording that starts in mid-sound would otherwise begin with a click in every band.
    """
    bank = FilterBank(filters)
    frames = chunk_frames * int(np.ceil(LEAD_IN_S * rate_hz / chunk_frames))
    for index, part in enumerate(rechunk(blocks, frames)):
        if index == 0:
            for chunk in rechunk([_lead_in(part, frames)], chunk_frames):
                bank(chunk)
        for chunk in rechunk([part], chunk_frames):
            yield bank(chunk)


def _lead_in(start: Array, frames: int) -> Array:
    """What most likely came before `start`, faded in. Tones go on and noise dies away."""
    from workbench.dsp.meters.compiled import predict

    order = min(_LEAD_IN_ORDER, len(start))
    windowed = start * np.hanning(len(start))
    predictors, _ = levinson(autocorrelation(windowed[None], order))
    backwards = np.concatenate([start[:order][::-1], np.zeros(frames)])
    predict(np.ascontiguousarray(predictors[0]), backwards)
    fade = np.sin(np.pi / 2 * np.minimum(np.linspace(0, 2, frames), 1)) ** 2
    return backwards[order:][::-1] * fade


def gain(sections: Array, frequency_hz: Array | float, rate_hz: float) -> Array:
    """The magnitude of a filter's response."""
    z = np.exp(-2j * np.pi * np.asarray(frequency_hz)[..., None] / rate_hz)
    b0, b1, b2, a1, a2 = sections.T
    return np.abs(np.prod((b0 + z * (b1 + z * b2)) / (1 + z * (a1 + z * a2)), axis=-1))


def smoothing(time_constant_s: float, rate_hz: float) -> Array:
    """An exponential average."""
    keep = np.exp(-1 / (time_constant_s * rate_hz))
    return np.array([[1 - keep, 0, 0, -keep, 0]])


def pass_band(low_hz: float | None, high_hz: float | None, rate_hz: float) -> Array:
    """Fourth-order Butterworth high-pass and low-pass filters, for the edges that are given."""
    sections = [_PASS]
    for edge_hz, sign in ((low_hz, -1), (high_hz, 1)):
        if edge_hz and edge_hz < rate_hz / 2:
            angles = np.pi * np.array([5, 7]) / 8
            a1, a2 = _denominators(np.tan(np.pi * edge_hz / rate_hz) * np.exp(1j * angles))
            b0 = (1 + sign * a1 + a2) / 4
            sections += list(np.column_stack([b0, 2 * sign * b0, b0, a1, a2]))
    return np.array(sections[1:] or sections)


def band_filter(low_hz: float, high_hz: float, rate_hz: float, prototype: Array) -> Array:
    """A band-pass filter of odd order, with a gain of 1 at its centre.

    `prototype` holds a low-pass filter's upper poles, the real one last, in units of its edge.
    """
    low, high = np.tan(np.pi * np.array([low_hz, high_hz]) / rate_hz)
    half = (high - low) / 2 * prototype
    root = np.sqrt(half**2 - low * high)
    a1, a2 = _denominators(np.concatenate([half + root, (half - root)[:-1]]))
    if root[-1].real and not abs(root[-1].imag) > 1e-9:  # a band so wide that two poles are real
        pair = (half[-1] + root[-1] * np.array([1, -1])).real
        poles = (1 + pair) / (1 - pair)
        a1[len(half) - 1], a2[len(half) - 1] = -poles.sum(), poles.prod()
    sections = np.column_stack([np.outer(np.ones(len(a1)), [1, 0, -1]), a1, a2])
    centre_hz = np.arctan(np.sqrt(low * high)) * rate_hz / np.pi
    sections[:, :3] /= gain(sections, centre_hz, rate_hz) ** (1 / len(sections))
    return sections


def third_octave_filter(low_hz: float, high_hz: float, rate_hz: float) -> Array:
    """A Butterworth filter of IEC 61260-1, class 1, that passes as much noise as the ideal band.

    Towards half the rate the bilinear transform flattens the lower skirt, so the order rises.
    """
    order = 3 + 2 * int(np.searchsorted(_STEEPER_FROM, high_hz / rate_hz))
    angles = np.pi / 2 * (1 + np.arange(1, order + 1, 2) / order)
    return band_filter(low_hz, high_hz, rate_hz, np.sinc(0.5 / order) * np.exp(1j * angles))


def _denominators(analogue_poles: Array) -> tuple[Array, Array]:
    """a1 and a2 for each pole with its conjugate, by the bilinear transform."""
    poles = (1 + analogue_poles) / (1 - analogue_poles)
    return -2 * poles.real, np.abs(poles) ** 2


@lru_cache
def weighting_filter(weighting: Weighting, rate_hz: float) -> Array:
    """A frequency weighting that holds up to the top bands at any rate.

    The bilinear transform is 15 dB low at 20 kHz when the rate is 48 kHz. So the poles are mapped
    directly, and a minimum-phase correction is fitted to what is left.
    """
    if weighting == "Z":
        return _PASS[None]
    corners_hz = np.reshape(HIGH_PASS_HZ[weighting] + LOW_PASS_HZ, (-1, 2))
    poles = np.exp(-2 * np.pi * corners_hz / rate_hz)
    sections = np.array([[1, -2, 1, -pair.sum(), pair.prod()] for pair in poles])
    sections[-1, :3] = 1, 0, 0
    frequency_hz = np.linspace(0.001, 0.5, 256) * rate_hz
    wanted = weighting_power(frequency_hz, weighting) / gain(sections, frequency_hz, rate_hz) ** 2
    return np.vstack([sections, _minimum_phase(wanted, frequency_hz / rate_hz)])


def _minimum_phase(power: Array, cycles_per_sample: Array) -> Array:
    """Sections without poles whose power response is closest to `power`, in relative error."""
    # No filter can follow a slope at half the rate, so the last few percent count for less.
    weights = np.where(cycles_per_sample < 0.46, 1, 0.02)
    cosines = np.cos(2 * np.pi * np.outer(cycles_per_sample, np.arange(_CORRECTION_ORDER + 1)))
    series = np.linalg.lstsq(cosines * (weights / power)[:, None], weights)[0]
    roots = np.roots(np.concatenate([series[:0:-1], [2 * series[0]], series[1:]]))
    zeros = roots[np.abs(roots) < 1]
    pairs = [(zero, zero.conjugate()) for zero in zeros[zeros.imag > 0]]
    pairs += list(zeros[zeros.imag == 0].reshape(-1, 2))
    sections = np.array([[1, -(a + b).real, (a * b).real, 0, 0] for a, b in pairs])
    sections[0, :3] *= np.sqrt(series.sum()) / gain(sections, 0.0, 1.0)
    return sections
