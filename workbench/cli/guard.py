"""What every command checks before it starts work."""

import math
import os
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from workbench.core.errors import InputError

_OUTPUT_FLAGS = {"--output", "--csv", "--latex", "--scores", "--labels", "--adopt"}
_NEVER_WRITTEN = ("a recording", "a project", "a set-up", "a limit profile", "a procedure")
_TYPED = "workbench.arguments"


class GuardedCommand(click.Command):
    """Refuses `nan`, which passes every range, and outputs that would fail or destroy data."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_TYPED] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        for option, value in _given(ctx):
            if isinstance(value, float) and math.isnan(value):
                raise click.BadParameter("it is not a number.", ctx, option)
            if _is_output(option):
                _check_folder(Path(value))
        # A model may replace the one that it was adapted from.
        protect(
            value
            for option, value in _given(ctx)
            if isinstance(value, str)
            and not _is_output(option)
            and (self.name, option.name) != ("adapt", "model")
        )
        for option, value in _given(ctx):
            # A watch adds to its table, and itself refuses any other file.
            if _is_output(option) and os.path.isfile(value) and not ctx.params.get("watch"):  # noqa: PTH113
                _check_occupant(option, value, ctx.meta[_TYPED])
        return super().invoke(ctx)


def protect(inputs: Iterable[str | Path]) -> None:
    """Refuse to go on if the running command would write over one of these files."""
    given = _given(click.get_current_context())
    outputs = [value for option, value in given if _is_output(option)]
    if existing := [output for output in outputs if Path(output).is_file()]:
        for source in filter(os.path.isfile, inputs):
            for output in filter(Path(source).samefile, existing):
                raise InputError(f"{output}: is also an input. Write to another name.")


def _is_output(option: click.Parameter) -> bool:
    return not _OUTPUT_FLAGS.isdisjoint(option.opts)


def _given(ctx: click.Context) -> Iterator[tuple[click.Parameter, Any]]:
    for option in ctx.command.params:
        values = ctx.params.get(option.name or "")
        for value in values if isinstance(values, tuple) else [values]:
            if value is not None:
                yield option, value


def _check_folder(path: Path) -> None:
    if not os.path.isdir(path.parent):  # noqa: PTH112 (false, not an error, for an impossible name)
        raise InputError(f"{path}: its folder does not exist. Make it, or choose another.")
    if os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"{path}: is a folder. Add the name of the file to write.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: its folder is read-only. Choose another.")


def _check_occupant(option: click.Parameter, output: str, typed: list[str]) -> None:
    """`--csv *.csv` makes an output of the first recording, which is then no input."""
    from workbench.audio.formats import is_recording
    from workbench.core import replacing
    from workbench.core.replacing import MODEL, TABLE, TEXT, refusal

    path = Path(output)
    if path.stat().st_size == 0:
        return
    if not replacing.is_output(path) and is_recording(path):
        raise refusal(path, "is a recording")
    replacing.check_replaceable(path)
    kind, wants_model = replacing.kind_of(path), getattr(option, "metavar", "") == "MODEL"
    if "--output" in option.opts:
        fits = (kind == MODEL) == wants_model and kind not in _NEVER_WRITTEN
    else:
        fits = kind == "a recipe" if "--adopt" in option.opts else kind in (TABLE, TEXT)
    if not fits:
        raise refusal(path, f"is {kind}")
    # Any model may take another's place, so only the next argument can give `-o *.nwm` away.
    following = (Path(after) for before, after in pairwise(typed) if before == output)
    if wants_model and any(
        each.with_stem(path.stem) == path and each > path for each in following if each.name
    ):
        raise refusal(path, "is a model, and the first of several that were named together")
