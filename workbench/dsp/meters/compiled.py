"""Sample-by-sample loops, compiled by numba. Import this where it is used: numba loads slowly."""

from collections.abc import Callable
from typing import Any

import numba

from workbench.core.arrays import Array
from workbench.dsp.numba_cache import choose_cache_folder

choose_cache_folder()

# Keeps decaying states away from subnormal numbers, which are many times slower on some chips.
TINY = 1e-35


def compiled(loop: Callable[..., None]) -> Any:
    """Compile on first use. The code is kept for later runs, where a folder can be written."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
    try:
        return numba.njit(cache=True, **options)(loop)
    except RuntimeError:  # none can
        return numba.njit(**options)(loop)


@compiled
def run_sections(sections: Array, state: Array, samples: Array) -> None:
    """Filter samples [frames, lanes] in place by second-order sections [sections, 5, lanes]."""
    for s in range(len(sections)):
        c, z = sections[s], state[s]
        for n in range(len(samples)):
            for lane in range(samples.shape[1]):
                x = samples[n, lane]
                y = c[0, lane] * x + z[0, lane]
                z[0, lane] = c[1, lane] * x + z[1, lane] - c[3, lane] * y
                z[1, lane] = c[2, lane] * x + TINY - c[4, lane] * y
                samples[n, lane] = y


@compiled
def predict(predictors: Array, samples: Array) -> None:
    """Fill all but the first len(predictors) samples by linear prediction."""
    for n in range(len(predictors), len(samples)):
        total = TINY
        for k in range(len(predictors)):
            total += predictors[k] * samples[n - 1 - k]
        samples[n] = total
