"""Run a built program in an empty folder with no Python on the path."""

import json
import math
import operator
import os
import pickle
import random
import shlex
import struct
import subprocess
import tempfile
import time
import wave
from dataclasses import dataclass
from pathlib import Path

RATE_HZ = 48_000
SILENT_AAC_FRAME = bytes.fromhex("fff14c40017ffc01182007")
DEMO = Path("data/synthetic-drives")
PATIENCE_S = 600


@dataclass(frozen=True)
class Program:
    path: Path
    folder: Path

    @property
    def variables(self) -> dict[str, str]:
        home = str(self.folder)
        return {**os.environ, "PATH": "", "WORKBENCH_HOME": home, "NUMBA_CACHE_DIR": home}

    def __call__(self, line: str) -> bytes:
        print(f"Checking: workbench {line}", flush=True)
        command = [str(self.path), *shlex.split(line)]
        return subprocess.check_output(command, cwd=self.folder, env=self.variables)


def write_take(path: Path, tone_hz: float) -> None:
    """A second of a tone at half of full scale, in faint noise."""
    noise = random.Random(path.name)
    step = math.tau * tone_hz / RATE_HZ
    samples = [round(16384 * math.sin(step * n) + noise.gauss(0, 50)) for n in range(RATE_HZ)]
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
        file.writeframes(struct.pack(f"<{RATE_HZ}h", *samples))


def check_commands(workbench: Program) -> None:
    folder = workbench.folder
    for label, tone_hz in (("hum", 200), ("whine", 3000)):
        for take in range(6):
            write_take(folder / "takes" / label / f"{label}{take}.wav", tone_hz + take)
    write_take(folder / "new.wav", 3002.5)
    workbench("train takes -o model.nwm")
    assert json.loads(workbench("identify model.nwm new.wav --json"))[0]["best"] == "whine"
    (levels,) = json.loads(workbench("measure new.wav --pa-per-fs 1 --json"))
    assert abs(levels["lzeq_db"] - 20 * math.log10(0.5 / math.sqrt(2) / 20e-6)) < 0.1
    workbench("scan new.wav")
    assert isinstance(json.loads(workbench("record --list --json")), list)
    (folder / "memo.aac").write_bytes(SILENT_AAC_FRAME * 100)
    assert b"AAC in AAC, 48000 Hz" in workbench("info memo.aac")
    for view in ("constant-q", "reassigned", "pitch"):
        workbench(f"plot {view} new.wav --end 1 -o {view}.png")
    for suffix in ("pdf", "svg", "png"):
        workbench(f"plot spectrum takes -o spectrum.{suffix}")
    workbench("report diagnosis model.nwm new.wav -o r.pdf -o r.html -o r.pptx -o r.xlsx")


def check_helper(workbench: Program) -> None:
    """Were helper processes broken, batches would only be slower."""
    print(f"Checking: a helper process of {workbench.path.name}", flush=True)
    marked, pipe = workbench.variables | {"WORKBENCH_HELPER": "1"}, subprocess.PIPE
    with subprocess.Popen([workbench.path], 0, stdin=pipe, stdout=pipe, env=marked) as helper:
        assert helper.stdin and helper.stdout
        pickle.dump(pickle.dumps((str(workbench.folder), {}, operator.is_, [0])), helper.stdin)
        assert pickle.load(helper.stdout) == [(False, [])]


def check_window(workbench: Program) -> None:
    """The demo's manifest appears only if the window opened and started a worker."""
    print(f"Checking: {workbench.path.name} demo", flush=True)
    unseen = workbench.variables | {"QT_QPA_PLATFORM": "offscreen"}
    deadline = time.monotonic() + PATIENCE_S
    with subprocess.Popen([workbench.path, "demo"], cwd=workbench.folder, env=unseen) as window:
        try:
            while not (workbench.folder / DEMO / "manifest.csv").exists():
                assert window.poll() is None and time.monotonic() < deadline, "No demo opened."
                time.sleep(0.2)
        finally:
            window.terminate()


def check_faults(workbench: Program) -> None:
    """On the demo's two drives."""
    before, after = (f"'{DEMO}/synthetic drive {when}.wav'" for when in ("before", "after"))
    setup = f"--setup '{DEMO}/synthetic car set-up.toml'"
    assert len(json.loads(workbench(f"faults {before} {setup} --json"))) >= 3
    pairs = json.loads(workbench(f"compare {before} {after} {setup} --json"))
    assert "gone" in [pair["verdict"] for pair in pairs]
    workbench(f"report faults {before} {setup} -o faults.pdf -o faults.html")
    workbench(f"report compare {before} {after} {setup} -o repair.pdf")


def check(path: Path) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        workbench = Program(path, Path(folder))
        # Where there is a program without a terminal, it is the one that users open.
        window = Program(next(path.parent.glob("Noise Workbench*"), path), Path(folder))
        check_commands(workbench)
        check_helper(window)
        check_window(window)
        check_faults(workbench)
