"""What a picture of a recording is made from.

A column at `level` covers 2**level frames. Each layer's columns shrink by taking maxima, so a
click or a tone stands as high at one zoom as at any other.
"""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.core.progress import SILENT, Progress
from workbench.dsp.audition import Source
from workbench.dsp.filters import Convolver, high_pass_response
from workbench.dsp.spectrogram import levels_db, pool_columns, tone_magnitudes
from workbench.dsp.stft import stft

_PIECE_SAMPLES = 1 << 17  # worked on at once: small enough to stay in the processor's cache
_LOWEST_CUTOFF = 1e-4  # of the rate; below it the filter is too long to draw with


@dataclass(frozen=True)
class Peaks:
    """The waveform: each column holds its highest sample, and its lowest with the sign changed."""

    rows = 2
    finest_level = 0
    stored_level = 10
    stored_type, stored_step = "<f4", 1.0
    sampled_level = 10
    least_work = 1

    @property
    def name(self) -> str:
        return "peaks"

    @property
    def reach(self) -> int:
        """How many frames beside its own a column is made from."""
        return 0

    def columns(self, read: Source, level: int, first: int, last: int) -> Array:
        """Columns `first` to `last`, as [channels, columns, rows]."""
        samples = read(first << level, last << level)
        spans = samples.reshape(len(samples), last - first, -1)
        return np.stack([spans.max(axis=2), -spans.min(axis=2)], axis=2)


@dataclass(frozen=True)
class HighPassedPeaks(Peaks):
    """The waveform without its rumble. The filter is causal, so no sound arrives early."""

    cutoff_hz: float
    rate_hz: float
    frames: int

    @property
    def name(self) -> str:
        return f"peaks{self.cutoff_hz:g}-{self.rate_hz:g}"

    @property
    def reach(self) -> int:
        return len(high_pass_response(self.cutoff_hz, self.rate_hz))

    def columns(self, read: Source, level: int, first: int, last: int) -> Array:
        return super().columns(lambda *span: self._filtered(read, *span), level, first, last)

    def _filtered(self, read: Source, start: int, stop: int) -> Array:
        response, first = high_pass_response(self.cutoff_hz, self.rate_hz), start - self.reach
        # The file's first and last values are held, or an offset would be a step at each end.
        held = np.clip(np.arange(first, stop), 0, self.frames - 1) - first
        return np.stack([Convolver(response)(row[held])[self.reach :] for row in read(first, stop)])


def peaks_of(high_pass_hz: float, rate_hz: float, frames: int) -> Peaks:
    """The waveform's layer. A cut-off that the rate cannot hold filters nothing."""
    is_held = _LOWEST_CUTOFF * rate_hz <= high_pass_hz < rate_hz / 2.2
    return HighPassedPeaks(high_pass_hz, rate_hz, frames) if is_held else Peaks()


@dataclass(frozen=True)
class Levels:
    """The spectrogram: each column holds the highest level of each bin, in dB re 1 as stored."""

    fft_size: int
    stored_type, stored_step = "<i2", 0.01

    @property
    def name(self) -> str:
        return f"levels{self.fft_size}"

    @property
    def rows(self) -> int:
        return self.fft_size // 2 + 1

    @property
    def reach(self) -> int:
        return self.fft_size

    @property
    def sampled_level(self) -> int:
        """The coarsest level at which a column is one frame. Frames then overlap by half."""
        return self.fft_size.bit_length() - 2

    @property
    def finest_level(self) -> int:
        return max(self.sampled_level - 5, 0)

    @property
    def stored_level(self) -> int:
        return self.sampled_level + 4

    @property
    def least_work(self) -> int:
        """What one column costs at any level, in samples."""
        return 2 * self.fft_size

    def columns(self, read: Source, level: int, first: int, last: int) -> Array:
        """Columns `first` to `last`, as [channels, columns, rows]."""
        hop = 1 << min(level, self.sampled_level)
        margin = (self.fft_size - hop + 1) // 2
        samples = read((first << level) - margin, (last << level) - hop - margin + self.fft_size)
        magnitudes = tone_magnitudes(stft(samples, self.fft_size, hop))
        return levels_db(pool_columns(magnitudes, (1 << level) // hop))


Layer = Peaks | Levels


def column_count(frames: int, level: int) -> int:
    """The columns that hold any of the frames."""
    return -(-frames >> level)


def computed(
    read: Source,
    channel_count: int,
    layer: Layer,
    level: int,
    columns: range,
    progress: Progress = SILENT,
) -> Array:
    """The columns [channels, columns, rows], from every sample that they cover."""
    step = max(1, _PIECE_SAMPLES // (channel_count * max(1 << level, layer.least_work)))
    pieces = []
    for first in columns[::step]:
        progress.check()
        pieces.append(layer.columns(read, level, first, min(first + step, columns.stop)))
    return np.concatenate(pieces, axis=1)


def sampled(read: Source, layer: Layer, level: int, columns: range) -> Array:
    """A guess at the columns from a moment in every fourth. It misses most short sounds."""
    fine = min(level, layer.sampled_level)
    moments = [column << (level - fine) for column in columns[::4]]
    guesses = [layer.columns(read, fine, at, at + 1) for at in moments]
    return np.repeat(np.concatenate(guesses, axis=1), 4, axis=1)[:, : len(columns)]
