"""The `workbench` command and its groups."""

import io
import os
import sys
from typing import Any

import click

from workbench.cli.guard import GuardedCommand
from workbench.core.errors import InputError
from workbench.core.version import VERSION


class BadInput(click.ClickException):
    exit_code = 2


class Program(click.Group):
    """Turns bad input into one line and status 2, and logs any other error."""

    command_class = GuardedCommand
    group_class = type

    def main(self, *args: Any, **kwargs: Any) -> Any:
        # Jobs have threads of their own. Those of BLAS spin, and crawl while a core is busy.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        if isinstance(sys.stdout, io.TextIOWrapper):  # its code page may lack a label's letters
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*args, **kwargs)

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

            from workbench.gui.faults import report_fault

            raise click.ClickException(report_fault(traceback.format_exc(), "")) from error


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
        from workbench.cli.window import open_window

        open_window([])


@main.group()
def plot() -> None:
    """Draw a figure as PDF, SVG or PNG, or give its data as CSV."""


@main.group()
def study() -> None:
    """Run one of the papers' studies."""
