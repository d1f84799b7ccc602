"""Build the source package, the wheel and the folder that runs without Python, all into dist/.

The folder is frozen from the wheel, in an environment of its own, so nothing that only the tests
use can get into it.
"""

import json
import math
import operator
import os
import pickle
import random
import shutil
import struct
import subprocess
import tempfile
import time
import wave
from pathlib import Path

from bootstrap import ROOT, install, python_in, run

WORK = ROOT / "build" / "bundle"
DIST = ROOT / "dist"
PROGRAM = DIST / "noise-workbench" / "workbench"
RATE_HZ = 48_000
SILENT_AAC_FRAME = bytes.fromhex("fff14c40017ffc01182007")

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


def check_commands(folder: Path, variables: dict[str, str]) -> None:
    def workbench(line: str) -> bytes:
        print(f"Checking: workbench {line}", flush=True)
        return subprocess.check_output([PROGRAM, *line.split()], cwd=folder, env=variables)

    for label, tone_hz in (("hum", 200), ("whine", 3000)):
        for take in range(6):
            write_take(folder / "takes" / label / f"{label}{take}.wav", tone_hz + take)
    write_take(folder / "new.wav", 3002.5)
    workbench("train takes -o model.nwm")
    assert json.loads(workbench("identify model.nwm new.wav --json"))[0]["best"] == "whine"
    (levels,) = json.loads(workbench("measure new.wav --pa-per-fs 1 --json"))
    assert abs(levels["lzeq_db"] - 20 * math.log10(0.5 / math.sqrt(2) / 20e-6)) < 0.1
    workbench("scan new.wav")
    (folder / "memo.aac").write_bytes(SILENT_AAC_FRAME * 100)
    assert b"AAC in AAC, 48000 Hz" in workbench("info memo.aac")
    for view in ("constant-q", "reassigned", "pitch"):
        workbench(f"plot {view} new.wav --end 1 -o {view}.png")
    for suffix in ("pdf", "svg", "png"):
        workbench(f"plot spectrum takes -o spectrum.{suffix}")
    workbench("report diagnosis model.nwm new.wav -o r.pdf -o r.html -o r.pptx -o r.xlsx")


def check_helper(folder: Path, variables: dict[str, str]) -> None:
    """Were helper processes broken, batches would only be slower."""
    print("Checking: a helper process", flush=True)
    marked, pipe = variables | {"WORKBENCH_HELPER": "1"}, subprocess.PIPE
    with subprocess.Popen([PROGRAM], 0, stdin=pipe, stdout=pipe, env=marked) as helper:
        assert helper.stdin and helper.stdout
        pickle.dump(pickle.dumps((str(folder), {}, operator.is_, [0])), helper.stdin)
        assert pickle.load(helper.stdout) == [(False, [])]


def check_window(folder: Path, variables: dict[str, str]) -> None:
    """The demo's manifest appears only if the window opened and started a worker."""
    print("Checking: workbench demo", flush=True)
    unseen = variables | {"QT_QPA_PLATFORM": "offscreen"}
    deadline = time.monotonic() + 120
    with subprocess.Popen([PROGRAM, "demo"], cwd=folder, env=unseen) as window:
        try:
            while not (folder / "data/synthetic-drives/manifest.csv").exists():
                assert window.poll() is None and time.monotonic() < deadline, "No demo opened."
                time.sleep(0.2)
        finally:
            window.terminate()


def check() -> None:
    """Run the built program in an empty folder, with no Python on the path."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        variables = {**os.environ, "PATH": "", "WORKBENCH_HOME": folder, "NUMBA_CACHE_DIR": folder}
        check_commands(Path(folder), variables)
        check_helper(Path(folder), variables)
        check_window(Path(folder), variables)


if __name__ == "__main__":
    build()
    check()
    print(f"Built and checked: {PROGRAM}")
