"""The shapes of a PowerPoint slide: text, tables and pictures. Lengths are in points."""

import unicodedata
from collections.abc import Sequence
from typing import Any

from pptx.dml.color import RGBColor
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.util import Pt

from workbench.core.photo import Photo, as_file
from workbench.core.table import Table
from workbench.drawing.layout.sheet import wrapped
from workbench.report.tables import ACCENT, INK, TINT, VERDICT_COLOURS, Part, fitted

LEFT, WIDTH, TOP, BOTTOM = 44, 872, 72, 524
BODY, CAPTION, CELL, NOTE, BASIS = 18, 14, 11, 11, 9
LEADING, _PAD = 1.25, 6
TITLE_ONLY = 5  # among the layouts of python-pptx's template
_PLAIN_TABLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"  # PowerPoint's "No Style, No Grid"


def text_width(text: str, size: float) -> float:
    """A little over what Calibri or a stand-in for it takes."""
    wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)
    return size * (0.6 * len(text) + 0.4 * wide + 0.15 * sum(map(str.isupper, text)))


def text_lines(text: str, size: float, room: float = WIDTH) -> list[str]:
    return wrapped(text, room, lambda part: text_width(part, size))


def text_height(text: str, size: float, room: float = WIDTH) -> float:
    return len(text_lines(text, size, room)) * size * LEADING


def place(shape: Any, top: float, height: float) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Pt, (LEFT, top, WIDTH, height))


def fill(
    frame: Any, text: str, size: float, colour: str = INK, bold: bool = False, right: bool = False
) -> None:
    frame.text, frame.word_wrap = text, True
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    for paragraph in frame.paragraphs:
        paragraph.alignment = PP_ALIGN.RIGHT if right else PP_ALIGN.LEFT
        for font in [run.font for run in paragraph.runs] or [paragraph.font]:
            font.size, font.bold, font.color.rgb = Pt(size), bold, RGBColor.from_string(colour[1:])


def add_text(
    slide: Any, text: str, size: float, top: float, colour: str = INK, bold: bool = False
) -> Any:
    box = slide.shapes.add_textbox(*map(Pt, (LEFT, top, WIDTH, text_height(text, size))))
    fill(box.text_frame, text, size, colour, bold)
    return box


def add_slide(deck: Any, title: str) -> Any:
    slide = deck.slides.add_slide(deck.slide_layouts[TITLE_ONLY])
    size = next((each for each in (24, 20) if text_width(title, each) < WIDTH), 16)
    fill(slide.shapes.title.text_frame, title, size, ACCENT, bold=True)
    return slide


def pair_part(pairs: Sequence[tuple[str, str]]) -> Part:
    return Part([*map(list, pairs)], [150, WIDTH - 150], [False, False], [0, 0])


def add_pairs(slide: Any, pairs: Sequence[tuple[str, str]], top: float, size: float) -> None:
    part = pair_part(pairs)
    add_grid(slide, part, part.rows, top, size, headed=False)


def add_photo(
    slide: Any, photo: Photo, about: str, left: float, top: float, size: tuple[float, float]
) -> None:
    picture = slide.shapes.add_picture(as_file(photo), *map(Pt, (left, top, *size)))
    picture.element.nvPicPr.cNvPr.set("descr", about)


def table_parts(table: Table, size: float) -> list[Part]:
    return fitted(table, WIDTH, lambda text: text_width(text, size) + 2 * _PAD + 6)


def row_height(part: Part, row: list[str], size: float) -> float:
    cells = zip(row, part.widths, strict=True)
    return (
        max(text_height(text or " ", size, width - 2 * _PAD) for text, width in cells) + 0.6 * size
    )


def add_grid(
    slide: Any, part: Part, rows: list[list[str]], top: float, size: float, headed: bool = True
) -> None:
    shape = slide.shapes.add_table(len(rows), len(part.widths), *map(Pt, (LEFT, top, WIDTH, 20)))
    shape.element.xpath(".//a:tableStyleId")[0].text = _PLAIN_TABLE
    shape.table.first_row = headed
    for column, width in zip(shape.table.columns, part.widths, strict=True):
        column.width = Pt(width)
    for index, (row, texts) in enumerate(zip(shape.table.rows, rows, strict=True)):
        row.height, is_head = Pt(row_height(part, texts, size)), headed and index == 0
        looks = zip(part.numeric, part.indents, strict=True)
        for cell, text, (numeric, indent) in zip(row.cells, texts, looks, strict=True):
            colour = "#ffffff" if is_head else VERDICT_COLOURS.get(text, INK)
            fill(cell.text_frame, text, size, colour, colour != INK, numeric)
            cell.margin_left, cell.margin_right = Pt(_PAD + indent), Pt(_PAD)
            cell.margin_top = cell.margin_bottom = Pt(3)
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            if index % 2 == 0:
                cell.fill.solid()
                cell.fill.fore_color.rgb = RGBColor.from_string((ACCENT if is_head else TINT)[1:])
