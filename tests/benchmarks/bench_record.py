"""Recording from a private PulseAudio source, in real time. Takes about 20 minutes.

`PARTS=long,kills` runs only some of: long, drives, kills, mishaps, dropouts, large.
"""

import ctypes
import json
import os
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile

import workbench
from tests.benchmarks.timing import DATA, PROGRAM, QUIET, Result
from tests.sound_input import counter, frames_counted, sound_input
from workbench.audio.capture.growing_wav import GrowingWav
from workbench.audio.formats.markers import Marker, read_markers
from workbench.engine.record.input import LiveInput
from workbench.engine.record.monitor import Monitor
from workbench.engine.record.settings import InputSettings

RATE, SECONDS, CHANNELS, KILLS = 48000, 600, 8, 50
ROAD = DATA / "roadtest"


def run():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    parts = {each.__name__: each for each in (long, drives, kills, mishaps, dropouts, large)}
    for name in os.environ.get("PARTS", ",".join(parts)).split(","):
        folder = Path(os.environ["WORKBENCH_HOME"], name)
        folder.mkdir(parents=True)
        yield from parts[name](folder)
        yield Result(f"Load on {os.cpu_count()} cores after {name}", os.getloadavg()[1], "")


def second(number):
    """Noise that differs in every sample, with a knock every three seconds."""
    samples = np.random.default_rng(number).standard_normal((RATE, CHANNELS), np.float32) / 100
    if number % 3 == 2:
        samples[9000:11000] *= 1 + 15 * np.exp(-np.arange(2000, dtype=np.float32) / 400)[:, None]
    return samples


