"""`workbench calibrate`, and the same ways to calibrate for `measure` and its plots."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import click

from workbench.cli.options import (
    OWN,
    Command,
    background_options,
    combined,
    json_option,
    reading_options,
)
from workbench.cli.output import print_json, progress_bar
from workbench.cli.reading import READING_OPTIONS, read_clips
from workbench.cli.root import main
from workbench.core.errors import InputError

if TYPE_CHECKING:
    from workbench.core.clip import Clip
    from workbench.engine.measure.calibration import Calibration

_CALIBRATOR_READING = ("rate_hz", "time_column", "unit", "encoding")


def _number_option(flag: str, name: str, metavar: str, text: str) -> Any:
    return click.option(flag, name, type=float, metavar=metavar, help=text)


# What a calibration needs besides the calibrator's recording.
_factor_options = combined(
    _number_option("--calibrator-level", "level_db", "DB", "Default: 94."),
    _number_option("--sensitivity", "mv_per_pa", "MV", "The microphone's millivolts a pascal."),
    _number_option("--input-range", "full_scale_v", "V", "Peak volts at full scale, if not in V."),
    _number_option("--gain", "gain_db", "DB", "Gain between the microphone and the input."),
)


def _calibration(tone: Clip | None, values: dict[str, Any]) -> Calibration | None:
    """The calibration by a tone or a sensitivity. Takes the `_factor_options` out of `values`."""
    from workbench.api.measurement import calibrate_from_tone
    from workbench.engine.measure.calibration import Sensitivity

    names = ("level_db", "mv_per_pa", "full_scale_v", "gain_db")
    level_db, mv_per_pa, full_scale_v, gain_db = (values.pop(name) for name in names)
    if sum(way is not None for way in (tone, mv_per_pa, values.get("pa_per_fs"))) > 1:
        raise InputError("Calibrate in one way: by a factor, a calibrator or a sensitivity.")
    if level_db is not None and tone is None:
        raise InputError("--calibrator-level needs the calibrator's recording. Name it.")
    if mv_per_pa is not None:
        return Sensitivity(mv_per_pa, full_scale_v, gain_db or 0)
    if (full_scale_v, gain_db) != (None, None):
        raise InputError("--input-range and --gain go with --sensitivity. Give that too.")
    if tone is None:
        return None
    with progress_bar() as progress:
        return calibrate_from_tone(tone, 94 if level_db is None else level_db, progress)


def _measuring_options(command: Command) -> Command:
    """A calibrator or a sensitivity, received as `calibration`, and the background."""

    @click.option("--calibrator", metavar="FILE", help="A recording of the calibrator's tone.")
    @_factor_options
    @background_options
    @functools.wraps(command)
    def wrapper(calibrator: str | None, **values: Any) -> Any:
        from workbench.api.arguments import only_clip

        given = click.get_current_context().params
        # A calibrator is recorded on one channel, so the rig's set-up may not fit its file.
        reading = {name: given[name] for name in _CALIBRATOR_READING}
        tone = only_clip(read_clips(calibrator, reading), calibrator) if calibrator else None
        calibration = _calibration(tone, values)
        return command(calibration=calibration, **values)

    return wrapper


OWN["measure"] = _measuring_options


@main.command()
@click.argument("tone", required=False)
@_factor_options
@reading_options("pa_per_fs", "log", "dbc", "log_offset", "rpm_from_sound", "rpm_at")
@json_option
def calibrate(tone: str | None, as_json: bool, **values: Any) -> None:
    """Work out --pa-per-fs from a recording of a calibrator's TONE, or from a sensitivity."""
    from workbench.engine.measure import calibration

    reading = {name: values[name] for name in READING_OPTIONS if name in values}
    found = _calibration(read_clips(tone, reading)[0] if tone else None, values)
    record: dict[str, Any] = {}
    if isinstance(found, calibration.ToneCalibration):
        pa_per_fs, text = found.pa_per_fs, found.summary
        record |= {"channel": found.clip.channel, "tone_hz": found.tone.frequency_hz}
        record |= {"start_s": found.clip.start_s, "end_s": found.clip.end_s}
        if (factor := found.factors()[0]).per == "V":
            record["mv_per_pa"] = 1000 / factor.per_fs
    elif found and found.full_scale_v is not None:
        pa_per_fs = found.factors()[-1].per_fs
        text = calibration.describe_factor(pa_per_fs)
    else:
        raise InputError(
            "Name a recording of the calibrator, or give --sensitivity and --input-range."
        )
    if as_json:
        peak_db = calibration.full_scale_db(pa_per_fs)
        print_json({"pa_per_fs": pa_per_fs, "full_scale_db": peak_db} | record)
    else:
        click.echo(text)
