"""The speaker and whisper recipes on real recordings, and the speed of their features."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import butter, fftconvolve, lfilter, resample_poly
from spafe.features.lpc import lpc
from spafe.features.rplp import plp, rplp
from spafe.utils.preprocessing import SlidingWindow

from tests.benchmarks.timing import DATA, QUIET, Result, best_time
from workbench.api import recognition, speech
from workbench.api.sound import curve_plot
from workbench.engine.clips.arrays import from_array
from workbench.engine.clips.dataset import gather, select
from workbench.engine.features.frames import frame_features
from workbench.engine.recognition.recipe import load_recipe

RATE_HZ = 8000


def mismatch(clips):
    """Train on fold 1 of one device, adapt from fold 1 of the other, and test on fold 2."""
    recipes = ("speaker", "speaker-mfcc", "speaker-lpc", "speaker-lpcc")
    split = {"where": ["fold=1"], "test_where": ["fold=2"]}
    for cell in speech.mismatch_study(clips, recipes, **split, progress=QUIET).cells:
        name, ours = f"{cell.recipe}, {cell.trained} to {cell.tested}", cell.recipe == "speaker"
        target = "at least 95" if ours and not cell.adapted else ""
        yield Result(name, 100 * cell.plain.accuracy, "%", target)
        if cell.adapted:
            target = "at least 85" if ours else ""
            yield Result(f"{name}, adapted", 100 * cell.adapted.accuracy, "%", target)


def by_condition(clips):
    """Train on fold 1 of both devices, and test on fold 2 with the device not stated."""
    tests = select(clips, {"fold": 2})
    for recipe in ("speaker-by-condition", "speaker"):
        model = recognition.train(clips, recipe, where={"fold": 1}, progress=QUIET)
        unstated = [replace(clip, condition="") for clip in tests]
        found = recognition.identify(model, unstated, progress=QUIET)
        right = [each.best == each.clip.label for each in found]
        yield Result(f"{recipe}, both devices", 100 * np.mean(right), "%")
        if recipe != "speaker":
            right = [r.condition == clip.condition for r, clip in zip(found, tests, strict=True)]
            yield Result(f"{recipe}, device recognised", 100 * np.mean(right), "%")


def strangers(clips):
    """Enrol half of the speakers, and adapt from the other half."""
    names = sorted({clip.label for clip in clips})
    right, accepted, rejected = [], [], []
    for enrolled in (names[::2], names[1::2]):
        own = [clip for clip in clips if clip.label in enrolled]
        others = [clip for clip in clips if clip.label not in enrolled]
        for trained, tested in (("direct", "phone"), ("phone", "direct")):
            taught = select(own, {"fold": 1, "condition": trained})
            model = recognition.train(taught, "speaker", progress=QUIET)
            adapted = speech.adapt(model, others, where={"fold": 1, "condition": tested})
            right += [r.best == r.clip.label for r in identify(adapted, own, tested)]
            accepted += [r.label == r.clip.label for r in identify(model, own, trained)]
            rejected += [r.label is None for r in identify(model, others, trained)]
    yield Result("speaker, adapted from strangers' speech", 100 * np.mean(right), "%")
    yield Result("speaker, enrolled takes accepted", 100 * np.mean(accepted), "%")
    yield Result("speaker, strangers called unknown", 100 * np.mean(rejected), "%")


def identify(model, clips, condition):
    where = {"fold": 2, "condition": condition}
    return recognition.identify(model, clips, where=where, progress=QUIET)


def whisper():
    clips, recipe = gather(DATA / "whisper" / "manifest.csv"), load_recipe("whisper")
    mfcc = recipe.changed({"features.mfcc": {"filters": 26, "energy": False}})
    joined = recipe.changed({"model.kind": "gmm"})
    systems = {"whisper": recipe, "whisper, one mixture": joined} | {
        f"whisper, {name} alone": replace(recipe, features={name: feature})
        for name, feature in mfcc.features.items()
    }
    systems |= {
        f"{name}, no high-pass": system.changed({"audio.highpass_hz": 0})
        for name, system in systems.items()
    }
    for name, system in systems.items():
        accuracy = recognition.evaluate(clips, system, progress=QUIET).accuracy
        yield Result(name, 100 * accuracy, "%", "at least 95" if system is recipe else "")
        yield from whisper_elsewhere(clips, name, system)


def whisper_elsewhere(clips, name, recipe):
    """Train on one speaker as recorded, and test on the other through a simulated change."""
    rng, (cabin, cabin_hz) = (
        np.random.default_rng(0),
        soundfile.read(DATA / "drive/background.flac"),
    )
    rate_hz = soundfile.info(clips[0].path).samplerate
    cabin, times_s = resample_poly(cabin, rate_hz, cabin_hz), np.arange(rate_hz // 4) / rate_hz

    def in_cabin(sound):
        noise = cabin[rng.integers(len(cabin) - len(sound)) :][: len(sound)]
        return sound + noise * sound.std() / noise.std() * 10 ** (-5 / 20)

    def in_room(sound):
        tail = rng.normal(size=len(times_s)) * np.exp(-6.9 * times_s / 0.3)
        return sound + fftconvolve(sound, tail / np.linalg.norm(tail))[: len(sound)]

    changes = {
        "telephone band": partial(lfilter, *butter(2, (300, 3400), "band", fs=rate_hz)),
        "low-pass at 1 kHz": partial(lfilter, *butter(1, 1000, fs=rate_hz)),
        "cabin noise at 5 dB": in_cabin,
        "reverberation of 0.3 s": in_room,
        # No setting was chosen on these.
        "a resonance at 700 Hz": lambda s: (
            s + 5 * lfilter(*butter(1, (600, 800), "band", fs=rate_hz), s)
        ),
        "played 10% faster": lambda sound: resample_poly(sound, 10, 11),
        "an echo after 3 ms": lambda sound: sound + 0.8 * np.roll(sound, round(0.003 * rate_hz)),
    }
    models = {
        fold: recognition.train([c for c in clips if c.fold != fold], recipe, progress=QUIET)
        for fold in sorted({clip.fold for clip in clips})
    }
    for what, change in changes.items():
        right = []
        for fold, model in models.items():
            tested = [
                from_array(change(soundfile.read(clip.path)[0]), rate_hz, label=clip.label)
                for clip in select(clips, {"fold": fold})
            ]
            found = recognition.identify(model, tested, progress=QUIET)
            right += [each.best == each.clip.label for each in found]
        yield Result(f"{name}, {what}", 100 * np.mean(right), "%")


def features(samples):
    """From samples to features, on equal frames and orders."""
    paper, coefficients = load_recipe("whisper"), load_recipe("speaker-lpc")
    audio = paper.changed({"audio.highpass_hz": 0}).audio
    frames = {"window": SlidingWindow(0.032, 0.0125, "hamming"), "nfft": 256, "nfilts": 17}
    lpc_frames = {"window": SlidingWindow(0.025, 0.01, "hamming"), "pre_emph_coeff": 0.96}
    for name, framing, feature, rival, settings in (
        ("PLP", audio, paper.features["plp"], plp, {"order": 13, **frames}),
        ("RASTA-PLP", audio, paper.features["rasta_plp"], rplp, {"order": 13, **frames}),
        ("LPC", coefficients.audio, coefficients.features["lpc"], lpc, {"order": 17, **lpc_frames}),
    ):
        ours = best_time(partial(frame_features, [samples], RATE_HZ, framing, [feature]), 10)
        theirs = best_time(partial(rival, samples, RATE_HZ, **settings), 3)
        yield Result(f"{name} of {len(samples) / RATE_HZ:g} s", ours, "s", "20x", "spafe", theirs)


def long_recording(samples):
    detector = recognition.train(DATA / "whisper" / "manifest.csv", "whisper", progress=QUIET)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.wav")
        soundfile.write(path, np.resize(samples, 600 * RATE_HZ), RATE_HZ)
        yield Result("segments of 10 min", best_time(lambda: speech.segments(detector, path), 1))
        yield Result("entropy curve of 10 min", best_time(lambda: curve_plot(path, "entropy"), 1))
        yield Result("tilt curve of 10 min", best_time(lambda: curve_plot(path, "tilt"), 1))


def run():
    clips = gather(DATA / "speakers" / "manifest.csv")
    samples = np.concatenate([soundfile.read(c.path, dtype="float32")[0] for c in clips[:30]])
    yield from mismatch(clips)
    yield from by_condition(clips)
    yield from strangers(clips)
    yield from whisper()
    yield from features(samples[: 3 * RATE_HZ])
    yield from features(samples[: 60 * RATE_HZ])
    yield from long_recording(samples)
