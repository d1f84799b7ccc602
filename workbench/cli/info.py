"""`workbench info`."""

from typing import Any

import click

from workbench.cli.options import json_option, reading_options
from workbench.cli.output import print_json, print_table, progress_bar
from workbench.cli.root import main
from workbench.core.errors import InputError


@main.command()
@click.argument("file")
@reading_options("channel", "rpm_from_sound", "rpm_at")
@json_option
def info(file: str, as_json: bool, **reading: Any) -> None:
    """Describe a recording."""
    from workbench.api import data

    with progress_bar() as progress:
        found = data.info(file, **reading, progress=progress)
        if not any(channel.finite for channel in found.channels):
            raise InputError(f"{file}: holds samples that are not finite numbers. Export it again.")
        for note in found.info.notes:
            progress.warn(f"{file}: {note}")
    if as_json:
        print_json(found.to_dict())
        return
    click.echo((table := found.table()).title)
    if found.info.taken:
        click.echo(f"{found.info.taken} --rate, --time-column, --unit and --encoding overrule it.")
    print_table(table)
