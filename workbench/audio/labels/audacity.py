"""Audacity's label tracks: start, end and text, and below them a backslash line for a band."""

import re
from dataclasses import replace
from pathlib import Path

from workbench.audio.labels.region import Region, checked, one_line
from workbench.core.cells import parse_number
from workbench.core.errors import InputError

_NUMBER = r"([-+]?[\d.][\d.,]{0,30}(?:[eE][-+]?\d+)?)"
_SPAN = re.compile(rf"\s*{_NUMBER}[\t ]+{_NUMBER}(?:[\t ](.*))?")
_BAND = re.compile(rf"\s*\\[\t ]+{_NUMBER}[\t ]+{_NUMBER}\s*")


def is_audacity(text: str) -> bool:
    """Whether the text starts as a label track does. An empty file is an empty track."""
    first = text.lstrip().partition("\n")[0]
    return not first or bool(_SPAN.fullmatch(first)) or "\n\\\t" in text


def parse(path: Path, text: str) -> list[Region]:
    """The labels. Their text is never quoted, so this is not a job for a CSV reader."""
    regions: list[Region] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.startswith("#"):
            continue
        where = f"{path}, line {number}"
        found = _SPAN.fullmatch(line) or (_BAND.fullmatch(line) if regions else None)
        first, second = (parse_number(found[n]) if found else None for n in (1, 2))
        if found is None or first is None or second is None:
            raise InputError(
                f"{where}: {line[:40]!r} is not a label. Write a start and an end in seconds, "
                "then the text, separated by tabs."
            )
        if found.re is _BAND:
            regions[-1] = checked(replace(regions[-1], low_hz=first, high_hz=second), where)
        else:
            regions.append(checked(Region(first, second, (found[3] or "").strip()), where))
    return regions


def compose(regions: list[Region]) -> str:
    """The text of a label track."""
    lines = []
    for region in regions:
        lines.append(f"{region.start_s:.6f}\t{region.end_s:.6f}\t{one_line(region.label)}\n")
        if region.high_hz is not None:
            lines.append(f"\\\t{region.low_hz or 0:.6f}\t{region.high_hz:.6f}\n")
    return "".join(lines)
