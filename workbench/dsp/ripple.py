"""The fine peaks and dips of a spectrum, which a part and its path to a sensor leave on a sound."""

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.series import neighbours
from workbench.dsp.stft import stft

FRAME_S = 0.032
FREQUENCY_HZ = np.arange(1, 513) / FRAME_S
_REACH = 8  # bins on each side, whose mean is the spectrum's broad shape


def ripple(samples: Array, rate_hz: float, bands_hz: Array, noise: Array, ratios: Array) -> Array:
    """A unit vector over FREQUENCY_HZ, or zeros. Two of one source have a high dot product.

    At each of `bands_hz`, `noise` is the background's density, and `ratios` the sound over it.
    """
    size = max(4 * round(FRAME_S * rate_hz / 4), 8)
    steep = np.diff(samples.astype(float))  # keeps road rumble from leaking up the spectrum
    power = np.abs(stft(np.pad(steep, (0, max(size - len(steep), 0))), size, size // 4)) ** 2
    own_hz = np.fft.rfftfreq(size, 1 / rate_hz)
    ratio = np.interp(own_hz, bands_hz, ratios)
    trust = (ratio / (3 + ratio)) ** 2
    under = np.interp(own_hz, bands_hz, noise * (1 + ratios) * bands_hz**2)
    frames = power @ (trust / (under + 1e-30))
    logs = np.log((frames / (frames.sum() + 1e-300)) ** 2 @ power + 1e-300)
    detail = (logs - neighbours(logs, _REACH, "edge").mean(axis=1)) * trust
    detail = np.interp(
        FREQUENCY_HZ, own_hz[own_hz < 0.44 * rate_hz], detail[own_hz < 0.44 * rate_hz], right=0
    )
    detail /= np.sqrt(1 + FREQUENCY_HZ / 2000)  # so that the many high bins do not decide alone
    return np.asarray(detail / (np.linalg.norm(detail) or 1), np.float32)
