"""Options that several commands share. Each decorator says what the command receives."""

import functools
import inspect
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from workbench.cli.reading import READING_OPTIONS
from workbench.core.errors import InputError

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]
Save = Callable[[Any], None]  # writes a plot or figure

AMOUNT = click.FloatRange(0, 1e9)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")
csv_option = click.option("--csv", "csv_path", metavar="FILE", help="Also save the table as CSV.")
latex_option = click.option("--latex", metavar="FILE", help="Also save the table as LaTeX.")
preset_option = click.option("--preset", metavar="NAME", help="column, page, slide or greyscale.")
style_option = click.option(
    "--style",
    multiple=True,
    metavar="FILE",
    help="A house style or a figure's edits, as a TOML file or JSON text. Repeats.",
)


# Options that are no parameter of a job: by analysis, for all its commands, or by analysis and view
# ("" for its own command). The latter kind wraps the finished command, which returns the result.
OWN: dict[str | tuple[str, str], Decorator] = {}


def _time_option(flag: str, name: str) -> Decorator:
    return click.option(flag, name, type=AMOUNT, metavar="S", help="Seconds into the file.")


def _where_option(name: str, subject: str) -> Decorator:
    text = f"Keep only matching recordings of {subject}. Repeats."
    return click.option(name, multiple=True, metavar="COLUMN=VALUE", help=text)


SHARED = READING_OPTIONS | {  # by the keywords that jobs share
    "where": _where_option("--where", "DATA"),
    "test_where": _where_option("--test-where", "--test"),
    "label": click.option("--label", metavar="COLUMN", help="Column to use as the label."),
    "start_s": _time_option("--start", "start_s"),
    "end_s": _time_option("--end", "end_s"),
}


def combined(*options: Decorator) -> Decorator:
    """Several decorators as one, in the order in which they would be stacked."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def received(name: str, make: Callable[..., Any], *options: Decorator) -> Decorator:
    """Options whose values go to `make`, by name. The command receives what that gives."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(**values: Any) -> Any:
            given = {each: values.pop(each) for each in inspect.signature(make).parameters}
            return command(**values, **{name: make(**given)})

        return combined(*options)(wrapper)

    return decorate


def reading_options(*without: str) -> Decorator:
    """The reading options but for those named, which are received by the API's names."""
    return combined(*(each for name, each in READING_OPTIONS.items() if name not in without))


def recipe_options(default: str = "default") -> Decorator:
    """--recipe and --set, received as one `recipe`."""
    text = "Change a recipe setting, as in model.components=18. Repeats."
    return received(
        "recipe",
        _recipe,
        click.option(
            "--recipe",
            default=default,
            metavar="R",
            show_default=True,
            help="A name or a TOML file.",
        ),
        click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help=text),
    )


def _recipe(recipe: str, changes: tuple[str, ...]) -> Any:
    from workbench.api.recognition import load_recipe

    return load_recipe(recipe).changed(_settings(changes))


def _settings(changes: Sequence[str]) -> dict[str, Any]:
    settings = {}
    for change in changes:
        key, equals, text = change.partition("=")
        if not equals:
            raise InputError(
                f"{change!r} sets nothing. Write KEY=VALUE, as in model.components=18."
            )
        settings[key.strip()] = _setting_value(text)
    return settings


def _more(_context: click.Context, _option: click.Parameter, given: Sequence[str]) -> Any:
    if "progress" in (more := _settings(given)):
        raise InputError("--with cannot set progress. Leave it out.")
    return more or None


with_option = click.option(
    "--with",
    "more",
    multiple=True,
    callback=_more,
    metavar="NAME=VALUE",
    help="Any argument of the Python function, such as one with no option. Repeats.",
)


def _setting_value(text: str) -> Any:
    """A value as TOML reads it, or else the text itself, so that words need no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()


def _background(background: str | None, span: tuple[float, float] | None) -> Any:
    """Where a limit profile's background is measured, as the API takes it."""
    from workbench.core.clip import Clip

    if background and span:
        return Clip(Path(background), start_s=span[0], end_s=span[1])
    return background or span


background_options = received(
    "background",
    _background,
    click.option("--background", metavar="FILE", help="A take of the empty rig, for --limits."),
    click.option(
        "--background-span",
        "span",
        type=(AMOUNT, AMOUNT),
        metavar="START END",
        help="The seconds of that take, or else of each take, that hold only background.",
    ),
)


def figure_options(required: bool = True) -> Decorator:
    """-o, --preset, --width, --height, --dpi, --bare and --style, received as `save(figure)`.

    If -o is optional and absent, `save` is None.
    """
    size = click.FloatRange(20, 2000)
    return received(
        "save",
        _saver,
        click.option(
            "-o",
            "--output",
            required=required,
            metavar="FIGURE",
            help="A .pdf, .svg, .eps, .png or .tiff; or .csv or .tex for its numbers.",
        ),
        preset_option,
        click.option("--width", "width_mm", type=size, metavar="MM", help="Width on the page."),
        click.option("--height", "height_mm", type=size, metavar="MM", help="Height on the page."),
        click.option("--dpi", type=click.IntRange(30, 1200), metavar="N", help="Pixels an inch."),
        click.option("--bare", is_flag=True, help="Leave out the title and notes."),
        style_option,
    )


def _saver(
    output: str | None,
    preset: str | None,
    width_mm: Any,
    height_mm: Any,
    dpi: Any,
    bare: bool,
    style: tuple[str, ...],
) -> Save | None:
    edits = None
    if style:  # before the work, which a faulty style would waste
        from workbench.api.stored import named_input
        from workbench.drawing.editing.edits import load_style

        edits = load_style([named_input(each, None) for each in style])

    def save(shown: Any) -> None:
        from workbench.drawing.export import save_figure
        from workbench.drawing.spec import as_figure

        figure = as_figure(shown)
        figure = replace(
            figure, classes=figure.classes or _class_order(click.get_current_context())
        )
        save_figure(figure, str(output), preset, width_mm, height_mm, dpi, bare=bare, style=edits)

    return save if output else None


def _class_order(context: click.Context) -> Sequence[str]:
    """The command's classes before any filter, so that each has its colour of the window."""
    from workbench.api.data import class_order
    from workbench.api.recognition import load_model

    if model := context.params.get("model"):
        return load_model(model).classes
    # The reference of a difference is recordings, but that of a transfer function is a channel.
    given = (context.params.get(name) for name in ("data", "reference"))
    return class_order(next((each for each in given if each and isinstance(each, tuple)), ()))
