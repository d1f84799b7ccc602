"""What every benchmark shares. A benchmark module has `run()`, which yields `Result` rows."""

import time
from dataclasses import dataclass

from tests.shared import SHARED

DATA = SHARED / "data"
REFERENCE = SHARED / "reference"


@dataclass(frozen=True)
class Result:
    """One measured figure, with the alternative's figure from the same run where there is one."""

    name: str
    value: float
    unit: str = "s"
    target: str = ""
    rival: str = ""
    rival_value: float | None = None


def best_time(work, repeats=5):
    """The shortest of several runs, in seconds: the one that other programs disturbed least."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
