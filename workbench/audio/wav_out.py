"""Writing a WAV of any length, a block at a time."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np
from soundfile import SoundFile, SoundFileError

from workbench.audio.formats.sndfile import native_name
from workbench.core.arrays import Array
from workbench.core.atomic import atomic_write
from workbench.core.errors import InputError

MAX_RIFF_BYTES = 4_000_000_000  # a little under 4 GB, as the length is an estimate


def write_wav(
    path: str | Path,
    blocks: Iterable[Array],
    rate_hz: float,
    bits: Literal[16, 24, 32] = 32,
    frames: float = 0,
) -> None:
    """Write blocks of [frames] or [frames, channels]: as RF64, if about `frames` need 4 GB.

    32 bits are floating point, which cannot clip; 16 and 24 are integers, clipped at full scale.
    If anything fails, or `blocks` is cancelled, nothing is written.
    """
    if not 1 <= round(rate_hz) < 1 << 30:
        raise InputError(f"{path}: a WAV cannot have a rate of {rate_hz:g} Hz. Export CSV instead.")
    first = next(blocks := iter(blocks), np.zeros(0))
    channels = first.shape[1] if first.ndim > 1 else 1
    coding = "FLOAT" if bits == 32 else f"PCM_{bits}"
    kind = "RF64" if frames * channels * bits / 8 > MAX_RIFF_BYTES else "WAV"
    with atomic_write(path) as partial:
        try:
            form = (round(rate_hz), channels, coding)
            with SoundFile(native_name(partial), "w", *form, format=kind) as file:
                for block in chain([first], blocks):
                    # libsndfile would round down, and so add an offset.
                    full = 2.0 ** (bits - 1)
                    file.write(block if bits == 32 else np.rint(np.nan_to_num(block) * full) / full)
        except SoundFileError as error:
            raise OSError("the drive is full or gone") from error
