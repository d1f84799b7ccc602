"""Run every benchmark, or those named: `python -m tests.benchmarks [NAME...]`."""

import importlib
import os
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

HEADINGS = ("What", "Measured", "Target", "Alternative", "Its figure", "Ratio")


def row(result):
    rival = ("", "", "")
    if result.rival_value is not None:
        ratio = result.rival_value / result.value
        rival = (result.rival, f"{result.rival_value:.3g} {result.unit}", f"{ratio:.1f}x")
    return (result.name, f"{result.value:.3g} {result.unit}", result.target, *rival)


def main(names):
    found = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))
    for name in names or found:
        with tempfile.TemporaryDirectory() as home:
            os.environ["WORKBENCH_HOME"] = home
            results = importlib.import_module(f"tests.benchmarks.bench_{name}").run()
            table = tabulate([row(result) for result in results], HEADINGS, "github")
        print(f"\n{name}\n\n{table}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
