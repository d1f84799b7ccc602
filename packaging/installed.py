"""Under Wine: run the installer that is given, use the program as a user would, and remove it."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil
import smoke
from bootstrap import ROOT
from wine import STAND_INS

assert sys.platform == "win32"
import winreg  # noqa: E402

FOLDER = Path(os.environ["LOCALAPPDATA"], "Programs", "Noise Workbench")
MENU = Path(os.environ["APPDATA"], "Microsoft", "Windows", "Start Menu", "Programs")
SHORTCUT = MENU / "Noise Workbench.lnk"
UNINSTALL = f'"{FOLDER / "Uninstall.exe"}" /S _?={FOLDER}'  # `_?` makes it wait


def double_click(path: Path, home: Path, has_opened: Callable[[], bool]) -> None:
    """Open a file as Explorer does, on the real screen. The program must not be removable then."""
    print(f"Checking: a double click on {path.name}", flush=True)
    os.environ.update(PATH="", WORKBENCH_HOME=str(home), QT_QPA_PLATFORM="windows")
    os.startfile(path)
    deadline = time.monotonic() + smoke.PATIENCE_S
    try:
        while not has_opened():
            assert psutil.Process().children() and time.monotonic() < deadline, "Nothing opened."
            time.sleep(0.2)
        assert subprocess.call(UNINSTALL) and (FOLDER / "workbench.exe").exists()
    finally:
        started = psutil.Process().children(recursive=True)
        for process in started:
            process.kill()
        psutil.wait_procs(started)


def check_opening(project: Path) -> None:
    # Windows looks up a kind of file in the user's classes too. Wine has only the machine's.
    for name in (".nwp", "NoiseWorkbench.Project"):
        keys = [rf"{hive}\Software\Classes\{name}" for hive in ("HKCU", "HKLM")]
        subprocess.check_call(["reg", "copy", *keys, "/s", "/f"], stdout=subprocess.DEVNULL)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        first, second = Path(name, "first"), Path(name, "second")
        double_click(SHORTCUT, first, lambda: any(first.rglob("*.nwp")))
        recent = second / "config" / "window.ini"
        double_click(project, second, lambda: recent.exists() and b"car [1]" in recent.read_bytes())


def check(setup: str) -> None:
    print("Checking: installing, and installing again", flush=True)
    subprocess.check_call([setup, "/S"])
    project = FOLDER / "Müller's car [1].nwp"  # in the worst place for it
    shutil.copyfile(ROOT / "tests" / "released" / "format-2" / "project.nwp", project)
    subprocess.check_call([setup, "/S"])
    assert not [path for path in FOLDER.rglob("*.dll") if path.stem.lower() in STAND_INS]
    smoke.check(FOLDER / "workbench.exe")
    check_opening(project)
    print("Checking: uninstalling", flush=True)
    subprocess.check_call(UNINSTALL)
    left = {path.name for path in FOLDER.iterdir() if not path.name.startswith(project.stem)}
    assert project.exists() and left <= {"Uninstall.exe"} and not SHORTCUT.exists(), left
    with winreg.OpenKey(winreg.HKEY_CURRENT_USER, r"Software\Classes") as classes:
        names = [winreg.EnumKey(classes, at) for at in range(winreg.QueryInfoKey(classes)[0])]
    assert ".nwp" not in names
    for path in [*FOLDER.glob("Müller*"), FOLDER / "Uninstall.exe"]:
        path.unlink()


if __name__ == "__main__":
    check(sys.argv[1])
