"""A report as PowerPoint slides, whose text and tables can be edited."""

import io
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any

from pptx import Presentation
from pptx.enum.text import MSO_ANCHOR
from pptx.util import Pt

from workbench.core.progress import Progress
from workbench.core.table import Table
from workbench.drawing.presets import PRESETS
from workbench.drawing.spec import Figure
from workbench.report.deck_pages import compose
from workbench.report.drawings import drawing
from workbench.report.outline import PROGRAM, Cover, Outline, Section
from workbench.report.slides import (
    BASIS,
    BODY,
    BOTTOM,
    CAPTION,
    CELL,
    LEADING,
    LEFT,
    NOTE,
    TITLE_ONLY,
    TOP,
    WIDTH,
    add_grid,
    add_pairs,
    add_photo,
    add_slide,
    add_text,
    fill,
    pair_part,
    place,
    row_height,
    table_parts,
    text_height,
    text_lines,
)
from workbench.report.tables import (
    ACCENT,
    MUTED,
    Part,
    first_rows,
)

MOST_ROWS = 40
_SLIDE_ROWS = 18
_SLIDE = (960, 540)


def deck_bytes(outline: Outline, progress: Progress) -> bytes:
    """A title slide, then one for each figure. Long tables and texts run on over slides."""
    deck = _blank_deck(outline)
    _front(deck, outline)
    shown = [each for each in outline.sections if each.is_for("pages")]
    for page, share in progress.part(0, 0.95).shares(_pages(shown)):
        if page[0].placing:
            alone = partial(_sections, deck, outline=outline, progress=share.quiet())
            compose(deck, page, outline.preset, alone, share)
        else:
            _sections(deck, page, outline, share)
    if outline.cover:
        _last_slides(deck, outline, outline.cover)
    _sections(deck, outline.appendix, outline, progress.part(0.95, 1))
    content = io.BytesIO()
    deck.save(content)
    return content.getvalue()


def _pages(sections: Sequence[Section]) -> list[list[Section]]:
    """The sections of each composed page, and each other section alone."""
    pages: list[list[Section]] = []
    for each in sections:
        if pages and pages[-1][0].placing and each.placing and not each.placing.new_page:
            pages[-1].append(each)
        else:
            pages.append([each])
    return pages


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
    place(deck.slide_layouts[TITLE_ONLY].placeholders[0], 18, TOP - 22)
    about = deck.core_properties
    about.title, about.author = outline.title[:255], outline.author[:255]
    about.last_modified_by, about.comments = PROGRAM, ""
    return deck


def _front(deck: Any, outline: Outline) -> None:
    slide = add_slide(deck, "")
    place(slide.shapes.title, 70, 140)
    fill(slide.shapes.title.text_frame, outline.title, 40, ACCENT, bold=True)
    slide.shapes.title.text_frame.vertical_anchor = MSO_ANCHOR.BOTTOM
    if (cover := outline.cover) is None:
        add_text(slide, outline.byline, BODY, 218, MUTED)
        add_pairs(slide, outline.facts, 280, CAPTION)
        return
    if cover.fields:
        add_pairs(slide, cover.fields, 230, CAPTION if len(cover.fields) < 10 else NOTE)
    if cover.logo:
        add_photo(slide, cover.logo, "Logo", LEFT, 30, cover.logo.fitted(220, 64))


def _named(deck: Any, title: str, pairs: Sequence[tuple[str, str]]) -> None:
    """Named paragraphs as rows, in the largest type at which one slide holds them."""
    part = pair_part(pairs := [each for each in pairs if any(each)])
    for size in (BODY, CAPTION, CELL):
        if sum(row_height(part, row, size) for row in part.rows) < BOTTOM - TOP - 10:
            return add_pairs(add_slide(deck, title), pairs, TOP + 10, size)
    return _text(deck, title, "\n".join(": ".join(filter(None, each)) for each in pairs))


