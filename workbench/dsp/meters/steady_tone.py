"""Finding the steady parts of a calibrator's tone among handling noise."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.frames import Framer
from workbench.dsp.stft import hann, spectra

FRAME_S = 0.1
LEAST_S = 0.5
TOLERANCE_DB = 0.2
_LOWEST_HZ = 100.0  # pistonphones and calibrators start at 125 Hz; below lie rumble and hum
_LINE_BINS = 3
_LEAST_PURITY = 0.9


@dataclass(frozen=True)
class ToneFrames:
    """For each frame: its strongest line, and that line's share of the power."""

    step_s: float
    frequency_hz: Array
    level_db: Array  # of the line alone, re 1
    purity: Array


@dataclass(frozen=True)
class SteadyTone:
    """A stretch in which one tone holds its level."""

    start_s: float
    end_s: float
    frequency_hz: float
    level_db: float


def tone_frames(blocks: Iterable[Array], rate_hz: float) -> ToneFrames:
    """Describe a signal frame by frame."""
    length = max(round(FRAME_S * rate_hz), 16)
    framer, rows = Framer(length, length), []
    hz = np.fft.rfftfreq(length, 1 / rate_hz)
    for block in blocks:
        frames = framer(block)
        power = np.abs(spectra(frames)) ** 2 * 2 / np.mean(hann(length) ** 2) * (hz >= _LOWEST_HZ)
        near = np.abs(np.arange(len(hz)) - power.argmax(axis=1)[:, None]) <= _LINE_BINS
        line = (power * near).sum(axis=1) + 1e-30
        purity = line / (power.sum(axis=1) + 1e-20)
        rows.append([(power * near) @ hz / line, 10 * np.log10(line), purity])
    return ToneFrames(length / rate_hz, *np.concatenate(rows, axis=1))


def steady_tones(frames: ToneFrames) -> list[SteadyTone]:
    """Every stretch of at least LEAST_S in which a pure tone stays within TOLERANCE_DB."""
    tones, start = [], 0
    while start < len(frames.level_db):
        stop = _steady_until(frames, start)
        if (stop - start) * frames.step_s > LEAST_S - frames.step_s / 2:
            tone = SteadyTone(
                start_s=start * frames.step_s,
                end_s=stop * frames.step_s,
                frequency_hz=float(np.median(frames.frequency_hz[start:stop])),
                level_db=float(np.median(frames.level_db[start:stop])),
            )
            tones.append(tone)
        start = max(stop, start + 1)
    return tones


def _steady_until(frames: ToneFrames, start: int) -> int:
    low = high = frames.level_db[start]
    for index in range(start, len(frames.level_db)):
        low, high = min(low, frames.level_db[index]), max(high, frames.level_db[index])
        drift = abs(frames.frequency_hz[index] - frames.frequency_hz[start])
        if (
            frames.purity[index] < _LEAST_PURITY
            or high - low > TOLERANCE_DB
            or drift > 0.02 * frames.frequency_hz[start]
        ):
            return index
    return len(frames.level_db)
