"""Order spectra of a stream, frame by frame, and the levels of single orders.

Powers are mean squares in the samples' unit. A tone on a bin reads its own mean square there.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from workbench.core.arrays import Array
from workbench.dsp.audition import ramp
from workbench.dsp.frames import frame
from workbench.dsp.rotation.angle import (
    BANDWIDTH,
    Batch,
    Passing,
    batches,
    resampled_frames,
    running,
)
from workbench.dsp.rotation.shaft import Shaft
from workbench.dsp.spectrum import FLOOR, NOISE_BINS, densities, segment_size
from workbench.dsp.stft import OVERLAP, hann, spectra
from workbench.dsp.weighting import Weighting, weighting_power

LOBE_BINS = 2  # a Hann window spreads a tone over this many bins on either side
_MARGIN_S = 0.05  # of sound beyond the frames, in which filters settle
_ENVELOPE_SKIRT = 0.1  # of the band


@dataclass(frozen=True)
class Tracking:
    """What to compute for each frame. A frame lasts 1 / `resolution` turns."""

    highest: float = 20.0
    resolution: float = 0.125  # the coarsest that keeps half orders apart
    weighting: Weighting = "Z"
    resolution_hz: float | None = None  # adds a frequency spectrum at each frame's middle
    envelope_hz: tuple[float, float] | None = None  # tracks this band's envelope, not the sound

    @property
    def orders(self) -> Array:
        """The order of each bin. They reach far enough for a cut at the highest."""
        return np.arange(int(self.highest / self.resolution) + LOBE_BINS + 1) * self.resolution

    def frequencies_hz(self, rate_hz: float) -> Array:
        """The frequency of each bin of the frequency spectra, if there are any."""
        if self.resolution_hz is None:
            return np.empty(0)
        size = segment_size(rate_hz, self.resolution_hz)
        return np.arange(int(BANDWIDTH * size) + 1) * rate_hz / size


@dataclass(frozen=True, eq=False)
class OrderFrames:
    """Successive frames. One that is NaN, but for its times, stands for a gap between others."""

    tracking: Tracking
    times_s: Array  # of the middles
    spans_s: Array  # [frames, 2]: the time that each stands for, which the next one's adjoins
    rpm: Array
    overall: Array  # the mean square of the whole sound, or of the envelope's band
    by_order: Array  # [frames, orders]; of an envelope, the squared depth of modulation
    by_frequency: Array  # [frames, frequencies]

    def cuts(self, orders: Sequence[float]) -> Array:
        """The power [frames, orders] of each order, wherever it lies between bins."""
        return order_power(self.by_order, self.tracking.resolution, orders)


def order_power(by_order: Array, resolution: float, orders: Sequence[float]) -> Array:
    """The power [..., orders] within the window's main lobe around each order.

    It is NaN for an order that is beyond the spectrum, or too low to tell from an offset.
    """
    powers = np.full((*by_order.shape[:-1], len(orders)), np.nan)
    for index, order in enumerate(orders):
        middle = round(order / resolution, 6)
        first, last = int(np.ceil(middle)) - LOBE_BINS, int(middle) + LOBE_BINS
        if middle >= LOBE_BINS and last < by_order.shape[-1]:
            powers[..., index] = by_order[..., first : last + 1].sum(axis=-1) / NOISE_BINS
    return powers


def order_frames(
    blocks: Iterable[Array], rate_hz: float, shaft: Shaft, tracking: Tracking, start_s: float = 0.0
) -> Iterator[OrderFrames]:
    """The frames of one channel, whose first sample is at `start_s` on the shaft's clock.

    There are none where the shaft stands or its speed is not known.
    """
    shaft, stream = running(shaft), Passing(blocks)
    margin_s = _MARGIN_S
    if tracking.resolution_hz is not None:
        margin_s += segment_size(rate_hz, tracking.resolution_hz) / 2 / rate_hz
    ended_s = None
    for span_s in np.maximum(shaft.rpm.spans_s, start_s):
        for number, batch in enumerate(batches(shaft, span_s, 1 / tracking.resolution, rate_hz)):
            first = max(int((batch.times_s[0] - margin_s - start_s) * rate_hz), 0)
            samples = stream.read(first, int((batch.times_s[-1] + margin_s - start_s) * rate_hz))
            first_s = start_s + first / rate_hz
            steps = np.searchsorted(batch.times_s, first_s + len(samples) / rate_hz, "right") - 1
            if steps < batch.steps:
                return
            steps -= steps % (batch.steps // OVERLAP)
            heard = replace(batch, times_s=batch.times_s[: steps + 1])
            frames = _analysed(samples, rate_hz, first_s, heard, shaft, tracking)
            if number == 0 and ended_s is not None:
                yield _gap(frames, ended_s)
            ended_s = frames.spans_s[-1, 1]
            yield frames


def _gap(following: OrderFrames, from_s: float) -> OrderFrames:
    span_s = np.array([[from_s, following.spans_s[0, 0]]])
    values = following.rpm, following.overall, following.by_order, following.by_frequency
    unknown = (np.full_like(each[:1], np.nan) for each in values)
    return OrderFrames(following.tracking, span_s.mean(axis=1), span_s, *unknown)


def _analysed(
    samples: Array, rate_hz: float, start_s: float, batch: Batch, shaft: Shaft, tracking: Tracking
) -> OrderFrames:
    count, top_hz = len(samples), BANDWIDTH * rate_hz
    size = 2 * scipy.fft.next_fast_len(int(count + _MARGIN_S * rate_hz) // 2 + 1, real=True)
    samples = (samples - samples.mean(dtype=np.float64).astype(samples.dtype)).astype(np.float32)
    spectrum = scipy.fft.rfft(samples, size, norm="forward")
    if tracking.weighting != "Z":
        gains = weighting_power(np.fft.rfftfreq(size, 1 / rate_hz), tracking.weighting)
        spectrum *= np.sqrt(gains, dtype=np.float32)
        samples = scipy.fft.irfft(spectrum, norm="forward")[:count]
    if tracking.envelope_hz:
        low_hz, high_hz = tracking.envelope_hz[0], min(tracking.envelope_hz[1], top_hz)
        samples = _envelope(spectrum, low_hz * size / rate_hz, high_hz * size / rate_hz)
        spectrum, top_hz = scipy.fft.rfft(samples, norm="forward"), high_hz - low_hz

    orders, times_s = tracking.orders, batch.at(0.5)
    frames = resampled_frames(spectrum, rate_hz, start_s, batch, float(orders[-1]))
    means = frames @ hann(frames.shape[1])[:, None] * (2 / frames.shape[1])
    found = 8 * np.abs(spectra(frames - means)[:, : len(orders)]) ** 2
    if tracking.envelope_hz:
        found *= 2 / np.where(means**2 > FLOOR, means**2, np.nan)
    by_order = np.full((len(frames), len(orders)), np.nan, np.float32)
    by_order[:, : found.shape[1]] = found
    by_order[orders > top_hz / batch.framed(batch.speeds_hz).max(axis=1, keepdims=True)] = np.nan

    middles = np.round((times_s - start_s) * rate_hz).astype(int)
    return OrderFrames(
        tracking,
        times_s,
        np.stack([batch.at(0.5 - 0.5 / OVERLAP), batch.at(0.5 + 0.5 / OVERLAP)], axis=1),
        shaft.rpm.at(times_s),
        _mean_squares(samples[:count], (batch.times_s - start_s) * rate_hz, batch),
        by_order,
        _frequency_spectra(samples[:count], rate_hz, middles, tracking),
    )


def _envelope(spectrum: Array, low: float, high: float) -> Array:
    """The RMS at each moment of the band between two bins, by the Hilbert transform."""
    skirt = max(_ENVELOPE_SKIRT * (high - low), 1)
    band = ramp(np.arange(len(spectrum)), max(low - skirt / 2, 0), high + skirt / 2, skirt)
    analytic = scipy.fft.ifft(spectrum * band, 2 * (len(spectrum) - 1), norm="forward")
    return np.abs(analytic) * np.float32(np.sqrt(2))


def _mean_squares(samples: Array, places: Array, batch: Batch) -> Array:
    """Of each frame, weighted in angle as its spectrum is. `places` are the steps' edges."""
    energy = np.zeros(len(samples) + 1)
    np.cumsum(samples**2, dtype=np.float64, out=energy[1:])
    whole = np.clip(places.astype(int), 0, len(samples) - 1)
    energy = energy[whole] + (places - whole) * samples[whole] ** 2
    weights = hann(2 * batch.steps)[1::2] ** 2
    return batch.framed(np.maximum(np.diff(energy), 0) / np.diff(places)) @ weights / weights.sum()


def _frequency_spectra(samples: Array, rate_hz: float, middles: Array, tracking: Tracking) -> Array:
    bins = len(tracking.frequencies_hz(rate_hz))
    power = np.full((len(middles), bins), np.nan, np.float32)
    if tracking.resolution_hz is not None:
        size = segment_size(rate_hz, tracking.resolution_hz)
        starts = middles - size // 2
        whole = (starts >= 0) & (starts + size <= len(samples))
        segments = frame(samples, size, 1)[starts[whole]]
        power[whole] = densities(segments, rate_hz)[:, :bins] * (NOISE_BINS * rate_hz / size)
    return power
