"""The squeak-and-rattle paper's recipe on the knocks, beside librosa and scikit-learn."""

import sys
import tempfile
import warnings

import numpy as np
import soundfile
import soxr
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import workbench
from tests.benchmarks import plain_script
from tests.benchmarks.timing import DATA, Result, best_time, command_time
from workbench.engine.features.frames import Audio, frame_features
from workbench.engine.features.mfcc import Mfcc
from workbench.engine.recognition.extraction import load_examples
from workbench.models.em import fit_mixture

MANIFEST = DATA / "knocks/manifest.csv"
RECIPE = "squeak-rattle-gmm"
ITERATIONS = 10


def em():
    clips = workbench.gather(MANIFEST, ["label=keyboard", "label=hand_saw"])
    examples, _ = load_examples(clips, workbench.load_recipe(RECIPE))
    frames, held_out = (
        np.vstack([e.values for e in examples if (e.clip.fold == "5") == side])
        for side in (False, True)
    )
    for form, target in (("diag", "3x"), ("full", "5x")):
        yield from em_form(frames, held_out, form, target)


def em_form(frames, held_out, form, target):
    full = form == "full"
    start = fit_mixture(frames, 36, full=full, iterations=0)
    precisions = np.linalg.inv(start.covariances) if full else 1 / start.covariances

    def ours(iterations):
        return fit_mixture(frames, 36, full=full, start=start, iterations=iterations, tolerance=0)

    def theirs(iterations):
        mixture = GaussianMixture(
            36,
            covariance_type=form,
            max_iter=iterations,
            tol=0,
            reg_covar=1e-5,
            weights_init=start.weights,
            means_init=start.means.astype("f4"),
            precisions_init=precisions.astype("f4"),
        )
        with warnings.catch_warnings(action="ignore"):
            return mixture.fit(frames)

    def per_iteration_ms(fit):
        more_s = best_time(lambda: fit(ITERATIONS + 1), 2) - best_time(lambda: fit(1), 2)
        return 1000 * more_s / ITERATIONS

    name = f"EM, {form}, {len(frames):,} frames"
    yield Result(
        f"{name}: an iteration",
        per_iteration_ms(ours),
        "ms",
        target,
        "scikit-learn",
        per_iteration_ms(theirs),
    )
    gap = ours(ITERATIONS).log_likelihood(held_out).mean() - theirs(ITERATIONS).score(held_out)
    yield Result(f"{name}: held-out log-likelihood over scikit-learn's", gap, "nats", "0")


def mfcc():
    clips = workbench.gather(MANIFEST, ["label=hand_saw"])[:12]
    sound = np.concatenate([soundfile.read(clip.path, dtype="float32")[0] for clip in clips])
    sound += np.random.default_rng(0).normal(0, 1e-4, len(sound))  # no silence for us to skip
    for seconds, rate_hz in ((5, 16000), (5, 48000), (60, 48000)):
        samples = soxr.resample(sound[: seconds * 16000], 16000, rate_hz)
        ours = best_time(
            lambda s=samples, r=rate_hz: frame_features([s], r, Audio(), [Mfcc(2)]), 20
        )
        theirs = best_time(lambda s=samples, r=rate_hz: plain_script.mfcc(s, r), 20)
        name = f"MFCC with differences, {seconds} s at {rate_hz // 1000} kHz"
        yield Result(name, 1000 * ours, "ms", "2x", "librosa", 1000 * theirs)


def whole_processes():
    with tempfile.TemporaryDirectory() as folder:
        model, script = f"{folder}/model", (sys.executable, plain_script.__file__)
        folds = [f"--where=fold={fold}" for fold in range(1, 5)]
        ours = command_time("train", MANIFEST, *folds, "--recipe", RECIPE, "-o", model)
        ours += command_time("identify", model, MANIFEST, "--where=fold=5")
        theirs = command_time("train", MANIFEST, model, program=script)
        theirs += command_time("identify", MANIFEST, model, program=script)
    yield Result(
        "Train on 256 and identify 64, as processes", ours, "s", "3x", "plain script", theirs
    )
    yield Result("workbench --help", command_time("--help"), "s", "0.3 s")


def run():
    result = workbench.evaluate(MANIFEST, RECIPE, unknown=DATA / "other-sounds")
    yield Result("knocks, five folds: right", 100 * result.accuracy, "%", "71%")
    yield Result("knocks, five folds: EER", 100 * result.eer, "%")
    yield Result("other-sounds against knocks: AUC", result.unknown_auc, "")
    with threadpool_limits(1):  # for both sides, as each of our jobs' threads has one
        yield from em()
        yield from mfcc()
    yield from whole_processes()
