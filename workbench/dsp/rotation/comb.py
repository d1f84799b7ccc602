"""How well a family of orders fits the sound, for each rpm and each rate at which it may change."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.blocks import rechunk, resampled
from workbench.dsp.frames import Framer
from workbench.dsp.series import running_median
from workbench.dsp.stft import hann

HOP_S = 0.1
STEP = 0.0025  # between two candidate speeds, as a natural log
SLOPES = np.array([-16, -12, -8, -6, -4, -3, -2, -1, 0, 1, 2, 3, 4, 6, 8, 12, 16])  # steps a hop

# A long window finds a faint engine, and a short one follows a quick change.
_WINDOWS_S = np.clip(2.4 / np.maximum(np.abs(SLOPES), 1), 0.6, 1.2)
_REACH_S = 0.7  # either side of a frame's middle, once it is stretched
_MULTIPLES = np.array([1, 2, 3, 4])  # of the strongest order
_WEIGHTS = np.array([1.4, 0.9, 0.5, 0.3], np.float32)
_BAND_HZ = 25.0  # either side, over which the background is taken
_STEADY = 4.0  # a tone that never moves is lowered by up to this power ratio
_TINY = 1e-30
_NOISE_FIT = 0.37  # the mean of log(1 + power / 2) in noise


class Comb:
    """Scores frames of sound. Each is resampled for each slope, so that moving orders are sharp."""

    def __init__(self, rate_hz: float, order: float, lowest_rpm: float, highest_rpm: float) -> None:
        self.rpm = lowest_rpm * np.exp(np.arange(0, np.log(highest_rpm / lowest_rpm) + STEP, STEP))
        lines_hz = np.outer(_MULTIPLES, self.rpm * order / 60)
        top_hz = min(lines_hz.max(), 0.45 * rate_hz)
        self._from_hz, self._rate_hz = rate_hz, 200 * int(np.ceil(top_hz / 80))
        self._reach = round(_REACH_S * self._rate_hz)
        lengths = 2 * np.round(_WINDOWS_S * self._rate_hz / 2).astype(int)
        length = int(lengths.max())
        self._size = 1 << (length * 5 // 4).bit_length()
        self._windows = [hann(each) / np.float32(each**0.5) for each in lengths]
        bin_hz = self._rate_hz / self._size
        self._bins, self._band = int(top_hz / bin_hz) + 2, round(_BAND_HZ / bin_hz)
        self._lines = np.minimum(np.round(lines_hz / bin_hz).astype(int), self._bins - 1)
        self._weights = _WEIGHTS[:, None] * (lines_hz <= top_hz)
        # Frames come at twice the rate that is transformed, so straight lines interpolate well.
        self._places = []
        for slope, each in zip(SLOPES, lengths, strict=True):
            even_s, growth = (np.arange(each) - each / 2) / self._rate_hz, slope * STEP / HOP_S
            times_s = np.log1p(growth * even_s) / growth if slope else even_s
            places = 2 * (times_s * self._rate_hz + self._reach)
            self._places.append((places.astype(int), (places % 1).astype(np.float32)))

    def frames(self, blocks: Iterable[Array]) -> Iterator[Array]:
        """Batches [frames, channels, samples], centred on 0, `HOP_S` and so on to the end."""
        stream = (
            np.nan_to_num(b.reshape(len(b), -1), posinf=0, neginf=0) for b in blocks if len(b)
        )
        if (first := next(stream, None)) is None:
            return
        channels, rate_hz = first.shape[1], 2 * self._rate_hz
        sound = resampled(chain([first], stream), self._from_hz, rate_hz, channels)
        padding = [np.zeros((2 * self._reach, channels), np.float32)]
        framers = [Framer(4 * self._reach, round(HOP_S * rate_hz)) for _ in range(channels)]
        for chunk in rechunk(chain(padding, sound, padding), 2 * rate_hz):
            batch = np.stack([cut(row) for cut, row in zip(framers, chunk.T, strict=True)], axis=1)
            if len(batch):
                yield batch

    def background(self, blocks: Iterable[Array]) -> Array:
        """The usual spectrum [channels, bins], with its resonances and its weaker steady tones."""
        total, count = np.zeros((1, self._bins)), np.zeros((1, 1))
        for batch in self.frames(blocks):
            power = self._power(batch[::2], len(SLOPES) // 2)
            sounds = power.max(axis=-1, keepdims=True) > _TINY
            total = total + (np.log(power + _TINY) * sounds).sum(axis=0)
            count = count + sounds.sum(axis=0)
        usual = np.exp(total / np.maximum(count, 1))
        floor = running_median(usual, self._band)
        # In a few seconds, the engine's own orders would be taken for the background.
        trust = np.minimum(count * 2 * HOP_S / 30, 1)
        shape = floor * np.minimum(usual / floor, _STEADY) ** trust
        return np.maximum(shape, 1e-8 * usual.max(axis=-1, keepdims=True)).astype(np.float32)

    def scores(self, batch: Array, background: Array) -> Array:
        """[frames, slopes, speeds]: about 0 in noise, and more on an engine."""
        level = self._level(self._power(batch, len(SLOPES) // 2) / background)
        scale = 1 / (background * level + _TINY)
        scores = np.empty((len(batch), len(SLOPES), len(self.rpm)), np.float32)
        for slope in range(len(SLOPES)):
            excess = (self._power(batch, slope) * scale).mean(axis=1)
            # The log keeps one loud tone from outvoting a family of orders.
            fit = np.log1p(excess / 2)
            fit -= _NOISE_FIT
            scores[:, slope] = (fit[:, self._lines] * self._weights).sum(axis=1)
        return scores

    def _power(self, batch: Array, slope: int) -> Array:
        index, share = self._places[slope]
        before, after = (batch.take(index + k, axis=-1) for k in (0, 1))
        warped = (before + (after - before) * share) * self._windows[slope]
        return np.abs(np.fft.rfft(warped, self._size, norm="forward")[..., : self._bins]) ** 2

    def _level(self, power: Array) -> Array:
        """The mean power of the noise around each bin, which a knock or a rough road raises."""
        medians = running_median(power[..., ::4], max(self._band // 3, 1))
        return np.repeat(medians, 4, axis=-1)[..., : self._bins] / np.float32(np.log(2))
