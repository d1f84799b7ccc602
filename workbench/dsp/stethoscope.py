"""A live channel made fit to listen to: one band of it, at a safe and even level."""

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.filters import Convolver, high_pass_response

USUAL_RMS = 0.03  # of the background, at a volume of 0 dB
CEILING = 0.5
_MOST_GAIN = 1000.0
_LEARN_S = 0.25
_LOUD_RMS, _LOUD_S, _CUT = 0.2, 0.4, 0.3


class Stethoscope:
    """Sets its gain from the first moments, in silence, and later only ever lowers it.

    A loudspeaker that feeds its microphone howls. Each time the sound stays loud it is cut by
    10 dB, so a howl dies. A knock is too short for that.
    """

    def __init__(self, rate_hz: float, low_hz: float, high_hz: float) -> None:
        self.volume_db, self.cuts = 0.0, 0
        self._rate_hz = rate_hz
        response = high_pass_response(min(max(low_hz, 20.0), rate_hz / 4), rate_hz)
        if high_hz < 0.45 * rate_hz:
            half = round(4 * rate_hz / high_hz)
            taps, edge = np.arange(-half, half + 1), 2 * high_hz / rate_hz
            response = np.convolve(response, edge * np.sinc(edge * taps) * np.hanning(len(taps)))
        self._filter = Convolver(response)
        self._heard: list[Array] = []
        self._gain = self._loud_s = 0.0

    def __call__(self, block: Array) -> Array:
        band = self._filter(np.nan_to_num(block))
        if not self._gain:
            self._heard.append(band)
            if len(heard := np.concatenate(self._heard)) >= _LEARN_S * self._rate_hz:
                self._gain = USUAL_RMS / max(_rms(heard), USUAL_RMS / _MOST_GAIN)
            return np.zeros_like(band)
        sound = band * np.float32(self._gain * 10 ** (self.volume_db / 20))
        # Echoes of a howl come with gaps, so quiet moments only count against it by a third.
        step_s = len(block) / self._rate_hz
        self._loud_s = max(self._loud_s + (step_s if _rms(sound) > _LOUD_RMS else -step_s / 3), 0)
        if self._loud_s > _LOUD_S:
            self._gain, self._loud_s, self.cuts = self._gain * _CUT, 0.0, self.cuts + 1
        return CEILING * np.tanh(sound / CEILING)


def _rms(samples: Array) -> float:
    return float(np.sqrt(np.mean(np.square(samples, dtype=float))))
