"""The recipe `pretrained` beside `default`. It needs `workbench weights`, and a few minutes."""

import numpy as np

from tests.benchmarks.bench_recogniser import auc, percent, right, split
from tests.benchmarks.timing import DATA, QUIET, Result
from workbench.api.recognition import identify, train
from workbench.engine.clips.dataset import gather
from workbench.engine.methods.weights import USUAL_ENCODER, is_fetched

TARGETS = {"cars": "at least 85", "knocks": "at least 96.5"}


def by_folds(name, recipe):
    clips, tested, aucs = gather(DATA / name / "manifest.csv"), [], []
    for fold in sorted({clip.fold for clip in clips}):
        taught, held_out = split(clips, fold)
        model = train(taught, recipe, progress=QUIET)
        tested += (known := identify(model, held_out, progress=QUIET))
        if name == "knocks":
            aucs.append(auc(known, identify(model, DATA / "other-sounds", progress=QUIET)))
    is_own = recipe == "pretrained"
    yield percent(f"{name}, {recipe}, right", right(tested), TARGETS[name] * is_own)
    if aucs:
        yield Result(f"other-sounds, {recipe}, AUC", np.mean(aucs), "", "at least 0.94" * is_own)


def run():
    if DATA.exists() and is_fetched(USUAL_ENCODER):
        for name in TARGETS:
            for recipe in ("default", "pretrained"):
                yield from by_folds(name, recipe)
