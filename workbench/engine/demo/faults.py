"""The squeak-and-rattle paper's four faults: modal impacts and stick-slip over rig noise."""

from dataclasses import dataclass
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

RATE_HZ = 48_000
TAKE_S = 3.0
TAKES = 20
NEW_TAKES = 2


@dataclass(frozen=True)
class Fault:
    """A structure's modes, and how it is excited."""

    modes_hz: tuple[float, ...]
    damping: float
    contact_ms: float  # a softer contact lasts longer and excites fewer high modes
    shake_hz: float  # how fast the part moves against its neighbour
    slip_hz: float = 0.0  # the usual stick-slip rate; zero for impacts


FAULTS = {
    "headrest-rod rattle": Fault((1150, 2300, 3700, 5600, 8200), 0.014, 0.14, 15),
    "belt-retractor knock": Fault((620, 1350, 2400, 3900, 6100), 0.028, 0.22, 10),
    "leather squeak": Fault((700, 1400, 2300, 3500, 5200), 0.07, 0.25, 2.0, 330),
    "door-panel squeak": Fault((950, 1800, 2900, 4300, 6400), 0.045, 0.18, 2.6, 520),
}


def fault_sound(fault: Fault, rng: np.random.Generator, count: int, rate_hz: float) -> Array:
    """One part's sound, of unit RMS. Each part differs in size, mounting and wear."""
    motion = wander(rng, count, rate_hz, fault.shake_hz * rng.lognormal(0, 0.25))
    if fault.slip_hz:
        force = _stick_slip(motion, fault.slip_hz * rng.lognormal(0, 0.3), rng, rate_hz)
    else:
        force = _impacts(motion, rng, rate_hz)
    size = len(fault.modes_hz)
    modes_hz = np.array(fault.modes_hz) * rng.lognormal(0, 0.13) * rng.lognormal(0, 0.05, size)
    body = resonances(modes_hz, fault.damping * rng.lognormal(0, 0.3), rng.lognormal(0, 0.6, size))
    corner_hz = 500 / (fault.contact_ms * rng.lognormal(0, 0.3))
    sound = filtered(force, rate_hz, lambda f: body(f) / (1 + 1j * f / corner_hz) ** 2)
    return sound / rms(sound)


def _impacts(motion: Array, rng: np.random.Generator, rate_hz: float) -> Array:
    """A blow whenever the motion closes the gap, as hard as it is fast, and its rebounds."""
    reach = np.abs(motion)
    touching = reach > np.quantile(reach, rng.uniform(0.4, 0.75))
    force = np.zeros(len(motion))
    for index in np.flatnonzero(touching[1:] & ~touching[:-1]):
        speed, flight = abs(motion[index + 1] - motion[index]), rng.uniform(0.004, 0.012) * rate_hz
        while index < len(force) and flight > 0.002 * rate_hz:
            force[index] += speed
            index, speed, flight = index + int(flight), 0.45 * speed, 0.6 * flight
    return force


def _stick_slip(motion: Array, slip_hz: float, rng: np.random.Generator, rate_hz: float) -> Array:
    """While the surfaces slide, they stick and let go at a rate that follows their speed."""
    speed = np.abs(motion)
    sliding = np.maximum(speed - np.quantile(speed, rng.uniform(0.4, 0.7)), 0)
    jitter = 1 + 0.04 * wander(rng, len(motion), rate_hz, 150)
    cycles = np.cumsum(slip_hz * (0.8 + 0.4 * sliding) * jitter) / rate_hz
    slips = np.diff(np.floor(cycles), prepend=0)
    return np.sqrt(sliding) * (slips + 0.015 * rng.standard_normal(len(motion)))


def rig_noise(rng: np.random.Generator, count: int, rate_hz: float) -> Array:
    """A shaker's rumble, hiss and mains hum, of about unit RMS."""
    tilt = rng.uniform(0.8, 1.2)
    rumble = shaped_noise(rng, count, rate_hz, lambda f: f / (f + 20) / (1 + f / 120) ** tilt)
    return rumble + 0.15 * np.sin(2 * np.pi * 100 * np.arange(count) / rate_hz)


def _horn(rng: np.random.Generator, count: int) -> Array:
    """A sound that is none of the faults."""
    phase = 2 * np.pi * rng.uniform(380, 460) * np.arange(count) / RATE_HZ
    sound = np.sum([np.sin(order * phase) / order**0.5 for order in range(1, 25)], axis=0)
    return sound / rms(sound)


def make(folder: Path, progress: Progress = SILENT) -> None:
    """Labelled takes of each fault, and unlabelled new takes to identify."""
    takes = [
        (name, f"{name}/synthetic {name} {n + 1:02}.wav") for name in FAULTS for n in range(TAKES)
    ]
    new = [*FAULTS] * NEW_TAKES + [""]
    order = np.random.default_rng(0).permutation(len(new))
    takes += [(new[i], f"new takes/synthetic new take {n + 1}.wav") for n, i in enumerate(order)]

    def record(seed: int) -> None:
        name, file = takes[seed]
        rng, count = np.random.default_rng(seed), round(TAKE_S * RATE_HZ)
        sound = fault_sound(FAULTS[name], rng, count, RATE_HZ) if name else _horn(rng, count)
        mix = 10 ** (rng.uniform(-12, 4) / 20) * sound + rig_noise(rng, count, RATE_HZ)
        write_take(
            folder / file, mix * min(0.02 * rng.lognormal(0, 0.3), 0.9 / np.abs(mix).max()), RATE_HZ
        )

    parallel_map(record, range(len(takes)), progress, "Synthesising")
    labelled = len(FAULTS) * TAKES
    rows = [{"file": file, "label": name} for name, file in takes[:labelled]]
    rows += [{"file": file} for _, file in takes[labelled:]]
    write_manifest(folder, rows)
