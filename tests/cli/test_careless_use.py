"""Mistyped names, outputs that would destroy data, and tables as people head them."""

import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import workbench
from tests.cli.test_recognition_commands import SMALL
from tests.commands import run, run_json
from tests.synthetic import write_classes
from workbench.cli.output import progress_bar
from workbench.core.faults import log_path


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("careless")
    write_classes(folder / "takes")
    rows = [f"takes/{name}/{n}.wav,{name}" for name in ("knock", "squeak") for n in range(3)]
    (folder / "list.csv").write_text("\n".join(["file,label", *rows]))
    (folder / "scores.csv").write_text("label,score\n1,2\n0,1\n")
    (folder / "signal.csv").write_text("Sample rate: 8000 Hz\n" + "0.1\n-0.2\n" * 400)
    (folder / "signals.csv").write_text("file\nsignal.csv\n")
    run("train", folder / "list.csv", "-o", folder / "m.nwm", *SMALL)
    return folder


@pytest.fixture
def desk(prepared, tmp_path, monkeypatch):
    shutil.copytree(prepared, tmp_path / "desk")
    monkeypatch.chdir(tmp_path / "desk")
    return tmp_path / "desk"


@pytest.mark.parametrize(
    "command",
    [
        "train list.csv -o ./list.csv",
        "train list.csv -o takes/knock/0.wav",
        "identify m.nwm takes --csv m.nwm",
        "identify m.nwm --csv takes/knock/0.wav takes/knock/1.wav",
        "evaluate list.csv --scores list.csv",
        "det scores.csv -o scores.csv",
        "measure signals.csv --csv signal.csv",
        "plot waveform signal.csv -o signal.csv",
        "scan signal.csv --labels signal.csv",
        "study sweep list.csv --adopt list.csv",
        "report verification list.csv -o list.csv",
        "evaluate list.csv --scores nowhere/scores.csv",
        "train list.csv -o takes",
        "explain m.nwm takes/knock/0.wav --start nan",
    ],
)
def test_what_would_fail_or_destroy_data_is_refused_before_any_work(desk, command):
    before = {path: path.read_bytes() for path in desk.rglob("*.*")}
    result = run(*command.split(), status=2)
    assert (result.stdout, len(result.stderr.splitlines())) == ("", 1)
    assert {path: path.read_bytes() for path in desk.rglob("*.*")} == before


def test_results_and_an_adapted_model_replace_earlier_ones(desk):
    for _ in range(2):
        run("identify", "m.nwm", "takes", "--csv", "takes/results.csv")
    run("adapt", "m.nwm", "takes", "-o", "m.nwm")
    assert "Adapted" in workbench.load_model("m.nwm").notes[-1]


def test_a_missing_or_empty_table_fails_in_its_own_row(desk):
    (desk / "empty.csv").touch()
    rows = run_json("identify", "m.nwm", "gone.csv", "empty.csv", "takes/knock/0.wav", status=2)
    assert [row["best"] for row in rows] == [None, None, "knock"]


@pytest.mark.parametrize("data", ["typo", "typo.csv", "list.csv typo.csv --where label=knock"])
def test_a_mistyped_name_is_given_as_the_cause(desk, data):
    assert "does not exist" in run("train", *data.split(), "-o", "new.nwm", status=2).stderr


@pytest.mark.parametrize("command", ["identify m.nwm", "scan"])
def test_a_recorder_that_lost_power_is_mentioned(desk, command):
    content = (desk / "takes/knock/0.wav").read_bytes()
    size_at = content.index(b"data") + 4
    (desk / "lost.wav").write_bytes(content[:size_at] + bytes(4) + content[size_at + 4 :])
    assert "header's length is wrong" in run(*command.split(), "lost.wav").stderr


def test_measure_mentions_a_cut_file_once(desk, caplog):
    (desk / "cut.wav").write_bytes((desk / "takes/knock/0.wav").read_bytes()[:20_000])
    assert run("measure", "cut.wav").stderr.count("cut short") == 1
    assert not caplog.records


def test_a_claim_given_as_a_number_is_a_name(desk):
    with pytest.raises(workbench.InputError, match="no class '7'"):
        workbench.verify("m.nwm", 7, "takes")


def test_placeholders_in_a_manifest_are_no_group(tmp_path):
    (tmp_path / "list.csv").write_text("file,group\na.wav,N/A\nb.wav,-\nc.wav,7.0")
    assert [clip.group for clip in workbench.gather(tmp_path / "list.csv")] == ["", "", "7"]


def test_plot_det_draws_a_score_list_as_det_does(desk):
    run("plot", "det", "scores.csv", "-o", "plot.csv")
    run("det", "scores.csv", "-o", "det.csv")
    assert (desk / "plot.csv").read_bytes() == (desk / "det.csv").read_bytes()


def test_a_study_with_no_use_for_unrelated_audio_says_so(desk):
    noise = ["--noise", "takes/knock/4.wav", "--snr", 10, "--unknown", "takes/knock/3.wav"]
    assert "--unknown is not used" in run("study", "noise", "list.csv", *noise).stderr


