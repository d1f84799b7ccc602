"""Speed, memory and accuracy of the measurements, beside MoSQITo and published values."""

import tempfile
from pathlib import Path

import numpy as np
import soundfile

from tests import acoustics
from tests.acoustics import RATE, ansys, modulated_tone, noise, published, published_signal
from tests.benchmarks.timing import REFERENCE, Result, best_time, command_time, watched_command
from workbench.api.measurement import EVERYTHING, measure
from workbench.dsp.meters.loudness import loudness
from workbench.dsp.meters.prominence import find_tones
from workbench.dsp.meters.roughness import roughness

ANSYS = REFERENCE / "calibrated" / "ansys"


def run():
    yield from beside_mosqito()
    with tempfile.TemporaryDirectory() as folder:
        yield from whole_jobs(Path(folder))
    if REFERENCE.exists():
        yield from against_meters()
        yield from against_standards()


def beside_mosqito():
    from mosqito import sq_metrics

    sound = noise(70, 5)
    for name, ours, theirs, samples, target in (
        ("Loudness over time, 5 s", loudness, sq_metrics.loudness_zwtv, sound, "100x"),
        ("Roughness, 1 s", roughness, sq_metrics.roughness_dw, sound[:RATE], ""),
    ):
        own_s = best_time(lambda f=ours, x=samples: f([x], RATE), 15)
        rival_s = best_time(lambda f=theirs, x=samples: f(x, RATE), 1)
        yield Result(name, own_s, "s", target, "MoSQITo", rival_s)


def write_noise(path, seconds):
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for second in range(seconds):
            file.write(noise(70, seed=second))
    return path


def whole_jobs(folder):
    short = write_noise(folder / "short.wav", 5)
    yield Result("API measure, 5 s", best_time(lambda: measure(short, pa_per_fs=1)))
    everything_s = best_time(lambda: measure(short, pa_per_fs=1, analyses=EVERYTHING))
    yield Result("API measure, 5 s, every analysis", everything_s)
    yield Result(
        "API measure, 50 clips of 5 s", best_time(lambda: measure([short] * 50, pa_per_fs=1), 1)
    )
    yield Result(
        "workbench measure, 5 s", command_time("measure", short, "--pa-per-fs=1", repeats=3)
    )
    for minutes in (1, 10):
        long = write_noise(folder / "long.wav", 60 * minutes)
        _, seconds, _, megabytes = watched_command("measure", long, "--pa-per-fs=1")
        yield Result(f"workbench measure, {minutes} min", seconds)
        yield Result(f"workbench measure, {minutes} min, memory", megabytes, "MB", "constant")


def against_meters():
    (row,) = measure(next((REFERENCE / "calibrated" / "nti_xl2").glob("*.wav")))
    reported = {"eq": 94.0, "fmax": 94.0, "smax": 94.0, "peak": 97.0}
    errors = [row.values[f"l{w}{kind}_db"] - db for w in "acz" for kind, db in reported.items()]
    yield worst("Levels against the NTi XL2", errors, "dB", "0.1")
    (row,) = measure(ANSYS / "flute_nonUnitaryCalib.wav", analyses=["levels", "bands"])
    errors = [row.values[f"l{w.lower()}eq_db"] - ansys(f"L{w}") for w in "ACZ"]
    yield worst("Leq against Ansys", errors, "dB", "0.1")
    bands = row.details.bands
    found = dict(zip(bands.bands.nominal_hz, 10 * np.log10(bands.power * 4e-10), strict=True))
    for hz in (200, 800, 1000, 1250, 3150):
        error = found[hz] - ansys(f"third-octave {hz} Hz, Z")
        yield worst(f"Third octave at {hz} Hz against Ansys", [error], "dB", "0.1")
    frequency_hz, level_db = np.loadtxt(ANSYS / "flute_psd.txt", skiprows=1).T
    tones = find_tones(np.linspace(0, frequency_hz[-1], len(level_db)), 10 ** (level_db / 10))
    ratios = {round(tone.frequency_hz): tone.ratio_db for tone in tones}
    found = {
        "at 261.09 Hz": ratios[261],
        "at 3671.41 Hz": ratios[3671],
        "max": max(ratios.values()),
    }
    errors = [value - ansys(f"PR {name}") for name, value in found.items()]
    yield worst("Prominence ratio against Ansys", errors, "dB")
    yield Result("Tones listed", len(tones), "", f"Ansys: {ansys('PR tones found'):g}")
    (row,) = measure(ANSYS / "rough_noise.wav", pa_per_fs=1, analyses=["roughness"])
    yield Result(
        "Rough noise", row.values["roughness_asper"], "asper", f"Ansys: {ansys('roughness')}"
    )


def against_standards():
    errors = [
        100 * (loudness(*published_signal("iso532_1", row)).steady.sone / float(row["N_sone"]) - 1)
        for row in published("iso532_1/expected_stationary.csv")[1:]
    ]
    yield worst("ISO 532-1 stationary signals", errors, "%", "5")
    errors = []
    for row in published("iso532_1/expected_time_varying.csv"):
        trace = REFERENCE / "psychoacoustics" / "iso532_1" / row["trace"]
        found = loudness(*published_signal("iso532_1", row), row["field"]).trace.values
        errors.extend(found - np.loadtxt(trace, delimiter=",", skiprows=1, usecols=1))
    yield worst("ISO 532-1 traces", errors, "sone", "5% or 0.1")
    errors = []
    for row in published("din45692/expected.csv"):
        found, acum = loudness(*published_signal("din45692", row)).steady, float(row["S_acum"])
        errors.append((found.sharpness_acum - acum) / max(0.05, 0.05 * acum))
    yield worst("DIN 45692 signals", errors, "of the tolerance", "1")
    errors = [
        roughness([modulated_tone(carrier_hz, hz)], RATE).mean
        - acoustics.published_roughness("ref_dw", carrier_hz, hz)
        for carrier_hz in (125, 250, 500, 1000, 2000, 4000, 8000)
        for hz in range(10, 161, 10)
    ]
    yield worst("Roughness against Daniel and Weber's curves", errors, "asper")
    yield Result("The same, mean error", float(np.abs(errors).mean()), "asper")


def worst(name, errors, unit, target=""):
    return Result(f"{name}, worst error", float(np.abs(errors).max()), unit, target)
