"""A figure drawn at a physical size."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, takewhile
from typing import NamedTuple, get_args

import matplotlib.style
import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.drawing import spec
from workbench.drawing.layout import layout, overlays
from workbench.drawing.layout.frame import Frame
from workbench.drawing.layout.grid import Grid, arrange
from workbench.drawing.layout.surround import BOLD_WIDER
from workbench.drawing.layout.thinning import Trace, outlines, points_in_view
from workbench.drawing.palette import Palette
from workbench.drawing.paper.sheet import FONT_PX, PaperSheet, paper_lettering
from workbench.drawing.presets import MOST_PIXELS, TALLEST_MM, Preset
from workbench.drawing.scales import figure_ranges, to_position, to_scale
from workbench.drawing.spec import Figure, Role

POINTS_A_MM = 72 / 25.4
_EDGE_PX = 5
_LEAST_PT = 5
_FINE = 4  # columns a pixel that lines and points are thinned to: finer than print shows
# The same figure gives the same bytes.
_STYLE = {"svg.hashsalt": "noise-workbench", "agg.path.chunksize": 5000}
_STYLE["text.hinting"] = "no_hinting"  # so that text is as wide in a PNG as it was measured
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}

# The fallback fonts have no bold, which matplotlib would report for every title.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


class _Page(NamedTuple):
    font_pt: float
    size_px: tuple[float, float]
    titles: list[str]
    grid: Grid
    notes: list[str]


def render(figure: Figure, kind: str, preset: Preset, progress: Progress) -> bytes:
    """The bytes of a "pdf", "svg" or "png" file."""
    if not figure.plots:
        raise InputError("The figure has no plots. Make a result first.")
    palette = Palette.of(figure, "grey" if preset.grey else "light")
    figure = _told_apart_in_grey(figure, palette) if preset.grey else figure
    with matplotlib.style.context(["default", _STYLE]), _missing_glyphs_told(progress):
        sheet = _drawn(figure, palette, preset, progress)
        if kind == "png" and sheet.page.get_size_inches().prod() * preset.dpi**2 > MOST_PIXELS:
            raise InputError("The picture would be too large. Lower its resolution, or use PDF.")
        # Journals ask for TrueType, but other outlines embedded as such make a faulty PDF.
        matplotlib.rcParams["pdf.fonttype"] = 42 if sheet.all_truetype else 3
        content = io.BytesIO()
        sheet.page.savefig(content, format=kind, dpi=preset.dpi, metadata=_UNDATED[kind])
    return content.getvalue()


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
    titles, grid, notes, needed = _laid_out(figure, width, height)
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


def _drawn(figure: Figure, palette: Palette, preset: Preset, progress: Progress) -> PaperSheet:
    font_pt, size_px, titles, grid, notes = _paged(figure, preset, progress)
    sheet = PaperSheet(size_px, font_pt / FONT_PX, preset.dpi)
    line = sheet.lettering.line
    for row, text in enumerate(titles):
        sheet.text(_EDGE_PX, _EDGE_PX + (row + 0.5) * line, text, palette(Role.INK), bold=True)
    for row, text in enumerate(notes):
        sheet.text(_EDGE_PX, grid.height + (row + 0.5) * line, text, palette(Role.MUTED))
    grid.draw_legend(sheet, palette)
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
        place.surround.draw(sheet, frame, place.outer)
    return sheet


def _laid_out(
    figure: Figure, width: float, height: float | None
) -> tuple[list[str], Grid, list[str], float]:
    """The title's lines, the plots' places, the note's lines, and the height of them all."""
    lettering = paper_lettering(width)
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
                for xs, ys in outlines((x, y), layout.baseline(plot, x)):
                    sheet.area(frame.across(xs), frame.down(ys), ink, layout.FILL_OPACITY)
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
            low_value, high_value = layout.bar_limits(mark.bar)
            shades = (mark.values.clip(low_value, high_value) - low_value) / (
                high_value - low_value
            )
            left, right, bottom, top = layout.heatmap_extent(plot, mark)
            edges = frame.across(left), frame.across(right), frame.down(bottom), frame.down(top)
            if mark.bar.colours == "spectrogram":
                shades = _peaks_kept(shades, edges, sheet.dots_a_px)
            sheet.heatmap(shades, edges, frame.palette.map_name(mark.bar))


def _peaks_kept(shades: Array, edges: tuple[float, ...], dots_a_px: float) -> Array:
    """No more rows and columns than dots, each the highest of those it stands for."""
    for axis, (start, stop) in enumerate((edges[2:], edges[:2])):
        cells, dots = shades.shape[axis], max(int(abs(stop - start) * dots_a_px), 1)
        if cells > dots:
            shades = np.fmax.reduceat(shades, np.arange(dots) * cells // dots, axis=axis)
    return shades


def _told_apart_in_grey(figure: Figure, palette: Palette) -> Figure:
    """The figure with dashes and symbols doing what colour did."""
    dashes, symbols = get_args(spec.Dash), get_args(spec.Symbol)

    def marked(mark: spec.Mark) -> spec.Mark:
        if isinstance(mark, spec.Line) and mark.dash == "solid":
            return replace(mark, dash=dashes[palette.place(mark.colour) % len(dashes)])
        if isinstance(mark, spec.Points) and mark.symbol == "circle" and not len(mark.texts):
            return replace(mark, symbol=symbols[palette.place(mark.colour) % len(symbols)])
        return mark

    return replace(figure, plots=[replace(p, marks=[*map(marked, p.marks)]) for p in figure.plots])
