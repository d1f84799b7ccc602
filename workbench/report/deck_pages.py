"""A composed page of a report on as few slides as hold it."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pptx.util import Pt

from workbench.core.progress import Progress
from workbench.core.table import Table
from workbench.drawing.spec import Figure
from workbench.report.drawings import drawing, page_wide
from workbench.report.outline import Section
from workbench.report.slides import (
    BASIS,
    BODY,
    BOTTOM,
    CAPTION,
    LEADING,
    LEFT,
    TOP,
    WIDTH,
    add_grid,
    add_slide,
    add_text,
    pair_part,
    row_height,
    table_parts,
    text_height,
)
from workbench.report.tables import MUTED, Part

_ROOM, _GAP, _CELL = BOTTOM - TOP, 6.0, 13
_LEAST_PT_A_MM, _MOST_PT_A_MM = 2.85, 5.5  # a figure's height on a slide, for its height on a page
_ENLARGED = 1.25  # a figure's type at most, over that on a page


@dataclass(frozen=True)
class _Block:
    """A section's text and rows, and the height on a page of its figure."""

    section: Section
    text: str
    parts: Sequence[tuple[Part, bool]]  # each with whether its first row holds headings
    height_mm: float

    @classmethod
    def of(cls, section: Section) -> "_Block":
        pairs = [each for each in section.paragraphs if any(each)]
        is_named = any(name for name, _ in pairs)
        parts = [(pair_part(pairs), False)] if is_named else []
        if isinstance(section.shown, Table):
            parts += [(each, True) for each in table_parts(section.shown, _CELL)]
        asked_mm = section.placing.height_mm if section.placing else None
        height_mm = (asked_mm or 80) if isinstance(section.shown, Figure) else 0
        return cls(section, "" if is_named else section.caption, parts, height_mm)

    def height(self, is_titled: bool, pt_a_mm: float = 0.0) -> float:
        """The slide's own title is the heading of a block that `is_titled`."""
        rows = sum(row_height(part, row, _CELL) for part, _ in self.parts for row in part.rows)
        texts = text_height(self.text, BODY) + text_height(self.section.note, BASIS)
        return CAPTION * LEADING * (not is_titled) + texts + rows + pt_a_mm * self.height_mm + _GAP


def compose(
    deck: Any,
    page: Sequence[Section],
    preset: str,
    alone: Callable[[Sequence[Section]], None],
    progress: Progress,
) -> None:
    """Fill slides from the top. `alone` draws a section that needs more than a slide."""
    own_title = page[0].heading if page[0].placing and page[0].placing.new_page else ""
    slides: list[list[_Block]] = []
    for block in map(_Block.of, page):
        if slides and _height([*slides[-1], block], own_title, _LEAST_PT_A_MM) <= _ROOM:
            slides[-1].append(block)
        else:
            slides.append([block])
    for blocks in progress.each(slides, "Drawing"):
        if _height(blocks, own_title, _LEAST_PT_A_MM) > _ROOM:
            alone([blocks[0].section])
            continue
        wanted_mm = sum(each.height_mm for each in blocks) or 1
        pt_a_mm = min((_ROOM - _height(blocks, own_title)) / wanted_mm, _MOST_PT_A_MM)
        title = own_title or blocks[0].section.heading
        slide, top = add_slide(deck, title), float(TOP)
        for block in blocks:
            _draw(slide, block, top, block.section.heading == title, pt_a_mm, preset, progress)
            top += block.height(block.section.heading == title, pt_a_mm)


def _height(blocks: Sequence[_Block], own_title: str, pt_a_mm: float = 0.0) -> float:
    title = own_title or blocks[0].section.heading
    return sum(each.height(each.section.heading == title, pt_a_mm) for each in blocks)


def _draw(
    slide: Any,
    block: _Block,
    top: float,
    is_titled: bool,
    pt_a_mm: float,
    preset: str,
    progress: Progress,
) -> None:
    section = block.section
    if not is_titled:
        add_text(slide, section.heading, CAPTION, top, bold=True)
        top += CAPTION * LEADING
    if block.text:
        top += add_text(slide, block.text, BODY, top).height.pt
    for part, headed in block.parts:
        add_grid(slide, part, part.rows, top, _CELL, headed)
        top += sum(row_height(part, row, _CELL) for row in part.rows)
    if isinstance(section.shown, Figure):
        height = pt_a_mm * block.height_mm
        enlarged = min(pt_a_mm * 25.4 / 72, _ENLARGED)  # so that it is no tighter than on a page
        width_mm, height_mm = (each / enlarged * 25.4 / 72 for each in (WIDTH, height))
        preset = page_wide(preset)
        png = drawing(section.shown, "png", preset, progress, width_mm, max(height_mm, 30), 220)
        picture = slide.shapes.add_picture(io.BytesIO(png), Pt(LEFT), Pt(top), height=Pt(height))
        picture.element.nvPicPr.cNvPr.set("descr", section.heading)
        top += height
    if section.note:
        add_text(slide, section.note, BASIS, top, MUTED)
