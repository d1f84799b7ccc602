import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

import workbench
from tests.shared import shared
from tests.synthetic import band_noise, write_bad_files, write_classes
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.engine.evaluate.job import make_plan
from workbench.engine.recognition.score_track import score_over_time
from workbench.engine.recognition.splits import deal_folds

SMALL = workbench.load_recipe("squeak-rattle-gmm").changed({"model.components": 2})


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("takes"))


@pytest.fixture(scope="module", params=["squeak-rattle-gmm", "default"])
def model(request, takes):
    return workbench.train(takes, SMALL if request.param == SMALL.name else request.param)


def test_the_papers_recipe_on_real_knocks():
    assert workbench.evaluate(shared("data/knocks/manifest.csv"), SMALL.name).accuracy >= 0.71


def test_new_takes_are_named_and_a_strange_sound_is_unknown(model, tmp_path):
    results = workbench.identify(model, write_classes(tmp_path, takes=2, first_seed=50))
    assert [each.best for each in results] == [each.clip.label for each in results]
    beeps = np.sin(2 * np.pi * 6500 * np.arange(16000) / 16000) * (np.arange(16000) % 4000 < 900)
    soundfile.write(tmp_path / "beeps.wav", beeps / 2 + band_noise(600, 0, 1) / 100, 16000)
    [strange] = workbench.identify(model, tmp_path / "beeps.wav")
    assert strange.label is None
    assert strange.familiarity < min(each.familiarity for each in results)


def test_rate_and_channel_layout_do_not_change_the_answer(model, tmp_path):
    samples = soxr.resample(band_noise(1800, 60), 16000, 44100)
    soundfile.write(tmp_path / "wide.wav", np.column_stack([0.9 * samples, -samples]), 44100)
    soundfile.write(tmp_path / "narrow.wav", soxr.resample(samples, 44100, 8000), 8000)
    wide, narrow = workbench.identify(model, [tmp_path / "wide.wav", tmp_path / "narrow.wav"])
    assert (wide.best, wide.channel) == ("rattle", "Channel 2")
    assert "audio.rate_hz=8000" in narrow.error


def test_each_bad_file_gets_its_own_message_and_the_batch_goes_on(model, takes, tmp_path):
    bad = write_bad_files(tmp_path)
    *failed, good = workbench.identify(model, [*bad, takes / "knock/0.wav"])
    assert good.label == "knock"
    for result, (path, word) in zip(failed, bad.items(), strict=True):
        assert path.name in result.error
        assert word in result.error


def test_training_goes_on_past_bad_files_and_keeps_their_paths_out_of_the_model(takes, tmp_path):
    warnings = []
    bad = [workbench.Clip(path, label="knock") for path in write_bad_files(tmp_path)]
    bad.append(workbench.Clip(tmp_path / "rig: 2.wav", label="knock"))
    trained = workbench.train([takes, *bad], SMALL, progress=Progress(warn=warnings.append))
    assert len(warnings) == len(bad)
    assert (trained.id, trained.notes) == (workbench.train(takes, SMALL).id, ())


def test_a_threshold_decides_verification(model, takes):
    take = takes / "knock/0.wav"
    [before] = workbench.verify(model, "KNOCK", take)
    stricter = workbench.with_threshold(model, before.score + 0.01, "knock")
    assert before.accepted
    assert not workbench.verify(stricter, "knock", take)[0].accepted
    assert workbench.identify(stricter, take)[0].label is None
    assert not workbench.verify(model, "squeak", take)[0].accepted


@pytest.mark.parametrize("recipe", [SMALL, "default"])
def test_one_take_of_one_class_trains_and_says_what_it_lacks(takes, recipe):
    trained = workbench.train(workbench.Clip(takes / "knock/0.wav", label="knock"), recipe)
    assert "one class" in trained.notes[0]
    assert any("Only one take of 'knock'" in note for note in trained.notes)
    own, other = workbench.identify(trained, [takes / "knock/0.wav", takes / "squeak/0.wav"])
    assert (own.label, other.label) == ("knock", None)


