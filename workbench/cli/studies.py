"""`workbench study kl`, `scorers`, `quantity`, `conditions` and `sweep`, and their figures."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import click

from workbench.cli.findings import Findings, study_command
from workbench.cli.options import (
    Command,
    combined,
    data_options,
    recipe_options,
    tree_option,
)
from workbench.cli.output import fields_of
from workbench.core.errors import InputError

if TYPE_CHECKING:
    from workbench.core.clip import Clip
    from workbench.engine.recognition.recipe import Recipe
    from workbench.engine.studies.scorers import Outcome

_panels_option = click.option(
    "--condition", "shown", multiple=True, metavar="NAME", help="Draw only these. Repeats."
)


def _pool_option(command: Command) -> Command:
    """--pool, received as a change to `recipe`."""

    @click.option("--pool", is_flag=True, help="One model a class, whatever the condition.")
    @functools.wraps(command)
    def wrapper(recipe: Recipe, pool: bool, **values: Any) -> Any:
        recipe = recipe.changed({"model.pool_conditions": True}) if pool else recipe
        return command(recipe=recipe, **values)

    return wrapper


_study_data = data_options(label=True, test=True, unknown=True)
_vehicle_options = combined(_study_data, recipe_options("vehicle-kld"), _pool_option)


@study_command(
    "scorers",
    _vehicle_options,
    click.option(
        "--segment",
        "segment_s",
        type=click.FloatRange(0, 3600),
        default=0,
        metavar="SECONDS",
        help="Cut test recordings into trials of this length.",
    ),
    click.option(
        "--overlay",
        "score_lists",
        multiple=True,
        metavar="SCORES.csv",
        help="Another system's score list, or its key. Repeats.",
    ),
    _panels_option,
    click.option("--ranking", is_flag=True, help="Draw the ranking of conditions."),
)
def scorers(clips: list[Clip], shown: tuple[str, ...], ranking: bool, **options: Any) -> Findings:
    """DET curves and EERs of EUC, CORR, LIK and KLD, by condition."""
    from workbench.api.studies import study_scorers
    from workbench.plots.scorers import ranking_figure, scorers_figure, scorers_table

    result = study_scorers(clips, **options)

    def figures(condition: str) -> dict[str, Any]:
        return {each.scorer: _figures(each) for each in result.of(condition)}

    return Findings(
        lambda: ranking_figure(result) if ranking else scorers_figure(result, shown),
        lambda: scorers_table(result),
        lambda: {
            "scorers": figures(result.conditions[0]),
            "conditions": {name: figures(name) for name in result.conditions[1:]},
            "imported": {each.name: {"eer": each.det.eer} for each in result.imported},
            "protocol": result.protocol,
            "notes": result.notes,
        },
    )


def _figures(outcome: Outcome) -> dict[str, Any]:
    evaluation, det = outcome.evaluation, outcome.evaluation.det
    return {
        "eer": evaluation.eer,
        "eer_interval": outcome.interval,
        "min_dcf": det.min_dcf(),
        "accuracy": evaluation.accuracy,
        "unknown_auc": evaluation.unknown_auc,
        "true_trials": len(det.targets),
        "false_trials": len(det.nontargets),
    }


@study_command(
    "conditions",
    _vehicle_options,
    tree_option,
    click.option(
        "--depth", type=click.IntRange(0), default=0, help="Merge conditions at this tree level."
    ),
)
def conditions(clips: list[Clip], **options: Any) -> Findings:
    """Recognise each take's condition, then verify with its models."""
    from workbench.api.studies import study_conditions
    from workbench.plots.conditions import conditions_plot, conditions_table

    result = study_conditions(clips, **options)
    keys = ("path", "recordings", "recognised", "eers")
    return Findings(
        lambda: conditions_plot(result),
        lambda: conditions_table(result),
        lambda: {
            "recognised": result.overall.recognised,
            "eers": result.overall.eers,
            "branches": [fields_of(each, *keys) for each in result.branches],
            "notes": result.notes,
        },
    )


@study_command(
    "sweep",
    _study_data,
    recipe_options("squeak-rattle-gmm"),
    click.option(
        "--table",
        type=click.Choice(["1", "2"]),
        help="A grid of the squeak-and-rattle paper. Default: 1.",
    ),
    click.option("--rows", metavar="KEY=A,B,…", help="A setting and its values."),
    click.option("--columns", metavar="KEY=A,B,…", help="Another setting and its values."),
    click.option(
        "--metric", type=click.Choice(["accuracy", "eer"]), default="accuracy", help="What to draw."
    ),
    click.option("--adopt", metavar="FILE", help="Save the best cell as a TOML recipe."),
)
def sweep(
    clips: list[Clip],
    table: str | None,
    rows: str | None,
    columns: str | None,
    metric: str,
    adopt: str | None,
    **options: Any,
) -> Findings:
    """Accuracy over a grid of two recipe settings."""
    from workbench.api.studies import Grid, study_sweep
    from workbench.core.atomic import atomic_write
    from workbench.plots.sweep import sweep_plot, sweep_table

    if table and (rows or columns):
        raise InputError("--table sets the rows and columns. Give either it or them.")
    grid = Grid(*_side(rows), *_side(columns)) if rows or columns else f"table-{table or 1}"
    result = study_sweep(clips, grid, **options)
    if adopt and result.best:
        with atomic_write(adopt) as partial:
            partial.write_text(result.recipe_at(*result.best).to_toml(), encoding="utf-8")
    keys = ("accuracy", "accuracy_interval", "eer", "unknown_auc", "error")
    cells = [
        {"settings": result.grid.changes(*place)} | fields_of(cell, *keys)
        for place, cell in result.cells.items()
    ]
    best = result.best and result.grid.changes(*result.best)
    return Findings(
        lambda: sweep_plot(result, metric),
        lambda: sweep_table(result),
        lambda: {"cells": cells, "best": best, "protocol": result.protocol, "notes": result.notes},
    )


def _side(text: str | None) -> tuple[str, tuple[Any, ...]]:
    from workbench.engine.studies.sweep import parse_values

    key, equals, values = (text or "").partition("=")
    if not equals:
        raise InputError("Give both --rows and --columns, as in model.components=18,27,36.")
    return key.strip(), parse_values(values)
