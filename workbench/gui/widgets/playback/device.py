"""The computer's sound output."""

import sys
import time
from contextlib import suppress
from functools import partial

import numpy as np

from workbench.core.arrays import Array

LATENCY_S = 0.15  # longer than any pause that drawing causes
USUAL_RATE_HZ = 48000  # ALSA names 44100 as its default whatever the server behind it runs at


class DeviceError(Exception):
    """There is no sound output, or it stopped working."""


class Device:
    """The default output, opened. `write` waits for room, so the device sets the pace."""

    def __init__(self) -> None:
        look_again = "sounddevice" in sys.modules
        try:
            import sounddevice
        except OSError as error:
            remedy = "Install libportaudio2." if sys.platform == "linux" else "Reinstall."
            raise DeviceError(f"Sound cannot be played ({error}). {remedy}") from error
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
            self._stream.write(np.ascontiguousarray(mapped, np.float32))
            waiting = max(self._held - self._stream.write_available, 0)
        except self._failure as error:
            raise DeviceError("The sound output stopped. Check it, and play again.") from error
        self.written += len(block)
        self._clock = (self.written - waiting, time.monotonic())

    def heard(self) -> float:
        """How many frames have come out. Any thread may ask."""
        frames, at = self._clock
        return min(frames + (time.monotonic() - at) * self.rate_hz, self.written)

    def close(self) -> None:
        with suppress(self._failure):
            self._stream.close()
