import json
import subprocess
import sys

import pytest

from tests.commands import run
from tests.parts import good_parts, part, save


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    files = [clip.path for clip in good_parts(folder)]
    options = ["--recipe", "good-only", "--false-reject", "0.01", "-o", folder / "m.nwm"]
    assert "at most 1% of good parts" in run("train", *files, *options).stderr
    return folder / "m.nwm"


def test_the_status_says_whether_all_passed(tmp_path, model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "good.wav", part(100))
    save(tmp_path / "loud.wav", 4 * part(100))
    run("check", model, "good.wav")
    run("check", model, "good.wav", "gone.wav", status=1)
    run("check", "gone.nwm", "good.wav", status=2)

    result = run(
        "check", model, "./good.wav", "gone.wav", "loud.wav", "--json", "--csv", "out.csv", status=1
    )
    rows = json.loads(result.stdout)
    assert [(row["file"], row["verdict"]) for row in rows] == [
        ("./good.wav", "PASS"),
        ("gone.wav", "INVALID"),
        ("loud.wav", "FAIL"),
    ]
    assert rows[2]["deviation"] > rows[0]["deviation"] and rows[1]["deviation"] is None
    assert all(row["reason"] for row in rows)
    assert "loud.wav,FAIL" in (tmp_path / "out.csv").read_text().splitlines()[1]


def test_drift_is_plotted(tmp_path, model):
    take = save(tmp_path / "a.wav", part(100)).path
    run("plot", "drift", model, take, "-o", tmp_path / "drift.csv")
    assert "PASS" in (tmp_path / "drift.csv").read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
def test_watching_prints_each_verdict_as_it_comes(tmp_path, model):
    folder, table = tmp_path / "line", tmp_path / "out.csv"
    save(folder / "a.wav", part(100))
    words = ["check", model, folder, "--watch", "--settle", "0.1", "--json", "--csv", table]
    command = [sys.executable, "-c", "from workbench.cli import main; main()", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert json.loads(process.stdout.readline())["verdict"] == "PASS"
            save(folder / "b.wav", 4 * part(101))
            assert json.loads(process.stdout.readline())["verdict"] == "FAIL"
        finally:
            process.terminate()
    assert process.returncode == 1
    assert len(table.read_text().splitlines()) == 3
