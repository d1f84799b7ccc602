"""`workbench rig`."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from workbench.cli.options import SHARED, combined, json_option, reading_options
from workbench.cli.output import print_json, print_table, progress_bar
from workbench.cli.record import input_options
from workbench.cli.root import main

if TYPE_CHECKING:
    from workbench.api.rig import RigTest

_procedure = combined(
    click.argument("procedure", metavar="PROCEDURE"),
    click.option(
        "--folder",
        metavar="FOLDER",
        help="Where tests are filed. Default: NAME-tests, beside the procedure NAME.toml.",
    ),
)
_certificate = combined(
    click.option("--operator", default="", metavar="NAME", help="Who tests the part."),
    click.option("--template", metavar="FILE", help="A report template, for its logo and fields."),
    json_option,
)


@main.group()
def rig() -> None:
    """Test parts against a procedure, and certify them."""


@rig.command("empty")
@_procedure
@input_options
def empty(procedure: str, folder: str | None, settings: Any) -> None:
    """Record the running rig without a part, and name that take in the procedure's file.

    The status is 1 if the empty rig is too loud for the procedure.
    """
    from workbench.api.rig import record_reference
    from workbench.plots.rig import criteria_table

    with progress_bar() as progress:
        found, findings = record_reference(
            procedure, _folder(procedure, folder), settings, progress
        )
    print_table(criteria_table(found, findings))
    click.echo(f"Empty rig: {found.empty_rig}")
    raise click.exceptions.Exit(int(findings.verdict != "PASS"))


@rig.command("test")
@_procedure
@click.option("--part", metavar="NUMBER", help="Default: test one part for each line of input.")
@_certificate
@input_options
def test(
    procedure: str,
    folder: str | None,
    part: str | None,
    operator: str,
    template: str | None,
    as_json: bool,
    settings: Any,
) -> None:
    """Record a part, judge it, and file its take and certificate.

    The status is 0 when every part passes, and 1 otherwise.
    """
    from workbench.api.rig import record_part
    from workbench.core.errors import InputError

    verdicts, place = set(), _folder(procedure, folder)
    for number in _scanned() if part is None else [part]:
        with progress_bar() as progress:
            done = record_part(procedure, number, place, settings, operator, template, progress)
        if as_json and part is None:
            click.echo(json.dumps(done.to_dict()))
        else:
            _print(done, as_json)
        verdicts.add(done.verdict)
    if not verdicts:
        raise InputError("No part was tested. Give --part, or a part number on each line.")
    raise click.exceptions.Exit(int(verdicts != {"PASS"}))


@rig.command("certify")
@_procedure
@click.argument("file", metavar="FILE")
@click.option("--part", metavar="NUMBER", help="Default: the file's name without its ending.")
@_certificate
@SHARED["start_s"]
@SHARED["end_s"]
@reading_options("channel")
def certify(
    procedure: str,
    folder: str | None,
    file: str,
    part: str | None,
    as_json: bool,
    start_s: float | None,
    end_s: float | None,
    **more: Any,
) -> None:
    """Judge a take that is already recorded, and file a copy with its certificate.

    The status is 0 when the part passes, and 1 otherwise.
    """
    from workbench.api import rig as testing
    from workbench.api.arguments import one_clip

    clip, place = one_clip(file), _folder(procedure, folder)
    if start_s is not None or end_s is not None:
        clip = replace(clip, start_s=start_s, end_s=end_s)
    number = clip.path.stem if part is None else part
    with progress_bar() as progress:
        done = testing.certify(procedure, clip, number, place, progress=progress, **more)
    _print(done, as_json)
    raise click.exceptions.Exit(int(done.verdict != "PASS"))


def _folder(procedure: str, folder: str | None) -> Path:
    return Path(folder) if folder else Path(procedure).parent / f"{Path(procedure).stem}-tests"


def _scanned() -> Iterator[str]:
    """A part number for each line. At a terminal, the part is mounted before a second Enter."""
    is_typed = sys.stdin.isatty()
    while True:
        click.echo("Part number (Ctrl+C ends): " * is_typed, nl=False, err=True)
        try:
            line = sys.stdin.readline()
            while is_typed and line.strip():
                click.echo(
                    f"Press Enter to test {line.strip()}, or scan another: ", nl=False, err=True
                )
                if not (again := sys.stdin.readline()):
                    return
                if not again.strip():
                    break
                line = again
        except KeyboardInterrupt:
            return
        if not line:
            return
        if line.strip():
            yield line


def _print(done: RigTest, as_json: bool) -> None:
    if as_json:
        print_json(done.to_dict())
        return
    record = done.record
    retest = f" (retest: test {record.test} of this part)" * (record.test > 1)
    click.echo(f"{done.verdict}: {record.part}{retest}. {done.reason}")
    print_table(done.table())
    click.echo(f"Certificate: {done.certificate}")
