"""Recording from a sound card."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from workbench.api.arguments import ModelLike, as_model
from workbench.audio.capture.devices import InputDevice
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.setup import Setup
from workbench.engine.record.input import LiveInput, list_devices
from workbench.engine.record.job import check_take, run_take
from workbench.engine.record.monitor import Monitor
from workbench.engine.record.result import Take
from workbench.engine.record.settings import MOST_INPUTS, InputSettings, parse_inputs
from workbench.engine.scan.result import Event, Sensitivity
from workbench.project.setup_file import checked, load_setup


def input_devices() -> list[InputDevice]:
    """The sound inputs that are connected now, with the default one first. None is opened."""
    return list_devices()


def record(
    file: str | os.PathLike[str],
    seconds: float | None = None,
    *,
    device: str = "",
    channels: int | None = None,
    inputs: str | Sequence[int] = (),
    rate_hz: float | None = None,
    setup: Setup | str | os.PathLike[str] | None = None,
    model: ModelLike | None = None,
    sensitivity: Sensitivity = "normal",
    on_event: Callable[[Event], object] | None = None,
    control: Callable[[], str | None] | None = None,
    progress: Progress = SILENT,
) -> Take:
    """Record a new WAV for `seconds`, or until Ctrl+C or a notebook's interrupt.

    `on_event` gets each event as it ends, named by `model`. `control` is called about 20 times
    a second, and may answer "mark" for "I heard it", or "stop". A take that ends early, as on a
    full disk, is returned with its `problem`.
    """
    settings = settings_of(device, channels, inputs, rate_hz, setup)
    path, loaded = Path(file), as_model(model) if model else None
    check_take(path, seconds)
    with LiveInput(settings) as live:
        live.wait_open(progress)
        if not (on_event or control):
            return run_take(live, path, seconds, progress, stop=live.stop)
        with closing(Monitor(live, loaded, sensitivity)) as monitor:
            once = progress.noting()[0]

            def tick() -> None:
                match control and control():
                    case "mark":
                        monitor.mark()
                    case "stop":
                        monitor.stop()
                if monitor.problem:
                    once.warn(monitor.problem)
                if on_event:
                    for event in monitor.newly_ended():
                        on_event(event)

            return run_take(live, path, seconds, progress, tick, monitor.stop)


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
