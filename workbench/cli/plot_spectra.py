"""`workbench plot spectrum`, `slope`, `bands`, `by-condition` and `difference`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from workbench.cli.options import (
    Save,
    combined,
    csv_option,
    data_options,
    figure_options,
    json_option,
)
from workbench.cli.output import (
    finish_batch,
    print_result,
    progress_bar,
)
from workbench.cli.root import plot
from workbench.core.errors import InputError

if TYPE_CHECKING:
    from workbench.core.clip import Clip
    from workbench.core.table import Table
    from workbench.drawing.spec import Figure
    from workbench.engine.spectra.result import Spectra

_weighting = click.option(
    "--weighting",
    type=click.Choice("ACZ", case_sensitive=False),
    default="Z",
    help="Default: Z, none.",
)
_deviation = click.option(
    "--deviation/--no-deviation", default=None, help="Shade one deviation. Default: up to 4 curves."
)
_band = click.option(
    "--band", "band_hz", type=float, nargs=2, metavar="LOW HIGH", help="The band to fit, in Hz."
)


_spectra_options = combined(
    data_options(),
    click.option(
        "--by", metavar="COLUMN", help="A curve for each value. `file` for each recording."
    ),
    click.option(
        "--resolution",
        "resolution_hz",
        default=5.0,
        metavar="HZ",
        help="Between lines. Default: 5.",
    ),
    click.option("--equalise", is_flag=True, help="Scale each recording to a total of 0 dB."),
    figure_options(),
    csv_option,
    json_option,
)


def _analysis(values: dict[str, Any]) -> dict[str, Any]:
    return {name: values.pop(name) for name in ("resolution_hz", "equalise")}


def _spectra(values: dict[str, Any], over_time: bool = False) -> Spectra:
    from workbench.api.spectra import spectra

    with progress_bar() as progress:
        clips, by = values.pop("clips"), values.pop("by")
        return spectra(clips, by, over_time=over_time, progress=progress, **_analysis(values))


def _deliver(
    figure: Figure,
    table: Table,
    errors: Sequence[str],
    save: Save,
    csv_path: str | None,
    as_json: bool,
    sentence: str = "",
) -> None:
    save(figure)
    headings = [column.heading for column in table.columns]
    rows = [dict(zip(headings, row, strict=True)) for row in table.rows]
    described = {"sentence": sentence, "bands": rows} if sentence else rows
    print_result(table, described, csv_path, as_json)
    if sentence and not as_json:
        click.echo(f"\n{sentence}")
    finish_batch(errors)


@plot.command()
@_spectra_options
@click.option(
    "--scaling",
    type=click.Choice(["density", "amplitude"]),
    default="density",
    help="Density for noise, amplitude for tones.",
)
@_weighting
@click.option(
    "--scale", type=click.Choice(["log", "linear", "mel"]), default="log", help="Of frequency."
)
@_deviation
@click.option(
    "--peaks",
    type=click.IntRange(0, 50),
    default=0,
    metavar="N",
    help="Mark each curve's N clearest peaks.",
)
@click.option("--cursor", "cursor_hz", type=float, metavar="HZ", help="Read the level here.")
@click.option("--harmonics", default=1, metavar="N", help="And at multiples of it, up to the Nth.")
def spectrum(**values: Any) -> None:
    """Overlay mean spectra, by class if there are classes."""
    from workbench.api.spectra import SpectrumStyle, spectrum_figure, spectrum_table

    style = SpectrumStyle(**{name: values.pop(name) for name in SpectrumStyle.__annotations__})
    found = _spectra(values)
    _deliver(spectrum_figure(found, style), spectrum_table(found, style), found.errors, **values)


@plot.command()
@_spectra_options
@click.option("--octave", is_flag=True, help="Whole octaves, not thirds.")
@_weighting
@_deviation
def bands(octave: bool, weighting: Any, deviation: bool | None, **values: Any) -> None:
    """Overlay third-octave or octave band levels."""
    from workbench.api.spectra import SpectrumStyle, bands_figure, bands_table

    found, per_octave = _spectra(values), 1 if octave else 3
    figure = bands_figure(
        found, per_octave, SpectrumStyle(weighting=weighting, deviation=deviation)
    )
    _deliver(figure, bands_table(found, per_octave, weighting), found.errors, **values)


@plot.command()
@_spectra_options
@_band
@click.option("--over-time", is_flag=True, help="Show slope over time in place of box plots.")
def slope(band_hz: tuple[float, float] | None, over_time: bool, **values: Any) -> None:
    """Spectral slopes in dB per octave, and their spread."""
    from workbench.api.spectra import checked_band_hz, slope_figure, slope_table

    found = _spectra(values, over_time)
    band_hz = checked_band_hz(found, band_hz)
    figure = slope_figure(found, band_hz, over_time)
    _deliver(figure, slope_table(found, band_hz), found.errors, **values)


@plot.command()
@_spectra_options
@_band
def by_condition(band_hz: tuple[float, float] | None, **values: Any) -> None:
    """Spectrogram, spectrum and slope by condition.

    These are the vehicle paper's Figures 4 and 7. Without conditions it goes by class or file.
    """
    from workbench.api.spectra import checked_band_hz, overview_figure, slope_table

    if not values["by"] and any(clip.condition for clip in values["clips"]):
        values["by"] = "condition"
    found = _spectra(values, over_time=True)
    band_hz = checked_band_hz(found, band_hz)
    _deliver(overview_figure(found, band_hz), slope_table(found, band_hz), found.errors, **values)


@plot.command()
@_spectra_options
@click.option("--between", nargs=2, metavar="REFERENCE OTHER", help="Which two, if there are more.")
def difference(
    clips: list[Clip], by: str | None, between: tuple[str, str] | None, **values: Any
) -> None:
    """Show which bands differ, by how much and when.

    DATA is two recordings, two folders, or anything with two classes. The first is the reference.
    """
    from workbench.api import spectra as api

    groups = api.groups_of(clips, by)
    first_seen = sorted(groups, key=lambda name: clips.index(groups[name][0]))
    names = between or tuple(first_seen)
    if len(names) != 2 or not set(names) <= set(groups):
        raise InputError(
            f"A difference needs two of these: {', '.join(first_seen[:12])}. "
            "Give two recordings or folders, or name two with --between."
        )
    with progress_bar() as progress:
        sides = groups[names[0]], groups[names[1]]
        found = api.difference(*sides, (names[0], names[1]), progress=progress, **_analysis(values))
    figure, table = api.difference_figure(found), api.difference_table(found)
    _deliver(figure, table, found.errors, sentence=found.sentence, **values)
