"""`workbench scan` and `workbench plot events`."""

from typing import Any

import click

from workbench.cli.options import (
    Save,
    combined,
    csv_option,
    figure_options,
    json_option,
)
from workbench.cli.output import print_result, progress_bar
from workbench.cli.reading import Reading, reading_options
from workbench.cli.root import main, plot

_scan_options = combined(
    click.argument("file"),
    click.option("--model", metavar="MODEL", help="Name the events with this model."),
    click.option(
        "--sensitivity",
        type=click.Choice(["low", "normal", "high"]),
        default="normal",
        show_default=True,
        help="High finds fainter events, and more that are only noise.",
    ),
    reading_options(),
)


@main.command()
@_scan_options
@click.option("--group", is_flag=True, help="Number the unnamed events that sound alike.")
@click.option("--labels", metavar="FILE", help="Also save Audacity (.txt) or Praat labels.")
@csv_option
@json_option
def scan(
    file: str, read: Reading, labels: str | None, csv_path: str | None, as_json: bool, **search: Any
) -> None:
    """Find the events in a long recording, and name them if a model is given."""
    from workbench.api import scan as scanning
    from workbench.plots.events import events_table

    with progress_bar() as progress:
        found = scanning.scan(read.one(file), **search, progress=progress)
    print_result(events_table(found), [e.as_json() for e in found.events], csv_path, as_json)
    if labels:
        scanning.save_event_labels(found, labels)


@plot.command()
@_scan_options
@figure_options()
def events(file: str, read: Reading, save: Save, **search: Any) -> None:
    """The prominence of each event in a recording, over time."""
    from workbench.api import scan as scanning
    from workbench.plots.events import events_plot

    with progress_bar() as progress:
        save(events_plot(scanning.scan(read.one(file), **search, progress=progress)))
