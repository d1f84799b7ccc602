"""What is recorded: a device's inputs, and the set-up that describes them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from workbench.audio.formats.track import named
from workbench.audio.recording import Channel
from workbench.core.errors import InputError
from workbench.core.setup import SENSOR_ROLES, Setup
from workbench.core.wording import counted

MOST_INPUTS = 64
RATES_HZ = (1000, 768_000)


@dataclass(frozen=True)
class InputSettings:
    """The inputs become the file's channels, in their order. A set-up numbers those channels."""

    device: str = ""  # its name, or a part of it; the default one when empty
    inputs: tuple[int, ...] = ()  # from 1; when empty, as many as the set-up or the device has
    rate_hz: float | None = None  # 48 kHz if the device has it, or else its own
    setup: Setup | None = None

    def checked_inputs(self) -> tuple[int, ...]:
        """The inputs, if they and the rate can be right. Empty leaves them to the device."""
        low_hz, high_hz = RATES_HZ
        if self.rate_hz is not None and not low_hz <= self.rate_hz <= high_hz:
            raise InputError(
                f"{self.rate_hz:g} Hz is no sound card's rate. Give one such as 48000."
            )
        rows = self.setup.channels if self.setup else ()
        inputs = self.inputs or tuple(range(1, 1 + max((r.number or 0 for r in rows), default=0)))
        if len(set(inputs)) < len(inputs) or not all(1 <= each <= MOST_INPUTS for each in inputs):
            raise InputError(f"Give each input once, by a number from 1 to {MOST_INPUTS}.")
        for row in (each for each in rows if each.said_role in (None, *SENSOR_ROLES)):
            if row.number is None:
                raise InputError(f"Channel {row.title} of the set-up has no number. Give it one.")
            if row.number > len(inputs):
                raise InputError(
                    f"The set-up has a channel {row.title}, but {counted(len(inputs), 'input')} "
                    "would be recorded. Record more inputs, or choose another set-up."
                )
        return inputs


def parse_inputs(text: str) -> tuple[int, ...]:
    """The numbers in a text such as `1-4, 7`."""
    inputs: list[int] = []
    for part in filter(None, re.split(r"[,;\s]+", re.sub(r"\s*[-–]\s*", "-", text))):
        found = re.fullmatch(r"(\d{1,3})(?:-(\d{1,3}))?", part)
        if not found or int(found[2] or found[1]) < int(found[1]):
            raise InputError(f"{text!r} names no inputs. Write them as in 1-4, 7.")
        inputs += range(int(found[1]), int(found[2] or found[1]) + 1)
    return tuple(inputs)


def channel_names(inputs: Sequence[int], setup: Setup | None) -> list[str]:
    """The set-up's names. Another channel is named after its input, if their numbers differ."""
    names = {row.number: row.name for row in setup.channels} if setup else {}
    channels = (
        Channel(names.get(number) or f"Input {each}" * (each != number))
        for number, each in enumerate(inputs, 1)
    )
    return [each.name for each in named(channels)]
