"""What every benchmark shares. A benchmark module has `run()`, which yields `Result` rows."""

import json
import sys
import tempfile
import time
from dataclasses import dataclass

import psutil

from tests.shared import SHARED
from workbench.core.progress import SILENT

DATA = SHARED / "data"
REFERENCE = SHARED / "reference"
QUIET = SILENT.muted()
PROGRAM = (sys.executable, "-m", "workbench")


@dataclass(frozen=True)
class Result:
    """One measured figure, with the alternative's figure from the same run where there is one."""

    name: str
    value: float
    unit: str = "s"
    target: str = ""
    rival: str = ""
    rival_value: float | None = None


def timed(work):
    """What `work()` gives, and the seconds that it took."""
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def best_time(work, repeats=5):
    """The shortest of several runs, in seconds: the one that other programs disturbed least."""
    return min(timed(work)[1] for _ in range(repeats))


def command_time(*words, program=PROGRAM, repeats=2):
    """The best time of a command, as a whole process."""
    return min(_run(program, words)[1] for _ in range(repeats))


def command_cost(*words):
    """A command's elapsed seconds, and its peak memory in MB."""
    _, seconds, _, peak_mb = _run(PROGRAM, words)
    return seconds, peak_mb


def watched_command(*words):
    """The JSON that a command prints, its elapsed and CPU seconds, and its peak memory in MB."""
    printed, *costs = _run(PROGRAM, [*words, "--json"])
    return json.loads(printed), *costs


def _run(program, words):
    with tempfile.TemporaryFile() as printed, tempfile.TemporaryFile() as errors:
        start, peak, cpu = time.perf_counter(), 0, (0, 0)
        with psutil.Popen([*program, *map(str, words)], stdout=printed, stderr=errors) as process:
            while process.poll() is None:
                peak, cpu = max(peak, process.memory_info().rss), process.cpu_times()
                time.sleep(0.005)
        seconds = time.perf_counter() - start
        for each in (printed, errors):
            each.seek(0)
        output = printed.read()
        is_verdict = words[0] == "check" and process.returncode == 1 and output
        assert is_verdict or not process.returncode, errors.read().decode()
        return output, seconds, cpu[0] + cpu[1], peak / 1e6
