"""A figure drawn at a physical size."""

import io
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, takewhile
from typing import NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.drawing import spec
from workbench.drawing.editing.axes import highest_of
from workbench.drawing.editing.edits import NO_EDITS
from workbench.drawing.layout import layout, overlays
from workbench.drawing.layout.frame import Frame
from workbench.drawing.layout.grid import Grid, arrange
from workbench.drawing.layout.surround import BOLD_WIDER
from workbench.drawing.layout.thinning import Trace, outlines, points_in_view
from workbench.drawing.palette import Palette
from workbench.drawing.paper.grey import in_grey
from workbench.drawing.paper.sheet import FONT_PX, PaperSheet, installed_fonts, paper_lettering
from workbench.drawing.presets import MOST_PIXELS, TALLEST_MM, USUAL_FONT, Preset
from workbench.drawing.scales import Range, figure_ranges, to_position, to_scale
from workbench.drawing.spec import Figure, Role

POINTS_A_MM = 72 / 25.4
_EDGE_PX = 5
_LEAST_PT = 5
_FINE = 4  # columns a pixel that lines and points are thinned to: finer than print shows
# The same figure gives the same bytes.
_STYLE = {"svg.hashsalt": "noise-workbench", "agg.path.chunksize": 5000}
_STYLE["text.hinting"] = "no_hinting"  # so that text is as wide in a PNG as it was measured
_STYLE |= {"svg.fonttype": "none", "hatch.linewidth": 0.4}
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}

# The fallback fonts have no bold, which matplotlib would report for every title.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


class _Page(NamedTuple):
    font_pt: float
    size_px: tuple[float, float]
    titles: list[str]
    grid: Grid
    notes: list[str]


class Drawing(NamedTuple):
    """A figure on its sheet, with each plot's frame in the sheet's pixels."""

    sheet: PaperSheet
    size_px: tuple[float, float]
    font_pt: float
    frames: list[Frame]


def render(figure: Figure, kind: str, preset: Preset, progress: Progress) -> bytes:
    """The bytes of a file of one of the `FORMATS`. The figure's edits have been made."""
    with drawn(figure, preset, progress, opaque=kind == "eps") as (sheet, *_):
        dots = sheet.page.get_size_inches().prod() * preset.dpi**2
        if kind in ("png", "tiff") and dots > MOST_PIXELS:
            raise InputError("The picture would be too large. Lower its resolution, or use PDF.")
        # Journals ask for TrueType, but other outlines embedded as such make a faulty file.
        fonttype = 42 if sheet.all_truetype else 3
        matplotlib.rcParams.update({"pdf.fonttype": fonttype, "ps.fonttype": fonttype})
        content = io.BytesIO()
        if kind == "tiff":  # without the alpha channel, which publishers refuse
            picture = Image.fromarray(pixels_of(sheet, preset.dpi))
            picture = picture.convert("L" if preset.grey else "RGB")
            picture.save(content, "TIFF", compression="tiff_lzw", dpi=(preset.dpi, preset.dpi))
        else:
            sheet.page.savefig(content, format=kind, dpi=preset.dpi, metadata=_UNDATED.get(kind))
    if kind == "eps":
        return re.sub(rb"%%CreationDate: .*\n", b"", content.getvalue(), count=1)
    if kind == "svg":  # for a viewer that lacks the font
        generic = (
            b"serif" if re.search("(?<!Sans )Serif|Times|STIX", preset.font) else b"sans-serif"
        )
        return re.sub(rb"(<text [^>]*?font[^;>]*')", rb"\1, " + generic, content.getvalue())
    return content.getvalue()


def pixels_of(sheet: PaperSheet, dpi: float) -> Array:
    """The sheet as bytes [rows, columns, RGBA]."""
    sheet.page.set_dpi(dpi)
    canvas = FigureCanvasAgg(sheet.page)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())


