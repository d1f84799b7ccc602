"""Each feature through the API, the command line and the window, on synthetic libraries.

The API and the window keep features from one job for the next, as they do for a user. A command
is a whole process. A report ends as a PDF, or in the window as its preview. Inspect's pictures have
a benchmark of their own.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import soundfile

import workbench
from tests.benchmarks.bench_window import CALM_S, longest_stall, stall_result
from tests.benchmarks.timing import QUIET, Result, command_cost, timed
from workbench.core.faults import log_path
from workbench.core.folders import user_folder
from workbench.engine.worker import Workers
from workbench.gui.pages.events.panel import EventsPanel
from workbench.gui.pages.report import ready
from workbench.gui.shell import app
from workbench.gui.state.takes import ALL

RATE_HZ, TAKE_S = 8000, 0.25
MOST_TAUGHT = 400  # to the models that are only used, and whose training is not timed


def find_events(page):
    page.findChild(EventsPanel).find_events()


def find_more(page):
    page.session.set_region(replace(page.session.current_clip, start_s=0, end_s=TAKE_S))
    page.findChild(EventsPanel).find_more()


def adapt(page):
    page.session.select(page.session.recordings)
    page.adapt_button.click()


def follow(page):
    page.source.set_value(True)
    page.follow()


def adds(kind):
    """Add a ready-made report to an empty one."""

    def press(page):
        page.contents.remove(page.contents.index.entries)
        page.ready.kind.set_value(kind)
        page.ready.takes.set_value(ALL)
        page.ready.sides.set_value("condition")
        page.add_ready_made()

    return press


def chooses(setting, index):
    """Change one of a page's settings, and press its Run button."""
    return lambda page: (getattr(page, setting).setCurrentIndex(index), page.start())


@dataclass(frozen=True)
class Feature:
    """Capitals in the command stand for files, which are also the function's arguments."""

    function: str
    command: str
    page: str
    recipe: str = ""  # of MODEL
    press: Callable = lambda page: page.start()


FEATURES = (
    Feature("spectra", "plot spectrum DATA -o out.pdf", "Spectra"),
    Feature("measure", "measure DATA", "Measure", press=chooses("scope", 2)),
    Feature("train", "train DATA -o out.nwm", "Train"),
    Feature("evaluate", "evaluate DATA", "Errors"),
    Feature("identify", "identify MODEL DATA", "Identify", "default", chooses("source", 2)),
    Feature("explain", "explain MODEL TAKE", "Explain", "default"),
    Feature("check", "check MODEL DATA", "Pass or fail", "good-only"),
    Feature("study_kl", "study kl DATA", "KL"),
    Feature("study_scorers", "study scorers DATA", "Scorers"),
    Feature("study_quantity", "study quantity DATA", "Quantity"),
    Feature("study_conditions", "study conditions DATA", "Conditions"),
    Feature("study_sweep", "study sweep DATA --table 1", "Sweeps"),
    Feature("study_recipes", "study recipes DATA", "Systems"),
    Feature("mismatch_study", "study mismatch DATA", "Mismatch"),
    Feature("noise_study", "study noise DATA --noise NOISE", "Noise level"),
    Feature("segments", "segments MODEL LONG", "Segments", "whisper"),
    Feature("adapt", "adapt MODEL DATA -o out.nwm", "Mismatch", "default", adapt),
    Feature("timeline", "timeline MODEL LONG", "Conditions", "vehicle-kld", follow),
    Feature("scan", "scan LONG", "Inspect", press=find_events),
    Feature("find_similar", "similar TAKE DATA", "Inspect", press=find_more),
    *(
        Feature(f"{name}_report", f"report {command} -o out.pdf", "Report", recipe, adds(kind))
        for name, command, recipe, kind in (
            ("diagnosis", "diagnosis MODEL DATA", "default", ready.DIAGNOSIS),
            ("before_after", "before-after BEFORE AFTER", "", ready.COMPARISON),
            ("verification", "verification DATA", "", ready.VERIFICATION),
            ("batch", "batch MODEL DATA", "good-only", ready.BATCH),
        )
    ),
)


