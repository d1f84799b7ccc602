"""Damaged files under a cap on memory and time. Anything but a one-line refusal is raised.

`PARTS=drives` or `PARTS=library` in the environment keeps to one part.
"""

import multiprocessing
import os
import resource
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.audio.fuzz import fuzz, seeds
from tests.benchmarks.timing import Result
from tests.project import fuzz_drives
from tests.project.fuzz import fuzz_kinds, fuzz_stored

ROUNDS = 500
SLOW = ("figure styles", "set-ups", "procedures", "report templates")
MEMORY_BYTES, CPU_S = 3 << 30, 600


def capped(part, folder):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_S, CPU_S))
    warnings.simplefilter("ignore", RuntimeWarning)
    folder.mkdir()
    return [*part(folder)]


def drives(folder):
    for kind, each in fuzz_drives.seeds(folder).items():
        share = 0.1 if kind in SLOW else 0.4 if kind.startswith("kept") else 2
        yield from fuzz_kinds({kind: each}, round(share * ROUNDS))


def library(folder):
    (folder / "sound").mkdir()
    found = seeds(folder / "sound")
    parsers = "recordings, labels and manifests", ROUNDS * len(found), *fuzz(found, ROUNDS)
    return [parsers, *fuzz_stored(folder, ROUNDS)]


def run():
    for name in os.environ.get("PARTS", "library,drives").split(","):
        part = {"library": library, "drives": drives}[name]
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            kinds = pool.submit(capped, part, Path(os.environ["WORKBENCH_HOME"], name)).result()
        for kind, tried, refused, slowest_s in kinds:
            yield Result(f"Slowest of {tried:,} damaged {kind} ({refused:,} refused)", slowest_s)
