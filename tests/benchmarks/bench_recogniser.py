"""The default recipe's accuracy on real recordings, and its speed."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from tests.benchmarks.timing import DATA, QUIET, Result, best_time, command_time
from workbench.api.explain import explain
from workbench.api.recognition import evaluate, identify, train
from workbench.audio.labels import read_labels
from workbench.core.clip import Clip
from workbench.engine.clips.dataset import gather
from workbench.models.det import Det, area_under_roc


def percent(name, share, target=""):
    return Result(name, 100 * float(np.mean(share)), "%", target)


def right(results):
    return [each.best == each.clip.label for each in results]


def auc(known, unknown):
    familiarity = np.array([each.familiarity for each in (*known, *unknown)])
    return area_under_roc(Det.of(familiarity, np.arange(len(familiarity)) < len(known)))


def split(clips, fold):
    return [c for c in clips if c.fold != str(fold)], [c for c in clips if c.fold == str(fold)]


def five_folds(knocks):
    others, tested, strangers, aucs = gather(DATA / "other-sounds"), [], [], []
    for fold in range(1, 6):
        taught, held_out = split(knocks, fold)
        model = train(taught, progress=QUIET)
        known, unknown = (
            identify(model, held_out, progress=QUIET),
            identify(model, others, progress=QUIET),
        )
        tested, strangers, aucs = tested + known, strangers + unknown, [*aucs, auc(known, unknown)]
    scores = np.array([list(each.scores.values()) for each in tested])
    is_target = np.array([[name == each.clip.label for name in each.scores] for each in tested])
    yield percent("knocks, right over five folds", right(tested), "at least 93")
    yield percent("knocks, EER", Det.of(scores, is_target).eer, "at most 3.5")
    yield percent("knocks, mean stated probability", [e.probabilities[e.best] for e in tested])
    yield Result("other-sounds, AUC of familiarity", np.mean(aucs), "", "at least 0.85")
    yield percent("knocks accepted", [e.label is not None for e in tested], "at least 85")
    yield percent("other-sounds unknown", [e.label is None for e in strangers], "at least 60")
    yield from drive(model)  # that of folds 1 to 4
    yield Result("explain a 5 s clip", best_time(lambda: explain(model, held_out[0]), 2))


def drive(model):
    for name, target in (("snr6", "at least 75"), ("snr0", "")):
        whole = Clip(DATA / "drive" / f"{name}.flac")
        regions = read_labels(whole.path.with_suffix(".txt"))
        events = [replace(whole, label=r.label, start_s=r.start_s, end_s=r.end_s) for r in regions]
        results = identify(model, events, progress=QUIET)
        yield percent(f"drive {name}, closest class right", right(results), target)
        named = [each.label == each.clip.label for each in results]
        yield percent(f"drive {name}, right and not called unknown", named, target)


def classes_left_out(knocks):
    aucs = []
    for index, label in enumerate(sorted({clip.label for clip in knocks})):
        taught, held_out = split([c for c in knocks if c.label != label], index % 5 + 1)
        model = train(taught, progress=QUIET)
        left_out = [clip for clip in knocks if clip.label == label]
        aucs.append(
            auc(
                identify(model, held_out, progress=QUIET), identify(model, left_out, progress=QUIET)
            )
        )
    return Result("knocks, AUC with each class left out", np.mean(aucs), "", "at least 0.85")


def five_a_class(knocks):
    results = []
    for seed in range(8):
        shuffled = [knocks[row] for row in np.random.default_rng(seed).permutation(len(knocks))]
        labels = sorted({clip.label for clip in knocks})
        taught = [c for label in labels for c in [c for c in shuffled if c.label == label][:5]]
        groups = {clip.group for clip in taught}
        tested = [clip for clip in knocks if clip.group not in groups]
        results += identify(train(taught, progress=QUIET), tested)
    yield percent("knocks, right with five clips a class", right(results), "at least 80")
    yield percent("the same, not called unknown", [each.label is not None for each in results])


def other_sets():
    def fold_two(name, *where):
        manifest = DATA / name / "manifest.csv"
        filters = {"where": ["fold=1", *where], "test_where": ["fold=2", *where]}
        return evaluate(manifest, **filters, progress=QUIET)

    yield percent("propellers, EER", fold_two("propellers").eer, "at most 1")
    yield percent("speakers, direct, right", fold_two("speakers", "condition=direct").accuracy)
    yield percent("whisper, right", fold_two("whisper").accuracy)
    good, tested = split(gather(DATA / "gears" / "manifest.csv"), 2)
    results = identify(train(good, progress=QUIET), tested)
    sides = ([each for each in results if each.clip.label == name] for name in ("good", "bad"))
    yield Result("gears, AUC of familiarity", auc(*sides), "")


def training_time(manifest):
    with tempfile.TemporaryDirectory() as folder:
        seconds = command_time("train", manifest, "-o", Path(folder, "m.nwm"))
    return Result("train on 320 knocks, whole process", seconds, target="under 5")


def run():
    manifest = DATA / "knocks" / "manifest.csv"
    knocks = gather(manifest)
    yield training_time(manifest)
    yield from five_folds(knocks)
    yield classes_left_out(knocks)
    yield from five_a_class(knocks)
    yield from other_sets()
