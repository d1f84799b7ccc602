"""`workbench timeline`, and its figure."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from workbench.cli.options import (
    Save,
    csv_option,
    data_options,
    figure_options,
    json_option,
    tree_option,
)
from workbench.cli.output import print_result, progress_bar
from workbench.cli.root import main, plot

if TYPE_CHECKING:
    from workbench.core.clip import Clip


@main.command()
@click.argument("model")
@data_options()
@tree_option
@figure_options(required=False)
@csv_option
@json_option
def timeline(
    model: str,
    clips: list[Clip],
    tree: str | None,
    save: Save | None,
    csv_path: str | None,
    as_json: bool,
) -> None:
    """The condition and the vehicle along one long recording."""
    from workbench.api import studies
    from workbench.plots.conditions import timeline_figure, timeline_table

    with progress_bar() as progress:
        result = studies.timeline(model, clips, tree=tree, progress=progress)
    print_result(timeline_table(result), result.records(), csv_path, as_json)
    if save:
        save(timeline_figure(result))


@plot.command("timeline")
@click.argument("model")
@data_options()
@figure_options()
def plot_timeline(model: str, clips: list[Clip], save: Save) -> None:
    """The condition and the vehicle along one long recording."""
    from workbench.api import studies
    from workbench.plots.conditions import timeline_figure

    with progress_bar() as progress:
        save(timeline_figure(studies.timeline(model, clips, progress=progress)))
