"""`workbench adapt` and `segments`, the mismatch and noise studies, and their figures."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from workbench.cli.options import (
    Command,
    Decorator,
    channel_option,
    csv_option,
    data_options,
    figure_options,
    json_option,
    rate_option,
    seed_option,
)
from workbench.cli.output import print_json, print_table, progress_bar
from workbench.cli.root import main, plot, study

if TYPE_CHECKING:
    from workbench.core.clip import Clip
    from workbench.core.table import Table
    from workbench.engine.speech_results import Tally

Save = Callable[[Any], None]


def _all(*options: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _recipes_option(default: str) -> Decorator:
    text = f"A name or a TOML file. Repeats. Default: {default}."
    return click.option("--recipe", "recipes", multiple=True, metavar="R", help=text)


_segment_options = _all(
    click.argument("model"),
    click.argument("file"),
    channel_option,
    rate_option,
    click.option("--name-with", metavar="MODEL", help="A second model, to name each segment."),
    click.option("--window", "window_s", type=float, metavar="S", help="Seconds scored at once."),
    click.option("--shortest", "shortest_s", type=float, metavar="S", help="Shortest segment."),
    click.option(
        "--skip", multiple=True, metavar="CLASS", help="Leave unnamed. Repeats. Default: noise."
    ),
)
_mismatch_options = _all(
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
    seed_option,
)
_noise_options = _all(
    data_options(label=True, unknown=True),
    click.option("--noise", required=True, metavar="FILE", help="The recording to mix in."),
    _recipes_option("whisper"),
    click.option(
        "--snr", "snrs_db", type=float, multiple=True, metavar="DB", help="A level. Repeats."
    ),
    click.option("--each-feature", is_flag=True, help="Also test each feature alone, and MFCC."),
    seed_option,
)


def _run(job: str, *arguments: Any, **options: Any) -> Any:
    """Call the API, leaving to it the defaults of options that were not given."""
    from workbench.api import speech

    with progress_bar() as progress:
        if options.pop("unknown", None):
            progress.warn("This study names the closest class, so --unknown is not used.")
        given = {name: value for name, value in options.items() if value not in (None, ())}
        return getattr(speech, job)(*arguments, progress=progress, **given)


def _report(table: Table, described: Any, csv_path: str | None, as_json: bool) -> None:
    if as_json:
        print_json(described)
    else:
        print_table(table)
    if csv_path:
        table.save_csv(csv_path)


def _rates(tally: Tally | None, prefix: str = "") -> dict[str, Any]:
    return {
        f"{prefix}accuracy": tally and tally.accuracy,
        f"{prefix}accuracy_interval": tally and tally.interval,
    }


@main.command()
@click.argument("model")
@data_options()
@click.option("-o", "--output", required=True, metavar="MODEL", help="The .nwm file to write.")
@json_option
def adapt(model: str, clips: list[Clip], output: str, as_json: bool) -> None:
    """Fit a model to another device, from unlabelled recordings made with it."""
    from workbench.api.recognition import save_model
    from workbench.engine import device

    adapted = _run("adapt", model, clips)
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


def _segments(
    model: str, file: str, channel: str | None, rate_hz: float | None, **rest: Any
) -> Any:
    from workbench.api.speech import one_clip

    return _run("segments", model, one_clip(file, channel, rate_hz), **rest)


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
        | {key: getattr(each, key) for key in ("start_s", "end_s", "name", "best")}
        for each in result.segments
    ]
    _report(segment_table(result), rows, csv_path, as_json)
    if labels:
        save_segments(result, labels)


@plot.command("segments")
@_segment_options
@figure_options()
def plot_segments(save: Save, **options: Any) -> None:
    """A recording's segments, and the scores behind them."""
    from workbench.plots.speech_time import segment_figure

    save(segment_figure(_segments(**options)))


@study.command("mismatch")
@_mismatch_options
@figure_options(required=False)
@csv_option
@json_option
def study_mismatch(
    clips: list[Clip], save: Save | None, csv_path: str | None, as_json: bool, **options: Any
) -> None:
    """Train on each device and test on each, before and after adapting."""
    from workbench.plots.speech import mismatch_figure, mismatch_table

    result = _run("mismatch_study", clips, **options)
    rows = [
        {
            "recipe": c.recipe,
            "train": c.trained,
            "test": c.tested,
            "recordings": len(c.plain.answers),
        }
        | _rates(c.plain)
        | _rates(c.adapted, "adapted_")
        for c in result.cells
    ]
    _report(mismatch_table(result), rows, csv_path, as_json)
    if save:
        save(mismatch_figure(result))


@plot.command("mismatch")
@_mismatch_options
@figure_options()
def plot_mismatch(clips: list[Clip], save: Save, **options: Any) -> None:
    """Heatmaps of training device by test device."""
    from workbench.plots.speech import mismatch_figure

    save(mismatch_figure(_run("mismatch_study", clips, **options)))


@study.command("noise")
@_noise_options
@figure_options(required=False)
@csv_option
@json_option
def study_noise(
    clips: list[Clip], save: Save | None, csv_path: str | None, as_json: bool, **options: Any
) -> None:
    """Error against the level of a noise that is mixed in."""
    from workbench.plots.speech import noise_plot, noise_table

    result = _run("noise_study", clips, **options)
    rows = [
        {"system": p.system, "snr_db": p.snr_db, "recordings": len(p.tally.answers)}
        | _rates(p.tally)
        for p in result.points
    ]
    _report(noise_table(result), rows, csv_path, as_json)
    if save:
        save(noise_plot(result))


@plot.command("noise")
@_noise_options
@figure_options()
def plot_noise(clips: list[Clip], save: Save, **options: Any) -> None:
    """Error against noise level."""
    from workbench.plots.speech import noise_plot

    save(noise_plot(_run("noise_study", clips, **options)))
