"""Ways to change a sound for listening. Samples are [channels, time]."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Array
from workbench.dsp.series import running_median
from workbench.dsp.stft import OVERLAP, overlap_add, spectra, stft

# The samples from one frame to another, whatever the range: zero where the sound has none.
# Built from sources, a change gives the same result for any block size and after any seek.
Source = Callable[[int, int], Array]

MEDIAN_SPAN = 17  # frames or bins
_TINY = 1e-30
_OVER_SUBTRACTION, _LEAST_GAIN = 2.5, 0.03


def frame_size(rate_hz: float, duration_s: float) -> int:
    """The power of two nearest to this duration."""
    return max(32, 1 << max(0, round(np.log2(rate_hz * duration_s))))


def ramp(frames: Array, start: float, stop: float, length: float) -> Array:
    """A gain at `frames` that rises over `length` from `start`, and has fallen by `stop`."""
    inside = np.minimum(frames + 0.5 - start, stop - frames - 0.5)
    return (np.sin(np.clip(inside / length, 0, 1) * np.pi / 2) ** 2).astype(np.float32)


def band_passed(source: Source, low_hz: float, high_hz: float, rate_hz: float) -> Source:
    """The band alone, 80 dB above the rest, with no delay or change of phase."""
    low_hz, high_hz = max(low_hz, 0.0), min(high_hz, rate_hz / 2)
    skirt_hz = max(2.0, min(high_hz - low_hz, low_hz or high_hz, 1000.0) / 8)
    half = min(int(2.6 * rate_hz / skirt_hz), 1 << 16)  # Kaiser's rule for 80 dB
    taps = np.arange(-half, half + 1)
    low, high = 2 * low_hz / rate_hz, 2 * high_hz / rate_hz
    kernel = (high * np.sinc(high * taps) - low * np.sinc(low * taps)) * np.kaiser(len(taps), 8.0)
    responses: dict[int, Array] = {}

    def read(start: int, stop: int) -> Array:
        samples = source(start - half, stop + half)
        size = 1 << (samples.shape[1] - 1).bit_length()
        if size not in responses:
            responses[size] = np.fft.rfft(kernel, size)
        filtered = np.fft.irfft(np.fft.rfft(samples, size) * responses[size], size)
        return filtered[:, 2 * half : samples.shape[1]].astype(np.float32)

    return read


def without(source: Source, unwanted: Source, start: int, stop: int, fade: int) -> Source:
    """The sound less `unwanted` from `start` to `stop`. The fades lie outside that range."""

    def read(first: int, last: int) -> Array:
        gate = ramp(np.arange(first, last), start - fade, stop + fade, fade)
        samples = source(first, last)
        return samples - gate * unwanted(first, last) if gate.any() else samples

    return read


def separated(source: Source, tonal: bool, size: int) -> Source:
    """The tonal or the impulsive part, by median filtering (FitzGerald 2010). They add up."""
    hop, reach = size // OVERLAP, MEDIAN_SPAN // 2

    def read(start: int, stop: int) -> Array:
        first, last = start // hop * hop, -(-stop // hop) * hop
        margin = (OVERLAP - 1 + reach) * hop
        spectrum = stft(source(first - margin, last + margin), size, hop)
        magnitudes = np.abs(spectrum).max(axis=0)
        steady = running_median(magnitudes.T, reach, None).T.astype(np.float64) ** 2
        broad = running_median(magnitudes[reach:-reach], reach, "symmetric").astype(np.float64) ** 2
        share = (steady + _TINY) / (steady + broad + 2 * _TINY)
        mask = (share if tonal else 1 - share).astype(np.float32)
        return overlap_add(spectrum[:, reach:-reach] * mask)[:, start - first : stop - first]

    return read


def cleaned(source: Source, background: Array, size: int) -> Source:
    """What stands above a steady `background` [channels, time], by spectral subtraction."""
    hop = size // OVERLAP
    # The median passes over other events. For noise it is ln 2 of the mean.
    floor = np.median(np.abs(stft(background, size, hop)) ** 2, axis=1, keepdims=True) / np.log(2)

    def read(start: int, stop: int) -> Array:
        first, last = start // hop * hop, -(-stop // hop) * hop
        spectrum = stft(source(first - OVERLAP * hop, last + OVERLAP * hop), size, hop)
        ratio = np.pad(np.abs(spectrum) ** 2 / (floor + _TINY), ((0, 0), (0, 0), (1, 1)), "edge")
        # Cells are judged with their neighbours, or stray ones would be left as warbling tones.
        ratio = sliding_window_view(ratio, (3, 3), axis=(1, 2)).mean(axis=(3, 4))
        gain = np.maximum(1 - _OVER_SUBTRACTION / (ratio + _TINY), _LEAST_GAIN).astype(np.float32)
        return overlap_add(spectrum[:, 1:-1] * gain)[:, start - first : stop - first]

    return read


def stretched(source: Source, start: int, stop: int, speed: float, size: int) -> Iterator[Array]:
    """Blocks of the range at `speed` and its own pitch: a phase vocoder locked to the peaks."""
    hop, batch = size // OVERLAP, 64
    length = round((stop - start) / speed)
    turn: Array = np.ones(size // 2 + 1, np.complex64)
    kept = None
    for done in range(0, length, batch * hop):
        # Output frame j is centred j hops in, so frames -1 to 2 make the first hop.
        numbers = np.arange(-2 if kept is None else 1, batch + 2) + done // hop
        starts = np.round(numbers * hop * speed).astype(int) + start - size // 2
        frames = sliding_window_view(source(starts[0] - hop, starts[-1] + size), size, axis=-1)
        # At a speed such as 1/4, most frames a hop before others are among those others.
        places, which = np.unique(np.append(starts + hop, starts[1:]), return_inverse=True)
        found = spectra(frames[:, places - starts[0]])
        now, hop_before = found[:, which[: len(starts)]], found[:, which[len(starts) :]]
        # One turn serves all channels, which keeps the differences between them.
        slips = (now[:, :-1] * hop_before.conj()).sum(axis=0) + np.float32(_TINY)
        slips *= 1 / np.abs(slips)
        now = now[:, 1:]
        turns = np.empty_like(slips)
        for index, peaks in enumerate(_nearest_peaks(np.abs(now).max(axis=0))):
            turn = turns[index] = (turn * slips[index]).take(peaks)
        now, turn = now * turns, turn / np.abs(turn)
        now = now if kept is None else np.concatenate([kept, now], axis=1)
        kept = now[:, 1 - OVERLAP :]
        yield overlap_add(now)[:, : length - done]


def _nearest_peaks(magnitudes: Array) -> Array:
    """For each of [frames, bins], the bin of the nearest peak. Both ends count as peaks."""
    is_peak, inner = np.ones(magnitudes.shape, bool), magnitudes[:, 1:-1]
    is_peak[:, 1:-1] = (inner >= magnitudes[:, :-2]) & (inner >= magnitudes[:, 2:])
    peaks = np.flatnonzero(is_peak)
    widths = np.diff((peaks[:-1] + peaks[1:]) // 2 + 1, prepend=0, append=is_peak.size)
    return np.repeat(peaks % magnitudes.shape[1], widths).reshape(magnitudes.shape)


def limited(blocks: Iterator[Array], ceiling: float, rate_hz: float) -> Iterator[Array]:
    """The blocks, turned down at once where they would pass `ceiling` and up by 6 dB a second."""
    gain = 1.0
    for block in blocks:
        count = block.shape[1]
        room = ceiling / max(float(np.abs(block).max(initial=0)), _TINY)
        wanted = min(1.0, room, gain * 2 ** (count / rate_hz))
        if min(gain, wanted) < 1:
            reached = min(count, 32) if wanted < gain else count
            gains = np.interp(np.arange(count), [0, reached], [gain, wanted])
            block = np.clip(block * gains.astype(np.float32), -ceiling, ceiling)
        gain = wanted
        yield block
