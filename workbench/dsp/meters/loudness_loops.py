"""The two steps of ISO 532-1 that depend on their own past. Compiled: import them late."""

import math

from workbench.core.arrays import Array
from workbench.dsp.meters.compiled import TINY, compiled

SUBSTEPS = 24
_STEP_S = 1 / 48000
_SHORT_S, _LONG_S, _VARIABLE_S = 0.005, 0.015, 0.075

# The network of two capacitors that models forward masking, solved over one substep.
_HALF = (_VARIABLE_S + _LONG_S) / (_VARIABLE_S * _SHORT_S) / 2
_ROOT = math.sqrt(_HALF**2 - 1 / (_SHORT_S * _VARIABLE_S))
_E1, _E2 = math.exp((_ROOT - _HALF) * _STEP_S), math.exp((-_ROOT - _HALF) * _STEP_S)
_K1, _K2 = 1 + _VARIABLE_S * (_ROOT - _HALF), 1 - _VARIABLE_S * (_ROOT + _HALF)
_STORE_FROM_OUTPUT = (_E1 - _E2) / (_K1 - _K2)
_STORE_FROM_STORE = (_K1 * _E2 - _K2 * _E1) / (_K1 - _K2)
_OUTPUT_FROM_OUTPUT = (_K1 * _E1 - _K2 * _E2) / (_K1 - _K2)
_OUTPUT_FROM_STORE = -_K1 * _K2 * _STORE_FROM_OUTPUT
_LONG_DECAY = math.exp(-_STEP_S / _LONG_S)
_CHARGE = math.exp(-_STEP_S / _VARIABLE_S)


@compiled
def decay(core: Array, previous: Array, output: Array, store: Array) -> None:
    """Let core loudness [frames, bands] die away, in place: more slowly after a longer sound.

    The other arrays hold each band's state.
    """
    for frame in range(len(core)):
        for substep in range(1, SUBSTEPS + 1):
            share = substep / SUBSTEPS
            for band in range(core.shape[1]):
                now = previous[band] + share * (core[frame, band] - previous[band]) + TINY
                out, held = output[band], store[band]
                fast = out * _OUTPUT_FROM_OUTPUT + held * _OUTPUT_FROM_STORE
                fallen = max(fast if out > held else out * _LONG_DECAY, now)
                drained = out * _STORE_FROM_OUTPUT + held * _STORE_FROM_STORE
                drained = min(drained, fallen) if out > held else fallen
                output[band] = fallen if now < out else now
                store[band] = drained if now < out else now + (held - now) * _CHARGE
        for band in range(core.shape[1]):
            previous[band] = core[frame, band]
            core[frame, band] = output[band]


@compiled
def spread(
    core: Array, tops: Array, floors: Array, slopes: Array, total: Array, specific: Array
) -> None:
    """Add the upper slopes of masking to core loudness [frames, bands], and sum over Bark.

    Band b ends at `tops[b]` Bark. Above `floors[r]` sone/Bark it falls by `slopes[r, b]` a Bark.
    Fills `total` [frames] and, for evenly spaced frames, `specific` [rows, 240].
    """
    stride = -(-len(core) // len(specific))
    for frame in range(len(core)):
        area = bark = height = 0.0
        point = 0 if frame % stride == 0 else specific.shape[1]
        for band in range(len(tops)):
            own = core[frame, band] if band < core.shape[1] else 0.0
            row = 0
            while bark < tops[band]:
                slope, end, lower = 0.0, tops[band], own
                if height > own:
                    while floors[row] >= height:
                        row += 1
                    slope, lower = slopes[row, band], max(floors[row], own)
                    end = bark + (height - lower) / slope
                    if end > tops[band]:
                        end, lower = tops[band], height - (tops[band] - bark) * slope
                else:
                    height = own
                area += (end - bark) * (height + lower) / 2
                while point < specific.shape[1] and (point + 1) / 10 <= end + 1e-6:
                    specific[frame // stride, point] = height - ((point + 1) / 10 - bark) * slope
                    point += 1
                bark, height = end, lower
        total[frame] = area
