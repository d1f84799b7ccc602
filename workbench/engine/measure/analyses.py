"""The analyses of one channel. Each streams it, and gives None where it does not apply."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.core.units import reference
from workbench.dsp import spectrum
from workbench.dsp.blocks import rechunk
from workbench.dsp.meters import modulation
from workbench.dsp.meters.filter_bank import pass_band, settled
from workbench.dsp.meters.levels import BandLevels, band_levels, sound_levels
from workbench.dsp.meters.loudness import Loudness, loudness
from workbench.dsp.meters.prominence import Tone, find_tones
from workbench.dsp.meters.roughness import Roughness, roughness
from workbench.dsp.octaves import octave_bands
from workbench.engine.clips.sound import OpenClip
from workbench.engine.measure.result import EnvelopeSpectrum, Measurement

_OFFSET_S = 10.0
_BLOCK_FRAMES = 1 << 15
_TONE_RESOLUTION_HZ = (2.0, 50.0)  # the finest that is used, and the coarsest that will do
_ENVELOPE_RESOLUTION_HZ = (0.25, 10.0)
_ENVELOPE_LOW_HZ = 500.0  # under it, road and engine noise hide a rattle


@dataclass(frozen=True)
class Signal:
    """An open channel, and what is already known of it."""

    source: OpenClip
    row: Measurement
    progress: Progress

    @property
    def rate_hz(self) -> float:
        return self.source.info.rate_hz

    @property
    def band_hz(self) -> tuple[float, float]:
        return self.row.clip.low_hz or 0.0, self.row.clip.high_hz or np.inf

    def stored(self) -> Iterator[Array]:
        """The samples as they are in the file."""
        blocks = rechunk(self.source.blocks(), _BLOCK_FRAMES)
        return self.progress.stream(blocks, self.source.stop - self.source.start)

    def measured(self, unit: float = 1.0, low_hz: float | None = None) -> Iterator[Array]:
        """The clip's band, without an offset, scaled so that 0 dB is an RMS of `unit`."""
        blocks = self._centred(self.source.calibrated.scale / self.row.reference.value * unit)
        low_hz, high_hz = self.row.clip.low_hz or low_hz, self.row.clip.high_hz
        if not (low_hz or high_hz):
            return blocks
        band = pass_band(low_hz, high_hz, self.rate_hz)
        return (out[:, 0] for out in settled([band], blocks, self.rate_hz, round(self.rate_hz) + 1))

    def pascals(self) -> Iterator[Array]:
        return self.measured(reference("Pa").value)

    def _centred(self, gain: float) -> Iterator[Array]:
        opening = next(rechunk(self.source.blocks(), round(_OFFSET_S * self.rate_hz) + 1))
        # A tapered mean is not misled by the odd half cycle of a low tone.
        taper = np.minimum(np.arange(1.0, len(opening) + 1), np.arange(len(opening), 0, -1))
        offset = opening[0] + (opening - opening[0]) @ taper / taper.sum()
        del opening, taper
        for block in self.stored():
            yield (block.astype(np.float64) - offset) * gain


def _slope(signal: Signal) -> float | None:
    found = spectrum.welch(signal.stored(), signal.rate_hz)
    low_hz, high_hz = spectrum.usual_slope_band_hz(signal.rate_hz)
    band_hz = max(low_hz, signal.band_hz[0]), min(high_hz, signal.band_hz[1])
    slope = float(spectrum.spectral_slope(found, band_hz).db_per_octave)
    return slope if found.duration_s and np.isfinite(slope) else None


def _loudness(signal: Signal) -> Loudness | None:
    if not signal.row.is_sound:
        return None
    return loudness(signal.pascals(), signal.rate_hz, signal.row.sound_field)


def _roughness(signal: Signal) -> Roughness | None:
    return roughness(signal.pascals(), signal.rate_hz) if signal.row.is_sound else None


def _events(signal: Signal) -> int | None:
    from workbench.engine.scan.job import find_events

    try:
        events = find_events(signal.row.clip, progress=signal.progress.muted()).events
    except InputError:  # too short to have a background; other analyses report a bad file
        return None
    low_hz, high_hz = signal.band_hz
    return sum(event.high_hz > low_hz and event.low_hz < high_hz for event in events)


def _bands(signal: Signal) -> BandLevels | None:
    low_hz, high_hz = signal.band_hz
    bands = octave_bands(
        max(low_hz, min(20.0, signal.rate_hz / 100)),
        min(high_hz * 10**0.1, 0.499 * signal.rate_hz, 23000),  # with the band that holds the edge
    )
    return band_levels(signal.measured(), signal.rate_hz, bands) if bands.names else None


def _tones(signal: Signal) -> tuple[Tone, ...] | None:
    finest_hz, coarsest_hz = _TONE_RESOLUTION_HZ
    resolution_hz = max(finest_hz, 2.5 / signal.source.duration_s)  # leaves five to average
    if resolution_hz > coarsest_hz:
        return None
    found = spectrum.welch(signal.stored(), signal.rate_hz, resolution_hz)
    low_hz, high_hz = signal.band_hz
    tones = find_tones(found.frequency_hz, found.density) if found.duration_s else ()
    return tuple(tone for tone in tones if low_hz <= tone.frequency_hz <= high_hz)


def _envelope(signal: Signal) -> EnvelopeSpectrum | None:
    finest_hz, coarsest_hz = _ENVELOPE_RESOLUTION_HZ
    resolution_hz = max(finest_hz, 1.01 / signal.source.duration_s)
    if resolution_hz > coarsest_hz or "silent" in signal.row.problems:
        return None
    low_hz = signal.band_hz[0] or min(_ENVELOPE_LOW_HZ, signal.rate_hz / 8, signal.band_hz[1] / 4)
    blocks = signal.measured(low_hz=low_hz)
    frequency_hz, depth = modulation.envelope_spectrum(blocks, signal.rate_hz, resolution_hz)
    return EnvelopeSpectrum(
        frequency_hz, depth, low_hz, modulation.repetition_hz(frequency_hz, depth)
    )


# By the fields of `Details`, the slowest first.
ANALYSES: dict[str, Callable[[Signal], Any]] = {
    "roughness": _roughness,
    "loudness": _loudness,
    "bands": _bands,
    "levels": lambda signal: sound_levels(signal.measured(), signal.rate_hz),
    "events": _events,
    "envelope": _envelope,
    "tones": _tones,
    "slope": _slope,
}
