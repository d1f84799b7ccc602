"""The computer's sound inputs. Only a child process loads PortAudio for them.

It lists devices once, as it starts, and may hang on one that is gone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any

from workbench.audio.sound_system import DeviceError, load_sounddevice
from workbench.core.child import Link, Message
from workbench.core.errors import InputError
from workbench.core.wording import counted, listed

USUAL_RATE_HZ = 48000
BLOCK_S = 0.02
BUFFER_S = 0.3  # how long the recorder may be kept waiting
NO_INPUT = "No sound input was found. Connect a microphone or an interface, and try again."
_WASAPI, _CORE_AUDIO = "Windows WASAPI", "Core Audio"
_ANY_NUMBER = 32  # ALSA's sound servers offer this many inputs or more, whatever they have


@dataclass(frozen=True)
class InputDevice:
    """A sound input. Where several drivers offer inputs, its name ends with its own."""

    name: str
    inputs: int
    rate_hz: float  # its usual one
    driver: str
    is_default: bool
    index: int  # PortAudio's, which changes as devices come and go

    @property
    def usual_inputs(self) -> int:
        """How many inputs are recorded unless the user says."""
        return 2 if self.driver == "ALSA" and self.inputs >= _ANY_NUMBER else self.inputs


def send_devices(link: Link, _: SimpleQueue[Message]) -> None:
    """The main function of a child that only lists them."""
    link.send("devices", input_devices())


def input_devices() -> list[InputDevice]:
    """The inputs, with the default one first."""
    library = _library()
    drivers = library.query_hostapis()
    found = [each for each in library.query_devices() if each["max_input_channels"]]
    # Windows' default driver gives two channels at most, resampled.
    defaults = [each["default_input_device"] for each in drivers if each["name"] == _WASAPI]
    default = next((index for index in defaults if index >= 0), library.default.device[0])
    several = len({each["hostapi"] for each in found}) > 1
    devices: dict[str, InputDevice] = {}
    for each in found:
        driver = drivers[each["hostapi"]]["name"]
        name = " ".join(each["name"].split()) + f" [{driver}]" * several
        while name in devices:
            name += " (another)"
        form = each["max_input_channels"], each["default_samplerate"]
        devices[name] = InputDevice(name, *form, driver, each["index"] == default, each["index"])
    return sorted(devices.values(), key=lambda each: (not each.is_default, each.driver != _WASAPI))


def find_device(devices: Sequence[InputDevice], name: str) -> InputDevice:
    """The device with this name, or with this part of a name. With none, the default one."""
    if not devices:
        raise InputError(NO_INPUT)
    wanted = name.strip().casefold()
    exact = [each for each in devices if each.name.casefold() == wanted]
    found = exact or [each for each in devices if wanted in each.name.casefold()]
    if not found:
        names = listed([each.name for each in devices])
        raise InputError(f"There is no sound input {name!r}. Connect it, or choose from {names}.")
    rivals = [each.name for each in found if each.driver == found[0].driver]
    if wanted and len(rivals) > 1:
        raise InputError(f"{name!r} may be {listed(rivals)}. Give more of the device's name.")
    return found[0]


def open_stream(
    device: InputDevice, inputs: int, rate_hz: float | None, callback: Callable[..., None]
) -> Any:
    """A running sounddevice stream of the device's first inputs, in float32."""
    if inputs > device.inputs:
        raise InputError(
            f"{device.name}: has {counted(device.inputs, 'input')}, and no input {inputs}. "
            "Choose other inputs or another device."
        )
    library, cause = _library(), ""
    for rate in [rate_hz] if rate_hz else [USUAL_RATE_HZ, device.rate_hz]:
        for extra in _driver_settings(library, device.driver):
            try:
                stream = library.RawInputStream(
                    rate, round(BLOCK_S * rate), device.index, inputs, "float32", BUFFER_S, extra,
                    callback,
                )  # fmt: skip
                stream.start()
                return stream
            except library.PortAudioError as error:
                cause = str(error.args[0]).rpartition(": ")[2]
    raise InputError(
        f"{device.name}: cannot record {counted(inputs, 'input')} at {rate:g} Hz ({cause}). "
        "Choose another rate, close other programs that use it, or allow this one the microphone."
    )


def _driver_settings(library: Any, driver: str) -> list[Any]:
    """Ways to open a device, the truest first: the system then neither resamples nor enhances."""
    if driver == _WASAPI:
        return [library.WasapiSettings(exclusive=True), library.WasapiSettings(auto_convert=True)]
    if driver == _CORE_AUDIO:
        return [library.CoreAudioSettings(change_device_parameters=True), None]
    return [None]


def _library() -> Any:
    try:
        return load_sounddevice()
    except DeviceError as error:
        raise InputError(str(error)) from error
