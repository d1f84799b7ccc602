"""Have pip choose wheels as it would on another system. Run this to check every system."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from bootstrap import PINS, ROOT, install, python_in

ENVIRONMENT = ROOT / "build" / "platforms"

# pip's platform options choose the wheels, but it reads markers for the system that it runs on.
PIP_WITH_MARKERS = """
import json, runpy, sys
from pip._vendor.packaging import markers
values = markers.default_environment() | json.loads(sys.argv.pop(1))
markers.default_environment = values.copy
runpy.run_module("pip", run_name="__main__")
"""


@dataclass(frozen=True)
class System:
    name: str
    tag: str
    machine: str
    pythons: tuple[str, ...]  # the oldest and the newest
    extras: str = "test,bundle"

    def markers(self, python: str) -> dict[str, str]:
        is_mac = self.tag.startswith("macosx")
        return {
            "os_name": "posix" if is_mac else "nt",
            "sys_platform": "darwin" if is_mac else "win32",
            "platform_system": "Darwin" if is_mac else "Windows",
            "platform_machine": self.machine,
            "python_version": python,
            "python_full_version": f"{python}.0",
        }


WINDOWS = System("Windows", "win_amd64", "AMD64", ("3.11", "3.14"))
SYSTEMS = [
    WINDOWS,
    System("macOS 14 on Arm", "macosx_14_0_arm64", "arm64", ("3.11", "3.13")),
    # Only the tests need PyAV, which has no wheel for this one, and zstd, which has none for 3.14.
    System(
        "macOS 13 on Arm, without tests", "macosx_13_0_arm64", "arm64", ("3.11", "3.14"), "bundle"
    ),
    System("macOS 13 on Intel", "macosx_13_0_x86_64", "x86_64", ("3.11", "3.13")),
]


def download(system: System, python: str, folder: Path) -> bool:
    """Fetch a wheel of everything that the set-up commands install. False if there is none."""
    if not shutil.which("pip", path=python_in(ENVIRONMENT).parent):
        install(ENVIRONMENT, "--upgrade", "pip")
    pip = [python_in(ENVIRONMENT), "-c", PIP_WITH_MARKERS, json.dumps(system.markers(python))]
    options = [f"--platform={system.tag}", f"--python-version={python}", "--only-binary=:all:"]
    wanted = ["--constraint", PINS, "setuptools", f".[{system.extras}]"]
    command = [*pip, "download", "--quiet", "--dest", folder, *options, *wanted]
    return subprocess.call([str(part) for part in command], cwd=ROOT) == 0


if __name__ == "__main__":
    outcomes = []
    for system in SYSTEMS:
        for python in system.pythons:
            outcomes.append(download(system, python, ENVIRONMENT / "wheels"))
            print(f"{system.name}, Python {python}: {'resolves' if outcomes[-1] else 'FAILS'}")
    sys.exit(not all(outcomes))
