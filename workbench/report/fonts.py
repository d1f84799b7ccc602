"""The PDF's fonts: the figures' own, with their fallbacks for other scripts."""

import hashlib
import io
import itertools
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from fontTools import ttLib
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib.font_manager import FontProperties, findfont
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from workbench.core.progress import Progress
from workbench.drawing.paper.sheet import font_families

REGULAR, BOLD = "Report", "Report-Bold"


class Fonts:
    """Knows which font has each character of some texts."""

    def __init__(self, texts: Iterable[str], progress: Progress) -> None:
        lacking = {each for text in texts for each in text if not each.isspace()} - _main_fonts()
        self._fallbacks: dict[str, str] = {}
        for family in font_families()[1:] if lacking else ():
            codes = _opened(family).getBestCmap()
            if found := "".join(sorted(each for each in lacking if ord(each) in codes)):
                self._fallbacks |= dict.fromkeys(found, _embedded(family, found))
                lacking.difference_update(found)
            if not lacking:
                break
        if lacking:
            listed = " ".join(sorted(lacking)[:5])
            progress.warn(f"No installed font has {listed}. Install Noto Sans CJK, or use HTML.")

    def runs(self, text: str, bold: bool = False) -> list[tuple[str, str]]:
        """The text in stretches of one font, each after that font's name."""
        main = BOLD if bold else REGULAR
        if text.isascii():
            return [(main, text)]
        stretches = itertools.groupby(text, lambda each: self._fallbacks.get(each, main))
        return [(font, "".join(characters)) for font, characters in stretches]

    def width(self, text: str, size: float, bold: bool = False) -> float:
        """In points."""
        return sum(pdfmetrics.stringWidth(run, font, size) for font, run in self.runs(text, bold))


@cache
def _main_fonts() -> frozenset[str]:
    """Register them, and give the characters that both have."""
    known = []
    for name, weight in ((REGULAR, "normal"), (BOLD, "bold")):
        font = TTFont(
            name, str(findfont(FontProperties(family=[font_families()[0]], weight=weight)))
        )
        pdfmetrics.registerFont(font)
        known.append(set(map(chr, font.face.charToGlyph)))
    return frozenset(set.intersection(*known))


@cache
def _opened(family: str) -> ttLib.TTFont:
    path = findfont(FontProperties(family=[family]))
    content = io.BytesIO(Path(path).read_bytes())
    return ttLib.TTFont(content, fontNumber=getattr(path, "face_index", 0))


@cache
def _embedded(family: str, characters: str) -> str:
    """Register a TrueType font of just these characters. reportlab cannot embed Noto's CFF."""
    source = _opened(family)
    outlines, names = source.getGlyphSet(), source.getBestCmap()
    codes = {ord(each): names[ord(each)] for each in characters}
    order = [".notdef", *sorted(set(codes.values()))]
    glyphs = {".notdef": TTGlyphPen(None).glyph()}
    for glyph in order[1:]:
        pen = TTGlyphPen(outlines)
        recorded = DecomposingRecordingPen(outlines)
        outlines[glyph].draw(recorded)
        recorded.replay(Cu2QuPen(pen, 1.0))
        glyphs[glyph] = pen.glyph()
    name = "Fallback-" + hashlib.sha256(f"{family}{characters}".encode()).hexdigest()[:8]
    builder = FontBuilder(source["head"].unitsPerEm, isTTF=True)
    builder.updateHead(created=0, modified=0)
    builder.font.recalcTimestamp = False
    builder.setupGlyphOrder(order)
    builder.setupCharacterMap(codes)
    builder.setupGlyf(glyphs)
    widths = {glyph: outlines[glyph].width if glyph in outlines else 0 for glyph in order}
    builder.setupHorizontalMetrics({g: (widths[g], getattr(glyphs[g], "xMin", 0)) for g in order})
    builder.setupHorizontalHeader(ascent=source["hhea"].ascent, descent=source["hhea"].descent)
    builder.setupNameTable({"familyName": name, "styleName": "Regular", "psName": name})
    builder.setupPost(keepGlyphNames=False)
    content = io.BytesIO()
    builder.save(content)
    content.seek(0)
    pdfmetrics.registerFont(TTFont(name, content))
    return name
