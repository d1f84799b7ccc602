"""Writing a WAV of any length, a block at a time."""

import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import numpy as np

from workbench.core.arrays import Array
from workbench.core.atomic import atomic_write
from workbench.core.errors import InputError

Bits = Literal[16, 24, 32]

MAX_RIFF_BYTES = 0xFFFFFFFF
_HEADER_BYTES = 94


def write_wav(path: str | Path, blocks: Iterable[Array], rate_hz: float, bits: Bits = 32) -> int:
    """Write blocks of [frames] or [frames, channels], and give the number of frames.

    32 bits are floating point, which cannot clip; 16 and 24 are integers, clipped at full scale.
    Past 4 GB the file is RF64. If anything fails, or `blocks` is cancelled, nothing is written.
    """
    if not 1 <= round(rate_hz) < 1 << 30:
        raise InputError(f"{path}: a WAV cannot have a rate of {rate_hz:g} Hz. Export CSV instead.")
    frames, channels = 0, 0
    with atomic_write(path) as partial, partial.open("wb") as file:
        file.seek(_HEADER_BYTES)
        for block in blocks:
            width = 1 if block.ndim == 1 else block.shape[1]
            if channels and width != channels:
                raise ValueError(f"a block has {width} channels after one with {channels}")
            frames, channels = frames + len(block), width
            file.write(_encode(block, bits))
        file.write(b"\0" * (file.tell() % 2))
        file.seek(0)
        file.write(_header(frames, channels or 1, round(rate_hz), bits))
    return frames


def _encode(block: Array, bits: Bits) -> bytes:
    if bits == 32:
        return block.astype("<f4", copy=False).tobytes()
    full = 1 << bits - 1
    words = np.clip(np.rint(np.nan_to_num(block) * full), -full, full - 1).astype("<i4", order="C")
    return words.reshape(-1, 1).view(np.uint8)[:, : bits // 8].tobytes()


def _header(frames: int, channels: int, rate_hz: int, bits: Bits) -> bytes:
    frame_bytes = channels * bits // 8
    data_bytes = frames * frame_bytes
    riff_bytes = _HEADER_BYTES - 8 + data_bytes + data_bytes % 2
    sizes = struct.pack("<IQQQI", 28, riff_bytes, data_bytes, frames, 0)
    if riff_bytes > MAX_RIFF_BYTES:
        start = b"RF64\xff\xff\xff\xffWAVEds64" + sizes
        frames = data_bytes = 0xFFFFFFFF
    else:
        start = b"RIFF" + struct.pack("<I", riff_bytes) + b"WAVEJUNK" + sizes[:4] + bytes(28)
    tag, byte_rate = 3 if bits == 32 else 1, min(rate_hz * frame_bytes, 0xFFFFFFFF)
    form = struct.pack("<IHHIIHHH", 18, tag, channels, rate_hz, byte_rate, frame_bytes, bits, 0)
    fact = struct.pack("<II", 4, frames)
    return start + b"fmt " + form + b"fact" + fact + b"data" + struct.pack("<I", data_bytes)
