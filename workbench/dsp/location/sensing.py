"""One sound on several sensors: its level, arrival and coherence on each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.location import onsets, pairs, paths

LOWEST_HZ = 100.0
FRAME_S = 0.008
LOUDEST_FRAMES = 4  # 20 ms
STEADY_FRAMES = 50
LATEST_S = 0.02  # between two sensors, through the structure or the air
HEARD = 4.0  # standard deviations of the background's own level
_NOISE_BINS = 1.5 / 4  # a cell's power is this share of a bin's, as `spectra` scales it


@dataclass(frozen=True, eq=False)
class Sensed:
    """Values for each sensor, NaN where it does not hear the sound."""

    excess_db: Array
    power: Array  # without the background
    arrival_s: Array
    coherence: Array
    cross: Array  # of the microphones' onsets, [pairs, bins]
    phases: Array  # the same of the whole sound
    paths: Array  # and with its levels, in finer bins


def sense(
    pieces: Sequence[Array],
    quiet: Array,
    rate_hz: float,
    band_hz: tuple[float, float],
    tops_hz: Array,
    is_microphone: Array,
    is_steady: bool = False,
) -> Sensed:
    """Measure pieces [sensors, time] of a sound against `quiet`, a piece of its background.

    Each sensor is used up to its own `tops_hz`. Levels are those of the loudest 20 ms in the band,
    or of the whole if the sound `is_steady`.
    """
    pieces, quiet = [_emphasised(each) for each in pieces], _emphasised(quiet)
    size = round(FRAME_S * rate_hz)
    frequencies_hz = np.fft.rfftfreq(size, 1 / rate_hz)
    usable = (frequencies_hz >= LOWEST_HZ) & (frequencies_hz <= tops_hz[:, None])
    powers = np.concatenate([onsets.frame_powers(each, size) for each in pieces], axis=1)
    # Digital silence is no background to divide by.
    floor = 1e-9 * powers.max(axis=(1, 2))[:, None]
    background = np.maximum(_background(onsets.frame_powers(quiet, size)), floor)
    ratios = powers * (usable / background)[:, None]

    half_bin_hz = 0.5 / FRAME_S
    in_band = usable & (frequencies_hz > band_hz[0] - half_bin_hz)
    in_band &= frequencies_hz < band_hz[1] + half_bin_hz
    in_band |= usable & ~in_band.any(axis=1, keepdims=True)  # a slow sensor has its own band
    spectrum, frames = _loudest(ratios, in_band, is_steady)
    bins = np.maximum(in_band.sum(axis=1), 1)
    excess = (spectrum * in_band).sum(axis=1) / bins
    quiet_frames = 2 * quiet.shape[1] / size
    is_heard = excess > 1 + HEARD * np.sqrt(2 / bins * (1 / frames + 1 / quiet_frames))
    stands_out = in_band & ((spectrum > 2) | (spectrum == spectrum.max(axis=1, keepdims=True)))
    emphasis = 4 * np.sin(np.pi * np.maximum(frequencies_hz, LOWEST_HZ) / rate_hz) ** 2
    power = ((spectrum - 1) * background / emphasis * stands_out).sum(axis=1) * 2 / _NOISE_BINS

    microphones = np.flatnonzero(is_microphone)
    reference = int(np.argmax(excess * (is_microphone if len(microphones) else 1)))
    arrival_s, cross = np.full(len(quiet), np.nan), np.zeros((0, 0), np.complex64)
    if len(microphones) > 1:
        air = [each[microphones] for each in pieces]
        used_hz = (LOWEST_HZ, tops_hz[microphones].max())
        cross = onset_spectra(air, quiet[microphones], rate_hz, used_hz)
        late_s = pairs.delays_s(cross, pairs.pairs_of(len(microphones)), len(microphones))
        arrival_s[microphones] = late_s - late_s[microphones == reference]
    if not is_microphone.all():
        rows = np.append(reference, np.flatnonzero(~is_microphone))
        arrival_s[rows] = _rise_delays_s([each[rows] for each in pieces], rate_hz)
    arrival_s[reference] = 0

    coherence, phases, levelled = np.full(len(quiet), np.nan), cross, cross[:, :0]
    if len(microphones) and len(quiet) > 1:
        spectra = np.concatenate([pairs.long_spectra(each, rate_hz) for each in pieces], axis=1)
        shares = in_band[reference] * (1 - 1 / np.maximum(spectrum[reference], 1)) ** 2
        bins_hz = np.arange(spectra.shape[2]) * pairs.BIN_HZ
        weights = np.interp(bins_hz, frequencies_hz, shares)
        shared = weights * (bins_hz <= tops_hz[:, None])
        coherence = pairs.coherences(spectra, reference, np.nan_to_num(arrival_s), shared)
        coherence[~shared.any(axis=1)] = np.nan
        coherence[reference] = np.nan
        if len(microphones) > 1:
            background = pairs.background_power(quiet[microphones], rate_hz)
            phases = pairs.phases(spectra[microphones], background, weights)
            if 4 <= len(microphones) <= paths.MOST_MICROPHONES and band_hz[0] < paths.BAND_HZ[1]:
                levelled = paths.path_spectra(air, background, rate_hz)
    lost = np.where(is_heard & (power > 0), 1, np.nan)
    excess_db = 10 * np.log10(excess * lost)
    return Sensed(excess_db, power * lost, arrival_s * lost, coherence, cross, phases, levelled)


def onset_spectra(
    pieces: list[Array], quiet: Array, rate_hz: float, band_hz: tuple[float, float]
) -> Array:
    """The cross-spectra [pairs, bins] of the direct sound, in pieces [microphones, time]."""
    taps = onsets.whitening(pieces, quiet, rate_hz, band_hz)
    direct = np.hstack([onsets.direct_sound(each, taps, rate_hz) for each in pieces])
    return pairs.cross_spectra(pairs.long_spectra(direct, rate_hz))


def _emphasised(samples: Array) -> Array:
    """The first difference, which keeps road rumble from leaking into the bins above it."""
    steps = np.zeros_like(samples)
    np.subtract(samples[:, 1:], samples[:, :-1], out=steps[:, 1:])
    return steps


def _background(powers: Array) -> Array:
    """The mean [sensors, bins] of frames' powers, leaving out frames that hold a click."""
    powers = powers + np.float32(1e-30)
    loudness = (powers / powers.mean(axis=1, keepdims=True)).mean(axis=2)
    usual = (loudness <= 3 * np.median(loudness, axis=1, keepdims=True)).astype(np.float32)
    return (usual[:, None] @ powers)[:, 0] / usual.sum(axis=1, keepdims=True)


