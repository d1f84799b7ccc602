"""What every command checks before it starts work."""

import math
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from workbench.core.errors import InputError

_OUTPUT_FLAGS = {"--output", "--csv", "--scores", "--labels", "--adopt"}


class GuardedCommand(click.Command):
    """Refuses `nan`, which passes every range, and outputs that would fail or destroy data."""

    def invoke(self, ctx: click.Context) -> Any:
        for option, value in _given(ctx):
            if isinstance(value, float) and math.isnan(value):
                raise click.BadParameter("it is not a number.", ctx, option)
            if _is_output(option):
                _check_output(Path(value))
        # A model may replace the one that it was adapted from.
        protect(
            value
            for option, value in _given(ctx)
            if isinstance(value, str)
            and not _is_output(option)
            and (self.name, option.name) != ("adapt", "model")
        )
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


def _check_output(path: Path) -> None:
    if not os.path.isdir(path.parent):  # noqa: PTH112 (false, not an error, for an impossible name)
        raise InputError(f"{path}: its folder does not exist. Make it, or choose another.")
    if os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"{path}: is a folder. Add the name of the file to write.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: its folder is read-only. Choose another.")
    if os.path.isfile(path):  # noqa: PTH113
        from workbench.audio.formats import has_sound_suffix

        # `--csv *.wav` makes an output of the first recording, which is then no input.
        if has_sound_suffix(path) or path.suffix.lower() == ".nwp":
            raise InputError(f"{path}: is a recording or a project. Write to another name.")