def test_a_stray_slow_signal_does_not_set_the_models_rate(desk):
    soundfile.write("takes/knock/speed.wav", np.sin(np.arange(900)) / 2, 300)
    assert "speed.wav" in run("train", "takes", "-o", "new.nwm", *SMALL).stderr
    assert workbench.load_model("new.nwm").rate_hz == 16000


@pytest.mark.parametrize(
    "table",
    [
        "filename,class,start,end\na.wav,knock,0.5,2",
        "Path,Label,Start (ms),End (ms)\na.wav,knock,500,2000",
        "file,label,onset,offset\na.wav,knock,0.5,2\nTotal,1,,1.5",
        "path,file,label,start_s,end_s,start,end\nrig,a.wav,knock,0.5,2,cold,warm",
    ],
)
def test_a_manifests_other_headings_mean_the_same(tmp_path, table):
    (tmp_path / "list.csv").write_text(table)
    [clip] = workbench.gather(tmp_path / "list.csv")
    assert (clip.file, clip.label, clip.start_s, clip.end_s) == ("a.wav", "knock", 0.5, 2)


@pytest.mark.parametrize(
    "table",
    [
        "truth,score,duration\n1,1,3\n0,0,5",
        "score,answer\n1,1\n0,0",
        "2.5 target\n0.5 nontarget",
        "label,score\n1,2\n0,1\nTotal,3",
    ],
)
def test_a_score_lists_columns_are_found(tmp_path, table):
    (tmp_path / "scores.csv").write_text(table)
    assert run_json("det", tmp_path / "scores.csv")["eer"] == 0


def test_unknown_columns_of_a_score_list_are_not_guessed(tmp_path):
    (tmp_path / "scores.csv").write_text("same,distance,night\n1,1,0\n0,0,1")
    assert "Head them" in run("det", tmp_path / "scores.csv", status=2).stderr


def test_good_only_is_evaluated_whatever_the_good_parts_are_called(desk):
    manifest = desk / "list.csv"
    manifest.write_text(manifest.read_text().replace(",squeak", ",OK").replace(",knock", ",NOK"))
    found = run_json("evaluate", manifest, "--recipe", "good-only")
    assert (found["recordings"], found["unknown_auc"]) == (3, 1)
    assert any("accuracy says nothing" in note for note in found["notes"])


def test_copies_at_another_gain_are_one_take(desk):
    for take in list(desk.glob("takes/*/*.wav")):
        samples, rate_hz = soundfile.read(take)
        soundfile.write(take.with_suffix(".flac"), samples * 0.7, rate_hz)
    found = workbench.evaluate("takes", "vehicle-euc")
    takes = [(c.path.with_suffix(""), t) for c, t in zip(found.clips, found.takes, strict=True)]
    assert len(set(takes)) == len(set(found.takes)) == len(takes) / 2


def test_ctrl_c_cancels_a_jobs_other_threads_at_once():
    with progress_bar() as progress:
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        assert progress.is_cancelled()


def test_a_console_that_lacks_a_labels_letters_gets_escapes(desk):
    shutil.copy("takes/knock/0.wav", "异.wav")
    command = [sys.executable, "-m", "workbench", "info", "异.wav"]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True, check=True
    )
    assert done.stdout.startswith(rb"\u5f02.wav")


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems allow only Unicode names")
def test_names_that_are_not_utf_8(desk):
    folder = (desk / "takes/knock").rename(desk / os.fsdecode(b"takes/T\xfcr"))
    take = (folder / "0.wav").rename(folder / os.fsdecode(b"\xe4.wav"))
    run("train", "takes", "-o", "new.nwm", *SMALL)
    [row] = run_json("identify", "new.nwm", take, "--csv", "out.csv")
    assert (row["file"], row["best"]) == (str(take), r"T\udcfcr")


def test_an_unexpected_error_gives_one_line_and_a_log(desk, monkeypatch):
    monkeypatch.setattr("workbench.api.data.survey_groups", lambda *_: 1 / 0)
    (line,) = run("info", "signal.csv", status=1).stderr.splitlines()
    assert "Unexpected error (ZeroDivisionError" in line and str(log_path()) in line
    assert "1 / 0" in log_path().read_text(encoding="utf-8")


def test_check_does_not_write_over_a_listed_recording(desk):
    said = run("check", "m.nwm", "signals.csv", "--csv", "signal.csv", status=2).stderr
    assert "signal.csv: is a recording" in said


def test_a_command_for_one_recording_takes_a_calibration_or_a_manifest(desk):
    manifest = desk / "list.csv"
    manifest.write_text(
        manifest.read_text().replace("\n", ",20\n").replace("20", "pa_per_fs", 1) + ",20"
    )
    run("train", manifest, "-o", "pa.nwm", *SMALL)
    assert run_json("explain", "pa.nwm", "takes/knock/0.wav", "--pa-per-fs", 20)["best"] == "knock"
    (desk / "one.csv").write_text("file,g_per_fs\ntakes/knock/0.wav,50\n")
    run("plot", "waveform", "one.csv", "-o", "wave.csv")
    assert "(g)" in (desk / "wave.csv").read_text(encoding="utf-8-sig")[:200]
