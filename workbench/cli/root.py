"""The `workbench` command and its groups."""

import glob
import io
import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import click

from workbench import api
from workbench.cli.guard import GuardedCommand
from workbench.cli.window import demo, open_command, open_window
from workbench.core.errors import InputError
from workbench.core.version import VERSION


class BadInput(click.ClickException):
    exit_code = 2


def _expanded(word: str) -> list[str]:
    """Windows leaves wildcards to the program. click would take `Run [1].wav` for one too."""
    word = os.path.expanduser(word) if word[:2] in ("~", "~/", "~\\") else word  # noqa: PTH111
    return sorted(glob.glob(word.replace("[", "[[]"), recursive=True)) or [word]  # noqa: PTH207


class Program(click.Group):
    """Turns bad input into one line and status 2, and logs any other error."""

    command_class = GuardedCommand
    group_class = type

    def _entries(self) -> dict[str, str]:
        """The analyses that are commands of this group, by the name of the command."""
        group = "" if self.name == "main" else self.name
        commands = {name: entry.command.rpartition(" ") for name, entry in api.ANALYSES.items()}
        return {
            last: name for name, (first, _, last) in commands.items() if last and first == group
        }

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *self._entries()})

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name in self.commands or name not in self._entries():
            return self.commands.get(name)
        from workbench.cli.analysis import command_of

        return command_of(api.load(self._entries()[name]))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """From the table, since loading every analysis would take a second."""
        texts = {command: api.ANALYSES[name].summary for command, name in self._entries().items()}
        texts |= {name: each.get_short_help_str(80) for name, each in self.commands.items()}
        with formatter.section("Commands"):
            formatter.write_dl(sorted(texts.items()))

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """A double click, or "Open with", gives a file's name and no command."""
        if self.name == "main" and args[0] not in self.list_commands(ctx):
            is_file = os.path.isfile(args[0]) or args[0].lower().endswith(".nwp")  # noqa: PTH113
            if is_file or os.path.isabs(args[0]):  # noqa: PTH117
                args = ["open", *args]
        return super().resolve_command(ctx, args)

    def main(self, args: Sequence[str] | None = None, *more: Any, **kwargs: Any) -> Any:
        # Jobs have threads of their own. Those of BLAS spin, and crawl while a core is busy.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        if isinstance(sys.stdout, io.TextIOWrapper):  # its code page may lack a label's letters
            sys.stdout.reconfigure(errors="backslashreplace")
        if args is None and sys.platform == "win32":
            args = [name for word in sys.argv[1:] for name in _expanded(word)]
        return super().main(args, *more, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise BadInput(" ".join(str(error).splitlines())) from error
        except (click.exceptions.NoArgsIsHelpError, BrokenPipeError):
            raise
        except OSError as error:  # such as a full disk behind standard output
            where = error.filename or "Output"
            raise BadInput(f"{where}: {error.strerror or error}. Check the drive.") from error
        except click.UsageError as error:
            command = (error.ctx or ctx).command_path
            cause = " ".join(error.format_message().split())
            raise BadInput(f"{cause} See `{command} --help`.") from error
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except Exception as error:
            import traceback

            from workbench.core.faults import report_fault

            raise click.ClickException(report_fault(traceback.format_exc(), "")) from error


class Plots(Program):
    """Has a command for each view of each analysis."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *(view.name for _, view in _views())})

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        from workbench.cli.analysis import command_of

        found = (command_of(*pair) for pair in _views(name) if pair[1].name == name)
        return self.commands.get(name) or next(found, None)

    format_commands = click.Group.format_commands


def _views(likely: str = "") -> Iterator[tuple[Any, Any]]:
    """Each analysis with each of its views, loading first the one that has this name."""
    for name in sorted(api.ANALYSES, key=lambda name: likely not in name):
        analysis = api.load(name)
        yield from ((analysis, view) for view in getattr(analysis, "views", ()))


@click.group(
    cls=Program,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION, prog_name="Noise Workbench")
@click.pass_context
def main(context: click.Context) -> None:
    """Diagnose squeak and rattle, inspect noise spectra and run verification studies.

    With no command, it opens the window. DATA is any mix of recordings, folders (a subfolder's
    name is the label) and CSV manifests.
    """
    if context.invoked_subcommand is None:
        open_window()


main.add_command(open_command)
main.add_command(demo)


@main.group(cls=Plots)
def plot() -> None:
    """Draw a figure as PDF, SVG or PNG, or give its data as CSV."""


@main.group()
def study() -> None:
    """Run one of the papers' studies."""
