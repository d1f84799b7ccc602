"""`workbench record`."""

from typing import Any

import click

from workbench.cli.options import received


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
