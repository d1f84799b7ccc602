"""`workbench record`."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

import click

from workbench.cli.options import json_option, received
from workbench.cli.output import print_json, print_table
from workbench.cli.root import main


def input_settings(
    device: str, channels: int | None, inputs: str, rate_hz: float | None, setup: str | None
) -> Any:
    """The `InputSettings` that the options stand for."""
    from workbench.api.record import settings_of

    return settings_of(device, channels, inputs, rate_hz, setup)


input_options = received(
    "settings",
    input_settings,
    click.option("--device", default="", metavar="NAME", help="A name, or a part of one."),
    click.option(
        "--channels",
        type=click.IntRange(1, 64),
        metavar="N",
        help="Record the first N inputs. Default: as many as the set-up or the device has.",
    ),
    click.option("--inputs", default="", metavar="LIST", help="Record these, as in 1-4,7."),
    click.option(
        "--rate", "rate_hz", type=float, metavar="HZ", help="Default: 48000, if the device has it."
    ),
    click.option(
        "--setup", metavar="FILE", help="The channels' names, roles and calibrations, as TOML."
    ),
)


@main.command()
@click.option("-o", "--output", metavar="FILE", help="The WAV to make. It must not exist.")
@click.option(
    "--seconds", "--duration", type=float, metavar="S", help="Default: until Ctrl+C is pressed."
)
@input_options
@click.option("--model", metavar="MODEL", help="Name the events with this model.")
@click.option(
    "--sensitivity",
    type=click.Choice(["low", "normal", "high"]),
    default="normal",
    show_default=True,
    help="High finds fainter events, and more that are only noise.",
)
@click.option("--list", "lists", is_flag=True, help="List the devices, and record nothing.")
@json_option
def record(
    output: str | None,
    seconds: float | None,
    settings: Any,
    model: str | None,
    sensitivity: Any,
    lists: bool,
    as_json: bool,
) -> None:
    """Record from a sound card or an interface.

    Enter marks "I heard it", and Ctrl+C ends the take. Events are printed as they happen.
    """
    from workbench.api import record as api
    from workbench.core.progress import Progress

    if lists:
        _print_devices(api.input_devices(), as_json)
        return
    if output is None:
        raise click.UsageError("Give the file to record with -o, or --list.")
    screen = _Screen(output)
    take = api.record(
        output,
        seconds,
        device=settings.device,
        inputs=settings.inputs,
        rate_hz=settings.rate_hz,
        setup=settings.setup,
        model=model,
        sensitivity=sensitivity,
        on_event=screen.show_event,
        control=_keys(screen),
        progress=Progress(screen.show_state, screen.warn),
    )
    screen.show_state(1, "")
    if as_json:
        print_json(take.to_dict())
    else:
        click.echo(take.summary)
    if take.problem:
        raise click.exceptions.Exit(2)


class _Screen:
    """Standard error, whose last line on a terminal is the state of the take."""

    def __init__(self, file: str) -> None:
        self._file, self._state, self._has_begun = file, "", False

    def say(self, line: str) -> None:
        with suppress(OSError):  # a closed terminal must not end the take
            click.echo(self._cleared() + line, err=True)

    def warn(self, text: str) -> None:
        self.say(f"Warning: {text}")

    def show_event(self, event: Any) -> None:
        self.say(
            f"{event.start_s:9.2f} s  {event.label or event.plain_name:<12} "
            f"{event.prominence_db:3.0f} dB over the background on {event.channel}"
        )

    def show_state(self, _fraction: float, text: str) -> None:
        if not self._has_begun:
            self._has_begun = True
            self.say(f'Recording {self._file}. Enter marks "I heard it", and Ctrl+C stops.')
        if text != self._state and sys.stderr.isatty():
            click.echo(self._cleared() + text, err=True, nl=False)
            self._state = text

    def _cleared(self) -> str:
        width, self._state = len(self._state), ""
        return f"\r{' ' * width}\r" if width else ""


def _keys(screen: _Screen) -> Callable[[], str | None]:
    """What the user has asked for since the last call. It takes over Ctrl+C at the first."""
    orders: SimpleQueue[str] = SimpleQueue()

    def read_lines() -> None:
        # Unbuffered, since Python cannot exit while a thread holds a buffer's lock.
        with suppress(OSError, ValueError):
            while typed := os.read(sys.stdin.fileno(), 256):
                if b"\n" in typed:
                    orders.put("mark")
                    screen.say("Marked.")

    reader = threading.Thread(target=read_lines, daemon=True)

    def asked() -> str | None:
        if reader.ident is None:
            for each in (signal.SIGINT, getattr(signal, "SIGBREAK", signal.SIGTERM)):
                before = signal.signal(each, lambda *_: orders.put("stop"))
                click.get_current_context().call_on_close(partial(signal.signal, each, before))
            if hasattr(signal, "SIGTTIN"):  # or reading would suspend a job in the background
                signal.signal(signal.SIGTTIN, signal.SIG_IGN)
            reader.start()
        return None if orders.empty() else orders.get()

    return asked


def _print_devices(devices: list[Any], as_json: bool) -> None:
    from workbench.audio.capture.devices import NO_INPUT
    from workbench.core.table import Column, Table

    if as_json:
        keys = "name", "inputs", "rate_hz", "driver", "is_default"
        print_json([{key: getattr(each, key) for key in keys} for each in devices])
    elif devices:
        columns = Column("Device"), Column("Inputs", "d"), Column("Default")
        rows = [(each.name, each.inputs, "yes" * each.is_default) for each in devices]
        print_table(Table("Sound inputs", columns, rows))
    else:
        click.echo(NO_INPUT)
