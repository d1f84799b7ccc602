"""What goes wrong on Windows and macOS alone. Stand-ins let most of it be tested anywhere."""

import os
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import soundfile

from tests.commands import run
from workbench.cli import main, root
from workbench.core import atomic
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.engine.inspect.reader import Reader
from workbench.gui.widgets.playback import device
from workbench.report.privacy import hider

ROOT = Path(__file__).parents[1]
windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks an open file")


def export(path):
    with atomic.atomic_write(path) as partial:
        partial.write_bytes(b"%PDF new")


@pytest.fixture
def report(tmp_path):
    (tmp_path / "report.pdf").write_bytes(b"%PDF old")
    return tmp_path / "report.pdf"


@pytest.mark.parametrize("refusals", [2, 99])
def test_an_export_waits_for_a_scanner_and_names_a_program_that_stays(
    report, monkeypatch, refusals
):
    left, replace = iter(range(refusals)), Path.replace

    def held(*paths):
        if next(left, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(*paths)

    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr(atomic, "_PAUSES_S", [0] * 6)
    if refusals == 2:
        export(report)
    else:
        with pytest.raises(InputError, match=r"another program has it open.*Close it there"):
            export(report)
    assert report.read_bytes() == (b"%PDF new" if refusals == 2 else b"%PDF old")
    assert list(report.parent.iterdir()) == [report]


@windows
def test_a_file_that_is_really_held_is_replaced_once_it_is_let_go(report):
    with report.open("rb") as held:
        with pytest.raises(InputError, match="another program has it open"):
            export(report)
        threading.Timer(0.1, held.close).start()
        export(report)
    assert report.read_bytes() == b"%PDF new"


@pytest.mark.parametrize("name", ["a.wav", "a.flac"])
def test_a_recording_on_show_is_not_held_open(tmp_path, name):
    (folder := tmp_path / "takes").mkdir()
    samples = np.arange(1000) / 1024
    soundfile.write(folder / name, samples, 8000)
    with Reader(Clip(folder / name)) as reader:
        for start in (500, 0, 10):
            if sys.platform != "win32":  # where renaming is the test
                assert not [f for f in psutil.Process().open_files() if str(folder) in f.path]
            folder.rename(tmp_path / "moved").rename(folder)
            assert reader.read((0,), start, start + 10)[0].tolist() == [*samples[start:][:10]]


@pytest.fixture
def opened(monkeypatch, tmp_path):
    """The paths that the command line gives to the window."""
    paths = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("workbench.cli.window.open_window", paths.extend)
    for name in ("Run [1].wav", "Run 1.wav", "Run [2].wav", "car.nwp", "info"):
        Path(name).touch()
    return paths


def test_a_file_without_a_command_opens_in_the_window(opened, tmp_path):
    run("car.nwp", "Run 1.wav")
    run(tmp_path)
    assert opened == ["car.nwp", "Run 1.wav", str(tmp_path)]
    assert "gone.nwp: does not exist" in run("gone.nwp", status=2).stderr
    assert "No such command" in run("scna", status=2).stderr
    assert "Missing argument" in run("info", status=2).stderr


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Run [1].wav", ["Run [1].wav"]),
        ("Run [?].wav", ["Run [1].wav", "Run [2].wav"]),
        ("*.wav", ["Run 1.wav", "Run [1].wav", "Run [2].wav"]),
    ],
)
def test_only_stars_and_question_marks_are_wildcards(opened, monkeypatch, typed, meant):
    argv = ["workbench", "open", typed]
    monkeypatch.setattr(root, "sys", SimpleNamespace(platform="win32", argv=argv, stdout=None))
    main(standalone_mode=False)
    assert opened == meant


@pytest.mark.skipif(sys.platform != "win32", reason="needs Windows' rules for paths")
@pytest.mark.parametrize(
    ("path", "written"),
    [
        (r"D:\Clients\BMW\1.wav", "d:/clients\\BMW/1.wav"),
        (r"\\nas\bmw\1.wav", r"\\nas\bmw\1.wav"),
        (r"\\nas\bmw\door\1.wav", "//nas/bmw/door/1.wav"),
        ("/data/bmw/1.wav", "/data/bmw/1.wav"),
    ],
)
def test_a_report_names_no_folder_or_server_however_it_is_spelled(path, written):
    assert hider([path])(f"{written}: is empty.") == "1.wav: is empty."


OPEN_EVENT = """
import sys
from PySide6.QtGui import QFileOpenEvent
from workbench.gui.shell import app
application = app.prepare_application()
workers = app.Workers()
workers.warm_up = lambda: None
window = app.start(workers)
window.workspaces.import_pages = lambda: None
application.sendEvent(application, QFileOpenEvent(sys.argv[1]))
for _ in range(5):
    application.processEvents()
print(window.session.store.path.name, sys.getswitchinterval())
window.close()
workers.close()
"""


def test_the_window_takes_an_open_event_and_keeps_a_switch_interval_that_windows_can(tmp_path):
    from workbench.project.store import Store

    Store(tmp_path / "car.nwp", create=True).close()
    name, interval_s = subprocess.check_output(
        [sys.executable, "-c", OPEN_EVENT, tmp_path / "car.nwp"],
        env=os.environ | {"WORKBENCH_HOME": str(tmp_path)},
        cwd=ROOT,
    ).split()
    assert name == b"car.nwp"
    assert float(interval_s) >= 0.001  # Windows rounds less to 0, and threads spin


def test_numba_writes_to_the_users_folder_and_not_beside_the_code(monkeypatch, tmp_path):
    from workbench.dsp import numba_cache
    from workbench.dsp.meters.compiled import compiled

    with monkeypatch.context() as patch:
        patch.setattr(numba_cache, "sys", SimpleNamespace(platform="win32"))
        patch.setenv("WORKBENCH_HOME", str(tmp_path))
        patch.setenv("NUMBA_CACHE_DIR", "")  # so that it is put back
        patch.delenv("NUMBA_CACHE_DIR")
        numba_cache.choose_cache_folder()
        folder = compiled(export).stats.cache_path
    numba_cache.config.reload_config()
    assert Path(folder).parent == tmp_path / "cache" / "numba"


class SleepingStream:
    """Has room for 300 frames, and then none for ever."""

    samplerate, latency, write_available = 48000, 0.1, 300

    def start(self):
        pass

    def write(self, block):
        assert len(block) <= self.write_available, "PortAudio would never return"
        self.write_available -= len(block)


def test_an_output_lost_in_sleep_is_an_error_and_not_an_endless_wait(monkeypatch):
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    sounddevice = SimpleNamespace(
        PortAudioError=ConnectionError,
        query_devices=lambda kind: {"max_output_channels": 2},
        OutputStream=lambda **_: SleepingStream(),
    )
    monkeypatch.setattr(device, "load_sounddevice", lambda: sounddevice)
    monkeypatch.setattr(device, "LOST_S", 0.02)
    output = device.Device()
    output.write(np.zeros((200, 2)))
    with pytest.raises(device.DeviceError, match="The sound output stopped"):
        output.write(np.zeros((200, 2)))


def test_a_sound_system_that_fails_to_start_is_told_in_a_line(monkeypatch, tmp_path):
    (tmp_path / "sounddevice.py").write_text(
        "class PortAudioError(Exception): pass\nraise PortAudioError('Unanticipated host error')"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    with pytest.raises(device.DeviceError, match=r"did not start \(Unanticipated host error\)"):
        device.Device()
