"""Copies, and cuts of one source, stay on one side of a split when no group is given."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter, resample_poly

from workbench.core.clip import Clip
from workbench.dsp.landmarks import Landmarks, same_recordings
from workbench.engine.evaluate.job import evaluate, make_plan
from workbench.engine.evaluate.result import Evaluation
from workbench.engine.evaluate.trials import Trials
from workbench.engine.recognition.recipe import load_recipe
from workbench.engine.recognition.sources import deal_runs
from workbench.engine.recognition.train import load_training_set

RATE = 16000
RECIPE = load_recipe("vehicle-kld")


def noise(rng, source):
    """A second of noise with the colour of one source."""
    sound = lfilter(np.random.default_rng(source).normal(size=24), 1, rng.normal(size=RATE))
    return 0.1 * sound / sound.std()


def saved(path, sound, label, rate=RATE):
    soundfile.write(path, sound, rate)
    return Clip(path, label=str(label))


def marks(sound):
    found = Landmarks(RATE)
    found.add(sound)
    return found.result()


@pytest.mark.parametrize("kind", ["mp3", "trimmed", "resampled"])
def test_a_copy_is_one_take_with_its_original(tmp_path, kind):
    rng, clips = np.random.default_rng(0), []
    for index in range(16):
        sound, name = noise(rng, index), f"{rng.integers(10**9)}"
        suffix, copy, rate = {
            "mp3": ("mp3", sound, RATE),
            "trimmed": ("wav", 0.5 * sound[rng.integers(4000) : -1000], RATE),
            "resampled": ("flac", resample_poly(sound, 441, 320), 22050),
        }[kind]
        clips.append(saved(tmp_path / f"{index}.wav", sound, index % 4))
        clips.append(saved(tmp_path / f"{name}.{suffix}", copy, index % 4, rate))
    # With a group for every file, nothing is joined by likeness.
    clips = [replace(clip, group=clip.path.name) for clip in clips]
    takes = load_training_set(clips, RECIPE).takes
    assert takes[::2].tolist() == takes[1::2].tolist()
    assert len(set(takes)) == 16


def test_takes_of_a_steady_source_are_no_copies():
    rng, times_s = np.random.default_rng(0), np.arange(RATE) / RATE
    hum = sum(np.sin(2 * np.pi * 110 * order * times_s) / order for order in range(1, 20))
    takes = [marks(hum + 0.05 * rng.normal(size=RATE)) for _ in range(60)]
    assert not list(same_recordings(takes))
    assert list(same_recordings([*takes, takes[7]])) == [(7, 60)]
    assert not list(same_recordings([marks(np.zeros(RATE)), marks(np.ones(9))] * 2))


def test_a_background_under_every_take_does_not_make_them_one(tmp_path):
    rng, times_s = np.random.default_rng(0), np.arange(RATE) / RATE
    background = noise(rng, 0)
    tones = [0.1 * np.sin(2 * np.pi * (2000 + 150 * index) * times_s) for index in range(10)]
    clips = [saved(tmp_path / f"{i}.wav", background + t, i // 5) for i, t in enumerate(tones)]
    assert len(set(load_training_set(clips, RECIPE).takes)) == 10


@pytest.fixture(scope="module")
def cuts(tmp_path_factory):
    """Four cuts of each of 24 sources, with meaningless labels and shuffled names."""
    folder, rng = tmp_path_factory.mktemp("cuts"), np.random.default_rng(0)
    return [
        saved(folder / f"{name}.wav", noise(rng, index // 4), index // 32)
        for index, name in enumerate(rng.permutation(96))
    ]


def test_cuts_of_one_source_stay_together_and_the_result_says_so(cuts):
    result = evaluate(cuts, RECIPE)
    assert len({(index // 4, take) for index, take in enumerate(result.takes)}) == 24
    assert result.accuracy_interval[0] < 1 / 3 and result.accuracy < 0.55
    assert result.protocol == "5 folds by likeness and name order"


def test_the_user_s_own_split_stands(cuts):
    folded = [replace(clip, fold=str(index % 2)) for index, clip in enumerate(cuts)]
    for plan in make_plan(folded, RECIPE), make_plan(cuts[::2], RECIPE, test=cuts[1::2]):
        assert all(trains.sum() == tested.sum() == 48 for trains, tested in plan.rounds)
    grouped = make_plan([replace(clip, group=clip.path.name) for clip in cuts], RECIPE)
    assert (len(set(grouped.data.takes)), grouped.protocol) == (96, "5 folds by take")


def test_neighbours_in_the_order_of_names_share_a_fold(cuts):
    examples = load_training_set(cuts[:20], RECIPE).examples
    order = np.argsort([int(each.clip.path.stem) for each in examples])
    folds = deal_runs(examples, np.zeros(20, int), np.arange(20), 5, 0)[order].reshape(5, 4)
    assert (folds == folds[:, :1]).all() and len(set(folds[:, 0])) == 5


def test_the_false_alarm_interval_is_that_of_resampling_takes():
    rng = np.random.default_rng(0)
    targets = np.arange(200) % 8
    scores = rng.normal(size=(200, 1)) + 0.5 * rng.normal(size=(200, 8)) + np.eye(8)[targets]
    names, clips = tuple("abcdefgh"), (None,) * 200
    result = Evaluation({}, "", "", names, clips, targets, np.arange(200), scores, scores, targets)
    accepted = scores >= 0.5
    wrong = (~accepted & result.is_target).sum(1), (accepted & ~result.is_target).sum(1) / 7
    for interval, rates in zip(Trials.of(result).intervals(0.5), wrong, strict=True):
        resampled = np.quantile(rng.choice(rates, (4000, 200)).mean(axis=1), [0.025, 0.975])
        assert interval == pytest.approx(resampled, abs=0.006)
