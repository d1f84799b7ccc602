"""A drive heard by two microphones, with the four demo faults hidden in it."""

from pathlib import Path

import numpy as np

from workbench.audio.labels import Region, write_labels
from workbench.core.arrays import Array
from workbench.core.progress import SILENT, Progress
from workbench.dsp.weighting import weighting_power
from workbench.engine.demo.faults import FAULTS, fault_sound
from workbench.engine.demo.synthesis import (
    filtered,
    rms,
    shaped_noise,
    wander,
    write_manifest,
    write_take,
)

RATE_HZ = 32_000
DRIVE_S = 90.0
EVENTS = 20
REFERENCE_TAKES = 8
DRIVE = "synthetic road test.wav"
ANSWERS = "synthetic road test, hidden faults.txt"


def cabin_noise(rng: np.random.Generator, speed: Array) -> Array:
    """Road rumble, wind and engine orders, which rise with `speed` (1 is a usual cruise)."""
    count = len(speed)
    road = shaped_noise(rng, count, RATE_HZ, lambda f: f / (f + 25) / (1 + f / 110) ** 1.5)
    wind = shaped_noise(rng, count, RATE_HZ, lambda f: f / (f + 400) / (1 + f / 900))
    turns = 2 * np.pi * np.cumsum(20 + 22 * speed) / RATE_HZ
    engine = sum(np.sin(order * turns + order) / order for order in (2, 4, 6))
    return 0.03 * (speed * road + 0.04 * speed**2 * wind + 0.5 * engine)


def _a_weighted_rms(samples: Array) -> float:
    return rms(filtered(samples, RATE_HZ, lambda f: np.sqrt(weighting_power(f, "A"))))


def _burst(name: str, rng: np.random.Generator) -> Array:
    """The liveliest half second or so of a fault, at an A-weighted RMS of 1."""
    sound, count = fault_sound(FAULTS[name], rng, 2 * RATE_HZ, RATE_HZ), RATE_HZ // 2
    energy = np.cumsum(sound**2)
    start = int(np.argmax(energy[count:] - energy[:-count]))
    burst = sound[start : start + count] * np.minimum(1, 8 * np.hanning(count))
    return burst / _a_weighted_rms(burst)


def make(folder: Path, progress: Progress = SILENT) -> None:
    """The drive, a label file of what is hidden in it, and labelled takes to name its events by."""
    rng, count = np.random.default_rng(0), round(DRIVE_S * RATE_HZ)
    speed = 1 + 0.2 * wander(rng, count, RATE_HZ, 0.04)
    drive = np.column_stack([cabin_noise(rng, speed) for _ in progress.part(0, 0.5).each(range(2))])
    names, hidden = rng.permutation([*FAULTS] * (EVENTS // len(FAULTS))).tolist(), []
    for place, name in enumerate(progress.part(0.5, 0.7).each(names, "Synthesising")):
        start_s = 2 + (DRIVE_S - 4) * (place + rng.uniform(0, 0.6)) / EVENTS
        burst = _burst(name, rng)
        part = drive[round(start_s * RATE_HZ) :][: len(burst)]
        gain = _a_weighted_rms(part[:, 0]) * 10 ** (rng.uniform(-5, 5) / 20)
        part += gain * np.outer(burst, (1, 0.4) if [*FAULTS].index(name) % 2 else (0.4, 1))
        hidden.append(Region(start_s, start_s + len(burst) / RATE_HZ, name))
    write_take(folder / DRIVE, drive, RATE_HZ)
    write_labels(folder / ANSWERS, hidden, "audacity")

    rows = [{"file": DRIVE, "label": ""}]
    takes = [(name, number) for name in FAULTS for number in range(REFERENCE_TAKES)]
    for name, number in progress.part(0.7, 1).each(takes, "Synthesising"):
        rows.append({"file": f"{name}/synthetic {name} {number + 1}.wav", "label": name})
        burst = np.pad(_burst(name, rng), RATE_HZ // 5)
        quiet = 0.3 * cabin_noise(rng, np.ones(len(burst)))
        write_take(folder / rows[-1]["file"], 0.01 * burst + quiet, RATE_HZ)
    write_manifest(folder, rows)
