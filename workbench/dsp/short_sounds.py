"""Sharper pictures of a short sound, and its pitch. Import this in jobs: librosa loads slowly.

Each function takes `samples` with some context on both sides, and the `span` of them to show.
Levels are in dB re 1, and a tone reads its RMS.
"""

import warnings
from importlib import import_module

import librosa
import numpy as np
import soxr
from filelock import FileLock
from scipy import signal

from workbench.core.arrays import Array
from workbench.core.folders import user_folder
from workbench.dsp.numba_cache import choose_cache_folder
from workbench.dsp.spectrogram import FLOOR_DB, pool_rows

choose_cache_folder()
# These compile into a cache on disk. Two processes that do so at once spoil it, and then crash.
with FileLock(user_folder("cache") / "librosa.lock"):
    for _module in ("constantq", "pitch", "spectrum"):
        import_module(f"librosa.core.{_module}")

ROWS_PER_BAND = 4  # so that a tone between two rows loses under 0.1 dB
_HANN_POWER = 3 / 8
_TROUGH, _PERIODIC = 0.25, 0.8  # a frame that only just misses the trough may be an octave out
_SLIPS_HZ = (150.0, 800.0)  # looked for in any band that is wide enough
_STEP = 0.1  # the most that a pitch changes between two frames, as a share

# librosa 0.11 makes a mask that NumPy 2.4 warns of, and that goes unused when `ref_power` is 0.
warnings.filterwarnings("ignore", "'where' used without 'out'", module=r"librosa\.")


