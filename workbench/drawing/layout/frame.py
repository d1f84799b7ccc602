"""Where a plot's data falls on the sheet."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from workbench.drawing.layout.sheet import Rect
from workbench.drawing.palette import Palette
from workbench.drawing.scales import Range, to_position, to_value
from workbench.drawing.spec import Plot


@dataclass(frozen=True)
class Frame:
    """A plot, the positions in view and the pixels that they cover."""

    plot: Plot
    palette: Palette
    rect: Rect
    x_range: Range
    y_range: Range
    captions: list[Rect] = field(default_factory=list, compare=False)  # those written so far

    def across(self, positions: Any) -> Any:
        """The pixel columns of x positions."""
        start, stop = self._ends[0]
        return self.rect.left + (positions - start) * (self.rect.width / (stop - start))

    def down(self, positions: Any) -> Any:
        """The pixel rows of y positions."""
        start, stop = self._ends[1]
        return self.rect.bottom - (positions - start) * (self.rect.height / (stop - start))

    def pixels(self, x: Any, y: Any) -> tuple[Any, Any]:
        """The pixel columns and rows of data."""
        return self.across(to_position(self.plot.x, x)), self.down(to_position(self.plot.y, y))

    def positions_at(self, column: float, row: float) -> tuple[float, float]:
        """The positions under a pixel."""
        (left, right), (bottom, top) = self._ends
        return (
            left + (column - self.rect.left) / self.rect.width * (right - left),
            bottom + (self.rect.bottom - row) / self.rect.height * (top - bottom),
        )

    def data_at(self, column: float, row: float) -> tuple[float, float]:
        """The data values under a pixel."""
        x, y = self.positions_at(column, row)
        return float(to_value(self.plot.x, x)), float(to_value(self.plot.y, y))

    @cached_property
    def _ends(self) -> tuple[Range, Range]:
        return (
            self.x_range[::-1] if self.plot.x.inverted else self.x_range,
            self.y_range[::-1] if self.plot.y.inverted else self.y_range,
        )
