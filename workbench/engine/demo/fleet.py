"""A synthetic fleet: engine orders, blower, road and wind noise, heard through each cabin."""

from collections.abc import Callable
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

RATE_HZ = 8000
VEHICLES = 20
TAKES = 4
TAKE_S = 2.0
# The long recording: a vehicle's index, a condition and seconds.
JOURNEY = (
    (2, "LDR", 4),
    (2, "IDL", 8),
    (2, "REV", 6),
    (2, "NAWC", 14),
    (2, "ACWC", 16),
    (2, "HNK", 4),
    (2, "NAWO", 12),
    (11, "RDR", 4),
    (11, "TRN", 8),
    (11, "ACWC", 14),
)
JOURNEY_FILE = "synthetic journey.wav"

Response = Callable[[Array], Array]


def _modes(rng: np.random.Generator, low_hz: float, high_hz: float, damping: float) -> Response:
    """Six random modes, tabulated once because every take passes through them."""
    grid_hz = np.arange(0, RATE_HZ / 2 + 1, 2.0)
    modes_hz = np.exp(rng.uniform(np.log(low_hz), np.log(high_hz), 6))
    table = np.abs(0.5 + resonances(modes_hz, damping, rng.uniform(0.3, 1.5, 6))(grid_hz))
    return lambda frequencies_hz: np.interp(frequencies_hz, grid_hz, table)


class Vehicle:
    """What stays the same from take to take."""

    def __init__(self, index: int) -> None:
        rng = np.random.default_rng([1, index])
        self.name = f"Car {index + 1:02}"
        self.cabin, self.duct = _modes(rng, 60, 3500, 0.1), _modes(rng, 400, 3800, 0.12)
        self.latch, self.relay = _modes(rng, 300, 3000, 0.05), _modes(rng, 1200, 3800, 0.03)
        self.firings = rng.choice([1.5, 2, 2, 3, 4])  # for each turn of the crankshaft
        self.idle_rpm, self.cruise_rpm = rng.uniform(650, 900), rng.uniform(1500, 2300)
        self.orders = rng.lognormal(0, 0.5, 12) / np.arange(1, 13) ** 1.2
        self.blade_hz, self.horn_hz = rng.uniform(900, 1900), rng.uniform(370, 450)
        self.tick_s = rng.uniform(0.33, 0.42)
        self.insulation_hz = rng.uniform(110, 190)


@dataclass(frozen=True)
class Take:
    """One recording's sources, each of about unit RMS."""

    vehicle: Vehicle
    rng: np.random.Generator
    count: int

    def noise(self, response: Response) -> Array:
        return shaped_noise(self.rng, self.count, RATE_HZ, response)

    def drift(self, top_hz: float) -> Array:
        return wander(self.rng, self.count, RATE_HZ, top_hz)

    def harmonics(self, frequency_hz: Array, amplitudes: Array) -> Array:
        phase = np.cumsum(frequency_hz / RATE_HZ) % 1 * (2 * np.pi)
        orders = np.arange(1, len(amplitudes) + 1, dtype=np.float32)
        audible = orders * frequency_hz.max() < 0.47 * RATE_HZ
        tones = amplitudes[audible] @ np.sin(orders[audible, None] * phase.astype(np.float32))
        return tones / rms(tones)

    def engine(self, rpm: float | Array) -> Array:
        speed_hz = rpm / 60 * self.rng.lognormal(0, 0.03) * (1 + 0.005 * self.drift(1))
        tones = self.harmonics(speed_hz * self.vehicle.firings, self.vehicle.orders)
        return tones + 0.25 * self.noise(lambda f: 1 / (1 + f / 300) ** 1.3)

    def idling(self) -> Array:
        return 0.25 * self.engine(self.vehicle.idle_rpm)

    def revving(self) -> Array:
        turns = np.arange(self.count) / RATE_HZ / self.rng.uniform(0.9, 1.1) + self.rng.random()
        throttle = np.sin(np.pi * turns) ** 2
        return (0.3 + 1.2 * throttle) * self.engine(self.vehicle.idle_rpm + 2600 * throttle)

    def cruising(self) -> Array:
        corner_hz = self.vehicle.insulation_hz * self.rng.lognormal(0, 0.08)
        tilt = self.rng.normal(1.5, 0.035)  # the road's surface
        road = self.noise(lambda f: f / (f + 25) / (1 + f / corner_hz) ** tilt)
        return 1.5 * road * np.exp(0.1 * self.drift(1)) + 0.6 * self.engine(self.vehicle.cruise_rpm)

    def blower(self) -> Array:
        air = self.noise(lambda f: self.vehicle.duct(f) ** 2.5 / (1 + f / 1500))
        return air + 0.2 * self.harmonics(np.full(self.count, self.vehicle.blade_hz), np.ones(1))

    def wind(self) -> Array:
        tilt, bump_hz = self.rng.normal(0.9, 0.12), self.rng.uniform(500, 2500)
        bump = resonances(np.array([bump_hz]), 0.3, np.array([0.7]))
        air = self.noise(lambda f: (1 + bump(f)) * f / (f + 20) / (1 + f / 150) ** tilt)
        return air * np.exp(0.2 * self.drift(2)) * self.rng.lognormal(0, 0.2)

    def horn(self) -> Array:
        pitch_hz = np.full(self.count, self.vehicle.horn_hz * self.rng.lognormal(0, 0.01))
        voices = [self.rng.lognormal(0, 0.15, 9) / np.arange(1, 10) for _ in range(2)]
        return self.harmonics(pitch_hz, voices[0]) + self.harmonics(1.2 * pitch_hz, voices[1])

    def strikes(self, period_s: float, decay_s: float, body: Response) -> Array:
        since_s = (np.arange(self.count) / RATE_HZ + self.rng.uniform(0, period_s)) % period_s
        sound = filtered(
            self.rng.normal(size=self.count) * np.exp(-since_s / decay_s), RATE_HZ, body
        )
        return sound / rms(sound)

    def door(self, muffled_hz: float) -> Array:
        latch, force = self.vehicle.latch, self.rng.lognormal(0, 0.4)
        corner_hz = muffled_hz * force  # a harder slam is brighter too
        return force * self.strikes(1.0, 0.09, lambda f: latch(f) / (1 + f / corner_hz) ** 1.5)


