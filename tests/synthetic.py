"""Small synthetic recordings for tests."""

import numpy as np
import soundfile

from workbench.core.clip import Clip

RATE_HZ = 16_000
CENTRES_HZ = {"knock": 600, "rattle": 1800, "squeak": 4200}


def sine(hz, seconds=1.0, rate_hz=RATE_HZ):
    """A tone whose peaks are at 1."""
    return np.sin(2 * np.pi * hz * np.arange(round(seconds * rate_hz)) / rate_hz)


def db(samples):
    """The mean square, in decibels."""
    return 10 * np.log10(np.mean(np.square(samples, dtype=float)))


def write(path, samples, rate_hz=RATE_HZ):
    """The clip of a float WAV file of [frames] or [frames, channels]."""
    soundfile.write(path, samples, rate_hz, "FLOAT")
    return Clip(path)


def band_noise(centre_hz, seed, seconds=0.8, rate_hz=RATE_HZ):
    """Noise with one broad resonance, a little different for each seed."""
    rng = np.random.default_rng([seed, centre_hz])
    count = round(seconds * rate_hz)
    frequencies = np.fft.rfftfreq(count, 1 / rate_hz)
    shape = 0.03 + 1 / (1 + ((frequencies / (centre_hz * rng.uniform(0.95, 1.05)) - 1) * 8) ** 2)
    samples = np.fft.irfft(np.fft.rfft(rng.standard_normal(count)) * shape, count)
    return 0.05 * samples / samples.std()


def write_classes(folder, takes=6, first_seed=0, classes=CENTRES_HZ, **options):
    """Write folder/<class>/<n>.wav, and return the folder."""
    for name in classes:
        (folder / name).mkdir(parents=True, exist_ok=True)
        for seed in range(first_seed, first_seed + takes):
            samples = band_noise(CENTRES_HZ[name], seed, **options)
            soundfile.write(folder / name / f"{seed}.wav", samples, options.get("rate_hz", RATE_HZ))
    return folder


def write_bad_files(folder):
    """One file for each way of being unusable, with a word that its message must have."""
    folder.mkdir(exist_ok=True)
    (folder / "garbage.wav").write_bytes(b"not sound" * 50)
    (folder / "zero bytes.wav").touch()
    soundfile.write(folder / "short.wav", band_noise(600, 0)[:5], RATE_HZ)
    soundfile.write(folder / "silent.wav", np.zeros(RATE_HZ), RATE_HZ)
    soundfile.write(folder / "nan.wav", np.append(band_noise(600, 0), np.nan), RATE_HZ, "FLOAT")
    words = {"garbage": "", "zero bytes": "empty", "short": "too short", "silent": "silent"}
    words |= {"nan": "not finite", "missing": "does not exist"}
    return {folder / f"{name}.wav": word for name, word in words.items()}
