"""Killing the window at random moments. Takes minutes. `PARTS=drives` runs only that part."""

import os
from pathlib import Path

from tests import kills, kills_drives
from tests.benchmarks.timing import Result

PARTS = {
    "library": ("edits, imports, training and export", kills, 200),
    "drives": ("set-ups, reviews, plans, results and figures", kills_drives, 30),
}


def run():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    for name in os.environ.get("PARTS", ",".join(PARTS)).split(","):
        what, scene, count = PARTS[name]
        (desk := Path(os.environ["WORKBENCH_HOME"], name)).mkdir()
        found = kills.kill_many(desk, count, scene)
        yield Result(f"Edits shown before {count} kills during {what}", found["edits"], "")
        yield Result("Kills in the middle of a commit", found["in a commit"], "")
        yield Result("Kills in the middle of writing a file", found["unfinished"], "")
        yield Result("Kills that lost something shown", found["lost"], "", "0")
        yield Result("Unfinished files after the next start", found["left behind"], "", "0")
        yield Result("Stray processes", found["strays"], "", "0")
        yield Result("Error messages", found["errors"], "", "0")
