"""How soon the Faults page follows an edit, and its longest stall, on the two road tests."""

import gc
import os
import sys
from functools import partial

from tests.benchmarks.bench_window import CALM_S, longest_stall
from tests.benchmarks.timing import DATA, Result, timed
from workbench.engine.worker import Workers
from workbench.gui.shell import app


def measure(window):
    drives = [DATA / "roadtest" / f"{name}.flac" for name in ("before", "after")]
    longest_stall(window, lambda: None)
    window.projects.new()
    longest_stall(window, partial(window.open_paths, drives))
    stalls_ms = {"first showing": longest_stall(window, lambda: window.session.show_page("Faults"))}
    page = window.workspaces.page("Faults")
    stalls_ms["searching"] = longest_stall(window, page.start)
    for tab in reversed(range(page.aspects.count())):
        show = partial(page.aspects.setCurrentIndex, tab)
        stalls_ms[page.aspects.tabText(tab)] = longest_stall(window, show)
    edits = {
        "rating": partial(page.card.rated.emit, 3),
        "naming": partial(page.card.renamed.emit, "seat"),
        "splitting": page.card.split.click,
        "moving a sensor": partial(page.aspects.sensors.place, "Mic 1", (0.0, 0.02, 0.0)),
        "undoing": window.session.undo_stack.undo,
    }
    for name, edit in edits.items():
        listed = page.listed
        stalls_ms[name], seconds = timed(partial(longest_stall, window, edit))
        assert page.listed is not listed
        yield Result(f"The list follows {name}", seconds - CALM_S)
    worst = max(stalls_ms, key=lambda name: stalls_ms[name][1])
    yield Result(f"Longest stall in CPU time, {worst}", stalls_ms[worst][1], "ms", "100 ms")


def run():
    if not os.environ.get("DISPLAY") and sys.platform == "linux":
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app.prepare_application()
    workers = Workers()
    try:
        window = app.start(workers)
        yield from measure(window)
        window.close()
    finally:
        workers.close()
        gc.enable()
