"""Synthetic faults that differ from take to take, for tests of the recogniser."""

import numpy as np
import soundfile

from workbench.core.clip import Clip


def fault(kind, seed, rate_hz=16000, seconds=0.6, pitch=1.0):
    """A `knock`, `rattle`, `squeak`, `hum` or `siren`, with a peak of 0.3."""
    random = np.random.default_rng([seed, len(kind), ord(kind[0])])
    time_s = np.arange(round(seconds * rate_hz)) / rate_hz
    pitch *= random.uniform(0.92, 1.08)

    def ring(frequency_hz, decay_s, at_s):
        since_s = np.maximum(time_s - at_s, 0)
        return np.sin(2 * np.pi * frequency_hz * pitch * since_s) * np.exp(-since_s / decay_s)

    if kind == "knock":
        sound = ring(450, 0.03, 0.01) + 0.4 * ring(900, 0.02, 0.01)
    elif kind == "rattle":
        hits_s = np.cumsum(random.uniform(0.02, 0.04, round(seconds * 30)))
        sound = sum(random.uniform(0.5, 1) * ring(2800, 0.003, at_s) for at_s in hits_s)
    elif kind == "squeak":
        sound = np.sin(2 * np.pi * 1500 * pitch * (time_s + 0.05 * time_s**2)) * np.hanning(
            len(time_s)
        )
    elif kind == "hum":
        sound = sum(
            np.sin(2 * np.pi * 110 * pitch * order * time_s) / order for order in range(1, 9)
        )
    else:
        phase = 2 * np.pi * 700 * pitch * time_s + 40 * np.sin(2 * np.pi * 7 * time_s)
        sound = np.sign(np.sin(phase))
    sound = sound / np.abs(sound).max() + 0.003 * random.standard_normal(len(time_s))
    return (0.3 * sound).astype(np.float32)


def rumble(seconds, rate_hz=16000, seed=0):
    """Noise that falls by 6 dB an octave, with an RMS of 1."""
    white = np.random.default_rng(seed).standard_normal(round(seconds * rate_hz))
    frequency_hz = np.fft.rfftfreq(len(white), 1 / rate_hz)
    noise = np.fft.irfft(np.fft.rfft(white) / (frequency_hz + 50), len(white))
    return (noise / noise.std()).astype(np.float32)


def saved(path, samples, rate_hz=16000, **facts):
    soundfile.write(path, samples, rate_hz, "FLOAT")
    return Clip(path, str(path), **facts)


def takes(folder, kinds, seeds, rate_hz=16000, **shape):
    """One labelled clip for each kind and seed."""
    return [
        saved(
            folder / f"{kind}-{seed}.wav", fault(kind, seed, rate_hz, **shape), rate_hz, label=kind
        )
        for kind in kinds
        for seed in seeds
    ]
