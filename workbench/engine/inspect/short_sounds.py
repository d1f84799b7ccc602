"""A short sound's constant-Q and reassigned spectrograms, and its pitch."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from workbench.audio.recording import Channel
from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.units import reference
from workbench.engine.clips.sound import open_clip
from workbench.engine.inspect.picture import FFT_SIZES
from workbench.engine.inspect.reader import Reader
from workbench.engine.settings import about
from workbench.project.result import Result

LONGEST_S, MOST_FRAMES = 20.0, 1 << 21
COLUMNS, ROWS = 600, 240  # few enough that a plot in the window keeps most
FIRST_USE = "The first use takes up to 20 s"
_LOWEST_HZ, _LOWEST_PITCH_HZ, _HIGHEST_PITCH_HZ = 50.0, 60.0, 10_000.0
_TOP = 0.44  # of the sample rate: the widest band still ends below half of it
_LOWEST = 5e-5  # of the sample rate, which bounds the longest filter

_Low = Annotated[float | None, about("The lowest frequency", 0)]
_High = Annotated[float | None, about("The highest frequency", 0)]


@dataclass(frozen=True, eq=False)
class SharpSpectrogram(Result):
    """Levels [rows, columns] in dB re the channel's reference. A tone reads its RMS."""

    clip: Clip
    channel: Channel
    method: str
    span_s: tuple[float, float]
    edges_hz: Array  # of the rows
    is_log: bool  # whether the rows are even on a log scale
    levels_db: Array


@dataclass(frozen=True, eq=False)
class Pitch(Result):
    """The fundamental frequency, which is NaN where the sound is not periodic."""

    clip: Clip
    channel: Channel
    span_s: tuple[float, float]
    range_hz: tuple[float, float]  # that was searched
    times_s: Array
    pitch_hz: Array


def constant_q(
    clip: Clip,
    *,
    low_hz: _Low = None,
    high_hz: _High = None,
    bands_per_octave: Annotated[int, about("More are sharper in frequency", 6, 48)] = 12,
    progress: Progress = SILENT,
) -> SharpSpectrogram:
    """A spectrogram whose bands are a fixed share of an octave wide, of 20 s at most."""
    part = _Part(clip, progress)
    band_hz = part.band(low_hz, high_hz, _LOWEST_HZ, _TOP * part.rate_hz)
    samples, span = part.read(3 * bands_per_octave / band_hz[0])
    from workbench.dsp import short_sounds

    hz, levels_db = short_sounds.constant_q(
        samples, part.rate_hz, span, band_hz, bands_per_octave, COLUMNS
    )
    edges_hz = np.append(hz, hz[-1] * hz[1] / hz[0]) * np.sqrt(hz[0] / hz[1])
    return part.spectrogram("Constant-Q", edges_hz, True, levels_db)


def reassigned(
    clip: Clip,
    *,
    low_hz: _Low = None,
    high_hz: _High = None,
    fft_size: Annotated[int, about("A power of two, 64 to 16384")] = 512,
    progress: Progress = SILENT,
) -> SharpSpectrogram:
    """A spectrogram in which tones, glides and clicks are thin lines, of 20 s at most."""
    check_fft_size(fft_size)
    part = _Part(clip, progress)
    edges_hz = np.linspace(*part.band(low_hz, high_hz, 0.0, part.rate_hz / 2), ROWS + 1)
    samples, span = part.read(2 * fft_size / part.rate_hz + 4 * part.length_s / COLUMNS)
    from workbench.dsp import short_sounds

    levels_db = short_sounds.reassigned(samples, part.rate_hz, span, edges_hz, fft_size, COLUMNS)
    return part.spectrogram("Reassigned", edges_hz, False, levels_db)


def pitch(
    clip: Clip, *, low_hz: _Low = None, high_hz: _High = None, progress: Progress = SILENT
) -> Pitch:
    """The pitch of a squeak or a voice over 20 s at most. A band leaves the other sounds out."""
    part = _Part(clip, progress)
    highest_hz = min(_HIGHEST_PITCH_HZ, _TOP * part.rate_hz)
    band_hz = part.band(low_hz, high_hz, _LOWEST_PITCH_HZ, highest_hz)
    # The band may hold only harmonics.
    lowest_hz = max(band_hz[0] / 4, min(band_hz[0], _LOWEST_PITCH_HZ))
    samples, span = part.read(max(0.1, 10 / lowest_hz, 20 / (band_hz[1] - band_hz[0])))
    from workbench.dsp import short_sounds

    times_s, hz = short_sounds.pitch(samples, part.rate_hz, span, band_hz, lowest_hz, COLUMNS)
    times_s += part.span_s[0] - span.start / part.rate_hz
    return Pitch(clip, part.channel, part.span_s, (lowest_hz, band_hz[1]), times_s, hz)


def longest_s(rate_hz: float) -> float:
    """The most that is analysed at this sample rate."""
    return min(LONGEST_S, MOST_FRAMES / rate_hz)


def check_fft_size(fft_size: int) -> None:
    if fft_size not in FFT_SIZES:
        raise InputError(
            f"{fft_size} is not an FFT size. Give one of {', '.join(map(str, FFT_SIZES))}."
        )


class _Part:
    """A clip on its own channel or its loudest sensor. One that is too long is not read."""

    def __init__(self, clip: Clip, progress: Progress) -> None:
        self._clip, self._progress = clip, progress
        with open_clip(clip, progress) as source:
            self.rate_hz, self.length_s = source.info.rate_hz, source.duration_s
            if self.length_s > longest_s(self.rate_hz):
                raise InputError(
                    f"{clip.path}: {self.length_s:.4g} s is too long for this picture. "
                    f"Select at most {longest_s(self.rate_hz):.3g} s."
                )
            self._index, self.channel = source.channel, source.calibrated
            self._frames = source.start, source.stop
            self.span_s = source.start_s, source.start_s + source.duration_s

    def band(
        self, low_hz: float | None, high_hz: float | None, usual_hz: float, top_hz: float
    ) -> tuple[float, float]:
        """The band that was given, or else the clip's, as far as the method reaches."""
        high_hz = min(high_hz or self._clip.high_hz or top_hz, top_hz)
        low_hz = low_hz or self._clip.low_hz or min(usual_hz, high_hz / 8)
        low_hz = max(low_hz, _LOWEST * self.rate_hz if usual_hz else 0.0)
        if not 1.05 * low_hz < high_hz:
            raise InputError(
                f"{self._clip.path}: that band is too narrow or too high. "
                f"Give a wider one, below {top_hz:.0f} Hz."
            )
        return low_hz, high_hz

    def read(self, margin_s: float) -> tuple[Array, range]:
        """The stored samples with this much of the recording on each side, and the clip's place."""
        (start, stop), margin = self._frames, int(margin_s * self.rate_hz) + 1
        with Reader(self._clip, self._progress) as reader:
            samples = reader.read((self._index,), start - margin, stop + margin)[0]
        self._progress.update(0, FIRST_USE)
        return samples, range(margin, margin + stop - start)

    def spectrogram(
        self, method: str, edges_hz: Array, is_log: bool, levels_db: Array
    ) -> SharpSpectrogram:
        levels_db += 20 * np.log10(abs(self.channel.scale) / reference(self.channel.unit).value)
        return SharpSpectrogram(
            self._clip, self.channel, method, self.span_s, edges_hz, is_log, levels_db
        )
