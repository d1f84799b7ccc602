"""A matplotlib figure as a sheet to draw on."""

import re
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import QuadMesh
from matplotlib.colors import to_rgb, to_rgba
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
from workbench.drawing.presets import USUAL_FONT
from workbench.drawing.spec import Dash, Symbol

FONT_PX = 11.0
MOST_VECTOR_CELLS = 2500
# For characters that DejaVu Sans, which comes with matplotlib, lacks.
_FALLBACKS = (
    *("Microsoft YaHei", "PingFang SC", "Hiragino Sans GB", "Droid Sans Fallback"),
    *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Noto Sans CJK SC", "Noto Sans CJK JP"),
    *("SimHei", "Yu Gothic", "Malgun Gothic", "Arial Unicode MS"),
)
# matplotlib's fonts for formulas, and a system's hidden ones.
_NOT_TEXT = re.compile(r"cm\w+10|STIX(Size|Non)|DejaVu \w+ Display|Last Resort|\.")
_UNPRINTABLE = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")  # an SVG could not hold them
DASHES: dict[str, Any] = {
    "solid": "-",
    "dashed": (0, (4, 2)),
    "dotted": (0, (1, 1.6)),
    "dash-dotted": (0, (4, 1.5, 1, 1.5)),
}
MARKERS = {"circle": "o", "square": "s", "triangle": "^", "cross": "X"}
_ALIGNMENTS: dict[float, Any] = {LEFT: "left", CENTRE: "center", RIGHT: "right"}


@cache
def installed_fonts() -> list[str]:
    """The families that text can be set in."""
    return sorted({name for name in fontManager.get_font_names() if not _NOT_TEXT.match(name)})


@cache
def font_families(first: str = USUAL_FONT) -> list[str]:
    """The installed families that text is set in, in order of preference."""
    wanted = dict.fromkeys((first, USUAL_FONT, *_FALLBACKS))
    return [name for name in wanted if name in installed_fonts()]


@cache
def _font(family: str, size_pt: float, bold: bool = False) -> FontProperties:
    return FontProperties(font_families(family), size=size_pt, weight="bold" if bold else "normal")


@cache
def _is_truetype(first: str, character: str) -> bool:
    """Whether the font that supplies a character has TrueType outlines."""
    for family in font_families(first):
        font = get_font(fontManager.findfont(FontProperties([family])))
        if font.get_char_index(ord(character)):
            profile = font.get_sfnt_table("maxp")
            return profile is not None and profile["version"][0] == 1
    return True


@lru_cache(4096)
def _text_width(family: str, text: str) -> float:
    text = _UNPRINTABLE.sub(" ", text)
    font = _font(family, FONT_PX)
    return text_to_path.get_text_width_height_descent(text, font, False)[0] if text else 0


def paper_lettering(width_px: float, family: str = USUAL_FONT) -> Lettering:
    """Paper cannot be hovered over, so it gives names and legends more room than a screen."""
    return Lettering(partial(_text_width, family), 1.3 * FONT_PX, max(0.3 * width_px, 140), 40)


class PaperSheet:
    """Draws in order, each stroke over the last, within `clip` if that is set.

    An `opaque` sheet, for EPS, has no transparency: tints are mixed with white and lie underneath.
    """

    paper, grid, border = "#ffffff", "#e6e6e6", "#444444"

    def __init__(
        self,
        size_px: tuple[float, float],
        point_a_px: float,
        dpi: float,
        family: str = USUAL_FONT,
        opaque: bool = False,
    ) -> None:
        width, height = size_px
        self._family, self._opaque = family, opaque
        self.dots_a_px = point_a_px * dpi / 72
        self.page = Page((width * point_a_px / 72, height * point_a_px / 72), facecolor=self.paper)
        self.lettering = paper_lettering(width, family)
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

    def box(
        self, rect: Rect, edge: str = "", fill: str = "", opacity: float = 1.0, hatch: str = ""
    ) -> None:
        x = rect.left, rect.right, rect.right, rect.left
        self.area(x, (rect.top, rect.top, rect.bottom, rect.bottom), fill, opacity, edge, hatch)

    def area(
        self, x: Any, y: Any, fill: str, opacity: float, edge: str = "", hatch: str = ""
    ) -> None:
        """A filled outline."""
        corners = np.column_stack([x, y])
        face: Any = to_rgba(fill, opacity) if fill and opacity else "none"
        if self._opaque and fill not in ("", self.paper) and 0 < opacity < 1:
            tint = 1 - opacity * (1 - np.array(to_rgb(fill)))
            self._add(under := Polygon(corners, facecolor=tint, linewidth=0))
            under.set_zorder(0)
            face = "none"
        elif self._opaque and opacity:
            face = fill or "none"
        if hatch:
            self._add(Polygon(corners, fill=False, edgecolor=fill, linewidth=0, hatch=hatch * 6))
        shape = Polygon(corners, facecolor=face, edgecolor=edge or "none")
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
        text = _UNPRINTABLE.sub(" ", text)
        self.all_truetype &= all(_is_truetype(self._family, each) for each in text)
        to_baseline = 0.36 * FONT_PX
        x, y = (x + to_baseline, y) if upright else (x, y + to_baseline)
        written = Text(x, y, text, color=colour, parse_math=False)
        written.set_fontproperties(_font(self._family, FONT_PX * self._point_a_px, bold))
        written.set(ha=_ALIGNMENTS[align], rotation=90 * upright, rotation_mode="anchor")
        self._add(written)

    def symbol(self, x: Any, y: Any, symbol: Symbol, colour: str, size: float = 6.0) -> None:
        markers = Line2D(np.atleast_1d(x), np.atleast_1d(y), linestyle="", marker=MARKERS[symbol])
        alpha = 1 if self._opaque else 0.85
        markers.set(color=colour, alpha=alpha, markersize=(size + 1) * self._point_a_px, mew=0)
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
        picked[~shown] = 255  # as EPS has no transparency
        rgba = np.dstack([picked, (shown | self._opaque) * np.uint8(255)])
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
