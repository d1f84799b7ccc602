"""A plot as data. Renderers draw these marks and know no acoustics. All text is plain text.

Coordinates are always in data units: the axis applies its own scale.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Literal, cast

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Page

    from workbench.drawing.editing.edits import Edits

_INLINE_DPI = 120


class Role(Enum):
    """Colours that mean something other than a class, and follow the theme."""

    INK = "ink"
    MUTED = "muted"
    ACCENT = "accent"
    GOOD = "good"
    BAD = "bad"
    WARNING = "warning"


@dataclass(frozen=True)
class Ink:
    """A colour that a user chose, as #rrggbb."""

    rgb: str


# A string is a class's name, which has one colour everywhere; a number is a place in the palette.
Colour = str | int | Role | Ink
Dash = Literal["solid", "dashed", "dotted", "dash-dotted"]
Symbol = Literal["circle", "square", "triangle", "cross"]
GridLines = Literal["both", "horizontal", "vertical", "none"]
ColourMap = Literal["viridis", "magma", "inferno", "cividis", "blues", "red-blue", "grey"]


@dataclass(frozen=True)
class Axis:
    """With `categories`, item i sits at position i. A probit axis takes fractions, shows %."""

    label: str = ""
    unit: str = ""
    scale: Literal["linear", "log", "mel", "probit"] = "linear"
    limits: tuple[float, float] | None = None
    categories: Sequence[str] = ()
    inverted: bool = False
    percent: bool = False  # takes fractions and shows %, on any scale


@dataclass(frozen=True)
class ColourBar:
    """How values map to colours. A diverging bar is centred between its limits."""

    label: str
    unit: str
    limits: tuple[float, float]
    colours: Literal["sequential", "diverging", "spectrogram"] = "sequential"
    map: ColourMap | None = None  # in place of the usual one for its `colours`


@dataclass(frozen=True)
class Line:
    """A curve; NaN breaks it. With `steps`, `x` holds the len(y) + 1 edges of flat steps."""

    x: Array
    y: Array
    label: str = ""
    colour: Colour = 0
    dash: Dash = "solid"
    width: float = 1.5
    steps: bool = False
    filled: bool = False  # down to zero
    clip: Clip | None = None
    symbol: Symbol | None = None  # at a few of its points
    styled: bool = False  # by a user, whose dash and symbol hold in grey too


@dataclass(frozen=True)
class Points:
    """Markers. `tips`, `clips` and `texts`, when given, have one entry a point.

    A text is a number or a letter, written in its marker.
    """

    x: Array
    y: Array
    label: str = ""
    colour: Colour = 0
    symbol: Symbol = "circle"
    size: float = 5.0
    tips: Sequence[str] = ()
    clips: Sequence[Clip | None] = ()
    texts: Sequence[str] = ()


@dataclass(frozen=True)
class Shape:
    """Closed outlines, parted by NaN, that lie under lines and points."""

    x: Array
    y: Array
    label: str = ""
    colour: Colour = Role.MUTED
    opacity: float = 0.2  # of the inside
    edged: bool = True


@dataclass(frozen=True)
class Band:
    """The area between two curves."""

    x: Array
    low: Array
    high: Array
    label: str = ""
    colour: Colour = 0


@dataclass(frozen=True)
class Rule:
    """A line across the plot at one x or y. With a `handle`, the window lets users drag it."""

    axis: Literal["x", "y"]
    value: float
    label: str = ""
    colour: Colour = Role.INK
    dash: Dash = "dashed"
    handle: str = ""


@dataclass(frozen=True)
class Span:
    """A shaded range of x, and of y when given. With a `handle`, its edges can be dragged."""

    x: tuple[float, float]
    y: tuple[float, float] | None = None
    label: str = ""
    colour: Colour = Role.ACCENT
    handle: str = ""
    clip: Clip | None = None


@dataclass(frozen=True)
class Boxes:
    """Upright box plots. `stats` is [boxes, 5]: low whisker, quartiles 1 to 3, high whisker."""

    x: Array
    stats: Array
    label: str = ""
    colour: Colour = 0
    width: float = 0.6


