"""The few strokes that a renderer supplies, and text fitted with its font.

Lengths are in pixels of a screen on which a line of text is about 15 high. On paper they scale
with the font. y runs downwards.
"""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from workbench.core.arrays import Array
from workbench.drawing.spec import Dash, Symbol

LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0
_LONGEST_LINE = 500  # characters


class Rect(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def holds(self, x: float, y: float, slack: float = 0.0) -> bool:
        """Whether a point is inside, or within `slack` of it."""
        across = self.left - slack <= x <= self.right + slack
        return across and self.top - slack <= y <= self.bottom + slack

    def meets(self, other: "Rect") -> bool:
        """Whether two rectangles overlap."""
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


@dataclass(frozen=True)
class Lettering:
    """A renderer's font, and how much room text may take before it is cut short."""

    width: Callable[[str], float]
    line: float
    longest_name: float = 140.0
    most_legend_rows: int = 4

    def shortened(self, text: str, room: float) -> str:
        """The text on one line, with its middle left out if it is too long."""
        text = " ".join(text.splitlines())
        if (width := self.width(text)) <= room:
            return text
        for kept in range(min(int(len(text) * room / width) + 1, len(text) - 1), 0, -1):
            short = f"{text[: (kept + 1) // 2]}…{text[len(text) - kept // 2 :]}"
            if self.width(short) <= room:
                return short
        return "…"

    def wrapped(self, text: str, room: float) -> list[str]:
        """The text in lines that fit."""
        return wrapped(text, room, self.width)


def wrapped(text: str, room: float, measure: Callable[[str], float]) -> list[str]:
    """Lines no wider than the room, broken at spaces where there are any."""
    lines = []
    for rest in text.replace("\t", " ").splitlines():
        while len(rest) > 1 and measure(rest[:_LONGEST_LINE]) > room:
            end = _fitting(rest[:_LONGEST_LINE], room, measure)
            space = rest.rfind(" ", 0, end + 1)
            end = space if space > 0 else end
            lines.append(rest[:end])
            rest = rest[end:].lstrip(" ")
        lines.append(rest)
    return lines


def _fitting(text: str, room: float, measure: Callable[[str], float]) -> int:
    return max(bisect_right(range(1, len(text)), room, key=lambda at: measure(text[:at])), 1)


class Sheet(Protocol):
    """Something to draw on. Colours are #rrggbb."""

    lettering: Lettering
    paper: str
    grid: str
    border: str

    def line(
        self,
        ends: tuple[float, float, float, float],
        colour: str,
        width: float = 1.0,
        dash: Dash = "solid",
    ) -> None:
        """A straight line from the first x and y to the second."""

    def box(
        self, rect: Rect, edge: str = "", fill: str = "", opacity: float = 1.0, hatch: str = ""
    ) -> None:
        """A rectangle. The opacity is that of its fill. Only paper is hatched."""

    def area(self, x: Array, y: Array, fill: str, opacity: float, edge: str = "") -> None:
        """A filled outline."""

    def picture(self, rect: Rect, pixels: Array) -> None:
        """Bytes [rows, columns, RGB], from the top down."""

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
        """One line of text, whose middle is at `y`, or at `x` when it reads upwards."""

    def symbol(self, x: float, y: float, symbol: Symbol, colour: str, size: float = 6.0) -> None:
        """A point's marker."""

    def gradient(self, rect: Rect, colours: str) -> None:
        """A colour map, from the bottom up."""
