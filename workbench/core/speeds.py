"""The rpm and the road speed of an event, a label or a table's row."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from workbench.core.table import Cell, Column

_COLUMNS = {
    "rpm": Column("rpm", ".0f", "The engine's mean speed during it"),
    "speed_kmh": Column("Speed (km/h)", ".1f", "The mean road speed during it"),
}


@dataclass(frozen=True)
class AtSpeed:
    """Something that lasts a while, with its mean rpm and road speed. None is not known."""

    rpm: float | None = field(default=None, kw_only=True)
    speed_kmh: float | None = field(default=None, kw_only=True)


T = TypeVar("T", bound=AtSpeed)


def at_speeds(rows: Iterable[T], rpm: Iterable[float], speed_kmh: Iterable[float]) -> list[T]:
    """The rows with these values, of which NaN is not known."""
    known = ((_known(one, 1), _known(other, 2)) for one, other in zip(rpm, speed_kmh, strict=True))
    return [
        row if own == (row.rpm, row.speed_kmh) else replace(row, rpm=own[0], speed_kmh=own[1])
        for row, own in zip(rows, known, strict=True)
    ]


def speed_columns(rows: Sequence[AtSpeed]) -> list[tuple[Column, Sequence[Cell]]]:
    """The columns in which some row has a value, each with its cells."""
    cells = ((column, [getattr(row, name) for row in rows]) for name, column in _COLUMNS.items())
    return [(column, own) for column, own in cells if any(each is not None for each in own)]


def _known(value: float, digits: int) -> float | None:
    return round(float(value), digits) if math.isfinite(value) else None
