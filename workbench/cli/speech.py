"""`workbench adapt` and `segments`, the mismatch and noise studies, and their figures."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from workbench.cli.findings import Findings, study_command
from workbench.cli.options import (
    Decorator,
    Save,
    combined,
    csv_option,
    data_options,
    figure_options,
    json_option,
    model_output_option,
)
from workbench.cli.output import fields_of, print_json, print_result, progress_bar
from workbench.cli.reading import Reading, reading_options
from workbench.cli.root import main, plot

if TYPE_CHECKING:
    from workbench.core.clip import Clip
    from workbench.engine.speech.result import Tally


def _recipes_option(default: str) -> Decorator:
    text = f"A name or a TOML file. Repeats. Default: {default}."
    return click.option("--recipe", "recipes", multiple=True, metavar="R", help=text)


_segment_options = combined(
    click.argument("model"),
    click.argument("file"),
    reading_options(),
    click.option("--name-with", metavar="MODEL", help="A second model, to name each segment."),
    click.option("--window", "window_s", type=float, metavar="S", help="Seconds scored at once."),
    click.option("--shortest", "shortest_s", type=float, metavar="S", help="Shortest segment."),
    click.option(
        "--skip", multiple=True, metavar="CLASS", help="Leave unnamed. Repeats. Default: noise."
    ),
)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, which leaves the others' defaults to the API."""
    if options.pop("unknown", None):
        options["progress"].warn("This study names the closest class, so --unknown is not used.")
    return {name: value for name, value in options.items() if value not in (None, ())}


def _rates(tally: Tally | None, prefix: str = "") -> dict[str, Any]:
    return {
        f"{prefix}accuracy": tally and tally.accuracy,
        f"{prefix}accuracy_interval": tally and tally.interval,
    }


@main.command()
@click.argument("model")
@data_options()
@model_output_option()
@json_option
def adapt(model: str, clips: list[Clip], output: str, as_json: bool) -> None:
    """Fit a model to another device, from unlabelled recordings made with it."""
    from workbench.api import speech
    from workbench.api.recognition import save_model
    from workbench.engine.recognition import device

    with progress_bar() as progress:
        adapted = speech.adapt(model, clips, progress=progress)
    save_model(adapted, output)
    gain_db = adapted.arrays[device.GAIN]
    if as_json:
        curve = {"frequency_hz": device.band_centres_hz(adapted.rate_hz), "gain_db": gain_db}
        print_json({"file": output, "model": adapted.name, "notes": adapted.notes, **curve})
    else:
        click.echo(f"{output}: {adapted.name}. {adapted.notes[-1]}")
        click.echo(f"Its correction runs from {gain_db.min():+.1f} to {gain_db.max():+.1f} dB.")


@plot.command("correction")
@click.argument("model")
@figure_options()
def plot_correction(model: str, save: Save) -> None:
    """The filter of a model that was adapted to another device."""
    from workbench.api.recognition import load_model
    from workbench.plots.speech import correction_plot

    save(correction_plot(load_model(model)))


def _segments(model: str, file: str, read: Reading, **rest: Any) -> Any:
    from workbench.api import speech

    clip = read.one(file)
    with progress_bar() as progress:
        return speech.segments(model, clip, progress=progress, **_given(rest))


@main.command()
@_segment_options
@click.option("--labels", metavar="FILE", help="Also save as Audacity, Raven or Praat labels.")
@csv_option
@json_option
def segments(labels: str | None, csv_path: str | None, as_json: bool, **options: Any) -> None:
    """Cut a recording into a model's classes, such as whisper, voiced and noise."""
    from workbench.api.speech import save_segments
    from workbench.plots.speech_time import segment_table

    result = _segments(**options)
    rows = [
        {"label": each.clip.label, "channel": each.clip.channel}
        | fields_of(each, "start_s", "end_s", "name", "best")
        for each in result.segments
    ]
    print_result(segment_table(result), rows, csv_path, as_json)
    if labels:
        save_segments(result, labels)


@plot.command("segments")
@_segment_options
@figure_options()
def plot_segments(save: Save, **options: Any) -> None:
    """A recording's segments, and the scores behind them."""
    from workbench.plots.speech_time import segment_figure

    save(segment_figure(_segments(**options)))


@study_command(
    "mismatch",
    data_options(label=True, test=True, unknown=True),
    _recipes_option("speaker-mfcc, speaker-lpc and speaker"),
    click.option(
        "--by", metavar="COLUMN", help="Column that names the device. Default: condition."
    ),
    click.option(
        "--test-frames",
        type=click.IntRange(1),
        metavar="N",
        help="Score only the first N frames of each take. The paper takes 100.",
    ),
)
def mismatch(clips: list[Clip], **options: Any) -> Findings:
    """Train on each device and test on each, before and after adapting."""
    from workbench.api.speech import mismatch_study
    from workbench.plots.speech import mismatch_figure, mismatch_table

    result = mismatch_study(clips, **_given(options))
    rows = [
        {"recipe": cell.recipe, "train": cell.trained, "test": cell.tested}
        | {"recordings": len(cell.plain.answers)}
        | _rates(cell.plain)
        | _rates(cell.adapted, "adapted_")
        for cell in result.cells
    ]
    return Findings(lambda: mismatch_figure(result), lambda: mismatch_table(result), lambda: rows)


@study_command(
    "noise",
    data_options(label=True, unknown=True),
    click.option("--noise", required=True, metavar="FILE", help="The recording to mix in."),
    _recipes_option("whisper"),
    click.option(
        "--snr", "snrs_db", type=float, multiple=True, metavar="DB", help="A level. Repeats."
    ),
    click.option("--each-feature", is_flag=True, help="Also test each feature alone, and MFCC."),
)
def noise(clips: list[Clip], **options: Any) -> Findings:
    """Error against the level of a noise that is mixed in."""
    from workbench.api.speech import noise_study
    from workbench.plots.speech import noise_plot, noise_table

    result = noise_study(clips, **_given(options))
    rows = [
        {"system": p.system, "snr_db": p.snr_db, "recordings": len(p.tally.answers)}
        | _rates(p.tally)
        for p in result.points
    ]
    return Findings(lambda: noise_plot(result), lambda: noise_table(result), lambda: rows)
