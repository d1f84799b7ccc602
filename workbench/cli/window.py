"""The commands that open the window."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from workbench.cli.guard import GuardedCommand
from workbench.core.errors import InputError
from workbench.engine.demo import DEMOS


def open_window(paths: Sequence[str | Path] = (), demo: str = "") -> None:
    """Run the window until it is closed."""
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, displays)):
        raise InputError(
            "There is no display to open the window on. "
            "Run this on a desktop, or see `workbench --help` for commands that need none."
        )
    from workbench.gui.shell.app import run

    sys.exit(run([Path(path) for path in paths], demo))


@click.command("open", cls=GuardedCommand)
@click.argument("paths", nargs=-1, metavar="PATH...")
def open_command(paths: tuple[str, ...]) -> None:
    """Open a project, recordings, folders or manifests in the window."""
    for path in paths:
        if not Path(path).exists():
            raise InputError(f"{path}: does not exist. Check the name and the folder.")
    open_window(paths)


@click.command(cls=GuardedCommand)
@click.argument("name", default="drives", type=click.Choice(list(DEMOS)), metavar="[NAME]")
def demo(name: str) -> None:
    """Open a synthetic demo project in the window.

    NAME is drives (the default), faults, fleet, voices, road_test or end_of_line.
    """
    open_window(demo=name)
