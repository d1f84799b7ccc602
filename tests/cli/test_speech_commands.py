import json

import pytest

from tests.commands import run
from workbench.api import speech
from workbench.engine.demo import make_demo


@pytest.fixture(scope="module")
def manifest():
    return make_demo("voices")


@pytest.fixture(scope="module")
def model(manifest, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "direct.nwm"
    run("train", manifest, "--where", "condition=direct", "--recipe", "speaker-mfcc", "-o", path)
    return path


def test_verify_warns_of_another_device_until_the_model_is_adapted(manifest, model, tmp_path):
    phone, adapted = (manifest, "--where", "condition=phone"), tmp_path / "phone.nwm"
    assert "another device" in run("verify", model, "speaker 1", *phone).stderr
    described = json.loads(run("adapt", model, *phone, "-o", adapted, "--json").stdout)
    assert described["model"] == speech.adapt(model, manifest, where=["condition=phone"]).name
    assert "another device" not in run("verify", adapted, "speaker 1", *phone).stderr
    run("plot", "correction", adapted, "-o", tmp_path / "filter.csv")
    assert "Gain" in (tmp_path / "filter.csv").read_text("utf-8-sig")
    refused = run("plot", "correction", model, "-o", tmp_path / "none.csv", status=2)
    assert "has not been adapted" in refused.stderr


def test_the_mismatch_study_gives_the_numbers_of_the_api(manifest, tmp_path):
    options = ("--recipe", "speaker-lpc", "--test-frames", 100, "-o", tmp_path / "matrix.svg")
    rows = json.loads(run("study", "mismatch", manifest, *options, "--json").stdout)
    cells = speech.mismatch_study(manifest, "speaker-lpc", test_frames=100).cells
    assert [row["accuracy"] for row in rows] == [cell.plain.accuracy for cell in cells]
    assert [row["adapted_accuracy"] is None for row in rows] == [True, False, False, True]
    assert (tmp_path / "matrix.svg").stat().st_size > 1000


def test_the_noise_study_prints_a_row_for_each_level(manifest):
    noise = manifest.parent / "synthetic babble.wav"
    data = (manifest, "--label", "mode", "--where", "condition=direct")
    options = ("--noise", noise, "--snr", 0, "--snr", -5, "--json")
    rows = json.loads(run("study", "noise", *data, *options).stdout)
    assert [(row["snr_db"], row["recordings"]) for row in rows] == [(None, 60), (0, 60), (-5, 60)]


def test_segments_cover_the_recording_and_save_as_labels(manifest, model, tmp_path):
    file, labels = manifest.parent / "synthetic conversation.wav", tmp_path / "turns.TextGrid"
    rows = json.loads(run("segments", model, file, "--labels", labels, "--json").stdout)
    assert [row["start_s"] for row in rows] == [0, *(row["end_s"] for row in rows[:-1])]
    assert rows[-1]["end_s"] == pytest.approx(31.5)
    assert rows[0]["label"] in labels.read_text("utf-8")
    run("plot", "segments", model, file, "-o", tmp_path / "turns.png")
    assert (tmp_path / "turns.png").stat().st_size > 1000


def test_bad_input_gets_one_line(manifest, model, tmp_path):
    assert "Name one of them" in run("segments", model, manifest, status=2).stderr
    assert "gone.wav" in run("segments", model, tmp_path / "gone.wav", status=2).stderr
    refused = run("study", "mismatch", manifest, "--where", "condition=phone", status=2)
    assert len(refused.stderr.splitlines()) == 1
