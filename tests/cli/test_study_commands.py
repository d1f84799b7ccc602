import csv

import pytest

from tests.commands import run, run_json
from tests.fleet import make_fleet, make_journey
from workbench.api import studies
from workbench.engine.recognition.recipe import load_recipe
from workbench.engine.studies.sweep import Grid, Sweep, SweepCell

SWEEP = ["--recipe=vehicle-kld", "--rows=model.scorer=EUC,KLD", "--columns=audio.frame_ms=20,40"]


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return make_fleet(tmp_path_factory.mktemp("fleet"))[0].path.with_name("manifest.csv")


@pytest.mark.parametrize(
    ("kind", "options", "key"),
    [
        ("kl", ["--by", "matrix", "--condition", "idl"], "classes"),
        ("scorers", ["--ranking"], "conditions"),
        ("quantity", ["--frames", 2, "--frames", 9, "--draws", 1], "eer"),
        ("conditions", ["--depth", 3], "branches"),
        ("sweep", SWEEP, "cells"),
    ],
)
def test_each_study_prints_and_exports(manifest, tmp_path, kind, options, key):
    table, figure, data = (tmp_path / name for name in ("table.csv", "figure.svg", "data.csv"))
    found = run_json("study", kind, manifest, *options, "--csv", table, "-o", figure)
    assert len(found[key]) > 2
    assert "</svg>" in figure.read_text(encoding="utf-8")
    assert run("plot", kind, manifest, *options, "-o", data).output == ""
    assert all(len(path.read_text(encoding="utf-8").splitlines()) > 2 for path in (table, data))


def test_scorers_match_the_api_and_overlay_another_system(manifest, tmp_path):
    (tmp_path / "other.csv").write_text("label,score\n1,3\n1,1\n0,2\n0,0\n")
    found = run_json("study", "scorers", manifest, "--overlay", tmp_path / "other.csv")
    assert found["imported"] == {"other.csv": {"eer": 0.25}}
    for outcome in studies.study_scorers(manifest).of():
        assert found["scorers"][outcome.scorer]["eer"] == outcome.evaluation.eer
    assert run_json("study", "scorers", manifest, "--pool")["conditions"] == {}


def test_the_best_cell_becomes_a_recipe(manifest, tmp_path):
    found = run_json("study", "sweep", manifest, *SWEEP, "--adopt", tmp_path / "best.toml")
    again = run_json("evaluate", manifest, "--recipe", tmp_path / "best.toml")
    assert again["accuracy"] == max(cell["accuracy"] for cell in found["cells"])
    assert (
        "--rows and --columns" in run("study", "sweep", manifest, "--rows", "a=1", status=2).output
    )


def test_a_class_has_its_own_best_cell_and_a_wrong_one_is_refused_at_once(
    manifest, tmp_path, monkeypatch
):
    def made(**_):
        cells = {
            (0, 0): SweepCell(0.9, by_class={"Car 01": SweepCell(0.5)}),
            (1, 0): SweepCell(0.8, by_class={"Car 01": SweepCell(1.0)}),
        }
        grid = Grid("model.scorer", ("EUC", "LIK"), "audio.frame_ms", (20,))
        runs.append(Sweep(load_recipe("vehicle-kld"), grid, cells))
        return runs[-1]

    runs, best = [], tmp_path / "best.toml"
    monkeypatch.setattr(studies.study_sweep, "run", made)
    assert "Car 01" in run("study", "sweep", manifest, "--class", "Bus", status=2).output
    assert not runs
    run("study", "sweep", manifest, "--class", "Car 01", "--adopt", best)
    assert load_recipe(best).method.scorer == "LIK"


def test_a_timeline_exports_and_a_wrong_condition_is_one_line(manifest, tmp_path):
    model, journey, table = tmp_path / "m.nwm", make_journey(tmp_path).path, tmp_path / "legs.csv"
    run("train", manifest, "--recipe", "vehicle-lik", "-o", model)
    legs = run_json("timeline", model, journey, "--csv", table, "-o", tmp_path / "legs.pdf")
    rows = list(csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines()))
    conditions = ["IDL", "ACWC", "ACWC", "IDL"]
    assert [leg["condition"] for leg in legs] == [row["Condition"] for row in rows] == conditions
    refusal = run("verify", model, "Car 01", journey, "--condition", "rain", status=2).output
    assert refusal.count("\n") == 1
    assert "ACWC, IDL, NAWO" in refusal