def _last_slides(deck: Any, outline: Outline, cover: Cover) -> None:
    for number, each in enumerate(cover.photos, 1):
        section = Section("", f"Photo {number}", each.caption, None)
        slide, top, bottom = _frame(deck, section, "")
        size = each.photo.fitted(WIDTH, bottom - top)
        add_photo(
            slide, each.photo, each.caption or "Photo", LEFT + (WIDTH - size[0]) / 2, top, size
        )
    if cover.sign_off:
        rows = [["Role", "Name", "Signature", "Date"]]
        rows += [[each.role, each.name, " \n ", ""] for each in cover.sign_off]
        part = Part(rows, [WIDTH * share for share in (0.25, 0.3, 0.3, 0.15)], [False] * 4, [0] * 4)
        add_grid(add_slide(deck, "Sign-off"), part, rows, TOP + 10, BODY)
    _named(deck, "Provenance", outline.facts)


def _text(deck: Any, title: str, text: str) -> None:
    room = BOTTOM - TOP - 20
    pages: list[list[str]] = []
    used, most = float(room), int(room / (BODY * LEADING)) - 1
    for paragraph in filter(None, text.split("\n")):
        lines = text_lines(paragraph, BODY)
        pieces = [" ".join(lines[at : at + most]) for at in range(0, len(lines), most)]
        for piece in pieces if len(pieces) > 1 else [paragraph]:
            height = text_height(piece, BODY) + 10
            if used + height > room:
                pages.append([])
                used = 0
            pages[-1].append(piece)
            used += height
    for page in pages or [[]]:
        box = add_text(add_slide(deck, title), "\n".join(page), BODY, TOP + 10)
        for each in box.text_frame.paragraphs:
            each.space_after = Pt(10)


def _frame(deck: Any, section: Section, note: str) -> tuple[Any, float, float]:
    """A slide with the section's words on it, and the top and bottom of the room between them."""
    caption = section.caption
    if text_height(caption, CAPTION) > 5 * CAPTION * LEADING:
        _text(deck, section.heading, caption)
        caption = ""
    slide, top, bottom = add_slide(deck, section.heading), float(TOP), float(BOTTOM)
    if caption:
        top += add_text(slide, caption, CAPTION, top).height.pt + 6
    for text, size in ((section.basis, BASIS), (note, NOTE)):
        if text:
            bottom -= text_height(text, size) + 2
            add_text(slide, text, size, bottom, MUTED)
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
    width_mm, height_mm = (each * shrink * 25.4 / 72 for each in (WIDTH, bottom - top))
    png = drawing(figure, "png", preset, progress, width_mm, height_mm, round(200 / shrink))
    picture = slide.shapes.add_picture(io.BytesIO(png), *map(Pt, (LEFT, top, WIDTH)))
    picture.element.nvPicPr.cNvPr.set("descr", section.heading)


def _table(deck: Any, section: Section, table: Table) -> None:
    is_appendix = not (section.number or section.placing)
    table, cut = first_rows(table, _SLIDE_ROWS if is_appendix else MOST_ROWS)
    shown, size = section, CELL if is_appendix else _type_size(table)
    for part in table_parts(table, size):
        head, *rest = part.rows
        while True:
            slide, top, bottom = _frame(deck, shown, f"{cut} {section.note}".strip())
            ends = accumulate(row_height(part, row, size) for row in (head, *rest))
            count = max(sum(top + end <= bottom for end in ends) - 1, 1)
            count = math.ceil(len(rest) / (math.ceil(len(rest) / count) or 1))  # no lone last row
            add_grid(slide, part, [head, *rest[:count]], top + 4, size)
            shown = _continued(section)
            if not (rest := rest[count:]):
                break


def _type_size(table: Table) -> float:
    """The largest at which the table fills no more than one slide."""
    for size in (BODY, CAPTION):
        parts = table_parts(table, size)
        height = sum(row_height(part, row, size) for part in parts for row in part.rows)
        if len(parts) == 1 and height < 0.8 * (BOTTOM - TOP):
            return size
    return CELL
