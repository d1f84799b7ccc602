"""Studies, each of which is both `workbench study NAME` and `workbench plot NAME`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from workbench.cli.options import (
    Command,
    Decorator,
    Save,
    combined,
    csv_option,
    figure_options,
    json_option,
    seed_option,
)
from workbench.cli.output import print_json, print_table, progress_bar
from workbench.cli.root import plot, study

if TYPE_CHECKING:
    from workbench.core.table import Table
    from workbench.drawing.spec import Figure, Plot


@dataclass(frozen=True)
class Findings:
    """A study's result in each of the forms that can be asked for, made only when it is."""

    figure: Callable[[], Figure | Plot]
    table: Callable[[], Table]
    described: Callable[[], Any]  # for JSON


def study_command(name: str, *options: Decorator) -> Decorator:
    """Make both commands of a function that takes the options, `seed` and `progress`."""

    def register(run: Command) -> Command:
        def find(**values: Any) -> Findings:
            with progress_bar() as progress:
                findings: Findings = run(progress=progress, **values)
            return findings

        @study.command(name, help=run.__doc__)
        @combined(*options, seed_option, figure_options(required=False), csv_option, json_option)
        def report(save: Save | None, csv_path: str | None, as_json: bool, **values: Any) -> None:
            findings = find(**values)
            if as_json:
                print_json(findings.described())
            else:
                print_table(findings.table())
            if csv_path:
                findings.table().save_csv(csv_path)
            if save:
                save(findings.figure())

        @plot.command(name, help=run.__doc__)
        @combined(*options, seed_option, figure_options())
        def draw(save: Save, **values: Any) -> None:
            save(find(**values).figure())

        return run

    return register
