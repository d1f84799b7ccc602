"""Long files in the real window, and the speed of listening. It needs 4 GB of temporary space."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import soundfile

from tests.benchmarks.timing import Result, best_time
from workbench.core.clip import Clip

RATE = 48000


def write_noise(path, seconds, channels):
    """Synthetic noise, a minute of it over and over."""
    minute = np.random.default_rng(0).integers(-3000, 3000, (60 * RATE, channels), np.int16)
    with soundfile.SoundFile(path, "w", RATE, channels, "PCM_16", format="RF64") as file:
        for _ in range(seconds // 60):
            file.write(minute)
    return path


class Driver:
    """Opens a file in a new window, and moves about in it."""

    def __init__(self, workers):
        from workbench.gui.pages.inspect.page import InspectPage
        from workbench.gui.shell import app

        self.application = app.prepare_application()
        self.window = app.start(workers)
        sys.excepthook = sys.__excepthook__
        self.window.resize(1366, 768)
        self.peak_mb, self._sampled = 0.0, 0.0
        self.wait(lambda: self.window.findChild(InspectPage))
        self.session, self.page = self.window.session, self.window.findChild(InspectPage)
        self.state, self.stage = self.page.state, self.page.stage

    def wait(self, done, watch_memory=True):
        while not done():
            self.application.processEvents()
            time.sleep(0.0005)
            if watch_memory and time.monotonic() - self._sampled > 0.2:
                self.sample_memory()
        self.application.processEvents()  # which paints

    def sample_memory(self):
        own = psutil.Process()
        with suppress(psutil.NoSuchProcess):
            total = sum(each.memory_info().rss for each in (own, *own.children(recursive=True)))
            self.peak_mb = max(self.peak_mb, total / 1e6)
        self._sampled = time.monotonic()

    def shows_the_view(self, exactly=False):
        picture = self.stage.picture
        if picture is None or (exactly and picture.provisional):
            return False
        view = picture.view
        return ((view.start_s, view.end_s), view.channels) == (
            self.state.time_s,
            self.state.channels,
        )

    def seconds_until(self, act, exactly=False):
        start = time.perf_counter()
        act()
        self.wait(lambda: self.shows_the_view(exactly), watch_memory=exactly)
        return time.perf_counter() - start

    def frames_ms(self):
        """From a move to its new picture on the screen: in to single samples and out, panning."""
        state, times = self.state, []
        about_s = 0.37 * state.duration_s
        steps = int(np.log(20 / RATE / state.duration_s) / np.log(0.8))
        for factor in (0.8, 1 / 0.8):
            for _ in range(steps):
                times.append(self.seconds_until(partial(state.zoom, factor, about_s)))
                times.append(self.seconds_until(lambda: state.pan(0.03)))
                about_s = sum(state.time_s) / 2
                self.sample_memory()
        return 1e3 * np.array(times)


def drive(path):
    from workbench.engine.worker import Workers

    workers = Workers()
    try:
        driver = Driver(workers)
        state, clip, found = driver.state, Clip(path), {}
        found["first"] = driver.seconds_until(lambda: driver.session.set_current_clip(clip))
        found["pass"] = driver.seconds_until(lambda: None, exactly=True)
        found["frame"] = np.percentile(driver.frames_ms(), 95)
        if len(state.opened.channels) > 1:
            state.show_all()
            found["stacked pass"] = driver.seconds_until(
                driver.page.channels.all.click, exactly=True
            )
            found["stacked frame"] = np.percentile(driver.frames_ms(), 95)
        return found | {"memory": driver.peak_mb}
    finally:
        workers.close()


def long_file(name, seconds, channels):
    # A process of its own, so that its memory is the window's alone.
    with tempfile.TemporaryDirectory() as folder:
        path = write_noise(Path(folder) / "long.wav", seconds, channels)
        command = [sys.executable, "-m", "tests.benchmarks.bench_inspect", str(path)]
        environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "WORKBENCH_HOME": folder}
        found = json.loads(subprocess.check_output(command, env=environment, timeout=900))
    yield Result(f"{name}: first picture", found["first"], target="0.5 s")
    for kind, shown in (("", "one channel"), ("stacked ", "all stacked")):
        if f"{kind}pass" in found:
            yield Result(f"{name}: full pass, {shown}", found[f"{kind}pass"])
            what = f"{name}: pan and zoom, {shown}, 95th percentile"
            yield Result(what, found[f"{kind}frame"], "ms", "33 ms")
    yield Result(f"{name}: window and workers", found["memory"], "MB", "600 MB")


def listening():
    import librosa

    from workbench.engine.inspect.listening import Hearing, Listening
    from workbench.engine.inspect.reader import Reader

    with tempfile.TemporaryDirectory() as folder:
        clip = Clip(write_noise(Path(folder) / "a.wav", 60, 1), end_s=10)
        samples = soundfile.read(clip.path, 10 * RATE, dtype="float32")[0]
        frames = {"n_fft": 1024, "hop_length": 256}
        cases = {
            "Tonal part of 10 s": (
                Listening(part="tonal"),
                lambda: librosa.effects.harmonic(samples, kernel_size=17, **frames),
            ),
            "10 s at quarter speed": (
                Listening(speed=0.25),
                lambda: librosa.effects.time_stretch(samples, rate=0.25, **frames),
            ),
        }
        with Reader(clip) as reader:
            for name, (settings, rival) in cases.items():
                hearing = Hearing(reader, clip, settings)
                ours = best_time(lambda h=hearing: list(h.blocks(RATE)), 3)
                yield Result(name, ours, rival="librosa", rival_value=best_time(rival, 2))
                first = best_time(lambda h=hearing: next(h.blocks(RATE)), 3)
                yield Result(f"{name}: first block", 1e3 * first, "ms", "100 ms")


def run():
    yield from long_file("1 h, 8 channels", 3600, 8)
    yield from long_file("10 h, 1 channel", 36000, 1)
    yield from listening()


if __name__ == "__main__":
    print(json.dumps(drive(Path(sys.argv[1]))))
