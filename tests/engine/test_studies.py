from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fleet import make_fleet
from workbench.api import recognition, studies
from workbench.api.studies import ConditionTree, Grid
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.drawing.spec import Boxes, Points
from workbench.engine.recognition.recipe import load_recipe
from workbench.engine.studies import kl
from workbench.engine.studies.sweep import PRESETS, Sweep, parse_values
from workbench.engine.studies.timeline import likeliest_cells
from workbench.plots.kl import kl_figure, kl_table

GRID = Grid("features.cepstrum.coefficients", (1, 9, 100), "model.scorer", ("CORR", "KLD"))


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    return make_fleet(tmp_path_factory.mktemp("fleet"))


def first_takes(fleet):
    return [clip for clip in fleet if clip.path.stem.endswith("0")]


def test_kl_compares_takes_within_a_condition(fleet):
    result = studies.study_kl(fleet)
    assert result.conditions == ("All conditions", "ACWC", "IDL", "NAWO")
    inside, outside = (result.pairs(result.rows("acwc"), kind) for kind in (True, False))
    assert (len(inside[0]), len(outside[0])) == (4 * 3, 6 * 9)
    assert result.distances[inside].max() < result.distances[outside].min()
    assert kl_table(result, by="condition").rows[-1][0] == "NAWO"
    across = studies.study_kl(first_takes(fleet), test=fleet[1::3])
    assert len(across.pairs(across.rows(), True)[0]) == 12


def test_a_mislabelled_take_is_the_kl_outlier_that_a_click_plays(fleet):
    stray = replace(fleet[9], label="Car 01")
    result = studies.study_kl([*fleet[:9], stray, *fleet[10:]])
    marks = kl_figure(result, "ACWC").plots[0].marks
    boxes, points = (next(m for m in marks if isinstance(m, kind)) for kind in (Boxes, Points))
    assert points.clips[points.y.argmax()] == kl_table(result, "ACWC").clips[0] == stray
    assert boxes.stats[2, 2] == pytest.approx(np.median(points.y[abs(points.x - 2) < 0.5]), 1e-4)


def test_kl_cuts_a_lone_take_and_says_that_it_flatters(fleet):
    result = studies.study_kl(first_takes(fleet))
    assert "flatters" in result.notes[0]
    assert "flatters" in kl_figure(result).plots[0].note
    spans = [(clip.start_s, clip.end_s) for clip in result.clips[:4]]
    np.testing.assert_allclose(spans, [(0, 0.3), (0.3, 0.6), (0.6, 0.9), (0.9, 1.2)], atol=1e-9)


def test_kl_draws_from_a_large_library(fleet, monkeypatch):
    monkeypatch.setattr(kl, "MOST_TAKES", 30)
    result = studies.study_kl(fleet)
    assert len(result.clips) == 24
    assert "2 of each" in result.notes[0]


def test_the_scorers_study_agrees_with_evaluate(fleet):
    result = studies.study_scorers(fleet, seed=3)
    for outcome in result.of():
        alone = recognition.evaluate(fleet, f"vehicle-{outcome.scorer.lower()}", seed=3)
        np.testing.assert_allclose(outcome.evaluation.scores, alone.scores)
        assert outcome.interval[0] <= alone.eer <= outcome.interval[1]
    means = [np.mean([o.evaluation.eer for o in result.of(c)]) for c in result.conditions[1:]]
    assert means == sorted(means)


def test_segments_multiply_trials_but_not_takes(fleet):
    evaluation = studies.study_scorers(fleet, segment_s=0.4).of()[0].evaluation
    assert (len(evaluation.det.targets), len(set(evaluation.takes))) == (3 * 36, 36)
    assert (evaluation.clips[1].start_s, evaluation.clips[1].end_s) == pytest.approx((0.4, 0.8))


def test_unrelated_audio_is_tested_beside_the_trials(fleet):
    for outcome in studies.study_scorers(fleet[:27], unknown=fleet[27:]).of("ACWC"):
        assert len(outcome.evaluation.det.targets) == 9
        assert 0.5 < outcome.evaluation.unknown_auc <= 1


def test_error_falls_with_more_frames_and_meets_the_full_result(fleet):
    result = studies.study_quantity(fleet, frames=(2, 10, 60, 500), draws=2)
    assert result.frames == (2, 10, 60)
    assert "Add longer recordings" in result.notes[0]
    means = result.eers[0].mean(axis=-1)
    assert (means[0, :, 0] > means[0, :, -1]).all()
    whole = [outcome.evaluation.eer for outcome in studies.study_scorers(fleet).of()]
    np.testing.assert_allclose(means[1, :, -1], whole, atol=1e-9)


