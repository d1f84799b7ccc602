"""A matplotlib figure as a sheet to draw on."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import QuadMesh
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure as Page
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox

from workbench.core.arrays import Array
from workbench.drawing.layout.sheet import CENTRE, LEFT, RIGHT, Lettering, Rect
from workbench.drawing.palette import colour_map
from workbench.drawing.spec import Dash, Symbol

FONT_PX = 11.0
MOST_VECTOR_CELLS = 2500
# For characters that DejaVu Sans, which comes with matplotlib, lacks.
_FALLBACKS = (
    *("Microsoft YaHei", "PingFang SC", "Hiragino Sans GB", "Droid Sans Fallback"),
    *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Noto Sans CJK SC", "Noto Sans CJK JP"),
    *("SimHei", "Yu Gothic", "Malgun Gothic", "Arial Unicode MS"),
)
DASHES: dict[str, Any] = {
    "solid": "-",
    "dashed": (0, (4, 2)),
    "dotted": (0, (1, 1.6)),
    "dash-dotted": (0, (4, 1.5, 1, 1.5)),
}
MARKERS = {"circle": "o", "square": "s", "triangle": "^", "cross": "X"}
_ALIGNMENTS: dict[float, Any] = {LEFT: "left", CENTRE: "center", RIGHT: "right"}


@cache
def font_families() -> list[str]:
    """The installed families that text is set in, in order of preference."""
    installed = set(fontManager.get_font_names())
    return ["DejaVu Sans", *(name for name in _FALLBACKS if name in installed)]


@cache
def _font(size_pt: float, bold: bool = False) -> FontProperties:
    return FontProperties(font_families(), size=size_pt, weight="bold" if bold else "normal")


@cache
def _is_truetype(character: str) -> bool:
    """Whether the font that supplies a character has TrueType outlines."""
    for family in font_families():
        font = get_font(fontManager.findfont(FontProperties([family])))
        if font.get_char_index(ord(character)):
            profile = font.get_sfnt_table("maxp")
            return profile is not None and profile["version"][0] == 1
    return True


@lru_cache(4096)
def _text_width(text: str) -> float:
    text = text.replace("\n", " ").replace("\t", " ")
    return text_to_path.get_text_width_height_descent(text, _font(FONT_PX), False)[0] if text else 0


def paper_lettering(width_px: float) -> Lettering:
    """Paper cannot be hovered over, so it gives names and legends more room than a screen."""
    return Lettering(_text_width, 1.3 * FONT_PX, max(0.3 * width_px, 140), 40)


class PaperSheet:
    """Draws in order, each stroke over the last, within `clip` if that is set."""

    paper, grid, border = "#ffffff", "#e6e6e6", "#444444"

    def __init__(self, size_px: tuple[float, float], point_a_px: float, dpi: int) -> None:
        width, height = size_px
        self.dots_a_px = point_a_px * dpi / 72
        self.page = Page((width * point_a_px / 72, height * point_a_px / 72), facecolor=self.paper)
        self.lettering = paper_lettering(width)
        self.all_truetype = True
        self.clip: Rect | None = None
        self._point_a_px = point_a_px
        flipped = Affine2D().scale(1 / width, -1 / height).translate(0, 1)
        self._pixels = flipped + self.page.transFigure

    def line(
        self,
        ends: tuple[float, float, float, float],
        colour: str,
        width: float = 1.0,
        dash: Dash = "solid",
    ) -> None:
        self.curve(ends[::2], ends[1::2], colour, width, dash)

    def curve(self, x: Any, y: Any, colour: str, width: float, dash: Dash) -> None:
        """A line through points, broken at NaN."""
        thickness = 0.9 * width * self._point_a_px
        line = Line2D(x, y, color=colour, linewidth=thickness, linestyle=DASHES[dash])
        line.set_solid_capstyle("butt")
        self._add(line)

    def box(self, rect: Rect, edge: str = "", fill: str = "", opacity: float = 1.0) -> None:
        x = rect.left, rect.right, rect.right, rect.left
        self.area(x, (rect.top, rect.top, rect.bottom, rect.bottom), fill, opacity, edge)

    def area(self, x: Any, y: Any, fill: str, opacity: float, edge: str = "") -> None:
        """A filled outline."""
        face = to_rgba(fill, opacity) if fill else "none"
        shape = Polygon(np.column_stack([x, y]), facecolor=face, edgecolor=edge or "none")
        shape.set_linewidth(0.9 * self._point_a_px)
        self._add(shape)

    def picture(self, rect: Rect, pixels: Array) -> None:
        image = BboxImage(TransformedBbox(_bounds(rect), self._pixels), origin="upper")
        image.set_data(pixels)
        self._add(image, placed=True)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        colour: str,
        align: float = LEFT,
        upright: bool = False,
        bold: bool = False,
    ) -> None:
        self.all_truetype &= text.isascii() or all(map(_is_truetype, text))
        to_baseline = 0.36 * FONT_PX
        x, y = (x + to_baseline, y) if upright else (x, y + to_baseline)
        written = Text(x, y, text.replace("\t", " "), color=colour, parse_math=False)
        written.set_fontproperties(_font(FONT_PX * self._point_a_px, bold))
        written.set(ha=_ALIGNMENTS[align], rotation=90 * upright, rotation_mode="anchor")
        self._add(written)

    def symbol(self, x: Any, y: Any, symbol: Symbol, colour: str, size: float = 6.0) -> None:
        markers = Line2D(np.atleast_1d(x), np.atleast_1d(y), linestyle="", marker=MARKERS[symbol])
        markers.set(color=colour, alpha=0.85, markersize=(size + 1) * self._point_a_px, mew=0)
        self._add(markers)

    def gradient(self, rect: Rect, colours: str) -> None:
        shades = np.linspace(0, 1, 128)[:, None]
        self.heatmap(shades, (rect.left, rect.right, rect.bottom, rect.top), colours)

    def heatmap(self, shades: Array, edges: tuple[float, ...], colours: str) -> None:
        """Shades from 0 to 1. `edges` are those of the first and last column, then row."""
        shown = np.isfinite(shades)
        picked = colour_map(colours)[
            (np.where(shown, shades, 0).clip(0, 1) * 255).round().astype(int)
        ]
        rgba = np.dstack([picked, shown * np.uint8(255)])
        x0, x1, y0, y1 = edges
        if shades.size <= MOST_VECTOR_CELLS:
            rows, columns = shades.shape
            corners = np.meshgrid(np.linspace(x0, x1, columns + 1), np.linspace(y0, y1, rows + 1))
            faces = rgba.reshape(-1, 4) / 255
            # Edges in each cell's own colour close the hairlines that viewers leave between them.
            mesh = QuadMesh(np.dstack(corners), facecolors=faces, edgecolors=faces, linewidths=0.2)
            self._add(mesh)
        else:
            rect = Rect(min(x0, x1), min(y0, y1), abs(x1 - x0), abs(y1 - y0))
            box = TransformedBbox(_bounds(rect), self._pixels)
            fits = all(np.divide(shades.shape, (rect.height, rect.width)) <= self.dots_a_px)
            image = BboxImage(box, origin="lower", interpolation="nearest" if fits else "auto")
            image.set_data(rgba[:: 1 if y0 > y1 else -1, :: 1 if x0 < x1 else -1])
            self._add(image, placed=True)

    def _add(self, artist: Artist, placed: bool = False) -> None:
        if not placed:
            artist.set_transform(self._pixels)
        artist.set_zorder(1)
        self.page.add_artist(artist)
        if self.clip:
            artist.set_clip_box(TransformedBbox(_bounds(self.clip), self._pixels))


def _bounds(rect: Rect) -> Bbox:
    return Bbox([[rect.left, rect.top], [rect.right, rect.bottom]])
