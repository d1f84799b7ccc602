"""The last half minute of one live channel as a spectrogram, a few columns at a time."""

import numpy as np

from workbench.audio.capture.recorder import PRE_TRIGGER_S
from workbench.core.arrays import Array
from workbench.dsp.audition import frame_size
from workbench.dsp.spectrogram import FLOOR_DB, levels_db, pool_columns, pool_rows
from workbench.dsp.stft import stft
from workbench.engine.record.input import LiveInput

COLUMNS, ROWS = 750, 200
LOW_HZ, TOP_HZ = 50.0, 20_000.0
_FRAMES_A_COLUMN = 2  # so that no click falls between two
_RANGE_DB, _UNDER_DB = 70.0, 10.0


class LivePicture:
    """`levels_db` is [COLUMNS, ROWS] in dBFS, on rows that are even in log frequency."""

    def __init__(self, live: LiveInput, channel: int) -> None:
        self._live, self._channel = live, slice(channel, channel + 1)
        self._rate_hz = rate_hz = live.wait_open().rate_hz
        self._hop = round(PRE_TRIGGER_S * rate_hz / COLUMNS / _FRAMES_A_COLUMN)
        self._size, self._step = frame_size(rate_hz, 0.04), self._hop * _FRAMES_A_COLUMN
        self.band_hz = LOW_HZ, min(rate_hz / 2, TOP_HZ)
        self._edges = np.geomspace(*self.band_hz, ROWS + 1) * self._size / rate_hz
        self._next = 0  # the first frame of the next column
        self.levels_db = np.full((COLUMNS, ROWS), FLOOR_DB, np.float32)

    @property
    def span_s(self) -> tuple[float, float]:
        """From the first column's start to the last one's end, on the input's clock."""
        end = self._next + (self._size - self._hop) / 2
        return (end - COLUMNS * self._step) / self._rate_hz, end / self._rate_hz

    def advance(self) -> None:
        """Add the columns that have arrived."""
        first, samples = self._live.read(self._next, self._channel)
        skip = (self._next - first) % self._step  # after a gap, back onto the columns
        count = (len(samples) - skip - self._size + self._hop) // self._step
        if count <= 0:
            return
        used = samples[skip : skip + count * self._step + self._size - self._hop, 0]
        magnitudes = pool_columns(np.abs(stft(used, self._size, self._hop)), _FRAMES_A_COLUMN)
        missed = min((first + skip - self._next) // self._step, COLUMNS)
        parts = (
            self.levels_db,
            np.full((missed, ROWS), FLOOR_DB, np.float32),
            levels_db(pool_rows(np.nan_to_num(magnitudes), self._edges)),
        )
        self.levels_db = np.concatenate(parts)[-COLUMNS:]
        self._next = first + skip + count * self._step

    def limits_db(self, before: tuple[float, float] | None) -> tuple[float, float]:
        """A colour range in which the background is dark. It changes only when it must."""
        heard: Array = self.levels_db[::5, ::4]
        if not (heard := heard[heard > FLOOR_DB + 10]).size:
            return before or (-_RANGE_DB - 40, -40)
        low_db = float(np.percentile(heard, 10)) - _UNDER_DB
        if before and abs(low_db - before[0]) < 10:
            return before
        return round(low_db, -1), round(low_db, -1) + _RANGE_DB
