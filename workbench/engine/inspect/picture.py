"""Pictures of any part of a recording, at any zoom, in bounded memory."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np
from cachetools import LRUCache

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.progress import SILENT, Progress
from workbench.dsp.spectrogram import pool_rows
from workbench.engine.inspect.layers import (
    HighPassedPeaks,
    Layer,
    Levels,
    column_count,
    computed,
    peaks_of,
    sampled,
)
from workbench.engine.inspect.pyramid import Pyramid, content_key
from workbench.engine.inspect.reader import Reader

FFT_SIZES = tuple(1 << power for power in range(6, 15))
MAX_STACKED = 16
SHORT_FRAMES = 1 << 22  # a file up to this length needs no pyramid
TILE_COLUMNS = 64
MEMORY_BYTES = 64 << 20
BACKGROUND_S = 2.0
_BACKGROUND_COLUMNS = 16
_QUICK_WORK = 1 << 20  # samples that can be worked through between two frames of the screen


@dataclass(frozen=True)
class View:
    """What to picture. `row_edges_hz` bound the spectrogram's rows: none for a waveform alone."""

    start_s: float
    end_s: float
    channels: tuple[int, ...]
    width: int = 1000  # pixels
    row_edges_hz: tuple[float, ...] = ()
    fft_size: int = 1024
    above_background: bool = False
    high_pass_hz: float = 0.0  # of the waveform


@dataclass(frozen=True)
class Waveform:
    """Each column's lowest and highest value [channels, columns], in its channel's unit."""

    times_s: Array
    low: Array
    high: Array
    frames_per_column: int
    high_pass_hz: float = 0.0


@dataclass(frozen=True)
class Spectrogram:
    """Levels [channels, rows, columns] in dB re each channel's reference, or above background."""

    levels_db: Array
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Picture:
    """A view as drawn. A provisional one is coarser than asked, or misses short sounds."""

    view: View
    channels: tuple[Channel, ...]
    waveform: Waveform
    spectrogram: Spectrogram | None
    provisional: bool


class TileCache:
    """Arrays by key. Those used longest ago go when the total passes the limit."""

    def __init__(self, limit_bytes: int) -> None:
        self.tiles: LRUCache[Hashable, Array] = LRUCache(limit_bytes, attrgetter("nbytes"))

    def get(self, key: Hashable, make: Callable[[], Array]) -> Array:
        if (tile := self.tiles.get(key)) is None:
            tile = make()
            if tile.nbytes <= self.tiles.maxsize:
                self.tiles[key] = tile
        return tile


@dataclass(frozen=True)
class _Strip:
    """A row of tiles. A guessed one is made from samples taken here and there."""

    layer: Layer
    channels: tuple[int, ...]
    level: int
    guessed: bool = False


