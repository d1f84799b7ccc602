import csv
import json
import os
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from tests.commands import run, run_json
from tests.parts import RATE, good_parts, part, save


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


@pytest.fixture
def watching(model, monkeypatch):
    """`watching(folder, table, *steps)` runs a watch, with 20 s of its clock after each step."""

    def watching(folder, table, *steps, status=1, options=()):
        clock = SimpleNamespace(now_s=0.0)
        script = [each for step in steps for each in (step, *[None] * 9)]

        def sleep(_):
            if not script:
                raise KeyboardInterrupt
            clock.now_s += 2
            if step := script.pop(0):
                step()

        monkeypatch.setattr("workbench.engine.check.watch.monotonic", lambda: clock.now_s)
        monkeypatch.setattr("workbench.api.check.time", SimpleNamespace(sleep=sleep))
        return run("check", model, folder, "--watch", "--csv", table, *options, status=status)

    return watching


def logged(table):
    with table.open(encoding="utf-8-sig", newline="") as file:
        return [(row["Take"], row["Verdict"]) for row in csv.DictReader(file)]


def record(path, number, gain=1):
    os.utime(save(path, gain * part(100 + number)).path, (number, number))


@pytest.mark.parametrize("log", ["out.csv", "line/out.csv"])
def test_every_watched_take_keeps_its_row(tmp_path, watching, log):
    folder, away, table = tmp_path / "line", tmp_path / "away", tmp_path / log
    folder.mkdir()
    take = partial(record, folder / "take.wav")
    unplug, plug = partial(folder.rename, away), partial(away.rename, folder)
    result = watching(folder, table, partial(take, 1, 4), unplug, plug, partial(take, 2))
    assert logged(table) == [("1", "FAIL"), ("2", "PASS")]
    assert result.stderr.count("cannot be reached") == 1
    before = table.read_bytes()
    watching(folder, table, None, partial(take, 3, 4))
    assert table.read_bytes().startswith(before) and logged(table)[2:] == [("3", "FAIL")]


def test_a_watch_adds_to_the_table_of_a_check_and_to_no_other(tmp_path, model, watching):
    folder, table = tmp_path / "line", tmp_path / "out.csv"
    run("check", model, save(tmp_path / "old.wav", 4 * part(1)).path, "--csv", table, status=1)
    record(folder / "a.wav", 1)
    watching(folder, table, None, status=0)
    assert logged(table) == [("1", "FAIL"), ("2", "PASS")]
    table.write_text("part,price\nA,3\n")
    watching(folder, table, None, status=2)
    assert table.read_text() == "part,price\nA,3\n"


def test_a_watch_takes_arguments_by_name(tmp_path, watching):
    folder, table = tmp_path / "line", tmp_path / "out.csv"
    record(folder / "a.wav", 1)
    watching(folder, table, None, status=0, options=["--with", "settle_s=1"])
    assert logged(table) == [("1", "PASS")]
    assert "colour" in watching(folder, table, status=2, options=["--with", "colour=1"]).stderr
    watching(folder, table, status=2, options=["--with", "folder=elsewhere"])


def test_aborted_text_takes_are_invalid(tmp_path, model, watching):
    (folder := tmp_path / "shift").mkdir()
    whole, header = np.column_stack([np.arange(RATE) / RATE, part(100)]), "time [s],mic"
    for name, rows in (("whole", whole), ("aborted", whole[:3]), ("header", whole[:0])):
        np.savetxt(folder / f"{name}.csv", rows, "%.7f", ",", header=header, comments="")
    (folder / "empty.csv").touch()
    rows = run_json("check", model, folder, status=1)
    assert [row["verdict"] for row in rows] == ["INVALID"] * 3 + ["PASS"]
    watching(folder, folder / "out.csv", None, None)
    assert sorted(verdict for _, verdict in logged(folder / "out.csv")) == [
        *["INVALID"] * 3,
        "PASS",
    ]