@contextmanager
def drawn(
    figure: Figure, preset: Preset, progress: Progress, opaque: bool = False
) -> Iterator[Drawing]:
    """The figure on a sheet, which is to be saved or shown before the `with` block ends."""
    if not figure.plots:
        raise InputError("The figure has no plots. Make a result first.")
    if preset.font not in installed_fonts():
        progress.warn(f"The font {preset.font!r} is not installed, so {USUAL_FONT} is used.")
    figure = replace(figure, edits=figure.edits or NO_EDITS)  # by which the layout knows paper
    figure, palette = in_grey(figure) if preset.grey else (figure, Palette.of(figure))
    with matplotlib.style.context(["default", _STYLE]), _missing_glyphs_told(progress):
        yield _drawn(figure, palette, preset, progress, opaque)


@contextmanager
def _missing_glyphs_told(progress: Progress) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    if any("missing from font" in str(each.message) for each in caught):
        progress.warn(
            "No installed font has some of the figure's characters. Install Noto Sans CJK."
        )


def _font_sizes_pt(preset: Preset) -> Iterator[float]:
    return (preset.font_pt * 0.92**step for step in count())


def _fitted(
    figure: Figure, preset: Preset, font_pt: float, height_mm: float | None
) -> _Page | None:
    """The figure in this size of type, if it fits. It may be shorter than `height_mm`."""
    px_a_mm = POINTS_A_MM * FONT_PX / font_pt
    width, height = preset.width_mm * px_a_mm, height_mm and height_mm * px_a_mm
    titles, grid, notes, needed = _laid_out(figure, width, height, preset.font)
    if grid.width > width + 1 or needed > (height or needed) + 1:
        return None
    size_px = width, height if height and preset.height_mm else needed
    return _Page(font_pt, size_px, titles, grid, notes)


def _paged(figure: Figure, preset: Preset, progress: Progress) -> _Page:
    """The size is fixed, so type shrinks until the plots fit: on one page, if still legible."""
    pages = (_fitted(figure, preset, pt, preset.height_mm) for pt in _font_sizes_pt(preset))
    page = next(filter(None, pages))
    height_mm = page.size_px[1] * page.font_pt / FONT_PX / POINTS_A_MM
    if not preset.height_mm and height_mm > max(TALLEST_MM, 1.4 * preset.width_mm):
        legible = takewhile(lambda pt: pt >= _LEAST_PT, _font_sizes_pt(preset))
        pages = (_fitted(figure, preset, pt, TALLEST_MM) for pt in legible)
        page = next(filter(None, pages), page)
    if page.font_pt < _LEAST_PT:
        progress.warn(
            f"The figure's text is under {_LEAST_PT} points at this size. Make it larger."
        )
    return page


def _drawn(
    figure: Figure, palette: Palette, preset: Preset, progress: Progress, opaque: bool
) -> Drawing:
    font_pt, size_px, titles, grid, notes = _paged(figure, preset, progress)
    sheet = PaperSheet(size_px, font_pt / FONT_PX, preset.dpi, preset.font, opaque)
    line = sheet.lettering.line
    for row, text in enumerate(titles):
        sheet.text(_EDGE_PX, _EDGE_PX + (row + 0.5) * line, text, palette(Role.INK), bold=True)
    for row, text in enumerate(notes):
        sheet.text(_EDGE_PX, grid.height + (row + 0.5) * line, text, palette(Role.MUTED))
    grid.draw_legend(sheet, palette)
    frames = []
    placed = list(zip(grid.places, figure_ranges(figure), strict=True))
    for place, ranges in progress.part(0, 0.5).each(placed, "Drawing"):
        if place.surround.plot.to_scale:
            ranges = to_scale(ranges, place.inner.width, place.inner.height)
        frame = Frame(place.surround.plot, palette, place.inner, *ranges)
        sheet.clip = place.inner
        place.surround.draw_grid(sheet, frame)
        overlays.draw_under(sheet, frame)
        for mark in frame.plot.marks:
            _draw_mark(sheet, frame, mark)
        overlays.draw_over(sheet, frame)
        sheet.clip = None
        place.surround.draw(sheet, frame, place.outer, place.bar_bottom)
        frames.append(frame)
    return Drawing(sheet, size_px, font_pt, frames)


