"""A drive with two microphones, a tacho and a log. It hides a buzz and the four demo faults."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from workbench.audio.labels import Region, write_labels
from workbench.core.arrays import Array
from workbench.core.progress import SILENT, Progress
from workbench.core.setup import ChannelSetup, Setup
from workbench.core.table import Column, Table
from workbench.core.vehicle import Vehicle
from workbench.dsp.weighting import weighting_power
from workbench.engine.demo.faults import FAULTS, fault_sound
from workbench.engine.demo.synthesis import (
    filtered,
    resonances,
    rms,
    shaped_noise,
    write_manifest,
    write_take,
)
from workbench.project.setup_file import save_setup

RATE_HZ = 32_000
DRIVE_S = 90.0
EVENTS = 20
REFERENCE_TAKES = 8
DRIVE = "synthetic road test.wav"
ANSWERS = "synthetic road test, hidden faults.txt"
SETUP_FILE = "synthetic set-up.toml"
BUZZ, BUZZ_RPM = "trim buzz", (2700.0, 3300.0)
PULSES_PER_REV, PA_PER_FS = 2, 10.0
FINAL_DRIVE, GEARS, ALTERNATOR = 4.06, (3.45, 1.94, 1.28, 0.97, 0.78), 2.7
VEHICLE = Vehicle(4, 4, "205/55 R16", FINAL_DRIVE, GEARS, (("alternator", ALTERNATOR),))
SETUP = Setup(
    (
        ChannelSetup(1, "Driver", "microphone", "Pa", PA_PER_FS, position_m=(0.0, 0.4, 0.9)),
        ChannelSetup(2, "Passenger", "microphone", "Pa", PA_PER_FS, position_m=(0.0, -0.4, 0.9)),
        ChannelSetup(3, "Crank", "tacho", pulses_per_rev=PULSES_PER_REV),
    ),
    vehicle=VEHICLE,
)
# Seconds, km/h and gear: away in second, a run-up and a coast-down in third, a cruise in fourth.
ROUTE = (
    (0, 22, 2),
    (9, 52, 2),
    (9.6, 52, 3),
    (42, 104, 3),
    (45, 104, 3),
    (72, 50, 3),
    (72.6, 50, 4),
    (80, 66, 4),
    (90, 68, 4),
)
_CRUISE_KMH = 70.0
_BOOM_HZ = 125.0  # a mode of the cabin, which each order crosses at its own rpm


Route = Sequence[tuple[float, float, int]]


def motion(times_s: Array, route: Route = ROUTE) -> tuple[Array, Array]:
    """The true road speed in km/h, and the true rpm."""
    knots_s, speeds_kmh, gears = zip(*route, strict=True)
    speed_kmh = np.interp(times_s, knots_s, speeds_kmh)
    ratio = FINAL_DRIVE * np.interp(times_s, knots_s, [GEARS[gear - 1] for gear in gears])
    return speed_kmh, speed_kmh * (VEHICLE.wheel_rpm(1.0) or 0.0) * ratio


def turns_of(rpm: Array, rate_hz: float) -> Array:
    """How often the crank has turned by each sample."""
    return np.cumsum(rpm) / 60 / rate_hz


def road_and_wind(rng: np.random.Generator, count: int, rate_hz: float) -> tuple[Array, Array]:
    """Their sounds at a cruise."""
    road = shaped_noise(rng, count, rate_hz, lambda f: f / (f + 25) / (1 + f / 110) ** 1.5)
    wind = shaped_noise(rng, count, rate_hz, lambda f: f / (f + 400) / (1 + f / 900))
    return road, 0.04 * wind


def pace(speed_kmh: Array) -> Array:
    """What the road's sound grows by with speed. The wind's grows by its square."""
    return 0.3 + 0.7 * speed_kmh / _CRUISE_KMH


def engine_sound(rng: np.random.Generator, rpm: Array, rate_hz: float) -> Array:
    """The orders of the engine and its alternator, through the cabin's boom."""
    sound, turns = np.zeros(len(rpm)), turns_of(rpm, rate_hz)
    for order, size in ((1, 0.15), (2, 0.7), (4, 0.25), (6, 0.12), (4 * ALTERNATOR, 0.05)):
        boom = 1 + 1.5 / (1 + ((order * rpm / 60 - _BOOM_HZ) / 6) ** 2)
        sound += size * boom * np.sin(2 * np.pi * (order * turns + rng.random()))
    return sound


def cabin_noise(rng: np.random.Generator, speed_kmh: Array, rpm: Array) -> Array:
    """Road rumble, wind and the engine."""
    speed, (road, wind) = pace(speed_kmh), road_and_wind(rng, len(rpm), RATE_HZ)
    return 0.03 * (speed * road + speed**2 * wind + engine_sound(rng, rpm, RATE_HZ))


