import csv
import subprocess
import sys

import pytest

import workbench
from tests.commands import run, run_json
from tests.synthetic import write_bad_files, write_classes

SMALL = ["--recipe", "squeak-rattle-gmm", "--set", "model.components=2"]


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("takes"))


@pytest.fixture(scope="module")
def model(takes):
    run("train", takes, "-o", takes / "m.nwm", *SMALL)
    return takes / "m.nwm"


def test_info(takes):
    described = run_json("info", takes / "knock/0.wav")
    assert (described["rate_hz"], described["frames"]) == (16000, 12800)
    [channel] = described["channels"]
    assert (channel["unit"], channel["rms"]) == ("FS", pytest.approx(0.05, rel=1e-3))


def test_identify_gives_the_apis_numbers_and_a_row_for_every_input(
    model, takes, tmp_path, monkeypatch
):
    bad = next(iter(write_bad_files(tmp_path)))
    monkeypatch.chdir(takes)
    failed, named = run_json("identify", model, bad, "./knock/0.wav", status=2)
    assert (failed["label"], failed["scores"], "garbage.wav" in failed["error"]) == (
        None,
        None,
        True,
    )
    assert (named["file"], named["label"]) == ("./knock/0.wav", "knock")
    assert named["scores"] == workbench.identify(model, "knock/0.wav")[0].scores


def test_verify(model, takes):
    rows = run_json("verify", model, "knock", takes / "knock/0.wav", takes / "squeak/0.wav")
    assert [row["accepted"] for row in rows] == [True, False]


def test_a_label_that_looks_like_a_formula_stays_text_in_csv(takes, tmp_path):
    rows = [f"{takes}/{name}/{n}.wav,={name}" for name in ("knock", "squeak") for n in range(3)]
    (tmp_path / "list.csv").write_text("\n".join(["file,label", *rows]))
    run("train", tmp_path / "list.csv", "-o", tmp_path / "m.nwm", *SMALL)
    run("identify", tmp_path / "m.nwm", takes / "knock/0.wav", "--csv", tmp_path / "out.csv")
    [row] = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert row["Result"] == "'=knock"


def test_saved_trials_give_det_the_evaluations_figures(takes, tmp_path):
    evaluated = run_json("evaluate", takes, *SMALL, "--scores", tmp_path / "trials.csv")
    measured = run_json("det", tmp_path / "trials.csv")
    assert evaluated["accuracy"] == 1
    assert all(measured[key] == evaluated[key] for key in ("eer", "min_dcf", "cllr", "min_cllr"))


def test_unrelated_audio_gets_its_column_of_table_3(takes):
    printed = run(
        "evaluate", takes / "knock", takes / "rattle", "--unknown", takes / "squeak", *SMALL
    )
    assert "Unrelated rejected (%)" in printed.stdout
    assert "AUC 1.00" in printed.stdout


def test_plots(model, takes, tmp_path):
    run("plot", "heatmap", model, "--moment", "correlation", "-o", tmp_path / "a.svg")
    run("plot", "det", takes, *SMALL, "-o", tmp_path / "b.pdf", "--width", 120)
    run("plot", "confusion", takes, *SMALL, "-o", tmp_path / "c.csv")
    assert (tmp_path / "a.svg").read_text().count("<svg") == 1
    assert (tmp_path / "b.pdf").read_bytes().startswith(b"%PDF")
    assert "squeak" in (tmp_path / "c.csv").read_text()


@pytest.mark.parametrize(
    "arguments",
    [
        ["info", "nothing.wav"],
        ["identify", "nothing.nwm", "a.wav"],
        ["train", "a.wav"],
        ["train", "a.wav", "-o", "m.nwm", "--recipe", "nothing"],
        ["det", "nothing.csv"],
    ],
)
def test_bad_input_gives_status_2_and_one_line(arguments):
    result = run(*arguments, status=2)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def test_help_imports_nothing_heavy():
    code = "import sys, workbench.cli; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "PySide6"} & set(loaded.stdout.split())
