"""Making and writing reports at a usual and a large size, and the window's longest stall."""

import gc
import itertools
import os

import numpy as np
import soundfile

from tests.benchmarks.timing import QUIET, Result, command_time, timed
from workbench.api.data import gather
from workbench.api.ready_made.batch import batch_report
from workbench.api.ready_made.comparison import before_after_report
from workbench.api.ready_made.diagnosis import diagnosis_report
from workbench.api.ready_made.verification import verification_report
from workbench.api.recognition import train
from workbench.api.report import save_report
from workbench.core.clip import Clip
from workbench.core.folders import user_folder
from workbench.engine.demo import make_demo
from workbench.report.document import FORMATS

TAKES = 2000


def many_takes(folder):
    rng = np.random.default_rng(0)
    paths = [folder / f"part {n}.wav" for n in range(TAKES)]
    for path in paths:
        soundfile.write(path, 0.05 * rng.standard_normal(8000), 16000)
    return [Clip(path, str(path), "good") for path in paths]


def in_the_window(folder, reports, clips):
    from tests.benchmarks.bench_window import longest_stall
    from workbench.engine.worker import Workers
    from workbench.gui.shell import app
    from workbench.project.store import Store

    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app.prepare_application()
    window = app.start(workers := Workers())
    longest_stall(window, lambda: None)
    session = window.session
    session.open(Store(folder / "project.nwp", create=True))
    longest_stall(window, lambda: session.add_clips(clips))
    longest_stall(window, lambda: session.show_page("Report"))
    page = window.workspaces.page("Report")
    longest_stall(window, lambda: page.contents.add(lambda: reports["Fault diagnosis"].items))
    table = max(
        (item.shown for item in reports["Batch check"].items[3:]), key=lambda t: len(t.rows)
    )
    for name, act in (
        ("add a large table and preview", lambda: session.add_to_report(table)),
        ("edit the title and preview", lambda: page.contents.set(title="Again")),
        ("scroll to the end", lambda: page.preview.verticalScrollBar().setValue(1 << 30)),
    ):
        stall_ms, spent_s = timed(lambda act=act: longest_stall(window, act))
        assert len(page.preview.pages.starts) > len(page.contents.index.entries)
        assert page.preview.pictures
        yield Result(f"Window, {name}", spent_s)
        yield Result(f"Window, {name}: longest stall", stall_ms, "ms", "under 100")
    window.close()
    workers.close()
    gc.enable()


def run():
    folder = user_folder("data") / "reports"
    folder.mkdir()
    faults, batch = gather(make_demo("faults")), many_takes(folder)
    known, good = train(faults[::2], progress=QUIET), train(batch[:60], "good-only", progress=QUIET)
    sides = [list(clips) for _, clips in itertools.groupby(faults, lambda clip: clip.label)]
    reports = {}
    for size, make in (
        (len(faults[1::2]), lambda: diagnosis_report(known, faults[1::2], progress=QUIET)),
        (2 * len(sides[0]), lambda: before_after_report(*sides[:2], progress=QUIET)),
        (len(faults), lambda: verification_report(faults, progress=QUIET)),
        (TAKES, lambda: batch_report(good, batch, progress=QUIET)),
    ):
        report, spent_s = timed(make)
        reports[report.title] = report
        yield Result(f"{report.title} of {size} synthetic takes: analysis", spent_s)
    for title, suffix in itertools.product(("Fault diagnosis", "Batch check"), FORMATS):
        path, spent_s = timed(lambda t=title, s=suffix: save_report(reports[t], folder / f"r{s}"))
        yield Result(f"{title}: {suffix}", spent_s)
        if suffix == ".html":
            yield Result(f"{title}: size of the HTML", path.stat().st_size / 1e6, "MB", "under 30")
    yield from in_the_window(folder, reports, batch)
    spent_s = command_time("report", folder / "project.nwp", "-o", folder / "cli.pdf", repeats=1)
    yield Result("Command line, that project as PDF, whole process", spent_s)
