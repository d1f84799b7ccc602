from dataclasses import replace

import numpy as np
import pytest

from tests.rattles import fault, rumble, saved, takes
from tests.shared import shared
from workbench.api.recognition import identify, load_model, save_model, train
from workbench.core.errors import InputError
from workbench.engine.clips.dataset import gather
from workbench.engine.clips.sound import load_sound
from workbench.engine.recognition import extraction
from workbench.engine.recognition.recipe import load_recipe
from workbench.engine.recognition.train import load_training_set
from workbench.models import ensemble

KINDS = ("knock", "rattle", "squeak")


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    return takes(tmp_path_factory.mktemp("takes"), KINDS, range(5))


@pytest.fixture(scope="module")
def model(taught):
    return train(taught)


def labels(model, clips):
    return [each.label for each in identify(model, clips)]


def test_five_examples_name_new_takes_and_other_sounds_are_unknown(model, tmp_path):
    new = takes(tmp_path, KINDS, range(10, 14))
    results = identify(model, new)
    assert [each.best for each in results] == [clip.label for clip in new]
    assert sum(each.label is None for each in results) <= 2
    assert all(sum(each.probabilities.values()) == pytest.approx(1) for each in results)
    strangers = [*takes(tmp_path, ("hum", "siren"), range(2)), saved(tmp_path / "n.wav", rumble(2))]
    assert labels(model, strangers) == [None] * 5


def test_silence_position_and_gain_change_nothing(model, tmp_path):
    sound = fault("rattle", 20)
    forms = [sound, np.pad(sound, (777, 0)), np.pad(sound, (155_001, 400_000)) / 300]
    clips = [saved(tmp_path / f"{index}.wav", form) for index, form in enumerate(forms)]
    plain, *others = identify(model, clips)
    for other in others:
        assert other.scores == pytest.approx(plain.scores, abs=0.01)
        assert other.familiarity == pytest.approx(plain.familiarity, abs=0.002)


@pytest.mark.parametrize("kind", KINDS)
def test_a_fault_is_named_anywhere_in_noise_that_training_lacked(model, kind, tmp_path):
    clips = []
    for start in (1000, 20_000, 37_000):
        sound = 0.04 * rumble(3, seed=start)
        sound[start : start + 9600] += fault(kind, 30)
        clips.append(saved(tmp_path / f"{start}.wav", sound))
    assert [each.best for each in identify(model, clips)] == [kind] * 3


def test_classes_that_differ_only_above_24_khz_are_told_apart(tmp_path):
    def clips(seeds):
        for name, pitch in (("high", 10), ("higher", 14)):
            for seed in seeds:
                sound = fault("rattle", seed, 96000, 0.05, pitch)
                yield saved(tmp_path / f"{name}{seed}.wav", sound, 96000, label=name)

    new = list(clips(range(10, 13)))
    results = identify(train(list(clips(range(3)))), new)
    assert [each.best for each in results] == [clip.label for clip in new]


def test_level_tells_classes_apart_only_when_calibrated(tmp_path):
    def clips(seeds, **facts):
        return [
            saved(tmp_path / f"{name}{s}.wav", gain * fault("knock", s + skip), label=name, **facts)
            for name, gain, skip in (("faint", 0.1, 0), ("loud", 1, 100))
            for s in seeds
        ]

    sound = fault("knock", 50)
    pair = [saved(tmp_path / f"{gain}.wav", gain * sound) for gain in (0.1, 1)]
    calibrated = train(clips(range(6), pa_per_fs=10.0))
    assert labels(calibrated, [replace(clip, pa_per_fs=10.0) for clip in pair]) == ["faint", "loud"]
    faint, loud = identify(train(clips(range(6))), pair)
    assert faint.scores == pytest.approx(loud.scores, abs=0.01)


def test_one_class_accepts_its_own_kind_only(taught, tmp_path):
    model = train([clip for clip in taught if clip.label == "rattle"])
    assert labels(model, takes(tmp_path, KINDS, [10])) == [None, "rattle", None]


def test_one_long_take_a_class_is_enough_for_steady_machines(tmp_path):
    def machines(seed, seconds):
        for name, pitch in (("slow", 1), ("fast", 1.6)):
            sound = fault("hum", 0, 8000, seconds, pitch) + 0.01 * rumble(seconds, 8000, seed)
            yield saved(tmp_path / f"{name}{seed}.wav", sound, 8000, label=name)

    assert labels(train(list(machines(0, 25))), list(machines(1, 8))) == ["slow", "fast"]


def test_sounds_to_ignore_become_unknown(taught, model, tmp_path):
    (tmp_path / "near").mkdir()
    lookalikes = takes(tmp_path / "near", ["knock"], range(40, 48), pitch=1.25)
    wary = train(taught, unknown=lookalikes[:5])
    assert wary.classes == KINDS
    assert "knock" in labels(model, lookalikes[5:])
    assert labels(wary, lookalikes[5:]) == [None] * 3
    assert labels(wary, takes(tmp_path, KINDS, [10])) == list(KINDS)


def test_more_rows_than_fit_are_shared_evenly_between_classes(taught, tmp_path, monkeypatch):
    monkeypatch.setattr(ensemble, "MAX_VARIED_ROWS", 28)
    model = train(taught)
    kept = [taught[owner].label for owner in model.arrays["owners"] if owner >= 0]
    assert sorted(kept) == sorted(KINDS * 4)
    assert [each.best for each in identify(model, takes(tmp_path, KINDS, [10]))] == list(KINDS)


def test_a_saved_model_scores_the_same_unless_its_descriptor_is_another(model, taught, tmp_path):
    save_model(model, tmp_path / "model.nwm")
    assert identify(load_model(tmp_path / "model.nwm"), taught[:2]) == identify(model, taught[:2])
    save_model(replace(model, arrays=model.arrays | {"version": np.array(99)}), tmp_path / "m.nwm")
    with pytest.raises(InputError, match="Train it again"):
        identify(tmp_path / "m.nwm", taught[:1])


def test_silent_and_tiny_clips_say_so(model, tmp_path):
    sounds = {"silent": np.zeros(9000), "offset": np.full(9000, 0.1), "tiny": np.r_[0.1, -0.1]}
    results = identify(model, [saved(tmp_path / f"{n}.wav", s) for n, s in sounds.items()])
    causes = [each.error.split(": ")[1][:12] for each in results]
    assert causes == ["is silent. C", "is silent. C", "is too short"]


def test_real_knocks_from_one_fold():
    clips = gather(shared("data/knocks/manifest.csv"))
    results = identify(train(clips, where=["fold=1"]), clips, where=["fold=5"])
    assert np.mean([each.best == each.clip.label for each in results]) > 0.75


def test_a_sample_of_many_takes_is_varied_evenly_and_copies_are_still_one_take(
    taught, tmp_path, monkeypatch
):
    monkeypatch.setattr(extraction, "MOST_VARIED", 6)
    copies = [
        replace(clip, path=saved(tmp_path / f"{n}.wav", np.pad(load_sound(clip).samples, 77)).path)
        for n, clip in enumerate(taught)
    ]
    data = load_training_set([*taught, *copies], load_recipe("default"))
    varied = [each.clip.label for each in data.examples if len(each.values) > 1]
    assert sorted(varied) == sorted(2 * KINDS)
    assert data.take_counts() == [5, 5, 5]
    new = takes(tmp_path, KINDS, range(10, 12))
    assert [each.best for each in identify(train(taught), new)] == [clip.label for clip in new]
