"""A figure as it will be printed, as a picture for the editor. A worker draws it."""

from dataclasses import dataclass, replace

from cachetools import LRUCache

from workbench.core.arrays import Array
from workbench.core.progress import SILENT, Progress
from workbench.drawing import spec
from workbench.drawing.editing.apply import finished
from workbench.drawing.editing.edits import Edits
from workbench.drawing.export import preset_for
from workbench.drawing.layout.frame import Frame
from workbench.drawing.layout.sheet import Rect
from workbench.drawing.spec import Figure, Mark

_MOST_PX = 4000  # across a picture

# So that an edit sends the worker only itself, and not a large spectrogram again.
_held: LRUCache[str, Figure] = LRUCache(1)


@dataclass(frozen=True)
class Proof:
    """The picture, with where its plots are in it. Their frames hold no marks."""

    pixels: Array  # bytes [rows, columns, RGBA]
    dpi: float
    frames: list[Frame]
    size_mm: tuple[float, float]
    font_pt: float  # less than was asked for, if the plots would not fit
    warnings: list[str]
    fonts: list[str]  # that are installed


def without_sounds(figure: Figure) -> Figure:
    """Without its clips and tips, which paper does not show and which are slow to send."""

    def light(mark: Mark) -> Mark:
        if isinstance(mark, spec.Points):
            return replace(mark, tips=(), clips=())
        if isinstance(mark, spec.Cells):
            return replace(mark, clips=())
        return (
            replace(mark, clip=None)
            if isinstance(mark, spec.Line | spec.Span | spec.Image)
            else mark
        )

    return replace(figure, plots=[replace(p, marks=[*map(light, p.marks)]) for p in figure.plots])


def proof_of(
    token: str,
    figure: Figure | None,
    edits: Edits,
    preset: str | None,
    dpi: float,
    progress: Progress = SILENT,
) -> Proof | None:
    """Draw a figure, or without one that which last came with the token. None if it is not here."""
    from workbench.drawing.paper.render import POINTS_A_MM, drawn, pixels_of
    from workbench.drawing.paper.sheet import installed_fonts

    if figure is not None:
        _held[token] = figure
    if token not in _held:
        return None
    chosen = preset_for(edits, preset)
    dpi = max(round(min(dpi, _MOST_PX * 25.4 / max(chosen.width_mm, chosen.height_mm or 0))), 1)
    noted, warnings = progress.quiet().muted().noting()
    made = finished(replace(_held[token], edits=edits))
    with drawn(made, replace(chosen, dpi=dpi), noted) as drawing:
        pixels = pixels_of(drawing.sheet, dpi)
    scale = drawing.sheet.dots_a_px
    frames = [
        replace(f, plot=replace(f.plot, marks=()), rect=Rect(*(scale * each for each in f.rect)))
        for f in drawing.frames
    ]
    width_mm, height_mm = (drawing.sheet.page.get_size_inches() * 72 / POINTS_A_MM).tolist()
    size_mm = width_mm, height_mm
    return Proof(pixels, dpi, frames, size_mm, drawing.font_pt, warnings, installed_fonts())
