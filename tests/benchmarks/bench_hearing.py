"""Naming a sound beside a louder microphone, on the mixed scenes of `scenes.py`.

The last fold of each data set is tested, and played no part in choosing any setting.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from tests.benchmarks.scenes import RATE, SCENES, cabin, machine, mixed, steady
from tests.benchmarks.timing import DATA, Result
from workbench.api.data import gather
from workbench.api.recognition import identify, load_recipe, train
from workbench.core.clip import Clip
from workbench.engine.clips.sound import load_sound


def on_loudest(takes):
    return [replace(take, channel=load_sound(take).channel.name) for take in takes]


def rate(model, takes):
    return 100 * np.mean([each.best == each.clip.label for each in identify(model, takes)])


def compared(name, model, takes, nearest):
    loudest = rate(model, on_loudest(takes))
    yield Result(name, rate(model, takes), "%", "", "the loudest channel", loudest)
    yield Result(f"{name}, told the nearest microphone", rate(model, nearest), "%")


def backgrounds(folder):
    """Takes of cabin noise and machines, as a class whose name does not say that it is good."""
    random = np.random.default_rng(5)
    for index in range(24):
        noise = (machine if index % 3 else cabin)(random, 0)
        soundfile.write(folder / f"{index}.wav", 0.05 * noise, RATE)
        yield Clip(folder / f"{index}.wav", label="running")


def trials(folder, name, last_fold, scenes, trained_in):
    clips = gather(DATA / name / "manifest.csv")
    learned = [clip for clip in clips if clip.fold != last_fold]
    tested = [clip for clip in clips if clip.fold == last_fold]
    recipe = load_recipe("default").changed({"audio.rate_hz": RATE})
    model = train(learned, recipe)
    made = {key: mixed(tested, scene, folder / name / key) for key, scene in scenes.items()}
    for key, takes in made.items():
        yield from compared(f"{name}, {key}", model, *takes)
    if name == "knocks":
        model = train([*learned, *backgrounds(folder)], recipe)
        yield from compared(f"{name}, {trained_in} that is a class", model, *made[trained_in])
    takes, _ = mixed(learned, scenes[trained_in], folder / name / "training", held_out=False)
    tests, _ = made[trained_in]
    ours, loudest = train(takes, recipe), train(on_loudest(takes), recipe)
    rival = "the loudest channel", rate(loudest, on_loudest(tests))
    yield Result(f"{name}, trained beside {trained_in}", rate(ours, tests), "%", "", *rival)


def run():
    with tempfile.TemporaryDirectory() as name:
        yield from trials(Path(name), "knocks", "5", SCENES, "a machine")
        scenes = {"cabin noise": steady(cabin), "a machine": steady(machine)}
        yield from trials(Path(name), "cars", "3", scenes, "a machine")
