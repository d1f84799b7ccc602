"""The computer's sound output."""

import sys
import time
from contextlib import suppress
from functools import partial

import numpy as np

from workbench.audio.sound_system import DeviceError, load_sounddevice
from workbench.core.arrays import Array

LATENCY_S = 0.15  # longer than any pause that drawing causes
LOST_S = 2.0  # an output that takes nothing for this long is gone
POLL_S = 0.005
USUAL_RATE_HZ = 48000  # ALSA names 44100 as its default whatever the server behind it runs at


class Device:
    """The default output, opened. `write` waits for room, so the device sets the pace."""

    def __init__(self) -> None:
        look_again = "sounddevice" in sys.modules
        sounddevice = load_sounddevice()
        self._failure = sounddevice.PortAudioError
        try:
            if look_again:  # PortAudio lists the devices only when it starts
                sounddevice._terminate()
                sounddevice._initialize()
            found = sounddevice.query_devices(kind="output")
            self.channels = min(found["max_output_channels"], 2)
            opened = partial(sounddevice.OutputStream, channels=self.channels, latency=LATENCY_S)
            try:
                self._stream = opened(samplerate=USUAL_RATE_HZ)
            except self._failure:
                self._stream = opened()
            self._stream.start()
        except (self._failure, ValueError) as error:
            raise DeviceError(
                "No sound output was found. Connect headphones or speakers, and play again."
            ) from error
        self.rate_hz = float(self._stream.samplerate)
        self.written = 0
        self._held = self._stream.latency * self.rate_hz  # frames between a write and the ear
        self._clock = (0.0, time.monotonic())

    def write(self, block: Array) -> None:
        """Queue a block [frames, 1 or 2]. A mono output gets the left channel, never a sum."""
        mapped = np.broadcast_to(block[:, : self.channels], (len(block), self.channels))
        try:
            while len(mapped):
                piece, mapped = np.split(mapped, [self._room()])
                self._stream.write(np.ascontiguousarray(piece, np.float32))
            waiting = max(self._held - self._stream.write_available, 0)
        except self._failure as error:
            raise DeviceError("The sound output stopped. Check it, and play again.") from error
        self.written += len(block)
        self._clock = (self.written - waiting, time.monotonic())

    def _room(self) -> int:
        """Wait for room here: PortAudio's own wait never ends once a device is lost in sleep."""
        for _ in range(round(LOST_S / POLL_S)):
            if (frames := self._stream.write_available) > 0:
                return frames
            time.sleep(POLL_S)
        raise self._failure("The output takes no more sound")

    def heard(self) -> float:
        """How many frames have come out. Any thread may ask."""
        frames, at = self._clock
        return min(frames + (time.monotonic() - at) * self.rate_hz, self.written)

    def close(self) -> None:
        with suppress(self._failure):
            self._stream.close()
