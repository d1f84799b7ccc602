"""Pages that fill from the top, with text, rules and the places of figures."""

import io
import re
from dataclasses import dataclass
from typing import Any, cast

from PIL import Image
from pypdf import PageObject, PdfReader, PdfWriter
from pypdf.generic import (
    ArrayObject,
    ContentStream,
    DecodedStreamObject,
    Fit,
    FloatObject,
    NameObject,
)
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from workbench.core.photo import Photo, as_file, pixels_of
from workbench.drawing.layout.sheet import wrapped
from workbench.report.fonts import REGULAR, Fonts
from workbench.report.tables import INK, MUTED, RULE

MARGIN = 20 * mm
_FOOT = 11 * mm
_BEFORE_UNIT = re.compile(r"(?<=\d) (?=(m|ms|s|dB|k?Hz|km/h|rpm|sone)\b)")


@dataclass(frozen=True)
class Style:
    """Type, in points."""

    size: float
    colour: str = INK
    bold: bool = False

    @property
    def leading(self) -> float:
        return 1.38 * self.size


_FOOTER = Style(7, MUTED)


class Sheets:
    """`y` is where the next thing's top goes, in points from the foot of the page."""

    def __init__(self, size: tuple[float, float], fonts: Fonts, footer: str, grey: bool) -> None:
        self.fonts, self._footer, self._grey = fonts, footer, grey
        self._content = io.BytesIO()
        self._canvas = Canvas(self._content, size, invariant=True, initialFontName=REGULAR)
        self._figures: list[tuple[int, PageObject, float, float]] = []
        self.bookmarks: list[tuple[str, int, float]] = []
        self.width, self.height = size[0] - 2 * MARGIN, size[1] - 2 * MARGIN
        self.page, self.y = 0, MARGIN + self.height

    @property
    def left(self) -> float:
        """The height that is still free on this page."""
        return self.y - MARGIN

    def fits(self, height: float) -> bool:
        return height <= self.left + 0.01

    def need(self, height: float) -> None:
        """Start a page if this one has less room, unless it is still empty."""
        if not self.fits(height) and self.y < MARGIN + self.height:
            self._end_page()
            self.page, self.y = self.page + 1, MARGIN + self.height

    def new_page(self) -> None:
        """Start a page, unless this one is still empty."""
        self.need(self.height)

    def lines(self, text: str, style: Style, room: float | None = None) -> list[str]:
        """The text, wrapped to the page or to `room`. A number stays beside its unit."""

        def width(part: str) -> float:
            return self.fonts.width(part, style.size, style.bold)

        lines = wrapped(_BEFORE_UNIT.sub("\xa0", text), room or self.width, width)
        return [line.replace("\xa0", " ") for line in lines]

    def paragraph(self, text: str, style: Style, after: float = 0) -> None:
        """Text that runs on over pages."""
        for line in self.lines(text, style):
            self.need(style.leading)
            self.write(line, 0, self.y, style)
            self.y -= style.leading
        self.y -= after * bool(text)

    def named(self, name: str, text: str, style: Style, name_style: Style, indent: float) -> None:
        """A paragraph that hangs beside its name."""
        self.need(style.leading)
        self.write(self.lines(name or " ", name_style, indent - 3)[0], 0, self.y, name_style)
        for line in self.lines(text or " ", style, self.width - indent):
            self.need(style.leading)
            self.write(line, indent, self.y, style)
            self.y -= style.leading

    def write(self, line: str, x: float, top: float, style: Style, right: bool = False) -> None:
        """One line that starts at `x` from the margin, or with `right` ends there."""
        x -= self.fonts.width(line, style.size, style.bold) if right else 0
        text = self._canvas.beginText(MARGIN + x, top - 1.04 * style.size)
        text.setFillColor(self._ink(style.colour))
        for font, run in self.fonts.runs(line, style.bold):
            text.setFont(font, style.size)
            text.textOut(run)
        self._canvas.drawText(text)

    def band(self, top: float, height: float, colour: str, x: float = 0, width: float = 0) -> None:
        """A tint across the page or a part of it, or a rule if it is thin."""
        self._canvas.setFillColor(self._ink(colour))
        self._canvas.rect(MARGIN + x, top - height, width or self.width, height, stroke=0, fill=1)

    def photo(self, photo: Photo, x: float, top: float, width: float, height: float) -> None:
        """A photo, with its top left corner at a point."""
        grey = Image.fromarray(pixels_of(photo)).convert("L") if self._grey else None
        image = ImageReader(grey or as_file(photo))
        self._canvas.drawImage(image, MARGIN + x, top - height, width, height)

    def figure(self, drawn: PageObject) -> None:
        """Another PDF's page, centred, at its own size."""
        self.need(float(drawn.mediabox.height))
        self.y -= float(drawn.mediabox.height)
        x = MARGIN + (self.width - float(drawn.mediabox.width)) / 2
        self._figures.append((self.page, drawn, x, self.y))

    def finished(self, metadata: dict[str, str]) -> bytes:
        """The file."""
        self._end_page()
        self._canvas.beginForm("pages")  # every footer refers to it
        self.write(str(self.page + 1), self.width - 12, _FOOT, _FOOTER)
        self._canvas.endForm()
        self._canvas.save()
        writer = PdfWriter(clone_from=PdfReader(self._content))
        for page, drawn, x, y in self._figures:
            _stamp(writer, writer.pages[page], drawn, x, y)
        for title, page, y in self.bookmarks:
            writer.add_outline_item(title=title, page_number=page, fit=Fit.xyz(top=y))
        writer.metadata = metadata
        content = io.BytesIO()
        writer.write(content)
        return content.getvalue()

    def _end_page(self) -> None:
        self.band(_FOOT + 4, 0.4, RULE)
        self.write(self.lines(self._footer, _FOOTER, 0.85 * self.width)[0], 0, _FOOT, _FOOTER)
        self.write(f"Page {self.page + 1} of ", self.width - 12, _FOOT, _FOOTER, right=True)
        self._canvas.doForm("pages")
        self._canvas.showPage()

    def _ink(self, colour: str) -> tuple[float, ...]:
        red, green, blue = (each / 255 for each in bytes.fromhex(colour[1:]))
        return (0.3 * red + 0.59 * green + 0.11 * blue,) * 3 if self._grey else (red, green, blue)


def _stamp(writer: PdfWriter, page: PageObject, drawn: PageObject, x: float, y: float) -> None:
    """Draw one page on another as a form. pypdf's own merge parses every stroke, which is slow."""
    form = DecodedStreamObject()
    form.set_data(cast(ContentStream, drawn.get_contents()).get_data())
    entries = {
        "/Subtype": NameObject("/Form"),
        "/BBox": drawn.mediabox,
        "/Matrix": ArrayObject(map(FloatObject, (1, 0, 0, 1, x, y))),
        "/Resources": drawn["/Resources"].clone(writer),
    }
    form.update({NameObject(key): value for key, value in entries.items()})
    forms = cast(Any, page)["/Resources"]["/XObject"]
    name = NameObject(f"/Figure{len(forms)}")
    forms[name] = writer._add_object(form.flate_encode())
    content = cast(ContentStream, page.get_contents())
    content.set_data(b"q\n%b\nQ %b Do" % (content.get_data(), name.encode()))
    page.replace_contents(content)
    page.compress_content_streams()
