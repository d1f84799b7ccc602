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
from workbench.dsp.meters.levels import OPENING_S, BandLevels, Levels, band_levels, sound_levels
from workbench.dsp.meters.loudness import Loudness, loudness
from workbench.dsp.meters.prominence import Tone, find_tones
from workbench.dsp.meters.roughness import Roughness, roughness
from workbench.dsp.meters.traces import Window
from workbench.dsp.meters.true_peak import REACH
from workbench.dsp.octaves import octave_bands
from workbench.dsp.weighting import Weighting
from workbench.engine.clips.sound import MAX_SAMPLE, OpenClip
from workbench.engine.measure.result import EnvelopeSpectrum, Measurement

_OFFSET_S = 10.0
_LEAD_S = 2.0  # in which filters and loudness forget
_SLOW_LEAD_S = 15.0  # in which a Slow level falls by 65 dB
_PASCAL = reference("Pa").value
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

    def kept(self, lead_s: float) -> range:
        """Where the clip lies among the samples that `run_in` gives."""
        lead = min(round(lead_s * self.rate_hz), self.source.start)
        return range(lead, lead + self.source.stop - self.source.start)

    def run_in(
        self, lead_s: float, unit: float = 1.0, low_hz: float | None = None
    ) -> Iterator[Array]:
        """The clip's band, without an offset, scaled so that 0 dB is an RMS of `unit`.

        What the file has before and after comes with it, so that a part reads as in the whole.
        """
        gain = self.source.calibrated.scale / self.row.reference.value * unit
        blocks = self._centred(lead_s, gain)
        low_hz, high_hz = self.row.clip.low_hz or low_hz, self.row.clip.high_hz
        if not (low_hz or high_hz):
            return blocks
        band = pass_band(low_hz, high_hz, self.rate_hz)
        return (out[:, 0] for out in settled([band], blocks, self.rate_hz, round(self.rate_hz) + 1))

    def measured(self, unit: float = 1.0, low_hz: float | None = None) -> Iterator[Array]:
        """The same, cut to the clip."""
        parts = map(Window(self.kept(_LEAD_S)), self.run_in(_LEAD_S, unit, low_hz))
        return filter(len, parts)

    def _centred(self, lead_s: float, gain: float) -> Iterator[Array]:
        opening = next(rechunk(self._around(lead_s), round(_OFFSET_S * self.rate_hz) + 1))
        # A tapered mean is not misled by the odd half cycle of a low tone.
        taper = np.minimum(np.arange(1.0, len(opening) + 1), np.arange(len(opening), 0, -1))
        offset = opening[0] + (opening - opening[0]) @ taper / taper.sum()
        del opening, taper
        blocks = rechunk(self._around(lead_s), _BLOCK_FRAMES)
        for block in self.progress.stream(blocks, self.kept(lead_s).stop):
            yield (block.astype(np.float64) - offset) * gain

    def _around(self, lead_s: float) -> Iterator[Array]:
        source = self.source
        first = source.start - self.kept(lead_s).start
        yield from self._beside(first, source.start)
        yield from source.blocks()
        yield from self._beside(
            source.stop, max(source.stop + REACH, first + round(OPENING_S * self.rate_hz))
        )

    def _beside(self, start: int, stop: int) -> Iterator[Array]:
        """Samples outside the clip, where damage is no reason to refuse it."""
        for block in self.source.recording.blocks(start, stop):
            samples = block[:, self.source.channel]
            yield np.where(np.abs(samples) < MAX_SAMPLE, samples, 0)


def _levels(signal: Signal) -> dict[Weighting, Levels]:
    return sound_levels(signal.run_in(_SLOW_LEAD_S), signal.rate_hz, kept=signal.kept(_SLOW_LEAD_S))


def _slope(signal: Signal) -> float | None:
    found = spectrum.welch(signal.stored(), signal.rate_hz)
    low_hz, high_hz = spectrum.usual_slope_band_hz(signal.rate_hz)
    band_hz = max(low_hz, signal.band_hz[0]), min(high_hz, signal.band_hz[1])
    slope = float(spectrum.spectral_slope(found, band_hz).db_per_octave)
    return slope if found.duration_s and np.isfinite(slope) else None


def _loudness(signal: Signal) -> Loudness | None:
    if not signal.row.is_sound:
        return None
    pascals = signal.run_in(_LEAD_S, _PASCAL)
    return loudness(pascals, signal.rate_hz, signal.row.sound_field, signal.kept(_LEAD_S))


def _roughness(signal: Signal) -> Roughness | None:
    return roughness(signal.measured(_PASCAL), signal.rate_hz) if signal.row.is_sound else None


def _events(signal: Signal) -> int | None:
    from workbench.engine.scan.job import find_events

    try:
        events = find_events(signal.row.clip, progress=signal.progress.muted()).noises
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
    if not bands.names:
        return None
    return band_levels(signal.run_in(_LEAD_S), signal.rate_hz, bands, signal.kept(_LEAD_S))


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
    "levels": _levels,
    "events": _events,
    "envelope": _envelope,
    "tones": _tones,
    "slope": _slope,
}
