"""Models, identifications and score lists as results."""

import pickle
from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest

import workbench
from tests.commands import run, run_json
from tests.synthetic import write_classes
from workbench import InputError
from workbench.project.result import Origin
from workbench.project.store import Store
from workbench.project.stored_models import ModelIndex, write_models

SMALL = {"model.components": 2, "model.iterations": 3}


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("takes"), takes=3)


@pytest.fixture(scope="module")
def recipe():
    return workbench.load_recipe("squeak-rattle-gmm").changed(SMALL)


def test_a_model_shows_itself_wherever_it_came_from(takes, recipe, tmp_path):
    model = workbench.train(takes, recipe)
    workbench.save_model(model, tmp_path / "a.nwm")
    workbench.save_model(bare := replace(model, origin=Origin()), tmp_path / "b.nwm")
    assert (tmp_path / "a.nwm").read_bytes() == (tmp_path / "b.nwm").read_bytes()
    assert bare.id == model.id
    with Store(tmp_path / "a.nwp", create=True) as store:
        write_models(store, ModelIndex("a", {"a": None}), {"a": model})
    loaded = workbench.load_model(tmp_path / "a.nwm")
    for each in (model, loaded, workbench.open_project(tmp_path / "a.nwp").model):
        assert [row[:2] for row in each.table().rows] == [(name, 3) for name in model.classes]
        assert len(each.figure(moment="correlation").plots) == 3
        assert each.to_dict()["model"] == model.name

    named = pickle.loads(pickle.dumps(workbench.identify(loaded, takes)))
    assert isinstance(named, list) and named.origin.model == model.name
    assert named.to_dict()["rows"] == run_json("identify", tmp_path / "a.nwm", takes)
    assert len(workbench.verify(model, "knock", takes).table().rows) == 9


def test_arrays_give_what_their_file_gives(tmp_path):
    rng = np.random.default_rng(0)
    true, false = rng.normal(2, 1, 20_000), rng.normal(0, 1, 20_000)
    labels, scores = np.repeat([1, 0], 20_000), np.r_[true, false]
    np.savetxt(tmp_path / "a.csv", np.c_[labels, scores], ["%d", "%.17g"], ",")
    expected = run_json("det", tmp_path / "a.csv", "--prior", 0.2)
    assert expected["eer"] == pytest.approx(NormalDist().cdf(-1), abs=0.005)
    words = np.where(labels, "Target", "nontarget").astype(object)
    for found in (
        workbench.read_score_list(tmp_path / "a.csv"),
        workbench.score_list(list(true), false),
        workbench.score_list(-true, -false, alike="lower"),
        *(
            workbench.score_list(labels=each, scores=scores)
            for each in (labels > 0, 2.0 * labels - 1, words)
        ),
    ):
        assert found.to_dict(prior=0.2) == expected
        assert found.table().rows[0][3] == 100 * expected["eer"]
        assert len(found.figure().plots) == 2


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"true": [1]}, "the true and the false"),
        ({"true": [1], "false": []}, "no scored false claims"),
        ({"true": "a.csv", "false": [0]}, "array of numbers"),
        ({"labels": [1, 0], "scores": [1]}, "do not fit"),
        ({"labels": [1, 2], "scores": [1, 0]}, "trial 2: the label is '2'"),
        ({"true": np.zeros(50), "false": np.ones(50)}, "reversed"),
    ],
)
def test_bad_arrays_are_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        workbench.score_list(**given)


def test_plot_det_takes_a_key_and_distances(tmp_path):
    (tmp_path / "s.txt").write_text("a x 0.1\na y 0.9\nb x 0.3\nb y 0.4\n")
    (tmp_path / "k.txt").write_text("a x target\na y nontarget\nb x nontarget\nb y target\n")
    given = (tmp_path / "s.txt", "--key", tmp_path / "k.txt", "--alike", "lower", "-o")
    run("plot", "det", *given, tmp_path / "plot.csv")
    run("det", *given, tmp_path / "det.csv")
    assert (tmp_path / "plot.csv").read_bytes() == (tmp_path / "det.csv").read_bytes()


def test_plot_det_draws_the_scores_that_evaluate_saved(takes, recipe, tmp_path):
    (tmp_path / "r.toml").write_text(recipe.to_toml())
    run("evaluate", takes, "--recipe", tmp_path / "r.toml", "--scores", tmp_path / "s.csv")
    run("plot", "det", tmp_path / "s.csv", "-o", tmp_path / "plot.csv")
    run("det", tmp_path / "s.csv", "-o", tmp_path / "det.csv")
    assert (tmp_path / "plot.csv").read_bytes() == (tmp_path / "det.csv").read_bytes()
