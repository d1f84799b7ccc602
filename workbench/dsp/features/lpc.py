"""Linear prediction by the autocorrelation method, for many frames at once."""

import numpy as np

from workbench.core.arrays import Array

# Added to lag 0: white noise 90 dB down keeps the recursion stable on a pure tone, and the
# absolute floor gives digital silence a flat, finite spectrum.
_RELATIVE_FLOOR = 1e-9
_ABSOLUTE_FLOOR = 1e-20


def autocorrelation(frames: Array, order: int) -> Array:
    """Lags 0 to `order` of windowed frames [frames, samples], as [frames, order + 1]."""
    frames = np.asarray(frames, np.float64)
    length = frames.shape[1]
    lags = np.zeros((order + 1, len(frames)))
    for lag in range(min(order + 1, length)):
        np.vecdot(frames[:, lag:], frames[:, : length - lag], out=lags[lag])
    return lags.T


def levinson(lags: Array) -> tuple[Array, Array]:
    """Predictors [frames, order] and error powers [frames] from lags [frames, order + 1].

    A sample is predicted as the sum of `predictors[k - 1]` times the sample k steps back.
    """
    # Frames run along rows, so that each step of the recursion works on contiguous memory.
    r = np.ascontiguousarray(lags.T, np.float64)
    a = np.empty_like(r[1:])
    error = r[0] * (1 + _RELATIVE_FLOOR) + _ABSOLUTE_FLOOR
    for m in range(len(a)):
        reflection = (r[m + 1] - np.einsum("kt,kt->t", a[:m], r[m:0:-1])) / error
        a[:m] -= reflection * a[:m][::-1]
        a[m] = reflection
        error *= 1 - reflection**2
    return a.T, error


def all_pole_cepstra(predictors: Array, error: Array) -> Array:
    """Cepstra [frames, order + 1] of all-pole models. The zeroth is the log of the error power."""
    a = np.ascontiguousarray(predictors.T)
    index = np.arange(1, len(a) + 1)[:, None]
    scaled = a * index  # n c(n), which takes the fractions out of the recursion
    for n in range(1, len(a)):
        scaled[n] += np.einsum("kt,kt->t", scaled[:n], a[:n][::-1])
    return np.vstack([np.log(error), scaled / index]).T
