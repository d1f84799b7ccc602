"""Fitting a table's columns to the width of its view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from workbench.core.table import Column
from workbench.report.tables import shared_widths

_PADDING_PX = 20
_WIDEST_PX = 360  # of a column in a table that has to scroll
_AMPLE_PX = 200  # text this long is shortened before any column is left out
_LEAST_PX = 110


@dataclass(frozen=True)
class Fit:
    """For each column, its heading and its width, which is 0 if it is left out."""

    headings: Sequence[str] = ()
    widths_px: Sequence[int] = ()


def fit_columns(
    columns: Sequence[Column],
    texts_px: Sequence[int],
    idle: Sequence[int],
    spare: Sequence[int],
    room_px: int,
    measure: Callable[[str], int],
) -> Fit:
    """Headings take two lines, then `spare` columns go in their order, then long text is cut.

    `texts_px` is the width of each column's longest cell. If all that is too little, it scrolls.
    `idle` columns say nothing, and go before anything else gives way.
    """

    def widths(headings: Sequence[str], most_px: int) -> list[int]:
        return [
            max(min(text_px, most_px), *map(measure, heading.split("\n"))) + _PADDING_PX
            for heading, text_px in zip(headings, texts_px, strict=True)
        ]

    def kept(widths_px: list[int]) -> list[int]:
        return [0 if at in gone else width for at, width in enumerate(widths_px)]

    headings = [column.heading for column in columns]
    gone = set(idle if sum(widths(headings, room_px)) > room_px else ())
    if sum(kept(widths(headings, _AMPLE_PX))) > room_px:
        headings = [_in_two_lines(*each, measure) for each in zip(headings, texts_px, strict=True)]
    ample = widths(headings, _AMPLE_PX)
    for at in spare:
        if sum(kept(ample)) > room_px:
            gone.add(at)
    wanted = kept(widths(headings, room_px))
    for least in (kept(ample), kept(widths(headings, _LEAST_PX))):
        if columns and sum(least) <= room_px:
            shared = shared_widths(least, wanted, min(room_px, sum(wanted)))
            return Fit(headings, [int(width) for width in shared])
    return Fit(headings, kept(widths(headings, _WIDEST_PX)))


def _in_two_lines(heading: str, text_px: int, measure: Callable[[str], int]) -> str:
    """A wide heading breaks at its comma, its unit or its last word. A number keeps its word."""
    if ", " in heading and measure(heading) > text_px:
        return heading.replace(", ", ",\n", 1)
    space = heading.rfind(" (" if " (" in heading else " ")
    if space < 0 or measure(heading) <= text_px or any(w[0].isdigit() for w in heading.split()):
        return heading
    return f"{heading[:space]}\n{heading[space + 1 :]}"
