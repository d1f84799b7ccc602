"""Vehicle verification: accuracy on the propellers, and the speed of the studies."""

import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from tests.benchmarks.timing import DATA, QUIET, Result, best_time
from workbench.api import recognition, studies
from workbench.api.data import gather
from workbench.core.clip import Clip
from workbench.engine.clips.sound import load_sound
from workbench.engine.demo import make_demo
from workbench.engine.demo.fleet import JOURNEY_FILE, RATE_HZ
from workbench.engine.demo.synthesis import write_take
from workbench.engine.evaluate.result import Evaluation
from workbench.engine.evaluate.trials import Trials
from workbench.engine.studies.scorers import study_scorers

BASELINES = {"euc": 12.1, "corr": 7.4, "lik": 10.3, "kld": 8.5}


def propellers():
    split = {"where": {"fold": 1}, "test_where": {"fold": 2}, "progress": QUIET}
    for pooled in (False, True):
        for name, baseline in BASELINES.items():
            recipe = recognition.load_recipe(f"vehicle-{name}")
            recipe = recipe.changed({"model.pool_conditions": pooled})
            eer = recognition.evaluate(DATA / "propellers/manifest.csv", recipe, **split).eer
            what = f"Propellers EER, {name.upper()}, {'pooled' if pooled else 'by condition'}"
            yield Result(what, 100 * eer, "%", f"{baseline + 2:.1f}%", "Baseline", baseline)


def synthetic_fleet(clips, journey, folder):
    for study in (studies.study_kl, studies.study_scorers, studies.study_quantity):
        seconds = best_time(lambda study=study: study(clips, progress=QUIET), 2)
        yield Result(f"{study.__name__}, 720 takes, features cached", seconds)
    model = recognition.train(clips, "vehicle-kld", progress=QUIET)
    write_take(folder / "hour.wav", np.tile(load_sound(journey).samples, 40), RATE_HZ)
    hour = best_time(lambda: studies.timeline(model, folder / "hour.wav"), 1)
    yield Result("Timeline of one hour", hour)


def million_trials():
    rng, count, classes = np.random.default_rng(0), 10_000, 100
    targets = np.arange(count) % classes
    scores = rng.normal(size=(count, classes)) + 3 * (targets[:, None] == np.arange(classes))
    clips = tuple(Clip(Path(f"{n}.wav"), label=str(t)) for n, t in enumerate(targets))
    names = tuple(map(str, range(classes)))
    parts = (names, clips, targets, np.arange(count), scores, scores > 0, scores[:, 0])
    return Trials.of(Evaluation({"name": "random"}, "", "Score", *parts))


def window(clips, folder):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from workbench.engine.worker import Workers
    from workbench.gui.pages.evaluate.threshold import ThresholdView
    from workbench.gui.pages.studies.scorers import ScorersPage
    from workbench.gui.shell.app import prepare_application
    from workbench.gui.state.session import Session
    from workbench.project.store import Store

    app, workers = prepare_application(), Workers()
    session = Session(Store(folder / "project.nwp", create=True), workers)
    try:
        session.add_clips(clips)
        page, view = ScorersPage(session), ThresholdView(session)
        for widget in (page, view):
            widget.resize(1100, 660)
            widget.show()
        page.segment.setValue(0.24)

        def compare():
            page.result = None
            page.start()
            while page.job:
                app.processEvents()
                time.sleep(0.002)
            page.figure.canvas.finish()
            page.grab()

        seconds = best_time(compare, 4)
        trials = page.result.of()[0].evaluation.scores.size
        yield Result(f"Window: {trials:,} trials, 4 scorers, intervals, drawn", seconds, "s", "1 s")

        view.set_trials(million_trials())
        app.processEvents()

        def frame(threshold):
            view.figure.handle_moved.emit("threshold", threshold)
            app.processEvents()

        times = [best_time(lambda t=t: frame(t), 1) for t in np.linspace(0, 3, 100)]
        slowest = 1000 * np.percentile(times, 95)
        yield Result("Threshold drag, a million trials, 95th percentile", slowest, "ms", "33 ms")
    finally:
        workers.close()
        session.store.close()


def separate_clips(clips):
    """Every trial from a clip of its own, which costs a look at its file."""
    spans = [replace(c, start_s=n / 4, end_s=(n + 1) / 4) for c in clips for n in range(8)]
    recipe = recognition.load_recipe("vehicle-kld")
    seconds = best_time(lambda: study_scorers(spans, recipe, progress=QUIET), 3)
    yield Result(f"API: {20 * len(spans):,} trials of {len(spans):,} clips", seconds, "s", "1 s")


def run():
    if (DATA / "propellers").exists():
        yield from propellers()
    yield Result("Making the synthetic fleet", best_time(lambda: make_demo("fleet"), 1))
    manifest = make_demo("fleet")
    clips = [clip for clip in gather(manifest) if clip.label]
    with tempfile.TemporaryDirectory() as folder:
        yield from synthetic_fleet(clips, Clip(manifest.with_name(JOURNEY_FILE)), Path(folder))
        yield from separate_clips(clips)
        yield from window(clips, Path(folder))
