"""The commands of a declared analysis: its own, and a `plot` command for each of its views."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from workbench.api import ANALYSES
from workbench.api.analysis import Analysis, View, taken_by
from workbench.api.inputs import origin_of, public_name, reader_of, shared_names
from workbench.api.parameters import REQUIRED, Parameter
from workbench.cli import options
from workbench.cli.guard import GuardedCommand, protect
from workbench.cli.options import Decorator, Save, combined
from workbench.cli.output import finish_batch, print_json, print_table, progress_bar
from workbench.core.clip import Clip
from workbench.engine.recognition.recipe import Recipe
from workbench.project.model_file import Model

_METAVARS = {Model: "MODEL", Recipe: "R", Clip: "FILE", Path: "FILE", int: "N", float: "X"}


def command_of(analysis: Analysis, view: View | None = None) -> click.Command:
    """The analysis's command, or that which plots one view."""
    entry, shown = ANALYSES[analysis.name], view.name if view else ""
    prints = view is None or view.table is not None
    saves = analysis.saves if entry.command.endswith(shown) else {}
    settings = [each for each in analysis.parameters if not (view and each.name in view.needs)]
    view_options = analysis.options(shown)

    def run(
        save: Save | None = None,
        csv_path: str | None = None,
        latex: str | None = None,
        as_json: bool = False,
        more: Mapping[str, Any] | None = None,
        **values: Any,
    ) -> Any:
        outputs = {flag: values.pop(_output_name(flag)) for flag in saves}
        values = {name: value for name, value in values.items() if value not in (None, ())}
        values |= {**(view.needs if view else {}), **(more or {})}
        chosen = {name: values.pop(name) for name in view_options if name in values}
        with progress_bar() as progress:
            arguments = analysis.resolve(**values, progress=progress)
            protect(clip.path for clip in origin_of(**arguments).clips)
            analysis.check(**taken_by(analysis.check, arguments | chosen))
            result = analysis.run(**arguments, progress=progress)
        for flag, path in outputs.items():
            if path:
                saves[flag](result, path, **taken_by(saves[flag], chosen))
        if prints:
            _print(analysis, result, view, chosen, as_json, outputs.get("--output"))
        if csv_path:
            whole = analysis.csv(result) if analysis.csv and not view else None
            (whole or analysis.table(result, shown, **chosen)).save_csv(csv_path)
        if latex:
            analysis.table(result, shown, **chosen).save_latex(latex)
        if save:
            with progress_bar() as progress:
                save(analysis.figure(result, shown, progress=progress, **chosen))
        finish_batch(analysis.errors(result))
        return result

    decorators = input_options(settings)
    decorators += [option_of(each) for each in view_options.values() if each.help]
    decorators += [options.OWN[analysis.name]] if analysis.name in options.OWN else []
    decorators += [_output_option(flag, save) for flag, save in saves.items()]
    if analysis.views and "--output" not in saves:
        decorators.append(options.figure_options(required=view is not None))
    decorators += [options.csv_option, options.latex_option, options.json_option] if prints else []
    decorators.append(options.with_option)
    decorators += filter(None, [options.OWN.get((analysis.name, shown))])
    name = shown or entry.command.split()[-1]
    text = view.figure.__doc__ if view and not entry.command.endswith(name) else None
    return click.command(name, GuardedCommand, help=text or analysis.about)(
        combined(*decorators)(run)
    )


def input_options(parameters: Sequence[Parameter]) -> list[Decorator]:
    """Those of a job's own parameters, then those that jobs share."""
    own = [option_of(each) for each in parameters if each.help or each.default is REQUIRED]
    return own + [options.SHARED[name] for name in shared_names(parameters)]


def _print(
    analysis: Analysis,
    result: Any,
    view: View | None,
    chosen: Mapping[str, Any],
    as_json: bool,
    written: str | None,
) -> None:
    shown = view.name if view else ""
    if as_json:
        record = analysis.record(result, shown, **chosen)
        print_json({"file": written} | record if written else record)
        return
    print_table(analysis.table(result, shown, **chosen))
    for make in () if view else analysis.tables[1:]:
        print_table(analysis.apply(make, result, **chosen), title=True)


def option_of(parameter: Parameter) -> Decorator:
    """Its argument or option."""
    name, details, is_many = public_name(parameter), parameter.details, parameter.count is None
    is_data = parameter.kind is Clip and is_many
    metavar = details.get("metavar") or parameter.unit.upper() or _METAVARS.get(parameter.kind)
    metavar = "DATA" if is_data else None if parameter.choices else metavar or "NAME"
    if parameter.name == "recipe":
        return options.recipe_options(parameter.default)
    if "argument" in details:
        return click.argument(name, metavar=details["argument"])
    if parameter.is_argument:
        shown = f"{metavar}..." if is_many else metavar
        return click.argument(name, nargs=-1 if is_many else 1, required=True, metavar=shown)
    flag, text = parameter.flag, f"{parameter.help}.{' Repeats.' * is_many}"
    if parameter.kind is bool:
        return click.option(flag, name, is_flag=True, default=None, help=text)
    if parameter.default not in (REQUIRED, None, (), "", 0):
        values = parameter.default if parameter.count != 1 else [parameter.default]
        text += f" Default: {', '.join(map(str, values))}."
    return click.option(
        flag,
        name,
        type=_type(parameter),
        nargs=parameter.count or 1,
        multiple=is_many,
        required=parameter.default is REQUIRED,
        metavar=metavar,
        help=text,
    )


def _type(parameter: Parameter) -> Any:
    if parameter.choices:
        return click.Choice(parameter.choices, case_sensitive=False)
    if parameter.kind in (int, float) and not reader_of(parameter):
        ranged: Any = click.IntRange if parameter.kind is int else click.FloatRange
        has_range = (parameter.low, parameter.high) != (None, None)
        return ranged(parameter.low, parameter.high) if has_range else parameter.kind
    return str


def _output_name(flag: str) -> str:
    return f"{flag[2:]}_path"


def _output_option(flag: str, save: Any) -> Decorator:
    if flag == "--output":
        text = "The .nwm file to write."
        return click.option(
            "-o", flag, _output_name(flag), required=True, metavar="MODEL", help=text
        )
    return click.option(flag, _output_name(flag), metavar="FILE", help=save.__doc__)
