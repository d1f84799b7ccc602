"""Synthetic recordings from physical models, made on first use."""

import importlib
import shutil
from dataclasses import dataclass
from pathlib import Path

from workbench.core.atomic import scratch
from workbench.core.errors import InputError
from workbench.core.folders import user_folder
from workbench.core.progress import SILENT, Progress


@dataclass(frozen=True)
class Demo:
    """A set of recordings, made by `make(folder, progress)` in the module of its name."""

    title: str
    about: str
    edition: str = ""  # a changed demo gets a new folder, since projects may use the old one


DEMOS = {
    "drives": Demo("Synthetic drives", "A car with five faults, before and after a repair"),
    "faults": Demo("Synthetic faults", "Two rattles and two squeaks on a shaker rig"),
    "fleet": Demo("Synthetic fleet", "Twenty vehicles in nine conditions"),
    "voices": Demo("Synthetic voices", "Voiced and whispered speech, on two devices"),
    "road_test": Demo("Synthetic road test", "A drive with a tacho and hidden faults", "-2"),
    "end_of_line": Demo("Synthetic end-of-line batch", "Good parts, and a batch to check"),
}


def make_demo(name: str = "faults", progress: Progress = SILENT) -> Path:
    """The demo's manifest, in the user's data folder."""
    if name not in DEMOS:
        raise InputError(f"There is no demo {name!r}. Choose from: {', '.join(DEMOS)}.")
    folder = user_folder("data") / f"synthetic-{name.replace('_', '-')}{DEMOS[name].edition}"
    if not (folder / "manifest.csv").exists():
        # Made aside and then moved, so that a cancelled demo is never taken for a whole one.
        with scratch(folder.parent) as made:
            made.mkdir()
            importlib.import_module(f"{__name__}.{name}").make(made, progress)
            if not (folder / "manifest.csv").exists():
                shutil.rmtree(folder, ignore_errors=True)
                made.rename(folder)
    return folder / "manifest.csv"
