"""Finding and naming real events in real cabin noise, and the speed and memory of a long scan."""

import tempfile
import time
from pathlib import Path

import numpy as np

from tests.benchmarks.timing import DATA, Result, watched_command
from workbench.api.recognition import save_model, train
from workbench.audio.labels import read_labels
from workbench.audio.wav_out import write_wav
from workbench.engine.demo.synthesis import shaped_noise

RATE = 48_000


def finds(event, truth):
    near = truth.start_s - 0.25 <= event["start_s"] <= truth.end_s + 0.25
    return near and event["end_s"] - event["start_s"] < 1.5


def drive(folder):
    model = folder / "knocks.nwm"
    save_model(train(DATA / "knocks/manifest.csv", where=[f"fold={n}" for n in "1234"]), model)
    for snr, wanted in ((6, ""), (0, "21"), (-6, "19")):
        events, *_ = watched_command("scan", DATA / f"drive/snr{snr}.flac", "--model", model)
        truths = read_labels(DATA / f"drive/snr{snr}.txt")
        found = [(t, e) for t in truths if (e := next((e for e in events if finds(e, t)), None))]
        others = sum(not any(finds(event, truth) for truth in truths) for event in events)
        yield Result(f"drive {snr:+} dB: events found", len(found), "of 22", wanted)
        yield Result(f"drive {snr:+} dB: other detections", others, "", "3 or fewer")
        for key, name in (("label", "named rightly"), ("best", "closest class right")):
            right = sum(event[key] == truth.label for truth, event in found) / len(truths)
            yield Result(f"drive {snr:+} dB: {name}", 100 * right, "%", "75" if snr == 6 else "")


def long_drive(path, minutes, channels=1):
    """Synthetic road noise with a click every 10 s, each minute in another order."""
    rng = np.random.default_rng(0)
    noise = 0.02 * shaped_noise(rng, 60 * RATE, RATE, lambda f: 1 / np.sqrt(1 + f / 50))

    def minute():
        rows = np.column_stack([np.roll(noise, rng.integers(len(noise))) for _ in range(channels)])
        rows[5 * RATE :: 10 * RATE, 0] += 0.8
        return rows

    write_wav(path, (minute() for _ in range(minutes)), RATE, 16)


def onsets_seconds(path):
    import librosa

    samples, _ = librosa.load(path, sr=None)
    librosa.onset.onset_detect(y=samples[:RATE], sr=RATE)  # compiles
    start = time.perf_counter()
    librosa.onset.onset_detect(y=librosa.load(path, sr=None)[0], sr=RATE)
    return time.perf_counter() - start


def speed(folder):
    path = folder / "long.wav"
    for minutes, channels in ((10, 1), (60, 1), (5, 8)):
        long_drive(path, minutes, channels)
        events, seconds, cpu_s, megabytes = watched_command("scan", path)
        name = f"{minutes} min, {channels} ch, 48 kHz, whole process"
        rival = ("librosa onsets, warm", onsets_seconds(path)) if minutes == 10 else ()
        yield Result(f"{name}: time", seconds, "s", "", *rival)
        yield Result(f"{name}: speed a channel", 60 * minutes * channels / seconds, "x", "500")
        yield Result(f"{name}: the same by CPU time", 60 * minutes * channels / cpu_s, "x")
        yield Result(f"{name}: memory", megabytes, "MB", "constant")
        yield Result(f"{name}: events", len(events), f"of {6 * minutes}")


def run():
    with tempfile.TemporaryDirectory() as folder:
        if DATA.exists():
            yield from drive(Path(folder))
        yield from speed(Path(folder))
