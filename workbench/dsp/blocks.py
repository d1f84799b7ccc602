"""Streams of samples, as blocks [frames] or [frames, channels] of any length."""

from collections.abc import Iterable, Iterator

import numpy as np
import soxr

from workbench.core.arrays import Array


def rechunk(blocks: Iterable[Array], frames: int) -> Iterator[Array]:
    """The same samples in chunks of `frames`, of which only the last may be shorter."""
    held: list[Array] = []
    for block in blocks:
        held.append(block)
        if sum(map(len, held)) >= frames:
            joined = np.concatenate(held) if len(held) > 1 else block
            whole = len(joined) - len(joined) % frames
            yield from (joined[at : at + frames] for at in range(0, whole, frames))
            held = [joined[whole:]] if whole < len(joined) else []
    if any(map(len, held)):
        yield np.concatenate(held)


def resampled(
    blocks: Iterable[Array], from_hz: float, to_hz: float, channels: int = 0, dtype: str = "float32"
) -> Iterator[Array]:
    """The stream at another rate. Give `channels` if its blocks have that axis."""
    if from_hz == to_hz:
        yield from blocks
        return
    resampler = soxr.ResampleStream(from_hz, to_hz, channels or 1, dtype)
    for block in blocks:
        yield resampler.resample_chunk(np.ascontiguousarray(block, dtype))
    yield resampler.resample_chunk(np.empty((0, channels) if channels else 0, dtype), last=True)