class Library:
    """Ringing knocks whose pitch is their class, in two conditions, and one long recording."""

    def __init__(self, recordings, classes):
        self.size = recordings
        self.name = f"{recordings:,} recordings of {classes} classes"
        self.folder = user_folder("data") / str(recordings)
        self.folder.mkdir()
        self.model = cache(self._model)
        rng, times_s = np.random.default_rng(0), np.arange(RATE_HZ * TAKE_S) / RATE_HZ
        lines, long = ["file,label,condition"], rng.normal(0, 0.01, (recordings, len(times_s)))
        for n in range(recordings):
            pitch_hz = 300 + 3000 * (n % classes + rng.normal(0, 0.2)) / classes
            knock = 0.2 * np.exp(-20 * times_s) * np.sin(2 * np.pi * pitch_hz * times_s)
            soundfile.write(self.folder / f"{n}.wav", long[n] + knock, RATE_HZ)
            lines.append(f"{n}.wav,class {n % classes},speed {n // classes % 2}")
            long[n] += knock * (n % 20 == 10)
        names = {"DATA": "manifest.csv", "TAKE": "0.wav", "LONG": "long.wav"}
        names |= {"BEFORE": "before.csv", "AFTER": "after.csv", "NOISE": "noise.wav"}
        self.files = {word: self.folder / name for word, name in names.items()}
        self.files["DATA"].write_text("\n".join(lines))
        for word, speed in (("BEFORE", "speed 0"), ("AFTER", "speed 1")):
            self.files[word].write_text("\n".join(lines[:1] + [e for e in lines if speed in e]))
        soundfile.write(self.files["LONG"], long.ravel(), RATE_HZ)
        soundfile.write(self.files["NOISE"], rng.normal(0, 0.01, 60 * RATE_HZ), RATE_HZ)
        self.dropped = [self.files[word] for word in ("DATA", "LONG", "NOISE")]

    def _model(self, recipe):
        where = {"label": "class 0"} if recipe == "good-only" else ()
        clips = workbench.gather(self.files["DATA"], where)[:MOST_TAUGHT]
        model = workbench.train(clips, recipe, progress=QUIET)
        workbench.save_model(model, self.folder / f"{recipe}.nwm")
        return self.folder / f"{recipe}.nwm"

    def words(self, feature):
        files = self.files | {"MODEL": feature.recipe and self.model(feature.recipe)}
        files |= {name: self.folder / name for name in ("out.pdf", "out.nwm")}
        return [files.get(word, word) for word in feature.command.split()]

    def arguments(self, feature):
        pairs = zip(feature.command.split(), self.words(feature), strict=True)
        return [path for word, path in pairs if word.isupper()]


def by_api(library, features):
    def call(function, arguments):
        result = getattr(workbench, function)(*arguments, progress=QUIET)
        if isinstance(result, workbench.Report):
            workbench.save_report(result, library.folder / "out.pdf", progress=QUIET)

    for feature in features:
        seconds = timed(partial(call, feature.function, library.arguments(feature)))[1]
        yield Result(f"{library.name}, API: {feature.function}", seconds)


def by_command(library, features):
    for feature in features:
        seconds, peak_mb = command_cost(*library.words(feature))
        name = f"{library.name}, command: {feature.function}"
        yield Result(name, seconds)
        yield Result(f"{name}, peak memory", peak_mb, "MB")


def by_window(library, features):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app.prepare_application()
    window = app.start(workers := Workers())
    session = window.session
    try:
        longest_stall(window, window.projects.new)
        longest_stall(window, partial(window.open_paths, library.dropped))
        for feature in features:
            if feature.recipe:
                model = workbench.load_model(library.model(feature.recipe))
                longest_stall(window, partial(session.models.add, model))
            is_long = "LONG" in feature.command
            shown = workbench.Clip(library.files["LONG"]) if is_long else session.recordings[0]
            longest_stall(window, partial(session.set_current_clip, shown))
            opening_ms, opening_s = timed(partial(show, window, feature.page))
            page = window.workspaces.page(feature.page)
            ms, seconds = timed(partial(longest_stall, window, partial(feature.press, page)))
            assert "error" not in page.messages.messages.values(), page.messages.messages
            assert not log_path().exists(), log_path().read_text()
            assert page.has_result or not page.run_button, feature.page
            name = f"{library.name}, window: {feature.function}"
            yield Result(name, opening_s + seconds - 2 * CALM_S)
            yield stall_result(f"{name}, longest stall", np.maximum(opening_ms, ms), library.size)
    finally:
        window.close()
        workers.close()


def show(window, page):
    return longest_stall(window, partial(window.session.show_page, page))


def measure(library, features=FEATURES):
    """`ONLY=train,evaluate,by_api` in the environment keeps to those features, or routes."""
    wanted, routes = os.environ.get("ONLY", "").split(","), (by_window, by_api, by_command)
    features = [each for each in features if each.function in wanted] or features
    for route in [each for each in routes if each.__name__ in wanted] or routes:
        yield from route(library, features)


def run():
    yield from by_command(Library(20, 2), FEATURES)  # nearly all of it is starting up
    yield from measure(Library(2000, 20))
