"""`workbench report`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from workbench.cli.options import (
    combined,
    data_options,
    limits_option,
    preset_option,
    recipe_options,
    seed_option,
)
from workbench.cli.output import progress_bar
from workbench.cli.reading import Reading, reading_options
from workbench.cli.root import Program, main
from workbench.core.errors import InputError

if TYPE_CHECKING:
    from workbench.core.clip import Clip
    from workbench.report.document import Report


class _Reports(Program):
    """Takes what names no ready-made report as a project."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, *ctx.help_option_names):
            args = ["project", *args]
        return super().parse_args(ctx, args)


@main.group(cls=_Reports, subcommand_metavar="PROJECT.nwp -o FILE | COMMAND [ARGS]...")
def report() -> None:
    """Write a project's report, or a ready-made one."""


_output_options = combined(
    click.option(
        "-o",
        "--output",
        required=True,
        multiple=True,
        metavar="FILE",
        help="A .pdf, .html, .pptx, .xlsx or .csv. Repeats.",
    ),
    preset_option,
    click.option("--title", metavar="TEXT", help="Replaces the report's title."),
    click.option("--author", metavar="TEXT", help="Stands under the title."),
)


def _write(make: Callable[..., Report], output: tuple[str, ...], **changes: Any) -> None:
    from workbench.drawing.presets import choose_preset
    from workbench.report.output import checked_path, save_report

    paths = [checked_path(path) for path in output]
    choose_preset(changes["preset"])
    with progress_bar() as progress:
        made = make(progress=progress.part(0, 0.5))
        made = replace(made, **{name: value for name, value in changes.items() if value})
        for path in progress.part(0.5, 1).each(paths, "Writing"):
            save_report(made, path, progress=progress.quiet())


@report.command()
@click.argument("path", metavar="PROJECT.nwp")
@_output_options
def project(path: str, **options: Any) -> None:
    """The report put together in the window. The word `project` is optional."""
    from workbench.report.stored import read_report

    if not path.lower().endswith(".nwp"):
        raise InputError(
            f"{path}: is not a project (.nwp). For a report on recordings, put one of "
            "diagnosis, before-after, verification or batch after `workbench report`."
        )
    _write(lambda progress: read_report(path), **options)


@report.command()
@click.argument("model")
@data_options()
@_output_options
def diagnosis(model: str, clips: list[Clip], **options: Any) -> None:
    """What each take or event resembles, and the evidence."""
    from workbench.api.ready_made.diagnosis import diagnosis_report

    _write(partial(diagnosis_report, model, clips), **options)


@report.command("before-after")
@click.argument("before")
@click.argument("after")
@click.option("--names", nargs=2, default=("Before", "After"), help="What to call the two sides.")
@reading_options()
@_output_options
def before_after(
    before: str,
    after: str,
    names: tuple[str, str],
    read: Reading,
    **options: Any,
) -> None:
    """What changed between two recordings, folders or manifests."""
    from workbench.api.ready_made.comparison import before_after_report

    _write(partial(before_after_report, read(before), read(after), names), **options)


@report.command()
@data_options(label=True, test=True)
@recipe_options("vehicle-kld")
@seed_option
@_output_options
def verification(
    clips: list[Clip], test: list[Clip], recipe: Any, seed: int, **options: Any
) -> None:
    """DET curves by scorer and condition, and KL divergences."""
    from workbench.api.ready_made.verification import verification_report

    _write(partial(verification_report, clips, recipe, test=test, seed=seed), **options)


@report.command()
@click.argument("model")
@data_options()
@limits_option
@_output_options
def batch(model: str, clips: list[Clip], limits: tuple[str, ...], **options: Any) -> None:
    """A batch's verdicts by a `good-only` model, worst first, and its drift."""
    from workbench.api.ready_made.batch import batch_report

    _write(partial(batch_report, model, clips, limits=limits), **options)
