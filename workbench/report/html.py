"""A report as one HTML file that needs no other, and whose sounds play."""

import base64
from dataclasses import replace
from typing import Any

import jinja2

from workbench.core.clip import Clip
from workbench.core.folders import resource
from workbench.core.progress import Progress
from workbench.core.table import Column, Table
from workbench.drawing.spec import Cells, Figure, Line, Points
from workbench.report.document import clips_of
from workbench.report.drawings import drawing, page_wide
from workbench.report.outline import Outline, Section
from workbench.report.privacy import hider
from workbench.report.sounds import LONGEST_S, excerpts
from workbench.report.tables import VERDICT_COLOURS, first_rows, numeric_columns

MOST_ROWS = 5000
MOST_FIGURE_SOUNDS = 12
_ROOMIER = 1.15  # than on a page, which must hold its figures


def html_bytes(outline: Outline, progress: Progress) -> bytes:
    """Figures are SVG. A table's rows and a figure's marked events have buttons that play."""
    outline = replace(outline, sections=[s for s in outline.sections if s.is_for("browser")])
    sections = [*outline.sections, *outline.appendix]
    # On a composed page, tables name the sounds better than a figure's buttons could.
    wanted = [
        [] if each.placing and isinstance(each.shown, Figure) else _wanted(each.shown)
        for each in sections
    ]
    sounds = excerpts(wanted, outline.sources, progress.part(0, 0.4))
    numbers: dict[bytes, int] = {}
    parts = []
    for at in progress.part(0.4, 1).each(range(len(sections)), "Drawing"):
        playable = {clip: numbers.setdefault(f, len(numbers)) for clip, f in sounds[at].items()}
        parts.append(_part(sections[at], playable, outline.preset, progress))
    template = jinja2.Template(
        resource("templates/report.html").read_text("utf-8"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return template.render(
        outline=outline,
        parts=parts,
        sounds=[base64.b64encode(content).decode() for content in numbers],
        colours=VERDICT_COLOURS,
        longest_s=f"{LONGEST_S:g}",
    ).encode()


def _wanted(shown: Figure | Table | None) -> list[Clip]:
    if isinstance(shown, Table):
        return list(filter(None, shown.clips[:MOST_ROWS]))
    clips = list(dict.fromkeys(map(_unfiltered, clips_of(shown))))
    marks = [mark for plot in shown.plots for mark in plot.marks] if shown else []
    if len(clips) > MOST_FIGURE_SOUNDS and any(isinstance(m, Points | Cells) for m in marks):
        return []  # an arbitrary few of a cloud of points would tell nothing
    return clips[:MOST_FIGURE_SOUNDS]


def _unfiltered(clip: Clip) -> Clip:
    """Boxes that differ only in their band have one sound, and so one button."""
    return replace(clip, low_hz=None, high_hz=None)


def _part(
    section: Section, playable: dict[Clip, int], preset: str, progress: Progress
) -> dict[str, Any]:
    part: dict[str, Any] = {"section": section, "svg": "", "table": None, "plays": bool(playable)}
    if isinstance(section.shown, Figure):
        height_mm = section.placing and section.placing.height_mm
        preset = page_wide(preset) if height_mm else preset
        height_mm = _ROOMIER * height_mm if height_mm else None
        svg = drawing(section.shown, "svg", preset, progress, height_mm=height_mm)
        part["svg"] = base64.b64encode(svg).decode()
        hide = hider(str(clip.path) for clip in playable)
        lines = [m for plot in section.shown.plots for m in plot.marks if isinstance(m, Line)]
        curves = {_unfiltered(line.clip): line.label for line in lines if line.clip}
        part["buttons"] = []
        for clip, number in playable.items():
            name, curve = hide(str(clip.path.parent / clip.name)), curves.get(clip, "")
            part["buttons"].append((name if curve in name else f"{curve}: {name}", number))
    elif section.shown:
        table, cut = first_rows(section.shown, MOST_ROWS)
        numbers = [clip and playable.get(clip) for clip in table.clips or [None] * len(table.rows)]
        heard = sum(number is not None for number in numbers)
        if 0 < heard < sum(map(bool, table.clips)):
            cut += f" {heard:,} of these rows have their sound in this file."
        rows = zip(table.shown_rows(Column.typeset), numbers, strict=True)
        part |= {"table": table, "rows": rows, "numeric": numeric_columns(table), "cut": cut}
    return part