def _laid_out(
    figure: Figure, width: float, height: float | None, font: str
) -> tuple[list[str], Grid, list[str], float]:
    """The title's lines, the plots' places, the note's lines, and the height of them all."""
    lettering = paper_lettering(width, font)
    titles = lettering.wrapped(figure.title, (width - 2 * _EDGE_PX) / BOLD_WIDER)
    notes = lettering.wrapped(figure.note, width - 2 * _EDGE_PX)
    above = len(titles) * lettering.line + 2 * _EDGE_PX * bool(titles)
    below = len(notes) * lettering.line + _EDGE_PX * bool(notes)
    grid = arrange(figure, lettering, width, height and height - below, above)
    return titles, grid, notes, grid.height + below


def _draw_mark(sheet: PaperSheet, frame: Frame, mark: spec.Mark) -> None:
    plot = frame.plot
    match mark:
        case spec.Line():
            x, y = Trace(*layout.line_positions(plot, mark)).within(frame, _FINE)
            ink = frame.palette(mark.colour)
            if mark.filled:
                opacity, hatch = frame.palette.filling(mark.colour, layout.FILL_OPACITY)
                for xs, ys in outlines((x, y), layout.baseline(plot, x)):
                    sheet.area(frame.across(xs), frame.down(ys), ink, opacity, "", hatch)
            sheet.curve(frame.across(x), frame.down(y), ink, mark.width, mark.dash)
        case spec.Band():
            x = to_position(plot.x, mark.x)
            high, low = (Trace(x, to_position(plot.y, y)) for y in (mark.high, mark.low))
            for xs, ys in outlines(high.within(frame, _FINE), low.within(frame, _FINE)):
                ink = frame.palette(mark.colour)
                sheet.area(frame.across(xs), frame.down(ys), ink, layout.band_opacity(plot))
        case spec.Points():
            x, y = to_position(plot.x, mark.x), to_position(plot.y, mark.y)
            shown = points_in_view(frame, x, y, 1.0)
            x, y = frame.across(x[shown]), frame.down(y[shown])
            sheet.symbol(x, y, mark.symbol, frame.palette(mark.colour), mark.size)
        case spec.Image() | spec.Cells() if mark.values.size:
            _draw_heatmap(sheet, frame, mark)


def _draw_heatmap(sheet: PaperSheet, frame: Frame, mark: spec.Image | spec.Cells) -> None:
    """Only what is in view is shaded, and no finer than the dots that will show it."""
    left, right, bottom, top = layout.heatmap_extent(frame.plot, mark)
    values, (bottom, top) = _in_view(mark.values, 0, (bottom, top), frame.y_range)
    values, (left, right) = _in_view(values, 1, (left, right), frame.x_range)
    if not values.size:
        return
    edges = frame.across(left), frame.across(right), frame.down(bottom), frame.down(top)
    if mark.bar.colours == "spectrogram":
        values = _peaks_kept(values, edges, sheet.dots_a_px)
    low, high = layout.bar_limits(mark.bar)
    shades = (values.clip(low, high) - low) / (high - low)
    sheet.heatmap(shades, edges, frame.palette.map_name(mark.bar))


def _in_view(values: Array, axis: int, ends: Range, shown: Range) -> tuple[Array, Range]:
    """The rows or columns that can be seen, and the positions of their outer edges."""
    cells = values.shape[axis]
    step = (ends[1] - ends[0]) / cells
    if not np.isfinite(step) or not step:
        return values, ends
    low, high = sorted((each - ends[0]) / step for each in shown)
    first, stop = np.clip([np.floor(low), np.ceil(high)], 0, cells).astype(int).tolist()
    part = values[:, first:stop] if axis else values[first:stop]
    return part, (ends[0] + first * step, ends[0] + stop * step)


def _peaks_kept(values: Array, edges: tuple[float, ...], dots_a_px: float) -> Array:
    """No more rows and columns than dots, each the highest of those it stands for."""
    for axis, (start, stop) in enumerate((edges[2:], edges[:2])):
        cells, dots = values.shape[axis], max(int(abs(stop - start) * dots_a_px), 1)
        if cells > dots:
            values = highest_of(values, np.arange(dots) * cells // dots, axis)
    return values
