"""The options of studies that are no parameter of their jobs."""

from typing import Any

import click

from workbench.cli.options import OWN, received
from workbench.core.errors import InputError


def _grid(table: str | None, rows: str | None, columns: str | None) -> Any:
    from workbench.engine.studies.sweep import Grid

    if table and (rows or columns):
        raise InputError("--table sets the rows and columns. Give either it or them.")
    return Grid(*_side(rows), *_side(columns)) if rows or columns else f"table-{table or 1}"


def _side(text: str | None) -> tuple[str, tuple[Any, ...]]:
    from workbench.engine.studies.sweep import parse_values

    key, equals, values = (text or "").partition("=")
    if not equals:
        raise InputError("Give both --rows and --columns, as in model.components=18,27,36.")
    return key.strip(), parse_values(values)


def _unused(flag: str, reason: str, **kind: Any) -> Any:
    """An option of the other studies, which a script may pass to this one too."""

    def warn(_context: click.Context, _option: click.Parameter, value: Any) -> None:
        if value:
            click.echo(f"Warning: This study {reason}, so {flag} is not used.", err=True)

    return click.option(flag, hidden=True, expose_value=False, callback=warn, **kind)


OWN["study_sweep"] = received(
    "grid",
    _grid,
    click.option(
        "--table",
        type=click.Choice(["1", "2"]),
        help="A grid of the squeak-and-rattle paper. Default: 1.",
    ),
    click.option("--rows", metavar="KEY=A,B,…", help="A setting and its values."),
    click.option("--columns", metavar="KEY=A,B,…", help="Another setting and its values."),
)
OWN["study_conditions"] = _unused("--pool", "always compares pooled models", is_flag=True)
for _name in ("mismatch_study", "noise_study"):
    OWN[_name] = _unused("--unknown", "names the closest class", multiple=True)
