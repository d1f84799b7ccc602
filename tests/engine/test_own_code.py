"""Raw features, a user's own function and classifier, and the checks on a stored model."""

import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import workbench
from workbench import InputError
from workbench.engine.methods.gmm import Gmm
from workbench.engine.recognition.stored import checked

RATE_HZ = 8000
RELEASED = sorted((Path(__file__).parents[1] / "released").glob("format-*/*.nwm"))


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("takes"), np.random.default_rng(0)
    for label, hz in {"low": 300, "middle": 1000, "high": 2500}.items():
        (folder / label).mkdir()
        for take in range(6):
            tone = np.sin(2 * np.pi * hz * rng.uniform(0.9, 1.1) * np.arange(4000) / RATE_HZ)
            sound = 0.3 * tone + 0.05 * rng.standard_normal(4000)
            soundfile.write(folder / label / f"{take}.wav", sound, RATE_HZ, "FLOAT")
    return folder


def crossings(samples, rate_hz):
    frames = samples[: len(samples) // 200 * 200].reshape(-1, 200)
    return np.c_[np.diff(frames > 0).mean(axis=1) * rate_hz / 2, frames.std(axis=1)]


def scores(model, data):
    return np.array([[*each.scores.values()] for each in workbench.identify(model, data)])


@pytest.mark.parametrize("recipe", ["squeak-rattle-gmm", "whisper", "default", "good-only"])
def test_any_recipe_gives_a_matrix_with_names_and_times(takes, recipe):
    found = workbench.features(takes / "low/0.wav", recipe)
    assert found.values.shape == (len(found.times_s), len(set(found.names)))
    assert 0 < found.times_s.min() <= found.times_s.max() < 0.5
    assert np.array_equal([row[3:] for row in found.table().rows], found.values)
    assert found.figure().plots[0].title == "0.wav"


def test_several_recordings_give_a_list_of_what_the_function_returns(takes):
    found = workbench.features(takes / "low", workbench.make_recipe(features=crossings))
    assert len(found) == 6
    assert np.allclose(
        found[2].values, crossings(*soundfile.read(found[2].clip.path, dtype="float32"))
    )
    assert found[2].times_s == pytest.approx(0.0125 + 0.025 * np.arange(20))
    assert len(found.table().rows) == 6 * len(found[2].table().rows) == 120


def test_a_function_that_reads_a_changed_variable_is_run_again(takes):
    gain = 1
    recipe = workbench.make_recipe(features=lambda samples, _: [gain * samples.std()])
    before = workbench.features(takes / "low/0.wav", recipe).values
    gain = 2
    assert workbench.features(takes / "low/0.wav", recipe).values == pytest.approx(2 * before)


def test_probabilities_are_scikit_learns_own(takes):
    recipe = workbench.make_recipe(features=crossings, classifier=LogisticRegression())
    found = workbench.features(takes, recipe)
    vectors = np.array([np.r_[each.values.mean(0), each.values.std(0)] for each in found], float)
    peer = make_pipeline(StandardScaler(), LogisticRegression())
    wanted = peer.fit(vectors, [each.clip.label for each in found]).predict_proba(vectors)
    named = workbench.identify(workbench.train(takes, recipe), takes)
    assert np.allclose([[*each.probabilities.values()] for each in named], wanted, atol=1e-6)


@pytest.mark.parametrize(
    "code",
    [
        {"features": crossings},
        {"classifier": SVC(decision_function_shape="ovo")},
        {
            "features": lambda x, hz: crossings(x, hz).mean(0),
            "classifier": RandomForestClassifier(9),
        },
    ],
)
def test_a_model_holds_no_code_and_loads_when_that_is_given_again(takes, tmp_path, code):
    model, path = workbench.train(takes, workbench.make_recipe(**code)), tmp_path / "own.nwm"
    assert all(each.best == each.clip.label for each in workbench.identify(model, takes))
    workbench.save_model(model, path)
    assert {Path(name).suffix for name in zipfile.ZipFile(path).namelist()} == {".json", ".npy"}
    loaded = workbench.load_model(path, **code)
    assert loaded.id == model.id
    assert np.array_equal(scores(loaded, takes), scores(model, takes))
    with pytest.raises(InputError, match=r"own\.nwm: needs the .* give it to load_model"):
        workbench.identify(path, takes)
    others = {"features": lambda x, hz: 2 * crossings(x, hz), "classifier": LogisticRegression()}
    for name in code:
        with pytest.raises(InputError, match=r"own\.nwm: .*Give th"):
            workbench.load_model(path, **code | {name: others[name]})


def test_evaluation_and_studies_take_own_code(takes):
    recipe = workbench.make_recipe(features=crossings, classifier=KNeighborsClassifier(3))
    assert workbench.evaluate(takes, recipe).accuracy > 0.8
    noise = takes / "middle/0.wav"
    study = workbench.noise_study(takes, noise, recipes=[recipe], snrs_db=[20], each_feature=True)
    assert len(study.points) == 4  # its own features and MFCC, clean and in noise
    assert (
        workbench.study_kl(takes, workbench.make_recipe("vehicle-kld", features=crossings))
        .table()
        .rows
    )


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ({"features": "mfcc"}, "features cannot be"),
        ({"features": lambda x, hz: None}, "gave None"),
        ({"features": lambda x, hz: crossings(x, hz).T}, "values a row"),
        ({"features": crossings, "base": "default"}, "features of its own"),
        ({"classifier": SVC}, "scikit-learn classifier"),
        ({"features": crossings, "classifier": KNeighborsClassifier(99)}, "n_neighbors"),
    ],
)
def test_unsuitable_code_is_refused_with_the_cause(takes, code, cause):
    with pytest.raises(InputError, match=cause):
        workbench.train(takes, workbench.make_recipe(**code))


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_any_array_of_the_wrong_shape_or_type_is_refused_by_name(path):
    model = workbench.load_model(path)
    for name, array in model.arrays.items():
        for wrong in (array[None], np.zeros(array.shape, complex)):
            with pytest.raises(InputError, match=f"{path.name}: .*'{name}'.*Train it again"):
                checked(replace(model, arrays=model.arrays | {name: wrong}))


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("default", {}),
        ("good-only", {"model.labels": "low"}),
        ("speaker", {"model.components": 2}),
        ("whisper", {"model.covariance": "full"}),
        ("vehicle-kld", {"model.covariance": "full"}),
    ],
)
def test_whatever_training_makes_passes_the_checks(takes, name, changes):
    recipe = workbench.load_recipe(name).changed(changes)
    for classes in (["low"], ["low", "middle"]):
        model = workbench.train([takes / each for each in classes], recipe, unknown=takes / "high")
        for each in (model, workbench.adapt(model, takes)):
            assert checked(each) is each


def test_a_sweep_keeps_the_function(takes):
    grid = workbench.Grid("model.components", (1, 2), "features.own.differences", (0, 1))
    sweep = workbench.study_sweep(takes, grid, workbench.make_recipe(features=crossings))
    assert len(sweep.table().rows) > 1


def test_a_bug_is_not_blamed_on_the_model(takes, monkeypatch):
    monkeypatch.setattr(Gmm, "score", lambda *_: [][0])
    with pytest.raises(IndexError):
        workbench.identify(RELEASED[0].with_name("speaker-lpc.nwm"), takes / "low/0.wav")
