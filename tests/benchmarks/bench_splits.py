"""Figures of merit with no groups and with copies, and how often their intervals hold the truth."""

import itertools
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

from tests import simulated_trials as simulated
from tests.benchmarks.timing import DATA, QUIET, Result
from workbench.api.data import gather
from workbench.api.recognition import evaluate
from workbench.core.clip import Clip
from workbench.dsp.landmarks import Landmarks, same_recordings


def accuracy(clips):
    return 100 * evaluate(clips, progress=QUIET).accuracy


def without_groups(folder):
    for name in ("cars", "knocks"):
        clips = gather(DATA / name / "manifest.csv")
        yield Result(f"{name}, with groups and folds", accuracy(clips), "%")
        bare = [replace(clip, group="", fold="") for clip in clips]
        yield Result(f"{name}, without them", accuracy(bare), "%")
        plain = [replace(clip, condition="") for clip in bare]
        yield Result(f"{name}, without conditions too", accuracy(plain), "%")
        renamed = []
        for clip, number in zip(
            plain, np.random.default_rng(0).permutation(len(bare)), strict=True
        ):
            renamed.append(replace(clip, path=folder / f"{name}{number}.flac"))
            renamed[-1].path.write_bytes(clip.path.read_bytes())
        yield Result(f"{name}, with shuffled names", accuracy(renamed), "%")


def copies(folder):
    """Of 80 unrelated sounds, on which no setting was chosen."""
    rng, paths = np.random.default_rng(0), sorted((DATA / "other-sounds").rglob("*.flac"))
    for kind in ("MP3", "trimmed", "resampled"):
        clips = []
        for index, path in enumerate(rng.permutation(paths)[:48]):
            sound, rate = soundfile.read(path)
            if kind == "trimmed":
                sound = sound[rng.integers(np.flatnonzero(sound)[-1] // 5) : -rate // 4]
            elif kind == "resampled":
                sound, rate = resample_poly(sound, 22050, rate).clip(-1, 1), 22050
            copy = folder / f"{rng.integers(10**9)}.{'mp3' if kind == 'MP3' else 'wav'}"
            soundfile.write(copy, sound, rate)
            clips += [Clip(each, label=str(index % 4)) for each in (path, copy)]
        result = evaluate(clips, progress=QUIET)
        yield Result(f"Meaningless labels, {kind} copies", 100 * result.accuracy, "%", "25%")
        together = np.sum(result.takes[::2] == result.takes[1::2])
        yield Result(f"{kind} copies kept with their originals", together, "of 48")


def many_recordings():
    rng, marks = np.random.default_rng(0), []
    for _ in range(20_000):
        found = Landmarks(5000)
        found.add(rng.standard_normal(10_000, np.float32))
        marks.append(found.result())
    start = time.process_time()
    pairs = list(same_recordings(marks + marks[:100]))
    yield Result("Looking for copies among 20,000 noises of 2 s", time.process_time() - start)
    yield Result("Pairs found, where 100 are copies", len(pairs), "pairs")


def intervals():
    """The least, the mean and the most coverage over sizes of groups, correlations and truths."""
    for name, simulate, runs, correlations, truths in (
        ("Rate", simulated.rate_intervals, 2000, (0, 0.05, 0.2, 0.5), (0.5, 0.25, 0.1, 0.03)),
        ("EER", simulated.eer_intervals, 400, (0, 0.4), (0.25, 0.1)),
    ):
        for groups, truth in itertools.product((6, 11, 30, 100), truths):
            shares = [
                100 * simulated.coverage(simulate(groups, size, correlation, truth, runs), truth)
                for size in (4, 20, simulated.UNEVEN)
                for correlation in correlations
            ]
            what = (
                f"{name} of {truth:.0%}, {groups} groups ({min(shares):.1f} to {max(shares):.1f})"
            )
            yield Result(what, np.mean(shares), "%", "93 to 98%")


def run():
    with tempfile.TemporaryDirectory() as folder:
        yield from without_groups(Path(folder))
        yield from copies(Path(folder))
    yield from many_recordings()
    yield from intervals()