CONDITIONS: dict[str, Callable[[Take], Array]] = {
    "NAWC": Take.cruising,
    "ACWC": lambda take: take.cruising() + 1.6 * take.blower(),
    "NAWO": lambda take: take.cruising() + 4 * take.wind(),
    "HNK": lambda take: take.idling() + 0.5 * take.horn(),
    "TRN": lambda take: (
        take.idling() + 0.15 * take.strikes(take.vehicle.tick_s, 0.012, take.vehicle.relay)
    ),
    "IDL": Take.idling,
    "REV": Take.revving,
    "LDR": lambda take: take.idling() + 1.5 * take.door(900),  # beside the microphone
    "RDR": lambda take: take.idling() + 0.8 * take.door(300),
}


def record(vehicle: Vehicle, condition: str, seconds: float, seed: int) -> Array:
    """One take, with the microphone at another distance from the windscreen's reflection."""
    rng = np.random.default_rng([2, seed])
    sound = CONDITIONS[condition](Take(vehicle, rng, round(seconds * RATE_HZ)))
    gain, echo, delay_s = (
        0.006 * rng.lognormal(0, 0.08),
        rng.normal(0, 0.1),
        rng.uniform(1e-4, 1e-3),
    )
    heard = filtered(
        sound, RATE_HZ, lambda f: vehicle.cabin(f) * (1 + echo * np.exp(-2j * np.pi * f * delay_s))
    )
    return gain * heard + 3e-5 * rng.standard_normal(len(heard))


def make(folder: Path, progress: Progress = SILENT) -> None:
    """Takes of each vehicle in each condition, and one unlabelled journey in two of them."""
    fleet = [Vehicle(index) for index in range(VEHICLES)]
    rows = [
        {
            "file": f"{vehicle.name}/synthetic {vehicle.name} {condition} {take}.wav",
            "label": vehicle.name,
            "condition": condition,
            "fold": str(take),
        }
        for vehicle in fleet
        for condition in CONDITIONS
        for take in range(1, TAKES + 1)
    ]

    def write(seed: int) -> None:
        vehicle, row = fleet[seed // (len(CONDITIONS) * TAKES)], rows[seed]
        write_take(folder / row["file"], record(vehicle, row["condition"], TAKE_S, seed), RATE_HZ)

    parallel_map(write, range(len(rows)), progress, "Synthesising")
    legs = [record(fleet[v], c, s, len(rows) + n) for n, (v, c, s) in enumerate(JOURNEY)]
    write_take(folder / JOURNEY_FILE, np.concatenate(legs), RATE_HZ)
    write_manifest(folder, [*rows, {"file": JOURNEY_FILE}])
