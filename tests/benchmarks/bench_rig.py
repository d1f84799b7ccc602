"""Whether a rig test tells sound takes from flawed ones, on real recordings, and its CPU time."""

import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from msgspec.structs import replace

import workbench
from tests.benchmarks.timing import DATA, QUIET, Result
from tests.parts import hiss, save
from workbench import ChannelSetup, Criterion, Procedure, Setup
from workbench.engine.rig import filing
from workbench.engine.rig.judging import judge_take

EVERYTHING_PASSES = (Criterion("lafmax_db", 200),)
FILED = 2000


def scaled(start, stop, gain):
    def change(samples):
        samples[round(start * len(samples)) : round(stop * len(samples)), 0] *= gain
        return samples

    return change


def clipped(samples):
    top = 0.6 * np.abs(samples[:, 0]).max()
    samples[:, 0] = np.clip(samples[:, 0], -top, top)
    return samples


FLAWS = {
    "10 ms of zeros": scaled(0.5, 0.505, 0),
    "40 dB less for 0.2 s": scaled(0.4, 0.5, 0.01),
    "a sensor 40 dB down": scaled(0, 1, 0.01),
    "clipping at 60% of the peak": clipped,
    "the last 5% missing": lambda samples: samples[: round(0.95 * len(samples))],
}


def microphones(count):
    return Setup(tuple(ChannelSetup(n + 1, unit="Pa", per_fs=20) for n in range(count)))


def flaws(name, takes, rate, setup, folder):
    """Takes of 2 s. The first stands for the empty rig, and every fifth is given each flaw."""
    rig = save(folder / f"{name}.wav", takes[0], rate, "FLOAT").path
    procedure = Procedure(name, 2, EVERYTHING_PASSES, str(rig), setup=setup)
    counted = iter(range(10**6))

    def passing(takes):
        clips = (save(folder / f"{name}-{next(counted)}.wav", x, rate, "FLOAT") for x in takes)
        return sum(judge_take(clip, procedure, QUIET)[0].verdict == "PASS" for clip in clips)

    yield Result(f"{name}: of {len(takes) - 1} sound takes, pass", passing(takes[1:]), "")
    for flaw, change in FLAWS.items():
        some = [change(each.copy()) for each in takes[1::5]]
        yield Result(f"{name}: of {len(some)} with {flaw}, pass", passing(some), "", "0")


def real_takes(folder):
    read = [
        soundfile.read(c.path, always_2d=True)
        for c in workbench.gather(DATA / "gears/manifest.csv")
    ]
    yield from flaws("gears", [x for x, _ in read], read[0][1], microphones(1), folder)
    drive, rate = soundfile.read(DATA / "roadtest/before.flac")
    setup = workbench.load_setup(DATA / "roadtest/setup.toml")
    yield from flaws("road test", np.split(drive, len(drive) // (2 * rate)), rate, setup, folder)


def speed(folder):
    rig, take = (
        save(folder / f"{seed}.wav", hiss(80, seed, 48000).reshape(-1, 8), 48000, "FLOAT")
        for seed in (1, 2)
    )
    criteria = (Criterion("n10_sone", 99, 99), Criterion("n_max_sone", 99), Criterion("events", 9))
    procedure = Procedure("Speed", 10, criteria, str(rig.path), setup=microphones(8))

    def cpu_s():
        start = time.process_time()
        test = workbench.certify(procedure, take, "A", folder / "tests", progress=QUIET)
        return time.process_time() - start, test.record

    yield Result("8 microphones, 10 s at 48 kHz, the first part: CPU time", cpu_s()[0])
    seconds, record = cpu_s()
    yield Result("The same, each later part", seconds)
    for number in range(3, FILED):
        filing.keep(folder / "tests", replace(record, number=number, part=str(number)))
    cpu_s()
    yield Result(f"The same, with {FILED:,} tests in the folder", cpu_s()[0])


def run():
    with tempfile.TemporaryDirectory() as folder:
        yield from speed(Path(folder))
        if DATA.exists():
            yield from real_takes(Path(folder))
