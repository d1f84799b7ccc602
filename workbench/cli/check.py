"""`workbench check` and `workbench plot drift`."""

from __future__ import annotations

import contextlib
import json
import signal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from workbench.cli.background import background_options
from workbench.cli.options import (
    Save,
    csv_option,
    data_options,
    figure_options,
    json_option,
    limits_option,
    where_option,
)
from workbench.cli.output import print_json, print_table, progress_bar
from workbench.cli.reading import Reading, reading_options
from workbench.cli.root import main, plot
from workbench.core.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Iterator

    from workbench.core.clip import Clip
    from workbench.core.progress import Progress
    from workbench.engine.check.result import Batch
    from workbench.engine.measure.profile import Background


@main.command()
@click.argument("model")
@click.argument("data", nargs=-1, required=True)
@where_option("--where", "DATA")
@reading_options()
@limits_option
@background_options
@click.option("--watch", is_flag=True, help="Check files as they arrive in a folder, until Ctrl+C.")
@click.option(
    "--settle",
    "settle_s",
    type=click.FloatRange(0.1, 3600),
    default=2.0,
    show_default=True,
    metavar="SECONDS",
    help="How long a watched file must stay unchanged.",
)
@csv_option
@json_option
def check(
    model: str,
    data: tuple[str, ...],
    where: tuple[str, ...],
    read: Reading,
    limits: tuple[str, ...],
    background: Background,
    watch: bool,
    settle_s: float,
    csv_path: str | None,
    as_json: bool,
) -> None:
    """Give each recording PASS, FAIL, REVIEW or INVALID, against a good-only model.

    The status is 0 when all pass, and 1 otherwise.
    """
    from workbench.api import check as checking
    from workbench.api.check_log import add_to_log
    from workbench.plots.check import verdict_table

    if watch and (len(data) > 1 or where or not Path(data[0]).is_dir()):
        raise InputError("--watch takes one folder that exists, and no --where.")
    with progress_bar() as progress:
        if watch:
            looks = checking.watch(
                model,
                data[0],
                limits=limits,
                background=background,
                settle_s=settle_s,
                progress=progress,
                **read.given,
            )
            batch = _follow(looks, csv_path, as_json, progress)
        else:
            clips = read(data, where)
            batch = checking.check(
                model, clips, limits=limits, background=background, progress=progress
            )
    if watch:
        click.echo(batch.summary, err=True)
    elif as_json:
        print_json([each.as_json() | {"model": batch.model} for each in batch.verdicts])
    else:
        print_table(verdict_table(batch))
    if csv_path and watch:
        add_to_log(Path(csv_path), batch)
    elif csv_path:
        verdict_table(batch).save_csv(csv_path)
    raise click.exceptions.Exit(0 if batch.all_passed else 1)


def _follow(
    looks: Iterator[Batch], csv_path: str | None, as_json: bool, progress: Progress
) -> Batch:
    """Print a line for each verdict and keep the CSV up to date, until told to stop."""
    from workbench.api.check_log import add_to_log
    from workbench.plots.check import take_name

    batch, problem = next(looks), ""
    if csv_path:
        add_to_log(Path(csv_path), batch)
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.echo("Watching. Press Ctrl+C to stop.", err=True)
    with contextlib.suppress(KeyboardInterrupt):
        for new in looks:
            batch = batch.with_verdicts(new.verdicts)
            for each in new.verdicts:
                line = f"{each.verdict:<8}{take_name(each)}: {each.reason}"
                click.echo(json.dumps(each.as_json() | {"model": new.model}) if as_json else line)
            if csv_path and (new.verdicts or problem):
                try:
                    add_to_log(Path(csv_path), batch)
                    problem = ""
                except InputError as error:  # as while a spreadsheet holds it: the line goes on
                    if str(error) != problem:
                        progress.warn(problem := str(error))
    signal.signal(signal.SIGTERM, before)
    return batch


@plot.command()
@click.argument("model")
@data_options()
@limits_option
@figure_options()
def drift(model: str, clips: list[Clip], limits: tuple[str, ...], save: Save) -> None:
    """Deviation and level over a batch, against a good-only model."""
    from workbench.api import check as checking
    from workbench.plots.check import drift_figure

    with progress_bar() as progress:
        save(drift_figure(checking.check(model, clips, limits=limits, progress=progress)))
