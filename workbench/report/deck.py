"""A report as PowerPoint slides, whose text and tables can be edited."""

import io
import math
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.util import Pt

from workbench.core.photo import Photo
from workbench.core.progress import Progress
from workbench.core.table import Table
from workbench.drawing.layout.sheet import wrapped
from workbench.drawing.presets import PRESETS
from workbench.drawing.spec import Figure
from workbench.report.drawings import drawing
from workbench.report.outline import PROGRAM, Cover, Outline, Section
from workbench.report.tables import (
    ACCENT,
    INK,
    MUTED,
    TINT,
    VERDICT_COLOURS,
    Part,
    first_rows,
    fitted,
)

MOST_ROWS = 40
_SLIDE_ROWS = 18
# Lengths are in points.
_SLIDE = (960, 540)
_LEFT, _WIDTH, _TOP, _BOTTOM = 44, 872, 72, 524
_BODY, _CAPTION, _CELL, _NOTE, _BASIS = 18, 14, 11, 11, 9
_LEADING, _PAD = 1.25, 6
_TITLE_ONLY = 5  # among the layouts of python-pptx's template
_PLAIN_TABLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"  # PowerPoint's "No Style, No Grid"


def deck_bytes(outline: Outline, progress: Progress) -> bytes:
    """A title slide, then one for each figure. Long tables and texts run on over slides."""
    deck = _blank_deck(outline)
    _front(deck, outline)
    _sections(deck, _titled(outline.sections), outline, progress.part(0, 0.95))
    if outline.cover:
        _last_slides(deck, outline, outline.cover)
    _sections(deck, outline.appendix, outline, progress.part(0.95, 1))
    content = io.BytesIO()
    deck.save(content)
    return content.getvalue()


def _titled(sections: Sequence[Section]) -> list[Section]:
    """Those that are printed. A slide stands alone, so it names the page that it is a part of."""
    titled, page = [], ""
    for each in filter(lambda each: each.is_for("pages"), sections):
        if each.placing and not each.placing.new_page and page:
            each = replace(each, title=": ".join(filter(None, (page, each.title))))
        else:
            page = each.title if each.placing and each.placing.new_page else ""
        titled.append(each)
    return titled


def _sections(deck: Any, sections: Sequence[Section], outline: Outline, progress: Progress) -> None:
    for section in progress.each(sections, "Drawing"):
        if isinstance(section.shown, Figure):
            for at, figure in enumerate(_in_slides(section.shown)):
                shown = _continued(section) if at else section
                _figure(deck, shown, figure, outline.preset, progress)
        elif section.shown:
            _table(deck, section, section.shown)
        elif any(name for name, _ in section.paragraphs):
            _named(deck, section.heading, section.paragraphs)
        else:
            _text(deck, section.heading, section.caption)


def _blank_deck(outline: Outline) -> Any:
    deck = Presentation()
    deck.slide_width, deck.slide_height = map(Pt, _SLIDE)
    for holder in (deck.slide_master, *deck.slide_layouts):  # the template is 720 points wide
        for shape in holder.placeholders:
            if shape.element.x is not None:
                shape.left, shape.width = shape.left * 4 // 3, shape.width * 4 // 3
    _place(deck.slide_layouts[_TITLE_ONLY].placeholders[0], 18, _TOP - 22)
    about = deck.core_properties
    about.title, about.author = outline.title[:255], outline.author[:255]
    about.last_modified_by, about.comments = PROGRAM, ""
    return deck


def _width(text: str, size: float) -> float:
    """A little over what Calibri or a stand-in for it takes."""
    wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)
    return size * (0.6 * len(text) + 0.4 * wide + 0.15 * sum(map(str.isupper, text)))


def _lines(text: str, size: float, room: float = _WIDTH) -> list[str]:
    return wrapped(text, room, lambda part: _width(part, size))


def _height(text: str, size: float, room: float = _WIDTH) -> float:
    return len(_lines(text, size, room)) * size * _LEADING


def _place(shape: Any, top: float, height: float) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Pt, (_LEFT, top, _WIDTH, height))


def _fill(
    frame: Any, text: str, size: float, colour: str = INK, bold: bool = False, right: bool = False
) -> None:
    frame.text, frame.word_wrap = text, True
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    for paragraph in frame.paragraphs:
        paragraph.alignment = PP_ALIGN.RIGHT if right else PP_ALIGN.LEFT
        for font in [run.font for run in paragraph.runs] or [paragraph.font]:
            font.size, font.bold, font.color.rgb = Pt(size), bold, RGBColor.from_string(colour[1:])