def constant_q(
    samples: Array,
    rate_hz: float,
    span: range,
    band_hz: tuple[float, float],
    bands_per_octave: int,
    columns: int,
) -> tuple[Array, Array]:
    """The rows' frequencies, and each cell's highest level [rows, columns]."""
    rows = ROWS_PER_BAND * bands_per_octave
    count = max(int(rows * np.log2(band_hz[1] / band_hz[0])) + 1, 2)
    frequencies_hz = band_hz[1] * 2 ** (np.arange(1 - count, 1) / rows)
    lengths, _ = librosa.filters.wavelet_lengths(
        freqs=frequencies_hz, sr=rate_hz, filter_scale=1 / ROWS_PER_BAND
    )
    edges, octaves = np.linspace(span.start, span.stop, columns + 1) - 0.5, []
    # Each octave has its own hop: one that misses no click at the top would waste time below.
    for own in np.array_split(np.arange(count), -(-count // rows)):
        hop = 1 << max(int(np.log2(lengths[own[-1]] / 4)), 0)
        first = max(span.start - 2 * int(lengths[own[0]]), 0)
        found = librosa.cqt(
            samples[first : span.stop + span.start - first],
            sr=rate_hz,
            hop_length=hop,
            fmin=frequencies_hz[own[0]],
            n_bins=len(own),
            bins_per_octave=rows,
            filter_scale=1 / ROWS_PER_BAND,
            sparsity=0,
            scale=False,
        )
        octaves.append(pool_rows(np.abs(found), (edges - first) / hop) / lengths[own, None])
    return frequencies_hz, _decibels(2 * np.concatenate(octaves) ** 2)


def reassigned(
    samples: Array, rate_hz: float, span: range, edges_hz: Array, fft_size: int, columns: int
) -> Array:
    """Levels [rows, columns] of the power that belongs in each cell, wherever the FFT put it."""
    width = max(len(span) / columns, fft_size / 128, 1)
    hops = int(np.ceil(width / (fft_size // 4)))  # in a column, so that each has as many frames
    hop = int(width / hops)
    hz, times_s, magnitudes = librosa.reassigned_spectrogram(
        samples, sr=rate_hz, n_fft=fft_size, hop_length=hop, ref_power=0, clip=False
    )
    power = 2 * magnitudes.astype(float) ** 2 / (_HANN_POWER * fft_size**2 * hops)
    # Cells overlap by half, since a line on the border of two would otherwise lose 3 dB.
    halves_hz = np.interp(np.arange(len(edges_hz) + 1) - 0.5, np.arange(len(edges_hz)), edges_hz)
    halves = np.arange(span.start // (hop * hops) - 2, span.stop // (hop * hops) + 4) * hop * hops
    places = hz.ravel(), times_s.ravel() * rate_hz + hop / 2
    cells = np.histogram2d(*places, (halves_hz, halves), weights=power.ravel())[0]
    cells = cells[1:] + cells[:-1]
    cells = (cells[:, 1:] + cells[:, :-1]) / 2
    edges = np.linspace(span.start, span.stop, columns + 1) - 0.5 + hop / 2
    return _decibels(pool_rows(cells, (edges - halves[1]) / (hop * hops)))


def pitch(
    samples: Array,
    rate_hz: float,
    span: range,
    band_hz: tuple[float, float],
    lowest_hz: float,
    points: int,
) -> tuple[Array, Array]:
    """Times from the first sample, and the band's pitch by YIN: NaN where it is not periodic.

    The slips of a squeak come too unevenly for its waveform to repeat, but its envelope does.
    """
    sound = _band(samples, rate_hz, band_hz)
    width_hz = band_hz[1] - band_hz[0]
    frame_s = max(3 / lowest_hz, 10 / width_hz)  # long enough to tell a narrow noise from a tone
    hop_s = np.clip(len(span) / rate_hz / points, frame_s / 16, frame_s / 4)
    times_s, pitch_hz = _yin(sound, rate_hz, (lowest_hz, band_hz[1]), width_hz, frame_s, hop_s)
    range_hz = min(lowest_hz, _SLIPS_HZ[0]), min(_SLIPS_HZ[1], width_hz / 2)
    if range_hz[1] > 3 * range_hz[0]:
        # The gradient favours the high frequencies, where slips are sharp and a road is quiet.
        envelope = _band(np.abs(signal.hilbert(np.gradient(sound))), rate_hz, range_hz)
        own_s, slips_hz = _yin(envelope, rate_hz, range_hz, np.inf, 3 / range_hz[0], hop_s)
        pitch_hz = np.where(np.isnan(pitch_hz), np.interp(times_s, own_s, slips_hz), pitch_hz)
    inside = (span.start <= times_s * rate_hz) & (times_s * rate_hz <= span.stop)
    return times_s[inside], pitch_hz[inside]


def _band(samples: Array, rate_hz: float, band_hz: tuple[float, float]) -> Array:
    sections = signal.butter(4, band_hz, "bandpass", fs=rate_hz, output="sos")
    return np.asarray(signal.sosfiltfilt(sections, samples))


def _yin(
    sound: Array,
    rate_hz: float,
    range_hz: tuple[float, float],
    width_hz: float,
    frame_s: float,
    hop_s: float,
) -> tuple[Array, Array]:
    low_hz, high_hz = range_hz
    fine_hz = 10 * high_hz  # YIN tries whole lags, which are too coarse for a squeak
    sound = soxr.resample(sound, rate_hz, fine_hz)
    size, hop = int(frame_s * fine_hz), int(hop_s * fine_hz) + 1
    pitch_hz = librosa.yin(
        sound,
        fmin=low_hz,
        fmax=high_hz,
        sr=fine_hz,
        trough_threshold=_TROUGH,
        center=False,
        frame_length=size,
        hop_length=hop,
    )
    # Any noise repeats for as long as one over its width, so a period must outlast that.
    lags = np.round(np.maximum(np.ceil(pitch_hz / width_hz), 1) * fine_hz / pitch_hz).astype(int)
    frames = librosa.util.frame(sound, frame_length=size, hop_length=hop, axis=0)
    periodic = np.array([*map(_correlation, frames, lags)]) > _PERIODIC
    # At either end of the range there is no trough, and only the end itself is found.
    periodic &= (pitch_hz > 1.01 * low_hz) & (pitch_hz < 0.99 * high_hz)
    joined = periodic[1:] & periodic[:-1] & (np.abs(np.diff(np.log(pitch_hz))) < _STEP)
    run = np.ones(size // hop)  # a pitch must hold for a frame's length
    held = np.convolve(np.convolve(joined, run, "valid") == len(run), np.append(run, 1)) > 0
    times_s = (np.arange(len(pitch_hz)) * hop + size / 2) / fine_hz
    return times_s, np.where(held, pitch_hz, np.nan)


def _correlation(frame: Array, lag: int) -> float:
    early, late = frame[:-lag], frame[lag:]
    return float(2 * (early @ late) / (early @ early + late @ late + 1e-20))


def _decibels(power: Array) -> Array:
    return 10 * np.log10(np.maximum(power, 10 ** (FLOOR_DB / 10))).astype(np.float32)
