"""The options that say how recordings are read, which every command that reads any has."""

from collections.abc import Mapping
from typing import Any

import click

from workbench.cli.guard import protect
from workbench.cli.output import progress_bar

READING_OPTIONS = {
    "setup": click.option(
        "--setup", metavar="FILE", help="The channels' names, roles and calibrations, as TOML."
    ),
    "channel": click.option(
        "--channel", metavar="NAME", help="A name, or a number from 1. Default: the sensors."
    ),
    "rate_hz": click.option(
        "--rate",
        "rate_hz",
        type=click.FloatRange(0, min_open=True),
        metavar="HZ",
        help="Sample rate, in place of the file's.",
    ),
    "time_column": click.option(
        "--time-column", metavar="NAME", help="A name, a number from 1, or none."
    ),
    "unit": click.option("--unit", metavar="UNIT", help="Of the sensors, in place of the file's."),
    "encoding": click.option(
        "--encoding", metavar="NAME", help="Of manifests and text files, such as gbk."
    ),
    "pa_per_fs": click.option(
        "--pa-per-fs", type=float, metavar="X", help="Pascals at full scale."
    ),
    "log": click.option(
        "--log", metavar="FILE", help="A log of rpm or speed. Default: NAME.log.csv, if it exists."
    ),
    "dbc": click.option("--dbc", metavar="FILE", help="What the frames of a CAN log mean."),
    "log_offset": click.option(
        "--log-offset", metavar="S", help="When in the sound the log starts, or auto."
    ),
    "rpm_from_sound": click.option(
        "--rpm-from-sound", metavar="N", help="Take the rpm from this strongest order, or firing."
    ),
    "rpm_at": click.option(
        "--rpm-at",
        type=(float, float),
        multiple=True,
        callback=lambda _context, _option, points: points or None,
        metavar="S RPM",
        help="A point that the rpm from the sound goes through. Repeats.",
    ),
}


def read_clips(data: Any, reading: Mapping[str, Any]) -> list[Any]:
    """The clips that arguments name. No output of this command may then overwrite them."""
    from workbench.api.data import gather

    with progress_bar() as progress:
        clips = gather(data, progress=progress, **reading)
    protect(clip.path for clip in clips)
    return clips
