"""`workbench train`, `identify`, `verify` and `recipes`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from workbench.cli.options import (
    csv_option,
    data_options,
    json_option,
    model_output_option,
    recipe_options,
    seed_option,
)
from workbench.cli.output import (
    finish_batch,
    print_json,
    print_result,
    print_table,
    progress_bar,
)
from workbench.cli.root import main

if TYPE_CHECKING:
    from collections.abc import Sequence

    from workbench.core.clip import Clip
    from workbench.core.table import Table
    from workbench.engine.recognition.recipe import Recipe


@main.command()
@data_options(label=True, unknown=True)
@model_output_option()
@recipe_options()
@click.option(
    "--false-reject", type=float, metavar="RATE", help="Share of good takes that may fail, as 0.02."
)
@seed_option
@json_option
def train(
    clips: list[Clip],
    unknown: list[Clip],
    output: str,
    recipe: Recipe,
    false_reject: float | None,
    seed: int,
    as_json: bool,
) -> None:
    """Train a model on labelled recordings."""
    from workbench.api import recognition
    from workbench.api.check import strays
    from workbench.plots.identification import model_table

    if false_reject is not None:
        recipe = recipe.with_false_reject(false_reject)
    with progress_bar() as progress:
        channel = click.get_current_context().params["channel"]
        model = recognition.train(
            clips, recipe, unknown=unknown, seed=seed, channel=channel, progress=progress
        )
    recognition.save_model(model, output)
    if as_json:
        thresholds = dict(zip(model.classes, model.thresholds, strict=True))
        described = {"file": output, "model": model.name, "recordings": len(model.recordings)}
        described["condition_thresholds"] = model.condition_thresholds
        described["strays"] = [str(clip.path) + clip.span for clip in strays(model)]
        described["sensors"] = [each.name for each in model.sensors]
        print_json(
            {**described, "classes": model.classes, "thresholds": thresholds, "notes": model.notes}
        )
    else:
        print_table(model_table(model))


@main.command()
@click.argument("model")
@data_options()
@csv_option
@json_option
def identify(model: str, clips: list[Clip], csv_path: str | None, as_json: bool) -> None:
    """Name each recording, or call it unknown."""
    from workbench.api import recognition
    from workbench.plots.identification import identification_table

    with progress_bar() as progress:
        results = recognition.identify(model, clips, progress=progress)
    keys = ("label", "best", "familiarity", "scores", "probabilities")
    _print_batch(results, keys, identification_table(results), csv_path, as_json)


@main.command()
@click.argument("model")
@click.argument("claim", metavar="LABEL")
@data_options()
@click.option("--condition", metavar="NAME", help="Use the model's classes for this condition.")
@csv_option
@json_option
def verify(
    model: str,
    claim: str,
    clips: list[Clip],
    condition: str | None,
    csv_path: str | None,
    as_json: bool,
) -> None:
    """Test the claim that each recording is of class LABEL."""
    from workbench.api import recognition
    from workbench.plots.identification import verification_table

    with progress_bar() as progress:
        results = recognition.verify(model, claim, clips, condition=condition, progress=progress)
    keys = ("accepted", "score", "threshold")
    _print_batch(results, keys, verification_table(results), csv_path, as_json)


def _print_batch(
    results: Sequence[Any], keys: Sequence[str], table: Table, csv_path: str | None, as_json: bool
) -> None:
    print_result(table, [_json_row(result, keys) for result in results], csv_path, as_json)
    finish_batch(result.error for result in results)


def _json_row(result: Any, keys: Sequence[str]) -> dict[str, Any]:
    clip = result.clip
    row = {"file": clip.file, "start_s": clip.start_s, "end_s": clip.end_s, "model": result.model}
    row |= {
        key: None if result.error else getattr(result, key)
        for key in (*keys, "channel", "condition")
    }
    if isinstance(also := getattr(result, "also", None), tuple):
        row["also"] = [{"label": each.label, "channel": each.channel} for each in also]
    return row | ({"error": result.error} if result.error else {})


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
