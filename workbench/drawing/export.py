"""Figures as PDF, SVG and PNG files of a physical size, and their data as CSV."""

from dataclasses import replace
from pathlib import Path

from workbench.core.atomic import atomic_write
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Table
from workbench.drawing.data import data_table
from workbench.drawing.presets import FORMATS, choose_preset
from workbench.drawing.spec import Figure, Plot, as_figure


def save_figure(
    shown: Figure | Plot,
    path: str | Path,
    preset: str | None = None,
    width_mm: float | None = None,
    height_mm: float | None = None,
    dpi: int | None = None,
    progress: Progress = SILENT,
    bare: bool = False,
) -> Path:
    """Write a .pdf, .svg or .png file, or with .csv the plotted numbers.

    `preset` is "column", "page" (the default), "slide" or "greyscale". A size given overrides it.
    `bare` leaves out the title and notes, for a journal's own caption.
    """
    path = Path(path)
    shown = _bare(as_figure(shown)) if bare else shown
    kind = path.suffix.lower().removeprefix(".")
    if kind not in (*FORMATS, "csv"):
        raise InputError(f"{path}: is not a figure's name. End it in .pdf, .svg, .png or .csv.")
    if kind == "csv":
        data_table(shown).save_csv(path)
    else:
        with atomic_write(path) as partial:
            partial.write_bytes(
                figure_bytes(shown, kind, preset, width_mm, height_mm, dpi, progress)
            )
    return path


def _bare(figure: Figure) -> Figure:
    """Panels keep the titles that tell them apart."""
    several = len(figure.plots) > 1
    plots = [replace(plot, title=plot.title if several else "", note="") for plot in figure.plots]
    return replace(figure, title="", note="", plots=plots)


def save_table(table: Table, path: str | Path, progress: Progress = SILENT) -> None:
    """Write a table as CSV, as a job."""
    table.save_csv(path)


def figure_bytes(
    shown: Figure | Plot,
    kind: str = "pdf",
    preset: str | None = None,
    width_mm: float | None = None,
    height_mm: float | None = None,
    dpi: int | None = None,
    progress: Progress = SILENT,
) -> bytes:
    """The content of a "pdf", "svg" or "png" file."""
    if kind not in FORMATS:
        raise InputError(f"A figure cannot be made as {kind!r}. Use one of {', '.join(FORMATS)}.")
    chosen = choose_preset(preset, width_mm, height_mm, dpi)
    from workbench.drawing.paper.render import render

    return render(as_figure(shown), kind, chosen, progress)
