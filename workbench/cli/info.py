"""`workbench info`."""

from pathlib import Path

import click

from workbench.cli.options import json_option
from workbench.cli.output import fields_of, print_json, print_table, progress_bar
from workbench.cli.reading import Reading, reading_options
from workbench.cli.root import main
from workbench.core.errors import InputError


@main.command()
@click.argument("file")
@reading_options("channel")
@json_option
def info(file: str, read: Reading, as_json: bool) -> None:
    """Describe a recording."""
    from workbench.api import data
    from workbench.core.clip import Clip
    from workbench.core.table import Column, Table

    with progress_bar() as progress:
        survey = data.info(read(Clip(Path(file), file))[0], progress=progress)
        found = survey.info
        if not any(channel.finite for channel in survey.channels):
            raise InputError(f"{file}: holds samples that are not finite numbers. Export it again.")
        for note in found.notes:
            progress.warn(f"{file}: {note}")
    if as_json:
        keys = ("format", "rate_hz", "frames", "duration_s", "truncated", "notes")
        described = fields_of(found, *keys)
        print_json({"file": file, **described, "channels": survey.channels})
        return
    length = f"{found.frames:,} frames, {found.duration_s:g} s"
    click.echo(f"{file}: {found.format}, {found.rate_hz:g} Hz, {length}")
    columns = [Column(name) for name in ("Channel", "Role", "Unit", "RMS", "Peak", "Problems")]
    rows = [(c.name, c.role, c.unit, c.rms, c.peak, ", ".join(c.problems)) for c in survey.channels]
    print_table(Table("", columns, rows))
