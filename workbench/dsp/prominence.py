"""How far a sound stands out from the background of its own channel."""

import numpy as np

from workbench.core.arrays import Array

STANDS_OUT_DB = 6.0  # steady noise and machines seldom reach it
_SAME_SOUND = 0.6  # the correlation of two channels' excess
_RANGE = 1e-6  # of the highest power: what is fainter counts as background


def excess_db(power: Array) -> Array:
    """Each frame's mean excess over its bands' medians, from powers [frames, bands]."""
    floor, loudest = _RANGE * power.max(initial=0), power.max(axis=1)
    if not floor > 0:
        return np.zeros(len(power), np.float32)
    ranked = np.sort(power[loudest > floor], axis=0)  # padding is no background
    background = (ranked[len(ranked) // 2] + ranked[(len(ranked) - 1) // 2]) / 2 + floor
    return 10 * np.log10(np.maximum(power / background, 1)).mean(axis=1, dtype=np.float32)


def is_same_sound(one: Array, other: Array) -> bool:
    """Whether two channels' excesses rise and fall together."""
    frames = min(len(one), len(other))
    if frames < 4:
        return False
    a, b = (each[:frames] - each[:frames].mean() for each in (one, other))
    return bool(a @ b > _SAME_SOUND * np.sqrt((a @ a) * (b @ b)))
