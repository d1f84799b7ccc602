"""The peak of the waveform between its samples."""

import numpy as np

from workbench.core.arrays import Array

REACH = 24  # samples on each side; the interpolation holds to 45% of the rate
_TAPS = np.arange(-REACH, REACH + 1)
_DELAYS = _TAPS[:, None] - np.linspace(-1.5, 1.5, 49)
_KERNELS = np.sinc(_DELAYS) * np.i0(7 * np.sqrt(1 - (_DELAYS / (REACH + 2)) ** 2)) / np.i0(7)
_LEAST_SHARE = 0.6  # of a peak, that a sample within 1.5 steps of it reaches
_AT_ONCE = 2048


class TruePeak:
    """The largest magnitude in the frames `kept` of a stream.

    Only the crests that could be the largest are interpolated. At the stream's ends the samples
    stand as they are, since a cut in mid-sound would ring.
    """

    def __init__(self, kept: range) -> None:
        self.value = 0.0
        self._kept = kept
        self._held = np.empty(0)
        self._seen = 0

    def add(self, samples: Array) -> None:
        """Take the next samples."""
        first = self._seen - len(self._held)
        self._seen += len(samples)
        samples = np.concatenate([self._held, samples])
        self._held = samples[-2 * REACH :]
        start, stop = (max(edge - first, 0) for edge in (self._kept.start, self._kept.stop))
        sizes = np.abs(samples[start:stop])
        self.value = max(self.value, float(sizes.max(initial=0)))
        at = start + np.flatnonzero(sizes > _LEAST_SHARE * self.value)
        at = at[(at >= REACH) & (at < len(samples) - REACH)]
        here, before, after = samples[at], samples[at - 1], samples[at + 1]
        at = at[((here - before) * here > 0) & ((here - after) * here >= 0)]
        for part in range(0, len(at), _AT_ONCE):
            between = samples[at[part : part + _AT_ONCE, None] + _TAPS] @ _KERNELS
            self.value = max(self.value, float(np.abs(between).max()))
