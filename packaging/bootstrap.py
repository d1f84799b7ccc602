"""Set up everything on a machine that has only Python, then do one thing.

python packaging/bootstrap.py demo        open the synthetic demo
python packaging/bootstrap.py test        run the linters and the tests
python packaging/bootstrap.py lowest      run the tests at the dependencies' lower bounds
python packaging/bootstrap.py benchmark   measure speed and accuracy
python packaging/bootstrap.py bundle      build the folder that runs without Python
python packaging/bootstrap.py wine        on Debian, run the tests with a Windows Python
python packaging/bootstrap.py installer   on Debian, build and check the Windows installer
python packaging/bootstrap.py platforms   check that the pinned versions exist for Windows and macOS
python packaging/bootstrap.py run ...     run `workbench ...`
"""

from __future__ import annotations

import argparse
import ctypes
import hashlib
import importlib.util
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PINS = ROOT / "packaging" / "constraints.txt"

# What Qt, its FFmpeg and PortAudio load, and the Debian package of each.
LIBRARIES = {
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libgssapi_krb5.so.2": "libgssapi-krb5-2",
    "libpulse.so.0": "libpulse0",
    "libva-drm.so.2": "libva-drm2",
    "libportaudio.so.2": "libportaudio2",
}
CHINESE_FONT = "fonts-wqy-microhei"

# The programs that an action runs, and the Debian packages of each.
WINE = {"wine": "wine wine64", "x86_64-w64-mingw32-ld": "binutils-mingw-w64-x86-64"}
PROGRAMS = {
    "bundle": {"objdump": "binutils"},
    "wine": WINE,
    "installer": WINE | {"makensis": "nsis", "xvfb-run": "xvfb xauth"},
}

ACTIONS = ["demo", "test", "lowest", "benchmark", "bundle", "wine", "installer", "platforms", "run"]
EXTRAS = {"test": "test", "benchmark": "test,benchmark"}


def python_in(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run(*command: str | Path) -> None:
    """Run a command in the checkout, and stop with its status if it fails."""
    if status := subprocess.call([str(part) for part in command], cwd=ROOT):
        sys.exit(status)


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_system_packages(action: str) -> None:
    """On Debian and Ubuntu, install what is missing. Elsewhere on Linux, name it."""
    if sys.platform != "linux":
        return
    missing = [package for library, package in LIBRARIES.items() if not loads(library)]
    if not (shutil.which("fc-list") and subprocess.check_output(["fc-list", ":lang=zh"])):
        missing += ["fontconfig", "fonts-dejavu-core", CHINESE_FONT]
    python = f"python3.{sys.version_info.minor}"
    if not importlib.util.find_spec("ensurepip"):
        missing.append(f"{python}-venv")
    for program, packages in PROGRAMS.get(action, {}).items():
        if not shutil.which(program):
            missing += packages.split()
    if action == "bundle" and sys.base_prefix == "/usr" and not loads(f"lib{python}.so.1.0"):
        missing.append(f"lib{python}")
    if not missing:
        return
    names, as_root = " ".join(missing), [] if os.geteuid() == 0 else ["sudo"]
    if not shutil.which("apt-get") or (as_root and not shutil.which("sudo")):
        print(f"Install these, or your system's equivalents, if anything fails: {names}")
        return
    print(f"Installing missing system packages with apt-get: {names}", flush=True)
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    # One dead source fails the update although the others were read.
    subprocess.call([*apt, "update"])
    run(*apt, "install", "--yes", "--no-install-recommends", *missing)


def install(environment: Path, *what: str, pins: Path = PINS) -> None:
    """Install at the pinned versions, making the environment if need be."""
    python = python_in(environment)
    # A first run that was interrupted leaves a Python without pip.
    if not shutil.which("pip", path=python.parent):
        run(sys.executable, "-m", "venv", "--clear", environment)
    # Compiling every module ahead would double the time, and most are never imported.
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", "--constraint", pins, *what)


def done_mark(environment: Path, extras: str) -> Path:
    """The file that says that today's requirements are installed there."""
    described = PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    return environment / f"installed-{extras}-{hashlib.sha256(described).hexdigest()[:12]}"


def make_environment(extras: str) -> None:
    """Install the checkout into .venv, unless that is done."""
    done = done_mark(ENVIRONMENT, extras)
    if done.exists():
        return
    print(f"Installing Noise Workbench into {ENVIRONMENT}. This takes a minute or two.", flush=True)
    install(ENVIRONMENT, "--editable", f".[{extras}]" if extras else ".")
    done.touch()


def lower_bounds() -> list[str]:
    """Each requirement that has a lower bound, pinned to it."""
    import tomllib  # an old Python lacks it, and must get as far as the message in `main`

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["test"]
    return [each.replace(">=", "==", 1) for each in wanted if ">=" in each.partition(";")[0]]


def test_lowest(arguments: list[str]) -> None:
    """Run pytest in an environment of its own, at the lower bounds."""
    environment = ROOT / "build" / "lowest"
    pins = environment.with_suffix(".txt")
    pins.parent.mkdir(exist_ok=True)
    pins.write_text("\n".join(lower_bounds()), encoding="utf-8")
    install(environment, "--editable", ".[test]", pins=pins)
    run(python_in(environment), "-m", "pytest", "-q", *arguments)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=ACTIONS)
    parser.add_argument("rest", nargs=argparse.REMAINDER, help="passed on to the command")
    arguments = parser.parse_args()
    if sys.version_info < (3, 11):  # noqa: UP036 (this script is what an old Python meets first)
        sys.exit("Noise Workbench needs Python 3.11 or later.")
    if sysconfig.get_platform() == "win-arm64":
        sys.exit("Some dependencies have no build for Arm. Use an x64 Python, which Windows runs.")
    if (sys.platform, platform.machine()) == ("darwin", "x86_64") and sys.version_info >= (3, 14):
        sys.exit("On an Intel Mac, Noise Workbench needs Python 3.11, 3.12 or 3.13.")
    action, rest = arguments.action, arguments.rest
    install_system_packages(action)
    if action in ("bundle", "wine", "installer", "platforms"):
        screen = ["xvfb-run", "-a"] if action == "installer" else []
        run(*screen, sys.executable, ROOT / "packaging" / f"{action}.py", *rest)
        return
    if action == "lowest":
        test_lowest(rest)
        return
    make_environment(EXTRAS.get(action, ""))
    python = python_in(ENVIRONMENT)
    if action == "test":
        run(python.parent / "ruff", "check")
        run(python.parent / "ruff", "format", "--check")
        run(python.parent / "mypy")
        run(python.parent / "lint-imports")
        # Tests have folders of their own, so its lock would not stop two compiling librosa at once.
        run(python, "-c", "import workbench.dsp.short_sounds")
        run(python, "-m", "pytest", "-q", "--numprocesses=auto", "--dist=loadfile", *rest)
    elif action == "benchmark":
        run(python, "-m", "tests.benchmarks", *rest)
    else:  # in the user's own folder, since the arguments may be relative to it
        command = ["demo", *rest] if action == "demo" else rest
        sys.exit(subprocess.call([str(python), "-m", "workbench", *command]))


if __name__ == "__main__":
    main()
