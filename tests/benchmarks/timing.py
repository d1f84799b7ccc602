"""What every benchmark shares. A benchmark module has `run()`, which yields `Result` rows."""

import json
import subprocess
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

    def command():
        done = subprocess.run([*program, *map(str, words)], capture_output=True)
        is_verdict = words[0] == "check" and done.returncode == 1 and done.stdout
        assert is_verdict or not done.returncode, done.stderr.decode()

    return best_time(command, repeats)


def watched_command(*words):
    """The JSON that a command prints, its elapsed and CPU seconds, and its peak memory in MB."""
    with tempfile.TemporaryFile() as printed:
        start, peak = time.perf_counter(), 0
        with psutil.Popen([*PROGRAM, *map(str, words), "--json"], stdout=printed) as process:
            while process.poll() is None:
                peak, cpu = max(peak, process.memory_info().rss), process.cpu_times()
                time.sleep(0.01)
        seconds = time.perf_counter() - start
        assert process.returncode in (0, 1)  # 1 is a verdict of `check`
        printed.seek(0)
        return json.load(printed), seconds, cpu.user + cpu.system, peak / 1e6