def _loudest(ratios: Array, in_band: Array, is_steady: bool) -> tuple[Array, int]:
    """Each sensor's mean ratios [sensors, bins] where it is loudest, and over how many frames."""
    count = ratios.shape[1]
    if count <= LOUDEST_FRAMES:
        return ratios.mean(axis=1), count
    if is_steady:  # a knock that one sensor hears meanwhile is no part of it
        parts = np.array_split(ratios, -(-count // STEADY_FRAMES), axis=1)
        return np.median([each.mean(axis=1) for each in parts], axis=0), count // 2
    total = np.cumsum(ratios @ in_band[..., None].astype(np.float32), axis=1, dtype=float)[..., 0]
    sums = total[:, LOUDEST_FRAMES:] - total[:, :-LOUDEST_FRAMES]
    # All sensors are read at the same blow, or one that hears nothing would show its own noise.
    peak = int(sums.max(axis=0).argmax())
    first = max(peak - LOUDEST_FRAMES // 2, 0)
    starts = first + 1 + sums[:, first : peak + LOUDEST_FRAMES // 2 + 1].argmax(axis=1)
    loudest = [each[at : at + LOUDEST_FRAMES] for each, at in zip(ratios, starts, strict=True)]
    return np.mean(loudest, axis=1), LOUDEST_FRAMES


def _rise_delays_s(pieces: Sequence[Array], rate_hz: float) -> Array:
    """Arrivals after the first row's, from the rise in power: a structure changes a waveform."""
    reach = round(LATEST_S * onsets.ENVELOPE_HZ)
    curves = np.sum(
        [onsets.rise_agreement(onsets.rises(each, rate_hz), reach) for each in pieces], 0
    )
    lags = np.arange(-reach, reach + 1)
    nearer = 1 - 0.5 * np.abs(lags) / reach  # a buzz fits again at each of its periods
    best = lags[(curves * nearer).argmax(axis=1)] / onsets.ENVELOPE_HZ
    return np.where(curves.max(axis=1) > 1e-6, best, np.nan)
