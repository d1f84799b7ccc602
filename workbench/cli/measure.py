"""`workbench measure`, `calibrate`, and the plots of measurements."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import click

from workbench.cli.background import background_options
from workbench.cli.options import (
    Command,
    Save,
    combined,
    csv_option,
    data_options,
    figure_options,
    json_option,
)
from workbench.cli.output import finish_batch, print_json, print_table, progress_bar
from workbench.cli.reading import Reading, reading_options
from workbench.cli.root import main, plot
from workbench.core.errors import InputError

if TYPE_CHECKING:
    from workbench.core.clip import Clip
    from workbench.engine.measure.calibration import Calibration

_PLOTS = {
    "overview": "Level and loudness over time.",
    "level": "Fast and Slow levels over time.",
    "loudness": "Loudness over time, with N10, Nmax and the event count.",
    "specific-loudness": "Stationary loudness by critical band.",
    "loudness-map": "Specific loudness over time.",
    "third-octaves": "Third-octave levels, from filters.",
    "kurtosis": "Kurtosis by third-octave band.",
    "envelope": "The envelope spectrum, with the repetition rate.",
    "roughness": "Roughness over time.",
    "prominence": "Tones and their prominence ratios.",
    "limits": "Each channel's value against a limit profile.",
}
_CALIBRATOR_READING = ("rate_hz", "time_column", "unit", "encoding")
_WEIGHTED = {"overview": "A", "level": "A", "third-octaves": "Z"}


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
    from workbench.api import measurement

    names = ("level_db", "mv_per_pa", "full_scale_v", "gain_db")
    level_db, mv_per_pa, full_scale_v, gain_db = (values.pop(name) for name in names)
    if sum(way is not None for way in (tone, mv_per_pa, values.get("pa_per_fs"))) > 1:
        raise InputError("Calibrate in one way: by a factor, a calibrator or a sensitivity.")
    if level_db is not None and tone is None:
        raise InputError("--calibrator-level needs the calibrator's recording. Name it.")
    if mv_per_pa is not None:
        return measurement.Sensitivity(mv_per_pa, full_scale_v, gain_db or 0)
    if (full_scale_v, gain_db) != (None, None):
        raise InputError("--input-range and --gain go with --sensitivity. Give that too.")
    if tone is None:
        return None
    with progress_bar() as progress:
        return measurement.calibrate_from_tone(tone, 94 if level_db is None else level_db, progress)


def _measuring_options(command: Command) -> Command:
    """Every way to calibrate, as `pa_per_fs` or `calibration`; and the field and the limits."""

    @_number_option("--pa-per-fs", "pa_per_fs", "X", "Pascals at full scale.")
    @click.option("--calibrator", metavar="FILE", help="A recording of the calibrator's tone.")
    @_factor_options
    @click.option("--field", type=click.Choice(["free", "diffuse"]), help="Default: free.")
    @click.option(
        "--limits", "profile", metavar="TOML", help="A limit profile to filter and judge by."
    )
    @background_options
    @functools.wraps(command)
    def wrapper(calibrator: str | None, **values: Any) -> Any:
        given = click.get_current_context().params
        # A calibrator is recorded on one channel, so the rig's set-up may not fit its file.
        read = Reading({name: given[name] for name in _CALIBRATOR_READING if given[name]})
        calibration = _calibration(read.one(calibrator) if calibrator else None, values)
        return command(calibration=calibration, **values)

    return wrapper


@main.command()
@data_options(factor=False)
@_measuring_options
@click.option(
    "--all", "everything", is_flag=True, help="Add roughness, tones, repetition rate and kurtosis."
)
@csv_option
@json_option
def measure(
    clips: list[Clip], everything: bool, csv_path: str | None, as_json: bool, **settings: Any
) -> None:
    """Measure levels, slope and loudness.

    Without --channel, every sensor gets a row.
    """
    from workbench.api import measurement
    from workbench.engine.measure.metrics import METRICS
    from workbench.plots.measurement_tables import measurement_record, measurement_table

    analyses = measurement.EVERYTHING if everything else measurement.USUAL
    with progress_bar() as progress:
        rows = measurement.measure(clips, analyses=analyses, progress=progress, **settings)
    if as_json:
        print_json([measurement_record(row) for row in rows])
    else:
        print_table(measurement_table(rows))
    if csv_path:
        measurement_table(rows, list(METRICS)).save_csv(csv_path)
    finish_batch(row.error for row in rows)


@main.command()
@click.argument("tone", required=False)
@_factor_options
@reading_options("pa_per_fs")
@json_option
def calibrate(tone: str | None, read: Reading, as_json: bool, **values: Any) -> None:
    """Work out --pa-per-fs from a recording of a calibrator's TONE, or from a sensitivity."""
    from workbench.engine.measure import calibration

    found = _calibration(read(tone)[0] if tone else None, values)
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


def _add_plot(kind: str, about: str) -> None:
    options = [data_options(factor=False), _measuring_options]
    if default := _WEIGHTED.get(kind):
        choice = click.Choice(["A", "C", "Z"], case_sensitive=False)
        options.append(click.option("--weighting", type=choice, default=default, show_default=True))

    @plot.command(kind, help=about)
    @combined(*options, figure_options())
    def draw(clips: list[Clip], save: Save, **settings: Any) -> None:
        from workbench.api.measurement import measurement_figure

        with progress_bar() as progress:
            save(measurement_figure(kind, clips, progress=progress, **settings))


for _kind, _about in _PLOTS.items():
    _add_plot(_kind, _about)
