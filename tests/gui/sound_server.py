"""A private PulseAudio server whose one sink is recorded, for testing playback for real."""

import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

RATE = 48000


class SoundServer:
    """Listens only on a socket in its own folder."""

    programs = ("pulseaudio", "parec")

    def __init__(self, folder):
        self.folder, self.address = folder, f"unix:{folder}/socket"
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/no-bus",
        }
        self._processes = []
        self._pieces = []

    def alsa_default(self):
        """What ALSA's default device is while it runs."""
        return f'type pulse server "{self.address}"'

    def start(self):
        for name in ("socket", "commands"):
            (self.folder / name).unlink(missing_ok=True)
        self._run(
            *("pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"),
            *("--realtime=no", "--high-priority=no", "-L"),
            f"module-null-sink sink_name=test rate={RATE} channels=2 format=float32le norewinds=1",
            "-L",
            f"module-native-protocol-unix socket={self.folder}/socket auth-anonymous=1",
            *("-L", f"module-cli-protocol-unix socket={self.folder}/commands"),
        )
        self._wait_for((self.folder / "socket").exists)
        self._pieces = pieces = []
        self._recorder = recorder = self._run(
            *("parec", f"--server={self.address}", "--device=test.monitor", f"--rate={RATE}"),
            *("--format=float32le", "--channels=2", "--latency-msec=10"),
        )

        def record():
            with recorder.stdout:
                pieces.extend(iter(lambda: recorder.stdout.read(2048), b""))

        threading.Thread(target=record, daemon=True).start()
        self._wait_for(lambda: pieces)

    def stop(self):
        while self._processes:
            process = self._processes.pop()
            process.kill()
            process.wait()

    def stop_keeping(self):
        """Keep no more of what is played, which would look like a leak."""
        self._recorder.kill()

    def drop_streams(self):
        """Cut off whatever is playing, as unplugging headphones does."""
        with socket.socket(socket.AF_UNIX) as commands:
            commands.connect(str(self.folder / "commands"))
            commands.sendall("".join(f"kill-sink-input {n}\n" for n in range(50)).encode())
            commands.shutdown(socket.SHUT_WR)
            while commands.recv(4096):
                pass

    def recorded_s(self):
        """How long it has recorded, silence included."""
        return sum(map(len, self._pieces[:])) / (8 * RATE)  # two channels of float32

    def recorded(self):
        """What has come out so far, without the silence before and after it."""
        samples = np.frombuffer(b"".join(self._pieces[:]), "<f4").reshape(-1, 2)
        sounding = np.flatnonzero(samples.any(axis=1))
        return samples[sounding[0] : sounding[-1] + 1] if len(sounding) else samples[:0]

    def _run(self, *command):
        output = subprocess.PIPE if command[0] == "parec" else subprocess.DEVNULL
        options = {"env": self.environment, "stdout": output, "stderr": subprocess.DEVNULL}
        self._processes.append(subprocess.Popen(command, **options))
        return self._processes[-1]

    def _wait_for(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, "the sound server did not start"
            time.sleep(0.01)


@contextmanager
def sound_server(kind=SoundServer, *settings):
    """A running server that is this process's only sound device."""
    plugin = next(Path("/usr/lib").glob("*/alsa-lib/libasound_module_pcm_pulse.so"), None)
    if not (all(map(shutil.which, kind.programs)) and plugin):
        pytest.skip("needs pulseaudio, pulseaudio-utils and libasound2-plugins")
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        server, config = kind(Path(folder), *settings), Path(folder) / "alsa.conf"
        config.write_text(f"pcm.default {{ {server.alsa_default()} }}")
        patch.setenv("ALSA_CONFIG_PATH", str(config))
        try:
            server.start()
            yield server
        finally:
            server.stop()
