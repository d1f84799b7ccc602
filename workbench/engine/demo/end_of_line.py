"""A geared seat motor at the end of a line: good parts, then a shift with faults and drift."""

from pathlib import Path

import numpy as np

from workbench.core.arrays import Array
from workbench.core.parallel import parallel_map
from workbench.core.progress import SILENT, Progress
from workbench.engine.demo.synthesis import (
    filtered,
    resonances,
    rms,
    shaped_noise,
    wander,
    write_manifest,
    write_take,
)

RATE_HZ = 32_000
TAKE_S = 2.0
GOOD_TAKES = 60
BATCH_TAKES = 100
DRIFT_DB = 1.2  # as a tool wears over the shift
SHAFT_HZ, TEETH = 47.0, 19
HOUSING_HZ = np.array([640.0, 1500.0, 2900.0, 5200.0])

# What is wrong with some of the batch, by place in it.
FLAWS = {
    8: "loose part",
    21: "chipped tooth",
    33: "dead microphone",
    46: "bearing whine",
    58: "loud",
    67: "loose part",
    74: "clipped",
    88: "chipped tooth",
}


def motor_sound(rng: np.random.Generator, flaw: str = "") -> Array:
    """One part's take: gear mesh and brush noise through its housing, in a test booth."""
    count = round(TAKE_S * RATE_HZ)
    speed_hz = SHAFT_HZ * rng.lognormal(0, 0.01) * (1 + 0.002 * wander(rng, count, RATE_HZ, 3))
    turns = np.cumsum(speed_hz) / RATE_HZ
    modes_hz = HOUSING_HZ * rng.lognormal(0, 0.012, len(HOUSING_HZ))
    housing = resonances(modes_hz, 0.06, rng.lognormal(0, 0.05, len(HOUSING_HZ)))

    def struck(force: Array) -> Array:
        sound = filtered(force, RATE_HZ, housing)
        return sound / rms(sound)

    mesh = sum(
        rng.lognormal(0, 0.08) / order * np.sin(2 * np.pi * order * TEETH * turns)
        for order in (1, 2, 3)
    )
    booth = shaped_noise(rng, count, RATE_HZ, lambda f: 1 / np.sqrt(1 + f / 60))
    sound = struck(rng.standard_normal(count)) + 0.5 * mesh + 0.5 * booth
    if flaw == "loose part":
        sound += 0.12 * struck(1.0 * (np.arange(count) == rng.integers(count // 5, count * 4 // 5)))
    elif flaw == "chipped tooth":
        sound += 0.6 * struck(np.diff(np.floor(turns / 3), prepend=0))
    elif flaw == "bearing whine":
        sound += 0.12 * np.sin(2 * np.pi * 88.3 * turns)
    elif flaw == "dead microphone":
        sound = 0.004 * rng.standard_normal(count)
    return 0.04 * {"loud": 2.0, "clipped": 15.0}.get(flaw, 1.0) * rng.lognormal(0, 0.035) * sound


def make(folder: Path, progress: Progress = SILENT) -> None:
    """Takes labelled good, and an unlabelled batch whose `flaw` column has the answers."""
    rows = [
        {"file": f"good/synthetic good part {n + 1:02}.wav", "label": "good", "set": "good"}
        for n in range(GOOD_TAKES)
    ] + [
        {"file": f"batch/synthetic part {n + 1:03}.wav", "set": "batch", "flaw": FLAWS.get(n, "")}
        for n in range(BATCH_TAKES)
    ]

    def record(seed: int) -> None:
        sound = motor_sound(np.random.default_rng(seed), rows[seed].get("flaw", ""))
        gain_db = DRIFT_DB * max(0, seed - GOOD_TAKES) / BATCH_TAKES
        write_take(folder / rows[seed]["file"], sound * 10 ** (gain_db / 20), RATE_HZ)

    parallel_map(record, range(len(rows)), progress, "Synthesising")
    write_manifest(folder, rows)
