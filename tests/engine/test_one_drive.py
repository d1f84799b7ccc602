"""One labelled recording is split by time, and training points out wrong labels."""

from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter

import workbench
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.engine.evaluate.job import make_plan
from workbench.engine.methods.gmm import Gmm
from workbench.engine.recognition.by_time import Regions
from workbench.engine.recognition.review import has_review, review
from workbench.engine.recognition.stored import checked
from workbench.plots.review import review_views

RATE = 8000
RECIPE = workbench.load_recipe("squeak-rattle-gmm").changed({"model.components": 2})
POLES = {"boom": 0.8, "hiss": -0.8, "rush": 0.0}


def drive(path, seed=0, length_s=0.3):
    """Thirty synthetic sounds of half a second, and a region at the start of each."""
    rng, labels = np.random.default_rng(seed), [*POLES] * 10
    sounds = [lfilter([0.05], [1, -POLES[each]], rng.normal(size=RATE // 2)) for each in labels]
    soundfile.write(path, np.concatenate(sounds), RATE)
    return [
        Clip(path, label=label, start_s=at / 2, end_s=at / 2 + length_s)
        for at, label in enumerate(labels)
    ]


def touch(one, other):
    return one.path == other.path and one.start_s <= other.end_s and other.start_s <= one.end_s


@pytest.mark.parametrize("group", ["", "drive 1"])
def test_one_drive_is_tested_in_stretches_of_time_and_says_so(tmp_path, group):
    clips = [replace(clip, group=group) for clip in drive(tmp_path / "a.wav")]
    rounds = make_plan(clips[::-1], RECIPE).rounds
    assert [np.flatnonzero(tested[::-1]).tolist() for _, tested in rounds] == [
        list(range(first, first + 6)) for first in range(0, 30, 6)
    ]
    result = workbench.evaluate(clips, RECIPE)
    assert (result.protocol, result.accuracy) == ("5 folds by time within a recording", 1)
    for notes in result.notes, workbench.train(clips, RECIPE).notes:
        assert len(notes) == 1 and "cannot show how the model does on another drive" in notes[0]


def test_no_fit_holds_a_region_that_touches_one_it_scores(tmp_path, monkeypatch):
    clips, fit, score, pairs = drive(tmp_path / "a.wav", 0, 0.5)[:-1], Gmm.fit, Gmm.score, []

    def fitting(self, data, progress):
        return fit(self, data, progress) | {"seen": np.array([e.clip for e in data.examples])}

    def scoring(self, arrays, examples, progress):
        pairs.extend(product(arrays["seen"], (each.clip for each in examples)))
        return score(self, arrays, examples, progress)

    monkeypatch.setattr(Gmm, "fit", fitting)
    monkeypatch.setattr(Gmm, "score", scoring)
    assert len(workbench.evaluate(clips, RECIPE).clips) == 29
    assert len(pairs) > 2000 and not any(touch(*pair) for pair in pairs)


def test_touching_is_that_of_comparing_every_pair(tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(20):
        starts_s, tested = rng.integers(0, 200, 40).tolist(), rng.random(40) < 0.3
        clips = [
            Clip(tmp_path / str(at % 2), label=str(at % 4), start_s=s, end_s=s + rng.integers(1, 9))
            for at, s in enumerate(starts_s)
        ]
        found = Regions([SimpleNamespace(clip=clip) for clip in clips]).touching(tested)
        scored = [clips[row] for row in np.flatnonzero(tested)]
        assert found.tolist() == [any(touch(clip, other) for other in scored) for clip in clips]


def test_two_drives_are_still_tested_on_each_other(tmp_path):
    plan = make_plan(drive(tmp_path / "a.wav") + drive(tmp_path / "b.wav", 1), RECIPE)
    assert plan.protocol == "2 folds by take"
    assert all(len(set(tested[:30])) == len(set(tested[30:])) == 1 for _, tested in plan.rounds)


def test_one_region_a_class_has_nothing_to_hold_out(tmp_path):
    clips = drive(tmp_path / "a.wav")[:3]
    with pytest.raises(InputError, match="single take"):
        workbench.evaluate(clips, RECIPE)
    assert not has_review(workbench.train(clips, RECIPE))


@pytest.mark.parametrize("recipe", [RECIPE, "default"])
def test_planted_wrong_labels_head_the_list_of_a_saved_model(tmp_path, recipe):
    clips = drive(tmp_path / "a.wav")
    clips[3], clips[22] = replace(clips[3], label="hiss"), replace(clips[22], label="rush")
    workbench.save_model(workbench.train(clips, recipe), tmp_path / "a.nwm")
    model = workbench.load_model(tmp_path / "a.nwm")
    assert np.flatnonzero(review(model).doubtful).tolist() == [3, 22]
    table = review_views(model)[1]
    assert {row[1:3] for row in table.rows[:2]} == {("hiss", "boom"), ("rush", "hiss")}
    assert {(c.path, c.start_s) for c in table.clips[:2]} == {(clips[0].path, s) for s in (1.5, 11)}
    with pytest.raises(InputError, match="held_out_best"):
        checked(replace(model, arrays=model.arrays | {"held_out_best": np.full(30, 3)}))
