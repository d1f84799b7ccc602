"""Recording from a sound card."""

import os
from collections.abc import Sequence

from workbench.core.errors import InputError
from workbench.core.setup import Setup
from workbench.engine.record.settings import MOST_INPUTS, InputSettings, parse_inputs
from workbench.project.setup_file import checked, load_setup


def settings_of(
    device: str = "",
    channels: int | None = None,
    inputs: str | Sequence[int] = (),
    rate_hz: float | None = None,
    setup: Setup | str | os.PathLike[str] | None = None,
) -> InputSettings:
    """What is to be recorded, from the arguments that functions and commands share."""
    numbers = parse_inputs(inputs) if isinstance(inputs, str) else tuple(map(int, inputs))
    if channels is not None:
        if numbers:
            raise InputError("Give the number of channels or the inputs, but not both.")
        if not 1 <= channels <= MOST_INPUTS:
            raise InputError(f"{channels} channels cannot be recorded. Give 1 to {MOST_INPUTS}.")
        numbers = tuple(range(1, channels + 1))
    if setup is not None:
        setup = checked(setup) if isinstance(setup, Setup) else load_setup(os.fspath(setup))
    return InputSettings(device, numbers, rate_hz, setup)
