"""`workbench orders` from file to JSON: rpm and levels, rpm from the sound, and memory."""

import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import soundfile

import workbench
from tests import engines
from tests.benchmarks.timing import DATA, Result
from tests.cli.test_orders_command import RIG, SIZES, level_db, tones, write
from tests.commands import run_json
from workbench.core.signals import Signal

RATE_HZ = 48000


def run_ups(folder):
    rpm, asked = engines.RUN_UP, [word for order in SIZES for word in ("--order", order)]
    rpm_error = level_error = 0
    for seed in range(10):
        path = write(folder / f"{seed}.wav", tones(rpm, rate_hz=RATE_HZ), rpm, RATE_HZ, 0.01, seed)
        found = run_json("orders", path, "--setup", folder / "rig.toml", *asked)
        rpm_error = max(rpm_error, np.abs(found["rpm"] / rpm.at(found["time_s"]) - 1).max())
        for order, size in SIZES.items():
            errors = np.array(found["orders"][f"{order:g}"]) - level_db(size)
            level_error = max(level_error, np.abs(errors).max())
    yield Result("10 run-ups with lost pulses, worst rpm", 100 * rpm_error, "%", "0.3")
    yield Result("The same, worst level", level_error, "dB", "0.2")


def from_the_sound(folder, path, microphones, **reading):
    """The share of the whole time with an rpm within 2%. A gap is wrong."""
    truth = workbench.orders(path, [2], **reading).runs[0].shaft.rpm
    samples, rate_hz = soundfile.read(path)
    soundfile.write(
        alone := folder / f"{path.stem}.wav", samples[:, :microphones], rate_hz, "FLOAT"
    )
    found = run_json("orders", alone, "--order", 2, "--rpm-from-sound", 2)
    heard = Signal(found["time_s"], np.array(found["rpm"], float))
    frames, times_s = heard.times_s, np.arange(0, len(samples) / rate_hz, 0.05)
    for name, at in {"frames": frames, "time": times_s}.items():
        share = np.mean(np.abs(heard.at(at) / truth.at(at) - 1) <= 0.02)
        yield Result(f"{path.name} from the sound, {name} within 2%", 100 * share, "%")


def memory(folder, minutes):
    rpm = Signal([0, 30, 60], [1500, 4500, 1500])
    minute = np.c_[tones(rpm, rate_hz=RATE_HZ), 0.5 * engines.tacho_pulses(rpm, RATE_HZ, 2)]
    with soundfile.SoundFile(path := folder / "long.wav", "w", RATE_HZ, 2, "PCM_16") as file:
        for _ in range(minutes):
            file.write(minute)
    tracemalloc.start()
    found = workbench.orders(path, setup=folder / "rig.toml")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    frames = len(found.runs[0].frames.time_s)
    yield Result(f"{minutes} minutes at 48 kHz, {frames:,} frames, peak memory", peak / 1e6, "MB")


def run():
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).joinpath("rig.toml").write_text(RIG)
        yield from run_ups(folder)
        if DATA.exists():
            yield from from_the_sound(folder, DATA / "runup" / "accel_with_rpm.wav", 1)
            setup = DATA / "roadtest" / "setup.toml"
            for drive in ("before", "after"):
                yield from from_the_sound(folder, setup.with_name(f"{drive}.flac"), 4, setup=setup)
        for minutes in (6, 60):
            yield from memory(folder, minutes)
