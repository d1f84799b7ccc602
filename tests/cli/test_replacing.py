"""An output takes the place of an earlier one, and never of a file of the user's."""

import shutil

import numpy as np
import pytest
import soundfile

import workbench
from tests.cli.test_recognition_commands import SMALL
from tests.commands import run
from tests.synthetic import write_classes
from workbench.core.replacing import allow

NOISE = np.random.default_rng(0).normal(0, 0.1, 2000)
SIGNAL = "Time (s),Mic [Pa]\r\n" + "".join(f"{n / 8000},{x:.4f}\r\n" for n, x in enumerate(NOISE))
OWN = {
    "a.csv": SIGNAL,
    "b.csv": SIGNAL,
    "excel.csv": "\ufeff" + SIGNAL,
    "short.csv": "0.1\n0.2\n0.3\n",
    "list.csv": "file,label\na.csv,knock\n",
    "excel-list.csv": "\ufeffFile,Label\r\na.csv,knock\r\n",
    "labels.txt": "0.1\t0.2\tknock\n",
    "rig.toml": '[[channel]]\nnumber = 1\nrole = "microphone"\n',
    "limits.toml": 'name = "Mine"\nmetric = "laeq"\nlimit = 60.0\n',
}
THEIRS = [*OWN, "m.nwm", "takes/squeak/0.wav"]
TAKE = "takes/knock/0.wav"


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replacing")
    write_classes(folder / "takes", classes=["knock", "squeak"])
    for name, text in OWN.items():
        (folder / name).write_bytes(text.encode())
    run("train", folder / "takes", "-o", folder / "m.nwm", *SMALL)
    return folder


@pytest.fixture
def desk(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "desk"))
    return tmp_path / "desk"


def test_a_pattern_after_csv_does_not_take_the_first_recording(desk):
    result = run("measure", "--csv", "a.csv", "b.csv", status=2)
    assert "a.csv: is a recording" in result.stderr
    assert (desk / "a.csv").read_bytes() == SIGNAL.encode()


@pytest.mark.parametrize(
    "command", [f"measure {TAKE} --csv", f"scan {TAKE} --labels", f"plot waveform {TAKE} -o"]
)
def test_no_output_option_replaces_a_file_of_the_users(desk, prepared, command):
    for name in THEIRS:
        assert name in run(*command.split(), name, status=2).stderr.replace("\\", "/")
        assert (desk / name).read_bytes() == (prepared / name).read_bytes()


def test_no_function_saves_over_another_kind_of_file(desk):
    model, setup = workbench.load_model("m.nwm"), workbench.load_setup("rig.toml")
    regions = [workbench.Region(0.0, 0.1, "new")]
    saves = {
        "m.nwm": lambda path: workbench.save_model(model, path),
        "rig.toml": lambda path: workbench.save_setup(setup, path),
        "labels": lambda path: workbench.write_labels(path, regions, "audacity"),
        "table": lambda path: workbench.write_labels(path, regions, "csv"),
        "sound": lambda path: workbench.save_sound(TAKE, path),
    }
    for own, save in saves.items():
        for name in set(THEIRS) - {own}:
            before = (desk / name).read_bytes()
            with pytest.raises(workbench.InputError, match="another name"):
                save(name)
            assert (desk / name).read_bytes() == before
        for _ in range(2):
            save(own)
    assert not list(desk.rglob(".partial*"))


def test_a_pattern_of_models_does_not_take_the_first(desk, prepared):
    shutil.copy("m.nwm", "n.nwm")
    assert "m.nwm: is a model" in run("adapt", "-o", "m.nwm", "n.nwm", "takes", status=2).stderr
    assert (desk / "m.nwm").read_bytes() == (prepared / "m.nwm").read_bytes()


@pytest.mark.parametrize(
    "command",
    [
        f"measure {TAKE} --csv out.csv",
        "scan knock.wav --labels out.txt",
        "scan knock.wav --labels out.TextGrid",
        f"plot waveform {TAKE} -o out.csv",
        f"plot waveform {TAKE} -o out.svg",
    ],
)
def test_a_command_runs_again_over_its_own_output(desk, command):
    for name, at in (("knock", 16000), ("squeak", 32000)):
        drive = np.random.default_rng(0).normal(0, 0.005, 48000)
        drive[at : at + 2000] += NOISE
        soundfile.write(f"{name}.wav", drive, 16000)
    output = desk / command.split()[-1]
    run(*command.split())
    first = output.read_bytes()
    run(*command.replace("knock", "squeak").split())
    assert output.read_bytes() != first


def test_results_from_another_computer_are_replaced(desk, monkeypatch):
    run("identify", "m.nwm", "takes", "--csv", "out.csv")
    monkeypatch.setenv("WORKBENCH_HOME", str(desk / "other home"))
    run("identify", "m.nwm", TAKE, "--csv", "out.csv")
    run("train", "takes", "-o", "m.nwm", *SMALL)
    assert len((desk / "out.csv").read_bytes().splitlines()) == 2


def test_results_that_were_corrected_by_hand_are_the_users(desk):
    run("identify", "m.nwm", "takes", "--csv", "out.csv")
    (desk / "out.csv").write_bytes((desk / "out.csv").read_bytes().replace(b",knock", b",thud"))
    assert "been edited" in run("identify", "m.nwm", TAKE, "--csv", "out.csv", status=2).stderr


def test_what_a_dialog_asked_about_is_replaced_and_is_then_the_users(desk):
    allow(desk / "labels.txt")
    workbench.write_labels("labels.txt", [workbench.Region(0.0, 0.1, "by ear")])
    run("scan", TAKE, "--labels", "labels.txt", status=2)
    assert workbench.read_labels("labels.txt")[0].label == "by ear"
