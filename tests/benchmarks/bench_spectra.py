"""Spectra: the slope's accuracy, speed beside SciPy, and memory on a long recording."""

import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

import workbench as api
from tests.benchmarks.timing import DATA, Result, best_time, command_time
from tests.dsp.test_spectrum import noise
from workbench.dsp import spectrum

RATE_HZ = 48000
PINK = -10 * np.log10(2)


def slope_error():
    band_hz = spectrum.usual_slope_band_hz(RATE_HZ)
    found = (spectrum.welch([noise(PINK, RATE_HZ, 5, seed)], RATE_HZ) for seed in range(40))
    return max(abs(spectrum.spectral_slope(each, band_hz).db_per_octave - PINK) for each in found)


def scipy_welch(samples, rate_hz):
    size = round(rate_hz / 5)
    return signal.welch(samples, rate_hz, "hann", size, size - size // 3)


def on_synthetic_noise(folder):
    minute = noise(PINK, RATE_HZ, 60)
    yield Result("Slope of 5 s of pink noise, worst error of 40", slope_error(), "dB/octave", "0.1")
    yield Result(
        "Welch of a minute at 48 kHz, with deviation",
        best_time(lambda: spectrum.welch(np.split(minute, 12), RATE_HZ)),
        rival="SciPy, without",
        rival_value=best_time(lambda: scipy_welch(minute, RATE_HZ)),
    )
    with soundfile.SoundFile(folder / "hour.wav", "w", RATE_HZ, 1) as hour:
        for _ in range(60):
            hour.write(minute)
    tracemalloc.start()
    yield Result("Spectrum of an hour at 48 kHz", best_time(lambda: api.spectra(hour.name), 1))
    yield Result("Its peak memory", tracemalloc.get_traced_memory()[1] / 1e6, "MB")
    tracemalloc.stop()
    takes = [folder / f"{seed}.wav" for seed in range(100)]
    for seed, path in enumerate(takes):
        soundfile.write(path, noise(PINK, 16000, 2, seed), 16000)
    pairs = (api.difference(*pair) for pair in zip(takes[::2], takes[1::2], strict=True))
    claimed = sum(bool(each.changes or each.timing) for each in pairs)
    yield Result("Differences claimed in 50 pairs of like noise", claimed, "pairs", "0")


def run():
    with tempfile.TemporaryDirectory() as name:
        yield from on_synthetic_noise(Path(name))
        if (knocks := DATA / "knocks").exists():
            files = sorted(knocks.rglob("*.flac"))
            yield Result(
                "Class spectra of the 320 knocks, API",
                best_time(lambda: api.spectra(knocks), 3),
                rival="soundfile and SciPy",
                rival_value=best_time(lambda: [scipy_welch(*soundfile.read(f)) for f in files], 3),
            )
            seconds = command_time("plot", "spectrum", knocks, "-o", Path(name, "a.pdf"))
            yield Result("The same to PDF, as a whole command", seconds)
