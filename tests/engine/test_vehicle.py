"""The vehicle paper's features, scorers and enrolment."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy.fft import dct
from scipy.signal import get_window
from scipy.stats import norm

from tests.fleet import LEGS, make_fleet, make_journey
from tests.shared import shared
from workbench.api import recognition, studies
from workbench.api.data import gather
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT
from workbench.engine.demo import fleet as demo
from workbench.engine.recognition.recipe import load_recipe

SCORERS = ("euc", "corr", "lik", "kld")


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    return make_fleet(tmp_path_factory.mktemp("fleet"))


@pytest.fixture(scope="module")
def model(fleet):
    return recognition.train([c for c in fleet if "2.wav" not in c.file], "vehicle-kld")


def plain_features(clips):
    frames = np.concatenate([soundfile.read(clip.path)[0].reshape(-1, 160) for clip in clips])
    power = np.abs(np.fft.rfft(frames * get_window("hamming", 160))) ** 2
    return dct(np.log(np.maximum(power, 1e-12)), norm="ortho")[:, :9]


def plain_score(scorer, test, own, everyone):
    (m, v), (mt, vt) = ((x.mean(axis=0), x.var(axis=0)) for x in (own, test))
    if scorer == "euc":
        return -((test - m) ** 2 / v).sum(axis=1).mean()
    if scorer == "corr":
        return m @ mt / np.linalg.norm(m) / np.linalg.norm(mt)
    if scorer == "lik":
        a, b = (norm(x.mean(axis=0), x.std(axis=0)).logpdf(test) for x in (own, everyone))
        return (a - b).sum(axis=1).mean()
    return -(vt / v + v / vt + (m - mt) ** 2 * (1 / v + 1 / vt) - 2).sum() / 2


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize("scorer", SCORERS)
def test_scores_follow_the_formulas(fleet, scorer, pooled):
    changes = {"model.pool_conditions": pooled, "model.variance_floor": 1e-6}
    test, *others = fleet
    trained = recognition.train(others, load_recipe(f"vehicle-{scorer}").changed(changes))
    used = [clip for clip in others if pooled or clip.condition == test.condition]
    for name, score in recognition.identify(trained, test)[0].scores.items():
        sets = ([test], [clip for clip in used if clip.label == name], used)
        assert score == pytest.approx(plain_score(scorer, *map(plain_features, sets)), rel=1e-3)


def test_a_missing_condition_is_recognised(fleet, model):
    tests = [clip for clip in fleet if "2.wav" in clip.file]
    stated = recognition.identify(model, [replace(c, condition=c.condition.lower()) for c in tests])
    blind = recognition.identify(model, [replace(clip, condition="") for clip in tests])
    for one, other in zip(stated, blind, strict=True):
        assert one.scores == pytest.approx(other.scores)
    assert all(each.best == each.clip.label for each in blind if "ACWC" in each.clip.file)


def test_a_condition_that_the_model_lacks_is_named(fleet, model):
    with pytest.raises(InputError, match=r"no condition 'rain'. It has: ACWC, IDL, NAWO"):
        recognition.verify(model, "Car 01", fleet[2], condition="rain")
    progress, notes = SILENT.noting()
    [found] = recognition.identify(model, replace(fleet[2], condition="rain"), progress=progress)
    assert found.best == "Car 01"
    assert "no condition 'rain'" in notes[0]
    right, wrong = (
        recognition.verify(model, "Car 01", fleet[2], condition=c) for c in ("acwc", "IDL")
    )
    assert (right[0].accepted, wrong[0].accepted) == (True, False)


@pytest.mark.parametrize("takes", [1, 2])
def test_few_takes_a_condition_do_not_let_impostors_in(fleet, takes):
    trained = recognition.train([c for c in fleet if int(c.path.stem[-1]) < takes], "vehicle-kld")
    found = recognition.identify(trained, [clip for clip in fleet if "ACWC 2" in clip.file])
    assert all(set(each.accepted) <= {each.clip.label} for each in found)
    assert ("Only one take of 'Car 01' in ACWC" in " ".join(trained.notes)) == (takes == 1)


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
def test_singular_covariances_and_silence_give_finite_results(tmp_path, covariance):
    clips = []
    for pitch_hz in (500, 1000):  # every frame of these tones is the same
        for take, count in enumerate((160, 480, 8000)):
            own_hz = pitch_hz + 100 * take  # or one take may count as a copy of another
            tone = 0.1 * (take + 1) * np.sin(2 * np.pi * own_hz * np.arange(count) / 8000)
            clips.append(Clip(tmp_path / f"{pitch_hz}-{take}.wav", label=str(pitch_hz)))
            soundfile.write(clips[-1].path, np.pad(tone, 800), 8000)
    recipe = load_recipe("vehicle-kld").changed({"model.covariance": covariance})
    for outcome in studies.study_scorers(clips, recipe).outcomes:
        assert np.isfinite(outcome.evaluation.scores).all()
    assert np.isfinite(studies.study_kl(clips, recipe).distances).sum() == 6 * 5


def test_the_timeline_follows_condition_and_vehicle_past_silence(model, tmp_path):
    journey = make_journey(tmp_path)
    legs = studies.timeline(model, journey).records()
    assert [(leg["best"], leg["condition"]) for leg in legs] == [
        (f"Car {index + 1:02}", condition) for index, condition, _ in LEGS
    ]
    spans = [(leg["start_s"], leg["end_s"]) for leg in legs]
    np.testing.assert_allclose(spans, [(0, 3), (3, 7), (7, 11), (12, 15)], atol=0.26)
    assert legs[1]["path"] == ("Vehicle", "Windows closed", "A/C on", "ACWC")
    part = studies.timeline(model, replace(journey, start_s=4, end_s=6)).records()
    assert [(leg["start_s"], leg["end_s"], leg["label"]) for leg in part] == [(4, 6, "Car 01")]


def test_the_timeline_calls_a_stranger_unknown(fleet, tmp_path):
    trained = recognition.train([c for c in fleet if c.label != "Car 03"], "vehicle-kld")
    legs = studies.timeline(trained, make_journey(tmp_path)).legs
    assert {leg.label for leg in legs if leg.clip.end_s < 7.5} == {"Car 01"}
    assert {leg.label for leg in legs if leg.clip.end_s > 7.5} == {None}


@pytest.mark.parametrize("pooled", [False, True])
def test_propellers_are_within_two_points_of_the_baselines(pooled):
    result = studies.study_scorers(
        shared("data/propellers/manifest.csv"),
        load_recipe("vehicle-kld").changed({"model.pool_conditions": pooled}),
        where={"fold": 1},
        test_where={"fold": 2},
    )
    eers = [100 * each.evaluation.eer for each in result.of()]
    assert (np.subtract(eers, [12.1, 7.4, 10.3, 8.5]) < 2).all()


def test_the_demo_has_every_vehicle_in_every_condition_and_a_journey(tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "TAKES", 1)
    monkeypatch.setattr(demo, "TAKE_S", 0.5)
    demo.make(tmp_path)
    *takes, journey = gather(tmp_path / "manifest.csv")
    assert len({(clip.label, clip.condition) for clip in takes}) == 20 * 9
    assert all(studies.ConditionTree.paper().path(c.condition)[0] == "Vehicle" for c in takes)
    assert all(1e-4 < np.abs(soundfile.read(clip.path)[0]).max() < 0.9 for clip in takes)
    assert (journey.label, soundfile.info(journey.path).duration) == ("", 90)


def test_each_condition_has_its_own_threshold_until_one_is_set_by_eye(fleet, tmp_path):
    recognition.save_model(recognition.train(fleet, "vehicle-kld"), tmp_path / "fleet.nwm")
    model = recognition.load_model(tmp_path / "fleet.nwm")
    own = [clip for clip in fleet if clip.label == "Car 01"]
    results = recognition.verify(model, "Car 01", own)
    assert [each.condition for each in results] == [clip.condition for clip in own]
    assert len({each.threshold for each in results}) == 3
    for each in recognition.verify(model, "Car 01", fleet):
        assert each.accepted == (each.score >= each.threshold)
    by_eye = recognition.with_threshold(model, -7, "Car 01")
    assert {each.threshold for each in recognition.verify(by_eye, "Car 01", own)} == {-7}
    assert len({each.threshold for each in recognition.verify(by_eye, "Car 02", own)}) == 3