@dataclass(frozen=True)
class Image:
    """A dense picture [rows, columns]. Its pixels are even on the axes' scales; row 0 is y[0]."""

    values: Array
    x: tuple[float, float]
    y: tuple[float, float]
    bar: ColourBar
    clip: Clip | None = None
    unscaled: Array | None = None  # for the CSV, if the values were scaled to be seen together


@dataclass(frozen=True)
class Picture:
    """Bytes [rows, columns, RGB] under every other mark. Row 0 is y[1], so it stands upright."""

    pixels: Array
    x: tuple[float, float]
    y: tuple[float, float]


@dataclass(frozen=True)
class Cells:
    """A small heatmap [rows, columns] on category axes. NaN leaves a cell empty.

    `texts` are printed in the cells, and `clips` are the sounds behind each, both by row.
    """

    values: Array
    bar: ColourBar
    texts: Sequence[Sequence[str]] = ()
    clips: Sequence[Sequence[Sequence[Clip]]] = ()


@dataclass(frozen=True)
class Text:
    """A label at a point."""

    x: float
    y: float
    text: str
    colour: Colour = Role.INK
    align: Literal["left", "centre", "right", "above"] = "left"


@dataclass(frozen=True)
class Note:
    """A user's text, centred `at` a point, with an arrow if it points `to` another."""

    at: tuple[float, float]
    text: str = ""
    to: tuple[float, float] | None = None


Mark = Line | Points | Shape | Band | Rule | Span | Boxes | Image | Picture | Cells | Text | Note


class _Drawable:
    """What a plot and a figure can do in a notebook."""

    def to_matplotlib(self, ax: "Axes | Sequence[Axes] | None" = None) -> "Page":
        """A matplotlib figure of it. Give `ax`, one for each plot, to draw in your own."""
        from workbench.drawing.editing.apply import finished
        from workbench.drawing.paper.axes import to_matplotlib

        return to_matplotlib(finished(as_figure(cast(Plot | Figure, self))), ax)

    def _repr_png_(self) -> bytes:
        from workbench.drawing.export import figure_bytes

        return figure_bytes(cast(Plot | Figure, self), "png", dpi=_INLINE_DPI)

    def __repr__(self) -> str:
        figure = as_figure(cast(Plot | Figure, self))
        return f"<{type(self).__name__} {title_of(figure)!r}: {counted(len(figure.plots), 'plot')}>"


@dataclass(frozen=True, repr=False)
class Plot(_Drawable):
    """One pair of axes. Labelled lines, points, bands and boxes make the legend."""

    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    note: str = ""  # a caveat or method, in small print under the plot
    square: bool = False
    to_scale: bool = False  # a unit is as long on both axes, one of which widens to fill the room
    grid: GridLines = "both"
    legend: Sequence[str] | None = None  # the labels to list, in order, if not all as they come


@dataclass(frozen=True, repr=False)
class Figure(_Drawable):
    """Plots in a grid, filled by rows. Neighbours with equal colour bars share one.

    `classes` is the order in which class names take their colours. The window fills it in.
    """

    title: str
    plots: Sequence[Plot]
    columns: int = 1
    note: str = ""
    link_x: bool = False
    row_heights: Sequence[float] = ()
    classes: Sequence[str] = ()
    hidden: Sequence[str] = ()  # names that are not drawn, but whose colours stay theirs
    edits: "Edits | None" = None  # made when it is drawn: see `editing.apply.finished`


def title_of(figure: Figure) -> str:
    """The figure's title, or else its first plot's."""
    if figure.edits:
        from workbench.drawing.editing.apply import edited_title

        return edited_title(figure, figure.edits)
    return figure.title or (figure.plots[0].title if figure.plots else "")


def as_figure(shown: Plot | Figure) -> Figure:
    """A figure as it is, or a plot as a figure of one."""
    return shown if isinstance(shown, Figure) else Figure("", (shown,))