def buzz_blows(rpm: Array, rate_hz: float) -> Array:
    """A blow at every firing while the rpm is in `BUZZ_RPM`."""
    depth = np.clip(np.minimum(rpm - BUZZ_RPM[0], BUZZ_RPM[1] - rpm) / 60, 0, 1)
    return np.asarray(depth * np.diff(np.floor(2 * turns_of(rpm, rate_hz)), prepend=0))


def buzz_spans(rpm: Array, rate_hz: float) -> list[list[float]]:
    """The start and end, in seconds, of each stay in `BUZZ_RPM`."""
    inside = np.pad((BUZZ_RPM[0] < rpm) & (rpm < BUZZ_RPM[1]), (0, 1))
    return list((np.flatnonzero(np.diff(inside)) / rate_hz).reshape(-1, 2).tolist())


def _buzz(rpm: Array) -> Array:
    """A piece of trim that the engine shakes."""
    body = resonances(np.array([1900.0]), 0.04, np.ones(1))
    sound = filtered(buzz_blows(rpm, RATE_HZ), RATE_HZ, body)
    return sound / rms(sound[(BUZZ_RPM[0] < rpm) & (rpm < BUZZ_RPM[1])])


def tacho(rng: np.random.Generator, rpm: Array, rate_hz: float) -> Array:
    """Pulses with soft edges, of which three are lost."""
    pulses = PULSES_PER_REV * turns_of(rpm, rate_hz)
    is_kept = ~np.isin(pulses.astype(int), rng.integers(int(pulses[-1]), size=3))
    return 0.5 * is_kept * np.clip(8 - 60 * np.abs(pulses % 1 - 0.5), 0, 1)


def write_log(path: Path, rng: np.random.Generator, route: Route = ROUTE) -> None:
    """What an OBD logger would write, at uneven times."""
    times_s = np.cumsum(rng.uniform(0.1, 0.4, round(5 * DRIVE_S))) - 0.4
    times_s = times_s[times_s < DRIVE_S + 0.5]
    speed_kmh = motion(times_s, route)[0]
    throttle = np.maximum(12 + 20 * np.gradient(speed_kmh, times_s), 0)
    names = Column("time_s"), Column("Speed (km/h)"), Column("Throttle (%)")
    rows = np.column_stack([times_s.round(3), speed_kmh.round(1), throttle.round()])
    Table("", names, rows.tolist()).save_csv(path)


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
    """The drive with its log and set-up, a label file of what it hides, and labelled takes."""
    rng, count = np.random.default_rng(0), round(DRIVE_S * RATE_HZ)
    speed_kmh, rpm = motion(np.arange(count) / RATE_HZ)
    microphones = progress.part(0, 0.5).each(range(2))
    drive = np.column_stack([cabin_noise(rng, speed_kmh, rpm) for _ in microphones])
    names, hidden = rng.permutation([*FAULTS] * (EVENTS // len(FAULTS))).tolist(), []
    for place, name in enumerate(progress.part(0.5, 0.7).each(names, "Synthesising")):
        start_s = 2 + (DRIVE_S - 4) * (place + rng.uniform(0, 0.6)) / EVENTS
        burst = _burst(name, rng)
        part = drive[round(start_s * RATE_HZ) :][: len(burst)]
        gain = _a_weighted_rms(part[:, 0]) * 10 ** (rng.uniform(-5, 5) / 20)
        part += gain * np.outer(burst, (1, 0.4) if [*FAULTS].index(name) % 2 else (0.4, 1))
        hidden.append(Region(start_s, start_s + len(burst) / RATE_HZ, name))
    drive += 0.007 * np.outer(_buzz(rpm), (0.5, 1))
    hidden += [Region(start_s, end_s, BUZZ) for start_s, end_s in buzz_spans(rpm, RATE_HZ)]
    write_take(folder / DRIVE, np.column_stack([drive, tacho(rng, rpm, RATE_HZ)]), RATE_HZ)
    write_labels(folder / ANSWERS, sorted(hidden, key=lambda each: each.start_s), "audacity")
    write_log((folder / DRIVE).with_suffix(".log.csv"), rng)
    save_setup(SETUP, folder / SETUP_FILE)

    rows = [{"file": DRIVE, "label": "", "setup": SETUP_FILE}]
    takes = [(name, number) for name in FAULTS for number in range(REFERENCE_TAKES)]
    for name, number in progress.part(0.7, 1).each(takes, "Synthesising"):
        rows.append({"file": f"{name}/synthetic {name} {number + 1}.wav", "label": name})
        rows[-1]["pa_per_fs"] = f"{PA_PER_FS:g}"
        burst = np.pad(_burst(name, rng), RATE_HZ // 5)
        quiet = 0.3 * cabin_noise(rng, *motion(np.full(len(burst), DRIVE_S)))
        write_take(folder / rows[-1]["file"], 0.01 * burst + quiet, RATE_HZ)
    write_manifest(folder, rows)
