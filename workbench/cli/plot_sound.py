"""`workbench plot spectrogram`, `waveform` and `curve`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from workbench.cli.options import AMOUNT, Save, figure_options, recording_options
from workbench.cli.output import progress_bar
from workbench.cli.root import plot

if TYPE_CHECKING:
    from workbench.core.clip import Clip


_all_channels = click.option("--all-channels", is_flag=True, help="Stack every channel.")


@plot.command()
@recording_options
@_all_channels
@click.option("--low", "low_hz", type=AMOUNT, metavar="HZ", help="The lowest frequency shown.")
@click.option("--high", "high_hz", type=AMOUNT, metavar="HZ", help="The highest frequency shown.")
@click.option(
    "--scale", type=click.Choice(["linear", "log", "mel"]), default="linear", help="Of frequency."
)
@click.option("--fft-size", default=1024, show_default=True, help="A power of two, 64 to 16384.")
@click.option(
    "--range",
    "range_db",
    type=click.FloatRange(1, 300),
    metavar="DB",
    help="What the colours cover.",
)
@click.option(
    "--top", "top_db", type=click.FloatRange(-300, 300), metavar="DB", help="The brightest level."
)
@click.option("--above-background", is_flag=True, help="Subtract each band's running background.")
@figure_options()
def spectrogram(clip: Clip, save: Save, **settings: Any) -> None:
    """Draw a recording's spectrogram."""
    from workbench.api.sound import spectrogram_figure

    with progress_bar() as progress:
        save(spectrogram_figure(clip, progress=progress, **settings))


@plot.command()
@recording_options
@_all_channels
@figure_options()
def waveform(clip: Clip, save: Save, all_channels: bool) -> None:
    """Draw a recording's waveform."""
    from workbench.api.sound import waveform_figure

    with progress_bar() as progress:
        save(waveform_figure(clip, all_channels=all_channels, progress=progress))


@plot.command()
@click.argument("kind")
@recording_options
@click.option("--model", metavar="MODEL", help="For scores, and for the model's own features.")
@figure_options()
def curve(kind: str, clip: Clip, model: str | None, save: Save) -> None:
    """Draw a curve over time.

    KIND is level, loudness, tilt, entropy, flatness, energy-ratio, features or scores.
    """
    from workbench.api.sound import curve_plot

    with progress_bar() as progress:
        save(curve_plot(clip, kind, model, progress))
