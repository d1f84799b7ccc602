"""Known sounds, in pascals, and the published values that measurements are compared with."""

import csv

import numpy as np
import soundfile

from tests.shared import shared
from workbench.core.clip import Clip

RATE = 48000


def at_level(samples, level_db):
    return samples * 20e-6 * 10 ** (level_db / 20) / np.sqrt(np.mean(samples**2))


def tone(frequency_hz, level_db=94.0, seconds=1.0, rate_hz=RATE, phase=0.0):
    time_s = np.arange(round(seconds * rate_hz)) / rate_hz
    amplitude = np.sqrt(2) * 20e-6 * 10 ** (level_db / 20)
    return amplitude * np.sin(2 * np.pi * frequency_hz * time_s + phase)


def noise(level_db, seconds=1.0, rate_hz=RATE, seed=0):
    return at_level(np.random.default_rng(seed).normal(size=round(seconds * rate_hz)), level_db)


def modulated_tone(carrier_hz, modulation_hz, seconds=0.3, rate_hz=RATE):
    """Fully amplitude-modulated, at 60 dB."""
    carrier = tone(carrier_hz, seconds=seconds, rate_hz=rate_hz)
    time_s = np.arange(len(carrier)) / rate_hz
    return at_level(carrier * (1 + np.cos(2 * np.pi * modulation_hz * time_s)), 60)


def impacts(times_s, seconds, peak_pa=0.3):
    """A 3 kHz mode that is struck at each time."""
    time_s = np.arange(RATE // 50) / RATE
    ring = peak_pa * np.sin(2 * np.pi * 3000 * time_s) * np.exp(-time_s / 0.003)
    samples = np.zeros(round(seconds * RATE) + len(ring))
    for start in np.round(np.asarray(times_s) * RATE).astype(int):
        samples[start : start + len(ring)] += ring
    return samples[: -len(ring)]


def spl(mean_square):
    return 10 * np.log10(mean_square / 4e-10)


def calibrated_take(folder, pascals, name="take.wav", rate_hz=RATE, **fields):
    """A clip of a new file whose full scale is 10 Pa."""
    soundfile.write(folder / name, pascals / 10, rate_hz, "FLOAT")
    return Clip(folder / name, **{"pa_per_fs": 10.0} | fields)


def published(name):
    """The rows of a CSV file under reference/psychoacoustics."""
    with shared(f"reference/psychoacoustics/{name}").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def published_signal(folder, row):
    """The blocks and the rate of a row's signal."""
    samples, rate_hz = soundfile.read(shared(f"reference/psychoacoustics/{folder}/{row['file']}"))
    return [samples * float(row["pa_per_full_scale"])], rate_hz


def published_roughness(source, carrier_hz, modulation_hz):
    points = sorted(
        (float(row["fmod_hz"]), float(row["R_asper"]))
        for row in published("roughness/am_tone_curves.csv")
        if row["source"] == source and int(row["carrier_hz"]) == carrier_hz
    )
    return np.interp(modulation_hz, *np.transpose(points))


def ansys(metric):
    """A value that Ansys Sound gives."""
    rows = published("../calibrated/ansys/expected.csv")
    return next(float(row["value"]) for row in rows if row["metric"] == metric)
