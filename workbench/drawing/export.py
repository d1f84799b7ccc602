"""Figures as files of a physical size, and their data as tables."""

from dataclasses import replace
from pathlib import Path

from workbench.core.atomic import atomic_write
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Table
from workbench.drawing.data import data_table, grid_table, has_cells
from workbench.drawing.editing.apply import edit_figure, finished
from workbench.drawing.editing.edits import NO_EDITS, Edits, Style
from workbench.drawing.presets import FORMATS, Preset, choose_preset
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
    style: Style | None = None,
) -> Path:
    """Write a .pdf, .svg, .eps, .png or .tiff file, or with .csv or .tex the plotted numbers.

    `preset` is "column", "page" (the default), "slide" or "greyscale". A size given overrides it.
    `bare` leaves out the title and notes, for a journal's own caption. `style` is a house style or
    a figure's edits: a file's path, a dictionary, or a list of those.
    """
    path = Path(path)
    figure = edit_figure(edit_figure(shown, style), Edits(bare=bare or None))
    kind = path.suffix.lower().removeprefix(".")
    kind = "tiff" if kind == "tif" else kind
    if kind not in (*FORMATS, "csv", "tex"):
        endings = ", ".join(f".{each}" for each in FORMATS)
        raise InputError(f"{path}: is not a figure's name. End it in {endings}, .csv or .tex.")
    if kind in FORMATS:
        with atomic_write(path) as partial:
            partial.write_bytes(
                figure_bytes(figure, kind, preset, width_mm, height_mm, dpi, progress)
            )
    else:
        (grid_table if kind == "tex" and has_cells(figure) else data_table)(figure).save(path)
    return path


def save_table(table: Table, path: str | Path, progress: Progress = SILENT) -> None:
    """Write a table as CSV or LaTeX, as a job."""
    table.save(path)


def preset_for(
    edits: Edits | None,
    name: str | None = None,
    width_mm: float | None = None,
    height_mm: float | None = None,
    dpi: int | None = None,
) -> Preset:
    """What is given here wins over a figure's edits, and those over the preset.

    A slide that is asked for keeps its own size and type size, as the edits' are meant for print.
    """
    edits = edits or NO_EDITS
    sized = NO_EDITS if name == "slide" != edits.preset else edits
    chosen = choose_preset(
        name or edits.preset,
        sized.width_mm if width_mm is None else width_mm,
        sized.height_mm if height_mm is None else height_mm,
        sized.dpi if dpi is None else dpi,
    )
    return replace(
        chosen,
        font_pt=sized.font_pt or chosen.font_pt,
        font=edits.font or chosen.font,
        grey=chosen.grey or bool(edits.grey),
    )


def figure_bytes(
    shown: Figure | Plot,
    kind: str = "pdf",
    preset: str | None = None,
    width_mm: float | None = None,
    height_mm: float | None = None,
    dpi: int | None = None,
    progress: Progress = SILENT,
) -> bytes:
    """The content of a file of one of the `FORMATS`."""
    if kind not in FORMATS:
        raise InputError(f"A figure cannot be made as {kind!r}. Use one of {', '.join(FORMATS)}.")
    figure = finished(as_figure(shown))
    chosen = preset_for(figure.edits, preset, width_mm, height_mm, dpi)
    from workbench.drawing.paper.render import render

    return render(figure, kind, chosen, progress)
