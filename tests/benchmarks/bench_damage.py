"""Damaged files under a cap on memory and time. Anything but a one-line refusal is raised."""

import multiprocessing
import os
import resource
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.audio.fuzz import fuzz, seeds
from tests.benchmarks.timing import Result
from tests.project.fuzz import fuzz_stored

ROUNDS = 500
MEMORY_BYTES, CPU_S = 3 << 30, 600


def capped(folder):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_S, CPU_S))
    warnings.simplefilter("ignore", RuntimeWarning)
    (folder / "sound").mkdir()
    found = seeds(folder / "sound")
    parsers = "recordings, labels and manifests", ROUNDS * len(found), *fuzz(found, ROUNDS)
    return [parsers, *fuzz_stored(folder, ROUNDS)]


def run():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        kinds = pool.submit(capped, Path(os.environ["WORKBENCH_HOME"])).result()
    for kind, tried, refused, slowest_s in kinds:
        yield Result(f"Slowest of {tried:,} damaged {kind} ({refused:,} refused)", slowest_s)
