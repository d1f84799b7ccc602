"""What every mark on the screen can do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtWidgets import QGraphicsItem

from workbench.core.clip import Clip
from workbench.drawing.layout.frame import Frame

M = TypeVar("M")

REACH_PX = 7.0  # how near the pointer must be to a point or a line

# A handle's name, its value in data units, and whether the drag has ended.
OnDrag = Callable[[str, Any, bool], None]


@dataclass(frozen=True)
class Hit:
    """What is under the pointer. The nearest hit wins, so areas count as far away."""

    distance_px: float
    text: str
    clips: Sequence[Clip] = ()
    pops_up: bool = True  # as a tooltip, as well as in the read-out


class Drawn(Generic[M]):
    """A mark's pyqtgraph items, if it needs any, and what it has under the pointer."""

    mark: M

    def __init__(self, on_drag: OnDrag) -> None:
        self.items: list[QGraphicsItem] = []
        self.on_drag = on_drag

    def set(self, mark: M, frame: Frame) -> None:
        """Show this mark in place of the last. `follow` is called next."""
        self.mark = mark

    def follow(self, frame: Frame) -> None:
        """Suit the items to the range in view."""

    def hit(self, x: float, y: float, frame: Frame) -> Hit | None:
        """What this mark has at a pixel."""
        return None

    def grips(self, frame: Frame) -> list[tuple[float, float, bool]]:
        """The pixels at which the mark shows that it can be dragged, and whether sideways."""
        return []

    @property
    def dragged(self) -> bool:
        """Whether the user is dragging this mark now."""
        return False


def sounds(clip: Clip | None) -> tuple[Clip, ...]:
    """A mark's clip, as the clips of a hit."""
    return () if clip is None else (clip,)


def lines_of(*parts: str) -> str:
    """The parts that are not empty, each once, one a line."""
    return "\n".join(dict.fromkeys(part for part in parts if part))