def test_recognising_the_condition_beats_pooling(fleet):
    overall = studies.study_conditions(fleet).overall
    assert overall.recognised == 1
    assert overall.eers["given"] == overall.eers["recognised"] < overall.eers["pooled"]
    merged = studies.study_conditions(fleet, depth=2)
    assert merged.conditions == ("Windows closed", "Windows open")
    assert [each.recordings for each in merged.branches] == [36, 24, 12]


HELD_OUT = (studies.study_scorers, studies.study_quantity, studies.study_conditions)


@pytest.mark.parametrize("study", [studies.study_kl, *HELD_OUT, studies.study_sweep])
def test_one_class_is_refused_with_what_to_add(fleet, study):
    with pytest.raises(InputError, match=r"one class, 'Car 01'.* Add recordings"):
        study(fleet[:9])


@pytest.mark.parametrize("study", HELD_OUT)
def test_missing_takes_are_named(fleet, study):
    with pytest.raises(InputError, match="Add a second take"):
        study(first_takes(fleet))
    assert "'Car 01' in ACWC" in study(fleet[2:]).notes[0]
    apart = [replace(clip, condition=f"road of {clip.label}") for clip in fleet]
    with pytest.raises(InputError, match="same condition"):
        study(apart)
    with pytest.raises(InputError, match="Choose vehicle-kld"):
        study(fleet, "squeak-rattle-gmm")


def test_a_condition_that_is_the_label_is_not_given_away(fleet):
    blind = [replace(clip, label=clip.condition, condition="") for clip in fleet]
    scores = [
        recognition.evaluate(data, "vehicle-lik", label=label).scores
        for data, label in ((fleet, "condition"), (blind, None))
    ]
    np.testing.assert_array_equal(*scores)


def test_conditions_must_be_given(fleet):
    with pytest.raises(InputError, match="condition column"):
        studies.study_conditions([replace(clip, condition="") for clip in fleet])
    with pytest.raises(InputError, match="no condition 'rain'"):
        studies.study_kl(fleet).rows("rain")


def test_a_tree_survives_csv_and_refuses_loops(tmp_path):
    tree = ConditionTree.paper().including(["acwc", "Rain"])
    tree.table().save_csv(tmp_path / "tree.csv")
    assert ConditionTree.read(tmp_path / "tree.csv") == tree
    assert [tree.at_depth(name, 2) for name in ("nawo", "Rain")] == ["Windows open", "Rain"]
    with pytest.raises(InputError, match="inside itself"):
        ConditionTree.of([("a", "b"), ("b", "A")])
    with pytest.raises(InputError, match="twice"):
        ConditionTree.of([("a", ""), ("A", "")])


@given(st.integers(0, 999))
def test_viterbi_finds_the_best_of_all_paths(seed):
    evidence, vehicles = np.random.default_rng(seed).normal(size=(4, 4)), np.array([0, 0, 0, 1])

    def worth(path):
        changes = 0.3 * np.count_nonzero(np.diff(path)) + np.count_nonzero(np.diff(vehicles[path]))
        return evidence[range(4), path].sum() - changes

    best = max(worth(list(path)) for path in product(range(4), repeat=4))
    assert worth(likeliest_cells(evidence, vehicles, 0.3, 1.3)) == pytest.approx(best)


def test_a_sweep_fills_in_agrees_with_evaluate_and_passes_bad_cells(fleet):
    seen = []
    result = studies.study_sweep(fleet, GRID, "vehicle-kld", progress=Progress(publish=seen.append))
    assert [len(each.cells) for each in seen] == list(range(7))
    assert "only 81 cepstral" in result.cells[2, 0].error
    assert result.best[0] == 1
    for place in ((0, 1), (1, 0)):
        alone, cell = recognition.evaluate(fleet, result.recipe_at(*place)), result.cells[place]
        assert (cell.accuracy, cell.eer) == (alone.accuracy, alone.eer)
    assert len(result.cells[0, 1].mistaken) == round(36 * (1 - result.cells[0, 1].accuracy))


def test_the_presets_are_the_papers_tables():
    one, two = (Sweep(load_recipe("squeak-rattle-gmm"), grid, {}) for grid in PRESETS.values())
    assert one.recipe_at(0, 3).method.components == 18
    assert [len(two.recipe_at(0, c).front_end(48000).names) for c in range(3)] == [13, 26, 39]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (replace(GRID, row_key="model.colour"), "no setting 'model.colour'"),
        (replace(GRID, row_key="model.scorer"), "Choose two settings"),
        (replace(GRID, rows=()), "1 to 400 cells"),
        (replace(GRID, rows=("many",)), "Expected `int`"),
    ],
)
def test_a_bad_grid_is_refused(fleet, grid, message):
    with pytest.raises(InputError, match=message):
        studies.study_sweep(fleet, grid, "vehicle-kld")


def test_values_are_read_as_typed():
    assert parse_values("3, 2.5 full,True, 1e-3") == (3, 2.5, "full", True, 0.001)
