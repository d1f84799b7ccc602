"""How soon the window is up, and the longest that it goes without running its event loop.

A stall is given by the clock, and by the GUI thread's CPU time, which other programs do not sway.
`ONLY=2000` in the environment keeps to a library of that size.
"""

import gc
import os
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial

import numpy as np
import soundfile
from PySide6.QtCore import QEventLoop, Qt, QTimer

from tests.benchmarks.timing import Result
from workbench.core.clip import Clip
from workbench.core.folders import user_folder
from workbench.engine.worker import Task, Workers
from workbench.gui import theme
from workbench.gui.shell import app
from workbench.gui.shell.tabs import PAGES

LIMITS_MS = {2000: 100, 20_000: 300}  # of a stall, by the number of recordings
CLASSES, LABELS = 200, 100_000
CALM_S = 0.2  # without a job, after which all is taken to be at rest

START = """
import os
from PySide6.QtCore import QTimer
from workbench.cli import main
from workbench.gui.shell.window import MainWindow
def painted(*_):
    QTimer.singleShot(0, lambda: os._exit(0))
MainWindow.paintEvent = painted
main([])
"""


def start_up():
    """From the start of the process to the end of its first frame."""
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", START], check=True, timeout=60)
    return time.perf_counter() - began


def longest_stall(window, act):
    """The longest gap between ticks of a 2 ms timer, from `act()` until all is at rest.

    In ms, by the clock and by this thread's CPU time.
    """
    ticks, loop, calm = [(time.perf_counter(), time.thread_time())], QEventLoop(), []

    def tick():
        ticks.append((time.perf_counter(), time.thread_time()))
        jobs = window.session.jobs
        if jobs.running or jobs.holds or window.library.listing.is_busy:
            calm.clear()
        calm.append(ticks[-1][0])
        if len(calm) > 5 and calm[-1] - calm[0] > CALM_S:
            loop.quit()

    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    QTimer.singleShot(0, act)
    loop.exec()
    timer.stop()
    return 1000 * np.diff(ticks, axis=0).max(axis=0)


def stall_result(name, stall_ms, recordings):
    clock_ms, cpu_ms = stall_ms
    return Result(name, clock_ms, "ms", f"{LIMITS_MS[recordings]} ms", "CPU time", cpu_ms)


def write_large_manifest(recordings):
    folder = user_folder("data") / f"large {recordings}"
    folder.mkdir()
    soundfile.write(folder / "take.wav", np.random.default_rng(0).uniform(-0.1, 0.1, 800), 8000)
    sound, lines = (folder / "take.wav").read_bytes(), ["file,label,condition"]
    for n in range(recordings):
        (folder / f"take {n}.wav").write_bytes(sound)
        lines.append(f"take {n}.wav,class {n % (recordings // 100)},speed {n % 7}")
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder / "manifest.csv"


def large_library_steps(window, manifest):
    session, listing = window.session, window.library.listing
    return {
        "import and read": lambda: window.open_paths([manifest]),
        "reopen": lambda: window.projects.open(session.store.path),
        "filter": lambda: window.library.filter.setText("class 17"),
        "clear the filter": window.library.filter.clear,
        "regroup and sort": lambda: listing.set_view(group_by="condition", sort_by="Duration"),
        "scroll to the end": listing.scrollToBottom,
        "click a row": lambda: listing.selectRow(5),
        "label one clip": lambda: session.edit_clips(session.selection, label="one"),
        "select all": listing.selectAll,
        "label all": lambda: session.edit_clips(session.selection, label="all"),
        "undo": session.undo_stack.undo,
        "collect all garbage": gc.collect,
    }


def crowded_file_steps(window):
    """One recording that holds all the labels."""
    session, page = window.session, window.workspaces.page("Inspect")
    whole = Clip(user_folder("data") / "crowded.wav")
    soundfile.write(whole.path, np.random.default_rng(0).uniform(-0.1, 0.1, 8000 * 1000), 8000)

    def region(n):
        return replace(whole, label=f"class {n % CLASSES}", start_s=n / 100, end_s=(n + 1) / 100)

    regions, new = [*map(region, range(LABELS))], replace(region(LABELS - 5), end_s=1000.0)
    return {
        "import": lambda: session.add_clips(regions),
        "show": lambda: session.set_current_clip(whole),
        "select the last": lambda: page.state.select(regions[-1]),
        "zoom in": lambda: page.state.show_time(999, 1000),
        "add one": lambda: (session.add_clips([new]), session.set_region(new)),
        "undo": session.undo_stack.undo,
    }


def deaf_job(progress):
    progress.publish("running")
    time.sleep(60)


def cancel_time(workers):
    """From Cancel to the end of a job that never asks whether it was cancelled."""
    reports = {}
    task = Task(deaf_job, lambda kind, _: reports.setdefault(kind, time.perf_counter()))
    workers.long.submit(task)
    while "partial" not in reports:
        time.sleep(0.01)
    began = time.perf_counter()
    task.cancel()
    while "cancelled" not in reports:
        time.sleep(0.01)
    return reports["cancelled"] - began


def show_briefly(session, page):
    """Some pages begin at once to analyse the whole library."""
    session.show_page(page)
    QTimer.singleShot(300, session.jobs.cancel_all)


def start_briefly(window, page):
    """Long enough to send every clip to the worker."""
    window.session.show_page(page)
    window.workspaces.run_page()
    QTimer.singleShot(1500, window.session.jobs.cancel_all)


def stall(window, recordings, name, act):
    return stall_result(f"Longest stall: {name}", longest_stall(window, act), recordings)


def library_stalls(window, recordings):
    steps = large_library_steps(window, write_large_manifest(recordings))
    steps |= {f"showing {name}": partial(show_briefly, window.session, name) for name in PAGES}
    steps |= {f"the {look} theme": partial(theme.apply, look) for look in ("dark", "light")}
    steps["starting to evaluate"] = partial(start_briefly, window, "Errors")
    steps["collect all garbage, every page built"] = gc.collect
    for name, act in steps.items():
        yield stall(window, recordings, f"{recordings:,} recordings, {name}", act)
    assert len(window.session.training_clips()) == recordings
    yield stall(window, recordings, f"{recordings:,} recordings, close", window.projects.new)


def measure(window):
    small, large = (partial(stall, window, recordings) for recordings in LIMITS_MS)
    longest_stall(window, lambda: None)
    yield small("opening the demo", lambda: window.projects.open_demo("faults"))
    yield small("first showing Train", lambda: window.session.show_page("Train"))
    yield small("training, and drawing the model", window.workspaces.run_page)
    assert window.session.model
    yield Result("Cancel, at worst", cancel_time(window.session.jobs.workers), target="0.5 s")
    window.projects.new()
    only = os.environ.get("ONLY", "").split(",")
    chosen = [recordings for recordings in LIMITS_MS if str(recordings) in only]
    for recordings in chosen or LIMITS_MS:
        window.session.show_page("Inspect")
        yield from library_stalls(window, recordings)
    window.session.show_page("Inspect")
    for name, act in () if chosen else crowded_file_steps(window).items():
        yield large(f"{LABELS:,} labels in one file, {name}", act)


def run():
    if not os.environ.get("DISPLAY") and sys.platform == "linux":
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    yield Result("Window up", min(start_up() for _ in range(3)), target="1.5 s")
    app.prepare_application()
    workers = Workers()
    try:
        window = app.start(workers)
        yield from measure(window)
        window.close()
    finally:
        workers.close()
        gc.enable()
