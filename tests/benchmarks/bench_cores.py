"""One core against two, as commands and as API calls in a warm process. It needs a quiet machine.

python -m tests.benchmarks.bench_cores [--program FROZEN_PROGRAM] [--repeats N] [JOB...]
"""

import argparse
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import workbench
from tests.benchmarks.timing import DATA, PROGRAM, QUIET, Result, best_time, timed
from workbench.engine.recognition import extraction

CARS, GEARS = DATA / "cars/manifest.csv", DATA / "gears/manifest.csv"
GRID = workbench.Grid("model.components", (18, 36), "features.mfcc.differences", (0, 1))


def jobs(folder):
    """Each job's command, and its API call."""
    good, idle = folder / "good.nwm", folder / "idle.nwm"
    for path, data, label in [(good, GEARS, "good"), (idle, CARS, "normal_engine_idle")]:
        where = {"label": label, "fold": "1"}
        workbench.save_model(workbench.train(data, "good-only", where=where, progress=QUIET), path)
    grid = ["--rows=model.components=18,36", "--columns=features.mfcc.differences=0,1"]
    return {
        "train cars": (["train", CARS, "-o", folder / "cars.nwm"], partial(workbench.train, CARS)),
        "evaluate cars": (["evaluate", CARS], partial(workbench.evaluate, CARS)),
        "measure gears": (
            ["measure", GEARS, "--pa-per-fs=1"],
            partial(workbench.measure, GEARS, pa_per_fs=1),
        ),
        "check gears": (["check", good, GEARS], partial(workbench.check, good, GEARS)),
        "check cars": (["check", idle, CARS], partial(workbench.check, idle, CARS)),
        "sweep cars": (
            ["study", "sweep", CARS, *grid],
            partial(workbench.study_sweep, CARS, GRID),
        ),
    }


def command_time(program, words, repeats):
    def once():
        ended = subprocess.run([*program, *words], capture_output=True, text=True)
        assert ended.returncode in (0, words[0] == "check"), ended.stderr  # a part may fail

    return best_time(once, repeats)


def call_time(call, repeats):
    """With libraries loaded and helpers started, but with no features kept."""

    def once():
        extraction._examples.clear()
        extraction._formats.clear()
        return timed(partial(call, progress=QUIET))[1]

    return min(once() for _ in range(repeats))


def compared(name, seconds):
    """`seconds()` on two cores, beside the same on one."""
    allowed, times = sorted(os.sched_getaffinity(0)), []
    for count in (2, 1):
        os.sched_setaffinity(0, allowed[:count])
        times.append(seconds())
    os.sched_setaffinity(0, allowed)
    return Result(f"{name}, two cores", times[0], "s", "1.7x", "One core", times[1])


def run(program=None, repeats=1, names=()):
    if not CARS.exists() or not hasattr(os, "sched_setaffinity"):
        return
    with tempfile.TemporaryDirectory() as folder:
        for name, (words, call) in jobs(Path(folder)).items():
            if names and name.split()[0] not in names:
                continue
            command = partial(command_time, [program] if program else PROGRAM)
            if words[0] == "measure":  # numba compiles its loops once
                command(["measure", next(GEARS.parent.glob("*/*.flac")), words[-1]], 1)
                call(progress=QUIET)
            yield compared(f"{name}, command", partial(command, words, repeats))
            if not program:
                yield compared(f"{name}, API", partial(call_time, call, repeats))


if __name__ == "__main__":
    from tests.benchmarks.__main__ import row, say

    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", help="train, evaluate, measure, check or sweep")
    parser.add_argument("--program", help="the frozen program, whose commands are then timed")
    parser.add_argument("--repeats", type=int, default=1)
    for result in run(**vars(parser.parse_args())):
        say(*row(result))
