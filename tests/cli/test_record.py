"""Recording for real, from a private sound server."""

import json
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
import soundfile
from click.testing import CliRunner

import workbench
from tests.sound_input import counter, frames_counted, sound_input
from workbench.audio.formats.markers import read_markers
from workbench.cli import main

RATE = 16000


@pytest.fixture(scope="module")
def source():
    with sound_input(3, RATE) as running:
        running.play(counter(3))
        yield running


def is_unbroken(path):
    counted = frames_counted(soundfile.read(path)[0])
    return (np.diff(counted[counted > 0]) == 1).all()


def marked_command(path):
    """The running command, once its file has a mark."""
    words = ["record", "-o", path, "--channels", "3", "--rate", str(RATE), "--json"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = psutil.Popen([sys.executable, "-m", "workbench", *words], **pipes)
    assert process.stderr.readline().startswith(b"Recording")
    process.stdin.write(b"\n")
    process.stdin.flush()
    while not read_markers(path):
        assert process.poll() is None
        time.sleep(0.02)
    return process


def test_chosen_inputs_are_recorded_bit_for_bit_and_never_over_a_file(source, tmp_path):
    assert [each.name for each in workbench.input_devices()] == ["default"]
    assert not source.is_open
    take = workbench.record(tmp_path / "a.wav", 0.3, inputs="3,2", rate_hz=RATE)
    assert (take.frames, take.dropouts, take.problem) == (4800, 0, "")
    assert is_unbroken(take.file) and soundfile.read(take.file)[0].any()
    assert workbench.open_recording(take.file).info.channel_names == ["Input 3", "Channel 2"]
    before = take.file.read_bytes()
    with pytest.raises(workbench.InputError, match="never recorded over"):
        workbench.record(take.file, 0.1)
    assert take.file.read_bytes() == before


@pytest.mark.parametrize(
    "words", ["--device nothing", "--inputs 40", "--seconds 0", "--rate 5", "--inputs x"]
)
def test_what_cannot_be_recorded_is_refused_in_a_line(words, source, tmp_path):
    result = CliRunner().invoke(main, ["record", "-o", str(tmp_path / "a.wav"), *words.split()])
    assert (result.exit_code, len(result.output.splitlines())) == (2, 1)
    assert not list(tmp_path.iterdir())


def test_ctrl_c_ends_a_take_cleanly_with_its_mark(source, tmp_path):
    process = marked_command(path := tmp_path / "a.wav")
    process.send_signal(2)
    printed = json.loads(process.communicate()[0])
    assert process.returncode == 0 and is_unbroken(path)
    assert (printed["file"], printed["frames"]) == (str(path), soundfile.info(path).frames)
    assert [each["label"] for each in printed["markers"]] == ["I heard it"]


def test_a_take_outlives_the_death_of_all_its_processes(source, tmp_path):
    process = marked_command(path := tmp_path / "a.wav")
    frames = soundfile.info(path).frames
    for each in (*process.children(), process):
        each.kill()
    process.communicate()
    assert soundfile.info(path).frames >= frames > 0
    assert is_unbroken(path) and len(read_markers(path)) == 1


def test_a_full_disk_ends_the_take_and_keeps_it(source, tmp_path):
    def control():
        for child in set(psutil.Process().children()) - others:
            child.rlimit(psutil.RLIMIT_FSIZE, (200_001, 200_001))
        return "mark"

    others, path = set(psutil.Process().children()), tmp_path / "a.wav"
    take = workbench.record(path, channels=3, rate_hz=RATE, control=control)
    assert "cannot grow" in take.problem and take.frames == soundfile.info(path).frames
    assert path.stat().st_size >= 200_001 - 12 * 320 and is_unbroken(path)
    assert read_markers(path)


def test_an_unplugged_device_ends_the_take_and_keeps_it(tmp_path):
    def unplug(fraction, text):
        if fraction > 0.002 and not unplugged:
            unplugged.append(source.unplug())

    with sound_input(2, RATE) as source:
        source.play(counter(2))
        unplugged, progress = [], workbench.Progress(unplug).muted()
        take = workbench.record(tmp_path / "a.wav", 100, rate_hz=RATE, progress=progress)
    assert "stopped giving sound" in take.problem
    assert take.frames == soundfile.info(take.file).frames > 0.2 * RATE
