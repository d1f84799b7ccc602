"""Killing the window at random moments of edits, imports, training and export. Takes minutes."""

import os
from pathlib import Path

from tests.benchmarks.timing import Result
from tests.kills import kill_many

KILLS = 200


def run():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    found = kill_many(Path(os.environ["WORKBENCH_HOME"]), KILLS)
    yield Result(f"Edits shown before {KILLS} kills", found["edits"], "")
    yield Result("Kills in the middle of a commit", found["in a commit"], "")
    yield Result("Kills in the middle of writing a file", found["unfinished"], "")
    yield Result("Kills that lost something shown", found["lost"], "", "0")
    yield Result("Unfinished files after the next start", found["left behind"], "", "0")
    yield Result("Stray processes", found["strays"], "", "0")
    yield Result("Error messages", found["errors"], "", "0")
