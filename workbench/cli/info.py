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
    from workbench.audio.formats.markers import read_markers
    from workbench.core.clip import Clip
    from workbench.core.table import Column, Table

    with progress_bar() as progress:
        survey = data.info(read(Clip(Path(file), file))[0], progress=progress)
        found, markers = survey.info, read_markers(file)
        if not any(channel.finite for channel in survey.channels):
            raise InputError(f"{file}: holds samples that are not finite numbers. Export it again.")
        for note in found.notes:
            progress.warn(f"{file}: {note}")
    if as_json:
        keys = ("format", "rate_hz", "frames", "duration_s", "truncated", "notes")
        described = fields_of(found, *keys, "rate_from", "time_column", "unit_from", "encoding")
        described["timed"] = [fields_of(each, "name", "unit") for each in found.timed]
        described["markers"] = [each._asdict() for each in markers]
        print_json({"file": file, **described, "channels": survey.channels})
        return
    length = f"{found.frames:,} frames, {found.duration_s:g} s"
    click.echo(f"{file}: {found.format}, {found.rate_hz:g} Hz, {length}")
    if found.taken:
        click.echo(f"{found.taken} --rate, --time-column, --unit and --encoding overrule it.")
    columns = [Column(name) for name in ("Channel", "Role", "Unit", "RMS", "Peak", "Problems")]
    rows = [(c.name, c.role, c.unit, c.rms, c.peak, ", ".join(c.problems)) for c in survey.channels]
    print_table(Table("", columns, rows))
    if found.timed:
        click.echo(f"With no fixed rate: {', '.join(each.name for each in found.timed)}")
    for start_s, end_s, label in markers:
        end = f" to {end_s:.3f}" if end_s > start_s else ""
        click.echo(f"Marker at {start_s:.3f}{end} s: {label}")
