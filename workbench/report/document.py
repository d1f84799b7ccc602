"""A report as data, before it has a format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from workbench.core.clip import Clip
from workbench.core.table import Table
from workbench.core.version import VERSION
from workbench.core.wording import counted
from workbench.drawing.editing.apply import edit_figure
from workbench.drawing.editing.edits import Style, load_style
from workbench.drawing.spec import (
    Cells,
    Figure,
    Image,
    Line,
    Plot,
    Points,
    Span,
    as_figure,
    title_of,
)
from workbench.report.template import Template, TemplateLike, as_template

Outlet = Literal["pages", "browser", "sheets"]  # PDF and slides, HTML, and tables

UNTITLED = "Noise report"
FORMATS = {
    ".pdf": "PDF",
    ".html": "HTML with sound",
    ".pptx": "PowerPoint",
    ".xlsx": "Tables for Excel",
    ".csv": "Tables as CSV",
    ".tex": "Tables as LaTeX",
}


@dataclass(frozen=True)
class Source:
    """A file that a result was made from, as it was then."""

    path: str  # no output shows its folder
    fingerprint: str = ""
    duration_s: float | None = None
    rate_hz: float | None = None
    calibration: str = ""  # empty if the file could not be read
    synthetic: bool = field(default=False, compare=False)
    now: str = field(default="", compare=False)  # where it is, if it has moved since


@dataclass(frozen=True)
class Provenance:
    """What a result rests on. Empty text means that none was used."""

    sources: tuple[Source, ...] = field(default=(), repr=False)
    recipe: str = ""  # its name
    settings: str = ""  # all of the recipe's
    model: str = ""
    training: str = ""  # what the model learned from
    date: str = ""
    version: str = VERSION


@dataclass(frozen=True)
class Placing:
    """How an item stands in a report whose pages are composed.

    It has no number and no line of provenance, which the report's last page gives instead.
    """

    new_page: bool = False
    # Of a figure. Those of one page give way alike, so that the page holds them.
    height_mm: float | None = None
    outlets: tuple[Outlet, ...] = ("pages", "browser", "sheets")  # where it appears


@dataclass(frozen=True)
class Item:
    """A figure or a table with its caption, or else a heading with its text.

    In the text of an item with a placing, what comes before a tab is the name of its paragraph.
    """

    title: str
    caption: str = ""
    shown: Figure | Table | None = None
    provenance: Provenance = field(default_factory=Provenance)
    placing: Placing | None = None

    @property
    def kind(self) -> str:
        """Figure, Table or Text."""
        return "Text" if self.shown is None else type(self.shown).__name__


@dataclass(frozen=True)
class Report:
    """Items in order. `preset` is one of `drawing.presets.PRESETS`.

    With a template, it starts with a title block, and ends with the sign-off and the provenance.
    """

    title: str = UNTITLED
    items: Sequence[Item] = ()
    author: str = ""
    preset: str = "page"
    template: Template | None = None

    def __repr__(self) -> str:
        return f"<Report {self.title!r}: {counted(len(self.items), 'item')}>"

    def with_template(self, template: TemplateLike) -> "Report":
        """The report with this template in place of its own, and with its title if it has one."""
        if template is None:
            return self
        template = as_template(template)
        return replace(self, title=template.title or self.title, template=template)

    def styled(self, style: Style | None) -> "Report":
        """The report with a house style's edits in every figure, and with its preset."""
        edits = load_style(style)
        items = [
            replace(item, shown=edit_figure(item.shown, edits))
            if isinstance(item.shown, Figure)
            else item
            for item in self.items
        ]
        return replace(self, items=items, preset=edits.preset or self.preset)

    def coloured(self, classes: Sequence[str]) -> "Report":
        """The report with each class in one colour throughout, taken in this order."""
        items = [
            replace(item, shown=replace(item.shown, classes=tuple(classes)))
            if isinstance(item.shown, Figure)
            else item
            for item in self.items
        ]
        return replace(self, items=items)


def item_of(shown: Figure | Plot | Table, provenance: Provenance, caption: str = "") -> Item:
    """An item under the figure's or table's own title."""
    if isinstance(shown, Table):
        return Item(shown.title, caption, shown, provenance)
    figure = as_figure(shown)
    return Item(title_of(figure), caption, figure, provenance)


def clips_of(shown: Figure | Plot | Table | None) -> Iterator[Clip]:
    """The sounds that a table's rows or a figure's marks lead to."""
    if isinstance(shown, Table):
        yield from filter(None, shown.clips)
    elif shown:
        for mark in (mark for plot in as_figure(shown).plots for mark in plot.marks):
            if isinstance(mark, Line | Span | Image) and mark.clip:
                yield mark.clip
            elif isinstance(mark, Points):
                yield from filter(None, mark.clips)
            elif isinstance(mark, Cells):
                yield from (clip for row in mark.clips for cell in row for clip in cell)
