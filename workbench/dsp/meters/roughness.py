"""Roughness by the model of Daniel and Weber (1997), from pascals."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.frames import Framer
from workbench.dsp.meters.traces import Outline, Trace

FRAME_S = 0.2
_CHANNELS_BARK = np.arange(1, 48, dtype=np.float32)[:, None] / 2
_TOP_HZ = 15500
_ENVELOPE_POINTS = 4096
_MODULATION_BINS = 130
_ASPER = 0.25

# fmt: off
_HALF_BARKS_HZ = [
    0, 50, 100, 150, 200, 250, 300, 350, 400, 450, 510, 570, 630, 700, 770, 840, 920, 1000, 1080,
    1170, 1270, 1370, 1480, 1600, 1720, 1850, 2000, 2150, 2320, 2500, 2700, 2900, 3150, 3400,
    3700, 4000, 4400, 4800, 5300, 5800, 6400, 7000, 7700, 8500, 9500, 10500, 12000, 13500, 15500]
# The model's curves, by Bark.
_EAR_GAIN_DB = {
    10: 0, 12: 1.15, 13: 2.31, 14: 3.85, 15: 5.62, 16: 6.92, 16.5: 7.38, 17: 6.92, 18: 4.23,
    18.5: 2.31, 19: 0, 20: -1.43, 21: -2.59, 21.5: -3.57, 22: -5.19, 22.5: -7.41, 23: -11.3,
    23.5: -20, 24: -40}
_THRESHOLD_DB = {
    0: 130, 0.01: 70, 0.17: 60, 0.8: 30, 1: 25, 1.5: 20, 2: 15, 3.3: 10, 4: 8.1, 5: 6.3, 6: 5,
    8: 3.5, 10: 2.5, 12: 1.7, 13.3: 0, 15: -2.5, 16: -4, 17: -3.7, 18: -1.5, 19: 1.4, 20: 3.8,
    21: 5, 22: 7.5, 23: 15, 24: 48}
_CARRIER_WEIGHT = dict(enumerate([
    0.15, 0.26, 0.38, 0.47, 0.54, 0.65, 0.76, 0.83, 0.9, 0.98, 0.98,
    0.9, 0.8, 0.7, 0.62, 0.54, 0.49, 0.43, 0.39, 0.35, 0.3]))
# The weight of each modulation frequency, from the channel with each number upwards.
_MODULATION_WEIGHT: dict[int, dict[float, float]] = {
    1: {0: 0, 17: 0.8, 23: 0.95, 25: 0.975, 32: 1, 37: 0.975, 48: 0.9, 67: 0.8, 90: 0.7, 114: 0.6,
        171: 0.4, 206: 0.3, 247: 0.2, 294: 0.1, 358: 0},
    5: {0: 0, 32: 0.8, 43: 0.95, 56: 1, 69: 0.975, 92: 0.9, 120: 0.8, 142: 0.7, 165: 0.6, 231: 0.4,
        277: 0.3, 331: 0.2, 397: 0.1, 502: 0},
    16: {0: 0, 23.5: 0.4, 34: 0.6, 47: 0.8, 56: 0.9, 63: 0.95, 79: 1, 100: 0.975, 115: 0.95,
         135: 0.9, 159: 0.85, 172: 0.8, 194: 0.7, 215: 0.6, 244: 0.5, 290: 0.4, 348: 0.3, 415: 0.2,
         500: 0.1, 645: 0},
    21: {0: 0, 19: 0.4, 44: 0.8, 52.5: 0.9, 58: 0.95, 75: 1, 101.5: 0.95, 114.5: 0.9, 132.5: 0.85,
         143.5: 0.8, 165.5: 0.7, 197.5: 0.6, 241: 0.5, 290: 0.4, 348: 0.3, 415: 0.2, 500: 0.1,
         645: 0},
    42: {0: 0, 15: 0.4, 41: 0.8, 49: 0.9, 53: 0.965, 64: 0.99, 71: 1, 88: 0.95, 94: 0.9, 106: 0.85,
         115: 0.8, 137: 0.7, 180: 0.6, 238: 0.5, 290: 0.4, 348: 0.3, 415: 0.2, 500: 0.1, 645: 0},
}
# fmt: on


@dataclass(frozen=True)
class Roughness:
    """Roughness in asper, in frames that overlap by half."""

    trace: Trace
    mean: float
    highest: float


def roughness(blocks: Iterable[Array], rate_hz: float) -> Roughness | None:
    """Measure a sound pressure. One that is shorter than FRAME_S has no roughness."""
    length = round(FRAME_S * rate_hz)
    framer, model = Framer(length, length // 2), _Model(length, rate_hz)
    outline, total, count = Outline(length // 2 / rate_hz), 0.0, 0
    for block in blocks:
        asper = np.array([model.asper(frame) for frame in framer(block)])
        outline.add(asper)
        total, count = total + float(asper.sum()), count + len(asper)
    trace = outline.trace()
    return Roughness(trace, total / count, float(trace.values.max())) if count else None


def _curve(points: dict, at: Array) -> Array:
    return np.interp(at, list(points), list(points.values())).astype(np.float32)


class _Model:
    """The model's curves, laid on the bins of one frame length."""

    def __init__(self, length: int, rate_hz: float) -> None:
        window = np.blackman(length + 1)[:-1]
        self._window = window * np.sqrt(2) / (window.sum() * 20e-6)  # a line shows its level
        self._hz = np.arange(min(length // 2, int(_TOP_HZ * FRAME_S))) * rate_hz / length
        bark = np.interp(self._hz, _HALF_BARKS_HZ, np.arange(len(_HALF_BARKS_HZ)) / 2)
        self._ear = 10 ** (_curve(_EAR_GAIN_DB, bark) / 20)
        self._threshold_db = _curve(_THRESHOLD_DB, bark)
        self._channel_threshold_db = _curve(_THRESHOLD_DB, _CHANNELS_BARK)
        # A channel is 1 Bark wide. These are the Barks from each line to its nearer edge.
        self._above = np.maximum(_CHANNELS_BARK - 0.5 - bark, 0).astype(np.float32)
        self._lower_slope_db = -27 * np.maximum(bark - 0.5 - _CHANNELS_BARK, 0).astype(np.float32)
        self._carrier_weight = _curve(_CARRIER_WEIGHT, _CHANNELS_BARK[:, 0])
        self._modulation_weight = np.empty((len(_CHANNELS_BARK), _MODULATION_BINS), np.float32)
        for first, points in _MODULATION_WEIGHT.items():
            self._modulation_weight[first - 1 :] = _curve(
                points, np.arange(_MODULATION_BINS) / FRAME_S
            )
        self._modulation_weight[:, :2] = 0  # the window's own rise and fall

    def asper(self, frame: Array) -> float:
        envelopes = np.abs(np.fft.ifft(self._excitations(frame), _ENVELOPE_POINTS))
        spectra = np.fft.rfft(envelopes, norm="forward")[:, :_MODULATION_BINS]
        weighted = spectra * self._modulation_weight
        sizes = np.maximum(np.linalg.norm(weighted, axis=1), 1e-12)
        depth = np.minimum(np.sqrt(2) * sizes / np.maximum(spectra[:, 0].real, 1e-6), 1)
        # Noise modulates channels 1 Bark apart differently, and so is not rough.
        correlation = np.vecdot(weighted[:-2], weighted[2:]).real / (sizes[:-2] * sizes[2:])
        agreement = np.append(correlation, [1, 1]) * np.append([1, 1], correlation)
        return _ASPER * float(self._carrier_weight @ (depth * agreement) ** 2)

    def _excitations(self, frame: Array) -> Array:
        """What each channel receives of each line [channels, bins], by Terhardt's slopes."""
        lines = np.fft.rfft(frame * self._window)[: len(self._hz)] * self._ear
        level_db = 20 * np.log10(np.maximum(np.abs(lines), 1e-9)).astype(np.float32)
        upper_slope = np.minimum(0.2 * level_db - 24 - 230 / np.maximum(self._hz, 1), 0)
        loss_db = self._lower_slope_db + self._above * upper_slope.astype(np.float32)
        gains = np.exp(np.maximum(loss_db, -200) * np.float32(np.log(10) / 20))
        gains *= (loss_db == 0) | (level_db + loss_db > self._channel_threshold_db)
        return gains * (lines * (level_db > self._threshold_db)).astype(np.complex64)
