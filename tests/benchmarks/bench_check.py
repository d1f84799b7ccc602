"""The good-only recipe on real gears, cars and cabin noise, and the time to check a shift."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from tests.benchmarks.timing import DATA, Result, watched_command
from tests.parts import part, save
from tests.rig import with_tacho
from workbench.api.check import check, strays
from workbench.api.data import gather
from workbench.api.recognition import save_model, train
from workbench.audio.labels import read_labels
from workbench.core.clip import Clip
from workbench.core.progress import SILENT
from workbench.engine.demo.synthesis import shaped_noise
from workbench.models.det import Det, area_under_roc

SHIFT = 2000
GEAR_RMS = 0.0135


def share(verdicts, *outcomes):
    return 100 * np.mean([each.verdict in outcomes for each in verdicts])


def altered(clips, folder, change):
    """Copies of the clips, with `change(samples, rate)` applied."""
    copies = []
    for index, clip in enumerate(clips):
        samples, rate = soundfile.read(clip.path)
        path = save(folder / f"{index}.wav", change(samples, rate), rate, "FLOAT").path
        copies.append(replace(clip, path=path))
    return copies


def with_click(samples, rate):
    """A 2 ms burst, no higher than the take's own peak."""
    burst = np.random.default_rng(0).uniform(-1, 1, rate // 500)
    samples[len(samples) // 3 :][: len(burst)] += np.abs(samples).max() * burst
    return samples


def with_drop(samples, rate):
    """40 dB less for 0.2 s."""
    samples[len(samples) // 3 :][: rate // 5] *= 0.01
    return samples


def gears(folder):
    clips = gather(DATA / "gears/manifest.csv")
    equalised = altered(clips, folder / "equal", lambda samples, _: 0.02 * samples / samples.std())
    for name, takes in (("gears, equal levels", equalised), ("gears", clips)):
        model = train(takes, "good-only", where={"fold": 1})
        verdicts = check(model, takes, where={"fold": 2}).verdicts
        bad = np.array([each.clip.label == "bad" for each in verdicts])
        auc = area_under_roc(Det.of(np.array([each.deviation for each in verdicts]), bad))
        yield Result(f"{name}: AUC", auc, "", "0.99")
        yield Result(f"{name}: good parts pass", share(np.array(verdicts)[~bad], "PASS"), "%", "90")
        yield Result(f"{name}: bad parts fail", share(np.array(verdicts)[bad], "FAIL"), "%")
    good = [clip for clip in clips if (clip.label, clip.fold) == ("good", "2")]
    changes = {"a click": with_click, "a drop": with_drop, "10 dB more": lambda x, _: x * 10**0.5}
    for name, change in changes.items():
        verdicts = check(model, altered(good, folder / name, change)).verdicts
        yield Result(f"gears: good parts with {name} fail", share(verdicts, "FAIL"), "%", "100")


def louder_microphone(samples, rate, seed):
    """Synthetic: a noise of the room, 12 dB above the part, which it hears only faintly."""
    noise = shaped_noise(np.random.default_rng(seed), len(samples), rate, lambda f: (1 + f) ** -0.5)
    return np.column_stack([samples, 4 * GEAR_RMS * noise / noise.std() + 0.1 * samples])


RIGS = {
    "one microphone": lambda samples, rate, seed: samples,
    "a tacho": lambda samples, rate, seed: with_tacho(samples, rate, seed=seed),
    "a louder microphone": louder_microphone,
    "a louder microphone and a tacho": lambda x, rate, seed: with_tacho(
        louder_microphone(x, rate, seed), rate
    ),
}


class Trial(NamedTuple):
    name: str
    faulty_pass: float
    good_pass: float
    named: int  # of the faulty takes in training
    wrongly_named: int


def rig_trials(folder, rigs, stray_counts, every=1):
    """Train on the good gears of fold 1 and some faulty ones. Check `every` nth of the rest."""
    clips = gather(DATA / "gears/manifest.csv")
    clips = [c for n, c in enumerate(clips) if c.fold == "1" or n % every == 0]
    for rig in rigs:
        seeds = iter(range(len(clips)))
        takes = altered(clips, folder / rig, lambda x, rate: RIGS[rig](x, rate, next(seeds)))  # noqa: B023
        faulty = [each for each in takes if each.label == "bad"]
        for count in stray_counts:
            odd = [faulty[n] for n in np.random.default_rng(count).permutation(len(faulty))[:count]]
            given = [c for c in takes if c.fold == "1"] + [replace(c, label="good") for c in odd]
            model = train(given, "good-only", progress=SILENT.muted())
            found = check(model, [c for c in takes if c.fold == "2" and c not in odd]).verdicts
            bad, good = ([v for v in found if v.clip.label == name] for name in ("bad", "good"))
            named = [clip.path in {c.path for c in odd} for clip in strays(model)]
            passing = share(bad, "PASS"), share(good, "PASS")
            yield Trial(f"gears, {rig}, {count} strays", *passing, sum(named), named.count(False))


def rigs(folder):
    for trial in rig_trials(folder, RIGS, range(5)):
        yield Result(f"{trial.name}: faulty parts pass", trial.faulty_pass, "%", "2")
        yield Result(f"{trial.name}: good parts pass", trial.good_pass, "%", "85")
        yield Result(f"{trial.name}: strays named", trial.named, "")
        yield Result(f"{trial.name}: good takes named", trial.wrongly_named, "")


def drive():
    """Pieces of 2 s, from each half of the background in turn, tested on the other half."""
    events, clean, held = read_labels(DATA / "drive/snr0.txt"), [], []
    halves = [[start_s + 2.0 * n for n in range(14)] for start_s in (0, 29)]

    def pieces(name, starts_s):
        return [Clip(DATA / f"drive/{name}.flac", start_s=s, end_s=s + 2) for s in starts_s]

    for learned, tested in (halves, halves[::-1]):
        model = train(pieces("background", learned), "good-only")
        holding = [s for s in tested if any(s <= e.start_s and e.end_s <= s + 2 for e in events)]
        clean += check(model, pieces("background", tested)).verdicts
        held += check(model, pieces("snr0", holding)).verdicts
    yield Result(f"drive: {len(clean)} clean pieces pass", share(clean, "PASS"), "%", "85")
    stopped = 100 - share(held, "PASS")
    yield Result(f"drive: {len(held)} pieces with a 0 dB event do not", stopped, "%", "90")


def cars():
    """Train on the sound cars of one state in two folds. Check all its cars in the third."""
    clips = gather(DATA / "cars/manifest.csv")
    for state in ("startup", "idle", "braking"):
        own, areas, sound, faulty = [c for c in clips if c.condition == state], [], [], []
        for fold in "123":
            good = [c for c in own if c.fold != fold and c.label.startswith("normal")]
            model = train(good, "good-only", progress=SILENT.muted())
            verdicts = check(model, [c for c in own if c.fold == fold]).verdicts
            judged = np.array([each for each in verdicts if each.verdict != "INVALID"])
            bad = np.array([not each.clip.label.startswith("normal") for each in judged])
            areas.append(area_under_roc(Det.of(np.array([each.deviation for each in judged]), bad)))
            sound += [*judged[~bad]]
            faulty += [*judged[bad]]
        yield Result(f"cars, {state}: AUC", np.mean(areas), "")
        yield Result(f"cars, {state}: {len(sound)} sound ones pass", share(sound, "PASS"), "%")
        yield Result(f"cars, {state}: {len(faulty)} faulty ones pass", share(faulty, "PASS"), "%")


def shift(folder):
    """A hundred different synthetic takes under 2,000 names, so that they fit on any disk."""
    takes = [save(folder / f"good/{n}.wav", part(n, 5, 48000), 48000) for n in range(150)]
    save_model(train(takes[:50], "good-only"), folder / "good.nwm")
    (folder / "shift").mkdir()
    for number in range(SHIFT):
        os.link(takes[50 + number % 100].path, folder / f"shift/{number}.wav")
    rows, seconds, cpu_s, megabytes = watched_command(
        "check", folder / "good.nwm", folder / "shift"
    )
    assert len(rows) == SHIFT and all(row["deviation"] for row in rows)
    yield Result("2,000 takes of 5 s at 48 kHz, whole process", seconds, "s", "30")
    yield Result("The same: CPU time", cpu_s)
    yield Result("The same: memory", megabytes, "MB")


def run():
    with tempfile.TemporaryDirectory() as folder:
        if DATA.exists():
            yield from gears(Path(folder))
            yield from rigs(Path(folder))
            yield from drive()
            yield from cars()
        yield from shift(Path(folder))