def _box(slide: Any, text: str, size: float, top: float, colour: str = INK) -> Any:
    box = slide.shapes.add_textbox(*map(Pt, (_LEFT, top, _WIDTH, _height(text, size))))
    _fill(box.text_frame, text, size, colour)
    return box


def _slide(deck: Any, title: str) -> Any:
    slide = deck.slides.add_slide(deck.slide_layouts[_TITLE_ONLY])
    size = next((each for each in (24, 20) if _width(title, each) < _WIDTH), 16)
    _fill(slide.shapes.title.text_frame, title, size, ACCENT, bold=True)
    return slide


def _front(deck: Any, outline: Outline) -> None:
    slide = _slide(deck, "")
    _place(slide.shapes.title, 70, 140)
    _fill(slide.shapes.title.text_frame, outline.title, 40, ACCENT, bold=True)
    slide.shapes.title.text_frame.vertical_anchor = MSO_ANCHOR.BOTTOM
    if (cover := outline.cover) is None:
        _box(slide, outline.byline, _BODY, 218, MUTED)
        _pairs(slide, outline.facts, 280, _CAPTION)
        return
    if cover.fields:
        _pairs(slide, cover.fields, 230, _CAPTION if len(cover.fields) < 10 else _NOTE)
    if cover.logo:
        _photo(slide, cover.logo, "Logo", _LEFT, 30, cover.logo.fitted(220, 64))


def _pair_part(pairs: Sequence[tuple[str, str]]) -> Part:
    return Part([*map(list, pairs)], [150, _WIDTH - 150], [False, False], [0, 0])


def _pairs(slide: Any, pairs: Sequence[tuple[str, str]], top: float, size: float) -> None:
    part = _pair_part(pairs)
    _grid(slide, part, part.rows, top, size, headed=False)


def _named(deck: Any, title: str, pairs: Sequence[tuple[str, str]]) -> None:
    """Named paragraphs as rows, in the largest type at which one slide holds them."""
    part = _pair_part(pairs := [each for each in pairs if any(each)])
    for size in (_BODY, _CAPTION, _CELL):
        if sum(_row_height(part, row, size) for row in part.rows) < _BOTTOM - _TOP - 10:
            return _pairs(_slide(deck, title), pairs, _TOP + 10, size)
    return _text(deck, title, "\n".join(": ".join(filter(None, each)) for each in pairs))


def _photo(
    slide: Any, photo: Photo, about: str, left: float, top: float, size: tuple[float, float]
) -> None:
    picture = slide.shapes.add_picture(io.BytesIO(photo.content), *map(Pt, (left, top, *size)))
    picture.element.nvPicPr.cNvPr.set("descr", about)


def _last_slides(deck: Any, outline: Outline, cover: Cover) -> None:
    for number, each in enumerate(cover.photos, 1):
        section = Section("", f"Photo {number}", each.caption, None)
        slide, top, bottom = _frame(deck, section, "")
        size = each.photo.fitted(_WIDTH, bottom - top)
        _photo(
            slide, each.photo, each.caption or "Photo", _LEFT + (_WIDTH - size[0]) / 2, top, size
        )
    if cover.sign_off:
        rows = [["Role", "Name", "Signature", "Date"]]
        rows += [[each.role, each.name, " \n ", ""] for each in cover.sign_off]
        part = Part(
            rows, [_WIDTH * share for share in (0.25, 0.3, 0.3, 0.15)], [False] * 4, [0] * 4
        )
        _grid(_slide(deck, "Sign-off"), part, rows, _TOP + 10, _BODY)
    _named(deck, "Provenance", outline.facts)


def _text(deck: Any, title: str, text: str) -> None:
    room = _BOTTOM - _TOP - 20
    pages: list[list[str]] = []
    used, most = float(room), int(room / (_BODY * _LEADING)) - 1
    for paragraph in filter(None, text.split("\n")):
        lines = _lines(paragraph, _BODY)
        pieces = [" ".join(lines[at : at + most]) for at in range(0, len(lines), most)]
        for piece in pieces if len(pieces) > 1 else [paragraph]:
            height = _height(piece, _BODY) + 10
            if used + height > room:
                pages.append([])
                used = 0
            pages[-1].append(piece)
            used += height
    for page in pages or [[]]:
        box = _box(_slide(deck, title), "\n".join(page), _BODY, _TOP + 10)
        for each in box.text_frame.paragraphs:
            each.space_after = Pt(10)


