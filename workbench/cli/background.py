"""The options that say where a limit profile's background is measured."""

import functools
from pathlib import Path
from typing import Any

import click

from workbench.cli.options import AMOUNT, Command


def background_options(command: Command) -> Command:
    """--background and --background-span, received as `background`, as the API takes it."""

    @click.option("--background", metavar="FILE", help="A take of the empty rig, for --limits.")
    @click.option(
        "--background-span",
        "span",
        type=(AMOUNT, AMOUNT),
        metavar="START END",
        help="The seconds of that take, or else of each take, that hold only background.",
    )
    @functools.wraps(command)
    def wrapper(background: str | None, span: tuple[float, float] | None, **values: Any) -> Any:
        from workbench.core.clip import Clip

        if background and span:
            part = Clip(Path(background), start_s=span[0], end_s=span[1])
            return command(background=part, **values)
        return command(background=background or span, **values)

    return wrapper
