"""`workbench report`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from workbench import api
from workbench.cli.guard import GuardedCommand, protect
from workbench.cli.options import combined, preset_option, reading_options, style_option
from workbench.cli.output import progress_bar
from workbench.cli.reading import READING_OPTIONS, read_clips
from workbench.cli.root import Program, main
from workbench.core.errors import InputError

if TYPE_CHECKING:
    from workbench.core.progress import Progress
    from workbench.report.document import Report
    from workbench.report.template import Template

# These ready-made reports take some of the arguments of an analysis.
_TAKEN = {
    "faults": ("faults", "clips", "model", "sensitivity"),
    "compare": ("compare", "before", "after", "model", "sensitivity"),
    "diagnosis": ("identify", "model", "clips"),
    "verification": ("study_kl", "clips", "recipe", "test", "seed"),
    "batch": ("check", "model", "clips", "limits"),
}
# These show the whole result of theirs.
_OF_RESULTS = {
    "faults": "The faults of some drives, worst first, with a page for each.",
    "compare": "What a repair did to each fault, and what to drive next.",
}


class _Reports(Program):
    """Takes what names no ready-made report as a project."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.list_commands(ctx), *ctx.help_option_names):
            args = ["project", *args]
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *_TAKEN})

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return _ready_made(name, *_TAKEN[name]) if name in _TAKEN else self.commands.get(name)

    format_commands = click.Group.format_commands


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
        help="A .pdf, .html, .pptx, .xlsx, .csv or .tex. Repeats.",
    ),
    preset_option,
    click.option("--title", metavar="TEXT", help="Replaces the report's title."),
    click.option("--author", metavar="TEXT", help="Stands under the title."),
    click.option(
        "--template", metavar="FILE", help="The title block, logo, photos and sign-off, as TOML."
    ),
    style_option,
)


def _write(
    make: Callable[[Progress, Template | None], Report],
    output: tuple[str, ...],
    template: str | None,
    style: tuple[str, ...],
    **changes: Any,
) -> None:
    from workbench.drawing.editing.edits import load_style
    from workbench.drawing.presets import choose_preset
    from workbench.report.output import checked_path, save_report
    from workbench.report.template import load_template

    paths = [checked_path(path) for path in output]
    choose_preset(changes["preset"])
    form, edits = load_template(template) if template else None, load_style(style)
    with progress_bar() as progress:
        made = make(progress.part(0, 0.5), form).with_template(form).styled(edits)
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
            f"{path}: is not a project (.nwp). For a report on recordings, put one of faults, "
            "compare, diagnosis, before-after, verification or batch after `workbench report`."
        )
    _write(lambda *_: read_report(path), **options)


@report.command("before-after")
@click.argument("before")
@click.argument("after")
@click.option("--names", nargs=2, default=("Before", "After"), help="What to call the two sides.")
@reading_options()
@_output_options
def before_after(before: str, after: str, names: tuple[str, str], **options: Any) -> None:
    """What changed between two recordings, folders or manifests."""
    from workbench.api.ready_made.comparison import before_after_report

    reading = {name: options.pop(name) for name in READING_OPTIONS}
    sides = read_clips(before, reading), read_clips(after, reading)
    _write(lambda progress, _: before_after_report(*sides, names, progress=progress), **options)


def _ready_made(name: str, like: str, *taken: str) -> click.Command:
    from workbench.api.inputs import public_name
    from workbench.cli.analysis import input_options

    analysis, make = (
        api.load(like),
        api.load("faults_report" if name in _OF_RESULTS else f"{name}_report"),
    )
    parameters = [each for each in analysis.parameters if each.name in taken]

    def run(output: tuple[str, ...], **values: Any) -> None:
        changes = {
            key: values.pop(key) for key in ("preset", "title", "author", "template", "style")
        }
        values = {key: value for key, value in values.items() if value not in (None, ())}

        def made(progress: Progress, template: Template | None) -> Report:
            given = analysis.resolve(**values, progress=progress.quiet())
            data = (given.get(key, ()) for key in ("clips", "test", "before", "after"))
            protect(clip.path for clips in data for clip in clips)
            if name in _OF_RESULTS:
                result = analysis.run(**given, progress=progress.part(0, 0.9))
                shown: Report = make(result, template=template, progress=progress.part(0.9, 1))
                return shown
            found: Report = make(
                **{public_name(p): given[p.name] for p in parameters}, progress=progress
            )
            return found

        _write(made, output, **changes)

    about = _OF_RESULTS.get(name) or make.__doc__.splitlines()[0]
    command = click.command(name, GuardedCommand, help=about)
    return command(combined(*input_options(parameters), _output_options)(run))
