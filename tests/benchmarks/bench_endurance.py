"""Random use of the window: it must not fail, grow, or show what it has not stored.

Chance decides which results are on the pages, which is worth many megabytes. Growth is therefore
measured in one fixed state, along the way, once a warm-up has loaded everything. Memory
must level off. `ACTIONS=1000` in the environment shortens the run, and `PARTS=drives` or
`PARTS=library` keeps to one part.
"""

import os
import queue
import random
import sys
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import psutil
from PySide6.QtGui import QPixmapCache
from PySide6.QtWidgets import QApplication

from tests.benchmarks.heap import heap_mb
from tests.benchmarks.timing import Result
from tests.gui import random_drives
from tests.gui.random_use import settle, use
from workbench.core.faults import log_path
from workbench.engine.recognition.recipe import load_recipe
from workbench.engine.worker import FINAL_KINDS, Lane, Task, Workers
from workbench.gui import theme
from workbench.gui.shell import app
from workbench.gui.shell.tabs import PAGES
from workbench.gui.widgets.playback.feeder import Feeder
from workbench.gui.widgets.recipe_form import RecipeForm

WARM_UP = ACTIONS = int(os.environ.get("ACTIONS", 5000))
LEGS = 10
DAMAGED = 40
WORKER_ROUNDS = 4
PATIENCE_S = 0.7
SEED = int(os.environ.get("SEED", 0))


def memory(progress=None):
    """This process's sizes. A worker can run this as a job."""
    return {
        ("heap in use", "MB"): heap_mb(),
        ("resident memory", "MB"): psutil.Process().memory_info().rss / 1e6,
        ("Python's small blocks", "thousand"): sys.getallocatedblocks() / 1e3,
    }


def tree_size(parent):
    return 1 + sum(map(tree_size, parent.children()))


def window_sizes(window):
    """The sizes with an empty project, the first page and each page's first recipe."""
    session, path, page = window.session, window.session.store.path, window.workspaces.name
    theme.forget_rules()  # as the program does twice a minute
    as_left = {("heap as chance left it, project open", "MB"): heap_mb()}
    window.projects.new()
    session.show_page("Inspect")
    for form in window.findChildren(RecipeForm):
        form.choice.setCurrentIndex(0)
        form.set_recipe(load_recipe(form.choice.value()))
    settle(session)
    # What these hold is bounded, but varies: 10 MB, one picture, and 4,096 names.
    QPixmapCache.clear()
    QApplication.clipboard().clear()
    sys._clear_type_cache()
    theme.forget_rules()
    objects = {
        ("widgets", ""): len(QApplication.allWidgets()),
        ("Qt objects", ""): tree_size(window) + tree_size(session),
    }
    sizes = memory() | objects | as_left
    assert window.projects.open(path)
    session.show_page(page)
    settle(session)
    return sizes


def growth(whose, over, samples):
    """Each size, its change from first to last, and that of a line fitted to all the samples."""
    for name, unit in samples[0]:
        sizes = np.array([each[name, unit] for each in samples])
        print(whose, name, *sizes.round(2), file=sys.stderr)
        (trend, _), spread = np.polyfit(np.linspace(0, 1, len(sizes)), sizes, 1, cov=True)
        yield Result(f"{whose}: {name}", sizes[0], unit)
        yield Result(f"  change over {over}", sizes[-1] - sizes[0], unit)
        yield Result(f"  trend, standard error {spread[0, 0] ** 0.5:.2f}", round(trend, 3), unit)


def tour(window):
    """Run every page, and return one job of each kind that was sent to a worker."""
    with mock.patch.object(Lane, "submit", autospec=True, side_effect=Lane.submit) as submit:
        for name in PAGES:
            window.session.show_page(name)
            settle(window.session)
            window.workspaces.run_page()
            settle(window.session)
    jobs = (call.args[1].work for call in submit.call_args_list)
    return list({job.function: job for job in jobs}.values())


def worker_growth(jobs):
    """Random use keeps replacing the workers, so one of them repeats the jobs to show its own."""
    lane, reports = Lane(1), queue.SimpleQueue()

    def result_of(job):
        lane.submit(Task(job, lambda kind, value: kind in FINAL_KINDS and reports.put(value)))
        return reports.get()

    samples = [[*map(result_of, [*jobs, memory])][-1] for _ in range(2 + WORKER_ROUNDS)]
    lane.close()
    yield from growth("Worker", f"{WORKER_ROUNDS * len(jobs)} jobs", samples[1:])


def library(workers):
    window = app.start(workers, demo="faults")
    settle(window.session)
    yield from worker_growth(tour(window))
    yield from endure(window, random.Random(SEED))
    window.close()


def drives(workers):
    (folder := Path(os.environ["WORKBENCH_HOME"], "drives")).mkdir()
    with random_drives.desk_in(folder) as clips:
        window, rng = app.start(workers), random.Random(SEED)
        settle(window.session)
        random_drives.furnish(window, clips)
        settle(window.session)
        actions = partial(random_drives.drive_actions, clips)
        yield from endure(window, rng, actions, partial(random_drives.answer, rng))
        takes = {*folder.parent.rglob("*.wav")} - {clip.path for clip in clips}
        yield Result("Takes recorded, on the Record page and at the rig", len(takes), "")
        window.session.find_faults(clips[:1], clips[1:])
        settle(window.session)
        yield from damaged(window, folder, rng)
        window.close()


def damaged(window, folder, rng):
    """Random use has left a project with items of every kind."""
    good, before = window.session.store.path.read_bytes(), unexpected_errors()
    paths = (folder / f"{number}.nwp" for number in range(DAMAGED))
    wrong = sum(random_drives.open_damaged(window, good, path, rng) for path in paths)
    what = f"{DAMAGED} projects with {wrong} damaged items"
    yield Result(f"Unexpected errors in {what}", unexpected_errors() - before, "", "0")


def unexpected_errors():
    log = log_path().read_text() if log_path().exists() else ""
    print(log, end="", file=sys.stderr)
    return log.count("Traceback")


def endure(window, rng, *how):
    samples = []
    for count in [WARM_UP // 2] * 2 + [ACTIONS // LEGS] * LEGS:
        use(window, count, rng, PATIENCE_S, *how)
        samples.append(window_sizes(window))
    yield from growth("Window", f"{ACTIONS:,} actions", samples[1:])
    yield Result(
        f"Unexpected errors in {WARM_UP + ACTIONS:,} actions", unexpected_errors(), "", "0"
    )


def run():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app.prepare_application()
    workers = Workers()
    try:
        with mock.patch.object(Feeder, "send", lambda *_: None):  # not for the speakers
            for name in os.environ.get("PARTS", "library,drives").split(","):
                yield from {"library": library, "drives": drives}[name](workers)
    finally:
        workers.close()
