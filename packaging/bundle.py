"""Build the source package, the wheel and the folder that runs without Python, all into dist/.

The folder is frozen from the wheel, in an environment of its own, so nothing that only the tests
use can get into it.
"""

import argparse
import shutil
import sys
from pathlib import Path

import smoke
from bootstrap import ROOT, install, python_in, run

WORK = ROOT / "build" / f"bundle-{sys.platform}"

IMPORT_EVERYTHING = """
import importlib, pkgutil, workbench
for module in pkgutil.walk_packages(workbench.__path__, "workbench."):
    importlib.import_module(module.name)
"""


def build(dist: Path) -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    environment = WORK / "environment"
    python = python_in(environment)
    install(environment, "build")
    run(python, "-m", "build", "--quiet", "--outdir", WORK / "packages")
    shutil.copytree(WORK / "packages", dist, dirs_exist_ok=True)
    (wheel,) = (WORK / "packages").glob("*.whl")
    install(environment, f"{wheel}[bundle]")
    # Isolated, so that `workbench` is the wheel's and not the checkout's.
    run(python, "-I", "-c", IMPORT_EVERYTHING)
    options = ["--noconfirm", "--log-level=WARN", f"--workpath={WORK}", f"--distpath={dist}"]
    run(python, "-I", "-m", "PyInstaller", *options, ROOT / "packaging" / "workbench.spec")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dist", type=Path, default=ROOT / "dist", help="where to write")
    parser.add_argument("--unchecked", action="store_true", help="do not run what was built")
    arguments = parser.parse_args()
    build(arguments.dist)
    if not arguments.unchecked:
        smoke.check(arguments.dist / "noise-workbench" / "workbench")
        print(f"Built and checked: {arguments.dist / 'noise-workbench'}")