def _frame(deck: Any, section: Section, note: str) -> tuple[Any, float, float]:
    """A slide with the section's words on it, and the top and bottom of the room between them."""
    caption = section.caption
    if _height(caption, _CAPTION) > 5 * _CAPTION * _LEADING:
        _text(deck, section.heading, caption)
        caption = ""
    slide, top, bottom = _slide(deck, section.heading), float(_TOP), float(_BOTTOM)
    if caption:
        top += _box(slide, caption, _CAPTION, top).height.pt + 6
    for text, size in ((section.basis, _BASIS), (note, _NOTE)):
        if text:
            bottom -= _height(text, size) + 2
            _box(slide, text, size, bottom, MUTED)
    return slide, top, max(bottom - 6, top + 120)


def _continued(section: Section) -> Section:
    return replace(section, title=f"{section.title} (continued)", caption="")


def _in_slides(figure: Figure) -> list[Figure]:
    """A row to a slide if there are over two rows of square plots, which would come out tiny."""
    plots, each = figure.plots, figure.columns
    if len(plots) <= 2 * each or not all(plot.square for plot in plots):
        return [figure]
    return [replace(figure, plots=plots[at : at + each]) for at in range(0, len(plots), each)]


def _figure(deck: Any, section: Section, figure: Figure, preset: str, progress: Progress) -> None:
    slide, top, bottom = _frame(deck, section, section.note)
    # Whatever the preset, its type is drawn to come out at the slide preset's size.
    preset = preset if PRESETS[preset].grey else "slide"
    shrink = PRESETS[preset].font_pt / PRESETS["slide"].font_pt
    width_mm, height_mm = (each * shrink * 25.4 / 72 for each in (_WIDTH, bottom - top))
    png = drawing(figure, "png", preset, progress, width_mm, height_mm, round(200 / shrink))
    picture = slide.shapes.add_picture(io.BytesIO(png), *map(Pt, (_LEFT, top, _WIDTH)))
    picture.element.nvPicPr.cNvPr.set("descr", section.heading)


def _table(deck: Any, section: Section, table: Table) -> None:
    is_appendix = not (section.number or section.placing)
    table, cut = first_rows(table, _SLIDE_ROWS if is_appendix else MOST_ROWS)
    shown, size = section, _CELL if is_appendix else _type_size(table)
    for part in _parts(table, size):
        head, *rest = part.rows
        while True:
            slide, top, bottom = _frame(deck, shown, f"{cut} {section.note}".strip())
            ends = accumulate(_row_height(part, row, size) for row in (head, *rest))
            count = max(sum(top + end <= bottom for end in ends) - 1, 1)
            count = math.ceil(len(rest) / (math.ceil(len(rest) / count) or 1))  # no lone last row
            _grid(slide, part, [head, *rest[:count]], top + 4, size)
            shown = _continued(section)
            if not (rest := rest[count:]):
                break


def _parts(table: Table, size: float) -> list[Part]:
    return fitted(table, _WIDTH, lambda text: _width(text, size) + 2 * _PAD + 6)


def _type_size(table: Table) -> float:
    """The largest at which the table fills no more than one slide."""
    for size in (_BODY, _CAPTION):
        parts = _parts(table, size)
        height = sum(_row_height(part, row, size) for part in parts for row in part.rows)
        if len(parts) == 1 and height < 0.8 * (_BOTTOM - _TOP):
            return size
    return _CELL


def _row_height(part: Part, row: list[str], size: float) -> float:
    cells = zip(row, part.widths, strict=True)
    return max(_height(text or " ", size, width - 2 * _PAD) for text, width in cells) + 0.6 * size


def _grid(
    slide: Any, part: Part, rows: list[list[str]], top: float, size: float, headed: bool = True
) -> None:
    shape = slide.shapes.add_table(len(rows), len(part.widths), *map(Pt, (_LEFT, top, _WIDTH, 20)))
    shape.element.xpath(".//a:tableStyleId")[0].text = _PLAIN_TABLE
    shape.table.first_row = headed
    for column, width in zip(shape.table.columns, part.widths, strict=True):
        column.width = Pt(width)
    for index, (row, texts) in enumerate(zip(shape.table.rows, rows, strict=True)):
        row.height, is_head = Pt(_row_height(part, texts, size)), headed and index == 0
        looks = zip(part.numeric, part.indents, strict=True)
        for cell, text, (numeric, indent) in zip(row.cells, texts, looks, strict=True):
            colour = "#ffffff" if is_head else VERDICT_COLOURS.get(text, INK)
            _fill(cell.text_frame, text, size, colour, colour != INK, numeric)
            cell.margin_left, cell.margin_right = Pt(_PAD + indent), Pt(_PAD)
            cell.margin_top = cell.margin_bottom = Pt(3)
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            if index % 2 == 0:
                cell.fill.solid()
                cell.fill.fore_color.rgb = RGBColor.from_string((ACCENT if is_head else TINT)[1:])
