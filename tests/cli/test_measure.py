import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import workbench
from tests.acoustics import calibrated_take, impacts, noise, tone
from workbench.cli import main
from workbench.cli.root import plot
from workbench.drawing.spec import Rule

KEYS = ("laeq_db", "lceq_db", "lzeq_db", "n_max_sone", "n5_sone", "n10_sone", "sharpness_acum")


def run(command):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False)


@pytest.fixture(autouse=True)
def takes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "door.toml").write_text('metric = "n_max_sone"\nlimit = 3\nbackground = 2')
    calibrated_take(tmp_path, tone(1000, 114, 0.6) * 0.5, "calibrator.wav")
    calibrated_take(tmp_path, np.c_[tone(1000, 60), tone(100, 80)], "two.wav")
    return calibrated_take(tmp_path, noise(30) + impacts([0.5], 1), "rattle.wav")


def test_a_row_for_each_channel_and_each_bad_input():
    result = run("measure ./two.wav gone.wav rattle.wav --pa-per-fs 10 --json")
    first, second, gone, rattle = json.loads(result.stdout)
    assert result.exit_code == 2
    assert (first["file"], first["channel"] != second["channel"]) == ("./two.wav", True)
    assert (first["laeq_db"], second["laeq_db"]) == pytest.approx((60, 60.86), abs=0.02)
    assert first["n10_sone"] == pytest.approx(4, rel=0.02)
    assert "gone.wav" in gone["error"]
    assert [gone[key] for key in (*KEYS, "slope_db_per_octave")] == [None] * 8
    (same,) = workbench.measure("rattle.wav", pa_per_fs=10)
    assert {key: rattle[key] for key in same.values} == same.values


def test_without_a_calibration_levels_are_null_in_json_and_dbfs_in_the_table():
    (row,) = json.loads(run("measure two.wav --channel 1 --json").stdout)
    assert [row[key] for key in KEYS] == [None] * len(KEYS)
    assert row["uncalibrated"]["laeq_db"] == pytest.approx(-53.98, abs=0.02)
    assert row["slope_db_per_octave"] is not None
    table = run("measure two.wav").stdout
    assert "LAeq (dBFS)" in table
    assert "sone" not in table


@pytest.mark.parametrize(
    "way",
    ["--calibrator calibrator.wav --calibrator-level 107.98", "--sensitivity 50 --input-range 0.5"],
)
def test_other_ways_to_calibrate(way):
    rows = json.loads(run(f"measure two.wav {way} --json").stdout)
    assert rows[0]["lzeq_db"] == pytest.approx(60, abs=0.01)
    found = json.loads(run(f"calibrate {way.removeprefix('--calibrator ')} --json").stdout)
    assert found["pa_per_fs"] == pytest.approx(10, rel=0.001)


@pytest.mark.parametrize(
    "command",
    [
        "measure two.wav --pa-per-fs 0",
        "measure two.wav --pa-per-fs nan",
        "measure two.wav --pa-per-fs 1 --calibrator calibrator.wav",
        "measure two.wav --sensitivity 50",
        "measure two.wav --limits none.toml",
        "measure two.wav --limits door.toml --field diffuse",
        "plot loudness two.wav -o x.csv",
        "calibrate",
    ],
)
def test_bad_input_gets_one_line(command):
    result = run(command)
    assert (result.exit_code, len(result.stderr.splitlines()), result.stdout) == (2, 1, "")


def test_limits_judge_each_row_and_are_drawn():
    def verdicts(more):
        result = run(f"measure {more} --pa-per-fs 10 --limits door.toml --json")
        return [row["verdict"] for row in json.loads(result.stdout)]

    assert verdicts("rattle.wav two.wav") == ["FAIL"] * 3
    assert verdicts("rattle.wav two.wav --background-span 0 0.4") == ["FAIL", *["BACKGROUND"] * 2]
    assert verdicts("rattle.wav --background calibrator.wav") == ["BACKGROUND"]
    shown = workbench.measurement_figure(
        "loudness", "rattle.wav", pa_per_fs=10, profile="door.toml"
    )
    assert {2, 3} <= {mark.value for mark in shown.marks if isinstance(mark, Rule)}
    assert all(word in shown.title for word in ("N10", "Nmax", "1 event"))


