"""Results to standard output; progress and warnings to standard error."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from workbench.core.progress import Progress
    from workbench.core.table import Table

_BAR = "{desc:<12.12} {percentage:3.0f}% |{bar}| {remaining} left"


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A handle that draws a bar on a terminal, and prints each warning once."""
    from tqdm import tqdm

    from workbench.core.progress import Progress

    with (
        _stop_event() as stopped,
        tqdm(total=1.0, bar_format=_BAR, disable=None, leave=False, delay=0.3, miniters=0) as bar,
    ):

        def update(fraction: float, text: str) -> None:
            if not bar.disable:
                bar.set_description_str(text or bar.desc, refresh=False)
                bar.update(max(min(fraction, 1.0) - bar.n, 0))

        def warn(text: str) -> None:
            tqdm.write(f"Warning: {text}", file=sys.stderr)

        yield Progress(update, warn, is_cancelled=stopped.is_set).noting()[0]


@contextmanager
def _stop_event() -> Iterator[threading.Event]:
    """Set at Ctrl+C itself, as the interrupted thread goes on to wait for the job's others."""
    stopped = threading.Event()

    def interrupt(*_: object) -> None:
        stopped.set()
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield stopped
    finally:
        signal.signal(signal.SIGINT, before)
        stopped.set()


def print_json(value: Any) -> None:
    """Print strict JSON: NaN and infinity become null, and NumPy values plain ones."""
    import json

    from workbench.project.result import plain

    # The escapes of `json` survive any console encoding, and any file name.
    click.echo(json.dumps(plain(value), indent=2))


def print_table(table: Table, title: bool = False) -> None:
    """Print a table, with numbers to the right, and its note."""
    from tabulate import tabulate

    numeric = [
        all(not isinstance(row[index], str) for row in table.rows)
        for index in range(len(table.columns))
    ]
    text = tabulate(
        table.shown_rows(),
        [column.heading for column in table.columns],
        disable_numparse=True,
        colalign=["right" if each else "left" for each in numeric] if table.rows else None,
    )
    click.echo("\n".join(filter(None, [f"\n{table.title}" if title else "", text, table.note])))


def finish_batch(errors: Iterable[str | None]) -> None:
    """Print the error of each bad input, and exit with status 2 if there is one."""
    messages = [error for error in errors if error]
    for message in messages:
        click.echo(f"Error: {message}", err=True)
    if messages:
        raise click.exceptions.Exit(2)
