"""Build the source package, the wheel and the folder that runs without Python, all into dist/.

The folder is frozen from the wheel, in an environment of its own, so nothing that only the tests
use can get into it.
"""

import json
import math
import os
import random
import shutil
import struct
import subprocess
import sys
import tempfile
import wave
from pathlib import Path

from bootstrap import ROOT, install, python_in, run

WORK = ROOT / "build" / "bundle"
DIST = ROOT / "dist"
FOLDER = DIST / "noise-workbench"
RATE_HZ = 48_000

IMPORT_EVERYTHING = """
import importlib, pkgutil, workbench
for module in pkgutil.walk_packages(workbench.__path__, "workbench."):
    importlib.import_module(module.name)
"""


def build() -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    environment = WORK / "environment"
    python = python_in(environment)
    install(environment, "build")
    run(python, "-m", "build", "--quiet", "--outdir", WORK / "packages")
    shutil.copytree(WORK / "packages", DIST, dirs_exist_ok=True)
    (wheel,) = (WORK / "packages").glob("*.whl")
    install(environment, f"{wheel}[bundle]")
    # Isolated, so that `workbench` is the wheel's and not the checkout's.
    run(python, "-I", "-c", IMPORT_EVERYTHING)
    options = ["--noconfirm", "--log-level=WARN", f"--workpath={WORK}", f"--distpath={DIST}"]
    run(python, "-I", "-m", "PyInstaller", *options, ROOT / "packaging" / "workbench.spec")


def write_take(path: Path, tone_hz: float) -> None:
    """A second of a tone at half of full scale, in faint noise."""
    noise = random.Random(path.name)
    step = math.tau * tone_hz / RATE_HZ
    samples = [round(16384 * math.sin(step * n) + noise.gauss(0, 50)) for n in range(RATE_HZ)]
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
        file.writeframes(struct.pack(f"<{RATE_HZ}h", *samples))


def check(folder: Path) -> None:
    """Run the built program in an empty folder, with no Python on the path."""
    own = {"PATH": "", "WORKBENCH_HOME": str(folder), "NUMBA_CACHE_DIR": str(folder)}

    def workbench(line: str) -> str:
        print(f"Checking: workbench {line}", flush=True)
        command = [str(FOLDER / "workbench"), *line.split()]
        return subprocess.check_output(command, cwd=folder, env=os.environ | own, encoding="utf-8")

    for label, tone_hz in (("hum", 200), ("whine", 3000)):
        for take in range(6):
            write_take(folder / "takes" / label / f"{label}{take}.wav", tone_hz + take)
    write_take(folder / "new.wav", 3002.5)
    workbench("train takes -o model.nwm")
    assert json.loads(workbench("identify model.nwm new.wav --json"))[0]["label"] == "whine"
    workbench("measure new.wav --pa-per-fs 1")
    workbench("scan new.wav")
    for suffix in ("pdf", "svg", "png"):
        workbench(f"plot spectrum takes -o spectrum.{suffix}")
    for suffix in ("pdf", "html", "pptx", "xlsx"):
        workbench(f"report diagnosis model.nwm new.wav -o report.{suffix}")


if __name__ == "__main__":
    if sys.argv[1:] != ["--check-only"]:
        build()
    with tempfile.TemporaryDirectory() as temporary:
        check(Path(temporary))
    print(f"Built and checked: {FOLDER}")
