"""Run the usual benchmarks, those named, or `all`: `python -m tests.benchmarks [NAME...]`.

Each has a process of its own, so that none warms, slows or stops another.
"""

import compileall
import importlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import workbench
from tests.shared import SHARED

NAMES = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))
ONLY_IF_NAMED = (
    "damage",
    "drives",
    "endurance",
    "kills",
    "large",
    "paired",
    "papers",
    "record",
)  # each takes minutes
ONLY_REAL_RECORDINGS = ("detection", "paper", "papers", "recogniser", "speech")
HEADINGS = ("What", "Measured", "Target", "Alternative", "Its figure", "Ratio")


def figure(value, unit):
    return f"{value:{',.0f' if abs(value) >= 100 else '.3g'}} {unit}".strip()


def row(result):
    rival = ("", "", "")
    if result.rival_value is not None:
        ratio = f"{result.rival_value / result.value:.1f}x" if result.value else ""
        rival = (result.rival, figure(result.rival_value, result.unit), ratio)
    return (result.name, figure(result.value, result.unit), result.target, *rival)


def say(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_table(name):
    say(*HEADINGS)
    say(*["---"] * len(HEADINGS))
    try:
        for result in importlib.import_module(f"{__package__}.bench_{name}").run():
            say(*row(result))
    finally:
        sys.excepthook = sys.__excepthook__  # the window's would only log a failure


def succeeds(name):
    print(f"\n## {name}\n", flush=True)
    if name in ONLY_REAL_RECORDINGS and not SHARED.exists():
        print("Skipped.")
        return True
    began = time.perf_counter()
    code = f"from {__package__}.__main__ import print_table; print_table({name!r})"
    with tempfile.TemporaryDirectory() as home:
        variables = {**os.environ, "WORKBENCH_HOME": home}
        status = subprocess.call([sys.executable, "-c", code], env=variables)
    outcome = f"FAILED with status {status} after" if status else "Took"
    print(f"\n{outcome} {time.perf_counter() - began:.0f} s.")
    return not status


def main(names):
    names = NAMES if names == ["all"] else names
    if unknown := set(names) - set(NAMES):
        sys.exit(f"There is no benchmark {min(unknown)!r}. Choose from: {', '.join(NAMES)}.")
    if not SHARED.exists():
        print(f"{SHARED} is absent, so whatever needs real recordings is skipped.")
    if not names:
        print(f"These run only when named: {', '.join(ONLY_IF_NAMED)}.")
    compileall.compile_dir(workbench.__path__[0], quiet=1)  # even if Python may not cache it
    chosen = names or [name for name in NAMES if name not in ONLY_IF_NAMED]
    if failed := [name for name in chosen if not succeeds(name)]:
        sys.exit(f"Failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