def test_thresholds_pass_about_the_promised_share_of_new_takes(tmp_path):
    recipe = SMALL.with_false_reject(0.2)
    trained = workbench.train(write_classes(tmp_path / "a", 60, 0, ["knock"], seconds=0.3), recipe)
    new = write_classes(tmp_path / "b", 100, 100, ["knock"], seconds=0.3)
    assert 0.7 < np.mean([r.accepted for r in workbench.verify(trained, "knock", new)]) < 0.92


def test_mixed_rates_share_one_band_and_a_telling_rate_is_pointed_out(tmp_path):
    write_classes(tmp_path, classes=["knock"], rate_hz=48000)
    trained = workbench.train(write_classes(tmp_path, classes=["rattle"]), SMALL)
    assert trained.rate_hz == 16000
    assert "rate goes with the label" in trained.notes[0]


def test_a_calibrated_model_follows_pascals_not_stored_samples(takes, tmp_path):
    trained = workbench.train([replace(c, pa_per_fs=2.0) for c in workbench.gather(takes)], SMALL)
    samples, rate_hz = soundfile.read(takes / "knock/0.wav")
    soundfile.write(tmp_path / "quiet.wav", samples / 10, rate_hz, "FLOAT")
    clips = [
        (takes / "knock/0.wav", 2.0),
        (tmp_path / "quiet.wav", 20.0),
        (tmp_path / "quiet.wav", None),
    ]
    loud, quiet, raw = workbench.identify(
        trained, [workbench.Clip(p, pa_per_fs=c) for p, c in clips]
    )
    assert quiet.scores == pytest.approx(loud.scores, rel=1e-3)
    assert "Calibrate it" in raw.error


def test_groups_copies_and_parts_of_a_file_stay_on_one_side(takes, tmp_path):
    folder = shutil.copytree(takes, tmp_path / "takes")
    soundfile.write(
        folder / "knock/copy.flac", soundfile.read(folder / "knock/0.wav", dtype="int16")[0], 16000
    )
    clips = [
        replace(c, group="rig") if c.path.stem in "12" else c for c in workbench.gather(folder)
    ]
    clips.append(replace(clips[-1], start_s=0.4))
    plan = make_plan(clips, SMALL)
    rounds = {
        e.clip: i for i, (_, t) in enumerate(plan.rounds) for e in np.array(plan.data.examples)[t]
    }
    assert len({rounds[c] for c in clips if c.group}) == 1
    assert (
        len({rounds[c] for c in clips if c.label == "knock" and c.path.stem in ("0", "copy")}) == 1
    )
    assert rounds[clips[-1]] == rounds[clips[-2]]


def test_testing_on_the_training_data_is_refused(takes):
    with pytest.raises(InputError, match="Test on other takes"):
        workbench.evaluate(takes, SMALL, test=takes)


def test_one_take_a_class_cannot_be_evaluated(tmp_path):
    with pytest.raises(InputError, match="Add a second take"):
        workbench.evaluate(write_classes(tmp_path, takes=1), SMALL)


def test_evaluation_scores_are_those_that_identify_gives(takes, tmp_path):
    new = write_classes(tmp_path, takes=2, first_seed=20)
    named = workbench.identify(workbench.train(takes, SMALL), new)
    result = workbench.evaluate(takes, SMALL, test=new)
    np.testing.assert_allclose(result.scores, [list(each.scores.values()) for each in named])
    assert result.confusion.tolist() == (2 * np.eye(3)).tolist()


@given(st.integers(0, 999), st.integers(2, 6))
def test_folds_keep_takes_whole_and_classes_even(seed, count):
    takes = np.random.default_rng(seed).permutation(np.repeat(np.arange(36), 2))
    folds = deal_folds(takes % 3, takes, count, seed)
    assert len(set(zip(takes, folds, strict=True))) == 36
    assert all(np.ptp(np.bincount(folds[takes % 3 == c], minlength=count)) <= 2 for c in range(3))


def test_scores_over_time_follow_the_sound(model, tmp_path):
    parts = [band_noise(600, 70, 1), np.zeros(16000), band_noise(4200, 70, 1)]
    soundfile.write(tmp_path / "both.wav", np.concatenate(parts), 16000)
    track = score_over_time(model, workbench.Clip(tmp_path / "both.wav"), 0.5, 0.25)
    assert [track.classes[row.argmax()] for row in track.scores[[0, -1]]] == ["knock", "squeak"]
    assert np.isnan(track.scores[5]).all()
