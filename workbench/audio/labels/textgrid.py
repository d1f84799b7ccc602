"""Praat's TextGrids. praatio writes them, but its reader takes some labels for structure."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workbench.audio.labels.region import Region, checked, one_line
from workbench.core.errors import InputError

_INTERVALS, _POINTS = "IntervalTier", "TextTier"
# To Praat, both text forms are a series of quoted texts and free-standing numbers. All the rest,
# and whatever follows a `!` on its line, is comment.
_VALUE = re.compile(r'"((?:[^"]++|"")*+)"|!.*|(?<![^\s=])([-+]?\.?\d\S*)')


def parse(path: Path, text: str) -> list[Region]:
    """Every labelled interval and point. The blank intervals between them are not regions."""
    values = (found for found in _VALUE.finditer(text) if found.lastindex)
    try:
        return _regions(path, values)
    except (StopIteration, ValueError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path}: is a damaged TextGrid. Save it again from Praat as a text file."
        ) from error


def _regions(path: Path, values: Iterator[re.Match[str]]) -> list[Region]:
    def words() -> str:
        return next(values)[1].replace('""', '"').strip()

    def time_s() -> float:
        return max(float(next(values)[2]), 0.0)

    def count() -> int:
        return int(next(values)[2])

    _, kind, _, _ = words(), words(), time_s(), time_s()
    if kind != "TextGrid":
        raise ValueError(kind)
    regions, seen = [], Counter[str]()
    for _ in range(count()):
        kind, name, _, _ = words(), words(), time_s(), time_s()
        seen[name] += 1
        tier = name if seen[name] == 1 else f"{name}_{seen[name]}"
        for _ in range(count()):
            start_s = time_s()
            region = Region(start_s, start_s if kind == _POINTS else time_s(), words(), tier=tier)
            if region.label or kind == _POINTS:
                regions.append(checked(region, f"{path}, tier {tier!r}"))
    if next(values, None):
        raise ValueError("there are more entries than it states")
    return regions


def compose(regions: list[Region], duration_s: float | None) -> str:
    """A TextGrid in Praat's long form. Regions that overlap go on further tiers."""
    from praatio.utilities.textgrid_io import getTextgridAsStr

    end_s = max([duration_s or 0.0, *(region.end_s for region in regions)]) or 1.0
    tiers = [
        {"class": kind, "name": name, "xmin": 0.0, "xmax": end_s, "entries": entries}
        for (name, kind), layers in (_layers(regions) or {("labels", _INTERVALS): [[]]}).items()
        for entries in layers
    ]
    grid = {"xmin": 0.0, "xmax": end_s, "tiers": tiers}
    return getTextgridAsStr(grid, "long_textgrid", True, minimumIntervalLength=0.0)


def _layers(regions: list[Region]) -> dict[tuple[str, str], list[list[Any]]]:
    """For each tier's name and kind, lists of entries that do not overlap."""
    tiers: dict[tuple[str, str], list[list[Any]]] = {}
    for region in sorted(regions, key=lambda each: (each.start_s, each.end_s)):
        start_s, end_s = float(region.start_s), float(region.end_s)
        point = end_s == start_s
        # A blank interval is a gap in Praat, so the region would be lost.
        entry = (start_s, region.label) if point else (start_s, end_s, region.label or "?")
        key = (one_line(region.tier) or "labels", _POINTS if point else _INTERVALS)
        layers = tiers.setdefault(key, [])
        free = (each for each in layers if each[-1][-2] <= start_s and each[-1][0] < start_s)
        if layer := next(free, None):
            layer.append(entry)
        else:
            layers.append([entry])
    return tiers
