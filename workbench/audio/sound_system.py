"""Loading PortAudio, for playing and for recording."""

import sys
from types import ModuleType


class DeviceError(Exception):
    """There is no sound device, or it stopped working."""


def load_sounddevice() -> ModuleType:
    """The module, whose import loads and starts PortAudio. Either may fail."""
    try:
        import sounddevice
    except OSError as error:
        remedy = "Install libportaudio2." if sys.platform == "linux" else "Reinstall."
        raise DeviceError(f"Sound cannot be played or recorded ({error}). {remedy}") from error
    except Exception as error:  # PortAudioError, which has no name until the import succeeds
        raise DeviceError(
            f"The sound system did not start ({error}). Check the device, and try again."
        ) from error
    return sounddevice
