"""`workbench explain`."""

from __future__ import annotations

from typing import Any

import click

from workbench.cli.options import (
    Save,
    channel_option,
    figure_options,
    json_option,
    rate_option,
)
from workbench.cli.output import fields_of, print_json, print_table, progress_bar
from workbench.cli.root import main

_SECONDS = click.FloatRange(0, 1e9)


@main.command()
@click.argument("model")
@click.argument("file")
@click.option("--start", "start_s", type=_SECONDS, metavar="S", help="Explain from this time.")
@click.option("--end", "end_s", type=_SECONDS, metavar="S", help="Explain up to this time.")
@click.option(
    "--examples", type=click.IntRange(0), default=5, metavar="N", help="How many to list."
)
@channel_option
@rate_option
@figure_options(required=False)
@json_option
def explain(
    model: str,
    file: str,
    examples: int,
    channel: str | None,
    save: Save | None,
    as_json: bool,
    **part: Any,
) -> None:
    """Say what a recording resembles, and which times and bands show it."""
    from pathlib import Path

    from workbench.api import explain as api
    from workbench.core.clip import Clip
    from workbench.plots.explain import neighbours_table

    clip = Clip(Path(file), file, channel=channel or "", **part)
    with progress_bar() as progress:
        found = api.explain(model, clip, examples=examples, progress=progress)
        for note in found.notes:
            progress.warn(note)
        if save:
            save(api.explanation_figure(found))
    if not as_json:
        click.echo(found.sentence)
        print_table(neighbours_table(found), title=True)
        return
    nearest = [
        {"file": each.clip.path, "likeness": each.likeness}
        | fields_of(each.clip, "label", "start_s", "end_s")
        for each in found.neighbours
    ]
    print_json(
        {"file": file}
        | fields_of(found.result, "model", "label", "best", "channel")
        | fields_of(found, "sentence", "times_s", "bands_hz", "notes")
        | {"examples": nearest}
    )