@pytest.mark.parametrize("kind", [view.name for view in workbench.measure.views])
def test_every_view_is_a_plot_command(kind, tmp_path):
    assert plot.get_command(None, kind).name == kind
    data = "rattle.wav two.wav --pa-per-fs 10 --limits door.toml"
    assert run(f"plot {kind} {data} -o data.csv").exit_code == 0
    assert len((tmp_path / "data.csv").read_text("utf-8").splitlines()) > 3


def test_curves_for_inspect_are_in_the_files_seconds(tmp_path):
    clip = calibrated_take(tmp_path, noise(30, 2) + impacts([1.5], 2), start_s=1.0)
    for kind in ("level", "loudness"):
        line = workbench.curve_plot(clip, kind).marks[0]
        assert line.x[line.y.argmax()] == pytest.approx(1.51, abs=0.015)


def tone_table(name, unit, size):
    """A 94 dB tone, as a data logger saves it, with `size` of its unit to a pascal."""
    columns = np.c_[np.arange(8000) / 8000, size * tone(1000, 94, 1, 8000), np.full(8000, 900)]
    np.savetxt(name, columns, delimiter=",", header=f"t [s],Mic [{unit}],n [rpm]", comments="")


@pytest.mark.parametrize(
    "way",
    [
        "--sensitivity 50",
        "--sensitivity 5 --gain 20",
        "two.wav --sensitivity 50 --input-range 10",
        "--calibrator millivolts.csv",
        "--calibrator volts.csv",
    ],
)
def test_volts_millivolts_and_pascals_read_alike(way):
    for name, unit, size in (("volts", "V", 0.05), ("millivolts", "mV", 50), ("pascals", "Pa", 1)):
        tone_table(f"{name}.csv", unit, size)
    rows = json.loads(run(f"measure volts.csv millivolts.csv pascals.csv {way} --json").stdout)
    assert [row["laeq_db"] for row in rows[:3]] == pytest.approx([94] * 3, abs=0.02)


def test_a_calibrator_in_full_scale_leaves_pascals_alone_and_says_nothing_of_volts(tmp_path):
    tone_table("pascals.csv", "Pa", 1)
    tone_table("volts.csv", "V", 0.05)
    meter = calibrated_take(tmp_path, tone(1000, 94) * 10 / 2, "meter.wav")
    (row,) = json.loads(run("measure pascals.csv --calibrator calibrator.wav --json").stdout)
    assert row["laeq_db"] == pytest.approx(94, abs=0.02)
    found = workbench.calibrate_from_tone("calibrator.wav")
    (row,) = workbench.measure(replace(meter, unit="Pa", pa_per_fs=None), calibration=found)
    assert row.values["laeq_db"] == pytest.approx(87.98, abs=0.02)
    result = run("measure volts.csv --calibrator calibrator.wav")
    assert (result.exit_code, "is in V, and the calibrator" in result.stderr) == (2, True)
    assert json.loads(run("calibrate volts.csv --json").stdout)["mv_per_pa"] == pytest.approx(
        50, 1e-3
    )


def test_measure_and_check_both_fail_the_quieter_channel(tmp_path):
    (tmp_path / "good").mkdir()
    for seed in range(8):
        sound = np.c_[tone(50, 90) + noise(50, seed=seed), noise(70, seed=seed)]
        calibrated_take(tmp_path / "good", sound, f"{seed}.wav")
    (tmp_path / "hiss.toml").write_text('metric = "laeq_db"\nlimit = 65\nbackground = 63')
    calibrated_take(tmp_path, np.c_[noise(30), noise(30)], "rig.wav")
    assert run("train good --recipe good-only --pa-per-fs 10 -o good.nwm").exit_code == 0
    take = "good/0.wav --pa-per-fs 10 --limits hiss.toml --background rig.wav --json"
    assert [row["verdict"] for row in json.loads(run(f"measure {take}").stdout)] == ["PASS", "FAIL"]
    result = run(f"check good.nwm {take}")
    (row,) = json.loads(result.stdout)
    assert (result.exit_code, row["verdict"]) == (1, "FAIL")
    assert "Channel 2: LAeq" in row["reason"]
