"""`workbench scan` and `workbench plot events`."""

from collections.abc import Callable
from typing import Any

import click

from workbench.cli.options import csv_option, figure_options, json_option, rate_option
from workbench.cli.output import print_json, print_table, progress_bar
from workbench.cli.root import main, plot


def _scan_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        rate_option,
        click.option(
            "--sensitivity",
            type=click.Choice(["low", "normal", "high"]),
            default="normal",
            show_default=True,
            help="High finds fainter events, and more that are only noise.",
        ),
        click.option("--channel", metavar="NAME", help="A name, or a number from 1. Default: all."),
        click.option("--model", metavar="MODEL", help="Name the events with this model."),
        click.argument("file"),
    ):
        command = option(command)
    return command


@main.command()
@_scan_options
@click.option("--group", is_flag=True, help="Number the unnamed events that sound alike.")
@click.option("--labels", metavar="FILE", help="Also save Audacity (.txt) or Praat labels.")
@csv_option
@json_option
def scan(labels: str | None, csv_path: str | None, as_json: bool, **search: Any) -> None:
    """Find the events in a long recording, and name them if a model is given."""
    from workbench.api import scan as scanning
    from workbench.plots.events import events_table

    with progress_bar() as progress:
        found = scanning.scan(**search, progress=progress)
    if as_json:
        print_json([event.as_json() for event in found.events])
    else:
        print_table(events_table(found))
    if csv_path:
        events_table(found).save_csv(csv_path)
    if labels:
        scanning.save_event_labels(found, labels)


@plot.command()
@_scan_options
@figure_options()
def events(save: Callable[[Any], None], **search: Any) -> None:
    """The prominence of each event in a recording, over time."""
    from workbench.api import scan as scanning
    from workbench.plots.events import events_plot

    with progress_bar() as progress:
        save(events_plot(scanning.scan(**search, progress=progress)))
