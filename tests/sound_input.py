"""A private PulseAudio source that a test feeds, and that is the only sound input."""

import itertools
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np

from tests.gui.sound_server import SoundServer, sound_server

# ALSA's order for 8 channels, so that the server mixes none.
_POSITIONS = (
    "front-left front-right rear-left rear-right front-center lfe side-left side-right".split()  # noqa: SIM905
)


class SoundInput(SoundServer):
    """What is played comes out of the source `rig.monitor`, at the server's own pace.

    Record with all its channels and at its rate to get the samples unchanged.
    """

    programs = (*SoundServer.programs, "pacat", "pactl")

    def __init__(self, folder, channels, rate):
        super().__init__(folder)
        self.channels, self.rate = channels, rate
        odd = {1: ["mono"], 3: [*_POSITIONS[:2], "aux0"], 7: [*_POSITIONS[:6], "aux0"]}
        self._map = ",".join(odd.get(channels, _POSITIONS[:channels]))

    def alsa_default(self):
        ends = (
            f'{end}.pcm {{ type pulse server "{self.address}" device "{device}" }}'
            for end, device in (("playback", "test"), ("capture", "rig.monitor"))
        )
        return f"type asym {' '.join(ends)}"

    def start(self):
        super().start()
        self.module = self.control(
            *("load-module", "module-null-sink", "sink_name=rig", f"rate={self.rate}"),
            *(f"channels={self.channels}", f"channel_map={self._map}"),
            *("format=float32le", "norewinds=1"),
        )

    def control(self, *words):
        command = ["pactl", f"--server={self.address}", *words]
        done = subprocess.run(command, env=self.environment, capture_output=True, check=True)
        return done.stdout.decode().strip()

    @property
    def is_open(self):
        """Whether any program is recording from it."""
        return len(self.control("list", "short", "source-outputs").splitlines()) > 1

    def forget(self):
        """Free what has come out of the sound output so far."""
        self._pieces.clear()

    def unplug(self):
        """Remove every source, since the server would move a recorder to any that is left."""
        self.control("unload-module", "module-null-sink")

    def play(self, blocks):
        """Start feeding an array [frames, channels], blocks of them, or a file of float32."""
        command = ["pacat", f"--server={self.address}", "--device=rig", f"--rate={self.rate}"]
        command += ["--format=float32le", f"--channels={self.channels}"]
        command += [f"--channel-map={self._map}"]
        if isinstance(blocks, Path):
            command, blocks = [*command, "--raw", blocks], ()
        player = subprocess.Popen(
            command, env=self.environment, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self._processes.append(player)

        def feed():
            with suppress(OSError), player.stdin:
                for block in [blocks] if isinstance(blocks, np.ndarray) else blocks:
                    player.stdin.write(block.astype("<f4").tobytes())

        threading.Thread(target=feed, daemon=True).start()
        return player


def counter(channels):
    """Endless blocks whose first two channels count the frames, exactly and quietly."""
    for first in itertools.count(1, 4096):
        high, low = np.divmod(np.arange(first, first + 4096), 1 << 16)
        yield np.column_stack([low, high, *[low] * (channels - 2)]) / (1 << 20)


def frames_counted(samples):
    """The numbers in a recording of `counter`."""
    return (samples[:, :2].astype(float) @ [1 << 20, 1 << 36]).astype(np.int64)


def sound_input(channels=2, rate=48000):
    """A running server. Its source is the default input, and `recorded` is what is played."""
    return sound_server(SoundInput, channels, rate)