def long(folder):
    """In the window, which also listens, plays a file, and is frozen for 5 s each minute."""
    from PySide6.QtCore import QEventLoop, QTimer

    from workbench.engine.worker import Workers
    from workbench.gui.shell import app

    def wait(seconds):
        QTimer.singleShot(round(1000 * seconds), (loop := QEventLoop()).quit)
        loop.exec()

    def cost():
        family = [psutil.Process(), *(p for p in psutil.Process().children() if "py" in p.name())]
        return np.sum([(sum(p.cpu_times()[:2]), p.memory_info().rss / 1e6) for p in family], 0)

    with (folder / "sent.raw").open("wb") as sent:
        sent.writelines(second(number).tobytes() for number in range(SECONDS))
    soundfile.write(other := folder / "other.wav", np.vstack([second(0)[:, :2]] * 20), RATE)
    with sound_input(CHANNELS, RATE) as source, closing(Workers()) as workers:
        app.prepare_application()
        window = app.start(workers)
        wait(1)
        window.session.show_page("Record")
        page = window.workspaces.page("Record")
        page.chooser.inputs.setText(f"1-{CHANNELS}")
        page.start()
        while not (page.live and page.live.written):
            wait(0.1)
        player, costs, loads = source.play(folder / "sent.raw"), [], []
        page.listening.button.click()
        for _ in range(SECONDS // 60):
            window.session.play(workbench.Clip(other))
            wait(25)
            ctypes.PyDLL(None).sleep(5)  # which keeps Python's lock
            wait(30)
            source.forget()
            costs.append((time.monotonic(), *cost()))
            loads.append(os.getloadavg()[0])
        while player.poll() is None:
            wait(0.1)
        wait(1)
        events = len(page.monitor.events)
        page.start()
        while page.live:
            wait(0.1)
        (take,) = window.session.recordings
        window.close()
    with soundfile.SoundFile(take.path) as file:
        file.seek(int(np.flatnonzero(file.read(10 * RATE)[:, 0])[0]))
        heard = (file.read(RATE, "float32", fill_value=0) for _ in range(SECONDS))
        wrong = sum(int((each != second(n)).sum()) for n, each in enumerate(heard))
    spent_s, cpu_s, grown_mb = np.subtract(costs[-1], costs[1])
    yield Result(f"Samples wrong or lost, of {SECONDS * RATE * CHANNELS:,}", wrong, "", "0")
    yield Result("Dropouts marked", len(read_markers(take.path)), "", "0")
    yield Result(f"Live events, of {SECONDS // 3} knocks", events, "")
    yield Result("CPU of all our processes", 100 * cpu_s / spent_s, "% of a core")
    yield Result("Their memory gained after the second minute", grown_mb, "MB")
    yield Result("Highest load", max(loads), "")


def drives(folder):
    if not ROAD.exists():
        return
    model = workbench.train(DATA / "knocks/manifest.csv", where={"fold": "1"}, progress=QUIET)
    for name in ("before", "after"):
        yield from drive(ROAD / f"{name}.flac", model, folder / f"{name}.wav")


def drive(original, model, path):
    """Latency runs to the moment that the program has the event, with the model's answer."""
    sent, rate = soundfile.read(original, dtype="float32")
    setup, seen = workbench.load_setup(ROAD / "setup.toml"), []
    with sound_input(sent.shape[1], rate) as source:
        with LiveInput(InputSettings(rate_hz=rate, setup=setup)) as live:
            live.wait_open()
            with closing(Monitor(live, model)) as monitor:
                live.start(path, 30)
                player = source.play(sent)
                while player.poll() is None:
                    seen.append((live.now_s, monitor.events[-15:]))
                    time.sleep(0.02)
                time.sleep(1.5)
                shown = monitor.events
        take = live.outcome()
    heard = soundfile.read(path, dtype="float32")[0]
    lead = np.flatnonzero(heard.any(1))[0] - np.flatnonzero(sent.any(1))[0]
    wrong = (heard[lead : lead + len(sent)] != sent).sum()
    yield Result(f"{original.name}: samples wrong or lost", int(wrong), "", "0")

    def scan(clip, **span):
        return workbench.scan(clip, model, setup=setup, progress=QUIET, **span).events

    def alike(one, other, shift_s, within_s):
        return abs(one.start_s + shift_s - other.start_s) <= within_s

    lead_s, expected = lead / rate, scan(original)
    part = scan(take.clip, start_s=lead_s, end_s=lead_s + len(sent) / rate)
    same = sum(
        any(alike(a, b, lead_s, 1e-3) and (a.label, a.kind) == (b.label, b.kind) for b in part)
        for a in expected
    )
    of = f"of its {len(expected)} events"
    yield Result(f"The take's {len(part)} in the same span: same time and name, {of}", same, "")
    whole = scan(take.clip)
    same = sum(any(alike(a, b, lead_s, 0.1) for b in whole) for a in expected)
    yield Result(f"The {len(whole)} of the whole take, silence and all: {of}", same, "")

    def overlap(a, b):
        shared_s = min(a.end_s + lead_s, b.end_s) - max(a.start_s + lead_s, b.start_s)
        return a.is_long == b.is_long and shared_s > -0.05

    def shows(a, b):
        """A long sound is first shown as a short one that grows."""
        return overlap(a, b) or (a.is_long and alike(a, b, lead_s, 0.3))

    pairs = [(a, b) for a in expected if (b := next((b for b in shown if overlap(a, b)), None))]
    yield Result(f"Found live, {of}", len(pairs), "")
    yield Result("with the same name", sum(a.label == b.label for a, b in pairs), "")
    yield Result(
        "with another class", sum(len({a.label, b.label} - {None}) == 2 for a, b in pairs), ""
    )
    yield Result(
        "Found only live", sum(not any(overlap(a, b) for a in expected) for b in shown), ""
    )
    delays_s = [
        next(now_s for now_s, events in seen if any(shows(a, b) for b in events))
        - (a.start_s + lead_s)
        for a, _ in pairs
        if a.kind == "noise" and a.end_s < len(sent) / rate - 2
    ]
    yield Result("From a noise's start to its event: median", np.median(delays_s), "s", "2")
    yield Result("longest", max(delays_s), "s", "2")
    yield Result(f"over 2 s, of {len(delays_s)}", sum(each > 2 for each in delays_s), "", "0")


def command(path, *before, channels=2):
    words = [*before, *PROGRAM, "record", "-o", path, "--channels", channels, "--json"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = psutil.Popen(list(map(str, words)), **pipes)
    assert process.stderr.readline().startswith(b"Recording")
    return process


def newest(reference):
    """The counter's value at the source, now."""
    behind = round((reference.now_s - reference.frames / RATE) * RATE)
    return frames_counted(reference.read(reference.frames - 1)[1])[-1] + behind


def lost_s(path, at):
    counted = frames_counted(workbench.open_recording(path).read(0, 1 << 30))
    assert (np.diff(counted) == 1).all() and soundfile.info(path).frames > len(counted) - RATE / 10
    return max(at - counted[-1], 0) / RATE


def kills(folder):
    """The command alone, its recorder alone, or all of its processes at once."""
    random, losses_s, unmarked, strays = np.random.default_rng(0), [], 0, 0
    with sound_input(2, RATE) as source, LiveInput(InputSettings(inputs=(1, 2))) as reference:
        source.play(counter(2))
        reference.wait_open()
        for number in range(KILLS):
            process = command(path := folder / f"{number}.wav")
            time.sleep(random.uniform(0.2, 2))
            process.stdin.write(b"\n")
            process.stdin.flush()
            time.sleep(random.uniform(0.3, 1))
            family = [process, *sorted(process.children(), key=psutil.Process.create_time)]
            at = newest(reference)
            for each in (family[:1], family[1:2], family[::-1])[number % 3]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            process.communicate(timeout=30)
            alive = psutil.wait_procs(family[1:], timeout=10)[1]
            strays += sum(each.status() != psutil.STATUS_ZOMBIE for each in alive)
            losses_s.append(lost_s(path, at))
            unmarked += len(read_markers(path)) != 1
    yield Result(f"Most lost in {KILLS} kills", max(losses_s), "s", "1")
    yield Result("Files without their mark", unmarked, "", "0")
    yield Result("Stray processes", strays, "", "0")


def mishaps(folder):
    with sound_input(2, RATE) as source, LiveInput(InputSettings(inputs=(1, 2))) as reference:
        source.play(counter(2))
        reference.wait_open()
        (disk := folder / "disk").mkdir()
        # A disk of 2 MB that only this command sees.
        script = 'mount -t tmpfs -o size=2m none "$0" && "$@"; s=$?; cp "$0"/*.wav "$0"/..; exit $s'
        process = command(disk / "full.wav", "unshare", "-rm", "sh", "-c", script, disk)
        time.sleep(1)
        printed, _ = process.communicate(b"\n")
        assert process.returncode == 2 and "No space" in json.loads(printed)["problem"]
        lost_s(path := folder / "full.wav", 0)
        left_s = ((2 << 20) - path.stat().st_size) / 8 / RATE
        yield Result("A full disk: sound that would still have fitted", left_s, "s", "1")
        yield Result("Its marks, of 1", len(read_markers(path)), "", "1")

        process = command(path := folder / "removed.wav")
        time.sleep(2)
        at, began = newest(reference), time.monotonic()
        source.unplug()
        printed, _ = process.communicate()
        assert process.returncode == 2 and "stopped giving" in json.loads(printed)["problem"]
        yield Result("A removed source: lost", lost_s(path, at), "s", "1")
        yield Result("Until the command has ended", time.monotonic() - began)


def dropouts(folder):
    """The recorder is frozen for longer than the server's buffer holds, and then for less."""
    with sound_input(CHANNELS, RATE) as source:
        source.play(counter(CHANNELS))
        process = command(path := folder / "frozen.wav", channels=CHANNELS)
        recorder = min(process.children(), key=psutil.Process.create_time)
        for frozen_s in (4.5, 1):
            time.sleep(3)
            recorder.suspend()
            time.sleep(frozen_s)
            recorder.resume()
        time.sleep(3)
        process.terminate()
        markers = json.loads(process.communicate()[0])["markers"]
    steps = np.diff(frames_counted(soundfile.read(path)[0])[RATE:])
    gaps = np.flatnonzero(steps != 1)
    yield Result(f"Missing, in {len(gaps)} gaps", (steps[gaps] - 1).sum() / RATE)
    yield Result("Marked as missing", sum(float(each["label"].split()[2]) for each in markers))
    apart_s = np.subtract.outer(1 + gaps / RATE, [each["start_s"] for each in markers])
    yield Result("From the furthest gap to a marker", np.abs(apart_s).min(axis=1).max())


def large(folder):
    """Written as fast as the disk takes it."""
    file, block = GrowingWav(path := folder / "large.wav", RATE, ["a"] * CHANNELS), second(0)
    for _ in range(2900):
        file.append(block)
    file.set_markers([Marker(2899, 2899.5, "Last")])
    ours, theirs = workbench.open_recording(path), soundfile.info(path)  # while still unfinished
    assert (ours.read(2899 * RATE, 2900 * RATE) == block).all() and read_markers(path)
    file.close()
    assert ours.info.frames == theirs.frames == 2900 * RATE and theirs.format == "RF64"
    yield Result("A take that we and libsndfile read whole", path.stat().st_size / 1e9, "GB")
