"""Paired differences and overlays, by the API and by command."""

from dataclasses import replace

import numpy as np
import pytest

import workbench
from tests.commands import run, run_json
from tests.synthetic import RATE_HZ, band_noise
from workbench.drawing.spec import Cells, Line

RECIPES = ["vehicle-euc", "vehicle-kld"]


@pytest.fixture(scope="module")
def takes():
    """Two classes that overlap, with two clips in each group."""
    sounds = ((n % 2, band_noise(1000 + 6 * (n % 2), n, 0.3)) for n in range(24))
    return [
        workbench.from_array(x, RATE_HZ, label=f"class {c}", group=f"{c} {n // 4}", name=str(n))
        for n, (c, x) in enumerate(sounds)
    ]


@pytest.fixture(scope="module")
def evaluations(takes):
    return [workbench.evaluate(takes, recipe) for recipe in RECIPES]


def test_recipes_evaluations_and_their_score_lists_give_one_difference(
    takes, evaluations, tmp_path
):
    first, second = evaluations
    found = workbench.compare_systems(evaluations).systems[1]
    assert found.eer.paired.difference == pytest.approx(second.eer - first.eer) != 0
    assert found.accuracy.paired.difference == pytest.approx(second.accuracy - first.accuracy)
    assert (found.eer.interval, found.eer.paired.groups) == (second.eer_interval, 12)
    assert workbench.study_recipes(takes, RECIPES, repeats=1).systems[1].eer == found.eer

    for name, each in zip("ab", evaluations, strict=True):
        workbench.evaluate.saves["--scores"](each, tmp_path / f"{name}.csv")
    head, *rows = (tmp_path / "b.csv").read_text().splitlines()
    (tmp_path / "b.csv").write_text("\n".join([head, *rows[::-1]]))
    listed = run_json("study", "systems", tmp_path / "a.csv", tmp_path / "b.csv")["systems"][1]
    assert listed["eer"]["paired"]["interval"] == pytest.approx(found.eer.paired.interval, abs=0.03)
    assert listed["eer"]["paired"]["difference"] == pytest.approx(found.eer.paired.difference)
    assert (listed["name"], listed["eer"]["paired"]["groups"]) == ("b", 12)


def test_each_seed_is_an_evaluation(takes):
    found = workbench.study_recipes(takes, RECIPES[:1], seed=4, repeats=2)
    expected = [workbench.evaluate(takes, RECIPES[0], seed=seed).eer for seed in (4, 5)]
    assert found.systems[0].eer.by_seed == pytest.approx(expected)
    assert found.table().records()[0]["SD over seeds"] == pytest.approx(
        100 * np.std(expected, ddof=1)
    )
    assert len(found.figure("seeds").plots) == 2


def test_unlike_trials_are_intersected_or_refused(takes, evaluations):
    def against(clips):
        warnings, other = [], workbench.evaluate(clips, RECIPES[0])
        progress = workbench.Progress(warn=warnings.append)
        found = workbench.compare_systems({"a": evaluations[0], "b": other}, progress=progress)
        return found.systems[1].eer.paired, " ".join(warnings), found.table().note

    paired, warning, note = against(takes[4:])
    assert (paired.groups, warning) == (10, "")
    assert "rest on the 40 trials that it shares with the baseline, of 40 and 48" in note
    paired, warning, note = against([replace(takes[0], label="class 1"), *takes[1:]])
    assert paired is None
    assert warning == "b is not paired with a, as they label 1 of their common rows differently."
    assert warning in note


def test_lists_without_names_are_paired_only_if_their_labels_agree(tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(6000) % 2
    for name, truths, gap in (("a", labels, 2), ("b", labels, 3), ("c", labels[::-1], 3)):
        np.savetxt(tmp_path / name, np.c_[truths, rng.normal(gap * truths)], "%d %f")
    done = run("study", "systems", *(tmp_path / name for name in "abc"))
    assert "Better" in done.stdout
    assert "take them to be independent" in done.stdout
    assert "c is not paired with a, as their labels do not come in the same order" in done.stderr
    assert (
        "has no column 'speaker'"
        in run("study", "systems", tmp_path / "a", "--by", "speaker", status=2).stderr
    )


def test_an_overlay_shares_axes_or_else_one_scale(takes, evaluations):
    named = dict(zip("ab", evaluations, strict=True))
    plots = workbench.overlay(named, "confusion").figure().plots
    cells = [next(mark for mark in plot.marks if isinstance(mark, Cells)) for plot in plots]
    assert [plot.title for plot in plots] == [
        f"{name}: identification rate {each.accuracy:.1%}" for name, each in named.items()
    ]
    assert cells[0].bar == cells[1].bar

    spectra = {name: workbench.spectra(takes[at::3]) for at, name in enumerate("ab")}
    found = workbench.overlay(spectra)
    lines = [m for m in found.figure().plots[0].marks if isinstance(m, Line) and m.label]
    assert [(line.label[:10], line.dash) for line in lines] == [
        (f"{name}: class {c}", dash)
        for name, dash in (("a", "solid"), ("b", "dashed"))
        for c in "01"
    ]
    assert len(found.table().rows) == 2 * len(spectra["a"].table().rows)
    with pytest.raises(workbench.InputError, match="different analyses"):
        workbench.overlay([evaluations[0], spectra["a"]])
