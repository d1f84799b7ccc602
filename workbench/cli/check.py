"""What `workbench check` has of its own: --watch, and a status that says whether all passed."""

from __future__ import annotations

import contextlib
import functools
import json
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from workbench.cli.options import OWN, Command, Save, background_options
from workbench.cli.output import progress_bar
from workbench.core.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Iterator

    from workbench.core.progress import Progress
    from workbench.engine.check.result import Batch


def _or_watch(command: Command) -> Command:
    from workbench.api.check import watch
    from workbench.api.parameters import parameters_of
    from workbench.cli.analysis import option_of

    @click.option("--watch", is_flag=True, help="Check files as they arrive, until Ctrl+C.")
    @option_of(next(each for each in parameters_of(watch) if each.name == "settle_s"))
    @functools.wraps(command)
    def wrapper(watch: bool, settle_s: float | None, **values: Any) -> None:
        batch = _watch(settle_s=settle_s, **values) if watch else command(**values)
        raise click.exceptions.Exit(0 if batch.all_passed else 1)

    return wrapper


OWN["check"], OWN["check", ""] = background_options, _or_watch


def _watch(
    data: tuple[str, ...], save: Save | None, csv_path: str | None, as_json: bool, **values: Any
) -> Batch:
    from workbench.api.check import watch
    from workbench.api.check_log import add_to_log
    from workbench.api.door import guarded

    if len(data) > 1 or values.pop("where") or save or not Path(data[0]).is_dir():
        raise InputError("--watch takes one folder that exists, and no --where or --output.")
    if values.pop("latex"):
        raise InputError("--watch adds to its table as it goes. Give --csv in place of --latex.")
    model, more = values.pop("model"), values.pop("more") or {}
    given = {name: value for name, value in values.items() if value is not None} | more
    with progress_bar() as progress:
        looks = guarded(watch)(model, data[0], progress=progress, **given)
        batch = _follow(looks, csv_path, as_json, progress)
    click.echo(batch.summary, err=True)
    if csv_path:
        add_to_log(Path(csv_path), batch)
    return batch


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
            for each, record in zip(new.verdicts, new.records(), strict=True):
                line = f"{each.verdict:<8}{take_name(each)}: {each.reason}"
                click.echo(json.dumps(record) if as_json else line)
            if csv_path and (new.verdicts or problem):
                try:
                    add_to_log(Path(csv_path), batch)
                    problem = ""
                except InputError as error:  # as while a spreadsheet holds it: the line goes on
                    if str(error) != problem:
                        progress.warn(problem := str(error))
    signal.signal(signal.SIGTERM, before)
    return batch
