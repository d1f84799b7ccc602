"""A long recording's coarse columns, made in one pass and kept in a bounded folder."""

import hashlib
import os
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from workbench.core.arrays import Array
from workbench.core.atomic import atomic_write
from workbench.core.clip import Clip
from workbench.core.folders import trim, user_folder
from workbench.core.parallel import parallel_map
from workbench.core.progress import SILENT, Progress
from workbench.dsp.spectrogram import pool_columns
from workbench.engine.inspect.layers import Layer, Levels, column_count, computed, peaks_of
from workbench.engine.inspect.reader import Reader

CACHE_BYTES = 2 << 30
_LAYOUT = 1  # part of every name: raise it when the columns change meaning
_LEVEL_STEP = 2
_PASS_FRAMES = 1 << 20


class Pyramid:
    """One layer of one channel: every second level from the stored one up, end to end in a file."""

    def __init__(self, key: str, frames: int, layer: Layer, channel: int) -> None:
        self.path = user_folder("cache") / "pictures" / f"{key}-{channel}-{layer.name}"
        self._frames, self._layer = frames, layer
        self._column_bytes = layer.rows * np.dtype(layer.stored_type).itemsize
        top = max(frames.bit_length(), layer.stored_level + 1)
        self._levels = range(layer.stored_level, top, _LEVEL_STEP)

    def is_made(self) -> bool:
        """Whether it can be read. Asking marks it as recently used."""
        try:
            os.utime(self.path)
            return self.path.stat().st_size == self._offset(self._levels.stop)
        except OSError:
            return False

    def read(self, level: int, columns: range) -> Array:
        """Columns [columns, rows] at the stored level or any above it."""
        below = max(each for each in self._levels if each <= level)
        return self._pooled(self.path, below, level, columns) * np.float32(self._layer.stored_step)

    def write(self, path: Path, level: int, first: int, values: Array) -> None:
        """Put columns, in stored steps, in their place in a file that is being made."""
        with path.open("rb+") as file:
            file.seek(self._offset(level) + first * self._column_bytes)
            file.write(values.astype(self._layer.stored_type).tobytes())

    def finish(self, path: Path, progress: Progress) -> None:
        """Make each level from the one below it."""
        step = max(_PASS_FRAMES // self._column_bytes, 1)
        for level in self._levels[1:]:
            count = column_count(self._frames, level)
            for first in range(0, count, step):
                progress.check()
                columns = range(first, min(first + step, count))
                values = self._pooled(path, level - _LEVEL_STEP, level, columns)
                self.write(path, level, first, values)

    def _pooled(self, path: Path, below: int, level: int, columns: range) -> Array:
        factor = 1 << (level - below)
        first = columns.start * factor
        count = min(columns.stop * factor, column_count(self._frames, below)) - first
        offset = self._offset(below) + first * self._column_bytes
        rows = self._layer.rows
        stored = np.fromfile(path, self._layer.stored_type, count * rows, offset=offset)
        spare = len(columns) * factor - count
        values = stored.reshape(count, rows)
        values = np.pad(values, ((0, spare), (0, 0)), "edge") if spare else values
        return pool_columns(values, factor)

    def _offset(self, level: int) -> int:
        before = sum(column_count(self._frames, each) for each in self._levels if each < level)
        return before * self._column_bytes


def content_key(reader: Reader) -> str:
    """A name for the file's samples. The time stamp catches edits that a fingerprint skips."""
    text = f"{_LAYOUT} {reader.clip.fingerprint()} {reader.stamp} {reader.info.frames}"
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def build_pyramids(
    clip: Clip,
    channels: tuple[int, ...],
    fft_size: int,
    progress: Progress = SILENT,
    high_pass_hz: float = 0.0,
) -> None:
    """Read the whole file once, so that these channels can be drawn exactly at any zoom."""
    with Reader(clip) as reader, ExitStack() as writing:
        key, frames = content_key(reader), reader.info.frames
        peaks = peaks_of(high_pass_hz, reader.info.rate_hz, frames)
        layers: tuple[Layer, ...] = (peaks, Levels(fft_size))
        reach = max(layer.reach for layer in layers)
        wanted = {(a, c): Pyramid(key, frames, a, c) for a in layers for c in channels}
        missing = {place: each for place, each in wanted.items() if not each.is_made()}
        if not missing:
            return
        channels = tuple(sorted({channel for _, channel in missing}))
        folder = next(iter(missing.values())).path.parent
        folder.mkdir(exist_ok=True)
        trim(folder, CACHE_BYTES, {each.path for each in wanted.values()})
        paths = {each: writing.enter_context(atomic_write(each.path)) for each in missing.values()}
        step = max(_PASS_FRAMES >> (len(channels) - 1).bit_length(), 8 * fft_size)

        def add(start: int) -> None:
            # One read serves both layers.
            held = reader.read(channels, start - reach, start + step + reach)

            def read(first: int, last: int) -> Array:
                return held[:, first - start + reach : last - start + reach]

            for layer in layers:
                level = layer.stored_level
                columns = range(start >> level, column_count(min(start + step, frames), level))
                values = computed(read, len(channels), layer, level, columns)
                for channel, made in zip(channels, values, strict=True):
                    if pyramid := missing.get((layer, channel)):
                        pyramid.write(
                            paths[pyramid], level, columns.start, made / layer.stored_step
                        )

        parallel_map(add, range(0, frames, step), progress.part(0, 0.95), f"Reading {clip.name}")
        for pyramid in progress.part(0.95, 1).each(paths):
            pyramid.finish(paths[pyramid], progress)
        reader.check_unchanged()
