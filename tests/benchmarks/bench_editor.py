"""The figure editor: how soon its preview follows an edit, and the window's longest pause."""

import os
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from tests.benchmarks.bench_plots import noisy_spectra
from tests.benchmarks.timing import Result
from tests.plots import samples
from workbench.drawing.spec import Figure, as_figure
from workbench.engine.worker import Workers
from workbench.models.det import Det
from workbench.plots.detection import det_plot, score_plot
from workbench.project.store import Store

RANDOM = np.random.default_rng(0)
# Each stays in force, so the later ones are drawn with all of those before.
EDITS = [
    (("title",), "A title"),
    (("grid",), "none"),
    (("colour_map",), "cividis"),
    (("axes", "Frequency", "scale"), "log"),
    (("axes", "Frequency", "high"), 6000),
    (("font_pt",), 9),
    (("line_scale",), 0.8),
    (("letters",), True),
    (("grey",), True),
    (("preset",), "column"),
]


def figures():
    picture = samples.picture()
    values = RANDOM.normal(-50, 8, (1025, 8000)).astype(np.float32)
    large = replace(picture, marks=[replace(picture.marks[0], values=values)])
    dets = {
        f"System {n}": Det(
            np.sort(RANDOM.normal(2 + n / 2, 1, 10**5)), np.sort(RANDOM.normal(size=10**6))
        )
        for n in range(4)
    }
    return {
        "8 noisy spectra": as_figure(noisy_spectra()),
        "a spectrogram of 1,025 × 8,000": as_figure(large),
        "4 DETs of 1.1 million trials": Figure(
            "", [det_plot(dets), score_plot(dets["System 0"])], 2
        ),
        "4 correlation heatmaps": replace(samples.heatmaps(4), columns=2),
        "24 correlation heatmaps": replace(samples.heatmaps(24), columns=4),
    }


def followed(app, editor, workers, act):
    """Elapsed and processor seconds until the preview has followed, and the longest pause."""

    def processor_s():
        used = (psutil.Process(pid).cpu_times() for pid in workers.pids())
        return time.process_time() + sum(each.user + each.system for each in used)

    shown, pauses = [], []
    connection = editor.preview.shown.connect(shown.append)
    start, before = time.perf_counter(), processor_s()
    while len(pauses) < 2 or not shown:
        began = time.thread_time()
        app.processEvents() if pauses else act()
        pauses.append(time.thread_time() - began)
        time.sleep(0.003)
    editor.repaint()
    editor.preview.shown.disconnect(connection)
    return time.perf_counter() - start, processor_s() - before, max(pauses)


def run():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from workbench.gui.shell.app import prepare_application
    from workbench.gui.state.session import Session
    from workbench.gui.widgets.plot.editor.dialog import FigureEditor

    app, workers = prepare_application(), Workers()
    try:
        with (
            tempfile.TemporaryDirectory() as folder,
            Store(Path(folder) / "a.nwp", create=True) as store,
        ):
            session = Session(store, workers)
            for name, figure in figures().items():
                began = time.thread_time()
                editor = FigureEditor(None, session, figure)
                built = time.thread_time() - began
                *_, opened = followed(app, editor, workers, editor.show)
                steps = [
                    followed(app, editor, workers, partial(editor.draft.set, *edit))
                    for edit in EDITS
                ]
                elapsed, processor, pause = np.max(steps, axis=0)
                yield Result(f"Slowest preview: {name}", elapsed, target="0.3 s")
                yield Result("  in processor time", processor, target="0.3 s")
                yield Result("  longest pause", 1000 * max(pause, built + opened), "ms", "100 ms")
                editor.accept()
    finally:
        workers.close()
