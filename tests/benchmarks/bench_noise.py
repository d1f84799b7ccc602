"""Naming all 320 knocks in three backgrounds, with models that were trained on clean clips.

Each fold's clips are cut and mixed as the drive files were, at +6 and 0 dB in one drive, with
unrelated sounds among them, and scanned with a model of the other four folds. An event that the
scan misses counts as unnamed. No setting was chosen on the classes and the background ASIDE.
The recipe `pretrained` is measured too if its weights are here.
"""

import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
import soxr

from tests.benchmarks import mixes
from tests.benchmarks.mixes import EVENT_S, RATE, SPACING_S
from tests.benchmarks.timing import DATA, Result, watched_command
from workbench.api.data import gather
from workbench.api.recognition import save_model, train
from workbench.audio.wav_out import write_wav
from workbench.core.clip import Clip
from workbench.core.progress import Progress
from workbench.engine.methods.weights import USUAL_ENCODER, is_fetched
from workbench.engine.scan.job import find_events

ASIDE = {"clock_tick", "hand_saw", "run-up"}
TARGETS = {6: "85", 0: "75"}


def backgrounds():
    yield "cabin", soundfile.read(DATA / "drive/background.flac")[0]
    yield "synthetic engine", mixes.synthetic("engine", RATE, np.random.default_rng(0))[0]
    samples, rate = soundfile.read(next((DATA / "runup").glob("*.wav")))
    yield "run-up", soxr.resample(samples[:, 0], rate, RATE)


def drive(noise, sounds, seed):
    """The noise, played to and fro, with each (label, dB, samples), and their starts in order."""
    rng = np.random.default_rng(seed)
    count = round((len(sounds) + 1) * SPACING_S * RATE)
    track, power = (
        np.resize(np.r_[x, x[::-1]], count) for x in (noise, mixes.a_power(noise, RATE))
    )
    starts_s = 1.5 + SPACING_S * rng.permutation(len(sounds)) + rng.uniform(0, 0.6, len(sounds))
    for start, (_, snr_db, sound) in zip((starts_s * RATE).astype(int), sounds, strict=True):
        span = slice(start, start + len(sound))
        track[span] += sound * np.sqrt(power[span].mean()) * 10 ** (snr_db / 20)
    return 0.9 * track / np.abs(track).max(), starts_s


def matched(events, starts_s):
    """For each start, the most prominent event that finds it or None, and then the other events."""
    found, others = [None] * len(starts_s), []
    for event in sorted(events, key=lambda each: each.prominence_db):
        hits = (event.end_s >= starts_s) & (event.start_s <= starts_s + EVENT_S + 0.25)
        if hits.any():
            found[hits.argmax()] = event
        else:
            others.append(event)
    return found, others


def folds(recipe, without=()):
    """Each fold's model, and the sounds that it has not heard."""
    manifest, unrelated = DATA / "knocks/manifest.csv", sorted(DATA.glob("other-sounds/*.flac"))
    for fold in range(1, 6):
        kept = [clip for clip in gather(manifest) if clip.label not in without]
        paths = {clip.path for clip in gather(manifest, where=[f"fold={fold}"])}
        own = [(clip.label, mixes.event(clip.path)) for clip in kept if clip.path in paths]
        sounds = [(label, snr_db, sound) for label, sound in own for snr_db in TARGETS]
        sounds += [(None, 6, mixes.event(path)) for path in unrelated[fold - 1 :: 5]]
        yield train([clip for clip in kept if clip.path not in paths], recipe), sounds


def naming(folder, recipe):
    path, noises = folder / "drive.wav", list(backgrounds())
    answers, strays, warnings = defaultdict(list), [], []
    for seed, (model, sounds) in enumerate(folds(recipe)):
        for name, noise in noises:
            samples, starts_s = drive(noise, sounds, seed)
            soundfile.write(path, samples, RATE, "FLOAT")
            scan = find_events(Clip(path), model, progress=Progress(warn=warnings.append))
            found, others = matched(scan.events, starts_s)
            strays += others
            for (label, snr_db, _), event in zip(sounds, found, strict=True):
                groups = ["all", name] + ["classes aside"] * (label in ASIDE)
                groups += ["classes and background aside"] * ({label, name} <= ASIDE)
                for group in groups if label else ["unrelated"]:
                    answers[group, snr_db].append((label, event))
    return answers, strays, warnings


def figures(answers, strays, warnings):
    yield Result("drives with a warning, all false", len(warnings), "of 15")
    unrelated = [event for _, event in answers.pop(("unrelated", 6)) if event]
    for (group, snr_db), own in sorted(answers.items(), key=lambda pair: "aside" not in pair[0][0]):
        right = np.mean([bool(event) and event.label == label for label, event in own])
        named = np.mean([bool(event and event.label) for _, event in own])
        name = f"{group}, {snr_db:+} dB, {len(own)} events"
        yield Result(f"{name}: found", 100 * np.mean([bool(event) for _, event in own]), "%")
        yield Result(f"{name}: named rightly", 100 * right, "%", TARGETS[snr_db])
        yield Result(f"{name}: named wrongly", 100 * (named - right), "%", "10 or less")
    for snr_db in TARGETS:
        own = [
            (e.probability, e.best == label) for label, e in answers["all", snr_db] if e and e.best
        ]
        stated, right = 100 * np.mean(own, axis=0)
        yield Result(f"{snr_db:+} dB: closest class right", right, "%")
        yield Result(f"{snr_db:+} dB: its mean probability", stated, "%")
    for name, events in (("unrelated sounds", unrelated), ("the backgrounds' own events", strays)):
        yield Result(f"{name} named", sum(bool(e.label) for e in events), f"of {len(events)}")


def hour(folder):
    """An hour of synthetic road noise at 48 kHz with 500 events, in a process of its own."""
    model, path = folder / "knocks.nwm", folder / "hour.wav"
    save_model(train(DATA / "knocks/manifest.csv"), model)
    paths = sorted(DATA.glob("knocks/*/*.flac"))[::16]
    sounds = [("", 6, mixes.event(each)) for each in paths] + [("", 0, np.zeros(1))] * 36
    noise = mixes.synthetic("road", RATE, np.random.default_rng(0))[0]
    part = soxr.resample(np.resize(drive(noise, sounds, 0)[0], 144 * RATE), RATE, 48_000)
    write_wav(path, [part[:, None]] * 25, 48_000, 16)
    events, seconds, cpu_s, megabytes = watched_command("scan", path, "--model", model)
    yield Result(f"an hour with {len(events)} events: speed", 3600 / seconds, "x", "200")
    yield Result("the same by CPU time", 3600 / cpu_s, "x")
    yield Result("memory", megabytes, "MB")


def run():
    if DATA.exists():
        with tempfile.TemporaryDirectory() as folder:
            for recipe in ("default", "pretrained")[: 1 + is_fetched(USUAL_ENCODER)]:
                for each in figures(*naming(Path(folder), recipe)):
                    yield replace(each, name=f"{recipe}, {each.name}")
            yield from hour(Path(folder))
