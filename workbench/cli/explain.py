"""`workbench explain`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from workbench.cli.options import Save, figure_options, json_option, recording_options
from workbench.cli.output import fields_of, print_json, print_table, progress_bar
from workbench.cli.root import main

if TYPE_CHECKING:
    from workbench.core.clip import Clip


@main.command()
@click.argument("model")
@recording_options
@click.option(
    "--examples", type=click.IntRange(0), default=5, metavar="N", help="How many to list."
)
@figure_options(required=False)
@json_option
def explain(model: str, clip: Clip, examples: int, save: Save | None, as_json: bool) -> None:
    """Say what a recording resembles, and which times and bands show it."""
    from workbench.api import explain as api
    from workbench.plots.explain import neighbours_table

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
        {"file": clip.file}
        | fields_of(found.result, "model", "label", "best", "channel")
        | fields_of(found, "sentence", "times_s", "bands_hz", "notes")
        | {"examples": nearest}
    )
