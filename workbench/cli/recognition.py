"""`workbench recipes`, and what lets `plot det` draw a score list."""

import functools
from typing import Any

import click

from workbench.cli.options import OWN, Command, Save, combined
from workbench.cli.output import print_table, progress_bar
from workbench.cli.root import main
from workbench.core.progress import SILENT


def _is_score_list(path: str, encoding: str) -> bool:
    """One recording with no label could not be evaluated, nor could what `--scores` wrote."""
    from workbench.api.data import gather

    first, *others = gather(path, encoding=encoding, progress=SILENT.muted())
    return not (others or first.label) or bool(first.column("claim") and first.column("score"))


def _or_score_list(command: Command) -> Command:
    from workbench.api.recognition import read_score_list
    from workbench.cli.analysis import option_of

    @combined(*(option_of(p) for p in read_score_list.parameters if p.name in ("key", "alike")))
    @functools.wraps(command)
    def wrapper(key: str | None, alike: str | None, save: Save, **values: Any) -> None:
        (path, *others), encoding = values["data"], values["encoding"] or ""
        if others and (key or alike):
            raise click.UsageError("--key and --alike are for one score list.")
        if others or not (key or alike or _is_score_list(path, encoding)):
            command(save=save, **values)
            return
        with progress_bar() as progress:
            trials = read_score_list(path, key, alike=alike, encoding=encoding, progress=progress)
        save(trials.figure())

    return wrapper


OWN["evaluate", "det"] = _or_score_list


@main.command()
@click.argument("name", required=False)
def recipes(name: str | None) -> None:
    """List the recipes, or print one as TOML to copy and edit."""
    from workbench.api.recognition import load_recipe, recipe_names
    from workbench.core.table import Column, Table

    if name:
        click.echo(load_recipe(name).to_toml())
    else:
        rows = [(each, load_recipe(each).description) for each in recipe_names()]
        print_table(Table("", (Column("Recipe"), Column("What it is")), rows))
