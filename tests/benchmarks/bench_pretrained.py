"""The recipe `pretrained` beside `default`. It needs `workbench weights`, and a few minutes."""

import numpy as np

from tests.benchmarks.bench_recogniser import auc, percent, right, split
from tests.benchmarks.timing import DATA, QUIET, Result
from workbench.api.recognition import identify, train
from workbench.dsp.descriptor.describe import likeness
from workbench.engine.clips.dataset import gather
from workbench.engine.methods.weights import USUAL_ENCODER, is_fetched
from workbench.engine.recognition.identify import model_examples
from workbench.engine.recognition.recipe import method_of
from workbench.engine.scan.alike import _vectors

TARGETS = {"cars": "at least 85", "knocks": "at least 96.5"}


def by_folds(name, recipe):
    clips, tested, aucs, nearest = gather(DATA / name / "manifest.csv"), [], [], []
    for fold in sorted({clip.fold for clip in clips}):
        taught, held_out = split(clips, fold)
        model = train(taught, recipe, progress=QUIET)
        tested += (known := identify(model, held_out, progress=QUIET))
        for example in model_examples(model, held_out):
            closest = model.trained_on[method_of(model).likeness(model, example).argmax()]
            nearest.append(closest.clip.label == example.clip.label)
        if name == "knocks":
            aucs.append(auc(known, identify(model, DATA / "other-sounds", progress=QUIET)))
    is_own = recipe == "pretrained"
    yield percent(f"{name}, {recipe}, right", right(tested), TARGETS[name] * is_own)
    yield percent(f"{name}, {recipe}, Explain's nearest example has the right label", nearest)
    if aucs:
        yield Result(f"other-sounds, {recipe}, AUC", np.mean(aucs), "", "at least 0.94" * is_own)


def alike():
    """How often the clips that are most like one, of other takes, have its label."""
    model = train(
        DATA / "propellers" / "manifest.csv", "pretrained", where=["fold=1"], progress=QUIET
    )
    for name in TARGETS:
        clips = gather(DATA / name / "manifest.csv")
        labels, groups = np.array([(clip.label, clip.group or clip.name) for clip in clips]).T
        for title, own in (("no encoder", None), ("encoder", model)):
            vectors = _vectors(clips, own, QUIET, encodes=True)[1]
            order = np.argsort(-likeness(vectors, vectors) * (groups[:, None] != groups), axis=1)
            hits = labels[order[:, :10]] == labels[:, None]
            yield percent(f"{name}, More Like This, {title}, first match right", hits[:, 0])
            yield percent(f"{name}, More Like This, {title}, first ten right", hits)


def run():
    if DATA.exists() and is_fetched(USUAL_ENCODER):
        for name in TARGETS:
            for recipe in ("default", "pretrained"):
                yield from by_folds(name, recipe)
        yield from alike()
