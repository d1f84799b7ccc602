"""Praat's TextGrids, through praatio."""

import re
from pathlib import Path
from typing import Any

from workbench.audio.labels.region import Region, checked, one_line
from workbench.core.errors import InputError

_INTERVALS, _POINTS = "IntervalTier", "TextTier"
_TIME = re.compile(r"^([ \t]*(?:xmin|xmax|number) ?= ?)(-[\d.]+|[\d.]+e-\d+) *$", re.MULTILINE)
_ENTRY_COUNT = re.compile(r"^[ \t]*(?:intervals|points): size ?= ?(\d{1,9}) *$", re.MULTILINE)


def parse(path: Path, text: str) -> list[Region]:
    """Every labelled interval and point. The blank intervals between them are not regions."""
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    try:
        # praatio reads neither a sign nor an exponent, nor a last line that has no end.
        plain = _TIME.sub(lambda found: f"{found[1]}{max(float(found[2]), 0):.12f}", text)
        tiers = parseTextgridStr(plain.strip() + "\n", includeEmptyIntervals=True)["tiers"]
        stated = [int(count) for count in _ENTRY_COUNT.findall(text)]
        if stated and sum(stated) != sum(len(tier["entries"]) for tier in tiers):
            raise ValueError("entries are missing")
        return _regions(path, tiers, long_form=bool(stated))
    except (PraatioException, ValueError, IndexError, KeyError, AttributeError) as error:
        raise InputError(
            f"{path}: is a damaged TextGrid. Save it again from Praat as a text file."
        ) from error


def _regions(path: Path, tiers: list[dict[str, Any]], long_form: bool) -> list[Region]:
    regions, seen = [], []
    for tier in tiers:
        seen.append(tier["name"])
        count = seen.count(tier["name"])
        name = tier["name"] if count == 1 else f"{tier['name']}_{count}"
        for *times, label in tier["entries"]:
            if long_form and tier["class"] == _POINTS:  # praatio leaves these quotes doubled
                label = label.replace('""', '"')
            if label or tier["class"] == _POINTS:
                region = Region(float(times[0]), float(times[-1]), label, tier=name)
                regions.append(checked(region, f"{path}, tier {name!r}"))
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