class Pictures:
    """Pictures of one open recording. Use it from one thread."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self._frames, self._rate_hz = reader.info.frames, reader.info.rate_hz
        self._raw, self._drawn = TileCache(MEMORY_BYTES // 2), TileCache(MEMORY_BYTES // 2)
        self._progress = SILENT

    def picture(self, view: View, quick: bool = False, progress: Progress = SILENT) -> Picture:
        """The view, exact unless it needs pyramids that are not built, or `quick` forbids it."""
        self.reader.check_unchanged()
        self._progress = progress
        channels = tuple(self.reader.channels[index] for index in view.channels)
        # A spectrogram's column is at least a pixel wide, so that the screen drops none.
        level = math.ceil(
            math.log2(max((view.end_s - view.start_s) * self._rate_hz / view.width, 1))
        )
        peaks = peaks_of(view.high_pass_hz, self._rate_hz, self._frames)
        strip, exact = self._choose(peaks, view, max(level - 1, 0), quick)
        waveform, spectrogram = self._waveform(strip, view, channels), None
        if view.row_edges_hz:
            layer = Levels(view.fft_size)
            strip, sharp = self._choose(layer, view, max(level, layer.finest_level), quick)
            spectrogram, exact = self._spectrogram(strip, view), exact and sharp
        return Picture(view, channels, waveform, spectrogram, not exact)

    def _choose(self, layer: Layer, view: View, level: int, quick: bool) -> tuple[_Strip, bool]:
        """The best strip that there is time for, and whether it is the one asked for."""
        strip = _Strip(layer, view.channels, level)
        if self._frames <= SHORT_FRAMES:
            stored = False
        else:
            stored = all(self._pyramid(layer, each).is_made() for each in view.channels)
            if level >= layer.stored_level:
                return _Strip(layer, view.channels, level, not stored), stored
        if not quick:
            return strip, True
        if not stored:
            # A guess looks unlike the real thing, so it is worth a short wait to do without.
            slow = self._work(strip, view) > 16 * _QUICK_WORK
            return _Strip(layer, view.channels, level, slow), not slow
        while strip.level < layer.stored_level and self._work(strip, view) > _QUICK_WORK:
            strip = _Strip(layer, view.channels, strip.level + 1)
        return strip, strip.level == level

    def _work(self, strip: _Strip, view: View) -> int:
        """About how many samples must be worked through to draw the view from this strip."""
        missing = sum(
            (strip, index) not in self._raw.tiles
            and (strip, index, view.row_edges_hz, view.above_background) not in self._drawn.tiles
            for index in _tiles_of(self._columns(strip, view))
        )
        each = max(1 << strip.level, strip.layer.least_work) * len(strip.channels)
        return missing * TILE_COLUMNS * each

    def _waveform(self, strip: _Strip, view: View, channels: tuple[Channel, ...]) -> Waveform:
        columns = self._columns(strip, view)
        peaks = _joined(columns, lambda index: self._tile(strip, index))
        scales = np.array([each.scale for each in channels])[:, None]
        high, low = peaks[..., 0] * scales, -peaks[..., 1] * scales
        size = 1 << strip.level
        centres = np.arange(columns.start, columns.stop) * size + (size - 1) / 2
        times_s = np.minimum(centres, self._frames - 1) / self._rate_hz
        cutoff_hz = strip.layer.cutoff_hz if isinstance(strip.layer, HighPassedPeaks) else 0.0
        return Waveform(times_s, np.minimum(low, high), np.maximum(low, high), size, cutoff_hz)

    def _spectrogram(self, strip: _Strip, view: View) -> Spectrogram:
        edges = np.array(view.row_edges_hz) * view.fft_size / self._rate_hz
        offsets_db = 20 * np.log10(np.abs(self.reader.sizes[list(view.channels), None, None]))
        offsets_db = offsets_db.astype(np.float32)

        def draw(index: int) -> Array:
            base_db = self._background(strip, index) if view.above_background else -offsets_db
            return pool_rows(self._tile(strip, index) - base_db, edges)

        def drawn(index: int) -> Array:
            key = (strip, index, view.row_edges_hz, view.above_background)
            return self._drawn.get(key, lambda: draw(index))

        columns, column_s = self._columns(strip, view), (1 << strip.level) / self._rate_hz
        levels_db = _joined(columns, drawn).transpose(0, 2, 1)
        return Spectrogram(levels_db, columns.start * column_s, columns.stop * column_s)

    def _background(self, strip: _Strip, index: int) -> Array:
        """Each bin's running median under a tile: over `BACKGROUND_S`, or longer when far out."""
        level = max(strip.level, strip.layer.sampled_level)
        coarse = _Strip(strip.layer, strip.channels, level, strip.guessed)
        block_frames = _BACKGROUND_COLUMNS << level
        reach = min(max(1, round(BACKGROUND_S / 2 * self._rate_hz / block_frames)), 64)
        last = max(self._frames // block_frames - 1, 0)
        columns = self._tile_columns(strip, index)
        centres = (np.arange(columns.start, columns.stop) + 0.5) * (1 << strip.level)
        places = np.clip(centres / block_frames - 0.5, 0, last)
        first = int(places[0])

        def median(block: int) -> Array:
            tile, start = divmod(block * _BACKGROUND_COLUMNS, TILE_COLUMNS)
            return self._raw.get(
                (coarse, "median", block),
                lambda: _middle(self._tile(coarse, tile)[:, start : start + _BACKGROUND_COLUMNS]),
            )

        def running(block: int) -> Array:
            near = range(max(block - reach, 0), min(block + reach, last) + 1)
            return _middle(np.stack([median(each) for each in near], axis=1))

        knots = np.stack([running(min(b, last)) for b in range(first, int(places[-1]) + 2)], axis=1)
        before, shares = places.astype(int) - first, np.float32(places % 1).reshape(-1, 1)
        return knots[:, before] * (1 - shares) + knots[:, before + 1] * shares

    def _tile(self, strip: _Strip, index: int) -> Array:
        return self._raw.get((strip, index), lambda: self._make(strip, index))

    def _make(self, strip: _Strip, index: int) -> Array:
        self._progress.check()
        layer, level, columns = strip.layer, strip.level, self._tile_columns(strip, index)
        read = self.reader.source(strip.channels)
        if strip.guessed:
            return sampled(read, layer, level, columns)
        if self._frames > SHORT_FRAMES and level >= layer.stored_level:
            return np.stack([self._pyramid(layer, c).read(level, columns) for c in strip.channels])
        return computed(read, len(strip.channels), layer, level, columns, self._progress)

    def _columns(self, strip: _Strip, view: View) -> range:
        """The columns in view and one more each side, so that curves run off the edges."""
        count = column_count(self._frames, strip.level)
        first, last = (int(s * self._rate_hz) >> strip.level for s in (view.start_s, view.end_s))
        first = min(max(first - 1, 0), count - 1)
        return range(first, min(max(last + 2, first + 1), count))

    def _tile_columns(self, strip: _Strip, index: int) -> range:
        return range(column_count(self._frames, strip.level))[index * TILE_COLUMNS :][:TILE_COLUMNS]

    @cached_property
    def _key(self) -> str:
        return content_key(self.reader)

    def _pyramid(self, layer: Layer, channel: int) -> Pyramid:
        return Pyramid(self._key, self._frames, layer, channel)


def _tiles_of(columns: range) -> range:
    return range(columns.start // TILE_COLUMNS, (columns.stop - 1) // TILE_COLUMNS + 1)


def _joined(columns: range, tile: Callable[[int], Array]) -> Array:
    values = np.concatenate([tile(index) for index in _tiles_of(columns)], axis=1)
    return values[:, columns.start % TILE_COLUMNS :][:, : len(columns)]


def _middle(values: Array) -> Array:
    """The median of `values` [channels, n, rows] over n; the lower one where n is even."""
    return np.sort(values, axis=1)[:, (values.shape[1] - 1) // 2].copy()
